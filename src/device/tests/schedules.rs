//! Grids, reductions and control flow, under both schedules.

use super::*;
use crate::kernel::ir::eval;
use Binary::*;

const REQUESTS: [(Option<u64>, Option<u64>); 4] =
    [(None, None), (Some(1), Some(1)), (Some(5), Some(7)), (Some(u64::MAX), Some(u64::MAX))];

/// Each iteration adds its own position, plus one, to its own element.
fn covers<const LOOPS: usize>(trips: [u64; LOOPS]) {
    let (mut k, counters) = Builder::new::<LOOPS>();
    let data = k.sequence(&Ty::Scalar(Scalar::U64))[0];
    let mut position = constant(0_u64);
    for (counter, trips) in counters.into_iter().zip(trips) {
        position = k.binary(Mul, position, constant(trips));
        position = k.binary(Add, position, counter);
    }
    let (old, step) = (k.load(data, &[position]), k.binary(Add, position, constant(1_u64)));
    let new = k.binary(Add, old, step);
    k.store(data, &[position], new);
    let kernel = k.finish();

    let (total, layout) = (trips.iter().product::<u64>(), dense(1, [0]));
    for device in scheduled_devices() {
        let program = build_dense(&device, kernel, &CheckSet::default());
        for (gangs, vector_length) in REQUESTS {
            let buffer = upload(&device, &vec![0; total as usize + 1]);
            let sequences = [Some((&buffer, &layout))];
            let launch = Launch { gangs, vector_length, ..plain(&trips, &[], &sequences) };
            assert!(program.launch(&launch, &mut []).unwrap().is_none());
            let expected: Vec<_> = (1..=total).chain([0]).collect();
            assert_eq!(download(&buffer, expected.len()), expected, "{launch:?}");
        }
    }
}

#[test]
fn every_iteration_runs_once_on_any_grid() {
    covers([]);
    covers([1000]);
    covers([3, 2, 5, 4, 11]);
}

#[test]
fn batches_run_every_iteration_and_find_the_earliest_fault() {
    const TRIPS: [u64; 2] = [403, 101];
    let (mut k, [i, j]) = Builder::new();
    let row = k.binary(Mul, i, constant(TRIPS[1]));
    let (position, limit, message) = (k.binary(Add, row, j), k.param(Scalar::U64), k.message());
    let holds = k.set(Scalar::Bool, Op::Compare(Compare::Lt, position, limit));
    k.push(Stmt::Check { holds, message, operands: vec![position] });
    k.reduce(Add, 0_u64.into(), position);
    let (kernel, all) = (k.finish(), TRIPS[0] * TRIPS[1]);

    for device in scheduled_devices() {
        let program = build_dense(&device, kernel, &CheckSet::default());
        // Narrow groups, so that there are enough for batches on any device. Three do not span a row.
        for (gangs, vector_length) in [(None, Some(2)), (Some(3), Some(2))] {
            let mut total = [Value::zero(Scalar::U64)];
            for (limit, expected) in [(600, Some("[600_u64]")), (all, None)] {
                let params = [limit.into()];
                let launch = Launch { gangs, vector_length, ..plain(&TRIPS, &params, &[]) };
                assert_eq!(
                    text_of(program.launch(&launch, &mut total).unwrap()).as_deref(),
                    expected
                );
            }
            assert_eq!(u64::from_value(total[0]), all * (all - 1) / 2, "on {device}");
        }
    }
}

