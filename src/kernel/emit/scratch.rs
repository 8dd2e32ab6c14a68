//! The arrays that `kernel::scratch` lays out: their elements, their start, and the kernels that
//! combine the copies of a total.

use super::body::Writer;
use super::scalar::{binary, c_type, constant};
use super::{Context, Pointer, Word, line_to};
use crate::kernel::ir::{ArrayId, Home};
use crate::kernel::scalar::Value;
use crate::kernel::schedule::Schedule;
use crate::kernel::scratch::Scratch;
use crate::kernel::team::Level;

/// The kernel that combines the copies of a total into its sequence. It takes [`Pointer::Scratch`],
/// the sequence's buffer, and five words: the byte offsets into those two, the array's pitch, the
/// sequence's length and the number of copies. It runs on any grid of one dimension.
pub(crate) fn gather_name(array: ArrayId) -> String {
    format!("acc_gather{}", array.0)
}

pub(super) fn definitions(context: &Context<'_>) -> String {
    let mut text = String::new();
    for Scratch { array, .. } in &context.scratch {
        let declared = &context.kernel.arrays[array.index()];
        let Home::Total { op, .. } = declared.home else { continue };
        let (name, ty) = (gather_name(*array), c_type(declared.ty));
        let combined = binary(context.target, op, declared.ty, "x", "y");
        let form = match context.target.schedule {
            Schedule::Lanes => "ACC_DEFINE_GATHER_ACROSS",
            Schedule::Runs => "ACC_DEFINE_GATHER_ALONG",
        };
        line_to!(text, "{form}({name}, {ty}, ({combined}))");
    }
    if text.is_empty() {
        text
    } else {
        include_str!("../../../kernels/gather.cl").to_owned() + &text
    }
}

/// The work-items of a team, and the position of this one's team in the grid.
fn team(level: Level) -> (&'static str, String) {
    let size = match level {
        Level::Gang => "(ACC_WIDTH(0) * ACC_WIDTH(1))",
        Level::Worker => "ACC_WIDTH(0)",
    };
    (size, format!("(ACC_ITEM / {size})"))
}

impl Writer<'_> {
    /// The scalar at a row-major position in this work-item's copy.
    pub(super) fn scratch_element(&mut self, array: ArrayId, position: &str) -> String {
        let scratch = self.context.scratch.iter().find(|scratch| scratch.array == array);
        let owner =
            match (scratch.and_then(|scratch| scratch.shared_by), self.context.target.schedule) {
                (Some(level), _) => Some(team(level).1),
                (None, Schedule::Runs) => Some("ACC_GROUP".to_owned()),
                (None, Schedule::Lanes) => None,
            };
        let at = match owner {
            Some(owner) => {
                format!("{owner} * {} + {position}", self.word(Word::ScratchPitch(array)))
            }
            None => format!("(ulong)({position}) * ACC_ITEM_COUNT + ACC_ITEM"),
        };
        let (buffer, offset) =
            (self.pointer(Pointer::Scratch), self.word(Word::ScratchOffset(array)));
        let ty = c_type(self.context.kernel.arrays[array.index()].ty);
        format!("((global {ty} *)({buffer} + {offset}))[{at}]")
    }

    /// Gives each total its seeds. The rest is zeroed, since not all bits are a value of every type.
    pub(super) fn start_scratch(&mut self) {
        for &Scratch { array, sequence, width, is_total, shared_by, .. } in &self.context.scratch {
            let ty = self.context.kernel.arrays[array.index()].ty;
            let value = if is_total {
                let buffer = self.pointer(Pointer::Sequence(sequence));
                let offset = self.word(Word::Column { sequence, column: 0 });
                format!("((global const {} *)({buffer} + {offset}))[k]", c_type(ty))
            } else {
                constant(Value::zero(ty))
            };
            let (len, element) = (self.word(Word::Len(sequence)), self.scratch_element(array, "k"));
            let step = shared_by.map_or("1", |level| team(level).0);
            let each = format!("ulong k = ACC_LANE % {step}; k < {len} * {width}UL; k += {step}");
            self.line(format!("for ({each}) {element} = {value};"));
        }
        if self.context.scratch.iter().any(|scratch| scratch.shared_by.is_some()) {
            self.line("barrier(CLK_GLOBAL_MEM_FENCE);");
        }
    }
}
