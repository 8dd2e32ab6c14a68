//! Random small kernels. They lean towards narrow types and edge values, to make things wrap, and
//! towards indices that are nearly disjoint, where a proof is most easily wrong.

use super::builder::*;
use super::levels::spread;
use crate::kernel::ir::{Array, ArrayId, Binary, Compare, Home, Label, Op, Operand, Reduction};
use crate::kernel::ir::{MessageId, Stmt, Unary};
use crate::kernel::scalar::Scalar::{self, Bool, F32, I8, I32, I64, I128, U8, U32, U64, U128};
use crate::kernel::scalar::Value;
use fastrand::Rng;
use smallvec::smallvec;
use std::cell::{Cell, RefCell};

/// What one iteration was seen to print.
#[derive(Debug, Default)]
pub(super) struct Sighting {
    pub(super) counters: Vec<u64>,
    pub(super) printed: Vec<(MessageId, Value)>,
}

/// The same seed gives the same kernel, plus a probe for each value in `sighting`.
pub(super) fn generate(seed: u64, sighting: Sighting) -> Case {
    let mut rng = Rng::with_seed(seed);
    let checks = rng.u8(..4) == 0;
    let (long, short) = ([rng.u64(120..300)], [rng.u64(1..12)]);
    let grid = [rng.u64(1..5), rng.u64(1..6)];
    let kind = rng.u8(..16);
    let kernel = |counters: &[E]| Generator::kernel(rng, counters, sighting);
    match kind {
        0 => Case::new(long, checks, |counters| kernel(&counters)),
        1..8 => Case::new(short, checks, |counters| kernel(&counters)),
        _ => Case::new(grid, checks, |counters| kernel(&counters)),
    }
}

struct Generator {
    rng: RefCell<Rng>,
    counters: Vec<E>,
    /// The types of this kernel: few, so that values meet.
    types: [Scalar; 4],
    /// Flat and written, flat and only read, and rows.
    slices: [Slice; 3],
    /// A private array and a table, of four elements each.
    local: [ArrayId; 2],
    mutable: Vec<E>,
    in_scope: RefCell<Vec<E>>,
    labels: RefCell<Vec<Label>>,
    /// For each spread loop around this point, a value that mostly tells its trips apart.
    lanes: RefCell<Vec<E>>,
    /// Most accesses are near this multiple of the counters.
    strides: [i128; 2],
    sighting: Sighting,
    prints: Cell<u32>,
}

impl Generator {
    fn kernel(mut rng: Rng, counters: &[E], sighting: Sighting) {
        let mut ty = || rng.choice([U8, I8, U8, I8, I32, U32, I64, I128, U128]).unwrap();
        let types = [U64, U64, ty(), ty()];
        let width = rng.bool().then(|| rng.usize(..4));
        let slices = [slice(rng.u64(..400)), slice(rng.u64(8..40)), rows(rng.u64(4..14), width)];
        let table = (0..4).map(|_| rng.u64(..6).into()).collect();
        let homes = [
            Home::Private { extents: vec![4] },
            Home::Constant { extents: vec![4], values: table },
        ];
        let local = homes.map(|home| {
            with(|case| {
                case.kernel.arrays.push(Array { ty: U64, home });
                ArrayId(case.kernel.arrays.len() as u32 - 1)
            })
        });
        let inner = rng.i128(1..4);
        let strides = [inner * rng.i128(1..7), inner];
        let mutable = types.into_iter().chain([Bool]).map(declare).collect::<Vec<_>>();
        let generator = Self {
            rng: rng.into(),
            counters: counters.to_vec(),
            types,
            slices,
            local,
            in_scope: [&mutable, counters].concat().into(),
            mutable,
            labels: RefCell::default(),
            lanes: RefCell::default(),
            strides,
            sighting,
            prints: Cell::new(0),
        };
        let total = generator.mutable[0].var();
        if generator.chance(8) {
            let seed = Op::Copy(Operand::Const(0_u64.into()));
            with(|case| {
                case.kernel.reductions.push(Reduction { var: total, op: Binary::Add, seed })
            });
        }
        while generator.chance(5) {
            procedure(|| generator.statements(2));
        }
        for &var in generator.mutable.iter().filter(|_| !generator.chance(6)) {
            var.assign(generator.value(var.ty(), 1));
        }
        block(|next| generator.labelled(next, || generator.statements(3)));
    }

