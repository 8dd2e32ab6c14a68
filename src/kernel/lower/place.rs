//! Places, and the steps from one to another.

use super::node::{Len, Row};
use super::{Kind, Lowered, Lowering, Node, Stop};
use crate::kernel::ir::{Binary, Claim, Compare, Home, Indices, Manner, Op, Operand, Stmt};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::types::TAG;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Storage that a Rust place expression names.
#[derive(Clone)]
pub(crate) enum Place {
    One(Spot),
    /// Behind a reference that may point to several: its tag, and the spot for each value of that.
    Many(Operand, Vec<(u32, Spot)>),
}

/// A node, under an index for each row above it.
#[derive(Clone)]
pub(crate) struct Spot {
    pub(super) node: Node,
    pub(super) indices: Indices,
    /// A start and a length, if this is part of a row.
    pub(super) span: Option<(Operand, Operand)>,
    pub(super) reach: Reach,
}

/// How the same code, running on the host, gets to a spot. That decides what it must claim.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reach {
    /// No other iteration can.
    Private,
    /// By pointer arithmetic, so only the last step reads, writes or borrows.
    Raw,
    /// Through shared references, none of which has covered a row yet.
    Outside,
    /// Through a reference that was claimed as a whole.
    Claimed { exclusive: bool },
}

impl Spot {
    pub(super) fn new(node: Node, reach: Reach) -> Self {
        Self { node, indices: Indices::new(), span: None, reach }
    }

    /// A part of this spot that needs no further index from the user.
    pub(super) fn part(&self, node: &Node) -> Self {
        if let Node::Part(array, index) = *node {
            let mut spot = self.part(&Node::Stored(array));
            spot.indices.push(index.into());
            return spot;
        }
        Self { node: node.clone(), indices: self.indices.clone(), span: None, reach: self.reach }
    }
}

impl Place {
    /// A variable, or a value that will only be read.
    pub(crate) fn of(node: &Node) -> Self {
        Self::One(Spot::new(node.clone(), Reach::Private))
    }

    /// A node that is stored here, to tell what kind of thing the place holds.
    pub(crate) fn sample(&self) -> &Node {
        match self {
            Self::One(spot) => &spot.node,
            Self::Many(_, spots) => &spots[0].1.node,
        }
    }
}

impl Lowering {
    /// Runs `build` on the spot that `place` turns out to be.
    pub(super) fn each(
        &mut self,
        place: &Place,
        build: &mut dyn FnMut(&mut Self, &Spot) -> Lowered,
    ) -> Lowered {
        match place {
            Place::One(spot) => build(self, spot),
            Place::Many(tag, spots) => self.leavable(|cx, done| {
                let ((_, last), others) = spots.split_last().ok_or(Stop::Diverged)?;
                for (id, spot) in others {
                    let chosen =
                        cx.compare(Compare::Eq, *tag, Value::int(TAG, (*id).into()).into());
                    cx.when(chosen, |cx| {
                        let value = build(cx, spot)?;
                        Err(cx.leave(done, value))
                    })?;
                }
                build(cx, last)
            }),
        }
    }

    pub(super) fn project(
        &mut self,
        place: &Place,
        step: &mut dyn FnMut(&mut Self, &Spot) -> Lowered<Place>,
    ) -> Lowered<Place> {
        if let Place::One(spot) = place {
            return step(self, spot);
        }
        let pointer = self.each(place, &mut |cx, spot| {
            let next = step(cx, spot)?;
            cx.each(&next, &mut |cx, spot| cx.pointer(spot.clone()))
        })?;
        self.follow(&pointer)
    }

    /// `*place`.
    pub(crate) fn deref(&mut self, place: &Place) -> Lowered<Place> {
        self.project(place, &mut |cx, spot| match spot.node.formed()? {
            Node::Boxed(inner) | Node::Borrowed(inner) => Ok(Place::One(spot.part(inner))),
            // A reference to a `Vec` is held as one to its slice.
            Node::Row(_) => Ok(Place::One(spot.clone())),
            node if node.is_reference() => {
                let pointer = cx.read(spot)?;
                cx.follow(&pointer)
            }
            node => Err(cx.unexpected("a reference", node)),
        })
    }

