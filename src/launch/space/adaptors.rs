//! Spaces made of other spaces.

use super::{Extent, Space};
use crate::data::Parts;
use crate::kernel::lower::Head;

/// Items `first`, `first + step` and so on. Unless it `STEPS`, the optimiser knows that they are neighbours.
#[derive(Clone, Copy, Debug)]
pub struct Strided<S, const STEPS: bool> {
    inner: S,
    first: u64,
    step: u64,
    count: u128,
}

const TOO_FAR: &str = "a parallel loop's head cannot reach past item 2^64 of a range";

impl<S: Space, const STEPS: bool> Strided<S, STEPS> {
    #[track_caller]
    pub(super) fn new(inner: S, first: usize, step: usize, count: u128) -> Self {
        let last =
            (step as u128).saturating_mul(count.saturating_sub(1)).saturating_add(first as u128);
        assert!(last <= u64::MAX.into() || inner.count() == u128::MAX, "{TOO_FAR}");
        let count = if last <= u64::MAX.into() { count } else { u128::MAX };
        Self { inner, first: first as u64, step: step as u64, count }
    }
}

impl<S: Space, const STEPS: bool> Extent for Strided<S, STEPS> {
    fn count(&self) -> u128 {
        self.count
    }

    fn head(&self) -> Head {
        Head::Strided(Box::new(self.inner.head()))
    }

    fn parts(&self, out: &mut Parts) {
        out.params.extend([self.first.into(), self.step.into()]);
        self.inner.parts(out);
    }
}

impl<S: Space, const STEPS: bool> Space for Strided<S, STEPS> {
    type Item = S::Item;

    #[inline]
    unsafe fn get(&self, position: u64) -> S::Item {
        let step = if STEPS { self.step } else { 1 };
        // SAFETY: distinct positions below the count are distinct positions of `inner`.
        unsafe { self.inner.get(self.first.wrapping_add(position.wrapping_mul(step))) }
    }
}

/// From the last item to the first.
#[derive(Clone, Copy, Debug)]
pub struct Reversed<S> {
    inner: S,
    last: u64,
}

impl<S: Space> Reversed<S> {
    #[track_caller]
    pub(super) fn new(inner: S) -> Self {
        Self { inner, last: inner.count().saturating_sub(1).try_into().expect(TOO_FAR) }
    }
}

impl<S: Space> Extent for Reversed<S> {
    fn count(&self) -> u128 {
        self.inner.count()
    }

    fn head(&self) -> Head {
        Head::Reversed(Box::new(self.inner.head()))
    }

    fn parts(&self, out: &mut Parts) {
        out.params.push(self.last.into());
        self.inner.parts(out);
    }
}

impl<S: Space> Space for Reversed<S> {
    type Item = S::Item;

    #[inline]
    unsafe fn get(&self, position: u64) -> S::Item {
        // SAFETY: as for `Strided`.
        unsafe { self.inner.get(self.last - position) }
    }
}

/// Each item after its position.
#[derive(Clone, Copy, Debug)]
pub struct Enumerate<S>(pub(super) S);

/// What the items refer to.
#[derive(Clone, Copy, Debug)]
pub struct Copied<S>(pub(super) S);

macro_rules! same_positions {
    ($($name:ident)*) => {$(
        impl<S: Space> Extent for $name<S> {
            fn count(&self) -> u128 {
                self.0.count()
            }

            fn head(&self) -> Head {
                Head::$name(Box::new(self.0.head()))
            }

            fn parts(&self, out: &mut Parts) {
                self.0.parts(out);
            }
        }
    )*};
}

same_positions!(Enumerate Copied);

impl<S: Space> Space for Enumerate<S> {
    type Item = (usize, S::Item);

    #[inline]
    unsafe fn get(&self, position: u64) -> Self::Item {
        // SAFETY: the caller's.
        (position as usize, unsafe { self.0.get(position) })
    }
}

impl<'a, T: Copy + 'a, S: Space<Item = &'a T>> Space for Copied<S> {
    type Item = T;

    #[inline]
    unsafe fn get(&self, position: u64) -> T {
        // SAFETY: the caller's.
        *unsafe { self.0.get(position) }
    }
}

/// Pairs of items.
#[derive(Clone, Copy, Debug)]
pub struct Zip<A, B>(pub(super) A, pub(super) B);

impl<A: Space, B: Space> Extent for Zip<A, B> {
    fn count(&self) -> u128 {
        self.0.count().min(self.1.count())
    }

    fn head(&self) -> Head {
        Head::Zip(Box::new(self.0.head()), Box::new(self.1.head()))
    }

    fn parts(&self, out: &mut Parts) {
        self.0.parts(out);
        self.1.parts(out);
    }
}

impl<A: Space, B: Space> Space for Zip<A, B> {
    type Item = (A::Item, B::Item);

    #[inline]
    unsafe fn get(&self, position: u64) -> Self::Item {
        // SAFETY: the position is below both counts.
        unsafe { (self.0.get(position), self.1.get(position)) }
    }
}
