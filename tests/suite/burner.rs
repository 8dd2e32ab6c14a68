//! The burner example, against its published reference and against sequential Rust.

#[path = "../../examples/burner"]
mod example {
    pub mod burn;
    pub mod corrector;
    pub mod history;
    pub mod lu;
    pub mod robertson;
    pub mod stepper;
}

use crate::support::on_each_device;
use example::burn::burn;
use example::lu::{Lu, Singular};
use example::robertson::{OUTPUT_TIMES, Robertson, distance_from_reference, mass};
use example::stepper::{Failure, Stepper};

/// Burns `cells` on each device, and expects the bits that sequential Rust gets.
fn burn_everywhere(network: &Robertson, mut cells: Vec<Stepper>, times: &[f64]) -> Vec<Stepper> {
    let before = cells.clone();
    for cell in &mut cells {
        _ = times.iter().try_for_each(|&t| cell.advance(network, t));
    }
    let results = |cells: &[Stepper]| -> Vec<_> {
        cells.iter().map(|cell| format!("{:?}", (&cell.y, cell.steps, cell.failure))).collect()
    };
    on_each_device(|| {
        let mut actual = before.clone();
        let failures = burn(network, &mut actual, times, drop).unwrap();
        assert_eq!(results(&actual), results(&cells));
        assert_eq!(failures, cells.iter().filter(|cell| cell.failure.is_some()).count());
    });
    cells
}

#[test]
fn it_meets_the_reference() {
    let network = Robertson::load().unwrap();
    let cells = burn_everywhere(&network, vec![network.cell(0), network.cell(1)], &OUTPUT_TIMES);
    assert!(distance_from_reference(&cells[0].y) < 1.0, "{:?}", cells[0].y);
    for (index, cell) in cells.iter().enumerate() {
        assert!((cell.y.iter().sum::<f64>() - mass(index)).abs() < 1e-12);
        // The lower orders would need thousands.
        assert!(cell.failure.is_none() && cell.steps < 600, "{cell:?}");
    }
}

/// There are enough cells for a GPU to interleave them, and few steps, for a simulated one.
#[test]
fn it_counts_the_cells_that_fail() {
    let network = Robertson::load().unwrap();
    let mut cells: Vec<_> = (0..300).map(|index| network.cell(index)).collect();
    cells[77] = Stepper::new(&network, &[1.0, f64::NAN, 0.0], 1e-4, &[1e-8; 3]);
    let cells = burn_everywhere(&network, cells, &[1e-13, 1e-12]);
    let failures = cells.iter().enumerate().filter_map(|(i, cell)| Some((i, cell.failure?)));
    assert!(failures.eq([(77, Failure::NoConvergence)]));
}

#[test]
fn its_solver_pivots() {
    let (mut lu, mut b) = (Lu::new(3), [7.0, 4.0, 14.0]);
    // The matrix is [[0, 2, 1], [1, 0, 1], [2, 0, 4]].
    lu.factor(-1.0, &[-1.0, 2.0, 1.0, 1.0, -1.0, 1.0, 2.0, 0.0, 3.0]).unwrap();
    lu.solve(&mut b);
    assert_eq!(b, [1.0, 2.0, 3.0]);
    assert_eq!(Lu::new(1).factor(0.5, &[2.0]), Err(Singular));
}
