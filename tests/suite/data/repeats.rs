//! A loop that is launched again, with nothing changed or with one thing.

use super::{assert_fails, copies};
use crate::oracle::outcome;
use crate::support::{isolated, on_each_device, test_devices};
use acc::{DeviceKind, ErrorKind, Queue, enter_data_copyin};

#[derive(Clone, Copy)]
struct Step {
    len: usize,
    stride: usize,
    gangs: usize,
    queue: Queue,
    offload: bool,
}

const USUAL: Step = Step { len: 8, stride: 1, gangs: 2, queue: Queue::SYNC, offload: true };

/// It faults where `x` has a 0.
fn add(x: &[u64], y: &mut [u64], a: &u64, step: Step) -> acc::Result<()> {
    let Step { len, stride, gangs, queue, offload } = step;
    acc::parallel_loop!(num_gangs(gangs), async(queue), if(offload), for i in 0..len {
        y[i * stride] += *a + 720 / x[i];
    })
}

fn add_in_sequence(x: &[u64], y: &mut [u64], a: u64, step: Step) {
    (0..step.len).for_each(|i| y[i * step.stride] += a + 720 / x[i]);
}

/// Any other test's mappings would make each launch look its data up again.
#[test]
fn a_launch_sees_whatever_has_changed_since_the_last() {
    isolated(&[], || {
        on_each_device(|| {
            arguments_change();
            shapes_change();
            mappings_change();
            a_scalar_comes_to_be_mapped();
            a_fault_comes_later();
            threads_share_the_loop();
        });
        another_device_takes_the_data();
    });
}

fn arguments_change() {
    let mut expected: Vec<Vec<u64>> = (1..5).map(|first| (first..first + 24).collect()).collect();
    let mut arrays: Vec<_> =
        expected.iter().map(|x| enter_data_copyin(x.clone()).unwrap()).collect();
    let (mut random, mut step) = (fastrand::Rng::with_seed(8), USUAL);
    let (mut pair, mut start, mut a) = ([0, 1], 0, 1);
    for _ in 0..300 {
        match random.usize(..16) {
            0 => a = random.u64(..3),
            1 => pair.reverse(),
            2 => pair[0] = (pair[1] + random.usize(1..4)) % 4,
            3 => start = random.usize(..2),
            4 => step.len = random.usize(7..9),
            5 => step.stride = random.usize(1..3),
            6 => step.gangs = random.usize(1..4),
            7 => step.queue = [Queue::SYNC, 1.into(), 2.into()][random.usize(..3)],
            _ => {}
        }
        let [x, y] = arrays.get_disjoint_mut(pair).unwrap();
        add(&x[start..], &mut y[start..], &a, step).unwrap();
        let [x, y] = expected.get_disjoint_mut(pair).unwrap();
        add_in_sequence(&x[start..], &mut y[start..], a, step);
    }
    let [x, y] = arrays.get_disjoint_mut(pair).unwrap();
    let meeting = Step { stride: 0, ..step };
    assert_fails(add(&x[start..], &mut y[start..], &a, meeting), ErrorKind::MayRace, "`y`");
    let on_the_host = Step { offload: false, ..step };
    assert_fails(add(&x[start..], &mut y[start..], &a, on_the_host), ErrorKind::Stale, "if(");
    let results: Vec<_> = arrays.into_iter().map(|x| x.exit_copyout().unwrap()).collect();
    assert_eq!(results, expected);
}

/// A GPU has a program for each unit stride, and splits a flat loop by its width. The lengths and
/// the number of iterations stay the same throughout.
fn shapes_change() {
    let values: Vec<u32> = (0..192).collect();
    let (x, mut expected) = (enter_data_copyin(values.clone()).unwrap(), vec![0; 128]);
    let mut y = enter_data_copyin(expected.clone()).unwrap();
    for (width, [down, across]) in [(32, [1, 8]), (64, [1, 8]), (64, [16, 1]), (32, [1, 8])] {
        for _ in 0..2 {
            acc::parallel_loop!(for p in 0..128 {
                for k in 0..3 {
                    y[p] += x[p / width * 3 + k] * x[k * width + p % width];
                }
            })
            .unwrap();
            acc::parallel_loop!(
                collapse(2),
                for j in 0..8 {
                    for i in 0..16 {
                        y[j * 16 + i] ^= x[j * down + i * across];
                    }
                }
            )
            .unwrap();
            for (p, y) in expected.iter_mut().enumerate() {
                let term = |k| values[p / width * 3 + k] * values[k * width + p % width];
                *y = (*y + (0..3).map(term).sum::<u32>()) ^ values[p / 16 * down + p % 16 * across];
            }
        }
    }
    assert_eq!(y.exit_copyout().unwrap(), expected);
}

