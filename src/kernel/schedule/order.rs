//! The order in which a device nests the collapsed loops, which need not be the user's.

use super::motion::{self, Access, Step};
use crate::kernel::ir::{Kernel, Stmt};
use crate::kernel::layout::Form;
use smallvec::SmallVec;
use std::cmp::Reverse;

/// From this many elements on, a step takes each access to a cache line of its own.
const LINE_ELEMENTS: u64 = 8;

/// What an inner loop multiplies the cost of an access by, as a guess at its trips.
const INNER_TRIPS: u64 = 8;

/// The loops by their levels in the source, outermost first. The last goes on neighbouring lanes, or
/// is innermost in a CPU's runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Order(SmallVec<[usize; 4]>);

impl Order {
    /// The user's.
    pub(crate) fn written(kernel: &Kernel) -> Self {
        Self((0..kernel.counters.len()).collect())
    }

    /// The loops along which the accesses move least go inside, and equals keep their order. So do
    /// all those of a nest whose tiles the user has shaped, or that prints.
    pub(crate) fn of(kernel: &Kernel, forms: &[Vec<Form>]) -> Self {
        let mut order = Self::written(kernel);
        if is_free(kernel) {
            let accesses = motion::accesses(kernel, forms);
            order.0.sort_by_cached_key(|&level| Reverse(cost(&accesses, level)));
        }
        order
    }

    pub(crate) fn levels(&self) -> &[usize] {
        &self.0
    }

    pub(crate) fn is_written(&self) -> bool {
        self.0.is_sorted()
    }

    /// `trips`, which has one count for each level, in this order.
    pub(crate) fn arrange(&self, trips: &[u64]) -> SmallVec<[u64; 4]> {
        self.0.iter().map(|&level| trips[level]).collect()
    }
}

fn is_free(kernel: &Kernel) -> bool {
    let prints = kernel.any(|stmt| matches!(stmt, Stmt::Print { .. }));
    kernel.counters.len() > 1 && kernel.options.tiled == 0 && !prints
}

/// The memory traffic of neighbouring iterations of one loop, and then how far apart they are.
fn cost(accesses: &[Access], level: usize) -> (u64, u64) {
    accesses.iter().fold((0, 0), |(traffic, spread), access| {
        // A scattered store is the dearer, since its line is read as well.
        let weight = INNER_TRIPS.pow(access.depth.min(3)) << u32::from(access.stores);
        let distance = match access.steps[level] {
            Step::By(elements) => elements.max(1),
            Step::Param(_) => 1 << 10,
            Step::Far => 1 << 20,
        };
        let spread = spread + weight * u64::from(distance.ilog2());
        (traffic + weight * distance.min(LINE_ELEMENTS), spread)
    })
}
