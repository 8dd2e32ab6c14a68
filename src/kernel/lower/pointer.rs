//! References: making them, and following them.

use super::place::{Reach, Spot};
use super::{Lowered, Lowering, Node, Place, Stop};
use crate::kernel::ir::{ArrayId, Operand};
use std::collections::HashMap;
use std::rc::Rc;

/// Everything that a reference has pointed to. A reference's tag is a position here.
#[derive(Default)]
pub(super) struct Targets {
    list: Vec<(Node, Reach)>,
    positions: HashMap<(Identity, Reach), u32>,
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Scalar(Operand),
    Array(ArrayId),
    /// `Targets::list` keeps the node alive, so no other has this address.
    Address(usize),
}

impl Targets {
    fn position(&mut self, node: &Node, reach: Reach) -> u32 {
        let identity = match node {
            Node::Fixed(operand) => Identity::Scalar(*operand),
            Node::Cell(var) | Node::Captured(var, _) => Identity::Scalar(Operand::Var(*var)),
            Node::Stored(array) => Identity::Array(*array),
            Node::Part(..) => unreachable!("no place has it"),
            Node::Record(node) => Identity::Address(Rc::as_ptr(node).addr()),
            Node::Choice(node) => Identity::Address(Rc::as_ptr(node).addr()),
            Node::Row(node) => Identity::Address(Rc::as_ptr(node).addr()),
            Node::Boxed(node) | Node::Borrowed(node) => Identity::Address(Rc::as_ptr(node).addr()),
            Node::Lazy(node) => Identity::Address(Rc::as_ptr(node).addr()),
            Node::Absent(node) => Identity::Address(Rc::as_ptr(node).addr()),
        };
        *self.positions.entry((identity, reach)).or_insert_with(|| {
            self.list.push((node.clone(), reach));
            self.list.len() as u32 - 1
        })
    }
}

impl Lowering {
    /// `&place`. On a place reached through `&mut`, it serves as `&mut place` too.
    pub(crate) fn refer(&mut self, place: &Place) -> Lowered {
        self.borrow(place, false)
    }

    /// `&place` or `&mut place`.
    pub(super) fn borrow(&mut self, place: &Place, exclusive: bool) -> Lowered {
        self.each(place, &mut |cx, spot| {
            let mut behind = &spot.node;
            while let Node::Boxed(inner) | Node::Borrowed(inner) = behind {
                behind = inner;
            }
            // `&self` covers a struct's own bytes. What its `Vec`s own is claimed when it is used.
            let shallow = matches!(spot.reach, Reach::Raw | Reach::Outside)
                && spot.indices.is_empty()
                && !behind.is_row();
            let spot = if shallow && !exclusive {
                cx.claim(&spot.part(behind), false, false);
                Spot { reach: Reach::Outside, ..spot.clone() }
            } else {
                cx.claimed(spot, exclusive)
            };
            cx.pointer(spot)
        })
    }

    /// A reference to `place` that claims nothing, for asking its length.
    pub(super) fn glance(&mut self, place: &Place) -> Lowered {
        self.each(place, &mut |cx, spot| {
            let reach = if spot.reach == Reach::Raw { Reach::Outside } else { spot.reach };
            cx.pointer(Spot { reach, ..spot.clone() })
        })
    }

    /// A reference's fields are its indices and, for a row, its start and length.
    pub(super) fn pointer(&mut self, mut spot: Spot) -> Lowered {
        if let Node::Boxed(inner) = &spot.node
            && inner.is_row()
        {
            spot = spot.part(inner);
        }
        let mut fields = spot.indices.to_vec();
        if spot.node.is_row() {
            let (_, start, len) = self.extent(&spot)?;
            fields.extend([start, len]);
        }
        let tag = self.targets.position(spot.node.formed()?, spot.reach);
        Ok(Node::case(None, tag, fields.into_iter().map(Node::Fixed).collect()))
    }

    /// The place that a reference value points to.
    pub(super) fn follow(&mut self, pointer: &Node) -> Lowered<Place> {
        let Node::Choice(choice) = pointer.formed()? else {
            return Err(self.unexpected("a reference", pointer));
        };
        let mut spots = Vec::new();
        for case in self.cases(choice) {
            let (node, reach) = self.targets.list[case.tag as usize].clone();
            let mut spot = Spot::new(node, reach);
            spot.indices =
                case.fields.iter().map(|field| self.scalar(field)).collect::<Lowered<_>>()?;
            if spot.node.is_row() {
                spot.span =
                    spot.indices.pop().zip(spot.indices.pop()).map(|(len, start)| (start, len));
            }
            spots.push((case.tag, spot));
        }
        match spots.len() {
            0 => Err(Stop::Diverged),
            1 => Ok(Place::One(spots.remove(0).1)),
            _ => Ok(Place::Many(self.scalar(&choice.tag)?, spots)),
        }
    }

    /// How many references `value` starts with, and what is behind them.
    pub(crate) fn peel(&self, value: &Node) -> (usize, Node) {
        let (mut depth, mut node) = (0, value.clone());
        loop {
            node = match node.formed() {
                Ok(Node::Boxed(inner)) => Node::clone(inner),
                Ok(Node::Borrowed(inner)) => {
                    depth += 1;
                    Node::clone(inner)
                }
                Ok(Node::Choice(choice))
                    if choice.adt.is_none() && !choice.cases.borrow().is_empty() =>
                {
                    depth += 1;
                    self.targets.list[choice.cases.borrow()[0].tag as usize].0.clone()
                }
                _ => return (depth, node),
            };
        }
    }

    /// Rust's deref coercion, to a type that starts with `depth` references.
    pub(crate) fn coerce(&mut self, mut value: Node, depth: usize) -> Lowered {
        while depth > 0 && self.peel(&value).0 > depth {
            let place = self.follow(&value)?;
            value = self.load(&place)?;
        }
        Ok(value)
    }
}
