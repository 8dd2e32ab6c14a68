//! The exact meaning of each scalar operation of the IR.

use super::{Binary, Compare, Math, Op, Operand, Unary};
use crate::kernel::scalar::{Primitive, Scalar, Value};
use std::cmp::Ordering;

/// Computes `op` as a value of `ty`. `None` if an operand is not known, a precondition fails, or
/// `op` is a `Param`, `OnDevice`, `Load`, `Len` or `Touches`.
/// Inexact maths gives the host's result, not a device's.
pub(crate) fn op(op: &Op, ty: Scalar, operand: impl Fn(Operand) -> Option<Value>) -> Option<Value> {
    Some(match *op {
        Op::Copy(a) => operand(a)?,
        Op::Unary(op, a) => unary(op, operand(a)?),
        Op::Binary(op, a, b) => binary(op, operand(a)?, operand(b)?)?,
        Op::Compare(op, a, b) => compare(op, operand(a)?, operand(b)?).into(),
        Op::Fits(op, a, b) => fits(op, operand(a)?, operand(b)?).into(),
        Op::Cast(a) => {
            let a = operand(a)?;
            if ty == Scalar::Char {
                char::from_u32(a.bits().try_into().ok()?)?;
            }
            cast(a, ty)
        }
        Op::Bits(a) => Value::from_bits(ty, operand(a)?.bits()),
        Op::Select(condition, a, b) => {
            operand(if bool::from_value(operand(condition)?) { a } else { b })?
        }
        Op::MulAdd(a, b, c) => mul_add(operand(a)?, operand(b)?, operand(c)?),
        Op::Math(function, ref operands) => {
            math(function, operand(*operands.first()?)?, operand(*operands.last()?)?)
        }
        Op::Param(_) | Op::OnDevice | Op::Load { .. } | Op::Len { .. } | Op::Touches { .. } => {
            return None;
        }
    })
}

pub(crate) fn unary(op: Unary, a: Value) -> Value {
    let (ty, bits) = (a.ty(), a.bits());
    match op {
        Unary::Neg if ty.is_float() => Value::from_bits(ty, bits ^ 1 << (ty.bits() - 1)),
        Unary::Neg => Value::from_bits(ty, bits.wrapping_neg()),
        Unary::Not if ty == Scalar::Bool => (bits == 0).into(),
        Unary::Not => Value::from_bits(ty, !bits),
        Unary::CountOnes => bits.count_ones().into(),
        Unary::LeadingZeros => (bits.leading_zeros() - (128 - ty.bits())).into(),
    }
}

/// Evaluates `$body` with the named values as floats of their own precision.
macro_rules! with_floats {
    ($first:ident $(, $rest:ident)* => $body:expr) => {
        if $first.ty() == Scalar::F32 {
            let $first = f32::from_value($first);
            $(let $rest = f32::from_value($rest);)*
            Value::from($body)
        } else {
            let $first = f64::from_value($first);
            $(let $rest = f64::from_value($rest);)*
            Value::from($body)
        }
    };
}

/// `None` where the IR's precondition fails, as in a division by zero.
pub(crate) fn binary(op: Binary, a: Value, b: Value) -> Option<Value> {
    let (ty, x, y) = (a.ty(), a.bits(), b.bits());
    if ty.is_float() {
        return Some(with_floats!(a, b => match op {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            Binary::Rem => a % b,
            Binary::Min => a.min(b),
            Binary::Max => a.max(b),
            Binary::And | Binary::Or | Binary::Xor | Binary::Shl | Binary::Shr => return None,
        }));
    }
    let signed = ty.is_signed();
    let bits = match op {
        Binary::Add => x.wrapping_add(y),
        Binary::Sub => x.wrapping_sub(y),
        Binary::Mul => x.wrapping_mul(y),
        Binary::Div | Binary::Rem if y == 0 => return None,
        Binary::Div | Binary::Rem if signed && a == ty.min() && b.as_i128() == -1 => return None,
        Binary::Div if signed => (a.as_i128() / b.as_i128()) as u128,
        Binary::Rem if signed => (a.as_i128() % b.as_i128()) as u128,
        Binary::Div => x / y,
        Binary::Rem => x % y,
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Shl | Binary::Shr if y >= ty.bits().into() => return None,
        Binary::Shl => x << y,
        Binary::Shr if signed => (a.as_i128() >> y) as u128,
        Binary::Shr => x >> y,
        Binary::Min if compare(Compare::Le, a, b) => x,
        Binary::Max if compare(Compare::Ge, a, b) => x,
        Binary::Min | Binary::Max => y,
    };
    Some(Value::from_bits(ty, bits))
}

