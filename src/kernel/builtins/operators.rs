//! Operators called through their traits, as in `fold(0.0, Add::add)`.
//!
//! A witness does not import these twins. The real traits may be out of scope, and `a.add(b)` then
//! means some other method.

use crate::kernel::syntax::BinOp;
use crate::kernel::unit::Operator;
use std::ops;

macro_rules! operators {
    ($($name:ident $method:ident,)*) => {$(
        #[acc_offload_macros::builtins(impl<L: ops::$name<R>, R> L)]
        trait $name<R = Self>: ops::$name<R> + Sized {
            fn $method(self, other: R) -> Self::Output {
                cx.apply(BinOp::$name, this, other, Operator::Open)
            }
        }
    )*};
}

operators! {
    Add add, Sub sub, Mul mul, Div div, Rem rem, BitAnd bitand, BitOr bitor, BitXor bitxor,
}
