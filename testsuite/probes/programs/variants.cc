// Functions of which compilers make variants and thunks. Each counts its own calls.
#include <cstdio>

long made, unmade, got, put, cloned, linked, unlinked, second_unmade, sum;
#define APART __attribute__((noinline))

#ifdef INTERNAL // gcc's DWARF then has no linkage names.
namespace
{
#endif

struct Root {
    int id = 1;
    virtual ~Root()
    {
    }
    virtual int get(int k);
};
struct Other {
    long other = 2;
    virtual ~Other()
    {
    }
    virtual int set(int k);
    virtual Other *self();
};
struct Middle : virtual Root {
    int value;
    APART Middle(int k);
    APART ~Middle();
    APART int get(int k) override;
};
struct Leaf : Middle {
    Leaf() : Middle(3)
    {
    }
};
struct Second : Root, Other {
    int value = 40;
    APART ~Second();
    APART int set(int k) override;
    APART Second *self() override;
};

int Root::get(int k)
{
    return k;
}
int Other::set(int k)
{
    return k;
}
Other *Other::self()
{
    return this;
}
Middle::Middle(int k) : value(k)
{
    made++, fflush(stdout);
}
Middle::~Middle()
{
    unmade++, fflush(stdout);
}
int Middle::get(int k)
{
    return got++, sum += value + k;
}
Second::~Second()
{
    second_unmade++, fflush(stdout);
}
int Second::set(int k)
{
    return put++, sum += value + k;
}
Second *Second::self()
{
    return cloned++, this;
}

// Its variants are free to be inlined, in each other and in their true callers.
struct Link {
    Link *volatile next;
    Link(int k) : next(k ? new Link(k - 1) : nullptr)
    {
        linked++;
    }
    virtual ~Link()
    {
        fflush(stdout), unlinked++;
        delete next;
    }
};

// Its thunks are small enough to be given a copy of its body.
long touched;
struct Third : Other, virtual Root {
    int value = 500;
    int get(int k) override;
};
struct Fourth : Root, Other {
    int value = 6000;
    int set(int k) override;
};
int Third::get(int k)
{
    return touched++, sum += value + k;
}
int Fourth::set(int k)
{
    return touched++, sum += value + k;
}

// Under -Os its variants are thin shells round one body, which is then inlined in them.
long shelled;
struct Shell : virtual Root {
    Shell(int k);
    ~Shell();
};
Shell::Shell(int k)
{
    shelled++, fprintf(stdout, "%.0d", 0 * id * k), fflush(stdout);
}
Shell::~Shell()
{
    shelled++, fprintf(stdout, "%.0d", 0 * id), fflush(stdout);
}

#ifdef INTERNAL
}
#endif

__attribute__((noinline, optimize("no-devirtualize"))) static void touch(int k)
{
    Root *volatile root = new Third;
    Other *volatile other = new Fourth;
    root->get(k), other->set(k);
}

int main(int count, char **)
{
    for (int i = 0; i < 4 + count; i++) {
        Root *volatile root = new Middle(i);
        root->get(i);
        delete root;
        Middle *volatile middle = new Leaf;
        middle->get(7);
        delete middle;
        Middle local(i);
        Other *volatile other = new Second;
        other->set(i);
        other->self();
        delete other;
        Link *volatile link = new Link(i);
        delete link;
        touch(i);
        root = new Shell(i);
        delete root;
    }
    fprintf(stderr, "%ld %ld %ld %ld %ld %ld %ld\n%ld\n%ld\n", made, unmade, got, second_unmade,
            put, cloned, touched, unlinked + shelled, sum);
}
