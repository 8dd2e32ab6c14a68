//! Where the columns of a sequence lie in a device buffer.
//!
//! The IR indexes by axis and knows no layout. The runtime chooses one, and generated code finds
//! an element from its indices `k`, in wrapping 64-bit arithmetic, one axis at a time:
//!
//! | axis | position | length |
//! |---|---|---|
//! | 0, `Dense` | `first + k` | from the launch |
//! | 0, `Strided` | `first + k * step` | from the launch |
//! | inner, `Dense` | `parent * len + k` | `len` |
//! | inner, `Strided` | `parent * pitch + k * step` | `len` |
//! | inner, `Ragged` | `starts[parent] + k * step` | `lens[parent]` |
//!
//! `parent` is the position on the parent axis. A column is an array of scalars that starts at its
//! byte offset and is indexed by the position on its axis.

use super::ir::{ArrayId, Home, Kernel};
use smallvec::SmallVec;

/// How positions on one axis are computed. Generated code is specialised on this, and only on this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    #[default]
    Dense,
    Strided,
    Ragged,
    /// An inner `Strided` axis with a pitch of 1, whose numbers are in the code. The compiler can
    /// then unroll loops over it, and keep its elements in registers. Only programs have this form.
    Fixed {
        len: u32,
        step: u32,
    },
}

/// [`Form::Dense`] for every axis of every sequence.
pub(crate) fn dense_forms(kernel: &Kernel) -> Vec<Vec<Form>> {
    kernel.sequences.iter().map(|seq| vec![Form::Dense; seq.shape.axes.len()]).collect()
}

/// The lengths of a column's inner axes, if it has any and a program with these forms knows them all.
pub(crate) fn member_extents(
    kernel: &Kernel,
    array: ArrayId,
    forms: &[Vec<Form>],
) -> Option<Vec<u64>> {
    let Home::Column { sequence, column } = kernel.arrays[array.index()].home else { return None };
    let shape = &kernel.sequences[sequence].shape;
    let extent = |&axis: &usize| match forms[sequence][axis] {
        Form::Fixed { len, .. } => Some(len.into()),
        _ => shape.axes[axis].fixed,
    };
    let axes = shape.lineage(shape.columns[column].axis);
    axes[1..].iter().map(extent).collect::<Option<_>>().filter(|_| axes.len() > 1)
}

/// The numbers of one axis. Those that its form does not use are ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct AxisLayout {
    pub(crate) form: Form,
    pub(crate) len: u64,
    pub(crate) pitch: u64,
    pub(crate) step: u64,
    /// The byte offset of a table of `u64`.
    pub(crate) starts: u64,
    /// The byte offset of a table of `u64`.
    pub(crate) lens: u64,
}

impl AxisLayout {
    /// The form that says the most about this axis.
    pub(crate) fn closest_form(&self) -> Form {
        match (self.form, self.len.try_into(), self.pitch, self.step.try_into()) {
            (Form::Strided, Ok(len @ 1..), 1, Ok(step)) => Form::Fixed { len, step },
            _ => self.form,
        }
    }

    /// Whether code for `form` finds this axis's elements.
    #[inline]
    pub(crate) fn has_form(&self, form: Form) -> bool {
        form == self.form || form == self.closest_form()
    }
}

/// One sequence in one buffer, with an entry for each axis and column of its `Shape`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Layout {
    /// The position of element 0. It wraps below zero when only a later part is mapped.
    pub(crate) first: u64,
    pub(crate) axes: SmallVec<[AxisLayout; 3]>,
    /// Byte offsets, each a multiple of its scalar's size.
    pub(crate) columns: SmallVec<[u64; 8]>,
}
