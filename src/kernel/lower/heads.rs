//! The heads of a construct's own loops, which the host has computed.

use super::place::{Reach, Spot};
use super::{Lowered, Lowering, Node, Place};
use crate::kernel::ir::{Binary, Operand};
use crate::kernel::scalar::Scalar;
use crate::kernel::types::Ty;

/// How a loop's item follows from its counter. A head's own parts come before its children's.
#[derive(Clone, Debug)]
pub enum Head {
    /// Integers from a start.
    Range(Scalar),
    /// References to the elements of a slice, and whether they are `&mut`.
    Elements(Ty, bool),
    /// Pieces of a slice: a distance between their starts, their size, and the slice.
    Pieces(Ty, bool),
    /// Item `first + step * k` of another head, in wrapping arithmetic.
    Strided(Box<Head>),
    /// Another head's items, counted from a last position down.
    Reversed(Box<Head>),
    /// Each item after its position.
    Enumerate(Box<Head>),
    /// What the items refer to.
    Copied(Box<Head>),
    /// Pairs of items.
    Zip(Box<Head>, Box<Head>),
}

impl Lowering {
    /// Item `k`. `sources` names each range or slice of the head in turn.
    pub(super) fn head_item(
        &mut self,
        head: &Head,
        k: Operand,
        sources: &mut dyn Iterator<Item = &str>,
    ) -> Lowered {
        let count = |cx: &mut Self| Operand::Var(cx.param(Scalar::U64));
        let mut slice = |cx: &mut Self, ty| {
            Place::One(Spot::new(cx.input(ty, sources.next().unwrap_or("")), Reach::Raw))
        };
        match head {
            &Head::Range(ty) => {
                sources.next();
                let (start, k) = (Operand::Var(self.param(ty)), self.cast(k, ty));
                Ok(self.binary(Binary::Add, start, k).into())
            }
            Head::Elements(ty, exclusive) => {
                let slice = slice(self, ty);
                let element = self.element(&slice, k)?;
                self.borrow(&element, *exclusive)
            }
            Head::Pieces(ty, exclusive) => {
                let (distance, size) = (count(self), count(self));
                let slice = slice(self, ty);
                let (start, len) = (self.binary(Binary::Mul, k, distance), self.len(&slice)?);
                let rest = self.binary(Binary::Sub, len, start);
                let size = self.binary(Binary::Min, size, rest);
                let piece = self.subslice(&slice, start, size)?;
                self.borrow(&piece, *exclusive)
            }
            Head::Strided(inner) => {
                let (first, step) = (count(self), count(self));
                let offset = self.binary(Binary::Mul, k, step);
                let k = self.binary(Binary::Add, first, offset);
                self.head_item(inner, k, sources)
            }
            Head::Reversed(inner) => {
                let last = count(self);
                let k = self.binary(Binary::Sub, last, k);
                self.head_item(inner, k, sources)
            }
            Head::Enumerate(inner) => {
                Ok(Node::tuple(vec![k.into(), self.head_item(inner, k, sources)?]))
            }
            Head::Copied(inner) => {
                let reference = self.head_item(inner, k, sources)?;
                let place = self.follow(&reference)?;
                self.load(&place)
            }
            Head::Zip(a, b) => Ok(Node::tuple(vec![
                self.head_item(a, k, sources)?,
                self.head_item(b, k, sources)?,
            ])),
        }
    }
}
