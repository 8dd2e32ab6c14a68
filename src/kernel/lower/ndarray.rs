//! The arrays of `ndarray`: a slice, and a shape that turns several indices into a position in it.
//!
//! The node of one is a record around its row, so nothing takes it for a slice. The row says which
//! array it is, even behind a reference or in a private copy.

use super::node::Len;
use super::place::{Reach, Spot};
use super::{Kind, Lowered, Lowering, Node, Place};
use crate::kernel::arrangement::{Arrangement, Order};
use crate::kernel::ir::{ArrayId, Binary, Compare, Op, Operand};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::syntax::{Expr, ExprKind};
use crate::kernel::types::Ty;

const NAME: &str = "ndarray::ArrayBase";

/// The arrays that one place in the type of a head or a capture stands for.
#[derive(Clone, Debug)]
pub(crate) struct NdInput {
    pub(crate) name: String,
    pub(crate) rank: usize,
    pub(crate) arrangement: Arrangement,
}

#[derive(Default)]
pub(super) struct NdArrays {
    /// In depth-first order of the types, each with the length of its row once that is assembled.
    found: Vec<(NdInput, Option<Len>)>,
    /// The params and any table of each. Later ones are in constants, for which a launch has none.
    supplied: Vec<(Vec<Operand>, Option<Place>)>,
    /// The private arrays that have held a shape or an index.
    pub(super) small: Vec<ArrayId>,
}

impl NdArrays {
    pub(super) fn into_inputs(self) -> Vec<NdInput> {
        self.found.into_iter().take(self.supplied.len()).map(|found| found.0).collect()
    }
}

/// An index, and how the user wrote it.
struct Index {
    parts: Vec<Operand>,
    brackets: [&'static str; 2],
}

impl Node {
    /// An array whose elements are behind `pointer`.
    pub(crate) fn ndarray(pointer: Self) -> Self {
        Self::record(Kind::Std(NAME), vec![pointer])
    }

    /// The way out, if code is refused for using this as a whole, and it is such an array.
    pub(crate) fn whole_array_help(&self) -> Option<&'static str> {
        self.is_ndarray().then_some("loop over its indices, and use its elements as in `a[[j, i]]`")
    }

    pub(super) fn is_ndarray(&self) -> bool {
        self.as_record().is_some_and(|record| matches!(record.kind, Kind::Std(NAME)))
    }
}

impl Lowering {
    /// An array from outside the loop. `pointer` assembles the way to its elements.
    pub(super) fn ndarray_input(
        &mut self,
        name: &str,
        rank: usize,
        pointer: impl FnOnce(&mut Self) -> Node,
    ) -> Node {
        let input = NdInput { name: name.to_owned(), rank, arrangement: Arrangement::USUAL };
        let number = self.ndarrays.found.len();
        self.ndarrays.found.push((input, None));
        let pointer = pointer(self);
        if let Node::Row(row) = self.peel(&pointer).1 {
            self.ndarrays.found[number].1 = Some(row.len);
        }
        Node::ndarray(pointer)
    }

    /// Takes the shapes of the arrays so far from the launch. An arrangement that is left out is the usual one.
    pub(super) fn supply_shapes(&mut self, arrangements: &[Arrangement]) {
        for number in 0..self.ndarrays.found.len() {
            let (input, len) = &mut self.ndarrays.found[number];
            input.arrangement = arrangements.get(number).copied().unwrap_or(Arrangement::USUAL);
            let (params, table) = match (input.arrangement, *len) {
                (
                    Arrangement::Ordered(_) | Arrangement::Mixed,
                    Some(Len::Axis { sequence, axis }),
                ) => {
                    let name = format!("{}.shape()", input.name);
                    let table = self.input(&Ty::Slice(Ty::Scalar(Scalar::U64).into()), &name);
                    let above = self.kernel.sequences[sequence].shape.lineage(axis).len() - 1;
                    (above - 1, Some(Place::One(Spot::new(table, Reach::Outside))))
                }
                _ => (input.rank, None),
            };
            let params = (0..params).map(|_| Operand::Var(self.param(Scalar::U64))).collect();
            self.ndarrays.supplied.push((params, table));
        }
    }

