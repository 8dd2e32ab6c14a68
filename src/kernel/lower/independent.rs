//! `independent`: the accesses that the host can make atomically, and matching on data that may change.

use super::place::{Reach, Spot};
use super::{Lowered, Lowering, Node, Place, Stop};
use crate::kernel::ir::Manner;
use crate::kernel::syntax::Expr;
use crate::kernel::unit::{Callee, Code};

impl Lowering {
    /// Claims `place` as relaxed, if it is a number that the host reaches through a raw pointer.
    pub(super) fn relaxed(&mut self, place: Place, exclusive: bool) -> Place {
        let is_number = |node: &Node| match node {
            Node::Stored(_) => self.leaf_type(node).is_some_and(|ty| ty.bytes() <= 8),
            Node::Record(complex) => matches!(complex.fields[..], [Node::Part(..), _]),
            _ => false,
        };
        match place {
            Place::One(spot) if spot.reach == Reach::Raw && is_number(&spot.node) => {
                self.claim_as(Manner::Relaxed, &spot, exclusive, true);
                Place::One(Spot { reach: Reach::Claimed { exclusive }, ..spot })
            }
            other => other,
        }
    }

    /// `slice.swap(a, b)`, which borrows only the two elements.
    pub(super) fn swap_elements(
        &mut self,
        callee: Callee,
        slice: &Place,
        args: &'static [Expr],
    ) -> Lowered {
        if !matches!(callee.code, Code::Builtin(_)) {
            return Err(self.refuse(
                "under `independent`, `swap` on a slice must be the standard library's",
                "give your method another name",
            ));
        }
        let mut places = Vec::new();
        for index in self.exprs(args)? {
            let element = self.index(slice, &index)?;
            places.push(self.relaxed(element, true));
        }
        let (a, b) = (self.load(&places[0])?, self.load(&places[1])?);
        self.store(&places[0], b)?;
        self.store(&places[1], a).map(|()| Node::unit())
    }

    /// What follows the last of some patterns that cover every value of `place`. Each of them loads
    /// it anew, so all may fail if a wrong `independent` lets another iteration change it.
    pub(super) fn no_match(&mut self, place: &Place) -> Stop {
        let mut may_change = false;
        place.sample().walk(&mut |node| {
            may_change |= matches!(node, Node::Stored(_) | Node::Cell(_)) || node.is_reference();
            !may_change
        });
        if may_change && (self.kernel.options.independent || self.levels.independent) {
            return self.panic("another iteration changed this value while it was being matched, so the loop is not `independent`");
        }
        Stop::Diverged
    }
}
