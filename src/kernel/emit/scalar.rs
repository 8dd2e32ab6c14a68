//! Scalar operations as C expressions, with no undefined behaviour.
//!
//! Every integer is held in the unsigned type of its size, and is cast to the signed one only where
//! the sign matters. A `bool` is a `uchar` that is 0 or 1. Operands are names or constants, so they
//! may be repeated. A result has the right value once it is assigned to a variable of its type.

use super::Target;
use crate::kernel::ir::{Binary, Compare, Math, Operand, Unary};
use crate::kernel::scalar::{Scalar, Value};

pub(super) fn c_type(ty: Scalar) -> &'static str {
    match (ty, ty.bytes()) {
        (Scalar::F32, _) => "float",
        (Scalar::F64, _) => "double",
        (_, 1) => "uchar",
        (_, 2) => "ushort",
        (_, 4) => "uint",
        (_, 8) => "ulong",
        _ => "u128",
    }
}

fn is_wide(ty: Scalar) -> bool {
    ty.bytes() == 16
}

/// The prefix of the functions in `int128.cl` that respect the sign of `ty`.
fn wide(ty: Scalar) -> &'static str {
    if ty.is_signed() { "i128" } else { "u128" }
}

/// The number that `a` stands for.
fn number(ty: Scalar, a: &str) -> String {
    if ty.is_signed() { format!("({}){a}", &c_type(ty)[1..]) } else { a.to_owned() }
}

/// `a` in a type that C will not promote to a signed `int`, which could overflow.
fn unpromoted(ty: Scalar, a: &str) -> String {
    if ty.bytes() < 4 { format!("(uint){a}") } else { a.to_owned() }
}

/// The value of `expression`, which is computed in a wider type and may wrap in a `ty`.
fn narrowed(ty: Scalar, expression: String) -> String {
    if ty.bytes() == 2 { format!("acc_low_half({expression})") } else { expression }
}

pub(super) fn constant(value: Value) -> String {
    let (ty, bits) = (value.ty(), value.bits());
    match ty.bytes() {
        _ if ty.is_float() => from_bits(ty, &constant(Value::from_bits(ty.unsigned(), bits))),
        16 => format!("u128_make({}UL, {}UL)", bits as u64, bits >> 64),
        8 => format!("{bits}UL"),
        4 => format!("{bits}U"),
        _ => format!("(({}){bits})", c_type(ty)),
    }
}

/// The `ty` with the bits of `a`, which has its size.
pub(super) fn from_bits(ty: Scalar, a: &str) -> String {
    format!("as_{}({a})", c_type(ty))
}

/// `a` as `ulong`s, low first.
pub(super) fn to_words(ty: Scalar, a: &str) -> Vec<String> {
    match ty {
        _ if is_wide(ty) => vec![format!("{a}.lo"), format!("{a}.hi")],
        _ if ty.is_float() => vec![from_bits(ty.unsigned(), a)],
        _ => vec![a.to_owned()],
    }
}

/// Undoes [`to_words`].
pub(super) fn from_words(ty: Scalar, mut word: impl FnMut(usize) -> String) -> String {
    match ty {
        _ if is_wide(ty) => format!("u128_make({}, {})", word(0), word(1)),
        _ if ty.is_float() => from_bits(ty, &format!("({}){}", c_type(ty.unsigned()), word(0))),
        _ => format!("({}){}", c_type(ty), word(0)),
    }
}

/// The sign bit of a float, and its other bits. Working on bits keeps a NaN's as Rust does.
fn sign_masks(ty: Scalar) -> [String; 2] {
    let sign = 1 << (ty.bits() - 1);
    [sign, !sign].map(|mask| constant(Value::from_bits(ty.unsigned(), mask)))
}

pub(super) fn unary(op: Unary, ty: Scalar, a: &str) -> String {
    match op {
        Unary::Neg if ty.is_float() => {
            let [sign, _] = sign_masks(ty);
            from_bits(ty, &format!("{} ^ {sign}", from_bits(ty.unsigned(), a)))
        }
        Unary::Not if ty == Scalar::Bool => format!("!{a}"),
        Unary::Neg if is_wide(ty) => format!("u128_neg({a})"),
        Unary::Not if is_wide(ty) => format!("u128_not({a})"),
        Unary::CountOnes if is_wide(ty) => format!("u128_popcount({a})"),
        Unary::LeadingZeros if is_wide(ty) => format!("u128_clz({a})"),
        Unary::Neg => narrowed(ty, format!("-{}", unpromoted(ty, a))),
        Unary::Not => format!("~{}", unpromoted(ty, a)),
        Unary::CountOnes => format!("popcount({a})"),
        Unary::LeadingZeros => format!("clz({a})"),
    }
}

