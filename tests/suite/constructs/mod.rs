//! `serial!`, `kernels!`, and `seq` and `auto` on a loop.

mod clauses;
mod kernels;
mod order;
mod own_methods;
mod reductions;
mod scalars;
mod serial;

/// `same!(serial { set-up } result, [clauses,] { .. })`: after the set-up and the construct,
/// `result` is on every device what it is after the same code as plain Rust. It gives what the
/// construct decided, which is the same everywhere.
macro_rules! same {
    ($construct:ident { $($setup:tt)* } $result:expr, [$($clauses:tt)*] $code:block) => {{
        let expected = {
            $($setup)*
            #[allow(clippy::needless_range_loop, clippy::manual_memcpy)]
            $code
            format!("{:?}", $result)
        };
        $crate::constructs::decisions(|| {
            $($setup)*
            acc::$construct!($($clauses)* $code).unwrap();
            assert_eq!(format!("{:?}", $result), expected);
        })
    }};
}
use same;

/// Runs `test` on each device, and gives what it traced about the order of loops, in short: the
/// number of parallel loops in a nest or, for one in sequence, the reason.
fn decisions(mut test: impl FnMut()) -> Vec<String> {
    let mut all = Vec::new();
    crate::support::on_each_device(|| {
        let decision = |line: &str| {
            let (_, fields) = line.split_once("acc: runs in ")?;
            assert!(fields.contains("line=tests/suite/constructs/"), "{line}");
            Some(match fields.split_once("reason=") {
                Some((_, reason)) => reason.to_owned(),
                None => fields.split_once("loops=")?.1[..1].to_owned(),
            })
        };
        all.push(crate::support::traced(&mut test).lines().filter_map(decision).collect());
    });
    all.dedup();
    assert_eq!(all.len(), 1, "{all:#?}");
    all.remove(0)
}

/// Each decision is the expected number, or a reason with the expected words.
#[track_caller]
fn expect(decisions: &[String], expected: &[&str]) {
    let agrees = |(actual, expected): (&String, &&str)| {
        if expected.len() == 1 { actual == expected } else { actual.contains(expected) }
    };
    let are_same = decisions.len() == expected.len() && decisions.iter().zip(expected).all(agrees);
    assert!(are_same, "expected {expected:?}, and got {decisions:#?}");
}

#[test]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/suite/constructs/refused/*.rs");
}
