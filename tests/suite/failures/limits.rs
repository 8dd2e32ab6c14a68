//! Each limit of `docs/limits.md` that no other test meets: what lies within it, and the refusal past it.

use crate::oracle::agree;
use crate::support::{has_memory, is_opencl, on_each_device};
use acc::{Device, ErrorKind};
use std::array::from_fn;

/// On every device, the loop must be refused before it runs, in these words.
macro_rules! refused {
    ($words:literal, |$x:ident| $value:expr) => {
        on_each_device(|| {
            let mut out = [7_u32; 2];
            let result = acc::parallel_loop!(for out in out.iter_mut() {
                let $x = *out;
                *out = $value;
            });
            assert_refused(result, $words);
            assert_eq!(out, [7; 2]);
        })
    };
}

#[track_caller]
fn assert_refused(result: acc::Result<()>, words: &str) {
    let error = result.unwrap_err();
    let has = |words| error.to_string().contains(words);
    assert!(error.kind() == ErrorKind::Unsupported, "{error}");
    assert!(has(words) && has("limits.rs:") && has("help: "), "{error}");
}

#[test]
fn deep_closures_are_compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/suite/failures/refused/*.rs");
}

/// Each routine is `$body`, with the next one for `$next`.
macro_rules! chain {
    (|$x:ident, $next:ident| $body:expr, $last:ident) => {
        #[acc::routine]
        fn $last(x: u32) -> u32 {
            x.rotate_left(1) ^ x >> 1 ^ x >> 2 ^ x >> 3
        }
    };
    (|$x:ident, $next:ident| $body:expr, $name:ident $callee:ident $($rest:ident)*) => {
        #[acc::routine]
        fn $name($x: u32) -> u32 {
            let $next = $callee;
            $body
        }
        chain!(|$x, $next| $body, $callee $($rest)*);
    };
}

chain!(|x, f| f(f(f(f(f(f(f(f(x)))))))), a b c d e g h j k l m n);

#[test]
fn inlining_that_grows_exponentially() {
    refused!("grows past 1000000 statements", |x| a(x));
    refused!("grows past 1000000 statements", |x| {
        let f = |x: u32| x ^ x >> 1 ^ x >> 2 ^ x >> 3;
        let f = |x| f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(x))))))))))))))))))))))));
        let f = |x| f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(x))))))))))))))))))))))));
        let f = |x| f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(x))))))))))))))))))))))));
        f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(f(x))))))))))))))))))))))))
    });
}

#[acc::routine(max_depth = 256)]
fn left(n: u32) -> u32 {
    if n == 0 { 1 } else { left(n / 2) ^ right(n / 3) }
}

#[acc::routine(max_depth = 256)]
fn right(n: u32) -> u32 {
    if n == 0 { 2 } else { right(n / 2) ^ left(n / 3) }
}

#[test]
fn recursions_whose_bounds_multiply() {
    refused!("more than 4096 copies", |x| left(x));
}

#[acc::routine(max_depth = 256)]
fn countdown(n: u32) -> u32 {
    if n == 0 { 0 } else { countdown(n - 1) | n }
}

/// PoCL runs it too, after half a minute of compiling.
#[test]
fn the_deepest_recursion_runs() {
    for device in [Device::host(), Device::check()] {
        let mut out = [255, 3];
        let run = || {
            acc::parallel_loop!(for n in out.iter_mut() {
                *n = countdown(*n)
            })
        };
        acc::with_device(&device, run).unwrap();
        assert_eq!(out, [countdown(255), countdown(3)]);
    }
}

// Each calls the next inside 28 branches.
chain!(|x, f|
    if x == 100 { 0 } else if x == 101 { 1 } else if x == 102 { 2 } else if x == 103 { 3 }
    else if x == 104 { 4 } else if x == 105 { 5 } else if x == 106 { 6 } else if x == 107 { 7 }
    else if x == 108 { 8 } else if x == 109 { 9 } else if x == 110 { 10 } else if x == 111 { 11 }
    else if x == 112 { 12 } else if x == 113 { 13 } else if x == 114 { 14 } else if x == 115 { 15 }
    else if x == 116 { 16 } else if x == 117 { 17 } else if x == 118 { 18 } else if x == 119 { 19 }
    else if x == 120 { 20 } else if x == 121 { 21 } else if x == 122 { 22 } else if x == 123 { 23 }
    else if x == 124 { 24 } else if x == 125 { 25 } else if x == 126 { 26 } else if x == 127 { 27 }
    else { f(x.rotate_left(1)) },
    under_532 under_504 d17 d16 d15 d14 d13 d12 d11 d10 d9 d8 d7 d6 d5 d4 d3 d2 d1 d0);

#[test]
fn nesting_fits_a_threads_stack_or_is_refused() {
    agree!({ let mut out = [7, 200]; } out, [] for i in 0..2 { out[i] = under_504(out[i]) });
    refused!("nest 532 deep", |x| under_532(x));
}

#[test]
fn private_arrays() {
    refused!("take 16777216 bytes, and the limit", |x| {
        let mut work = [x; 1 << 22];
        work[x as usize] = x;
        work[7]
    });
    on_each_device(|| {
        let mut out = [7_u32; 2];
        let result = acc::parallel_loop!(for out in out.iter_mut() {
            let mut work = [0_u32; 100_000];
            work[*out as usize] = 3;
            *out = work[7];
        });
        match has_memory(&acc::current_device().unwrap()) {
            true => assert_refused(result, "400000 bytes, and the limit on a device is 262144"),
            false => assert_eq!((result.unwrap(), out), ((), [3; 2])),
        }
    });
}

#[test]
fn a_constant_table_and_the_way_round_its_limit() {
    static TABLE: [u32; 20 << 20] = [0; 20 << 20];
    refused!("takes 83886080 bytes, and the limit is 67108864", |x| TABLE[x as usize]);
    agree!({ let (table, mut out) = (&TABLE[..], [7; 2]); } out, [] for i in 0..2 { out[i] = table[i] });
}

#[test]
fn a_message_with_too_many_numbers() {
    on_each_device(|| {
        let rows = [vec![vec![vec![1_u8]]]];
        let result = acc::parallel_loop!(for row in rows.iter() {
            assert!(row.len() == 1, "{row:?}")
        });
        match is_opencl(&acc::current_device().unwrap()) {
            true => assert_refused(result, "more than 4096 numbers"),
            false => result.unwrap(),
        }
    });
}

type Twelve<T> = (T, T, T, T, T, T, T, T, T, T, T, T);

#[acc::routine]
fn sum<T>(t: &Twelve<T>, f: impl Fn(&T) -> u32) -> u32 {
    let half = f(&t.0) + f(&t.1) + f(&t.2) + f(&t.3) + f(&t.4) + f(&t.5);
    half + f(&t.6) + f(&t.7) + f(&t.8) + f(&t.9) + f(&t.10) + f(&t.11)
}

#[test]
fn more_slices_than_a_device_can_pass() {
    let slices: Twelve<Twelve<Vec<u32>>> = from_fn(|_| from_fn(|_| vec![1]).into()).into();
    on_each_device(|| {
        let mut out = [0];
        let result = acc::parallel_loop!(for i in 0..1 {
            out[i] = sum(&slices, |row| sum(row, |x| x[i]))
        });
        // Some devices have room for them.
        match result {
            Ok(()) => assert_eq!(out, [144]),
            refusal => assert_refused(refusal, "the loop uses 145 slices"),
        }
    });
}
