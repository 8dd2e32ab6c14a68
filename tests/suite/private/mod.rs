//! `private` and `firstprivate`.

mod levels;
mod scratch;
mod values;

#[test]
fn private_data_compile_errors() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/suite/private/refused/*.rs");
}
