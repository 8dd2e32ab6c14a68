//! The loads that repeat one of an earlier row, in a body without loops.
//!
//! An integer is numbered as a polynomial modulo its width, in values that are not looked into. So
//! `(j + 1) * n + i - n` and `j * n + i` get one number, which a device's compiler seldom finds.

use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Binary, Kernel, Op, Operand, Stmt, Var};
use crate::kernel::scalar::Scalar;
use std::collections::{BTreeMap, HashMap};

/// A longer polynomial is not looked into, since each product could square its length.
const MOST_TERMS: usize = 32;

/// Says that `load` gives what `earlier` held, in the iteration whose counter was `distance` less.
#[derive(Debug)]
pub(crate) struct Reuse<'a> {
    pub(crate) load: &'a Op,
    /// An iteration that does not fault sets it once, by a load.
    pub(crate) earlier: Var,
    pub(crate) distance: u64,
}

/// Those within `rows` consecutive values of `counter`. Loads in branches take no part.
pub(crate) fn find(kernel: &Kernel, counter: Var, rows: u64) -> Vec<Reuse<'_>> {
    let (sets, stored) = (kernel.set_counts(), Effects::of(&kernel.body, kernel).stores);
    let is_steady = |op: &Op| match *op {
        Op::Load { array, .. } => kernel.is_column(array) && !stored.contains(&array),
        _ => true,
    };

    let mut numbers = Numbers::default();
    let counters: Vec<_> = kernel.counters.iter().map(|&var| (var, numbers.unknown())).collect();
    let mut loads_of_row = |row: u64| {
        let (mut values, mut loads) = (HashMap::from_iter(counters.clone()), Vec::new());
        values.get_mut(&counter).expect("it is one").add(Vec::new(), row.into(), Scalar::U64);
        for stmt in &kernel.body {
            if let Stmt::Set(var, op) = stmt
                && sets[var.index()] == 1
                && is_steady(op)
                && let Some(value) = numbers.of(kernel, op, kernel.vars[var.index()], &values)
            {
                loads.extend(matches!(op, Op::Load { .. }).then(|| (*var, op, value.clone())));
                values.insert(*var, value);
            }
        }
        loads
    };
    let (first, mut found) = (loads_of_row(0), Vec::<Reuse<'_>>::new());
    for distance in 1..rows {
        for (_, load, value) in loads_of_row(distance) {
            if let Some(&(earlier, ..)) = first.iter().find(|earlier| earlier.2 == value)
                && !found.iter().any(|known| std::ptr::eq(known.load, load))
            {
                found.push(Reuse { load, earlier, distance });
            }
        }
    }
    found
}

/// The coefficient of each product of unknowns, which are in order. None is 0.
#[derive(Clone, Default, PartialEq)]
struct Polynomial(BTreeMap<Vec<usize>, u128>);

impl Polynomial {
    fn add(&mut self, mut unknowns: Vec<usize>, times: u128, ty: Scalar) {
        unknowns.sort_unstable();
        let sum = self.0.remove(&unknowns).unwrap_or(0).wrapping_add(times);
        let sum = sum & u128::MAX >> (128 - ty.bits());
        self.0.extend((sum != 0).then_some((unknowns, sum)));
    }

    fn constant(bits: u128) -> Self {
        Self((bits != 0).then_some((Vec::new(), bits)).into_iter().collect())
    }

    /// `self + factor * other`, in the arithmetic of `ty`.
    fn plus(mut self, factor: &Self, other: &Self, ty: Scalar) -> Self {
        for ((a, m), (b, n)) in factor.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b))) {
            self.add([&a[..], b].concat(), m.wrapping_mul(*n), ty);
        }
        self
    }

    fn size(&self) -> usize {
        self.0.keys().map(|unknowns| unknowns.len().max(1)).sum()
    }
}

/// An operation whose operands have been taken out of it, with its type and their values and types.
type Unknown = (Op, Scalar, Vec<(Polynomial, Scalar)>);

/// What each unknown stands for, unless it is a counter.
#[derive(Default)]
struct Numbers(Vec<Option<Unknown>>);

impl Numbers {
    fn unknown(&mut self) -> Polynomial {
        self.0.push(None);
        Polynomial([(vec![self.0.len() - 1], 1)].into())
    }

    /// `None` if an operand has no number. Nor has a float that is computed, which `fast_math` may vary.
    fn of(
        &mut self,
        kernel: &Kernel,
        op: &Op,
        ty: Scalar,
        values: &HashMap<Var, Polynomial>,
    ) -> Option<Polynomial> {
        let (mut bare, mut operands) = (op.clone(), Vec::new());
        bare.each_operand_mut(|operand| {
            let value = match *operand {
                Operand::Var(var) => values.get(&var).cloned(),
                Operand::Const(value) => Some(Polynomial::constant(value.bits())),
            };
            operands.push(value.map(|value| (value, kernel.type_of(*operand))));
            *operand = false.into();
        });
        let operands: Vec<_> = operands.into_iter().collect::<Option<_>>()?;
        let (zero, one) = (Polynomial::default(), Polynomial::constant(1));
        let minus_one = Polynomial::constant(u128::MAX);
        let exact = match (&mut bare, &operands[..]) {
            (Op::Load { line, .. }, _) => {
                *line = kernel.line;
                None
            }
            _ if ty.is_float() => return None,
            _ if !ty.is_int() => None,
            (Op::Copy(_) | Op::Cast(_), [(a, from)])
                if from.is_int() && from.bits() >= ty.bits() =>
            {
                Some(zero.plus(&one, a, ty))
            }
            (Op::Binary(Binary::Add, ..), [(a, _), (b, _)]) => Some(a.clone().plus(&one, b, ty)),
            (Op::Binary(Binary::Sub, ..), [(a, _), (b, _)]) => {
                Some(a.clone().plus(&minus_one, b, ty))
            }
            (Op::Binary(Binary::Mul, ..), [(a, _), (b, _)]) => Some(zero.plus(a, b, ty)),
            _ => None,
        };
        Some(exact.filter(|exact| exact.size() <= MOST_TERMS).unwrap_or_else(|| {
            let unknown = Some((bare, ty, operands));
            let number = self.0.iter().position(|known| *known == unknown).unwrap_or_else(|| {
                self.0.push(unknown);
                self.0.len() - 1
            });
            Polynomial([(vec![number], 1)].into())
        }))
    }
}
