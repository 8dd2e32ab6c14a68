//! Quotients and remainders of a loop's counter, carried from trip to trip as an odometer does.
//!
//! A nested `collapse` counts all its trips as one, and divides that count into its positions.

use super::body::Writer;
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Binary, Kernel, Op, Operand, Stmt, Var};
use std::ptr;

/// The loop's counter, or an earlier digit's quotient, divided by a number that the loop leaves alone.
#[derive(PartialEq)]
struct Digit {
    dividend: Option<usize>,
    divisor: Operand,
}

/// The digits of `counter` that `body` starts from, and each division with the digit that it gives.
fn digits<'a>(
    kernel: &Kernel,
    counter: Var,
    body: &'a [Stmt],
) -> (Vec<Digit>, Vec<(&'a Op, usize)>) {
    let (mut digits, mut divisions, mut effects) = (Vec::new(), Vec::new(), None);
    let mut dividends = vec![(counter, None)];
    for stmt in body {
        if let Stmt::Set(result, op) = stmt
            && let Op::Binary(kind @ (Binary::Div | Binary::Rem), Operand::Var(a), divisor) = *op
            && let Some(&(_, dividend)) = dividends.iter().find(|(var, _)| *var == a)
            && !matches!(divisor, Operand::Var(d) if d == counter
                || effects.get_or_insert_with(|| Effects::of(body, kernel)).sets.contains(&d))
        {
            let digit = super::signature::position(&mut digits, Digit { dividend, divisor });
            divisions.push((op, digit));
            if kind == Binary::Div && kernel.set_counts()[result.index()] == 1 {
                dividends.push((*result, Some(digit)));
            }
        }
    }
    (digits, divisions)
}

impl Writer<'_> {
    /// Declares the digits of a loop in which this work-item takes trip `first`, and each `stride`th
    /// from there. Both are at most a group's size. Gives what to append to the loop's step.
    pub(super) fn start_digits(
        &mut self,
        (counter, start): (Var, Operand),
        body: &[Stmt],
        [first, stride]: [&str; 2],
    ) -> String {
        let mut advance = String::new();
        if start != 0_u64.into() {
            return advance;
        }
        let (digits, divisions) = digits(self.context.kernel, counter, body);
        // The compiler turns a division by a constant into a product.
        if digits.iter().all(|digit| digit.divisor.constant().is_some()) {
            return advance;
        }
        let names: Vec<_> = digits.iter().map(|_| format!("d{}", self.fresh())).collect();
        for (Digit { dividend, divisor }, d) in digits.iter().zip(&names) {
            let [first, stride, carry] = match dividend.map(|dividend| &names[dividend]) {
                Some(of) => ["quotient", "leap", "carry"].map(|part| format!("{of}_{part}")),
                None => [first, stride, "0"].map(String::from),
            };
            // The body may never reach its division, so the divisor may be 0.
            let divisor = self.operand(*divisor);
            self.line(format!("const uint {d}_base = clamp({divisor}, 1UL, 1UL << 31);"));
            let [quotient, rest, leap, creep] =
                [(&first, '/'), (&first, '%'), (&stride, '/'), (&stride, '%')]
                    .map(|(number, op)| format!("(uint){number} {op} {d}_base"));
            self.line(format!("ulong {d}_quotient = {quotient}, {d}_rest = {rest};"));
            self.line(format!("uint {d}_leap = {leap}, {d}_creep = {creep}, {d}_carry = 0;"));
            advance += &format!(
                ", {d}_rest += {d}_creep + {carry}, {d}_carry = {d}_rest >= {divisor}, \
                 {d}_rest -= {d}_carry ? {divisor} : 0, {d}_quotient += {d}_leap + {d}_carry"
            );
        }
        for (op, digit) in divisions {
            let part = if matches!(op, Op::Binary(Binary::Div, ..)) { "quotient" } else { "rest" };
            self.carried.insert(ptr::from_ref(op), format!("{}_{part}", names[digit]));
        }
        advance
    }
}
