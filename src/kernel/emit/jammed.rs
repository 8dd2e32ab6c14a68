//! What only a jammed kernel has: a fixed size of group, that group's arrays, and unrolled loops.

use super::body::Writer;
use super::scalar::c_type;
use crate::kernel::ir::{Home, Op, Stmt, visit_block};

/// The statements that a loop is unrolled to, at the most.
const UNROLLED_STATEMENTS: usize = 640;

const MOST_TIMES: usize = 16;

impl Writer<'_> {
    /// The kernel's attribute. A group of any other shape would fill its arrays wrongly.
    pub(super) fn group_size(&self) -> String {
        let tiling = self.context.kernel.options.jammed.filter(|tiling| tiling.stages());
        tiling.map_or(String::new(), |tiling| {
            let [rows, columns] = tiling.0.map(|factor| factor.lanes);
            format!("__attribute__((reqd_work_group_size({columns}, {rows}, 1))) ")
        })
    }

    /// They are aligned so that an unrolled loop can read several elements at once.
    pub(super) fn declare_group_arrays(&mut self) {
        for (id, array) in self.context.kernel.arrays.iter().enumerate() {
            if let Home::Group { extents: [rows, columns] } = array.home {
                let (ty, len) = (c_type(array.ty), rows * columns);
                self.line(format!("local {ty} g{id}[{len}] __attribute__((aligned(16)));"));
            }
        }
    }

    /// How many times to unroll a loop, unless that is left to the driver. A tile's registers leave
    /// room for few work-items, so each must have the loads of several trips in flight.
    pub(super) fn unrolling(&self, body: &[Stmt]) -> Option<usize> {
        let kernel = self.context.kernel;
        let tiling = kernel.options.jammed?;
        let (mut statements, mut is_innermost, mut reads_group) = (0, true, false);
        visit_block(body, &mut |stmt| {
            statements += usize::from(!matches!(stmt, Stmt::Set(_, Op::Copy(_))));
            is_innermost &= !stmt.is_loop();
            reads_group |= matches!(stmt, Stmt::Set(_, Op::Load { array, .. })
                if matches!(kernel.arrays[array.index()].home, Home::Group { .. }));
        });
        let times = (UNROLLED_STATEMENTS / statements.max(1)).clamp(1, MOST_TIMES);
        match (is_innermost, tiling.stages() && !reads_group) {
            (true, false) => Some(1 << times.ilog2()),
            // What a staged tile reads for itself is little, and must not decide its registers.
            _ => (tiling.copies() > 1).then_some(1),
        }
    }
}
