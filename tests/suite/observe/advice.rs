//! Each piece of advice, with a program that earns it beside one that does not.

use super::{add, use_first_device};
use crate::support::{assert_has, first_device, has_memory, is_opencl, isolated};
use acc::{Queue, Result};

const STEPS: usize = 30;
const N: usize = 600;

/// The advice for a program, whose corrected form must earn none.
#[track_caller]
fn advice(choose: fn(), program: impl Fn(bool) -> Result<()>) -> String {
    let [faulty, corrected] = [("no", false), ("yes", true)].map(|(name, is_corrected)| {
        let run = || {
            choose();
            program(is_corrected).unwrap();
        };
        isolated(&[("ACC_PROFILE", "1"), ("CORRECTED", name)], run).1
    });
    assert!(corrected.contains("total") && !corrected.contains("advice: "), "{corrected}");
    faulty.split_once("advice: ").map_or(String::new(), |(_, advice)| advice.to_owned())
}

/// It gives the same advice as any other device, and has nothing to build.
fn use_host() {
    acc::set_device(&acc::Device::host());
}

fn data() -> (Vec<f64>, Vec<f64>) {
    ((0..N).map(|i| i as f64).collect(), vec![0.0; N])
}

fn steps(y: &mut [f64], x: &[f64]) -> Result<()> {
    (0..STEPS).for_each(|_| add(y, x, Queue::SYNC));
    Ok(())
}

#[test]
fn implicit_copies_get_the_region_that_would_keep_them() {
    let advice = advice(use_first_device, |is_corrected| {
        let (x, mut y) = data();
        acc::data(|r| r.copyin(&x).copy(&mut y).when(is_corrected)).run(|(x, y)| steps(y, x))
    });
    assert_has(&advice, &[super::ADD_LINE, "are copied implicitly on each of 30 launches"]);
    assert_has(&advice, &["`x`", "`y`", ".copyin(&x)", ".copy(&mut y)"]);
    assert_eq!(advice.contains("moves 432000 B"), has_memory(&first_device()), "{advice}");
}

#[test]
fn both_arrays_of_a_stencil_that_swaps_them() {
    let advice = advice(use_host, |is_corrected| {
        let (mut u, mut next) = data();
        acc::data(|r| r.copy(&mut u).copy(&mut next).when(is_corrected)).run(|(mut u, mut next)| {
            for _ in 0..STEPS {
                acc::parallel_loop!(for i in 1..N - 1 {
                    next[i] = u[i - 1] + u[i + 1];
                })?;
                std::mem::swap(&mut u, &mut next);
            }
            Ok(())
        })
    });
    assert_has(&advice, &["are copied implicitly", ".copy(&mut u)", ".copy(&mut next)"]);
}

#[test]
fn data_that_another_line_copied_first_is_counted_once_for_each_launch() {
    let advice = advice(use_host, |is_corrected| {
        let (x, mut y) = data();
        acc::data(|r| r.copyin(&x).copy(&mut y).when(is_corrected)).run(|(x, y)| {
            acc::parallel_loop!(for i in 0..N {
                y[i] = x[i];
            })?;
            steps(y, x)
        })
    });
    assert_has(&advice, &["are copied implicitly on each of 30 launches"]);
}

#[test]
fn a_loops_own_clauses_in_a_time_loop() {
    let advice = advice(use_host, |is_corrected| {
        let (x, mut y) = data();
        acc::data(|r| r.copyin(&x).copyout(&mut y).when(is_corrected)).run(|(x, y)| {
            (0..STEPS).try_for_each(|_| {
                acc::parallel_loop!(
                    copyin(x),
                    copyout(y),
                    for i in 0..N {
                        y[i] = x[i];
                    }
                )
            })
        })
    });
    assert_has(&advice, &["own clauses on each of 30", "r.copyin(&x).copyout(&mut y))"]);
}

#[test]
fn data_that_is_new_each_time_has_to_be_copied() {
    let advice = advice(use_host, |is_corrected| {
        let ((mut x, mut y), table) = (data(), vec![2.0; N]);
        acc::data(|r| r.copyin(&table).when(is_corrected)).run(|(table,)| {
            (0..STEPS).try_for_each(|_| {
                x.iter_mut().for_each(|x| *x += 1.0);
                acc::parallel_loop!(for i in 0..N {
                    y[i] = table[i] * x[i];
                })
            })
        })
    });
    assert_has(&advice, &["`table` is copied implicitly", "r.copyin(&table))"]);
}

