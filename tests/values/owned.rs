// A function frees what it was given, and the allocator writes over it.
#[inline(never)]
pub fn consumes(text: String, boxed: Box<str>, numbers: Box<[u64]>, borrowed: &str) -> usize {
    text.len() + boxed.len() + numbers.len() + borrowed.len()
}

fn main() {
    consumes("one".into(), "two".into(), Box::new([3]), "four");
}
