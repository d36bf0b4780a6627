// Functions whose names are hard to spell, for names.check.
use std::hint::black_box as bb;
struct Cart(i64);
struct Pool<T>(Vec<T>);
trait Priced {
    fn price(&self) -> i64;
    fn tax(&self) -> i64 {
        bb(1)
    }
}
impl Cart {
    fn grow(&mut self, k: i64) {
        self.0 += bb(k)
    }
    fn price(&self) -> i64 {
        9
    }
    fn with<U>(&self, _: U) {}
}
impl<T> Pool<T> {
    fn put(&mut self, v: T) {
        self.0.push(v)
    }
}
impl Priced for Cart {
    fn price(&self) -> i64 {
        bb(1)
    }
}
impl<T> Priced for Pool<T> {
    fn price(&self) -> i64 {
        bb(2)
    }
}
impl Priced for *const u8 {
    fn price(&self) -> i64 {
        bb(3)
    }
}
impl Priced for [u8; 2] {
    fn price(&self) -> i64 {
        bb(4)
    }
}
impl Priced for fn(i32) -> i32 {
    fn price(&self) -> i64 {
        bb(4)
    }
}
impl Drop for Cart {
    fn drop(&mut self) {
        bb(0);
    }
}
mod till {
    impl super::Cart {
        pub fn pay(&self) {}
    }
    pub fn free() {}
}
fn biggest<T: PartialOrd>(a: T, b: T) -> T {
    if a > b {
        a
    } else {
        b
    }
}
fn letter<const C: char>() {}
fn same(x: i32) -> i32 {
    x
}
fn main() {
    let (mut c, mut p, mut q) = (
        Cart(0),
        Pool(Vec::<u8>::new()),
        Pool(Vec::<*const u8>::new()),
    );
    c.grow(1);
    p.put(1);
    q.put(&1);
    biggest(1, 2);
    biggest(1.0, 2.0);
    c.price();
    Priced::price(&c);
    p.price();
    c.tax();
    c.with(1u8);
    c.pay();
    till::free();
    (&1u8 as *const u8).price();
    [1u8, 2].price();
    (same as fn(i32) -> i32).price();
    letter::<'@'>();
    let a = |x: i32| bb(x);
    let b = |x: i32| bb(x + 1);
    a(1);
    b(2);
}
