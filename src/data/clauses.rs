//! The builder that lists a region's clauses.

use super::DeepCopy;
use super::scope::Clause;
use super::variables::{Append, Reference, Var};
use crate::device::Queue;
use crate::error::Line;
use smallvec::SmallVec;
use std::fmt;
use std::panic::Location;

/// The clauses of a region, as [`data`](crate::data()) and [`data_region`](crate::data_region) ask
/// for them. `V` is the tuple of their variables.
///
/// Data that is present already is only counted: the first entry copies in, and the last exit
/// copies out.
///
/// ```
/// let (x, mut work, mut y) = (vec![3; 8], vec![0; 8], vec![0; 8]);
/// acc::data(|r| r.copyin(&x).create(&mut work).copyout(&mut y)).run(|(x, work, y)| {
///     acc::parallel_loop!(for i in 0..8 { work[i] = x[i] * x[i]; })?;
///     acc::parallel_loop!(for i in 0..8 { y[i] = work[7 - i] + 1; })
/// })?;
/// assert_eq!(y, [10; 8]);
/// # acc::Result::Ok(())
/// ```
#[must_use = "return it from the closure"]
pub struct Clauses<V> {
    pub(super) variables: V,
    /// One for each variable.
    pub(super) list: SmallVec<[(Clause, Line); 8]>,
    pub(super) is_enabled: bool,
    pub(super) queue: Queue,
    /// The queues to wait for. `None` stands for all.
    pub(super) awaited: Vec<Option<Queue>>,
}

impl Clauses<()> {
    pub(super) fn new() -> Self {
        Self {
            variables: (),
            list: SmallVec::new(),
            is_enabled: true,
            queue: Queue::SYNC,
            awaited: Vec::new(),
        }
    }
}

impl<V> Clauses<V> {
    /// Copies `value` to the device at the start, and back at the end.
    #[track_caller]
    pub fn copy<'a, T: DeepCopy + ?Sized>(self, value: &'a mut T) -> Clauses<V::Longer>
    where
        V: Append<&'a mut Var<T>>,
    {
        self.with(Clause::Copy, value)
    }

    /// Copies `value`, a `&T` or a `&mut T`, to the device at the start.
    #[track_caller]
    pub fn copyin<R: Reference>(self, value: R) -> Clauses<V::Longer>
    where
        V: Append<R::Variable>,
    {
        self.with(Clause::CopyIn, value)
    }

    /// Makes room for `value` on the device, and copies it back at the end.
    #[track_caller]
    pub fn copyout<'a, T: DeepCopy + ?Sized>(self, value: &'a mut T) -> Clauses<V::Longer>
    where
        V: Append<&'a mut Var<T>>,
    {
        self.with(Clause::CopyOut, value)
    }

    /// Makes room for `value` on the device, and copies nothing.
    #[track_caller]
    pub fn create<'a, T: DeepCopy + ?Sized>(self, value: &'a mut T) -> Clauses<V::Longer>
    where
        V: Append<&'a mut Var<T>>,
    {
        self.with(Clause::Create, value)
    }

    /// Requires that `value`, a `&T` or a `&mut T`, is on the device already.
    #[track_caller]
    pub fn present<R: Reference>(self, value: R) -> Clauses<V::Longer>
    where
        V: Append<R::Variable>,
    {
        self.with(Clause::Present, value)
    }

    /// Holds `value`, a `&T` or a `&mut T`, if it is on the device, and otherwise leaves it alone.
    #[track_caller]
    pub fn no_create<R: Reference>(self, value: R) -> Clauses<V::Longer>
    where
        V: Append<R::Variable>,
    {
        self.with(Clause::NoCreate, value)
    }

    /// OpenACC's `if`: unless `condition` holds, no clause of the region does anything.
    pub fn when(mut self, condition: bool) -> Self {
        self.is_enabled &= condition;
        self
    }

    /// OpenACC's `async`: the region's transfers go on `queue`. Its start takes the values that the
    /// variables have then, and does not wait. Its end does wait for what it copies back, since the
    /// borrows end there. Loops in the region have their own `async`.
    ///
    /// ```
    /// let (a, mut b) = (vec![1.0; 100], vec![0.0; 100]);
    /// acc::data(|r| r.copyin(&a).copyout(&mut b).on_queue(1)).run(|(a, b)| {
    ///     acc::parallel_loop!(async(1), for i in 0..100 { b[i] = 2.0 * a[i]; })
    /// })?;
    /// assert_eq!(b, [2.0; 100]);
    /// # acc::Result::Ok(())
    /// ```
    #[doc(alias = "async")]
    pub fn on_queue(mut self, queue: impl Into<Queue>) -> Self {
        self.queue = queue.into();
        self
    }

    /// OpenACC's `wait(queue)`: the region starts after the work that is on `queue` then. With
    /// [`on_queue`](Self::on_queue), it is that queue that waits, and not the host.
    pub fn wait(mut self, queue: impl Into<Queue>) -> Self {
        self.awaited.push(Some(queue.into()));
        self
    }

    /// As [`wait`](Self::wait), for every queue.
    pub fn wait_all(mut self) -> Self {
        self.awaited.push(None);
        self
    }

    #[track_caller]
    fn with<R: Reference>(self, clause: Clause, value: R) -> Clauses<V::Longer>
    where
        V: Append<R::Variable>,
    {
        let Self { variables, mut list, is_enabled, queue, awaited } = self;
        list.push((clause, Location::caller().into()));
        Clauses {
            variables: variables.append(value.into_variable()),
            list,
            is_enabled,
            queue,
            awaited,
        }
    }
}

impl<V> fmt::Debug for Clauses<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.list.iter().map(|(clause, _)| clause)).finish()
    }
}