    fn below(&self, limit: usize) -> usize {
        self.rng.borrow_mut().usize(..limit)
    }

    fn chance(&self, one_in: usize) -> bool {
        self.below(one_in) == 0
    }

    fn one_of<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn constant(&self, ty: Scalar) -> E {
        let (min, max) = (ty.min().as_i128(), ty.max().as_i128());
        let number = match self.below(8) {
            _ if ty == Bool => self.below(2) as i128,
            0 => self.one_of(&[min, max, max / 2 + 1, max - 3, 100, 128, 255, 256]),
            1 => -(self.below(4) as i128),
            _ => self.below(9) as i128,
        };
        if self.chance(3) { param(Value::int(ty, number)) } else { number.typed(ty) }
    }

    fn leaf(&self, ty: Scalar) -> E {
        let in_scope = self.in_scope.borrow();
        let back = self.below(in_scope.len()).min(self.below(in_scope.len() * 2));
        match in_scope[in_scope.len() - 1 - back] {
            value if value.ty() == ty => value,
            value if ty == Bool => value.compare(self.comparison(), self.constant(value.ty())),
            value => value.cast(ty),
        }
    }

    fn comparison(&self) -> Compare {
        use Compare::*;
        self.one_of(&[Eq, Ne, Lt, Le, Gt, Ge])
    }

    fn value(&self, ty: Scalar, depth: u32) -> E {
        use Binary::*;
        let Some(depth) = depth.checked_sub(1) else {
            return if self.chance(4) { self.constant(ty) } else { self.leaf(ty) };
        };
        let any = |ty| self.value(ty, self.below(depth as usize + 1) as u32);
        let simple = |ty| if self.chance(3) { any(ty) } else { self.constant(ty) };
        let other = self.one_of(&self.types);
        match (self.below(20), ty) {
            (0, _) => any(Bool).select(any(ty), simple(ty)),
            (1, _) => self.scoped(|| pick(ty, any(Bool), || any(ty), || simple(ty))),
            (2, _) => !any(ty),
            (3..7, Bool) => any(Bool).wrapping(self.one_of(&[And, Or, And, Or, Xor]), any(Bool)),
            (7, Bool) => any(other).fits(self.one_of(&[Add, Sub, Mul]), simple(other)),
            (_, Bool) => any(other).compare(self.comparison(), simple(other)),
            (3..9, _) => any(ty).checked(self.one_of(&[Add, Sub]), any(ty)),
            (9..12, _) => any(ty).checked(self.one_of(&[Add, Sub, Mul, Mul]), simple(ty)),
            (12..14, _) => any(ty).checked(self.one_of(&[Div, Rem]), simple(ty)),
            (14, _) => any(ty).checked(self.one_of(&[Shl, Shr]), simple(U32)),
            (15, _) => any(ty).wrapping(self.one_of(&[And, Or, Xor]), simple(ty)),
            (16, _) => any(ty).wrapping(self.one_of(&[Min, Max]), simple(ty)),
            (17, _) => any(other).cast(ty),
            _ => self.rarity(any(ty)).cast(ty),
        }
    }

    fn rarity(&self, value: E) -> E {
        match self.below(8) {
            0 => compute(value.ty(), Op::Unary(Unary::Neg, value.0)),
            1 => compute(U32, Op::Unary(Unary::LeadingZeros, value.0)),
            2 => value.cast(F32),
            3 => self.leaf(Bool),
            4 => self.slices[2].row(value.usize() & 3).len(),
            5 => {
                let (indices, line) = (smallvec![(value.usize() & 3).0], with(|c| c.kernel.line));
                compute(U64, Op::Load { array: self.one_of(&self.local), indices, line })
            }
            _ => self.slices[1].get(value.usize() & 7),
        }
    }

    /// Mostly an index that belongs to this iteration, or almost.
    fn index(&self) -> E {
        if self.chance(5) {
            return self.value(U64, 2);
        }
        let ty = if self.chance(4) { self.one_of(&self.types) } else { U64 };
        let strides = &self.strides[2 - self.counters.len()..];
        let terms = self.counters.iter().zip(strides).map(|(&c, &stride)| c.cast(ty) * stride);
        let own = terms.reduce(|sum, term| sum + term).unwrap();
        let lanes = self.lanes.borrow().clone();
        let own =
            lanes.iter().fold(own, |own, lane| own * self.one_of(&[1, 2, 4, 4]) + lane.cast(ty));
        match self.below(6) {
            0 => own + self.value(ty, 1),
            1 => own + self.leaf(ty),
            2 => own + self.constant(ty),
            _ => own,
        }
        .usize()
    }

