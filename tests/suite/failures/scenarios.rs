//! What a program does with a device, while each OpenCL call fails in turn.

use super::driver::interposed;
use super::sweep::{PLANTED, sweep};
use acc::{Queue, Result};
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Runs `work`. If that succeeds `data` must be `new`, and if not each element is new or as it was.
fn changing<T: Clone + Debug + PartialEq>(
    mut data: Vec<T>,
    new: impl Fn(&T) -> T,
    work: impl FnOnce(&mut Vec<T>) -> Result<()>,
) -> Result<()> {
    let old = data.clone();
    let result = catch_unwind(AssertUnwindSafe(|| work(&mut data)));
    assert_eq!(data.len(), old.len());
    for (now, old) in data.iter().zip(&old) {
        let may_be_old = !matches!(result, Ok(Ok(())));
        assert!(*now == new(old) || (may_be_old && now == old), "{old:?} became {now:?}");
    }
    result.unwrap_or_else(|panic| resume_unwind(panic))
}

/// Runs `work` on `data` as a `Resident`, and takes it back whatever fails.
fn resident<T: acc::DeepCopy>(
    data: &mut Vec<T>,
    work: impl FnOnce(&mut [T]) -> Result<()>,
) -> Result<()> {
    let (mut worked, entered) = (Ok(()), acc::enter_data_copyin(std::mem::take(data)));
    let left = entered.and_then(|mut held| {
        worked = work(&mut held);
        held.exit_copyout()
    });
    let error = left.as_ref().err().map(|error| error.to_string());
    *data = left.unwrap_or_else(|error| error.into_inner());
    // The error and the value cannot both be had.
    worked.map(|()| error.map_or((), |error| panic!("{error}")))
}

fn numbers() -> Vec<u64> {
    (1..=6).collect()
}

fn tripled(x: &u64) -> u64 {
    3 * x
}

/// Its check is never proved, so it needs a log.
fn triple(x: &mut [u64], queue: impl Into<Queue>) -> Result<()> {
    acc::parallel_loop!(async(queue), for x in x.iter_mut() {
        assert!(*x != 0, "planted");
        *x *= 3;
    })
}

#[derive(Clone, Copy, Debug, PartialEq, acc::DeepCopy)]
enum Phase {
    Solid(char),
    Mixed([u32; 2]),
}

#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
struct Cell {
    steps: u64,
    phase: Phase,
    y: Vec<u64>,
    spare: Vec<u64>,
}

fn cells() -> Vec<Cell> {
    let cell =
        |n| Cell { steps: n, phase: Phase::Solid('é'), y: vec![n; n as usize], spare: vec![7] };
    (1..=3).map(cell).collect()
}

#[acc::routine]
fn advance(cell: &mut Cell) {
    cell.steps += 1;
    cell.phase = Phase::Mixed([4, 5]);
    cell.y[0] += 10;
}

fn advanced(cell: &Cell) -> Cell {
    let mut cell = cell.clone();
    advance(&mut cell);
    cell
}

fn advance_all(cells: &mut [Cell]) -> Result<()> {
    acc::parallel_loop!(for cell in cells.iter_mut() {
        advance(cell)
    })
}

#[test]
fn regions_and_implicit_copies() {
    interposed(&[], |driver| {
        let building =
            ["clCreateContext", "clCreateCommandQueue", "clBuildProgram", "clCreateKernel"];
        sweep(driver, &building, || changing(numbers(), tripled, |x| triple(x, Queue::SYNC)));
        let using = ["clCreateBuffer", "clEnqueueWriteBuffer", "clEnqueueNDRangeKernel"];
        sweep(driver, &using, || {
            changing(numbers(), tripled, |x| {
                let mut work = [0_u8; 5];
                acc::data(|r| r.create(&mut work).copy(x)).run(|(_, x)| triple(x, Queue::SYNC))
            })
        });
    });
}

#[test]
fn deep_data_in_guards_that_are_dropped() {
    interposed(&[], |driver| {
        sweep(driver, &["clEnqueueReadBuffer"], || {
            changing(cells(), advanced, |cells| {
                let mut other = numbers();
                let _outer = acc::data_region(|r| r.copy(&mut other))?;
                let mut region = acc::data_region(|r| r.copy(cells))?;
                advance_all(region.vars().0)
            })
        });
    });
}

#[test]
fn a_resident_with_updates_and_copies() {
    interposed(&[], |driver| {
        sweep(driver, &["clEnqueueCopyBuffer", "clEnqueueFillBuffer"], || {
            changing(numbers(), tripled, |x| {
                let mut other = acc::enter_data_create(numbers())?;
                other.iter_mut().for_each(|x| *x *= 3);
                acc::update_device(&other)?;
                resident(x, |x| {
                    acc::copy_present(x, &other)?;
                    acc::update_self(&mut x[..4])?;
                    assert_eq!(x[..4], other[..4]);
                    Ok(())
                })
            })
        });
    });
}

