//! Whether a kernel's running time is bounded without knowing the values in its sequences.

use super::{Kernel, Op, Stmt};

impl Kernel {
    /// Whether all its loops count between bounds that are not computed from a load.
    pub(crate) fn ends_on_any_data(&self) -> bool {
        let mut is_loaded = vec![false; self.vars.len()];
        let (mut has_spread, mut ends) = (true, true);
        while std::mem::take(&mut has_spread) {
            self.visit(|stmt| {
                let mut reads_loaded = matches!(stmt, Stmt::Set(_, Op::Load { .. }));
                stmt.each_read(|var| reads_loaded |= is_loaded[var.index()]);
                match stmt {
                    // Whichever member it measures, that is there in memory.
                    Stmt::Set(_, Op::Len { .. }) => {}
                    Stmt::Set(var, _) if reads_loaded => {
                        has_spread |= !std::mem::replace(&mut is_loaded[var.index()], true);
                    }
                    Stmt::For { .. } if reads_loaded => ends = false,
                    Stmt::Loop(_) => ends = false,
                    _ => {}
                }
            });
        }
        ends
    }
}