    fn scoped<R>(&self, body: impl FnOnce() -> R) -> R {
        let depth = self.in_scope.borrow().len();
        let result = body();
        self.in_scope.borrow_mut().truncate(depth);
        result
    }

    fn labelled(&self, label: Label, body: impl FnOnce()) {
        self.labels.borrow_mut().push(label);
        body();
        self.labels.borrow_mut().pop();
    }

    fn statements(&self, depth: u32) {
        self.scoped(|| (0..=self.below(depth as usize + 3)).for_each(|_| self.statement(depth)));
    }

    fn statement(&self, depth: u32) {
        let ty = self.one_of(&self.types);
        let inner = || self.statements(depth - 1);
        let bind = |value| self.in_scope.borrow_mut().push(value);
        match self.below(if depth == 0 { 16 } else { 29 }) {
            0..3 => bind(self.value(if self.chance(5) { Bool } else { ty }, 2)),
            3..6 => {
                let var = self.one_of(&self.mutable);
                var.assign(self.value(var.ty(), self.below(3) as u32));
            }
            6 => check(self.value(Bool, 2)),
            7 => bind(self.slices[self.below(2)].get(self.index())),
            8 => self.slices[0].set(self.index(), self.leaf(U64)),
            9 => self.unusual_access(),
            10..12 => {
                let labels = self.labels.borrow().clone();
                if let Some(&label) = labels.get(self.below(labels.len() + 1)) {
                    match self.chance(4) {
                        true => emit(Stmt::Exit(label)),
                        false => exit_if(self.value(Bool, 2), label),
                    }
                }
            }
            12 => match with(|case| case.kernel.procedures.len()) {
                0 => {}
                procedures => emit(Stmt::Call(self.below(procedures))),
            },
            13 | 14 => self.print(self.value(ty, self.below(4) as u32)),
            // A check alone on its path, which asks the proof for a bound and teaches it nothing.
            15 => when(self.slices[1].get(self.counters[0] & 7).eq(1), || {
                check(self.leaf(ty).compare(self.comparison(), self.value(ty, 1)))
            }),
            16..18 => when(self.value(Bool, 2), inner),
            18..20 => branch(self.value(Bool, 2), inner, inner),
            20 => block(|label| self.labelled(label, inner)),
            21..24 => {
                let start = if self.chance(2) { 0.typed(ty) } else { self.value(ty, 1) };
                let end = match self.below(3) {
                    0 => self.value(ty, 2).min(start.wrapping(Binary::Add, 5)),
                    1 => start + self.below(4) as i128,
                    _ => self.value(ty, 1),
                };
                match self.chance(2) {
                    true => self.carrying_loop(start, end, inner),
                    false => each(start, end, |item| self.scoped(|| (bind(item), inner()).1)),
                }
            }
            24..28 => self.spread_loop(if self.chance(3) { ty } else { U64 }, inner),
            _ => {
                let var = self.one_of(&self.mutable[..4]);
                let condition = || var.lt(self.constant(var.ty()));
                match self.chance(3) {
                    true => repeat_while(|| var.gt(0), || (inner(), var.assign(var / 4)).1),
                    false => repeat_while(condition, || (inner(), var.assign(var + 1)).1),
                }
            }
        }
    }

    /// A loop with a running index or a best position, and an access that moves with its item.
    fn carrying_loop(&self, start: E, end: E, inner: impl FnOnce()) {
        let var = self.one_of(&self.mutable[..4]);
        let (ty, by) = (var.ty(), self.value(var.ty(), self.below(2) as u32));
        if self.chance(2) {
            var.assign(self.value(ty, 0));
        }
        let (base, stride) = (self.value(end.ty(), 1), self.value(end.ty(), 0));
        each(start, end, |item| {
            self.scoped(|| {
                self.in_scope.borrow_mut().push(item);
                if self.chance(2) {
                    let op = self.one_of(&[Binary::Add, Binary::Add, Binary::Sub]);
                    let moved = if self.chance(2) { item * stride } else { item };
                    let value = self.slices[1].get(base.checked(op, moved).usize());
                    self.in_scope.borrow_mut().push(value);
                }
                self.print(var);
                match self.below(4) {
                    0 => var.assign(var + by),
                    1 => var.assign(var - by),
                    2 => when(self.value(Bool, 2), || var.assign(item.cast(ty))),
                    _ => var.assign(self.value(Bool, 1).select(self.value(ty, 1), var)),
                }
                if self.chance(2) {
                    inner();
                }
            })
        });
        self.print(var);
    }