#[test]
fn a_region_or_a_resident_in_a_time_loop() {
    let advice = advice(use_host, |is_corrected| {
        let ((x, mut y), (_, mut z)) = (data(), data());
        let (outer, inner) = if is_corrected { (1, STEPS) } else { (STEPS, 1) };
        for _ in 0..outer {
            let mut resident = acc::enter_data_copyin(z)?;
            acc::data(|r| r.copyin(&x).copy(&mut y)).run(|(x, y)| {
                (0..inner)
                    .for_each(|_| [&mut *y, &mut *resident].into_iter().for_each(|y| add(y, x, 1)));
                Ok(())
            })?;
            z = resident.exit_copyout()?;
        }
        Ok(())
    });
    assert_has(&advice, &["region is entered 30 times", "clause 1 and `[f64]` of clause 2"]);
    assert_has(&advice, &["data is entered 30 times", "make the `Resident` once"]);
}

#[test]
fn whole_updates_at_every_step() {
    let advice = advice(use_host, |is_corrected| {
        let (x, y) = data();
        let (mut x, mut y) = (acc::enter_data_copyin(x)?, acc::enter_data_copyin(y)?);
        let part = if is_corrected { 1 } else { N };
        for step in 0..10 * STEPS {
            x[0] += 1.0;
            acc::update_device(&x[..part])?;
            add(&mut y, &x, Queue::SYNC);
            acc::update_self(&mut y[..part])?;
            if step % 10 == 0 {
                acc::update_self(&mut y)?;
            }
        }
        Ok(())
    });
    assert_has(&advice, &["is sent to the device 300 times", "is brought to the host 300 times"]);
    assert_eq!(advice.matches("help:").count(), 2, "{advice}");
}

#[test]
fn many_tiny_launches() {
    let advice = advice(use_host, |is_corrected| {
        let (x, y) = data();
        let (x, mut y) = (acc::enter_data_copyin(x)?, acc::enter_data_copyin(y)?);
        for _ in 0..1000 {
            // The boundary of a large loop is no fault.
            add(&mut y[..4], &x[..4], Queue::SYNC);
            if is_corrected {
                add(&mut y, &x, Queue::SYNC);
            }
        }
        Ok(())
    });
    assert_has(&advice, &["1000 launches have 4 iterations", "collapse"]);
}

#[test]
fn a_loop_that_runs_in_sequence() {
    let advice = advice(use_host, |is_corrected| {
        let (mut x, mut y) = (vec![1_u32; 20_000], vec![1_u32; 20_000]);
        let n = x.len();
        acc::kernels!({
            for _ in 0..STEPS {
                for i in 1..n {
                    y[i] = x[i - 1] / 2;
                }
                for i in 1..n {
                    x[i] = y[i - 1] / 2;
                }
            }
        })?;
        match is_corrected {
            true => acc::parallel_loop!(
                seq,
                for i in 1..n {
                    x[i] = x[i - 1] / 2;
                }
            ),
            false => acc::parallel_loop!(
                auto,
                for i in 1..n {
                    x[i] = x[i - 1] / 2;
                }
            ),
        }
    });
    assert_has(&advice, &["a loop runs in sequence: ", "`x`", "`seq`"]);
    assert_eq!(advice.matches("help:").count(), 1, "{advice}");
}

#[acc::routine]
fn halve(all: &mut [u32], at: usize) {
    all[at] /= 2;
}

#[test]
fn a_loop_that_runs_on_one_thread() {
    let advice = advice(use_host, |is_corrected| {
        let mut x = vec![8_u32; 20_000];
        match is_corrected {
            true => acc::parallel_loop!(for i in 0..20_000 {
                halve(&mut x[i..i + 1], 0);
            }),
            false => acc::parallel_loop!(for i in 0..20_000 {
                halve(&mut x, i);
            }),
        }
    });
    assert_has(&advice, &["one of the host's threads"]);
}

#[test]
fn a_program_that_is_built_again_and_again() {
    let advice = advice(use_first_device, |is_corrected| {
        add(&mut [0.0], &[1.0], Queue::SYNC);
        let builds = if is_corrected { 1 } else { 4 };
        for _ in (0..builds).filter(|_| is_opencl(&first_device())) {
            acc::opencl::Program::build("kernel void nothing() {}")?;
        }
        Ok(())
    });
    assert_eq!(advice.contains("3 of 4 builds"), is_opencl(&first_device()), "{advice}");
}