pub(super) fn binary(target: &Target, op: Binary, ty: Scalar, a: &str, b: &str) -> String {
    let (symbol, name, has_sign) = match op {
        Binary::Min => return select_unless(ty, &compare(Compare::Lt, ty, b, a), a, b),
        Binary::Max => return select_unless(ty, &compare(Compare::Gt, ty, b, a), a, b),
        Binary::Add => ("+", "add", false),
        Binary::Sub => ("-", "sub", false),
        Binary::Mul => ("*", "mul", false),
        Binary::And => ("&", "and", false),
        Binary::Or => ("|", "or", false),
        Binary::Xor => ("^", "xor", false),
        Binary::Shl => ("<<", "shl", false),
        Binary::Shr => (">>", "shr", true),
        Binary::Div => ("/", "div", true),
        Binary::Rem => ("%", "rem", true),
    };
    match op {
        _ if is_wide(ty) => {
            format!("{}_{name}({a}, {b})", if has_sign { wide(ty) } else { "u128" })
        }
        Binary::Rem if ty.is_float() => format!("fmod({a}, {b})"),
        Binary::Div if through_f64(target, ty) => format!("(float)((double){a} / (double){b})"),
        Binary::Shr => format!("{} >> {b}", number(ty, a)),
        _ if has_sign => format!("{} {symbol} {}", number(ty, a), number(ty, b)),
        Binary::Add | Binary::Sub | Binary::Mul => {
            narrowed(ty, format!("{} {symbol} {b}", unpromoted(ty, a)))
        }
        _ => format!("{} {symbol} {b}", unpromoted(ty, a)),
    }
}

/// `a`, unless `b` is better or `a` is NaN. Unlike `fmin`, it is the same on every device for
/// signed zeros and signalling NaNs.
fn select_unless(ty: Scalar, b_is_better: &str, a: &str, b: &str) -> String {
    match ty.is_float() {
        true => format!("{b_is_better} || {a} != {a} ? {b} : {a}"),
        false => format!("{b_is_better} ? {b} : {a}"),
    }
}

/// An `f64` has over twice the digits of an `f32`, so rounding a quotient or a root twice is exact.
fn through_f64(target: &Target, ty: Scalar) -> bool {
    ty == Scalar::F32 && !target.has_exact_f32_division
}

/// The same comparison, with the least float beside zero in place of a constant zero. LLVM 15
/// takes `x < 0.0 ? -0.0 : x` for a maximum, and then gives a zero the wrong sign.
pub(super) fn without_zero(op: Compare, a: Operand, b: Operand) -> (Compare, Operand, Operand) {
    use Compare::{Ge, Gt, Le, Lt};
    let zero = |operand: Operand| {
        operand.constant().filter(|value| value.ty().is_float() && value.as_f64() == 0.0)
    };
    let (x, zero, is_below, is_strict) = match (op, zero(a), zero(b)) {
        (Lt | Le | Gt | Ge, _, Some(zero)) => {
            (a, zero, matches!(op, Lt | Le), matches!(op, Lt | Gt))
        }
        (Lt | Le | Gt | Ge, Some(zero), _) => {
            (b, zero, matches!(op, Gt | Ge), matches!(op, Lt | Gt))
        }
        _ => return (op, a, b),
    };
    let (op, is_negative) = match (is_below, is_strict) {
        (true, true) => (Le, true),
        (true, false) => (Lt, false),
        (false, true) => (Ge, false),
        (false, false) => (Gt, true),
    };
    let sign = u128::from(is_negative) << (zero.ty().bits() - 1);
    (op, x, Value::from_bits(zero.ty(), sign | 1).into())
}

pub(super) fn compare(op: Compare, ty: Scalar, a: &str, b: &str) -> String {
    if is_wide(ty) {
        let wide = wide(ty);
        return match op {
            Compare::Eq => format!("u128_eq({a}, {b})"),
            Compare::Ne => format!("!u128_eq({a}, {b})"),
            Compare::Lt => format!("{wide}_lt({a}, {b})"),
            Compare::Le => format!("!{wide}_lt({b}, {a})"),
            Compare::Gt => format!("{wide}_lt({b}, {a})"),
            Compare::Ge => format!("!{wide}_lt({a}, {b})"),
        };
    }
    let symbol = match op {
        Compare::Eq => "==",
        Compare::Ne => "!=",
        Compare::Lt => "<",
        Compare::Le => "<=",
        Compare::Gt => ">",
        Compare::Ge => ">=",
    };
    format!("{} {symbol} {}", number(ty, a), number(ty, b))
}

