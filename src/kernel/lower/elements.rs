//! The updates of reductions, and the arrays that reductions are into.
//!
//! A small array is one reduction variable for each element, and an index chooses among them. Any
//! other is a [`Home::Total`], or under a nested loop is updated where it is.

use super::accumulators::Accumulator;
use super::place::{Reach, Spot};
use super::{Lowered, Lowering, Node, Place, Stop};
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{ArrayId, Binary, Compare, Home, Indices, Op, Operand, Sequence, Var};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::shape::Shape;
use crate::kernel::syntax::{BinOp, Expr, Total};
use crate::kernel::types::{TAG, Ty};
use std::rc::Rc;

/// The most elements that are variables of their own: a 4×4 matrix.
pub(super) const MOST_VARIABLES: u64 = 16;

/// One array of a `reduction` clause. If it [is small](Self::is_small), a launch supplies a seed
/// for each element. If not, it supplies the length and the start of the part that the clause
/// names, a sequence of that part's seeds, and another for any shadow.
#[derive(Clone, Debug)]
pub(crate) struct ReducedArray {
    pub(crate) name: &'static str,
    pub(crate) each: super::Reduced,
    /// Its length, if that is in its type and the clause names all of it.
    pub(crate) len: Option<u64>,
    /// The lengths of the arrays inside it, outermost first.
    pub(crate) inner: Vec<u64>,
    /// Whether the clause names a sub-slice.
    pub(crate) is_part: bool,
}

impl ReducedArray {
    fn count(&self) -> Option<u64> {
        Some(self.len? * self.inner.iter().product::<u64>())
    }

    pub(crate) fn is_small(&self) -> bool {
        matches!(self.count(), Some(1..=MOST_VARIABLES))
    }

    /// The panic of an index that is inside the array and outside the clause's part of it.
    pub(crate) fn outside(name: &str, index: u64, start: u64, len: u64) -> String {
        format!(
            "index {index} is outside `{name}[{start}..{}]`, which the loop reduces",
            start + len
        )
    }
}

/// Where the elements of a reduced array gather.
pub(super) enum Totals {
    Apart {
        /// The length of each axis.
        extents: Vec<Operand>,
        /// The array's name, and the start and the length of the part that is reduced, unless all is.
        part: Option<(&'static str, Operand, Operand)>,
        /// The totals, then any shadows of them.
        copies: Vec<Storing>,
        /// Whether the last axis, which the user does not index, has the parts of complex numbers.
        is_complex: bool,
    },
    /// In the user's own array, by Rust's own operators.
    InPlace(Place),
}

/// What one update goes to.
enum Target {
    /// The total, and any shadow of it.
    Copies(Vec<Place>),
    /// The real and the imaginary part.
    Parts(Vec<Place>),
}

/// Elements in row-major order.
pub(super) enum Storing {
    Variables(Vec<Var>),
    Array(ArrayId),
}

impl Lowering {
    pub(super) fn reduced_array(&mut self, array: &ReducedArray) {
        let super::Reduced { ty, op, shadowed, is_complex } = array.each;
        let (mut len, mut part) = (array.len.map(Operand::from), None);
        let mut copies = Vec::new();
        if let Some(count) = array.count().filter(|_| array.is_small()) {
            let mut variables = |ty, seed: &mut dyn FnMut(&mut Self) -> Op| {
                let variable = |_| {
                    let seed = seed(self);
                    self.reduction(ty, op, seed)
                };
                copies.push(Storing::Variables((0..count).map(variable).collect()));
            };
            variables(ty, &mut |cx| {
                cx.kernel.params.push(ty);
                Op::Param(cx.kernel.params.len() - 1)
            });
            if shadowed {
                let seed = Value::from(if op == Binary::Mul { 1.0 } else { 0.0 });
                variables(Scalar::F64, &mut |_| Op::Copy(seed.into()));
            }
        } else {
            let [whole, start, count] = [(); 3].map(|()| Operand::Var(self.param(Scalar::U64)));
            (len, part) =
                (len.or(Some(whole)), array.is_part.then_some((array.name, start, count)));
            for ty in [ty].into_iter().chain(shadowed.then_some(Scalar::F64)) {
                let (sequence, shape) = (self.kernel.sequences.len(), Shape::of(&Ty::Scalar(ty)));
                self.kernel.sequences.push(Sequence { name: array.name.to_owned(), shape });
                copies.push(Storing::Array(self.add_array(ty, Home::Total { sequence, op })));
            }
        }
        let extents = len.into_iter().chain(array.inner.iter().map(|&len| len.into())).collect();
        self.frame.accumulators.push(Accumulator::Array(Rc::new(Totals::Apart {
            extents,
            part,
            copies,
            is_complex,
        })));
    }

