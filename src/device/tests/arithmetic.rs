//! Every operation, on every pair of edge values, against `kernel::ir::eval`.

use super::*;
use crate::kernel::emit::{Target, emit};
use crate::kernel::ir::eval;
use Scalar::*;

const NUMBERS: [Scalar; 12] = [I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, F32, F64];
const EDGES: usize = 40;

fn edges(ty: Scalar) -> Vec<Value> {
    let mut values: Vec<Value> = match ty {
        Bool => vec![false.into(), true.into()],
        Char => ['\0', 'a', '\u{80}', '\u{d7ff}', char::MAX].map(Value::from).to_vec(),
        F32 | F64 => {
            let (tiny, huge, under_half) = match ty {
                F32 => (1e-45, f32::MAX.into(), 0.5_f32.next_down().into()),
                _ => (5e-324, f64::MAX, 0.5_f64.next_down()),
            };
            let powers = [7, 31, 63, 64, 127].map(|power| 2_f64.powi(power));
            let small = [0.0, tiny, under_half, 0.1, 1.0, 2.5, 255.9, 8388609.0, 1.3e25, huge];
            let all = small.into_iter().chain(powers).chain([f64::INFINITY, f64::NAN]);
            all.flat_map(|x| [x, -x]).map(|x| Value::float(ty, x)).collect()
        }
        _ => {
            let (top, half) = (1_u128 << (ty.bits() - 1), 1 << (ty.bits() / 2));
            // Just past a tie in each float type, so that rounding twice goes the wrong way.
            let ties = [25, 54].map(|digits| top >> 1 | top >> digits | 1);
            let all = [0, 1, 2, 7, 63, 64, 65, 127, half - 1, half, half / 2, top - 1, top];
            let all = all.into_iter().chain(ties).flat_map(|x| [x, x.wrapping_neg()]);
            all.map(|bits| Value::from_bits(ty, bits)).collect()
        }
    };
    let mut random = fastrand::Rng::with_seed(1);
    while values.len() < EDGES {
        values.push(match ty {
            Bool | Char => *random.choice(&values).unwrap(),
            F32 | F64 => Value::float(ty, random.f64() * 6.0 - 3.0),
            _ => Value::from_bits(ty, random.u128(..) >> random.u32(..100)),
        });
    }
    values
}

/// Each operation on `ty`, with the type of its result. `count` is a shift count.
fn operations(ty: Scalar, a: Operand, b: Operand, count: Operand) -> Vec<(Scalar, Op)> {
    use {Binary::*, Compare::*, Math::*};
    let mut all = Vec::from([Eq, Ne, Lt, Le, Gt, Ge].map(|op| (Bool, Op::Compare(op, a, b))));
    let mut binaries = vec![Min, Max];
    all.push((ty, Op::Select(constant(false), a, b)));
    let casts = NUMBERS.into_iter().filter(|to| to.is_int() || NUMBERS.contains(&ty));
    all.extend(casts.map(|to| (to, Op::Cast(a))));
    if NUMBERS.contains(&ty) {
        binaries.extend([Add, Sub, Mul, Div, Rem]);
        all.push((ty, Op::Unary(Unary::Neg, a)));
    }
    if ty.is_int() || ty == Bool {
        binaries.extend([And, Or, Xor]);
        all.push((ty, Op::Unary(Unary::Not, a)));
    }
    if ty.is_int() {
        all.extend([Shl, Shr].map(|op| (ty, Op::Binary(op, a, count))));
        all.extend([Add, Sub, Mul].map(|op| (Bool, Op::Fits(op, a, b))));
        all.extend([Unary::CountOnes, Unary::LeadingZeros].map(|op| (U32, Op::Unary(op, a))));
    }
    if ty.is_float() {
        let of_one = [
            Abs,
            Sqrt,
            Floor,
            Ceil,
            Trunc,
            Round,
            RoundTiesEven,
            Exp,
            Exp2,
            ExpM1,
            Ln,
            Log2,
            Log10,
            Ln1p,
            Cbrt,
            Sin,
            Cos,
            Tan,
            Asin,
            Acos,
            Atan,
            Sinh,
            Cosh,
            Tanh,
            Asinh,
            Acosh,
            Atanh,
        ];
        all.extend(of_one.map(|f| (ty, Op::Math(f, [a][..].into()))));
        all.extend([Copysign, Powf, Hypot, Atan2].map(|f| (ty, Op::Math(f, [a, b].into()))));
        all.extend([(ty, Op::MulAdd(a, b, a)), (ty.unsigned(), Op::Bits(a))]);
    }
    match ty {
        U8 => all.push((Char, Op::Cast(a))),
        U32 => all.push((F32, Op::Bits(a))),
        U64 => all.push((F64, Op::Bits(a))),
        _ => {}
    }
    all.extend(binaries.into_iter().map(|op| (ty, Op::Binary(op, a, b))));
    all
}