pub(super) fn fits(op: Binary, ty: Scalar, a: &str, b: &str) -> String {
    let (symbol, name) = match op {
        Binary::Add => ("+", "add"),
        Binary::Sub => ("-", "sub"),
        Binary::Mul => ("*", "mul"),
        _ => unreachable!("`Fits` of {op:?}"),
    };
    if is_wide(ty) {
        return format!("{}_{name}_fits({a}, {b})", wide(ty));
    }
    let (x, y) = (number(ty, a), number(ty, b));
    let result = narrowed(ty, format!("{} {symbol} {b}", unpromoted(ty, a)));
    let wrapped = number(ty, &format!("({})({result})", c_type(ty)));
    match (op, ty.is_signed()) {
        (Binary::Add, false) => format!("{wrapped} >= {a}"),
        (Binary::Sub, false) => format!("{a} >= {b}"),
        (Binary::Add, true) => format!("({wrapped} < {x}) == ({y} < 0)"),
        (Binary::Sub, true) => format!("({x} < {y}) == ({wrapped} < 0)"),
        (_, false) if ty.bytes() == 8 => format!("mul_hi({a}, {b}) == 0"),
        (_, true) if ty.bytes() == 8 => format!("mul_hi({x}, {y}) == {wrapped} >> 63"),
        (_, false) => format!("(ulong){a} * {b} == {wrapped}"),
        (_, true) => format!("(long){x} * {y} == {wrapped}"),
    }
}

pub(super) fn cast(from: Scalar, to: Scalar, a: &str) -> String {
    let (source, target) = (c_type(from), c_type(to));
    match (is_wide(from), is_wide(to)) {
        (true, true) => a.to_owned(),
        (true, false) if to.is_float() => format!("{}_to_{target}({a})", wide(from)),
        (true, false) => format!("({target}){}", narrowed(to, format!("{a}.lo"))),
        (false, true) if from.is_float() => format!("{}_from_{source}({a})", wide(to)),
        (false, true) if from.is_signed() => format!("i128_from_long({})", number(from, a)),
        (false, true) => format!("u128_make({a}, 0)"),
        (false, false) if from.is_float() && !to.is_float() => saturate(from, to, a),
        // Oclgrind rounds this one twice, by way of `double`. Rounding is the same for either sign.
        (false, false) if (from, to) == (Scalar::I64, Scalar::F32) => {
            format!("(long){a} < 0 ? -(float)-{a} : (float){a}")
        }
        (false, false) if from.bytes() > 2 && to.bytes() == 2 => narrowed(to, a.to_owned()),
        (false, false) => format!("({target}){}", number(from, a)),
    }
}

/// Written out, because drivers disagree on what `convert_long_sat` makes of NaN.
fn saturate(from: Scalar, to: Scalar, a: &str) -> String {
    // Both bounds are 0 or a power of two, so they are exact in either float type.
    let low = constant(Value::float(from, to.min().as_i128() as f64));
    let high = constant(Value::float(from, (to.max().as_i128() + 1) as f64));
    let (min, max, zero) = (constant(to.min()), constant(to.max()), constant(Value::zero(to)));
    let exact = if to.is_signed() { number(to, a) } else { a.to_owned() };
    let to = c_type(to);
    format!("{a} >= {high} ? {max} : {a} > {low} ? ({to}){exact} : {a} == {a} ? {min} : {zero}")
}

pub(super) fn math(target: &Target, function: Math, ty: Scalar, operands: &[String]) -> String {
    let bits = |operand: usize| from_bits(ty.unsigned(), &operands[operand]);
    let [sign, magnitude] = sign_masks(ty);
    let name = match function {
        Math::Abs => return from_bits(ty, &format!("{} & {magnitude}", bits(0))),
        Math::Copysign => {
            return from_bits(ty, &format!("({} & {magnitude}) | ({} & {sign})", bits(0), bits(1)));
        }
        Math::Sqrt if through_f64(target, ty) => {
            return format!("(float)sqrt((double){})", operands[0]);
        }
        Math::Sqrt => "sqrt",
        Math::InverseSqrt => "rsqrt",
        Math::Floor => "floor",
        Math::Ceil => "ceil",
        Math::Trunc => "trunc",
        Math::Round => "round",
        Math::RoundTiesEven => "rint",
        Math::Exp => "exp",
        Math::Exp2 => "exp2",
        Math::ExpM1 => "expm1",
        Math::Ln => "log",
        Math::Log2 => "log2",
        Math::Log10 => "log10",
        Math::Ln1p => "log1p",
        Math::Powf => "pow",
        Math::Cbrt => "cbrt",
        Math::Hypot => "hypot",
        Math::Sin => "sin",
        Math::Cos => "cos",
        Math::Tan => "tan",
        Math::Asin => "asin",
        Math::Acos => "acos",
        Math::Atan => "atan",
        Math::Atan2 => "atan2",
        Math::Sinh => "sinh",
        Math::Cosh => "cosh",
        Math::Tanh => "tanh",
        Math::Asinh => "asinh",
        Math::Acosh => "acosh",
        Math::Atanh => "atanh",
    };
    format!("{name}({})", operands.join(", "))
}
