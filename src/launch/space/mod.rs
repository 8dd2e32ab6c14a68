//! What a parallel loop runs over: its head, as items that any thread can reach by position.

mod adaptors;
mod fixed_shape;
pub mod pieces;
mod sources;

pub use fixed_shape::has_fixed_shape;
pub use sources::space;

use crate::data::Parts;
use crate::kernel::lower::Head;
use crate::kernel::witness::dead;
use adaptors::{Copied, Enumerate, Reversed, Strided, Zip};

/// What a launch needs of a space.
pub trait Extent {
    /// How many items it has. `u128::MAX` stands for no end.
    fn count(&self) -> u128;

    /// How device code computes an item.
    fn head(&self) -> Head;

    /// Appends the numbers and slices that its head names.
    fn parts(&self, out: &mut Parts);
}

/// Items by position. The adaptors are those of `Iterator`.
pub trait Space: Extent + Copy {
    /// What the loop's pattern binds.
    type Item;

    /// The item at `position`.
    ///
    /// # Safety
    /// `position` is below the count, and no two items that are `&mut` the same data are used at once.
    unsafe fn get(&self, position: u64) -> Self::Item;

    /// An item, for the witness.
    fn item(&self) -> Self::Item {
        dead()
    }

    /// From the last item to the first.
    #[track_caller]
    fn rev(self) -> Reversed<Self> {
        Reversed::new(self)
    }

    /// Every `step`th item.
    #[track_caller]
    fn step_by(self, step: usize) -> Strided<Self, true> {
        assert!(step != 0);
        Strided::new(self, 0, step, self.count().div_ceil(step as u128))
    }

    /// All but the first `count` items.
    #[track_caller]
    fn skip(self, count: usize) -> Strided<Self, false> {
        Strided::new(self, count, 1, self.count().saturating_sub(count as u128))
    }

    /// The first `count` items.
    fn take(self, count: usize) -> Strided<Self, false> {
        Strided::new(self, 0, 1, self.count().min(count as u128))
    }

    /// Each item after its position.
    fn enumerate(self) -> Enumerate<Self> {
        Enumerate(self)
    }

    /// Pairs, as many as the shorter side has.
    fn zip<S: Space>(self, other: S) -> Zip<Self, S> {
        Zip(self, other)
    }

    /// What the items refer to.
    fn copied(self) -> Copied<Self> {
        Copied(self)
    }

    /// As `copied`, which is all that device data can be.
    fn cloned(self) -> Copied<Self> {
        Copied(self)
    }
}

/// The inner loop of a nest, which has no range when the outer one is empty.
impl<S: Extent> Extent for Option<S> {
    fn count(&self) -> u128 {
        self.as_ref().map_or(0, S::count)
    }

    fn head(&self) -> Head {
        self.as_ref().expect("an empty loop is not compiled").head()
    }

    fn parts(&self, out: &mut Parts) {
        self.iter().for_each(|space| space.parts(out));
    }
}

impl<S: Space> Space for Option<S> {
    type Item = S::Item;

    #[inline]
    unsafe fn get(&self, position: u64) -> S::Item {
        // SAFETY: `None` has no positions, and the rest is the caller's.
        unsafe { self.as_ref().unwrap_unchecked().get(position) }
    }
}
