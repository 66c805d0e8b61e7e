// Vectors, slices and enums, with the layouts that keep the tag in a niche.
#![allow(dead_code)]
use std::convert::Infallible;
use std::path::Path;

fn keep<T>(value: T) -> T {
    unsafe { std::arch::asm!("/* {0} */", in(reg) &value) };
    value
}

pub struct Person { id: u32, age: Option<u8>, name: Option<String>, tags: Vec<&'static str> }
pub enum Shape { Empty, Circle(f32), Line(i32, i32), Box { width: u8, label: String } }
pub enum Json { Null, Number(i64), Text(String), List(Vec<Json>), Map(Vec<(String, Json)>) }
pub struct Link { value: u8, next: Option<Box<Link>> }

pub mod own {
    pub struct String { pub ptr: *const u16, pub len: usize }
}

pub struct Niches<'a> {
    some: Option<&'a u32>,
    none: Option<&'a u32>,
    text: Option<String>,
    no_text: Option<String>,
    list: Option<Vec<u16>>,
    twice: [Option<Option<bool>>; 3],
    letter: Option<char>,
    good: Result<(), String>,
    bad: Result<u64, String>,
    sure: Result<u8, Infallible>,
    wide: [Option<u128>; 2],
    boxed: Box<[i8]>,
    path: &'a Path,
}

#[inline(never)]
pub fn runs(bytes: &[u8], numbers: &Vec<i32>, words: &[String], own: &own::String) {
    keep((bytes, numbers, words, own));
}

#[inline(never)]
pub fn enums(person: &Person, shapes: &[Shape], niches: &Niches, json: &Json, link: &Link) {
    keep((person, shapes, niches, json, link));
}

#[inline(never)]
pub fn by_value(count: Option<u32>, text: Option<&str>, rows: Vec<Vec<u8>>) {
    keep((count, text, rows));
}

fn main() {
    let words = ["one".to_string(), String::new()];
    let own = own::String { ptr: std::ptr::null(), len: 2 };
    runs(keep(b"GET /\0x"), keep(&vec![7, -8, 9]), keep(&words), keep(&own));

    let person = Person { id: 1, age: Some(33), name: None, tags: vec!["a", "bc"] };
    let shapes = [Shape::Empty, Shape::Circle(1.5), Shape::Line(-1, 2),
                  Shape::Box { width: 3, label: "lid".into() }];
    let niches = Niches {
        some: Some(&9), none: None, text: Some("hi".into()), no_text: None, list: Some(vec![4, 5]),
        twice: [None, Some(None), Some(Some(true))], letter: None, good: Ok(()),
        bad: Err("no".into()), sure: Ok(6), wide: [Some(1 << 100), None], boxed: Box::new([-1, 1]),
        path: Path::new("/etc"),
    };
    let list = Json::List(vec![Json::Null, Json::Number(2), Json::Text("t".into())]);
    let json = Json::Map(vec![("key".into(), list)]);
    let link = Link { value: 1, next: Some(Box::new(Link { value: 2, next: None })) };
    enums(keep(&person), keep(&shapes), keep(&niches), keep(&json), keep(&link));

    by_value(keep(Some(5)), keep(None), keep(vec![vec![1, 2], vec![]]));
    by_value(keep(None), keep(Some("yes")), keep(vec![]));
}
