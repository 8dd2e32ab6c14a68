//! `host_data`. Tests that call OpenCL themselves have their own process, since Oclgrind takes one
//! caller at a time.

use super::{on_opencl, short_rows};
use crate::oracle::outcome;
use crate::queues::gate::gated;
use crate::queues::{gather, resident, step};
use crate::support::{is_opencl, isolated};
use acc::opencl::DeviceSlice;
use acc::opencl::opencl3::command_queue::CommandQueue;
use acc::opencl::opencl3::memory::ClMem;
use acc::opencl::opencl3::types::CL_BLOCKING;
use acc::{DeviceKind, ErrorKind, Queue};

/// What a library would do: it queues work on a buffer and an offset, and does not wait.
fn library_copy(queue: &CommandQueue, to: &mut DeviceSlice<u64>, from: &DeviceSlice<u64>) {
    let (source, target) = (from.byte_offset(), to.byte_offset());
    // SAFETY: both ranges were lent, and the tests give two of one length.
    unsafe {
        queue.enqueue_copy_buffer(
            from.buffer(),
            to.buffer_mut(),
            source,
            target,
            from.len() * 8,
            &[],
        )
    }
    .unwrap();
}

fn library_read(queue: &CommandQueue, from: &mut DeviceSlice<u64>) -> Vec<u64> {
    let mut values = vec![0; from.len()];
    // SAFETY: the range was lent, and the call blocks.
    unsafe {
        queue.enqueue_read_buffer(from.buffer(), CL_BLOCKING, from.byte_offset(), &mut values, &[])
    }
    .unwrap();
    values
}

#[test]
fn a_library_works_between_two_loops() {
    gated(|gate| {
        if !is_opencl(&acc::current_device().unwrap()) {
            return super::assert_refused();
        }
        for queue in [Queue::SYNC, Queue::from(2)] {
            let (mut x, mut y) = (resident(1, 10), resident(0, 10));
            gate.close(1);
            step(&mut x[5..], 1, 1);
            let offsets = acc::host_data_async((&x[4..7], &mut y[1..4]), queue, |queue, (x, y)| {
                library_copy(queue, y, x);
                [x.offset(), x.len(), y.offset(), y.byte_offset()]
            });
            assert_eq!(offsets.unwrap(), [4, 3, 1, 8]);
            step(&mut y, 0, 3);
            step(&mut x[4..5], 0, 4);
            [3, 4].into_iter().for_each(|queue| gate.assert_holds_up(queue));
            gate.open();
            assert_eq!(y.exit_copyout().unwrap()[..5], [0, 3, 12, 12, 0]);
        }
    });
}

#[test]
fn a_library_reads_and_writes_the_devices_copy() {
    isolated(&[], || {
        on_opencl(|| {
            let (mut x, mut y) = (resident(1, 4), vec![0; 4]);
            step(&mut x, 1, 1);
            assert_eq!(acc::host_data(&x[1..], library_read).unwrap(), [4; 3]);
            assert_eq!(*x, [1; 4]);
            let written = acc::host_data(&mut x[1..2], |queue, x| {
                let offset = x.byte_offset();
                // SAFETY: the element was lent for writing, and the call blocks.
                unsafe {
                    queue.enqueue_write_buffer(x.buffer_mut(), CL_BLOCKING, offset, &[6], &[])
                }
            });
            written.unwrap().unwrap();

            // A region that fails copies back only what counts as written.
            let failed = acc::data(|r| r.copy(&mut y)).run(|(y,)| {
                acc::host_data((&mut y[2..], &x[2..]), |queue, (y, x)| library_copy(queue, y, x))?;
                acc::update_self(&mut vec![0])
            });
            assert!(failed.is_err());
            assert_eq!(y, [0, 0, 4, 4]);

            // Work that was queued before a panic is ordered all the same.
            let mut z = resident(0, 4);
            let panicked = outcome(|| {
                acc::host_data_async((&mut z, &x), 2, |queue, (z, x)| {
                    library_copy(queue, z, x);
                    panic!("the library's wrapper");
                })
            });
            assert_eq!(panicked.unwrap_err(), "the library's wrapper");
            assert_eq!(z.exit_copyout().unwrap(), [4, 6, 4, 4]);

            let fault = outcome(|| {
                gather(&mut x, &y, &[0, 0, 0, 9], 1);
                acc::host_data(&x, library_read)
            });
            assert!(fault.unwrap_err().contains("the index is 9"));
        })
    });
}

#[test]
fn only_present_and_contiguous_data_is_lent() {
    isolated(&[], || {
        on_opencl(|| {
            let loose = vec![0_u64; 4];
            let kind = |x: &[u64]| acc::host_data(x, |_, _| unreachable!()).unwrap_err().kind();
            assert_eq!(kind(&loose), ErrorKind::NotPresent);
            let _part = acc::data_region(|r| r.copyin(&loose[1..])).unwrap();
            assert_eq!(kind(&loose), ErrorKind::PartlyPresent);
            assert!(
                acc::host_data(&loose[..0], |_, x| x.is_empty() && !x.buffer().get().is_null())
                    .unwrap()
            );

            let (long_rows, rows) = (resident(vec![1, 2, 3], 2), short_rows());
            assert_eq!(acc::host_data(&long_rows[1][1..], library_read).unwrap(), [2, 3]);
            let lent = acc::host_data(&rows[5], library_read);
            if acc::current_device().unwrap().kind() == DeviceKind::Gpu {
                assert!(lent.unwrap_err().to_string().contains("is not contiguous"));
            } else {
                assert_eq!(lent.unwrap(), [5, 6, 7]);
            }
        })
    });
}