#[test]
fn reductions_of_every_width_combine_all_iterations() {
    let seeds: [(Binary, Value); 8] = [
        (Add, 0.0.into()),
        (Max, (-1.0_f32).into()),
        (Add, 0_u64.into()),
        (Xor, 0_u64.into()),
        (Min, 0_i8.into()),
        (Mul, 1_u16.into()),
        (Mul, 1_i128.into()),
        (Or, false.into()),
    ];
    let (mut k, [i, j]) = Builder::new();
    let sum = k.binary(Add, i, j);
    let odd = k.binary(Or, sum, constant(1_u64));
    for (op, seed) in seeds {
        let term = match seed.ty() {
            Scalar::Bool => Op::Compare(Compare::Eq, odd, constant(301_u64)),
            _ => Op::Cast(odd),
        };
        let term = k.set(seed.ty(), term);
        k.reduce(op, seed, term);
    }
    let kernel = k.finish();

    for device in scheduled_devices() {
        let program = build_dense(&device, kernel, &CheckSet::default());
        for (trips, request) in [([1, 1], 0), ([3, 300], 0), ([3, 300], 2), ([300, 3], 3)] {
            let odds = || (0..trips[0]).flat_map(|i| (0..trips[1]).map(move |j| (i + j) | 1_u64));
            let expected = seeds.map(|(op, seed)| {
                odds().fold(seed, |total, odd| {
                    let term = match seed.ty() {
                        Scalar::Bool => (odd == 301).into(),
                        ty => eval::cast(odd.into(), ty),
                    };
                    eval::binary(op, total, term).unwrap()
                })
            });
            let (gangs, vector_length) = REQUESTS[request];
            let launch = Launch { gangs, vector_length, ..plain(&trips, &[], &[]) };
            let mut totals = seeds.map(|(_, seed)| seed);
            assert!(program.launch(&launch, &mut totals).unwrap().is_none());
            assert_eq!(totals, expected, "on {device}, {launch:?}");
        }
    }
}

#[test]
fn deep_nesting_compiles_and_procedures_share_state() {
    const DEPTH: u32 = 300;
    let (mut k, [i]) = Builder::new();
    let scratch = k.array(Scalar::U64, Home::Private { extents: vec![2, 3] });
    let cell = [constant(1_u64), constant(2_u64)];
    let (calls, first) = (k.var(Scalar::U64), k.var(Scalar::Bool));
    // `calls` is only mentioned here, yet must last from one call to the next.
    let count = k.block(|k| {
        let then = vec![Stmt::Set(calls, Op::Copy(i)), Stmt::Set(first, Op::Copy(constant(false)))];
        k.push(Stmt::If { condition: Operand::Var(first), then, otherwise: Vec::new() });
        k.push(Stmt::Set(calls, Op::Binary(Add, Operand::Var(calls), constant(1_u64))));
        k.store(scratch, &cell, Operand::Var(calls));
    });
    k.0.procedures.push(count);
    k.push(Stmt::Set(first, Op::Copy(constant(true))));

    let (var, start, end) = (k.var(Scalar::I8), constant(-2_i8), constant(3_i8));
    let thrice =
        Stmt::For { var, start, end: constant(1_i8), body: vec![Stmt::Call(0)], spread: None };
    let never = Stmt::For { var, start: end, end: start, body: vec![Stmt::Call(0)], spread: None };
    let mut nest = vec![thrice, never, Stmt::Loop(vec![Stmt::Call(0), Stmt::Exit(Label(7))])];
    let condition = k.set(Scalar::Bool, Op::Compare(Compare::Lt, i, constant(5_u64)));
    for level in 0..DEPTH {
        let branch = Stmt::If { condition, then: nest, otherwise: vec![Stmt::Call(0)] };
        nest = vec![Stmt::Block(Label(level), vec![branch])];
    }
    k.0.body.extend(nest);
    let result = k.load(scratch, &cell);
    k.reduce(Add, 0_u64.into(), result);
    let kernel = k.finish();

    for device in scheduled_devices() {
        let mut total = [Value::zero(Scalar::U64)];
        let program = build_dense(&device, kernel, &CheckSet::default());
        assert!(program.launch(&plain(&[10], &[], &[]), &mut total).unwrap().is_none());
        assert_eq!(u64::from_value(total[0]), 45 + 5 * 4 + 5, "on {device}");
    }
}