#[test]
fn a_swap_of_members_and_a_pending_deep_download() {
    interposed(&[], |driver| {
        sweep(driver, &["clEnqueueCopyBuffer", "clEnqueueMarkerWithWaitList"], || {
            let mut held = acc::enter_data_copyin(cells())?;
            let [a, b, _] = &mut held[..] else { unreachable!() };
            std::mem::swap(&mut a.y, &mut b.spare);
            changing(held.to_vec(), advanced, |seen| {
                let advanced = advance_all(&mut held);
                let pending =
                    advanced.and_then(|()| acc::update_self_async(&held[..], Queue::SYNC));
                let delivered = pending.and_then(|pending| pending.wait(&mut held[..]));
                *seen = held.to_vec();
                delivered
            })
        });
    });
}

#[test]
fn reductions_and_scratch() {
    static WEIGHTS: [u64; 3000] = [2; 3000];
    interposed(&[], |driver| {
        sweep(driver, &["clSetKernelArg", "clGetKernelWorkGroupInfo"], || {
            let (x, mut sum, mut bins, mut work) = (numbers(), 100, vec![1; 20], vec![0; 3]);
            let result = acc::parallel_loop!(
                reduction(+: sum, bins), private(work), num_gangs(2), vector_length(2),
                for &x in x.iter() {
                    work.fill(x * WEIGHTS[x as usize]);
                    sum += work[2];
                    bins[x as usize % 2] += work[1];
                }
            );
            let expected = if result.is_ok() { (142, [25, 19]) } else { (100, [1, 1]) };
            assert_eq!((sum, [bins[0], bins[1]]), expected);
            result
        });
    });
}

#[test]
fn a_loop_that_faults() {
    interposed(&[], |driver| {
        sweep(driver, &["clEnqueueReadBuffer"], || {
            let mut x = vec![1, 0, 2];
            let run = || acc::data(|r| r.copy(&mut x)).run(|(x,)| triple(x, Queue::SYNC));
            match catch_unwind(AssertUnwindSafe(run)) {
                Ok(result) => Err(result.expect_err("the fault is not lost")),
                Err(panic) => {
                    let text = panic.downcast_ref::<String>().map(String::as_str);
                    assert_eq!(text.or(panic.downcast_ref().copied()), Some(PLANTED));
                    Ok(())
                }
            }
        });
    });
}

#[test]
fn queues_with_an_upload_and_a_download() {
    interposed(&[], |driver| {
        let wanted =
            ["clEnqueueMapBuffer", "clEnqueueBarrierWithWaitList", "clWaitForEvents", "clFlush"];
        sweep(driver, &wanted, || {
            // Enough for an upload to go through pinned memory.
            let mut held = acc::enter_data_create(vec![1; 9000])?;
            changing(held[..6].to_vec(), tripled, |seen| {
                acc::update_device_async(&held[..], 1)?;
                triple(&mut held[..6], 2)?;
                let delivered = acc::update_self_async(&held[..6], 1)?.wait(&mut held[..6]);
                *seen = held[..6].to_vec();
                delivered
            })?;
            acc::wait_async(1, 2)?;
            acc::wait(2)
        });
    });
}

#[test]
fn polling_a_device_that_has_stopped_answering_comes_to_an_end() {
    interposed(&[], |driver| {
        let held = acc::enter_data_create(numbers()).unwrap();
        acc::update_device_async(&held[..], 1).unwrap();
        driver.is_slow.set(1);
        acc::update_device_async(&held[..], 1).unwrap();
        assert!(!acc::async_test(1));
        driver.status.set(-5);
        driver.fail_to.set(u64::MAX);
        assert!(acc::async_test(1) && acc::async_test_all());
        assert_eq!(acc::wait_any([1]).unwrap_err().kind(), acc::ErrorKind::Driver);
    });
}

#[test]
fn init_a_hand_written_kernel_and_shutdown() {
    const SOURCE: &str = "kernel void triple(global ulong *x) { x[get_global_id(0)] *= 3; }";
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/failures-cache");
    let settings = [("ACC_CACHE", "1"), ("ACC_CACHE_DIR", folder), ("ACC_PROFILE", "1")];
    interposed(&settings, |driver| {
        let wanted =
            ["clReleaseContext", "clReleaseProgram", "clRetainMemObject", "clGetKernelInfo"];
        sweep(driver, &wanted, || {
            acc::init()?;
            let kernel = acc::opencl::Program::build(SOURCE)?.kernel("triple")?;
            changing(numbers(), tripled, |x| {
                resident(x, |x| {
                    acc::host_data(&*x, |_, lent| assert_eq!(lent.len(), 6))?;
                    // SAFETY: each work-item has its own element.
                    unsafe { kernel.call([x.len()]).writes(x).launch() }
                })
            })?;
            acc::shutdown()
        });
    });
}
