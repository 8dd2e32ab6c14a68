//! The items of a loop whose trips may run at once, so that each must follow from its position.

use super::{Access, Body, End, Opened, Pass, Run, drive, into_iter, open_value};
use crate::kernel::lower::{Lowered, Lowering, Node};

/// The items of one loop head.
pub(crate) struct Items(Opened);

impl Items {
    pub(crate) fn open(cx: &mut Lowering, items: Node) -> Lowered<Self> {
        into_iter(cx, items).and_then(|iterator| open_value(cx, iterator)).map(Self)
    }

    /// Whether their number is known beforehand.
    pub(crate) fn are_counted(&self) -> bool {
        self.0.access(End::Front) > Access::Serial
    }

    /// Whether they are counted, and making one runs none of the user's code.
    pub(crate) fn are_repeatable(&self) -> bool {
        self.0.access(End::Front) > Access::Ordered
    }

    /// The items by position, if they are counted.
    pub(crate) fn run(&self, cx: &mut Lowering) -> Lowered<Run<'_>> {
        self.0.run(cx, Pass::FOR)
    }

    /// Gives `body` each in turn.
    pub(crate) fn drive(&self, cx: &mut Lowering, body: Body<'_>) -> Lowered<()> {
        drive(cx, &self.0, Pass::FOR, body)
    }
}
