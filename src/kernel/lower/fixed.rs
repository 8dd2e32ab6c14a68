//! The fields that the inner heads of a collapsed nest read, in a capture that its body writes.
//!
//! Those heads are computed once. The macro cannot tell which fields a routine writes; the IR can.

use super::{Lowered, Lowering, Node};
use crate::kernel::ir::Stmt;
use crate::kernel::syntax::Capture;

impl Lowering {
    /// Refuses a body, now lowered, that may change one of them.
    pub(super) fn check_fixed_fields(&self, captures: &[Capture]) -> Lowered<()> {
        for (capture, spot) in captures.iter().zip(&self.captures) {
            let changes = |path: &&Vec<String>| self.is_written(holder(&spot.node, path));
            if let Some(path) = capture.fixed.iter().find(changes) {
                let name = format!("{}.{}", capture.name, path.join("."));
                return Err(self.refuse(
                    format!("a collapsed loop's range cannot depend on `{name}`, which changes between its runs"),
                    "compute the range with `let` before the loop, or lower the `collapse` depth",
                ));
            }
        }
        Ok(())
    }

    fn is_written(&self, node: &Node) -> bool {
        let (mut arrays, mut is_written) = (Vec::new(), false);
        node.walk(&mut |part| {
            match *part {
                Node::Stored(array) => arrays.push(array),
                Node::Captured(var, _) => is_written |= self.staged(var).is_some(),
                _ => {}
            }
            true
        });
        self.kernel.visit(|stmt| {
            is_written |= matches!(stmt, Stmt::Store { array, .. } if arrays.contains(array));
        });
        is_written
    }
}

/// The field at `path`, or the last value on the way there, if a user's `Deref` leads further.
fn holder<'a>(node: &'a Node, path: &[String]) -> &'a Node {
    match (node, path) {
        (Node::Boxed(inner) | Node::Borrowed(inner), _) => holder(inner, path),
        (Node::Record(record), [name, rest @ ..]) => {
            record.position(name).map_or(node, |position| holder(&record.fields[position], rest))
        }
        _ => node,
    }
}
