//! Nested `gang`, `worker` and `vector` loops. A routine that the host calls is plain sequential
//! Rust, so most tests put their loops in one and let that be the oracle.

mod barriers;
mod constructs;
mod faults;
mod heads;
mod private;
mod races;
mod reductions;
mod routines;

#[test]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/suite/levels/refused/*.rs");
}