    /// The elements of the array at `place`, in the order of memory.
    pub(crate) fn ndarray_elements(&mut self, place: &Place) -> Lowered<Place> {
        if !place.sample().formed()?.is_ndarray() {
            return Err(self.unexpected("an array of `ndarray`", place.sample()));
        }
        self.field(place, 0).and_then(|pointer| self.base(&pointer))
    }

    /// The length of each axis of the array at `place`.
    #[cfg(feature = "ndarray")]
    pub(crate) fn ndarray_shape(&mut self, place: &Place) -> Lowered<Vec<Operand>> {
        let elements = self.ndarray_elements(place)?;
        let shape = self.each(&elements, &mut |cx, row| {
            let (_, rank, numbers) = cx.numbers_of(row)?;
            Ok(Node::tuple(numbers[..rank].iter().map(|&len| len.into()).collect()))
        })?;
        self.numbers_in(&Place::of(&shape))
    }

    /// Says that the proof needs the values in this array of the body's.
    pub(crate) fn note_small(&mut self, array: &Node) {
        array.walk(&mut |node| {
            if let Node::Stored(array) = node {
                self.ndarrays.small.push(*array);
            }
            true
        });
    }

    /// `array[index]`, with a check for each axis.
    pub(super) fn index_ndarray(&mut self, array: &Place, index: &'static Expr) -> Lowered<Place> {
        let (index, elements) = (self.ndarray_index(index)?, self.ndarray_elements(array)?);
        self.project(&elements, &mut |cx, row| {
            let (arrangement, rank, numbers) = cx.numbers_of(row)?;
            if index.parts.len() != rank {
                return Err(cx.not_an_index());
            }
            let (shape, rest) = numbers.split_at(rank);
            cx.check_axes(&index, shape)?;
            let position = match arrangement {
                Arrangement::Alike(order) => cx.position(order, &index.parts, shape, false)?,
                Arrangement::Ordered(order) => cx.position(order, &index.parts, shape, true)?,
                Arrangement::Mixed => {
                    index.parts.iter().zip(rest).fold(rest[rank], |sum, (&k, &stride)| {
                        let offset = cx.binary(Binary::Mul, k, stride);
                        cx.binary(Binary::Add, sum, offset)
                    })
                }
            };
            let elements = Place::One(row.clone());
            // A member's length is the device's own, which a forgotten region may have left there.
            match row.indices.is_empty() {
                true => cx.element(&elements, position),
                false => cx.index(&elements, &position.into()),
            }
        })
    }

    fn ndarray_index(&mut self, index: &'static Expr) -> Lowered<Index> {
        if let ExprKind::Array(parts) = &*index.1 {
            let parts = parts.iter().map(|part| self.scalar_expr(part)).collect::<Lowered<_>>()?;
            return Ok(Index { parts, brackets: ["[", "]"] });
        }
        let place = self.place(index, false)?;
        let brackets = match place.sample().formed()? {
            Node::Row(_) => ["[", "]"],
            Node::Record(_) => ["(", ")"],
            _ => ["", ""],
        };
        Ok(Index { parts: self.numbers_in(&place)?, brackets })
    }

    /// The number at `place`, or those of the tuple or the array there.
    fn numbers_in(&mut self, place: &Place) -> Lowered<Vec<Operand>> {
        let sample = place.sample().formed()?.clone();
        let parts: Vec<_> = match &sample {
            Node::Record(record) if matches!(record.kind, Kind::Tuple) => {
                (0..record.fields.len()).map(|k| self.field(place, k)).collect::<Lowered<_>>()?
            }
            Node::Row(row) if let Len::Fixed(len) = row.len => {
                self.note_small(&sample);
                (0..len).map(|k| self.element(place, k.into())).collect::<Lowered<_>>()?
            }
            _ => vec![place.clone()],
        };
        let number = |part: &Place| match self.leaf_type(part.sample().formed()?) {
            Some(Scalar::U64) => self.load_scalar(part),
            _ => Err(self.not_an_index()),
        };
        parts.iter().map(number).collect()
    }

