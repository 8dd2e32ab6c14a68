//! The builder that lists a region's clauses.

use super::DeepCopy;
use super::scope::Clause;
use super::variables::{Append, Reference, Var};
use crate::error::Line;
use smallvec::SmallVec;
use std::fmt;
use std::panic::Location;

/// The clauses of a region, as [`data`](crate::data()) and [`data_region`](crate::data_region) ask
/// for them. `V` is the tuple of their variables.
///
/// Data that is present already is only counted: the first entry copies in, and the last exit
/// copies out.
#[must_use = "return it from the closure"]
pub struct Clauses<V> {
    pub(super) variables: V,
    /// One for each variable.
    pub(super) list: SmallVec<[(Clause, Line); 8]>,
    pub(super) is_enabled: bool,
}

impl Clauses<()> {
    pub(super) fn new() -> Self {
        Self { variables: (), list: SmallVec::new(), is_enabled: true }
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

    #[track_caller]
    fn with<R: Reference>(self, clause: Clause, value: R) -> Clauses<V::Longer>
    where
        V: Append<R::Variable>,
    {
        let Self { variables, mut list, is_enabled } = self;
        list.push((clause, Location::caller().into()));
        Clauses { variables: variables.append(value.into_variable()), list, is_enabled }
    }
}

impl<V> fmt::Debug for Clauses<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.list.iter().map(|(clause, _)| clause)).finish()
    }
}
