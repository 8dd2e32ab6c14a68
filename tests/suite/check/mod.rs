//! The check device. Each report has a planted bug beside its corrected twin.

mod compare;
mod forgotten;
mod races;
mod stale;
mod uninitialized;

use acc::{Device, ErrorKind};
use std::panic::Location;

/// Runs `program` on the check device with its bug, which must give a report of this kind with all
/// these words in it, and then corrected, which must give none. A word `@code` stands for the place
/// of the program's first line that has that code.
#[track_caller]
fn planted(kind: ErrorKind, words: &[&str], program: impl Fn(bool) -> acc::Result<()>) {
    let call = Location::caller();
    let error =
        acc::with_device(&Device::check(), || program(false)).expect_err("the bug is reported");
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        let word = word.strip_prefix('@').map_or(word.to_string(), |code| place_of(code, call));
        assert!(error.to_string().contains(&word), "no `{word}` in: {error}");
    }
    acc::with_device(&Device::check(), || program(true)).expect("the twin is right");
}

fn place_of(code: &str, call: &Location<'_>) -> String {
    let source = std::fs::read_to_string(call.file()).unwrap();
    let mut lines = source.lines().zip(1..).skip(call.line() as usize - 1);
    let (_, line) = lines.find(|(text, _)| text.contains(code) && !text.contains("\"@")).unwrap();
    format!("{}:{line}", call.file())
}

#[derive(Clone, acc::DeepCopy)]
struct Cell {
    t: f64,
    limit: Option<f64>,
    y: Vec<[f64; 2]>,
    z: Vec<[f64; 2]>,
    #[acc(create)]
    work: Vec<f64>,
}

fn cells(count: usize) -> Vec<Cell> {
    let cell = |n| Cell {
        t: 0.0,
        limit: None,
        y: vec![[1.0; 2]; 2 + n % 2],
        z: vec![[2.0; 2]; 2],
        work: vec![0.0; 2],
    };
    (0..count).map(cell).collect()
}
