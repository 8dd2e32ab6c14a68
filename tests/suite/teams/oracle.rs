//! The oracle for loops that hold attributes: the same code without them, as sequential Rust.

/// Statements without their `#[acc(..)]`. It looks inside `for`, `loop`, and `if` with no `else`.
macro_rules! plain {
    () => {};
    (@ [$($head:tt)*] { $($body:tt)* } $($rest:tt)*) => {
        #[allow(clippy::needless_range_loop, clippy::manual_memcpy)]
        $($head)* { super::oracle::plain! { $($body)* } }
        super::oracle::plain! { $($rest)* }
    };
    (@ [$($head:tt)*] $next:tt $($rest:tt)*) => {
        super::oracle::plain! { @ [$($head)* $next] $($rest)* }
    };
    (#[acc $clauses:tt] $($rest:tt)*) => { super::oracle::plain! { $($rest)* } };
    ({ $($body:tt)* } $($rest:tt)*) => { super::oracle::plain! { @ [] { $($body)* } $($rest)* } };
    (for $($rest:tt)*) => { super::oracle::plain! { @ [for] $($rest)* } };
    (loop $($rest:tt)*) => { super::oracle::plain! { @ [loop] $($rest)* } };
    (if $($rest:tt)*) => { super::oracle::plain! { @ [if] $($rest)* } };
    ($first:stmt; $($rest:tt)*) => { $first super::oracle::plain! { $($rest)* } };
}
pub(crate) use plain;

/// As `crate::oracle::agree!`.
macro_rules! agree {
    (panics $($rest:tt)*) => { agree!(@ true, $($rest)*) };
    (@ $panics:literal, { $($setup:tt)* } $result:expr, [$($clauses:tt)*] $($code:tt)*) => {
        $crate::oracle::agree!(@ $panics, in_sequence { super::oracle::plain! { $($code)* } }
            { $($setup)* } $result, [$($clauses)*] $($code)*)
    };
    ($($rest:tt)*) => { agree!(@ false, $($rest)*) };
}
pub(crate) use agree;