    fn not_an_index(&self) -> super::Stop {
        self.refuse(
            "device code cannot index an array of `ndarray` with a value of this type",
            "give a `usize` for each axis, as in `a[[j, i]]` or `a[(j, i)]`",
        )
    }

    /// The arrangement and the rank of the array with these elements, and its params or its row of
    /// the table.
    fn numbers_of(&mut self, row: &Spot) -> Lowered<(Arrangement, usize, Vec<Operand>)> {
        let NdArrays { found, supplied, .. } = &self.ndarrays;
        let is_it = |len| matches!(&row.node, Node::Row(row) if Some(row.len) == len);
        let Some(((input, _), (params, table))) =
            found.iter().zip(supplied).find(|((_, len), _)| is_it(*len))
        else {
            return Err(self.refuse(
                "device code cannot use an array of `ndarray` that is a constant or in a `Declare`",
                "bind it to a variable before the loop, and use that",
            ));
        };
        let (rank, arrangement, params) = (input.rank, input.arrangement, params.clone());
        let Some(table) = table.clone() else { return Ok((arrangement, rank, params)) };
        let width = arrangement.width(rank) as u64;
        let extents = params.into_iter().chain([width.into()]);
        let start = row.indices.iter().zip(extents).fold(0_u64.into(), |sum, (&k, extent)| {
            let sum = self.binary(Binary::Add, sum, k);
            self.binary(Binary::Mul, sum, extent)
        });
        let number = |column: u64| {
            let position = self.binary(Binary::Add, start, column.into());
            self.index(&table, &position.into()).and_then(|number| self.load_scalar(&number))
        };
        Ok((arrangement, rank, (0..width).map(number).collect::<Lowered<_>>()?))
    }

    fn check_axes(&mut self, index: &Index, shape: &[Operand]) -> Lowered<()> {
        // ndarray says more when it has debug assertions, which cargo gives all dependencies alike.
        let operands =
            if cfg!(debug_assertions) { [&index.parts[..], shape].concat() } else { Vec::new() };
        let [open, close] = index.brackets;
        let wording = move |values: &[Value]| {
            let numbers: Vec<_> = values.iter().map(|value| value.bits().to_string()).collect();
            match numbers.split_at(numbers.len() / 2) {
                ([], _) => "ndarray: index out of bounds".to_owned(),
                (index, shape) => format!(
                    "ndarray: index {open}{}{close} is out of bounds for array of shape [{}]",
                    index.join(", "),
                    shape.join(", ")
                ),
            }
        };
        index.parts.iter().zip(shape).try_for_each(|(&k, &len)| {
            let inside = self.compare(Compare::Lt, k, len);
            self.check_with(inside, operands.clone(), wording)
        })
    }

    /// Horner's form, in which the fastest axis has no factor. Where the shape `is_loaded`, the
    /// proof is told that nothing wraps.
    fn position(
        &mut self,
        order: Order,
        index: &[Operand],
        shape: &[Operand],
        is_loaded: bool,
    ) -> Lowered<Operand> {
        let step = |cx: &mut Self, op, a, b| {
            if is_loaded {
                let fits = cx.compute(Scalar::Bool, Op::Fits(op, a, b));
                cx.check(fits, "an array has more than `usize::MAX` elements")?;
            }
            Ok(cx.binary(op, a, b))
        };
        let mut position = None;
        for (axis, is_reversed) in order.axes(shape.len()) {
            let mut k = index[axis];
            if is_reversed {
                let last = self.binary(Binary::Sub, shape[axis], 1_u64.into());
                k = self.binary(Binary::Sub, last, k);
            }
            if let Some(above) = position {
                let start = step(self, Binary::Mul, above, shape[axis])?;
                k = step(self, Binary::Add, start, k)?;
            }
            position = Some(k);
        }
        Ok(position.unwrap_or(0_u64.into()))
    }
}
