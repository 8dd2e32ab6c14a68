//! `serial!`, `kernels!`, and `seq` and `auto` on a loop.

mod order;
mod scalars;

/// `same!(serial { set-up } result, [clauses,] { .. })`: after the set-up and the construct,
/// `result` is on every device what it is after the same code as plain Rust, or both panic alike.
macro_rules! same {
    ($construct:ident { $($setup:tt)* } $result:expr, [$($clauses:tt)*] $code:block) => {{
        let expected = $crate::oracle::outcome(|| {
            $($setup)*
            #[allow(clippy::needless_range_loop, clippy::manual_memcpy)]
            $code
            $result
        });
        $crate::support::on_each_device(|| {
            let actual = $crate::oracle::outcome(|| {
                $($setup)*
                acc::$construct!($($clauses)* $code).unwrap();
                $result
            });
            assert_eq!(actual, expected);
        });
        expected
    }};
}
use same;
