//! The check device. Each report has a planted bug beside its corrected twin.

mod compare;
mod races;
mod stale;
mod uninitialized;

use acc::{Device, ErrorKind};

/// Runs `program` on the check device with its bug, which must give a report of this kind with all
/// these words in it, and then corrected, which must give none. A word `@n` stands for a place in
/// the caller's file, `n` lines below the call.
#[track_caller]
fn planted(kind: ErrorKind, words: &[&str], program: impl Fn(bool) -> acc::Result<()>) {
    let call = std::panic::Location::caller();
    let error =
        acc::with_device(&Device::check(), || program(false)).expect_err("the bug is reported");
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        let place = |below: &str| {
            format!("{}:{}", call.file(), call.line() + below.parse::<u32>().unwrap())
        };
        let word = word.strip_prefix('@').map_or(word.to_string(), place);
        assert!(error.to_string().contains(&word), "no `{word}` in: {error}");
    }
    acc::with_device(&Device::check(), || program(true)).expect("the twin is right");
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
