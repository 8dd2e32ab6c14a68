//! The oracle of every test of device code: the same code, as sequential Rust.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The result in its `Debug` form, which is exact for floats, or the message of the panic.
pub fn outcome<R: Debug>(run: impl FnOnce() -> R) -> Result<String, String> {
    catch_unwind(AssertUnwindSafe(|| format!("{:?}", run()))).map_err(|panic| {
        let text = panic.downcast_ref::<&str>().map(|text| text.to_string());
        text.or_else(|| panic.downcast_ref().cloned()).expect("a panic has a message")
    })
}

/// `agree!({ set-up } result, [clauses,] for ..)`: after the set-up and the loop, `result` is on
/// every device what it is in sequence. With `panics` in front, all must panic with one message.
macro_rules! agree {
    (panics $($rest:tt)*) => { $crate::oracle::agree!(@ true, $($rest)*) };
    (@ $panics:literal, { $($setup:tt)* } $result:expr, [$($clauses:tt)*] $($code:tt)*) => {
        $crate::oracle::agree!(@ $panics, in_sequence {
            #[allow(clippy::needless_range_loop, clippy::manual_memcpy)]
            $($code)*
        } { $($setup)* } $result, [$($clauses)*] $($code)*)
    };
    (
        @ $panics:literal, in_sequence { $($sequential:tt)* }
        { $($setup:tt)* } $result:expr, [$($clauses:tt)*] $($code:tt)*
    ) => {{
        let expected = $crate::oracle::outcome(|| {
            $($setup)*
            $($sequential)*
            $result
        });
        assert_eq!(expected.is_err(), $panics, "in sequence: {expected:?}");
        $crate::support::on_each_device(|| {
            let actual = $crate::oracle::outcome(|| {
                $($setup)*
                acc::parallel_loop!($($clauses)* $($code)*).unwrap();
                $result
            });
            assert_eq!(actual, expected);
        });
    }};
    ({ $($setup:tt)* } $result:expr, [$($clauses:tt)*] $($code:tt)*) => {
        $crate::oracle::agree!(@ false, { $($setup)* } $result, [$($clauses)*] $($code)*)
    };
}
pub(crate) use agree;
