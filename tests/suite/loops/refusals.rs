//! Code that cannot be translated exactly is refused: by rustc where it can know, else at the launch.

use acc::ErrorKind;

#[test]
fn mistakes_are_compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/suite/loops/refused/*.rs");
}

/// The loop must be refused before it runs, in these words.
macro_rules! refused {
    ($words:literal, $out:ident, $($code:tt)*) => {{
        let mut $out = [0.0; 2];
        let error = acc::parallel_loop!($($code)*).unwrap_err();
        let text = error.to_string();
        assert!(error.kind() == ErrorKind::Unsupported && text.contains($words) && text.contains("refusals.rs:"), "{text}");
        assert_eq!($out, [0.0; 2]);
    }};
}

#[acc::routine]
fn flux(x: f64) -> f64 {
    x
}

#[test]
fn a_function_that_hides_a_routine() {
    fn flux(x: f64) -> f64 {
        -x
    }
    refused!(
        "flux` is not a routine",
        out,
        for i in 0..2 {
            out[i] = flux(1.0)
        }
    );
}

mod importer {
    #[allow(unused_imports)]
    use super::*;

    fn flux(x: f64) -> f64 {
        -x
    }

    #[test]
    fn a_function_that_hides_an_imported_routine() {
        refused!(
            "flux` is not a routine",
            out,
            for i in 0..2 {
                out[i] = flux(1.0)
            }
        );
    }
}

#[derive(Clone, Copy, acc::DeepCopy)]
struct Reversed([f64; 2]);

impl std::ops::Deref for Reversed {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0[1..]
    }
}

impl std::ops::Add for Reversed {
    type Output = f64;

    fn add(self, _: Self) -> f64 {
        1.0
    }
}

impl PartialEq for Reversed {
    fn eq(&self, _: &Self) -> bool {
        false
    }
}

#[acc::routine]
trait Area {
    fn area(&self) -> f64;

    fn double(&self) -> f64 {
        2.0 * self.area()
    }
}

#[acc::routine]
impl Area for Reversed {
    fn area(&self) -> f64 {
        1.0
    }
}

impl Reversed {
    fn area(&self) -> f64 {
        -1.0
    }
}

impl Area for u8 {
    fn area(&self) -> f64 {
        1.0
    }

    fn double(&self) -> f64 {
        7.0
    }
}

#[test]
fn impls_that_are_no_routines() {
    let (r, byte) = (Reversed([1.0, 2.0]), 1_u8);
    refused!(
        "index",
        out,
        for i in 0..2 {
            out[i] = r[0]
        }
    );
    refused!(
        "`Deref`",
        out,
        for i in 0..2 {
            out[i] = r.len() as f64
        }
    );
    refused!(
        "`add`",
        out,
        for i in 0..2 {
            out[i] = r + r
        }
    );
    refused!(
        "`PartialEq`",
        out,
        for i in 0..2 {
            out[i] = (r == Reversed([1.0; 2])) as u8 as f64
        }
    );
    refused!(
        "inherent method",
        out,
        for i in 0..2 {
            out[i] = r.area()
        }
    );
    refused!(
        "on the trait's impl",
        out,
        for i in 0..2 {
            out[i] = byte.double()
        }
    );
}

#[acc::routine]
fn ping(n: u32) -> f64 {
    if n == 0 { 0.0 } else { pong(n - 1) }
}

#[acc::routine]
fn pong(n: u32) -> f64 {
    ping(n)
}

#[test]
fn mutual_recursion_without_a_bound() {
    refused!(
        "max_depth",
        out,
        for i in 0..2 {
            out[i] = ping(i as u32)
        }
    );
}

#[derive(acc::DeepCopy)]
struct Running {
    total: f64,
}

#[acc::routine]
impl Running {
    fn so_far(&self) -> f64 {
        self.total
    }
}

#[test]
fn a_reduction_variable_read_through_a_method() {
    let mut running = Running { total: 0.0 };
    refused!("`running.total` is a reduction variable", out, reduction(+: running.total), for i in 0..2 {
        running.total += 1.0;
        out[i] = running.so_far();
    });
}

#[test]
#[allow(non_upper_case_globals)]
fn a_constant_that_is_named_like_a_variant() {
    const Limit: usize = 1;
    refused!(
        "`Limit` is not a variant",
        out,
        for i in 0..2 {
            out[i] = if let Limit = i { 1.0 } else { 2.0 }
        }
    );
}

#[test]
fn an_effect_that_depends_on_a_reduction() {
    let mut all = true;
    refused!("undecided", out, reduction(&&: all), for i in 0..2 { all = all && { out[i] = 1.0; i > 0 } });
}
