//! What `simplify` removes, and what it must leave.

use super::builder::*;
use crate::kernel::ir::{Binary, Block, Math, Op, Operand, Reduction, Stmt};
use crate::kernel::passes::simplify::simplify;
use crate::kernel::scalar::Scalar::{F64, U64};
use smallvec::smallvec;

fn simplified(body: impl FnOnce([E; 1])) -> Block {
    let mut case = Case::new([4], false, body);
    simplify(&mut case.kernel);
    case.kernel.body
}

fn copy(value: E) -> E {
    compute(value.ty(), Op::Copy(value.0))
}

#[test]
fn naive_code_becomes_the_direct_code() {
    let body = simplified(|[i]| {
        let (c, result) = (slice(4), declare(U64));
        block(|done| {
            let unused = i * 3;
            branch(copy(2.typed(U64)).lt(3), || result.assign(copy(i)), || result.assign(unused));
            emit(Stmt::Exit(done));
            c.set(0, 0);
        });
        c.set(result, copy(20.typed(U64)) + 1);
    });
    let [Stmt::Set(..), Stmt::Set(..), Stmt::Check { .. }, Stmt::Claim(_), store] = &body[..]
    else {
        panic!("{body:?}");
    };
    let Stmt::Store { indices, value, .. } = store else { panic!("{store:?}") };
    assert!(matches!(indices[0], Operand::Var(var) if var.0 == 0));
    assert_eq!(*value, Operand::Const(21_u64.into()));
}

#[test]
fn reductions_stay_live_and_inexact_maths_is_not_folded() {
    let total = |function| {
        simplified(|_| {
            let value = compute(F64, Op::Math(function, smallvec![Operand::Const(4.0.into())]));
            let seed = Op::Copy(Operand::Const(0.0.into()));
            let reduction = Reduction { var: value.var(), op: Binary::Add, seed };
            with(|case| case.kernel.reductions.push(reduction));
        })
    };
    assert!(matches!(total(Math::Sqrt)[..], [Stmt::Set(_, Op::Copy(_))]));
    assert!(matches!(total(Math::Exp)[..], [Stmt::Set(_, Op::Math(..))]));
}
