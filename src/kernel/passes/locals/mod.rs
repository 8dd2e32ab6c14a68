//! Keeps an iteration's small arrays in variables: its own, and members such as `cells[i].a`.
//!
//! A GPU holds an array in registers only if every index is a constant. Otherwise each store goes
//! out to a cache that the whole device shares. So the loops over such an array are unrolled, and an
//! index that is still unknown, such as a pivot's, selects among the variables.

mod elements;
mod members;
mod unroll;

use super::Setting;
use crate::kernel::ir::{ArrayId, Home, Kernel, Op, Operand, Stmt, visit_block};
use crate::kernel::passes::simplify::simplify;
use elements::Positions;
use members::Member;
use std::cmp::Reverse;
use std::collections::BTreeSet;

const MOST_ELEMENTS: u64 = 36;

/// The 32-bit registers that an iteration's arrays may take. A lane has 255 at most.
const MOST_REGISTERS: u64 = 96;

/// Bounds the time that the pass takes, and with the next two the time that the driver takes.
const MOST_STATEMENTS: usize = 6000;
const MOST_UNROLLED: usize = 3000;
const MOST_SELECTIONS: u64 = 1000;

/// What a load and a store cost, in selections.
const LOAD: i64 = 4;
const STORE: i64 = 24;

/// The trips that a loop is taken to make, if its bounds do not say.
const LIKELY_TRIPS: i64 = 4;

/// An array of which an iteration has a few elements to itself.
struct Local {
    array: ArrayId,
    /// Those of the last axes. A member has axis 0 ahead of them.
    extents: Vec<u64>,
    member: Option<Member>,
}

pub(super) fn apply(kernel: &mut Kernel, setting: Setting<'_>) {
    let mut locals = Local::all(kernel, setting);
    if locals.is_empty() {
        return;
    }
    let mut unrolled = unroll::unrolled(kernel, &locals);
    let count = locals.len();
    choose(&mut locals, &unrolled, setting);
    if locals.len() < count && !locals.is_empty() {
        unrolled = unroll::unrolled(kernel, &locals);
        // The same room may have gone to other loops.
        choose(&mut locals, &unrolled, setting);
    }
    if !locals.is_empty() {
        *kernel = unrolled;
        elements::replace(kernel, &locals, setting.omitted);
        simplify(kernel);
    }
}

/// Keeps those that gain most, as far as there is room.
fn choose(locals: &mut Vec<Local>, kernel: &Kernel, setting: Setting<'_>) {
    let positions = Positions::of(kernel, setting.omitted);
    let gain = |local: &Local| {
        let copying = if local.member.is_some() { (LOAD + STORE) * local.len() as i64 } else { 0 };
        local.gain(&kernel.body, &positions).saturating_sub(copying)
    };
    locals.retain(|local| gain(local) > 0);
    locals.sort_by_cached_key(|local| Reverse(gain(local) / local.len() as i64));
    let mut room = [MOST_REGISTERS, MOST_SELECTIONS];
    locals.retain(|local| {
        let registers =
            local.len() * kernel.arrays[local.array.index()].ty.bytes().div_ceil(4) as u64;
        let mut selections = 0;
        kernel.visit(|stmt| selections += local.selections(stmt, &positions).unwrap_or(0));
        let left = room[0].checked_sub(registers).zip(room[1].checked_sub(selections));
        left.inspect(|&left| room = left.into()).is_some()
    });
}

impl Local {
    fn all(kernel: &Kernel, setting: Setting<'_>) -> Vec<Self> {
        if !kernel.is_flat() || kernel.size() > MOST_STATEMENTS {
            return Vec::new();
        }
        let (mut used, mut atomic) = (BTreeSet::new(), BTreeSet::new());
        kernel.visit(|stmt| {
            used.extend(stmt.access().map(|access| access.0));
            if let Stmt::Atomic(step) = stmt {
                visit_block(step, &mut |stmt| atomic.extend(stmt.access().map(|access| access.0)));
            }
        });

        let sources = sources(kernel);
        let local = |&array: &ArrayId| {
            let (extents, member) = match &kernel.arrays[array.index()].home {
                Home::Private { extents } => (extents.clone(), None),
                _ => {
                    Member::of(array, kernel, setting.forms, &sources).map(|(e, m)| (e, Some(m)))?
                }
            };
            Some(Self { array, extents, member })
        };
        let locals = used.difference(&atomic).filter_map(local);
        locals.filter(|local| (1..=MOST_ELEMENTS).contains(&local.len())).collect()
    }

    fn len(&self) -> u64 {
        self.extents.iter().fold(1, |len, &extent| len.saturating_mul(extent))
    }

    /// The indices on `extents`, if `stmt` loads or stores one of the elements.
    fn indices<'a>(&self, stmt: &'a Stmt) -> Option<&'a [Operand]> {
        let (_, indices) = stmt.access().filter(|access| access.0 == self.array)?;
        Some(&indices[indices.len() - self.extents.len()..])
    }

    fn selections(&self, stmt: &Stmt, positions: &Positions<'_>) -> Option<u64> {
        let count = positions.reached(self, self.indices(stmt)?).len() as u64;
        Some(if count > 1 { count } else { 0 })
    }

    /// Roughly what `block` saves, in selections.
    fn gain(&self, block: &[Stmt], positions: &Positions<'_>) -> i64 {
        let each = block.iter().map(|stmt| {
            let inner = stmt.blocks().map(|inner| self.gain(inner, positions));
            let inner = inner.fold(0, i64::saturating_add);
            match (stmt, self.selections(stmt, positions)) {
                (Stmt::Store { .. }, Some(selections)) => STORE - selections as i64,
                (_, Some(selections)) => LOAD - selections as i64,
                (Stmt::If { .. }, _) => inner / 2,
                (Stmt::For { .. } | Stmt::Loop(_), _) => {
                    let trips = stmt.constant_trips().map(|trips| trips.min(1 << 20) as i64);
                    inner.saturating_mul(trips.unwrap_or(LIKELY_TRIPS))
                }
                _ => inner,
            }
        });
        each.fold(0, i64::saturating_add)
    }
}

/// For each variable, what it is set to if it is a temporary.
fn sources(kernel: &Kernel) -> Vec<Option<&Op>> {
    let temporaries = super::temporaries::Temporaries::of(kernel);
    let mut sources = vec![None; kernel.vars.len()];
    kernel.visit(|stmt| match stmt {
        Stmt::Set(var, op) if temporaries.contains(*var) => sources[var.index()] = Some(op),
        _ => {}
    });
    sources
}
