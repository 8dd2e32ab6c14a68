//! Operators called through their traits, as in `fold(0.0, Add::add)`.
//!
//! A witness does not import these twins. The real traits may be out of scope, and `a.add(b)` then
//! means some other method.

use crate::kernel::syntax::BinOp;
use crate::kernel::unit::Operator;
use std::ops;

#[acc_offload_macros::builtins(impl<L: ops::Add<R>, R> L)]
trait Add<R = Self>: ops::Add<R> + Sized {
    fn add(self, other: R) -> Self::Output {
        cx.apply(BinOp::Add, this, other, Operator::Open)
    }
}

#[acc_offload_macros::builtins(impl<L: ops::Sub<R>, R> L)]
trait Sub<R = Self>: ops::Sub<R> + Sized {
    fn sub(self, other: R) -> Self::Output {
        cx.apply(BinOp::Sub, this, other, Operator::Open)
    }
}

#[acc_offload_macros::builtins(impl<L: ops::Mul<R>, R> L)]
trait Mul<R = Self>: ops::Mul<R> + Sized {
    fn mul(self, other: R) -> Self::Output {
        cx.apply(BinOp::Mul, this, other, Operator::Open)
    }
}

#[acc_offload_macros::builtins(impl<L: ops::Div<R>, R> L)]
trait Div<R = Self>: ops::Div<R> + Sized {
    fn div(self, other: R) -> Self::Output {
        cx.apply(BinOp::Div, this, other, Operator::Open)
    }
}

#[acc_offload_macros::builtins(impl<L: ops::Rem<R>, R> L)]
trait Rem<R = Self>: ops::Rem<R> + Sized {
    fn rem(self, other: R) -> Self::Output {
        cx.apply(BinOp::Rem, this, other, Operator::Open)
    }
}

#[acc_offload_macros::builtins(impl<L: ops::BitAnd<R>, R> L)]
trait BitAnd<R = Self>: ops::BitAnd<R> + Sized {
    fn bitand(self, other: R) -> Self::Output {
        cx.apply(BinOp::BitAnd, this, other, Operator::Open)
    }
}

#[acc_offload_macros::builtins(impl<L: ops::BitOr<R>, R> L)]
trait BitOr<R = Self>: ops::BitOr<R> + Sized {
    fn bitor(self, other: R) -> Self::Output {
        cx.apply(BinOp::BitOr, this, other, Operator::Open)
    }
}

#[acc_offload_macros::builtins(impl<L: ops::BitXor<R>, R> L)]
trait BitXor<R = Self>: ops::BitXor<R> + Sized {
    fn bitxor(self, other: R) -> Self::Output {
        cx.apply(BinOp::BitXor, this, other, Operator::Open)
    }
}
