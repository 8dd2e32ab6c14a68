//! `Clone`.

use crate::kernel::lower::{Lowered, Lowering, Node, Place};
use crate::kernel::unit::Callee;

#[acc_offload_macros::builtins(impl<T: std::clone::Clone> T)]
trait Clone: Sized {
    fn clone(&self) -> Self {
        cx.refuse_heap(callee.returns.name)?;
        let place = cx.target(&this)?;
        if callee.returns.depth() == 0 {
            if place.sample().adt().is_some_and(|adt| !adt.is_std() && adt.id != callee.returns.id)
            {
                return Err(cx.unexpected(&format!("a `{}`", callee.returns.name), place.sample()));
            }
            return cx.clone_of(&place);
        }
        // It is the reference that is cloned.
        let innermost = cx.refer(&place)?;
        (1..callee.returns.depth()).try_fold(innermost, |inner, _| cx.refer(&Place::of(&inner)))
    }
}

impl Lowering {
    /// `T::clone(reference)`, where the callee's result holds the `T`.
    pub(super) fn clone_behind(&mut self, reference: &Node, callee: &Callee) -> Lowered {
        self.refuse_heap(callee.returns.name)?;
        let place = self.deref(&Place::of(reference))?;
        self.clone_of(&place)
    }

    /// A clone of the value at `place`. Even a `Copy` type of the user's may have a `Clone` of its own.
    pub(super) fn clone_of(&mut self, place: &Place) -> Lowered {
        let sample = place.sample().formed()?;
        if sample.is_users() {
            return match self.overload("clone", sample, sample) {
                Some(routine) => {
                    self.refer(place).and_then(|this| self.call_routine(routine, vec![this]))
                }
                None if sample.adt().is_some_and(|adt| adt.derives("Clone")) => {
                    self.clone_parts(place)
                }
                None => Err(self.refuse(
                    format!(
                        "cloning {} calls its `Clone`, which is not a routine",
                        sample.describe()
                    ),
                    "derive `Clone`, or put `#[acc::routine]` on the impl",
                )),
            };
        }
        self.clone_parts(place)
    }

    /// A clone that is made part by part, as the standard library's and a derive's are.
    fn clone_parts(&mut self, place: &Place) -> Lowered {
        let sample = place.sample().formed()?;
        let copy = self.load(place).and_then(|value| self.own(value))?;
        let replace = |cx: &mut Self, part: &dyn Fn(&mut Self, &Place) -> Lowered<Place>| {
            let (from, to) = (part(cx, place)?, part(cx, &Place::of(&copy))?);
            if from.sample().is_scalar() || from.sample().is_reference() {
                return Ok(());
            }
            cx.clone_of(&from).and_then(|clone| cx.store(&to, clone))
        };
        if let Some(record) = sample.as_record() {
            (0..record.fields.len())
                .try_for_each(|k| replace(self, &|cx, whole| cx.field(whole, k)))?;
        } else if sample.is_row() {
            let len = self.len(&Place::of(&copy))?;
            self.count(0_u64.into(), len, |cx, k| replace(cx, &|cx, whole| cx.element(whole, k)))?;
        } else if let Some(adt) = sample.adt() {
            for (tag, variant) in (0..).zip(&adt.variants) {
                let chosen = self.is_variant(place, tag)?;
                self.when(chosen, |cx| {
                    (0..variant.fields.len())
                        .try_for_each(|k| replace(cx, &|cx, whole| cx.payload(whole, tag, k)))
                })?;
            }
        }
        Ok(copy)
    }
}

impl Node {
    /// Whether cloning it is known to be copying.
    pub(super) fn clones_by_copy(&self) -> bool {
        let mut derived = true;
        self.walk(&mut |part| {
            derived &= part.adt().is_none_or(|adt| adt.derives("Clone"));
            derived
        });
        derived
    }
}
