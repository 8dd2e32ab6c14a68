//! A sequence of any element type, seen as columns of scalars over a tree of axes.
//!
//! `[Cell]` with `struct Cell { t: f64, y: Vec<[f32; 3]> }` has the axes `[]`, `[].y[]` and
//! `[].y[][]`, and two columns: `[].t` on the first axis and `[].y[][]` on the last.
//! The compiler and the packer both number them by [`Shape::of`], and so agree.

use super::scalar::Scalar;
use super::types::{Policy, TAG, Ty};

/// The columns and axes of a sequence, each in depth-first order of the element type. An enum
/// is its tag, then the fields of every variant; a box or a reference is its contents; a complex
/// number is an array of its two parts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Shape {
    /// Axis 0 is the sequence's own. A parent comes before its children.
    pub(crate) axes: Vec<Axis>,
    pub(crate) columns: Vec<Column>,
}

/// One level of indexing.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Axis {
    pub(crate) parent: Option<usize>,
    /// The length of an array; `None` for axis 0 and for heap members.
    pub(crate) fixed: Option<u64>,
    /// The way from the sequence to what this axis indexes, such as `[].y`.
    pub(crate) path: String,
}

/// One scalar leaf of the element type.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Column {
    pub(crate) ty: Scalar,
    /// The innermost axis above the leaf.
    pub(crate) axis: usize,
    /// The way from the sequence to the leaf, such as `[].y[]`.
    pub(crate) path: String,
    pub(crate) policy: Policy,
}

impl Shape {
    /// The shape of a sequence of `element`.
    pub(crate) fn of(element: &Ty) -> Self {
        let mut shape = Self { axes: Vec::new(), columns: Vec::new() };
        shape.add_axis(element, None, None, "", Policy::Copy);
        shape
    }

    /// The axes from axis 0 down to `axis`, both included.
    pub(crate) fn lineage(&self, axis: usize) -> Vec<usize> {
        let mut axes: Vec<_> =
            std::iter::successors(Some(axis), |&a| self.axes[a].parent).collect();
        axes.reverse();
        axes
    }

    fn add_axis(
        &mut self,
        element: &Ty,
        parent: Option<usize>,
        fixed: Option<u64>,
        path: &str,
        policy: Policy,
    ) {
        self.axes.push(Axis { parent, fixed, path: path.to_owned() });
        self.add(element, self.axes.len() - 1, &format!("{path}[]"), policy);
    }

    fn add(&mut self, ty: &Ty, axis: usize, path: &str, policy: Policy) {
        match ty {
            &Ty::Scalar(ty) => {
                self.columns.push(Column { ty, axis, path: path.to_owned(), policy })
            }
            Ty::Tuple(fields) => {
                for (position, field) in fields.iter().enumerate() {
                    self.add(field, axis, &format!("{path}.{position}"), policy);
                }
            }
            Ty::Adt(adt) if let Some(ty) = adt.complex_part() => {
                self.axes.push(Axis { parent: Some(axis), fixed: Some(2), path: path.to_owned() });
                self.add(&Ty::Scalar(ty), self.axes.len() - 1, path, policy);
            }
            Ty::Adt(adt) => {
                if adt.is_enum {
                    self.add(&Ty::Scalar(TAG), axis, path, policy);
                }
                for field in adt.variants.iter().flat_map(|variant| &variant.fields) {
                    if let Some(ty) = &field.ty {
                        self.add(
                            ty,
                            axis,
                            &format!("{path}.{}", field.name),
                            policy.max(field.policy),
                        );
                    }
                }
            }
            Ty::Array(element, len) => {
                self.add_axis(element, Some(axis), Some(*len as u64), path, policy)
            }
            Ty::Slice(element) => self.add_axis(element, Some(axis), None, path, policy),
            Ty::Box(target) | Ty::Ref(target) | Ty::NdArray(_, target) => {
                self.add(target, axis, path, policy)
            }
        }
    }
}
