//! The Jacobi and NAS CG examples from start to finish, transfers included, beside GCC's OpenACC.

#[path = "../../examples/jacobi.rs"]
#[allow(dead_code)]
pub mod jacobi;

use crate::peer::OPENACC;
use crate::spmv::example::class::{CLASSES, Class};
use crate::spmv::example::{generate::generate, matrix::Matrix, solve::inverse_iteration};
use crate::stencil::in_both_forms;
use crate::table::{Amount, Contender, Entry, Table, digest};
use crate::{Options, Result, Section};
use jacobi::SWEEPS;

pub const SECTION: Section = Section {
    name: "solve",
    unit: "points on a side of Jacobi's grid",
    default_size: 4096,
    needs_opencl: true,
    run,
};

/// A peer takes seconds for each.
const MOST_ROUNDS: usize = 1;

fn run(options: &Options, n: usize) -> Result<()> {
    println!("{SWEEPS} sweeps, on {}.\n", acc::current_device()?);
    // Nothing travels more than a point in a sweep, so a larger grid has the same largest changes.
    let mut on_host = Jacobi { n: n.min(2 * SWEEPS + 3), changes: Vec::new() };
    acc::with_device(&acc::Device::host(), || on_host.run(""))?;
    let mut entries = vec![Entry::new("acc", Jacobi { n, changes: Vec::new() })];
    entries.extend(in_both_forms(options, "jacobi", &[n, SWEEPS]));
    let mut table = Table::new(options, entries).with_at_most(MOST_ROUNDS);
    table.row("jacobi", Amount::Times(1), on_host.digest("")?)?;
    drop(table);

    // A smaller grid asks for a quick run.
    let class = if n < SECTION.default_size { CLASSES[0] } else { CLASSES[3] };
    println!("\nNAS CG, class {}.\n", class.name);
    let matrix = generate(&class);
    let mut data: Vec<_> = [class.shift, class.zeta].map(f64::to_ne_bytes).concat();
    data.extend(matrix.starts.iter().chain(&matrix.columns).flat_map(|k| k.to_ne_bytes()));
    data.extend(matrix.values.iter().flat_map(|value| value.to_ne_bytes()));
    let sizes = [class.order, matrix.values.len(), class.steps];
    let peer = OPENACC.start_with(options, "nas_cg", &sizes, &data);
    let entries = vec![Entry::new("acc", NasCg { class, matrix, verified: false }), peer];
    Table::new(options, entries).with_at_most(MOST_ROUNDS).row("cg", Amount::Times(1), true.into())
}

struct Jacobi {
    n: usize,
    changes: Vec<f64>,
}

impl Contender for Jacobi {
    fn run(&mut self, _: &str) -> Result<()> {
        self.changes.clear();
        Ok(jacobi::solve(self.n, SWEEPS, |_, change| self.changes.push(change))?)
    }

    fn digest(&mut self, _: &str) -> Result<u64> {
        Ok(digest(self.changes.len(), |k| self.changes[k]))
    }
}

struct NasCg {
    class: Class,
    matrix: Matrix,
    verified: bool,
}

impl Contender for NasCg {
    fn run(&mut self, _: &str) -> Result<()> {
        let estimates = inverse_iteration(&self.matrix, &self.class)?;
        self.verified = estimates.last().is_some_and(|last| self.class.verifies(last.zeta));
        Ok(())
    }

    /// Its sums are rounded, so all that is compared is whether it gives the published result.
    fn digest(&mut self, _: &str) -> Result<u64> {
        Ok(self.verified.into())
    }
}