/// Counts the floats between 0 and `x`, with its sign.
fn rank(x: Value) -> i128 {
    let magnitude = (x.bits() & !(1 << (x.ty().bits() - 1))) as i128;
    if x.as_f64() < 0.0 { -magnitude } else { magnitude }
}

fn agrees(op: &Op, found: Value, expected: Value) -> bool {
    if found == expected || !found.ty().is_float() {
        return found == expected;
    }
    let (x, y) = (found.as_f64(), expected.as_f64());
    match *op {
        Op::Unary(..) | Op::Bits(_) | Op::Select(..) => false,
        Op::Math(Math::Abs | Math::Copysign, _) => false,
        _ if y.is_nan() => x.is_nan(),
        // Rust does not say which zero is the lesser.
        Op::Binary(Binary::Min | Binary::Max, ..) => x == y,
        // Rust's own inverse hyperbolics overflow early, and lose digits near 1.
        Op::Math(Math::Asinh | Math::Acosh, _) if y.is_infinite() => x.abs() > 80.0,
        Op::Math(function, _) if !eval::is_exact(function) => {
            rank(found).abs_diff(rank(expected)) <= 17
        }
        _ => false,
    }
}

fn compare_with_eval(types: &[Scalar]) {
    let (mut k, [i, j]) = Builder::new();
    let pairs = || (0..EDGES).flat_map(|i| (0..EDGES).map(move |j| (i, j)));
    let table = |k: &mut Builder, values: Vec<Value>, indices: &[Operand]| {
        let (ty, extents) = (values[0].ty(), vec![EDGES as u64; indices.len()]);
        let table = k.array(ty, Home::Constant { extents, values });
        k.load(table, indices)
    };

    let mut cases = Vec::new();
    for &ty in types {
        let values = edges(ty);
        let counts: Vec<Value> =
            values.iter().map(|v| (v.bits() as u32 % ty.bits()).into()).collect();
        let (a, b) = (table(&mut k, values.clone(), &[i]), table(&mut k, values.clone(), &[j]));
        let count = table(&mut k, counts.clone(), &[j]);
        for (result, op) in operations(ty, a, b, count) {
            let expected = pairs().map(|(i, j)| {
                eval::op(&op, result, |operand| match operand {
                    Operand::Const(value) => Some(value),
                    _ if operand == a => Some(values[i]),
                    _ => Some(if operand == b { values[j] } else { counts[j] }),
                })
            });
            let expected: Vec<_> = expected.collect();
            cases.push((ty, result, op, expected));
        }
    }
    let row = |&(_, result, ..): &(_, Scalar, _, _)| Ty::Array(Box::new(Ty::Scalar(result)), EDGES);
    let columns = k.sequence(&Ty::Tuple(cases.iter().map(row).collect()));
    for ((_, result, op, expected), &column) in cases.iter().zip(&columns) {
        let mut condition = constant(true);
        if expected.contains(&None) {
            condition =
                table(&mut k, expected.iter().map(|e| e.is_some().into()).collect(), &[i, j]);
        }
        let then = k.block(|k| {
            let value = k.set(*result, op.clone());
            k.store(column, &[i, j], value);
        });
        k.push(Stmt::If { condition, then, otherwise: Vec::new() });
    }
    let kernel = k.finish();

    const COLUMN: usize = EDGES * EDGES * 16;
    let layout = dense(cases.len() + 1, (0..cases.len()).map(|n| (n * COLUMN) as u64));
    for device in opencl_devices() {
        let buffer = device.alloc(cases.len() * COLUMN).unwrap();
        let program = build_dense(&device, kernel, &CheckSet::default());
        let sequences = [Some((&buffer, &layout))];
        assert!(
            program.launch(&plain(&[EDGES as u64; 2], &[], &sequences), &mut []).unwrap().is_none()
        );
        let mut bytes = vec![0; cases.len() * COLUMN];
        buffer.read(0, &mut bytes).unwrap();

        let mut wrong = Vec::new();
        for ((ty, result, op, expected), column) in cases.iter().zip(bytes.chunks(COLUMN)) {
            let values = edges(*ty);
            let bits =
                |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u128::from(low));
            let found = column.chunks(result.bytes()).map(|b| Value::from_bits(*result, bits(b)));
            let differences =
                pairs().zip(found.zip(expected)).filter_map(|((i, j), (found, e))| {
                    let (a, b, expected) =
                        (values[i], values[j], e.filter(|&e| !agrees(op, found, e))?);
                    Some(format!("{op:?} of {a:?}, {b:?} is {found:?}, not {expected:?}"))
                });
            wrong.extend(differences.take(2));
        }
        assert!(wrong.is_empty(), "on {device}:\n{}", wrong.join("\n"));
    }
}

