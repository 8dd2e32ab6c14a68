//! What a call's result type offers beyond the bounds of the callee.
//!
//! A twin cannot ask whether its type is `DeepCopy`. Method lookup at the call can, so
//! the macros add that question to the few calls that need it.

use super::constant::constant;
use crate::data::DeepCopy;
use crate::kernel::scalar::Scalar;
use crate::kernel::types::Ty;
use crate::kernel::unit::{Callee, Constant, Fact, Returned};
use crate::kernel::witness::{Call, Pair, Slot, conjure};

/// The fact of a call, with what `ask` finds out about its result.
pub fn knowing<F: Fn() -> (fn() -> Fact, Returned) + Copy>(_ask: F) -> fn() -> Fact {
    || {
        let (call, result) = conjure::<F>().expect("the question captures only a slot")();
        match call() {
            Fact::Call(callee) => Fact::Call(Callee { result, ..callee }),
            other => other,
        }
    }
}

/// A result type, for the choice between [`Defaults`] and [`Unanswered`].
#[derive(Debug)]
pub struct Question<T>(Slot<T>);

impl<R, D, M> Slot<Call<R, D, M>> {
    /// The result's type.
    pub fn result(self) -> Question<R> {
        Question(Slot::NEW)
    }
}

impl<F, G, A, R> Slot<Pair<F, G, A, R>> {
    /// The result's type.
    pub fn result(self) -> Question<R> {
        Question(Slot::NEW)
    }
}

impl<F: Fn() -> usize + Copy, G> Slot<Pair<F, G, (), usize>> {
    /// A way to call a function such as `size_of::<T>`.
    pub fn size(self) -> Returned {
        let evaluate = || {
            let scalars = vec![conjure::<F>()?().into()];
            Some(Constant { ty: Ty::Scalar(Scalar::U64), scalars, tables: Vec::new() })
        };
        Returned { evaluate: Some(evaluate), ..Returned::default() }
    }
}

/// The type has a default that the host can read.
pub trait Defaults {
    /// The way to read it.
    fn for_default(self) -> Returned;
}

impl<T: Default + DeepCopy> Defaults for Question<T> {
    fn for_default(self) -> Returned {
        Returned { ty: Some(T::__ty), evaluate: Some(|| constant(&T::default())) }
    }
}

/// Method lookup comes to this when that does not apply.
pub trait Unanswered {
    /// Nothing.
    fn for_default(&self) -> Returned {
        Returned::default()
    }
}

impl<T> Unanswered for Question<T> {}