    /// `array.len()`.
    pub(super) fn reduced_len(&mut self, reduction: usize) -> Lowered {
        let Accumulator::Array(totals) = self.frame.accumulators[reduction].clone() else {
            unreachable!("the macros measure only what they have seen indexed")
        };
        match &*totals {
            Totals::Apart { extents, .. } => Ok(extents[0].into()),
            Totals::InPlace(array) => self.len(array).map(Node::from),
        }
    }

    pub(super) fn total_place(&mut self, total: &'static Total) -> Lowered<Place> {
        match self.target_of(total)? {
            Target::Copies(mut copies) => Ok(copies.remove(0)),
            Target::Parts(_) => Err(self.not_a_sum()),
        }
    }

    fn not_a_sum(&self) -> Stop {
        self.refuse(
            "a reduction of complex numbers can only add and subtract",
            "under `reduction(+: z)` write `z += x` or `z -= x`",
        )
    }

    /// Adds a term to, or multiplies a factor into, a reduction.
    pub(super) fn accumulate(
        &mut self,
        total: &'static Total,
        op: BinOp,
        operand: &Node,
    ) -> Lowered<()> {
        let operands = self.parts(operand)?;
        let is_in_place = matches!(&self.frame.accumulators[total.0], Accumulator::Array(totals) if matches!(**totals, Totals::InPlace(_)));
        let wrapping = match op {
            BinOp::Sub => Binary::Sub,
            BinOp::Mul => Binary::Mul,
            _ => Binary::Add,
        };
        let updates: Vec<_> = match self.target_of(total)? {
            Target::Copies(copies) => copies.into_iter().map(|copy| (copy, operands[0])).collect(),
            Target::Parts(_) if op == BinOp::Mul => return Err(self.not_a_sum()),
            // A real term leaves the imaginary part alone.
            Target::Parts(parts) => parts.into_iter().zip(operands).collect(),
        };
        for (place, operand) in updates {
            self.each(&place, &mut |cx, spot| {
                let place = Place::One(spot.clone());
                let old = match spot.node {
                    Node::Cell(var) => Operand::Var(var),
                    _ => cx.load_scalar(&place)?,
                };
                let operand = cx.cast(operand, cx.type_of(old));
                let new = match is_in_place {
                    true => cx.arithmetic(op, old, operand)?,
                    false => cx.compute(cx.type_of(old), Op::Binary(wrapping, old, operand)),
                };
                cx.store(&place, new.into()).map(|()| Node::unit())
            })?;
        }
        Ok(())
    }