/// The addresses stay the same throughout.
fn mappings_change() {
    let (mut x, mut y) = (vec![1; 8], vec![0; 8]);
    let thrice = |x: &[u64], y: &mut [u64]| (0..3).try_for_each(|_| add(x, y, &0, USUAL));
    for (round, divisor) in (1..).zip([1, 2, 3, 4]) {
        x.fill(divisor);
        y.fill(0);
        match round {
            1 | 3 => acc::data(|r| r.copyin(&x).copy(&mut y)).run(|(x, y)| thrice(x, y)),
            2 => acc::data(|r| r.copy(&mut y)).run(|(y,)| thrice(&x, y)),
            _ => thrice(&x, &mut y),
        }
        .unwrap();
        assert_eq!(y, [3 * 720 / divisor; 8]);
        acc::shutdown().unwrap();
    }
}

fn a_scalar_comes_to_be_mapped() {
    let (x, mut y) = (enter_data_copyin(vec![720; 8]).unwrap(), vec![0; 8]);
    let mut numbers = vec![10; 8];
    acc::data(|r| r.copy(&mut y))
        .run(|(y,)| {
            (0..3).try_for_each(|_| add(&x, y, &numbers[0], USUAL))?;
            acc::data(|r| r.copy(&mut numbers)).run(|(numbers,)| {
                (0..2).try_for_each(|_| {
                    add(&x, y, &numbers[0], USUAL)?;
                    add(&x, numbers, &99, USUAL)
                })
            })
        })
        .unwrap();
    assert_eq!(y, [4 * 11 + 111; 8]);
}

fn a_fault_comes_later() {
    let (mut x, mut y) = (enter_data_copyin(vec![1; 8]).unwrap(), vec![0; 8]);
    let mut region = acc::data_region(|r| r.copyin(&mut y)).unwrap();
    let (y,) = region.vars();
    for divisor in [1, 1, 1, 0, 1, 0] {
        x[5] = divisor;
        acc::update_device(&x).unwrap();
        let ran = outcome(|| add(&x, y, &0, USUAL).and_then(|()| acc::wait_all()).unwrap());
        assert_eq!(ran.is_err_and(|panic| panic.contains("divide by zero")), divisor == 0);
    }
}

fn threads_share_the_loop() {
    let (device, x) = (acc::current_device().unwrap(), enter_data_copyin(vec![720; 8]).unwrap());
    let mut y = enter_data_copyin(vec![0; 24]).unwrap();
    std::thread::scope(|scope| {
        for (a, part) in (0..).zip(y.chunks_mut(8)) {
            let (device, x) = (&device, &x[..]);
            let launches = move || (0..50).for_each(|_| add(x, part, &a, USUAL).unwrap());
            scope.spawn(move || acc::with_device(device, launches));
        }
    });
    assert!(!copies() || y[..] == [0; 24]);
    assert_eq!(y.exit_copyout().unwrap(), [[50; 8], [100; 8], [150; 8]].concat());
}

/// Data that another device holds only to read becomes stale once a loop there writes it.
fn another_device_takes_the_data() {
    for other in test_devices().into_iter().filter(|device| device.kind() != DeviceKind::Host) {
        let (mut x, mut y, ones) = (vec![1; 8], vec![0; 8], vec![1; 8]);
        let mut on_the_host =
            |x: &[u64]| acc::with_device(&acc::Device::host(), || add(x, &mut y, &0, USUAL));
        (0..3).for_each(|_| on_the_host(&x).unwrap());
        acc::with_device(&other, || held_to_read(&mut x, &ones, &mut on_the_host));
        on_the_host(&x).unwrap();
    }
}

#[acc::directives]
fn held_to_read(x: &mut [u64], ones: &[u64], read: &mut dyn FnMut(&[u64]) -> acc::Result<()>) {
    #[acc(data, copyin(x))]
    {
        for _ in 0..3 {
            read(x).unwrap();
        }
        add(ones, x, &0, USUAL).unwrap();
        assert_fails(read(x), ErrorKind::Stale, "`x`");
    }
}