pub(crate) fn compare(op: Compare, a: Value, b: Value) -> bool {
    let order = match a.ty() {
        ty if ty.is_float() => a.as_f64().partial_cmp(&b.as_f64()),
        ty if ty.is_signed() => Some(a.as_i128().cmp(&b.as_i128())),
        _ => Some(a.bits().cmp(&b.bits())),
    };
    match op {
        Compare::Eq => order.is_some_and(Ordering::is_eq),
        Compare::Ne => !order.is_some_and(Ordering::is_eq),
        Compare::Lt => order.is_some_and(Ordering::is_lt),
        Compare::Le => order.is_some_and(Ordering::is_le),
        Compare::Gt => order.is_some_and(Ordering::is_gt),
        Compare::Ge => order.is_some_and(Ordering::is_ge),
    }
}

/// Whether the exact result of an integer `Add`, `Sub` or `Mul` fits the operands' type.
pub(crate) fn fits(op: Binary, a: Value, b: Value) -> bool {
    macro_rules! exact {
        ($a:expr, $b:expr) => {
            match op {
                Binary::Add => $a.checked_add($b),
                Binary::Sub => $a.checked_sub($b),
                Binary::Mul => $a.checked_mul($b),
                _ => unreachable!("`Fits` of {op:?}"),
            }
        };
    }
    let ty = a.ty();
    if ty.is_signed() {
        exact!(a.as_i128(), b.as_i128()).is_some_and(|r| Value::int(ty, r).as_i128() == r)
    } else {
        exact!(a.bits(), b.bits()).is_some_and(|r| r <= ty.max().bits())
    }
}

/// Rust's `as`.
pub(crate) fn cast(a: Value, to: Scalar) -> Value {
    match (a.ty(), to) {
        (from, _) if from == to => a,
        (from, _) if from.is_float() && to.is_float() => Value::float(to, a.as_f64()),
        (from, _) if from.is_float() && to.is_signed() => {
            Value::int(to, (a.as_f64() as i128).clamp(to.min().as_i128(), to.max().as_i128()))
        }
        (from, _) if from.is_float() => {
            Value::from_bits(to, (a.as_f64() as u128).min(to.max().bits()))
        }
        // Straight to each float type: going through `f64` would round twice.
        (Scalar::U128, Scalar::F32) => (a.bits() as f32).into(),
        (Scalar::U128, Scalar::F64) => (a.bits() as f64).into(),
        (_, Scalar::F32) => (a.as_i128() as f32).into(),
        (_, Scalar::F64) => (a.as_i128() as f64).into(),
        _ => Value::int(to, a.as_i128()),
    }
}

fn mul_add(a: Value, b: Value, c: Value) -> Value {
    with_floats!(a, b, c => a.mul_add(b, c))
}

/// Whether every device gives the host's bits for `function`.
pub(crate) fn is_exact(function: Math) -> bool {
    use Math::*;
    matches!(function, Abs | Sqrt | Floor | Ceil | Trunc | Round | RoundTiesEven | Copysign)
}

