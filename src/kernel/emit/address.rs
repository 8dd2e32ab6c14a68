//! Finds the elements of arrays. For columns, this is the table in `kernel::layout`.

use super::body::Writer;
use super::scalar::{c_type, from_bits};
use super::{AxisField, Context, Pointer, Word};
use crate::kernel::ir::{ArrayId, Home, Operand};
use crate::kernel::layout::Form;
use crate::kernel::scalar::Scalar;

impl Writer<'_> {
    pub(super) fn load(&mut self, id: ArrayId, indices: &[Operand]) -> String {
        let element = self.element(id, indices, "global const");
        let array = &self.context.kernel.arrays[id.index()];
        match array.home {
            Home::Constant { .. } if array.ty.is_float() => from_bits(array.ty, &element),
            // Memory that nothing has written may hold any byte.
            Home::Column { .. } if array.ty == Scalar::Bool => format!("{element} != 0"),
            _ => element,
        }
    }

    /// An element, to be assigned to.
    pub(super) fn place(&mut self, id: ArrayId, indices: &[Operand]) -> String {
        if let Home::Column { sequence, .. } = self.context.kernel.arrays[id.index()].home {
            self.stored[sequence] = true;
        }
        self.element(id, indices, "global")
    }

    pub(super) fn len(&mut self, sequence: usize, axis: usize, indices: &[Operand]) -> String {
        let shape = &self.context.kernel.sequences[sequence].shape.axes[axis];
        match (shape.parent, shape.fixed, self.context.forms[sequence][axis]) {
            (None, ..) => self.word(Word::Len(sequence)),
            (_, Some(len), _) => format!("{len}UL"),
            (_, _, Form::Fixed { len, .. }) => format!("{len}UL"),
            (Some(parent), None, Form::Ragged) => {
                let parent = self.position(sequence, parent, indices);
                self.table_entry(sequence, axis, AxisField::Lens, &parent)
            }
            _ => self.word(Word::Axis { sequence, axis, field: AxisField::Len }),
        }
    }

    pub(super) fn touches(&mut self, sequence: usize, index: Operand) -> String {
        let (first, count) =
            (self.word(Word::FirstTouched(sequence)), self.word(Word::Touched(sequence)));
        format!("{} - {first} < {count}", self.operand(index))
    }

    fn element(&mut self, id: ArrayId, indices: &[Operand], qualifiers: &str) -> String {
        let context = self.context;
        let array = &context.kernel.arrays[id.index()];
        match array.home {
            Home::Private { ref extents } => {
                format!("{}p{}[{}]", self.outside(), id.0, self.row_major(extents, indices))
            }
            Home::Group { ref extents } => {
                format!("g{}[{}]", id.0, self.row_major(extents, indices))
            }
            Home::Scratch { ref extents, .. } => {
                // The first extent plays no part in a position.
                let position = self.row_major(&[&[0], &extents[..]].concat(), indices);
                self.scratch_element(id, &position)
            }
            Home::Total { .. } => self.scratch_element(id, &self.operand(indices[0])),
            Home::Constant { ref extents, .. } => {
                let index = self.row_major(extents, indices);
                let Some(offset) = context.tables.offsets.get(&id) else {
                    return format!("table{}[{index}]", id.0);
                };
                let (ty, tables) = (c_type(array.ty.unsigned()), self.pointer(Pointer::Tables));
                format!("((global const {ty} *)({tables} + {offset}))[{index}]")
            }
            Home::Column { sequence, column } => {
                // The optimiser must not load such an element once for a check and again for the index.
                let volatile = if self.guarded.contains(&id) { "volatile " } else { "" };
                let axis = context.kernel.sequences[sequence].shape.columns[column].axis;
                let position = self.position(sequence, axis, indices);
                let buffer = self.column_pointer(sequence, column);
                let offset = self.word(Word::Column { sequence, column });
                format!(
                    "(({volatile}{qualifiers} {} *)({buffer} + {offset}))[{position}]",
                    c_type(array.ty)
                )
            }
        }
    }

    /// Through one pointer, a store to any column would hold up the loads from all the others.
    fn column_pointer(&mut self, sequence: usize, column: usize) -> String {
        let Context { kernel, target, .. } = self.context;
        let has_room = kernel.arrays.len() + kernel.sequences.len() <= target.argument_bytes / 16;
        self.pointer(match has_room && kernel.sequences[sequence].shape.columns.len() > 1 {
            true => Pointer::Column { sequence, column },
            false => Pointer::Sequence(sequence),
        })
    }

    fn row_major(&self, extents: &[u64], indices: &[Operand]) -> String {
        assert_eq!(extents.len(), indices.len(), "one index for each axis");
        let mut axes = extents.iter().zip(indices.iter().map(|&index| self.operand(index)));
        let first = axes.next().map_or("0".to_owned(), |(_, index)| index);
        axes.fold(first, |outer, (extent, index)| format!("({outer}) * {extent}UL + {index}"))
    }

    /// The position on `axis`, from one index for it and for each axis above it.
    fn position(&mut self, sequence: usize, axis: usize, indices: &[Operand]) -> String {
        let (&index, outer) = indices.split_last().expect("one index for each axis");
        let shape = &self.context.kernel.sequences[sequence].shape.axes[axis];
        let form = self.context.forms[sequence][axis];
        let field = |field| Word::Axis { sequence, axis, field };
        let start = match shape.parent {
            None => {
                assert!(outer.is_empty() && form != Form::Ragged, "axis 0 has nothing above it");
                self.word(Word::First(sequence))
            }
            Some(parent) => {
                let parent = self.position(sequence, parent, outer);
                match (form, shape.fixed) {
                    (Form::Dense, Some(len)) => format!("({parent}) * {len}UL"),
                    (Form::Dense, None) => {
                        format!("({parent}) * {}", self.word(field(AxisField::Len)))
                    }
                    (Form::Strided, _) => {
                        format!("({parent}) * {}", self.word(field(AxisField::Pitch)))
                    }
                    (Form::Fixed { .. }, _) => parent,
                    (Form::Ragged, _) => {
                        self.table_entry(sequence, axis, AxisField::Starts, &parent)
                    }
                }
            }
        };
        let index = self.operand(index);
        match form {
            Form::Dense => format!("{start} + {index}"),
            Form::Fixed { step, .. } => format!("{start} + {index} * {step}UL"),
            _ => format!("{start} + {index} * {}", self.word(field(AxisField::Step))),
        }
    }

    fn table_entry(&mut self, sequence: usize, axis: usize, field: AxisField, at: &str) -> String {
        let buffer = self.pointer(Pointer::Sequence(sequence));
        let offset = self.word(Word::Axis { sequence, axis, field });
        format!("((global const ulong *)({buffer} + {offset}))[{at}]")
    }
}
