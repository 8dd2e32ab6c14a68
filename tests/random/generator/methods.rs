//! The standard library's methods whose results are exact and specified.
//!
//! Nothing here can see a NaN's sign or payload, which Rust leaves open.

use super::Generator;
use super::Typing::{Given, Own};
use super::scope::Access;
use super::types::{Ty, U32, USIZE};

impl Generator {
    pub(super) fn method(&mut self, ty: &Ty) -> Option<String> {
        match ty {
            _ if self.one_in(4) => Some(self.unwrapping(ty)),
            Ty::Int(_) => self.integer_method(ty),
            Ty::Float(_) => Some(self.float_method(ty)),
            Ty::Bool => Some(self.predicate()),
            Ty::Option(inner) => self.optional(inner),
            Ty::Result(ok, error) => Some(format!(
                "{}.ok_or({})",
                self.operand(&ok.option(), Own),
                self.expr(error, Own)
            )),
            Ty::Array(element, len) if self.rng.bool() => {
                let from = self.scalar();
                let array = self.operand(&Ty::Array(from.clone().into(), *len), Own);
                Some(format!("{array}.map({})", self.lambda(&[&from], element)))
            }
            Ty::Array(element, len) => Some(format!(
                "std::array::from_fn::<_, {len}, _>({})",
                self.lambda(&[&USIZE], element)
            )),
            _ => None,
        }
    }

    /// One of `names`, called on a `ty` with `count` more of them.
    fn uniform(&mut self, ty: &Ty, names: &'static str, count: usize) -> String {
        let (receiver, name) = (self.operand(ty, Own), self.word(names));
        let args: Vec<_> = (0..count).map(|_| self.operand(ty, Given)).collect();
        format!("{receiver}.{name}({})", args.join(", "))
    }

    /// One of `names`, called on a `ty` with a `u32` below `bound`.
    fn counted(&mut self, ty: &Ty, names: &'static str, bound: u32) -> String {
        format!("{}.{}({} % {bound})", self.operand(ty, Own), self.word(names), self.any_as(&U32))
    }

    fn integer_method(&mut self, ty: &Ty) -> Option<String> {
        const BINARY: &str = "wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem \
            saturating_add saturating_sub saturating_mul min max rem_euclid div_euclid";
        const COUNTS: &str =
            "count_ones count_zeros leading_zeros trailing_zeros leading_ones trailing_ones ilog2";
        Some(match self.rng.u8(..12) {
            0 => self.counted(ty, "pow wrapping_pow saturating_pow", 6),
            1 => self.counted(ty, "rotate_left rotate_right wrapping_shl wrapping_shr", 300),
            2 => format!("({} as {ty})", self.uniform(ty, COUNTS, 0)),
            3 => format!("({} as {ty})", self.uniform(ty, "abs_diff", 1)),
            4 => self.uniform(ty, "wrapping_neg swap_bytes reverse_bits", 0),
            5 if ty.is_signed() => self.uniform(ty, "abs signum wrapping_abs saturating_neg", 0),
            5 => self.uniform(ty, "div_ceil next_multiple_of", 1),
            6 => {
                let call = self.uniform(ty, "overflowing_add overflowing_sub overflowing_mul", 1);
                format!("({call}.{} as {ty})", self.word("0 1"))
            }
            7 => {
                let sequence = self.place(Access::Read, |ty| ty.element().is_some())?;
                format!("({}.len() as {ty})", sequence.text)
            }
            _ => self.uniform(ty, BINARY, 1),
        })
    }

    fn float_method(&mut self, ty: &Ty) -> String {
        const UNARY: &str = "abs sqrt floor ceil round round_ties_even trunc fract recip signum";
        match self.rng.u8(..8) {
            // Either of two opposite zeros may come out, and the sum of either is the same.
            0 | 1 => format!("({} + 0.0)", self.uniform(ty, "min max", 1)),
            2 => self.uniform(ty, "mul_add", 2),
            3 => self.uniform(ty, "rem_euclid div_euclid", 1),
            4 => format!("({}.clamp(-2.5, {}) + 0.0)", self.operand(ty, Own), self.expr(ty, Given)),
            _ => self.uniform(ty, UNARY, 0),
        }
    }

    fn predicate(&mut self) -> String {
        match self.number() {
            ty @ Ty::Float(_) => self.uniform(&ty, "is_nan is_finite is_infinite is_normal", 0),
            ty => self.uniform(&ty.option(), "is_some is_none", 0),
        }
    }

    fn optional(&mut self, inner: &Ty) -> Option<String> {
        const CHECKED: &str = "checked_add checked_sub checked_mul checked_div checked_rem";
        let (ty, other) = (inner.option(), self.scalar());
        Some(match self.rng.u8(..10) {
            0 => format!(
                "{}.map({})",
                self.operand(&other.option(), Own),
                self.lambda(&[&other], inner)
            ),
            1 => format!(
                "{}.and_then({})",
                self.operand(&other.option(), Own),
                self.lambda(&[&other], &ty)
            ),
            2 => self.uniform(&ty, "or xor", 1),
            3 => format!("{}.then_some({})", self.halved(Self::condition), self.expr(inner, Own)),
            4 | 5 => {
                let sequence = self.place(Access::Read, |ty| ty.element() == Some(inner))?.text;
                match self.rng.bool() {
                    true => format!("{sequence}.get({}).copied()", self.below(5)),
                    false => format!("{sequence}.{}().copied()", self.word("first last")),
                }
            }
            _ if !matches!(inner, Ty::Int(_)) => return None,
            6 => self.counted(inner, "checked_shl checked_shr checked_pow", 70),
            _ => self.uniform(inner, CHECKED, 1),
        })
    }

    fn unwrapping(&mut self, ty: &Ty) -> String {
        // The fuel for a method that makes the `Option`.
        self.fuel += 1;
        let option = self.halved(|this| this.optional(ty));
        let option = option.unwrap_or_else(|| self.operand(&ty.option(), Own));
        match self.rng.u8(..8) {
            0 => format!("{option}.unwrap()"),
            1 => format!("{option}.expect(\"some\")"),
            2 => format!("{option}.unwrap_or_else({})", self.lambda(&[], ty)),
            _ => format!("{option}.unwrap_or({})", self.expr(ty, Given)),
        }
    }

    /// A statement that changes a sequence, or exchanges two places.
    pub(super) fn mutating_method(&mut self) -> Option<String> {
        let sequence = self.place(Access::Write, |ty| ty.element().is_some())?;
        let (text, element) = (&sequence.text, sequence.ty.element()?);
        let range = self.range_within(&sequence);
        self.scoped(|this| {
            this.lend(sequence.root, Access::Write);
            Some(match this.rng.u8(..5) {
                0 => format!("{text}[{range}].fill({});", this.expr(element, Given)),
                1 => format!("{text}[{range}].reverse();"),
                2 => format!("{text}.swap({}, {});", this.below(2), this.below(2)),
                3 => {
                    let source = this.expr(&Ty::Array(element.clone().into(), 2), Own);
                    format!("{text}[..2].copy_from_slice(&{source}[..]);")
                }
                _ => {
                    let other = this.place(Access::Write, |ty| ty == element)?.text;
                    format!("std::mem::swap(&mut {text}[0], &mut {other});")
                }
            })
        })
    }
}
