//! Unroll-and-jam: a work-item runs a tile of iterations through their inner loops together, and
//! loads once what they share. So may a work-group. Each iteration keeps its own order of operations.
//!
//! The result is a kernel whose iterations are the tiles. `design/jam.md` has more.

mod copies;
mod cost;
mod counted;
mod flatten;
mod stage;
mod tiling;
mod variance;

pub(crate) use tiling::{Factor, Tiling};

use super::{Setting, given, locals, registers};
use crate::kernel::ir::{CheckSet, Kernel, Stmt};
use crate::kernel::layout::Form;
use crate::kernel::passes::simplify::simplify;
use crate::kernel::schedule::Schedule;
use crate::kernel::schedule::order::Order;
use cost::Cost;
use stage::Staged;
use variance::{Levels, STORED, Variance};

/// The rows and columns of each work-group that may stage, with the copies along each, the best first.
const STAGED: [([u64; 2], &[[u64; 2]]); 2] = [([8, 16], &[[4, 4], [2, 2]]), ([1, 128], &[[1, 1]])];

/// The copies along an outer loop and an inner one, where nothing is staged.
const UNSTAGED: [[u64; 2]; 6] = [[4, 4], [2, 2], [4, 1], [1, 4], [2, 1], [1, 2]];

/// Such a tile lies along the innermost few loops of the device's order.
const MOST_LEVELS: usize = 3;

/// The ways in which a kernel is worth jamming.
#[derive(Debug)]
pub(crate) struct Plan {
    /// Without its checks and guards, and with its counters in `order`.
    kernel: Kernel,
    /// Those. A launch must have proved them all, since a tile could not tell its earliest fault.
    pub(crate) omitted: CheckSet,
    pub(crate) order: Order,
    /// The best first. Each that a launch uses costs a build.
    pub(crate) tilings: Vec<Tiling>,
    /// The levels along which copies would not be right.
    barred: Levels,
    /// Those of the user's kernel.
    statements: u64,
    /// Whether a `while` loop counts. A launch does not know its trips, so it is taken to be long.
    counts_while: bool,
}

/// A kernel whose iterations are tiles. It has no checks.
///
/// After the original's parameters it takes the start and the length of each `fenced` sequence's
/// footprint, and then what [`Tiling::divide`] gives.
#[derive(Debug)]
pub(crate) struct Tiled {
    pub(crate) kernel: Kernel,
    pub(crate) fenced: Vec<usize>,
}

impl Plan {
    /// `None` if there is none.
    pub(crate) fn of(kernel: &Kernel, forms: &[Vec<Form>]) -> Option<Self> {
        // Which programs have fixed forms depends on their order, and a reduction's order must not.
        let loose = |&form| if let Form::Fixed { .. } = form { Form::Strided } else { form };
        let forms: Vec<_> = forms.iter().map(|axes| axes.iter().map(loose).collect()).collect();
        let mut plan = Self::without_tilings(kernel, &forms)?;
        let cost = Cost::of(&plan.kernel, &Variance::of(&plan.kernel));
        let mut tilings = [plan.staged_tilings(), plan.unstaged_tilings(&cost)].concat();
        tilings.retain(|&tiling| plan.allows(tiling) && cost.pays(tiling));
        plan.tilings = tilings;
        (!plan.tilings.is_empty()).then_some(plan)
    }

    /// `None` if the kernel has no inner loop, or has anything that copies could not share.
    pub(crate) fn without_tilings(kernel: &Kernel, forms: &[Vec<Form>]) -> Option<Self> {
        let is_refused = !kernel.may_regroup() || kernel.counters.len() >= STORED.ilog2() as usize;
        if is_refused || !kernel.any(Stmt::is_loop) || !registers::is_plain(kernel) {
            return None;
        }
        let (mut omitted, statements) = (CheckSet::default(), kernel.size() as u64);
        kernel.visit(|stmt| {
            if let Stmt::Check { message, .. } = *stmt {
                omitted.insert(message);
            }
        });
        kernel.guarded().for_each(|array| omitted.insert_guard(array));
        let mut kernel = kernel.clone();
        let setting = Setting { omitted: &omitted, forms, schedule: Schedule::Lanes };
        given::apply(&mut kernel, setting);
        simplify(&mut kernel);
        let counts_while = counted::apply(&mut kernel);
        simplify(&mut kernel);
        locals::apply(&mut kernel, setting);
        if !registers::is_plain(&kernel) {
            return None;
        }
        registers::apply(&mut kernel, &omitted);
        let order = Order::of(&kernel, forms);
        kernel.counters = order.levels().iter().map(|&level| kernel.counters[level]).collect();
        kernel.options.independent = false;
        let barred = Variance::of(&kernel).unjammable(&kernel);
        Some(Self { kernel, omitted, order, tilings: Vec::new(), barred, statements, counts_while })
    }

