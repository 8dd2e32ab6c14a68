//! Captured scalars that a construct assigns.
//!
//! They come in as params, as all others do, and go out through sequences that the launch owns.
//! Only lowering can tell which they are, so a body that assigns any is lowered again, knowing them.

use super::place::{Reach, Spot};
use super::{Lowered, Lowering, Node, Place, Stop};
use crate::error::{Error, ErrorKind};
use crate::kernel::ir::{ArrayId, Home, Op, Operand, Sequence, Stmt, Var};
use crate::kernel::scalar::Scalar;
use crate::kernel::shape::Shape;
use crate::kernel::types::Ty;
use std::collections::BTreeMap;

/// One scalar, or one enum's tag.
#[derive(Clone, Debug)]
pub(crate) struct Assigned {
    pub(crate) name: String,
    pub(crate) ty: Scalar,
    pub(crate) capture: usize,
    /// Its position among the capture's scalars, and among all the params.
    pub(crate) leaf: usize,
    pub(crate) param: usize,
    /// The element that has its value before the launch and after. These sequences come first.
    pub(crate) sequence: usize,
    pub(crate) position: usize,
}

#[derive(Default)]
pub(super) struct Assignments {
    /// Whether one lane runs everything. It then keeps them in variables until the end.
    pub(super) in_order: bool,
    /// The first param of each capture.
    pub(super) firsts: Vec<usize>,
    /// Those that earlier passes found, by param, and the column of each of their sequences.
    known: BTreeMap<usize, Assigned>,
    arrays: Vec<ArrayId>,
    /// Those that this pass has found besides. If there are any, its IR is of no use.
    new: BTreeMap<usize, Assigned>,
    params: BTreeMap<Var, usize>,
    cells: Vec<(usize, Var)>,
}

impl Assignments {
    pub(super) fn new(in_order: bool) -> Self {
        Self { in_order, ..Self::default() }
    }

    /// What the next pass starts from, or the scalars if this pass knew them all.
    pub(super) fn finish(mut self) -> Result<Vec<Assigned>, Box<Self>> {
        if self.new.is_empty() {
            return Ok(self.known.into_values().collect());
        }
        self.known.append(&mut self.new);
        // In order, one buffer serves all of a type. An atomic has its own, for the proof to name.
        let mut sequences = Vec::<(Scalar, usize)>::new();
        for each in self.known.values_mut() {
            let shared = sequences.iter().position(|&(ty, _)| self.in_order && ty == each.ty);
            each.sequence = shared.unwrap_or_else(|| {
                sequences.push((each.ty, 0));
                sequences.len() - 1
            });
            each.position = sequences[each.sequence].1;
            sequences[each.sequence].1 += 1;
        }
        Err(Box::new(Self { known: self.known, ..Self::new(self.in_order) }))
    }
}

impl Lowering {
    /// Adds the sequences of the known scalars, before there are any others.
    pub(super) fn stage_assigned(&mut self) {
        let firsts = self.assignments.known.values().filter(|each| each.position == 0);
        for Assigned { name, ty, .. } in firsts.cloned().collect::<Vec<_>>() {
            let array = self.staging_array(name, ty);
            self.assignments.arrays.push(array);
        }
    }

    fn staging_array(&mut self, name: String, ty: Scalar) -> ArrayId {
        let sequence = self.kernel.sequences.len();
        self.kernel.sequences.push(Sequence { name, shape: Shape::of(&Ty::Scalar(ty)) });
        self.add_array(ty, Home::Column { sequence, column: 0 })
    }

    /// The next scalar that each launch supplies, as a node.
    pub(super) fn captured(&mut self, ty: Scalar, name: &str) -> Node {
        let (param, var) = (self.kernel.params.len(), self.param(ty));
        if self.assignments.in_order && self.assignments.known.contains_key(&param) {
            let cell = self.var(ty);
            self.push(Stmt::Set(cell, Op::Copy(Operand::Var(var))));
            self.assignments.cells.push((param, cell));
            return Node::Cell(cell);
        }
        self.assignments.params.insert(var, param);
        Node::Captured(var, name.into())
    }

    /// A plain store to the [`Node::Captured`] of this variable.
    pub(super) fn assign_captured(&mut self, var: Var, name: &str) -> Lowered<()> {
        if !self.assignments.in_order {
            let what = format!("every iteration may assign `{name}`");
            let help =
                "a scalar that a parallel loop assigns needs `reduction`, `atomic` or `private`";
            let error = Error::new(ErrorKind::MayRace, what).at(self.here()).help(help);
            return Err(Stop::Refused(error));
        }
        self.note_assigned(var, name);
        Ok(())
    }

    fn note_assigned(&mut self, var: Var, name: &str) {
        let Assignments { params, firsts, new, .. } = &mut self.assignments;
        let param = params[&var];
        let capture = firsts.partition_point(|&first| first <= param) - 1;
        let (name, ty, leaf) =
            (name.to_owned(), self.kernel.params[param], param - firsts[capture]);
        new.insert(param, Assigned { name, ty, capture, leaf, param, sequence: 0, position: 0 });
    }

    /// `spot`, or if that is a captured scalar, an element that all iterations share in its place.
    pub(super) fn in_memory(&mut self, spot: &Spot) -> Spot {
        let Node::Captured(var, name) = &spot.node else { return spot.clone() };
        self.staged(*var).unwrap_or_else(|| {
            self.note_assigned(*var, name);
            element(self.staging_array(name.to_string(), self.kernel.vars[var.index()]), 0)
        })
    }

    /// The element that stands for the [`Node::Captured`] of this variable, if it has one.
    pub(super) fn staged(&self, var: Var) -> Option<Spot> {
        let Assignments { params, known, arrays, .. } = &self.assignments;
        let assigned = known.get(params.get(&var)?)?;
        Some(element(arrays[assigned.sequence], assigned.position))
    }

    /// Stores the scalars that were kept in variables.
    pub(super) fn hand_back_assigned(&mut self) -> Lowered<()> {
        for (param, cell) in std::mem::take(&mut self.assignments.cells) {
            let Assigned { sequence, position, .. } = self.assignments.known[&param];
            let spot = element(self.assignments.arrays[sequence], position);
            self.store(&Place::One(spot), Node::Cell(cell))?;
        }
        Ok(())
    }

    /// Refuses to assign a captured enum whose variants are more than their scalars.
    pub(super) fn check_plain_enum(&self, to: &Spot) -> Lowered<()> {
        let mut is_plain = true;
        to.node.walk(&mut |node| {
            is_plain &= !matches!(node, Node::Row(_) | Node::Absent(_));
            is_plain
        });
        if is_plain || !to.indices.is_empty() {
            return Ok(());
        }
        Err(self.refuse(
            "device code cannot assign a captured enum that may hold an array or a skipped field",
            "keep the array in a variable of its own, beside a flag",
        ))
    }
}

fn element(array: ArrayId, position: usize) -> Spot {
    let mut spot = Spot::new(Node::Stored(array), Reach::Raw);
    spot.indices.push((position as u64).into());
    spot
}
