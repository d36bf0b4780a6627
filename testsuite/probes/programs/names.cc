// Functions whose names are hard to spell, for names.check.
#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>
volatile long sink;
std::string label(int k)
{
    return std::string(k, 'x');
}
template <class T> T twice(T x)
{
    return x + x;
}
template <class T> void keep(T)
{
    sink++;
}
template <int N, char C, bool B> void fixed()
{
    sink += N;
}
template <unsigned long N> void sized()
{
    sink += N;
}
template <class... T> void pack(T...)
{
    sink++;
}
template <class T> auto guess(T t) -> decltype(t + 1)
{
    return t + 1;
}
template <class T> T (*chooser(T))(T)
{
    return twice<T>;
}
void put(const char *)
{
    sink++;
}
void put(char *)
{
    sink++;
}
void put(const char **)
{
    sink++;
}
void put(char *const *)
{
    sink++;
}
void put(const char *, int *)
{
    sink++;
}
void put(unsigned)
{
    sink++;
}
void put(unsigned long)
{
    sink++;
}
void put(long long)
{
    sink++;
}
void put(const std::string &)
{
    sink++;
}
void put(std::ostream *)
{
    sink++;
}
void put(int (&)[3])
{
    sink++;
}
void put(int (*)(int))
{
    sink++;
}
void put(size_t, std::vector<int> &)
{
    sink++;
}
void put()
{
    sink++;
}
static void hidden(int)
{
    sink++;
}
typedef const char *text_t;
static void hidden(text_t)
{
    sink++;
}
namespace
{
void nameless(int)
{
    sink++;
}
struct Secret {
    void tell()
    {
        sink++;
    }
};
} // namespace
namespace shapes
{
inline namespace v2
{
void draw(double)
{
    sink++;
}
} // namespace v2
struct Number {
    Number()
    {
        sink++;
    }
    ~Number()
    {
        sink++;
    }
    int operator*() const
    {
        return 1;
    }
    int operator*(int) const
    {
        return 2;
    }
    int operator*=(int)
    {
        return 3;
    }
    int operator+(int)
    {
        return 4;
    }
    int operator[](int)
    {
        return 5;
    }
    int operator()(int)
    {
        return 6;
    }
    int operator<(int)
    {
        return 7;
    }
    int operator<<(int)
    {
        return 8;
    }
    int operator->*(int)
    {
        return 9;
    }
    template <class T> int operator>(T)
    {
        return 9;
    }
    template <class T> int operator<<(T *)
    {
        return 9;
    }
    operator const char *()
    {
        return "";
    }
    operator long()
    {
        return 1;
    }
    void free()
    {
        sink++;
    }
    int get()
    {
        return 1;
    }
    int get() const
    {
        return 2;
    }
    int take() &
    {
        return 1;
    }
    int take() &&
    {
        return 2;
    }
    static void *operator new[](size_t n)
    {
        return malloc(n);
    }
};
template <class T> struct Box {
    T v;
    int area()
    {
        return sizeof v;
    }
    template <class U> void fill(U)
    {
        sink++;
    }
};
void put(int)
{
    sink++;
}
} // namespace shapes
void free(shapes::Number &n)
{
    n.free();
}
long operator""_km(unsigned long long n)
{
    return n;
}
struct A {
    virtual void f()
    {
        sink++;
    }
    virtual ~A()
    {
    }
};
struct B {
    virtual void g()
    {
        sink++;
    }
};
struct C : A, B {
    void g() override
    {
        sink++;
    }
};
#if __cplusplus >= 202002L
template <class T>
concept Small = sizeof(T) <= 8;
namespace modern
{
template <Small T> void narrow(T)
{
    sink++;
}
template <class T>
requires Small<T>
void needy(T)
{
    sink++;
}
template <auto V> void any()
{
    sink++;
}
template <class T> struct Holder {
    void hold(T) requires Small<T>
    {
        sink++;
    }
    template <Small U> void also(U)
    {
        sink++;
    }
    friend void pal(Holder) requires Small<T>
    {
        sink++;
    }
};
} // namespace modern
#endif
int main(int c, char **v)
{
    auto a = [c](int k) { sink += k + c; };
    auto b = [c](int k) {
        auto inner = [](auto x) { sink++; };
        inner(k);
        inner(1.0);
    };
    struct Local {
        void run()
        {
            sink++;
        }
    };
    a(1);
    b(2);
    Local().run();
    std::function<void(int)> f = a;
    f(1);
    label(1);
    twice(1);
    twice(1L);
    keep(v);
    keep(*v);
    keep<const char *>("");
    keep(&c);
    keep(c);
    fixed<-1, '@', true>();
    fixed<2, '*', false>();
    sized<3>();
    pack();
    pack(1, v);
    guess(1);
    chooser(1);
    hidden(1);
    hidden("");
    nameless(1);
    Secret().tell();
    shapes::Number n;
    const auto &k = n;
    *n;
    n * 1;
    n *= 1;
    n + 1;
    n[1];
    n(1);
    n < 1;
    n << 1;
    n->*1;
    n > 1;
    n << v;
    (void)(const char *)n;
    (void)(long)n;
    n.get();
    k.get();
    n.take();
    std::move(n).take();
    new shapes::Number[1];
    shapes::Box<int>().area();
    shapes::Box<int *>().area();
    shapes::Box<int **>().area();
    shapes::Box<const char *>().fill(1);
    shapes::Box<shapes::Box<long>>().area();
    C().g();
    std::map<std::string, int> m;
    m["a"] = 1;
    std::vector<int> w{3, 1};
    std::sort(w.begin(), w.end(), [](int x, int y) { return x < y; });
#if __cplusplus >= 202002L
    modern::narrow(1);
    modern::needy(1);
    modern::any<1>();
    modern::Holder<int> h;
    h.hold(1);
    h.also(1L);
    pal(h);
#endif
}