    /// What is behind any references and boxes at `place`.
    pub(crate) fn base(&mut self, place: &Place) -> Lowered<Place> {
        let indirect =
            |spot: &Spot| spot.node.is_reference() || matches!(spot.node, Node::Boxed(_));
        if matches!(place, Place::Many(_, spots) if !spots.iter().any(|(_, spot)| indirect(spot))) {
            return Ok(place.clone());
        }
        self.project(place, &mut |cx, spot| {
            let place = Place::One(spot.clone());
            if indirect(spot) {
                cx.deref(&place).and_then(|place| cx.base(&place))
            } else {
                Ok(place)
            }
        })
    }

    /// What is behind any references in `value`.
    pub(crate) fn target(&mut self, value: &Node) -> Lowered<Place> {
        self.base(&Place::of(value))
    }

    /// `place.name`, through references.
    pub(super) fn named_field(&mut self, place: &Place, name: &str) -> Lowered<Place> {
        let place = self.base(place)?;
        let position = place.sample().formed()?.as_record().and_then(|record| match &record.kind {
            Kind::Struct(adt) => adt.variants[0].fields.iter().position(|field| field.name == name),
            Kind::Std("Range") => ["start", "end"].iter().position(|field| *field == name),
            Kind::Std("RangeFrom" | "RangeTo" | "RangeToInclusive") => Some(0),
            _ => name.parse().ok().filter(|&position| position < record.fields.len()),
        });
        let position = position
            .ok_or_else(|| self.unexpected(&format!("a field `{name}`"), place.sample()))?;
        self.field(&place, position)
    }

    /// A field of a tuple or struct, by position.
    pub(crate) fn field(&mut self, place: &Place, position: usize) -> Lowered<Place> {
        self.project(place, &mut |cx, spot| {
            let record = spot
                .node
                .formed()?
                .as_record()
                .ok_or_else(|| cx.unexpected("a struct", &spot.node))?;
            cx.usable(spot.part(&record.fields[position]))
        })
    }

    fn usable(&self, spot: Spot) -> Lowered<Place> {
        match spot.node.formed() {
            Ok(Node::Absent(why)) => Err(self.refuse(why.0.clone(), why.1)),
            _ => Ok(Place::One(spot)),
        }
    }

    /// The position of the variant that the enum at `place` has.
    pub(crate) fn tag(&mut self, place: &Place) -> Lowered<Operand> {
        let tag = self.each(place, &mut |cx, spot| match spot.node.formed()? {
            Node::Choice(choice) if choice.adt.is_some() => match cx.cases(choice)[..] {
                [ref only] => Ok(Node::constant(only.tag)),
                _ => cx.load(&Place::One(spot.part(&choice.tag))),
            },
            node => Err(cx.unexpected("an enum", node)),
        })?;
        self.scalar(&tag)
    }

    /// Whether the enum at `place` has the variant at position `tag`.
    pub(crate) fn is_variant(&mut self, place: &Place, tag: u32) -> Lowered<Operand> {
        let actual = self.tag(place)?;
        Ok(self.compare(Compare::Eq, actual, tag.into()))
    }

    /// A field of the variant at position `tag`, which the enum at `place` is known to have.
    pub(crate) fn payload(&mut self, place: &Place, tag: u32, position: usize) -> Lowered<Place> {
        self.project(place, &mut |cx, spot| {
            let Node::Choice(choice) = spot.node.formed()? else {
                return Err(cx.unexpected("an enum", &spot.node));
            };
            let case =
                cx.cases(choice).into_iter().find(|case| case.tag == tag).ok_or(Stop::Diverged)?;
            cx.usable(spot.part(&case.fields[position]))
        })
    }

    /// The row at `spot`, with the start and the length of the part that `spot` names.
    pub(super) fn extent(&mut self, spot: &Spot) -> Lowered<(Rc<Row>, Operand, Operand)> {
        let Node::Row(row) = spot.node.formed()? else {
            return Err(self.unexpected("an array or a slice", &spot.node));
        };
        let (start, len) = match (spot.span, row.len) {
            (Some(span), _) => span,
            (None, Len::Fixed(len)) => (0_u64.into(), len.into()),
            (None, Len::Axis { sequence, axis }) => (
                0_u64.into(),
                self.compute(
                    Scalar::U64,
                    Op::Len { sequence, axis, indices: spot.indices.clone() },
                ),
            ),
        };
        Ok((row.clone(), start, len))
    }

