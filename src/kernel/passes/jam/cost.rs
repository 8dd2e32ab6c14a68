//! Estimates what a tile saves, and what it needs.

use super::Tiling;
use super::variance::{Levels, Variance};
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Binary, Home, Kernel, Math, Op, Stmt};

/// The trips of a loop whose bounds are not constants.
const USUAL_TRIPS: f64 = 64.0;

/// What a division or a transcendental function counts as, where an addition is 1.
const SLOW_OPERATION: f64 = 16.0;

/// With more operations than this for each load, it is not the loads that take the time.
const MOST_OPERATIONS_A_LOAD: f64 = 16.0;

/// The 32-bit registers that a tile's values may take. A GPU has up to 255 for a work-item.
const MOST_REGISTERS: f64 = 128.0;

/// Bounds the time that the driver takes to compile a tile.
const MOST_STATEMENTS: f64 = 2000.0;

/// Every OpenCL 1.2 device has 32 KiB of local memory. A group's reductions may need up to 12 of them.
const MOST_LOCAL_BYTES: [f64; 2] = [30.0 * 1024.0, 18.0 * 1024.0];

/// Amounts, each of which a tile has once for each copy along some levels.
#[derive(Default)]
struct Tally(Vec<(Levels, f64)>);

impl Tally {
    fn in_tile(&self, Tiling(factors): Tiling) -> f64 {
        let copies = |levels| -> u64 {
            factors.iter().filter(|factor| factor.is_in(levels)).map(|f| f.copies).product()
        };
        self.0.iter().map(|&(levels, amount)| amount * copies(levels) as f64).sum()
    }

    fn in_iteration(&self) -> f64 {
        self.0.iter().map(|&(_, amount)| amount).sum()
    }
}

#[derive(Default)]
pub(super) struct Cost {
    /// Those in loops, by how often they run. So are `operations`.
    loads: Tally,
    operations: f64,
    statements: Tally,
    /// For each loop, the registers that are in use across it.
    registers: Vec<Tally>,
}

impl Cost {
    pub(super) fn of(kernel: &Kernel, variance: &Variance) -> Self {
        let mut cost = Self::default();
        cost.add(kernel, variance, &kernel.body, 0, 1.0);
        cost
    }

    /// The loads of a tile, as a share of those that its iterations make one by one.
    pub(super) fn share(&self, tiling: Tiling) -> f64 {
        self.loads.in_tile(tiling) / tiling.copies() as f64 / self.loads.in_iteration()
    }

    /// Whether the loads matter, and a tile of several iterations saves half of them and fits.
    pub(super) fn pays(&self, tiling: Tiling) -> bool {
        let tile_pays = self.share(tiling) <= 0.5
            && self.statements.in_tile(tiling) <= MOST_STATEMENTS
            && self.registers.iter().all(|tally| tally.in_tile(tiling) <= MOST_REGISTERS);
        self.operations < MOST_OPERATIONS_A_LOAD * self.loads.in_iteration()
            && (tile_pays || tiling.copies() == 1)
    }

    fn add(
        &mut self,
        kernel: &Kernel,
        variance: &Variance,
        block: &[Stmt],
        path: Levels,
        runs: f64,
    ) {
        for stmt in block {
            let levels = path | variance.operands(stmt);
            self.statements.0.push((levels, 1.0));
            match stmt {
                _ if runs <= 1.0 => {}
                Stmt::Set(_, Op::Load { array, .. }) | Stmt::Store { array, .. }
                    if !matches!(kernel.arrays[array.index()].home, Home::Private { .. }) =>
                {
                    self.loads.0.push((levels, runs))
                }
                Stmt::Set(_, op) => self.operations += runs * operations(op),
                _ => {}
            }
            let trips = match stmt.constant_trips() {
                Some(trips) => trips as f64,
                None if stmt.is_loop() => USUAL_TRIPS,
                None => 1.0,
            };
            for inner in stmt.blocks() {
                self.add(kernel, variance, inner, path | variance.control(stmt), runs * trips);
                self.registers.extend((trips > 1.0).then(|| registers(kernel, variance, inner)));
            }
        }
    }
}

/// Whether a tile's copies of a staged kernel's group arrays do.
pub(super) fn fits_local_memory(kernel: &Kernel, variance: &Variance, tiling: Tiling) -> bool {
    let arrays = kernel.arrays.iter().zip(&variance.arrays).filter_map(|(array, &levels)| {
        let Home::Group { extents: [rows, columns] } = array.home else { return None };
        Some((levels, (rows * columns) as f64 * array.ty.bytes() as f64))
    });
    let most = MOST_LOCAL_BYTES[usize::from(!kernel.reductions.is_empty())];
    Tally(arrays.collect()).in_tile(tiling) <= most
}

fn operations(op: &Op) -> f64 {
    match op {
        Op::Copy(_) => 0.0,
        Op::Math(Math::Abs | Math::InverseSqrt, _) => 1.0,
        Op::Math(..) | Op::Binary(Binary::Div | Binary::Rem, ..) => SLOW_OPERATION,
        _ => 1.0,
    }
}

/// Those of the private arrays, and of the variables that a loop's `body` reads and that outlive a trip.
fn registers(kernel: &Kernel, variance: &Variance, body: &[Stmt]) -> Tally {
    let Effects { reads, sets, .. } = Effects::of(body, kernel);
    let words = |bytes: usize| bytes.div_ceil(4) as f64;
    let lasting =
        reads.iter().filter(|&&v| !sets.contains(&v) || !variance.temporaries.contains(v));
    let vars = lasting.map(|v| (variance.vars[v.index()], words(kernel.vars[v.index()].bytes())));
    let arrays = kernel.arrays.iter().zip(&variance.arrays).filter_map(|(array, &levels)| {
        let Home::Private { extents } = &array.home else { return None };
        let len: f64 = extents.iter().map(|&extent| extent as f64).product();
        Some((levels, len * words(array.ty.bytes())))
    });
    Tally(vars.chain(arrays).collect())
}
