//! Constant tables. Small ones are in the source, where the compiler can see into them. The rest
//! share one buffer, because a device may have only 64 KiB of constant memory.

use super::line_to;
use super::scalar::c_type;
use crate::kernel::ir::{ArrayId, Home, Kernel};
use crate::kernel::scalar::{Scalar, Value};
use std::collections::HashMap;

const MOST_BYTES_IN_SOURCE: usize = 16 << 10;

/// Every table holds the unsigned integers with its values' bits.
#[derive(Default)]
pub(super) struct Tables {
    /// Of the tables in the source, each named `table` and its array's number.
    pub(super) declarations: String,
    pub(super) buffer: Vec<u8>,
    /// The byte offsets of the tables in the buffer.
    pub(super) offsets: HashMap<ArrayId, usize>,
}

impl Tables {
    pub(super) fn of(kernel: &Kernel) -> Self {
        let mut tables = Self::default();
        let mut room = MOST_BYTES_IN_SOURCE;
        for (id, array) in (0..).map(ArrayId).zip(&kernel.arrays) {
            let Home::Constant { values, .. } = &array.home else { continue };
            match room.checked_sub(values.len() * array.ty.bytes()) {
                Some(left) => {
                    room = left;
                    tables.declare(id, array.ty, values);
                }
                None => tables.append(id, array.ty, values),
            }
        }
        tables
    }

    fn declare(&mut self, id: ArrayId, ty: Scalar, values: &[Value]) {
        let text = &mut self.declarations;
        line_to!(text, "constant {} table{}[] = {{", c_type(ty.unsigned()), id.0);
        // C has no empty arrays.
        let padding = values.is_empty().then_some(Value::zero(ty));
        for bits in values.iter().chain(&padding).map(|value| value.bits()) {
            match ty.bytes() {
                16 => line_to!(text, "    {{{}UL, {}UL}},", bits as u64, bits >> 64),
                _ => line_to!(text, "    {bits}UL,"),
            }
        }
        line_to!(text, "}};");
    }

    fn append(&mut self, id: ArrayId, ty: Scalar, values: &[Value]) {
        self.buffer.resize(self.buffer.len().next_multiple_of(ty.bytes()), 0);
        self.offsets.insert(id, self.buffer.len());
        for value in values {
            self.buffer.extend(&value.bits().to_le_bytes()[..ty.bytes()]);
        }
    }
}
