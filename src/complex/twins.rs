//! The twins of `Complex`'s methods. Each leads to the routine of its name.

use super::routines;
use crate::kernel::lower::{Kind, Lowered, Lowering, Node};
use crate::kernel::scalar::Scalar;
use crate::kernel::types::Adt;
use crate::kernel::unit::{Callee, Code};
use crate::kernel::witness::{Describe, Twin};
use num_complex::Complex;
use std::sync::Arc;

/// Declares the methods by their receivers, which must be the real ones: they decide which method
/// a call reaches.
macro_rules! methods {
    (
        self { $($by_value:ident($($v:ident: $v_ty:ty),*) -> $v_result:ty;)* }
        &self { $($by_reference:ident($($r:ident: $r_ty:ty),*) -> $r_result:ty;)* }
        Self { $($associated:ident($($a:ident: $a_ty:ty),*);)* }
    ) => {
        // Generic code has `num-traits`' bounds on `T`, so the twins can ask for none.
        #[acc_offload_macros::builtins(impl<T> Complex<T>)]
        trait Methods<T>: Sized {
            fn new(re: T, im: T) -> Self {
                let adt = Arc::new(Adt::complex(callee.returns.id));
                Ok(Node::record(Kind::Struct(adt), vec![re, im]))
            }

            $(#[types(T)]
            fn $by_value(self, $($v: $v_ty),*) -> $v_result {
                call(cx, callee, methods!($by_value), &[this, $($v),*])
            })*

            $(#[types(T)]
            fn $by_reference(&self, $($r: $r_ty),*) -> $r_result {
                call(cx, callee, methods!($by_reference), &[this, $($r),*])
            })*

            $(#[types(T)]
            fn $associated($($a: $a_ty),*) -> Self {
                call(cx, callee, methods!($associated), &[$($a),*])
            })*
        }
    };
    ($name:ident) => {
        [code(routines::$name::as_acc_routine::<f32>), code(routines::$name::as_acc_routine::<f64>)]
    };
}

methods! {
    self {
        norm() -> T;
        arg() -> T;
        to_polar() -> (T, T);
        finv() -> Self;
        fdiv(other: Self) -> Self;
        sqrt() -> Self;
        cbrt() -> Self;
        exp() -> Self;
        exp2() -> Self;
        expf(base: T) -> Self;
        ln() -> Self;
        log(base: T) -> Self;
        log2() -> Self;
        log10() -> Self;
        powf(exponent: T) -> Self;
        powc(exponent: Self) -> Self;
        sin() -> Self;
        cos() -> Self;
        tan() -> Self;
        sinh() -> Self;
        cosh() -> Self;
        tanh() -> Self;
        asin() -> Self;
        acos() -> Self;
        atan() -> Self;
        asinh() -> Self;
        acosh() -> Self;
        atanh() -> Self;
        is_nan() -> bool;
        is_infinite() -> bool;
        is_finite() -> bool;
        is_normal() -> bool;
    }
    &self {
        conj() -> Self;
        inv() -> Self;
        norm_sqr() -> T;
        l1_norm() -> T;
        scale(factor: T) -> Self;
        unscale(divisor: T) -> Self;
        powu(exponent: u32) -> Self;
        powi(exponent: i32) -> Self;
        is_zero() -> bool;
    }
    Self {
        zero();
        one();
        i();
        cis(phase: T);
        from_polar(radius: T, angle: T);
    }
}

fn code<A, R, G: Twin<A, R>>(_twin: G) -> Code {
    G::Code::code()
}

/// The arguments are loaded here, so that a report of an access has the user's line.
fn call(cx: &mut Lowering, callee: &Callee, [single, double]: [Code; 2], args: &[Node]) -> Lowered {
    let part = (callee.types)()[0];
    let ((Some(Scalar::F32), Code::Routine(routine), _)
    | (Some(Scalar::F64), _, Code::Routine(routine))) = (part.scalar(), single, double)
    else {
        return Err(cx.refuse(
            format!("the methods of `Complex<{}>` do not run on a device", part.name),
            "use `Complex<f32>` or `Complex<f64>`, or work on `.re` and `.im`",
        ));
    };
    let values = args.iter().map(|arg| cx.target(arg).and_then(|place| cx.load(&place)));
    let values = values.collect::<Lowered<_>>()?;
    cx.call_routine(routine, values)
}
