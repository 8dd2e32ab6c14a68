//! Buffers, layouts, and the limits on memory.

use super::*;
use crate::ErrorKind;

#[test]
fn buffers_are_written_zeroed_and_copied_in_order() {
    for device in opencl_devices() {
        let large = upload(&device, &(0..20_000).collect::<Vec<_>>());
        let small = upload(&device, &[u64::MAX; 4]);
        small.copy_from(8, &large, 19_999 * 8, 8).unwrap();
        small.zero(17, 7).unwrap();
        small.write(32, &[]).unwrap();
        drop(large);
        assert_eq!(download(&small, 4), [u64::MAX, 19_999, 0xff, u64::MAX]);
    }
}

#[test]
fn a_buffer_past_the_largest_is_refused_with_both_sizes() {
    for device in opencl_devices() {
        let largest = device.0.info.largest_buffer;
        let error = device.alloc(largest as usize + 1).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        assert!([largest, largest + 1].iter().all(|n| error.to_string().contains(&n.to_string())));
    }
}

#[test]
fn elements_are_found_in_every_form() {
    // Rows 5 and 6 of a `[Vec<u64>]`, which are [1, 2] and [3, 4].
    let axis = |form, len, pitch, step| AxisLayout { form, len, pitch, step, starts: 0, lens: 16 };
    let cases = [
        (-5_i64, axis(Form::Dense, 0, 0, 0), axis(Form::Dense, 2, 0, 0), vec![1, 2, 3, 4]),
        (-10, axis(Form::Strided, 0, 0, 2), axis(Form::Strided, 2, 1, 3), vec![1, 0, 3, 2, 0, 4]),
        (-5, axis(Form::Dense, 0, 0, 0), axis(Form::Ragged, 0, 0, 2), vec![3, 0, 4, 1, 0, 2]),
    ];
    let (mut k, [i]) = Builder::new();
    let data = k.sequence(&Ty::Slice(Box::new(Ty::Scalar(Scalar::U64))))[0];
    let row = k.binary(Binary::Add, i, constant(5_u64));
    let end = k.set(Scalar::U64, Op::Len { sequence: 0, axis: 1, indices: [row][..].into() });
    let (var, start) = (k.var(Scalar::U64), constant(0_u64));
    let body = k.block(|k| {
        let element = k.load(data, &[row, Operand::Var(var)]);
        let place = k.binary(Binary::Add, i, i);
        let place = k.binary(Binary::Add, place, Operand::Var(var));
        let place = k.set(Scalar::U32, Op::Cast(place));
        let place = k.binary(Binary::Mul, place, constant(4_u32));
        let digit = k.binary(Binary::Shl, element, place);
        k.reduce(Binary::Or, 0_u64.into(), digit);
    });
    k.push(Stmt::For { var, start, end, body, spread: None });
    let kernel = k.finish();

    for device in opencl_devices() {
        for (first, outer, inner, elements) in &cases {
            let tables = [3, 0, 2, 2];
            let buffer = upload(&device, &[&tables, &elements[..]].concat());
            let axes = [*outer, *inner][..].into();
            let layout = Layout { first: *first as u64, axes, columns: [32][..].into() };
            let forms = [vec![outer.form, inner.form]];
            let program = device.build(kernel, &forms, &CheckSet::default()).unwrap();
            let (sequences, mut total) = ([Some((&buffer, &layout))], [Value::zero(Scalar::U64)]);
            assert!(program.launch(&plain(&[2], &[], &sequences), &mut total).unwrap().is_none());
            assert_eq!(u64::from_value(total[0]), 0x4321, "on {device}, {forms:?}");
        }
    }
}

#[test]
fn a_large_local_array_works() {
    let kernel = |len: u64| {
        let (mut k, [i]) = Builder::new();
        let local = k.array(Scalar::F64, Home::Private { extents: vec![len] });
        let (var, start, end) = (k.var(Scalar::U64), constant(0_u64), constant(len));
        let body = k.block(|k| {
            let value = k.set(Scalar::F64, Op::Cast(Operand::Var(var)));
            k.store(local, &[Operand::Var(var)], value);
        });
        k.push(Stmt::For { var, start, end, body, spread: None });
        let from_end = k.binary(Binary::Sub, constant(len - 1), i);
        let value = k.load(local, &[from_end]);
        k.reduce(Binary::Add, 0.0.into(), value);
        k.finish()
    };
    for device in opencl_devices() {
        let program = build_dense(&device, kernel(10_000), &CheckSet::default());
        let mut total = [Value::zero(Scalar::F64)];
        assert!(program.launch(&plain(&[2], &[], &[]), &mut total).unwrap().is_none());
        assert_eq!(total[0].as_f64(), 9_999.0 + 9_998.0);
    }
}
