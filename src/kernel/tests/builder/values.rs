//! Expressions, with Rust's operators and their checks.

use super::{check, compute, emit, with};
use crate::kernel::ir::{Binary, Compare, Op, Operand, Stmt, Unary, Var};
use crate::kernel::scalar::{Scalar, Value};
use std::ops;

/// The value of an expression.
#[derive(Clone, Copy)]
pub(crate) struct E(pub(crate) Operand);

/// An expression, or a literal that takes the type it is given.
pub(crate) trait Typed: Copy {
    fn typed(self, ty: Scalar) -> E;
}

impl Typed for E {
    fn typed(self, _: Scalar) -> E {
        self
    }
}

impl Typed for i128 {
    fn typed(self, ty: Scalar) -> E {
        E(Operand::Const(Value::int(ty, self)))
    }
}

impl E {
    pub(crate) fn ty(self) -> Scalar {
        with(|case| case.kernel.type_of(self.0))
    }

    pub(crate) fn var(self) -> Var {
        let Operand::Var(var) = self.0 else { panic!("not a variable") };
        var
    }

    pub(crate) fn assign(self, value: impl Typed) {
        emit(Stmt::Set(self.var(), Op::Copy(value.typed(self.ty()).0)));
    }

    pub(crate) fn cast(self, ty: Scalar) -> E {
        compute(ty, Op::Cast(self.0))
    }

    pub(crate) fn usize(self) -> E {
        self.cast(Scalar::U64)
    }

    /// The operation alone, without the checks that Rust makes first.
    pub(crate) fn wrapping(self, op: Binary, other: impl Typed) -> E {
        compute(self.ty(), Op::Binary(op, self.0, other.typed(self.ty()).0))
    }

    pub(crate) fn fits(self, op: Binary, other: E) -> E {
        compute(Scalar::Bool, Op::Fits(op, self.0, other.0))
    }

    pub(crate) fn checked(self, op: Binary, other: impl Typed) -> E {
        let ty = self.ty();
        let is_shift = matches!(op, Binary::Shl | Binary::Shr);
        let other = other.typed(if is_shift { Scalar::U32 } else { ty });
        match op {
            Binary::Add | Binary::Sub | Binary::Mul if with(|case| case.overflow_checks) => {
                check(self.fits(op, other))
            }
            Binary::Div | Binary::Rem => {
                check(other.ne(0));
                if ty.is_signed() {
                    check(self.ne(ty.min().as_i128()) | other.ne(-1));
                }
            }
            _ if is_shift => check(other.lt(i128::from(ty.bits()))),
            _ => {}
        }
        self.wrapping(op, other)
    }

    pub(crate) fn compare(self, op: Compare, other: impl Typed) -> E {
        compute(Scalar::Bool, Op::Compare(op, self.0, other.typed(self.ty()).0))
    }

    pub(crate) fn select(self, then: E, otherwise: impl Typed) -> E {
        compute(then.ty(), Op::Select(self.0, then.0, otherwise.typed(then.ty()).0))
    }
}

macro_rules! methods {
    ($via:ident, $kind:ident: $($name:ident $op:ident),*) => {
        impl E {$(
            pub(crate) fn $name(self, other: impl Typed) -> E {
                self.$via($kind::$op, other)
            }
        )*}
    };
}

methods!(compare, Compare: eq Eq, ne Ne, lt Lt, le Le, gt Gt, ge Ge);
methods!(wrapping, Binary: min Min, max Max);

macro_rules! operators {
    ($($trait:ident $name:ident $op:ident),*) => {$(
        impl<T: Typed> ops::$trait<T> for E {
            type Output = E;

            fn $name(self, other: T) -> E {
                self.checked(Binary::$op, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem);
operators!(BitAnd bitand And, BitOr bitor Or, Shl shl Shl, Shr shr Shr);

impl ops::Not for E {
    type Output = E;

    fn not(self) -> E {
        compute(self.ty(), Op::Unary(Unary::Not, self.0))
    }
}
