//! The `cache` clause. What it names is lowered to a formula, so it has no check and makes no claim.

use super::node::Len;
use super::place::{Reach, Spot};
use super::{Kind, Lowered, Lowering, Node, Place};
use crate::kernel::cache::Formula;
use crate::kernel::ir::{Binary, Block, Hint, Operand, Stmt};
use crate::kernel::scalar::Scalar;
use crate::kernel::syntax::{Cached, Step};

/// The first element of a box of them, and the box's range on each axis above that.
#[derive(Clone)]
struct Corner {
    spot: Spot,
    ranges: Vec<[Operand; 2]>,
}

impl Lowering {
    pub(super) fn cache(&mut self, all: &'static [Cached]) -> Lowered<()> {
        let mut hints = Vec::new();
        for Cached(name, base, steps) in all {
            let (messages, procedures) = (self.kernel.messages.len(), self.kernel.procedures.len());
            let (mut block, mut found) = (Block::new(), Vec::new());
            self.within(&mut block, |cx| {
                let place = cx.place(base, false)?;
                cx.corner(&place, steps)?.map_or(Ok(()), |corner| cx.gather(&corner, &mut found))
            })?;
            self.forget_since(messages, procedures);

            if found.is_empty() {
                found.push(Hint::default());
            }
            for mut hint in found {
                let mut formula = Formula::new(&mut self.kernel.vars);
                formula.add(&block);
                let range =
                    |&[start, end]: &[_; 2]| Some([formula.value(start)?, formula.value(end)?]);
                hint.ranges =
                    hint.ranges.iter().map(range).collect::<Option<_>>().unwrap_or_default();
                formula.finish(&mut hint);
                hints.push(Hint { name: name.clone(), ..hint });
            }
        }
        self.push(Stmt::Cache(hints));
        Ok(())
    }

    /// `None` for a reference that may point to several places, or an index of several axes.
    fn corner(&mut self, place: &Place, steps: &'static [Step]) -> Lowered<Option<Corner>> {
        let Place::One(spot) = self.base(place)? else { return Ok(None) };
        let ranges = spot.indices.iter().map(|&index| [index, self.following(index)]).collect();
        let mut corner = Corner { spot: Spot { reach: Reach::Private, ..spot }, ranges };
        for step in steps {
            let place = match step {
                Step::Field(name) => self.named_field(&Place::One(corner.spot), name)?,
                Step::Index(_) if corner.spot.node.is_ndarray() => return Ok(None),
                Step::Index(index) => {
                    let index = self.expr(index)?;
                    let (start, end) = self.named_range(&index)?;
                    corner = self.part_of_row(&corner, start, end)?;
                    Place::One(corner.spot)
                }
            };
            let Place::One(spot) = self.base(&place)? else { return Ok(None) };
            corner.spot = spot;
        }
        Ok(Some(corner))
    }

    fn following(&mut self, index: Operand) -> Operand {
        self.binary(Binary::Add, index, 1_u64.into())
    }

    /// The start and any end of what an index or a range names. They wrap below zero.
    fn named_range(&mut self, index: &Node) -> Lowered<(Operand, Option<Operand>)> {
        let number = |cx: &mut Self, node| cx.scalar(node).map(|end| cx.cast(end, Scalar::U64));
        let (start, end, is_inclusive) = match index.as_record().map(|r| (&r.kind, &r.fields[..])) {
            Some((Kind::Std("Range"), [start, end])) => (Some(start), Some(end), false),
            Some((Kind::Std("RangeInclusive"), [start, end, _])) => (Some(start), Some(end), true),
            Some((Kind::Std("RangeFrom"), [start])) => (Some(start), None, false),
            Some((Kind::Std("RangeTo"), [end])) => (None, Some(end), false),
            Some((Kind::Std("RangeToInclusive"), [end])) => (None, Some(end), true),
            Some((Kind::Std("RangeFull"), [])) => (None, None, false),
            _ => (Some(index), Some(index), true),
        };
        let start = start.map_or(Ok(0_u64.into()), |start| number(self, start))?;
        let end = end.map(|end| number(self, end)).transpose()?;
        Ok((start, end.map(|end| if is_inclusive { self.following(end) } else { end })))
    }

    fn part_of_row(
        &mut self,
        row: &Corner,
        start: Operand,
        end: Option<Operand>,
    ) -> Lowered<Corner> {
        let (_, first, len) = self.extent(&row.spot)?;
        let end = end.map_or(len, |end| self.binary(Binary::Min, end, len));
        let mut ranges = row.ranges.clone();
        ranges.push([start, end].map(|end| self.binary(Binary::Add, first, end)));
        Ok(Corner { spot: self.nth(&row.spot, start)?, ranges })
    }

    /// One hint for the scalars and arrays of the elements, and more for the slices in them.
    fn gather(&mut self, corner: &Corner, found: &mut Vec<Hint>) -> Lowered<()> {
        let is_array =
            |node: &Node| matches!(node, Node::Row(row) if matches!(row.len, Len::Fixed(_)));
        let (mut arrays, mut rows) = (Vec::new(), Vec::new());
        let mut add_scalars = |node: &Node| {
            arrays.extend(if let Node::Stored(array) = node { Some(*array) } else { None });
            !node.is_row() || is_array(node)
        };
        corner.spot.node.walk(&mut |node| {
            if !node.is_row() {
                return add_scalars(node);
            } else if is_array(node) && !corner.ranges.is_empty() {
                node.walk(&mut add_scalars);
            } else {
                rows.push(node.clone());
            }
            false
        });
        if !arrays.is_empty() {
            found.push(Hint { arrays, ranges: corner.ranges.clone(), ..Hint::default() });
        }
        for node in rows {
            let row = Corner {
                spot: Spot { node, ..corner.spot.clone() },
                ranges: corner.ranges.clone(),
            };
            let elements = self.part_of_row(&row, 0_u64.into(), None)?;
            self.gather(&elements, found)?;
        }
        Ok(())
    }
}