    /// The length of the array or slice at `place`.
    pub(crate) fn len(&mut self, place: &Place) -> Lowered<Operand> {
        let len = self.each(place, &mut |cx, spot| Ok(cx.extent(spot)?.2.into()))?;
        self.scalar(&len)
    }

    /// The element at an index that is known to be in bounds.
    pub(crate) fn element(&mut self, place: &Place, index: Operand) -> Lowered<Place> {
        self.project(place, &mut |cx, spot| {
            let spot = cx.enter(spot);
            cx.nth(&spot, index).map(Place::One)
        })
    }

    pub(super) fn nth(&mut self, spot: &Spot, index: Operand) -> Lowered<Spot> {
        let (row, start, _) = self.extent(spot)?;
        let mut element = spot.part(&row.element);
        element.indices.push(self.binary(Binary::Add, start, index));
        Ok(element)
    }

    /// The `len` elements from `start`, which are known to be in bounds.
    pub(crate) fn subslice(
        &mut self,
        place: &Place,
        start: Operand,
        len: Operand,
    ) -> Lowered<Place> {
        self.project(place, &mut |cx, spot| {
            let spot = cx.enter(spot);
            let (_, first, _) = cx.extent(&spot)?;
            Ok(Place::One(Spot { span: Some((cx.binary(Binary::Add, first, start), len)), ..spot }))
        })
    }

    /// The first `len` elements, which are known to be in bounds, as an array. Its length is part
    /// of the place itself, so it survives a reference being stored.
    pub(crate) fn subarray(&mut self, place: &Place, len: u64) -> Lowered<Place> {
        self.project(place, &mut |cx, spot| {
            let spot = cx.enter(spot);
            let (row, first, _) = cx.extent(&spot)?;
            let node = Node::row(Len::Fixed(len), row.element.clone());
            Ok(Place::One(Spot { node, span: Some((first, len.into())), ..spot }))
        })
    }

    /// Ordinary indexing borrows the whole row.
    fn enter(&mut self, spot: &Spot) -> Spot {
        if spot.reach == Reach::Outside { self.claimed(spot, false) } else { spot.clone() }
    }

    /// Claims `spot` for reading or for writing, unless a claim covers that already.
    pub(super) fn claimed(&mut self, spot: &Spot, exclusive: bool) -> Spot {
        match spot.reach {
            Reach::Private | Reach::Claimed { exclusive: true } => return spot.clone(),
            Reach::Claimed { .. } if !exclusive => return spot.clone(),
            Reach::Raw => self.claim(spot, exclusive, true),
            Reach::Outside if !exclusive => self.claim(spot, false, true),
            // A captured `&mut` was passed on, and that borrowed everything behind it.
            Reach::Outside | Reach::Claimed { .. } => {
                self.claim(&Spot::new(spot.node.clone(), spot.reach), true, true)
            }
        }
        Spot { reach: Reach::Claimed { exclusive }, ..spot.clone() }
    }

    /// Claims the columns at `spot`: all of them if `deep`, else those not behind a pointer.
    pub(super) fn claim(&mut self, spot: &Spot, exclusive: bool, deep: bool) {
        self.claim_as(Manner::Plain, spot, exclusive, deep);
    }

    pub(super) fn claim_as(&mut self, manner: Manner, spot: &Spot, exclusive: bool, deep: bool) {
        let (mut sequences, mut staged) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        spot.node.walk(&mut |node| {
            if let Node::Captured(var, _) = node {
                staged.extend(self.staged(*var));
            }
            if let Node::Stored(array) = node
                && let Home::Column { sequence, .. } = self.kernel.arrays[array.index()].home
            {
                sequences.entry(sequence).or_default().push(*array);
            }
            deep || !matches!(node, Node::Boxed(_) | Node::Borrowed(_))
        });
        // A borrow of a struct covers those of its scalars that other threads update atomically.
        staged.iter().for_each(|scalar| self.claim_as(manner, scalar, exclusive, true));
        for arrays in sequences.into_values() {
            let claim = Claim {
                arrays,
                indices: spot.indices.clone(),
                span: spot.span,
                exclusive,
                manner,
                line: self.here(),
            };
            self.push(Stmt::Claim(claim));
        }
    }
}