#[test]
fn integers_match_the_host() {
    compare_with_eval(&[Bool, Char, I8, I16, I32, I64, U8, U16, U32, U64]);
}

#[test]
fn wide_integers_match_the_host() {
    compare_with_eval(&[I128, U128]);
}

#[test]
fn floats_match_the_host() {
    compare_with_eval(&[F32, F64]);
}

#[test]
fn parameters_keep_their_bits_and_a_product_is_rounded_before_a_sum() {
    let (mut k, []) = Builder::new();
    let [x, y, wide, narrow] = [F64, F32, I128, I8].map(|ty| k.param(ty));
    for a in [x, y] {
        let (ty, square) = (k.0.type_of(a), k.binary(Binary::Mul, a, a));
        let difference = k.binary(Binary::Sub, square, constant(Value::float(ty, 1.0)));
        k.reduce(Binary::Add, Value::zero(ty), difference);
    }
    k.reduce(Binary::Add, Value::zero(I128), wide);
    k.reduce(Binary::Add, Value::zero(I8), narrow);
    let kernel = k.finish();

    for device in opencl_devices() {
        let program = build_dense(&device, kernel, &CheckSet::default());
        for (x, y, wide) in [(1.1_f64, 1.1_f32, i128::MIN + 5), (1.01, 1.01, 3)] {
            let params = [x.into(), y.into(), wide.into(), (-3_i8).into()];
            let mut totals = params;
            assert!(program.launch(&plain(&[], &params, &[]), &mut totals).unwrap().is_none());
            assert_eq!(totals, [(x * x - 1.0).into(), (y * y - 1.0).into(), params[2], params[3]]);
        }
    }
}

fn small_gpu(has_f64: bool, has_ieee_f32: bool) -> Target {
    Target {
        name: "a small GPU".to_owned(),
        schedule: crate::kernel::schedule::Schedule::Lanes,
        has_f64,
        has_ieee_f32,
        has_exact_f32_division: false,
        atomics: Default::default(),
        argument_bytes: 1024,
        optimise: true,
        teams: crate::kernel::team::Support { warp: 1, local_bytes: 32 << 10 },
    }
}

#[test]
fn a_device_that_would_give_other_bits_is_refused() {
    let refused = |ty, op, [has_f64, has_ieee_f32]: [bool; 2]| {
        let (mut k, []) = Builder::new();
        let a = k.param(ty);
        k.binary(op, a, a);
        let target = small_gpu(has_f64, has_ieee_f32);
        let source = emit(&k.0, &[], &[&CheckSet::default()], &target);
        source.is_err_and(|error| error.kind() == crate::ErrorKind::Unsupported)
    };
    assert!(refused(F64, Binary::Add, [false, true]));
    assert!(refused(F32, Binary::Add, [true, false]));
    assert!(refused(F32, Binary::Div, [false, true]));
    assert!(!refused(F32, Binary::Div, [true, true]));
    assert!(!refused(F32, Binary::Add, [false, true]));
    assert!(!refused(U128, Binary::Div, [false, false]));
}

#[test]
fn wide_atomics_need_a_device_that_has_them() {
    let refusal = |ty| {
        let (mut k, []) = Builder::new();
        let (array, value) = (k.sequence(&Ty::Scalar(ty))[0], k.param(ty));
        let step = k.block(|k| k.store(array, &[0_u64.into()], value));
        k.push(Stmt::Atomic(step));
        let forms = [vec![Default::default()]];
        emit(&k.0, &forms, &[&CheckSet::default()], &small_gpu(true, true)).err()
    };
    assert!(refusal(F32).is_none());
    let error = refusal(F64).unwrap();
    assert_eq!(error.kind(), crate::ErrorKind::Unsupported);
    assert!(error.to_string().starts_with("a small GPU has no 64-bit atomics"));
}
