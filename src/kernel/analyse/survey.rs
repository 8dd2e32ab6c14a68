//! What a walk finds for the variants of a kernel: the checks that cannot fail, the integers that fit
//! 32 bits, the small sizes that bound short loops, and the amount of work.

use super::MemberLen;
use super::affine::Affine;
use super::facts::Facts;
use super::interval::Interval;
use crate::kernel::ir::{Arguments, Binary, CheckSet, Kernel, MessageId, Op, Size, Stmt, Var};
use crate::kernel::scalar::Scalar;

/// An innermost loop of at most this many trips is short enough to unroll.
const MOST_SHORT_TRIPS: i128 = 32;

/// The largest size that a variant is built for.
const MOST_SMALL_SIZE: i128 = 64;

/// The trips that a loop is taken to make, if the launch does not say.
const LIKELY_TRIPS: i128 = 4;

const NARROW: Interval = Interval::new(i32::MIN as i128, i32::MAX as i128);

/// The part of the survey that no launch changes.
#[derive(Debug)]
pub(super) struct Outline {
    widths: Vec<Wanted>,
    /// For each variable, those that it is computed from, other than through memory.
    sources: Vec<Vec<Var>>,
    /// The variables that hold a size.
    sizes: Vec<(Var, Size)>,
}

/// What is worth knowing of a variable's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wanted {
    Nothing,
    Narrow,
    Natural,
}

impl Outline {
    pub(super) fn of(kernel: &Kernel) -> Self {
        let is_wide = |ty: &Scalar| ty.is_int() && ty.bits() == 64;
        let wanted = |ty| if is_wide(ty) { Wanted::Narrow } else { Wanted::Nothing };
        let mut widths: Vec<_> = kernel.vars.iter().map(wanted).collect();
        let (mut sources, mut sizes) = (vec![Vec::new(); widths.len()], Vec::new());
        // A lane holds only its part of a reduction, which need not be a value of the whole.
        let mut reduced: Vec<_> = kernel.reductions.iter().map(|r| r.var).collect();
        kernel.visit(|stmt| {
            let var = match *stmt {
                Stmt::Set(var, Op::Param(param)) => return sizes.push((var, Size::Param(param))),
                Stmt::Set(var, Op::Len { sequence, axis, .. }) => {
                    return sizes.push((var, Size::Len { sequence, axis }));
                }
                Stmt::Set(_, Op::Load { .. }) => return,
                Stmt::Set(var, _) => var,
                Stmt::For { var, ref spread, .. } => {
                    reduced.extend(spread.iter().flat_map(|s| &s.reductions).map(|r| r.0));
                    var
                }
                _ => return,
            };
            let divides = matches!(stmt, Stmt::Set(_, Op::Binary(Binary::Div | Binary::Rem, ..)));
            stmt.each_read(|source| {
                if !kernel.vars[source.index()].is_float() {
                    sources[var.index()].push(source);
                    if divides && widths[source.index()] == Wanted::Narrow {
                        widths[source.index()] = Wanted::Natural;
                    }
                }
            });
        });
        reduced.iter().for_each(|var| widths[var.index()] = Wanted::Nothing);
        sizes.retain(|(var, _)| kernel.vars[var.index()].is_int());
        Self { widths, sources, sizes }
    }
}

pub(super) struct Survey<'a> {
    outline: &'a Outline,
    pub(super) proved: CheckSet,
    reached: Vec<bool>,
    /// Covers the values that each variable is given, read as signed. Empty if it is given none.
    ranges: Vec<Interval>,
    /// The variables of the short loops.
    short: Vec<Var>,
    loops: u32,
    /// How often the current statement runs.
    repeats: u64,
    work: u64,
}

/// A loop that the walk is in.
pub(super) struct Entered {
    repeats: u64,
    loops: u32,
}

impl<'a> Survey<'a> {
    pub(super) fn new(kernel: &Kernel, outline: &'a Outline, trips: &[u64]) -> Self {
        Self {
            outline,
            proved: CheckSet::default(),
            reached: vec![false; kernel.messages.len()],
            ranges: vec![Interval::EMPTY; kernel.vars.len()],
            short: Vec::new(),
            loops: 0,
            repeats: trips.iter().product(),
            work: 0,
        }
    }

    pub(super) fn statement(&mut self, stmt: &Stmt) {
        self.work = self.work.saturating_add(self.repeats);
        if let Stmt::Check { message, .. } = stmt {
            self.reached[message.index()] = true;
        }
    }

    /// Notes that `var` gets a value that is congruent to `form`, or any value.
    pub(super) fn assigned(&mut self, var: Var, form: Option<&Affine>, facts: &Facts) {
        let enough = match self.outline.widths[var.index()] {
            Wanted::Nothing => return,
            Wanted::Narrow => NARROW,
            Wanted::Natural => Interval::new(0, NARROW.hi),
        };
        let range = &mut self.ranges[var.index()];
        *range = range.hull(form.map_or(Interval::ALL, |form| facts.bounds_until(form, enough)));
    }

    pub(super) fn enter(&mut self, trips: Interval) -> Entered {
        self.loops += 1;
        let entered = Entered { repeats: self.repeats, loops: self.loops };
        let trips = trips.as_point().unwrap_or(trips.hi.min(LIKELY_TRIPS));
        self.repeats = self.repeats.saturating_mul(trips.try_into().unwrap_or(u64::MAX));
        entered
    }

    /// A loop that counts comes with its variable and its trips.
    pub(super) fn leave(&mut self, entered: Entered, counted: Option<(Var, Interval)>) {
        self.repeats = entered.repeats;
        if let Some((var, trips)) = counted
            && trips.hi <= MOST_SHORT_TRIPS
            && self.loops == entered.loops
        {
            self.short.push(var);
        }
    }

    pub(super) fn finish(mut self, arguments: Arguments<'_>, members: &[MemberLen]) -> CheckSet {
        for size in self.sizes_of_short_loops() {
            let value = match size {
                Size::Param(param) => Some(arguments.params[param].as_i128()),
                Size::Len { sequence, axis: 0 } => Some(arguments.lens[sequence].into()),
                Size::Len { sequence, axis } => {
                    MemberLen::find(members, sequence, axis).map(i128::from)
                }
            };
            if let Some(value @ 0..=MOST_SMALL_SIZE) = value {
                self.proved.insert_size(size, value as u8);
            }
        }
        for (check, _) in (0..).map(MessageId).zip(self.reached).filter(|(_, reached)| !reached) {
            self.proved.insert_unreached(check);
        }
        for ((var, range), &wanted) in (0..).map(Var).zip(self.ranges).zip(&self.outline.widths) {
            match wanted {
                Wanted::Nothing => {}
                _ if range.is_empty() => self.proved.insert_unset(var),
                _ if range.is_within(NARROW) => {
                    self.proved.insert_narrow(var, wanted == Wanted::Natural && range.lo >= 0)
                }
                _ => {}
            }
        }
        self.proved.with_work(self.work)
    }

    fn sizes_of_short_loops(&mut self) -> Vec<Size> {
        if self.short.is_empty() {
            return Vec::new();
        }
        let mut bounds_one = vec![false; self.ranges.len()];
        while let Some(var) = self.short.pop() {
            if !std::mem::replace(&mut bounds_one[var.index()], true) {
                self.short.extend(&self.outline.sources[var.index()]);
            }
        }
        let sizes = self.outline.sizes.iter().filter(|(var, _)| bounds_one[var.index()]);
        sizes.map(|&(_, size)| size).collect()
    }
}
