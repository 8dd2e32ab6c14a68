//! The sparse product of the `nas_cg` example, on the matrix of class B.

#[path = "../../examples/nas_cg"]
#[allow(dead_code)]
pub mod example {
    pub mod class;
    pub mod generate;
    pub mod matrix;
    pub mod solve;
}

use crate::peer::CUDA;
use crate::table::{Amount, Contender, Entry, Table, digest};
use crate::{Options, Result, Section};
use acc::Resident;
use example::class::{CLASSES, Class};
use example::matrix::Matrix;

const B: Class = CLASSES[3];

pub const SECTION: Section =
    Section { name: "spmv", unit: "rows", default_size: B.order, needs_opencl: true, run };

/// Products that are queued before each wait, so that the wait is a small part of the time.
const PRODUCTS: usize = 20;

/// In place of the matrix's own values, whose sums would depend on their order.
fn value(k: usize) -> f64 {
    (k % 251) as f64
}

fn x(column: usize) -> f64 {
    (column % 127) as f64
}

fn run(options: &Options, n: usize) -> Result<()> {
    if n <= B.elements {
        return Err(format!("the matrix needs more than {} rows", B.elements).into());
    }
    let mut matrix = example::generate::generate(&Class { order: n, ..B });
    let elements = matrix.values.len();
    matrix.values = (0..elements).map(value).collect();
    println!("{elements} elements, on {}.\n", acc::current_device()?);
    let expected = digest(n, |row| {
        let row = matrix.starts[row] as usize..matrix.starts[row + 1] as usize;
        row.map(|k| value(k) * x(matrix.columns[k] as usize)).sum()
    });

    let pattern = matrix.starts.iter().chain(&matrix.columns).flat_map(|k| k.to_ne_bytes());
    let peer =
        CUDA.start_with(options, "spmv", &[n, elements, PRODUCTS], &pattern.collect::<Vec<_>>());
    let ours = Acc {
        matrix: acc::enter_data_copyin(matrix).map_err(acc::Error::from)?,
        x: acc::enter_data_copyin((0..n).map(x).collect::<Vec<_>>())?,
        y: acc::enter_data_copyin(vec![0.0; n])?,
    };
    let bytes = elements * (size_of::<f64>() + size_of::<u32>()) + n * 20;
    let mut table = Table::new(options, vec![Entry::new("acc", ours), peer]);
    table.row("spmv", Amount::Bytes(PRODUCTS * bytes), expected)
}

struct Acc {
    matrix: Resident<Matrix>,
    x: Resident<Vec<f64>>,
    y: Resident<Vec<f64>>,
}

impl Contender for Acc {
    fn run(&mut self, _: &str) -> Result<()> {
        for _ in 0..PRODUCTS {
            self.matrix.multiply(&self.x, &mut self.y)?;
        }
        Ok(acc::wait_all()?)
    }

    fn digest(&mut self, _: &str) -> Result<u64> {
        let y = &mut self.y[..];
        acc::update_self(y)?;
        Ok(digest(y.len(), |row| y[row]))
    }
}