/// A function of one operand ignores `b`.
fn math(function: Math, a: Value, b: Value) -> Value {
    with_floats!(a, b => match function {
        Math::Abs => a.abs(),
        Math::Sqrt => a.sqrt(),
        Math::InverseSqrt => a.sqrt().recip(),
        Math::Floor => a.floor(),
        Math::Ceil => a.ceil(),
        Math::Trunc => a.trunc(),
        Math::Round => a.round(),
        Math::RoundTiesEven => a.round_ties_even(),
        Math::Copysign => a.copysign(b),
        Math::Exp => a.exp(),
        Math::Exp2 => a.exp2(),
        Math::ExpM1 => a.exp_m1(),
        Math::Ln => a.ln(),
        Math::Log2 => a.log2(),
        Math::Log10 => a.log10(),
        Math::Ln1p => a.ln_1p(),
        Math::Powf => a.powf(b),
        Math::Cbrt => a.cbrt(),
        Math::Hypot => a.hypot(b),
        Math::Sin => a.sin(),
        Math::Cos => a.cos(),
        Math::Tan => a.tan(),
        Math::Asin => a.asin(),
        Math::Acos => a.acos(),
        Math::Atan => a.atan(),
        Math::Atan2 => a.atan2(b),
        Math::Sinh => a.sinh(),
        Math::Cosh => a.cosh(),
        Math::Tanh => a.tanh(),
        Math::Asinh => a.asinh(),
        Math::Acosh => a.acosh(),
        Math::Atanh => a.atanh(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks that `$a` casts to each of the types as it does in Rust.
    macro_rules! casts {
        ($a:expr) => { casts!($a => i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64) };
        ($a:expr => $($to:ty)*) => {$(
            assert_eq!(cast($a.into(), <$to>::SCALAR), ($a as $to).into(), "{:?}", $a);
        )*};
    }

    #[test]
    fn integers_behave_as_in_rust() {
        macro_rules! check {
            ($($ty:ty)*) => {$(
                let edges = [0, 1, 2, 7, !0, !6, <$ty>::MIN, <$ty>::MAX, <$ty>::MAX / 3];
                for (a, b) in edges.into_iter().flat_map(|a| edges.map(|b| (a, b))) {
                    let (x, y) = (Value::from(a), Value::from(b));
                    for (op, expected) in [
                        (Binary::Add, Some(a.wrapping_add(b))),
                        (Binary::Sub, Some(a.wrapping_sub(b))),
                        (Binary::Mul, Some(a.wrapping_mul(b))),
                        (Binary::Div, a.checked_div(b)),
                        (Binary::Rem, a.checked_rem(b)),
                        (Binary::Xor, Some(a ^ b)),
                        (Binary::Min, Some(a.min(b))),
                        (Binary::Max, Some(a.max(b))),
                    ] {
                        assert_eq!(binary(op, x, y), expected.map(Value::from), "{a} {op:?} {b}");
                    }
                    let count = b as u32;
                    let shift = |op| binary(op, x, count.into());
                    assert_eq!(shift(Binary::Shl), a.checked_shl(count).map(Value::from));
                    assert_eq!(shift(Binary::Shr), a.checked_shr(count).map(Value::from));
                    assert_eq!(fits(Binary::Add, x, y), a.checked_add(b).is_some());
                    assert_eq!(fits(Binary::Sub, x, y), a.checked_sub(b).is_some());
                    assert_eq!(fits(Binary::Mul, x, y), a.checked_mul(b).is_some());
                    assert_eq!(compare(Compare::Lt, x, y), a < b);
                    assert_eq!(unary(Unary::Neg, x), a.wrapping_neg().into());
                    assert_eq!(unary(Unary::LeadingZeros, x), a.leading_zeros().into());
                    casts!(a);
                }
            )*};
        }
        check!(i8 i16 i32 i64 i128 u8 u16 u32 u64 u128);
    }

    #[test]
    fn casts_saturate_and_round_once() {
        for a in [-0.0, -0.9, 2.5, -300.0, 3e9, 1e30, -1e300, f64::INFINITY] {
            casts!(a);
            casts!(a as f32);
        }
        for to in [Scalar::I8, Scalar::U128] {
            assert_eq!(cast(f64::NAN.into(), to), Value::zero(to));
        }
        casts!((1_u64 << 60) + (1 << 36) + 1);
    }

    #[test]
    fn nan_is_unordered_and_loses_to_a_number() {
        let (nan, one) = (Value::from(f32::NAN), Value::from(1.0_f32));
        assert!(compare(Compare::Ne, nan, nan));
        assert!(!compare(Compare::Le, nan, one) && !compare(Compare::Ge, nan, one));
        assert_eq!(binary(Binary::Min, nan, one), Some(one));
        assert_eq!(binary(Binary::Max, one, nan), Some(one));
    }
}
