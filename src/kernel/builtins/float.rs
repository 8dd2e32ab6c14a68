//! The methods of `f32` and `f64`.

use crate::kernel::ir::{Binary, Math};
use crate::kernel::lower::{Lowered, Lowering, Node};

#[acc_offload_macros::builtins(impl f32, impl f64)]
trait Float: Sized {
    fn abs(self) -> Self {
        cx.math_of(Math::Abs, &[this])
    }

    fn sqrt(self) -> Self {
        cx.math_of(Math::Sqrt, &[this])
    }

    fn max(self, other: Self) -> Self {
        let (a, b) = (cx.scalar(&this)?, cx.scalar(&other)?);
        Ok(cx.binary(Binary::Max, a, b).into())
    }
}

impl Lowering {
    fn math_of(&mut self, function: Math, args: &[Node]) -> Lowered {
        let operands: Vec<_> = args.iter().map(|arg| self.scalar(arg)).collect::<Lowered<_>>()?;
        Ok(self.math(function, &operands).into())
    }
}
