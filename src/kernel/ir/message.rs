//! What device code says: a device records a number and operands, and the host words them.

use crate::error::Line;
use crate::kernel::scalar::Value;
use std::fmt;
use std::sync::Arc;

/// Panics with a message as if from the given line of one loop or routine. The macros write one
/// for each, because a panic's location can only come from code that stands there.
pub(crate) type Raise = fn(u32, &str) -> !;

/// Words a message from its operands.
pub(crate) type Wording = Arc<dyn Fn(&[Value]) -> String + Send + Sync>;

/// The text of one panic or one `print!`.
#[derive(Clone)]
pub(crate) struct Message {
    pub(crate) line: Line,
    pub(crate) wording: Wording,
    pub(crate) raise: Raise,
}

impl Message {
    pub(crate) fn text(&self, operands: &[Value]) -> String {
        (self.wording)(operands)
    }

    /// Panics as the sequential program would have.
    pub(crate) fn panic(&self, operands: &[Value]) -> ! {
        (self.raise)(self.line.line, &self.text(operands))
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Message({})", self.line)
    }
}