    /// It makes Rust's checks.
    fn target_of(&mut self, Total(reduction, indices): &'static Total) -> Lowered<Target> {
        let cell = |var| Place::of(&Node::Cell(var));
        let totals = match self.frame.accumulators[*reduction].clone() {
            Accumulator::Array(totals) => totals,
            Accumulator::Scalar { var, shadow } => {
                return Ok(Target::Copies([var].into_iter().chain(shadow).map(cell).collect()));
            }
            Accumulator::Complex(parts) => return Ok(Target::Parts(parts.map(cell).to_vec())),
        };
        let (extents, part, copies, is_complex) = match &*totals {
            Totals::Apart { extents, part, copies, is_complex } => {
                (extents, *part, copies, *is_complex)
            }
            Totals::InPlace(array) => {
                let element = indices.iter().try_fold(array.clone(), |row, index| {
                    let (row, index) = (self.base(&row)?, self.noted_index(index)?);
                    self.index(&row, &index.into())
                });
                let element = element.and_then(|element| self.base(&element))?;
                return match element.sample().complex_part() {
                    Some(_) => self.part_places(element).map(Target::Parts),
                    None => Ok(Target::Copies(vec![element])),
                };
            }
        };
        let mut position = None;
        for (index, &extent) in indices.iter().zip(extents) {
            let mut index = self.noted_index(index)?;
            self.check_index(index, extent)?;
            if let (None, Some((name, start, len))) = (position, part) {
                let operands = vec![index, start, len];
                index = self.binary(Binary::Sub, index, start);
                let inside = self.compare(Compare::Lt, index, len);
                self.check_with(inside, operands, move |v| {
                    let [index, start, len] = [0, 1, 2].map(|n| v[n].bits() as u64);
                    ReducedArray::outside(name, index, start, len)
                })?;
            }
            let above = position.map_or(0_u64.into(), |at| self.binary(Binary::Mul, at, extent));
            position = Some(self.binary(Binary::Add, above, index));
        }
        let position = position.expect("an element has an index");
        if is_complex {
            return Ok(Target::Parts(
                [0, 1].map(|part| self.part_at(&copies[0], position, part)).to_vec(),
            ));
        }
        Ok(Target::Copies(
            copies.iter().map(|storing| self.element_at(storing, position)).collect(),
        ))
    }

    /// One part of the complex number at `position`.
    fn part_at(&mut self, storing: &Storing, position: Operand, part: usize) -> Place {
        if let Storing::Variables(all) = storing {
            let alike = all[part..].iter().step_by(2).copied().collect();
            return self.element_at(&Storing::Variables(alike), position);
        }
        let first = self.binary(Binary::Mul, position, 2_u64.into());
        let position = self.binary(Binary::Add, first, (part as u64).into());
        self.element_at(storing, position)
    }

    fn element_at(&mut self, storing: &Storing, position: Operand) -> Place {
        let cell = |&var| Spot::new(Node::Cell(var), Reach::Private);
        match (storing, position.constant()) {
            (Storing::Variables(all), Some(known)) => Place::One(cell(&all[known.bits() as usize])),
            (Storing::Variables(all), None) => {
                Place::Many(self.cast(position, TAG), (0..).zip(all.iter().map(cell)).collect())
            }
            (&Storing::Array(array), _) => Place::One(Spot {
                indices: Indices::from_slice(&[position]),
                ..Spot::new(Node::Stored(array), Reach::Private)
            }),
        }
    }

    fn noted_index(&mut self, index: &'static Expr) -> Lowered<Operand> {
        let start = self.block.len();
        let index = self.scalar_expr(index)?;
        if let Some(all) = &mut self.index_reads {
            let mut effects = Effects::of(&self.block[start..], &self.kernel);
            all.reads.append(&mut effects.reads);
            all.loads.append(&mut effects.loads);
            all.prints |= effects.prints;
        }
        Ok(index)
    }

    /// An update such as `m[k] = m[k].max(x)`. It is one only if each `k` has the same value.
    pub(super) fn same_element(&mut self, update: &'static Expr) -> Lowered {
        let (start, vars, arrays) =
            (self.block.len(), self.kernel.vars.len(), self.kernel.arrays.len());
        let outer = self.index_reads.replace(Effects::default());
        let value = self.expr(update);
        let index = std::mem::replace(&mut self.index_reads, outer).unwrap_or_default();
        let update = Effects::of(&self.block[start..], &self.kernel);
        if index.prints
            || index.reads.intersection(&update.sets).any(|var| var.index() < vars)
            || index.loads.intersection(&update.stores).any(|array| array.index() < arrays)
        {
            let what = "this update computes its index twice, and the two may differ";
            return Err(self.refuse(what, "compute the index with `let` before the update"));
        }
        value
    }
}
