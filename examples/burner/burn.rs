//! Integrates every cell at once.

use super::corrector::System;
use super::stepper::Stepper;

/// Advances the cells to each of `times` in turn, and returns how many have failed.
///
/// The steppers go to the device once, with all that they own, and come back at the end.
pub fn burn<S: System + acc::DeepCopy + Sync>(
    system: &S,
    cells: &mut [Stepper],
    times: &[f64],
    mut on_reaching: impl FnMut(f64),
) -> acc::Result<usize> {
    acc::data(|r| r.copy(cells)).run(|(cells,)| {
        let mut failures = 0;
        for &t in times {
            failures = 0;
            acc::parallel_loop!(gang, vector, present(cells), reduction(+: failures),
                for cell in cells.iter_mut() {
                    if cell.advance(system, t).is_err() {
                        failures += 1;
                    }
                }
            )?;
            on_reaching(t);
        }
        Ok(failures)
    })
}