    /// The positions of the tilings that suit a launch, the best first. It runs `work` statements.
    pub(crate) fn suitable(
        &self,
        trips: &[u64],
        work: u64,
        compute_units: u64,
    ) -> impl Iterator<Item = usize> {
        let work = if self.counts_while { u64::MAX } else { work };
        let repeats = work / self.statements / trips.iter().product::<u64>();
        let trips = self.order.arrange(trips);
        (0..self.tilings.len())
            .filter(move |&n| self.tilings[n].suits(&trips, repeats, compute_units))
    }

    /// Whether the tiling would be right, whatever it saves.
    pub(crate) fn allows(&self, tiling: Tiling) -> bool {
        !tiling.0.iter().any(|factor| factor.is_in(self.barred))
    }

    fn staged_tilings(&self) -> Vec<Tiling> {
        let (last, mut tilings) = (self.kernel.counters.len() - 1, Vec::new());
        for (lanes, sizes) in STAGED {
            let Some(rows) = last.checked_sub(usize::from(lanes[0] > 1)) else { continue };
            let tiling = |copies: &[u64; 2]| {
                let factor = |level, n: usize| Factor { level, copies: copies[n], lanes: lanes[n] };
                Tiling([factor(rows, 0), factor(last, 1)])
            };
            let Some(Staged { kernel, .. }) = self.stage(tiling(&[1, 1])) else { continue };
            let variance = Variance::of(&kernel);
            let fits = |&tiling: &Tiling| cost::fits_local_memory(&kernel, &variance, tiling);
            tilings.extend(sizes.iter().map(tiling).filter(fits));
        }
        tilings
    }

    fn unstaged_tilings(&self, cost: &Cost) -> Vec<Tiling> {
        let count = self.kernel.counters.len();
        let levels = || (count.saturating_sub(MOST_LEVELS)..count).rev();
        let pairs =
            || levels().flat_map(|b| levels().filter(move |&a| a <= b).map(move |a| [a, b]));
        let tilings = UNSTAGED.into_iter().flat_map(|copies| {
            let factor = move |level, n: usize| Factor { level, copies: copies[n], lanes: 1 };
            let pairs = pairs().filter(move |[a, b]| (a == b) == copies.contains(&1));
            pairs.map(move |[a, b]| Tiling([factor(a, 0), factor(b, 1)]))
        });
        let mut tilings: Vec<_> = tilings.collect();
        tilings.sort_by(|&a, &b| cost.share(a).total_cmp(&cost.share(b)));
        tilings
    }

    fn stage(&self, tiling: Tiling) -> Option<Staged> {
        let side = |Factor { level, lanes, .. }| (Levels::from(lanes > 1) << level, lanes);
        tiling.stages().then(|| stage::stage(&self.kernel, tiling.0.map(side)))?
    }

    pub(crate) fn tiled(&self, tiling: Tiling) -> Tiled {
        let (mut kernel, lane, fenced) = match self.stage(tiling) {
            Some(Staged { kernel, lane, fenced }) => (kernel, Some(lane), fenced),
            None => (self.kernel.clone(), None, Vec::new()),
        };
        copies::write(&mut kernel, tiling, lane);
        simplify(&mut kernel);
        // A tiled nest keeps the order of its counters.
        kernel.options.tiled = kernel.counters.len().min(2);
        kernel.options.jammed = Some(tiling);
        Tiled { kernel, fenced }
    }
}
