//! The methods of `char` and `u8` that need no Unicode table.

use super::wrapped::Wrapped;
use crate::kernel::ir::{Binary, Compare, Operand};
use crate::kernel::lower::{Lowered, Lowering};
use crate::kernel::scalar::Scalar;

#[acc_offload_macros::builtins(impl char, impl u8)]
#[numbers]
trait Ascii: Sized {
    fn is_ascii(&self) -> bool {
        cx.is_in_class(this, u8::is_ascii)
    }

    fn is_ascii_alphabetic(&self) -> bool {
        cx.is_in_class(this, u8::is_ascii_alphabetic)
    }

    fn is_ascii_uppercase(&self) -> bool {
        cx.is_in_class(this, u8::is_ascii_uppercase)
    }

    fn is_ascii_lowercase(&self) -> bool {
        cx.is_in_class(this, u8::is_ascii_lowercase)
    }

    fn is_ascii_alphanumeric(&self) -> bool {
        cx.is_in_class(this, u8::is_ascii_alphanumeric)
    }

    fn is_ascii_digit(&self) -> bool {
        cx.is_in_class(this, u8::is_ascii_digit)
    }

    fn is_ascii_hexdigit(&self) -> bool {
        cx.is_in_class(this, u8::is_ascii_hexdigit)
    }

    fn is_ascii_punctuation(&self) -> bool {
        cx.is_in_class(this, u8::is_ascii_punctuation)
    }

    fn is_ascii_graphic(&self) -> bool {
        cx.is_in_class(this, u8::is_ascii_graphic)
    }

    fn is_ascii_whitespace(&self) -> bool {
        cx.is_in_class(this, u8::is_ascii_whitespace)
    }

    fn is_ascii_control(&self) -> bool {
        cx.is_in_class(this, u8::is_ascii_control)
    }

    fn to_ascii_uppercase(&self) -> Self {
        cx.change_case(this, u8::is_ascii_lowercase)
    }

    fn to_ascii_lowercase(&self) -> Self {
        cx.change_case(this, u8::is_ascii_uppercase)
    }

    fn eq_ignore_ascii_case(&self, other: &Self) -> bool {
        let [a, b] = [this, other].map(|c| cx.change_case(c, u8::is_ascii_uppercase));
        cx.compare(Compare::Eq, a, b)
    }
}

#[acc_offload_macros::builtins(impl char)]
#[numbers]
trait Char: Sized {
    fn to_digit(self, radix: u32) -> Option<u32> {
        cx.digit(this, radix)?.checked(cx)
    }

    fn is_digit(self, radix: u32) -> bool {
        cx.digit(this, radix)?.fits
    }

    fn from_digit(digit: u32, radix: u32) -> Option<char> {
        let valid = cx.compare(Compare::Le, radix, 36_u32.into());
        cx.check(valid, "from_digit: radix is too high (maximum 36)")?;
        let decimal = cx.compare(Compare::Lt, digit, 10_u32.into());
        let (first, byte) =
            (cx.select(decimal, b'0'.into(), (b'a' - 10).into()), cx.cast(digit, Scalar::U8));
        let code = cx.binary(Binary::Add, first, byte);
        Wrapped { value: cx.cast(code, Scalar::Char), fits: cx.compare(Compare::Lt, digit, radix) }
            .checked(cx)
    }

    fn from_u32(code: u32) -> Option<char> {
        cx.character(code).checked(cx)
    }
}

impl Lowering {
    /// The `char` of a `U32` code.
    pub(super) fn character(&mut self, code: Operand) -> Wrapped {
        let below = self.is_between(code, 0, 0xD7FF);
        let above = self.is_between(code, 0xE000, char::MAX.into());
        let fits = self.binary(Binary::Or, below, above);
        let code = self.select(fits, code, 0_u32.into());
        Wrapped { value: self.cast(code, Scalar::Char), fits }
    }

    fn is_between(&mut self, code: Operand, first: u32, last: u32) -> Operand {
        let offset = self.binary(Binary::Sub, code, first.into());
        self.compare(Compare::Le, offset, (last - first).into())
    }

    /// Tests for each run of codes that the host's `class` accepts.
    fn is_in_class(&mut self, c: Operand, class: fn(&u8) -> bool) -> Operand {
        let (code, members) = (self.cast(c, Scalar::U32), Vec::from_iter((0..128).filter(class)));
        members.chunk_by(|a, b| a + 1 == *b).fold(false.into(), |found, run| {
            let inside = self.is_between(code, run[0].into(), run[run.len() - 1].into());
            self.binary(Binary::Or, found, inside)
        })
    }

    fn change_case(&mut self, c: Operand, class: fn(&u8) -> bool) -> Operand {
        let (changes, code) = (self.is_in_class(c, class), self.cast(c, Scalar::U32));
        let case_bit = self.select(changes, 0x20_u32.into(), 0_u32.into());
        let changed = self.binary(Binary::Xor, code, case_bit);
        self.cast(changed, self.type_of(c))
    }

    fn digit(&mut self, c: Operand, radix: Operand) -> Lowered<Wrapped> {
        let valid = self.is_between(radix, 2, 36);
        self.check(
            valid,
            "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive",
        )?;
        let lower = self.change_case(c, u8::is_ascii_uppercase);
        let (code, mut value) = (self.cast(lower, Scalar::U32), u32::MAX.into());
        for (first, last, worth) in [('0', '9', 0), ('a', 'z', 10)] {
            let inside = self.is_between(code, first.into(), last.into());
            let digit = self.binary(Binary::Sub, code, (u32::from(first) - worth).into());
            value = self.select(inside, digit, value);
        }
        Ok(Wrapped { value, fits: self.compare(Compare::Lt, value, radix) })
    }
}