    /// The proof does not rely on the rules of a `Spread`, so `inner` need not keep them.
    fn spread_loop(&self, ty: Scalar, inner: impl FnOnce()) {
        let start = if self.chance(3) { self.value(ty, 1) } else { 0.typed(ty) };
        let end = match self.chance(2) {
            true => self.value(ty, 2).min(start.wrapping(Binary::Add, 5)),
            false => start + (2 + self.below(4) as i128),
        };
        let width = self.chance(3).then(|| self.slices[1].get(self.leaf(U64) & 7).cast(ty).min(3));
        let width = width.map(|width| width + self.one_of(&[0, 1]));
        let divisor = self.chance(4).then(|| self.value(ty, 1));
        spread(start, end, 1 + usize::from(divisor.is_some()), |item| {
            let lane = divisor.map_or(item, |by| item / by * self.one_of(&[1, 3, 9]) + item % by);
            let lane = width.map_or(lane, |width| {
                (lane * self.one_of(&[1, 1, -1]) + self.one_of(&[0, 0, 1, 4])) * width
            });
            self.lanes.borrow_mut().push(lane);
            self.scoped(|| {
                self.in_scope.borrow_mut().push(item);
                if let Some(width) = width.filter(|_| self.chance(2)) {
                    let (extra, shift) = (self.one_of(&[0, 0, 1]), self.one_of(&[0, 0, 1, -1]));
                    each(0, width + extra, |q| self.slices[0].set((lane + q).usize(), 0));
                    let next = (item + shift) * width;
                    when(width.gt(0), || _ = self.slices[0].get(next.usize()));
                }
                match self.below(3) {
                    0 => self.slices[0].set(self.index(), 0),
                    1 => self.unusual_access(),
                    _ => {}
                }
                inner()
            });
            self.lanes.borrow_mut().pop();
        });
    }

    /// A probe loads from a slice of its own just when the sighted iteration has the sighted value.
    /// Any fact that wrongly rules that out leaves the load outside `touched`.
    fn print(&self, value: E) {
        let message = MessageId(self.prints.replace(self.prints.get() + 1));
        emit(Stmt::Print { message, operands: vec![value.0], to_stderr: false });
        if let Some(&(_, seen)) = self.sighting.printed.iter().rfind(|seen| seen.0 == message) {
            let counters = self.counters.iter().zip(&self.sighting.counters);
            let same = counters.map(|(counter, &seen)| counter.eq(i128::from(seen)));
            let same = same.reduce(|all, same| all & same).unwrap();
            when(same & value.eq(E(Operand::Const(seen))), || _ = slice(1).get(0));
        }
    }

    fn unusual_access(&self) {
        let (first, last) = (self.counters[0], self.counters[self.counters.len() - 1]);
        let first = self.lanes.borrow().last().map_or(first, |lane| lane.usize());
        let near = |counter| if self.chance(3) { self.value(U64, 1) } else { counter };
        match self.below(4) {
            0 => self.slices[2].row(near(first)).set(near(last), 0),
            1 => _ = self.slices[2].row(near(first)).get(near(last)),
            2 => {
                let (indices, value) = (smallvec![(near(first) & 3).0], self.leaf(U64).0);
                let line = with(|case| case.kernel.line);
                emit(Stmt::Store { array: self.local[0], indices, value, line });
            }
            _ => {
                let (start, exclusive) = (self.index(), !self.chance(3));
                let part =
                    self.slices[0].borrow(start, start + self.value(U64, 1).min(3), exclusive);
                each(
                    0,
                    near(part.len()),
                    |k| if exclusive { part.set(k, 0) } else { _ = part.get(k) },
                );
            }
        }
    }
}
