// Rust's strings, slices, tuples and enums.
#![allow(dead_code)]

enum Shape {
    Dot,
    Circle(f64),
    Box { width: u32, height: u32 },
}

struct Thing {
    name: String,
    pair: (u8, i64),
    parent: Option<&'static u32>,
}

#[inline(never)]
fn draw(thing: &Thing, text: &str, numbers: &[i32], shape: &Shape, size: Option<i32>) -> usize {
    text.len() + numbers.len()
}

fn main() {
    let thing = Thing { name: "bob".into(), pair: (1, -2), parent: Some(&9) };
    let shape = Shape::Box { width: 1, height: 2 };

    draw(&thing, &"hello"[..4], &[4, 5, 6], &shape, None);
}
