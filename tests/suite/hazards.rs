//! Safe programs that could lose a result or a fault, or outrun the proof, without any error.

use crate::data::assert_fails;
use crate::oracle::outcome;
use crate::support::{is_opencl, on_each_device, test_devices};
use acc::{Declare, Device, ErrorKind, data, enter_data_copyin, parallel_loop};
use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[test]
fn a_loop_keeps_the_declared_value_that_it_was_proved_with() {
    static STRIDE: Declare<usize> = Declare::new(1);
    let (done, mut a) = (AtomicBool::new(false), vec![0; 40_000]);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let strides = [1, 2].into_iter().cycle().take_while(|_| !done.load(Relaxed));
            strides.for_each(|stride| STRIDE.set(stride).unwrap());
        });
        let is_steady = (0..20).all(|_| {
            a.fill(0);
            let launch = || {
                parallel_loop!(for i in 0..20_000 {
                    a[i * STRIDE.get()] = i;
                })
            };
            acc::with_device(&Device::host(), launch).is_ok()
                && [1, 2].iter().any(|stride| (0..20_000).all(|i| a[i * stride] == i))
        });
        done.store(true, Relaxed);
        assert!(is_steady);
    });
}

#[derive(Clone)]
struct Field {
    u: Vec<i32>,
}

struct Pair {
    old: Field,
    new: Field,
    is_flipped: bool,
}

impl Deref for Pair {
    type Target = Field;

    fn deref(&self) -> &Field {
        if self.is_flipped { &self.new } else { &self.old }
    }
}

impl DerefMut for Pair {
    fn deref_mut(&mut self) -> &mut Field {
        &mut self.new
    }
}

#[test]
fn captures_are_told_apart_at_every_launch() {
    on_each_device(|| {
        let [old, new] = [1, 2].map(|value| Field { u: vec![value; 4] });
        let mut pair = Pair { old, new, is_flipped: false };
        let shift = |p: &mut Pair| {
            parallel_loop!(for i in 1..4 {
                p.new.u[i] = p.u[i - 1] + 2;
            })
        };
        shift(&mut pair).unwrap();
        assert_eq!(pair.new.u, [2, 3, 3, 3]);
        pair.is_flipped = true;
        assert_eq!(shift(&mut pair).unwrap_err().kind(), ErrorKind::Unsupported);
    });
}

struct CopyOnWrite(Rc<Field>);

impl Deref for CopyOnWrite {
    type Target = Field;

    fn deref(&self) -> &Field {
        &self.0
    }
}

impl DerefMut for CopyOnWrite {
    fn deref_mut(&mut self) -> &mut Field {
        Rc::make_mut(&mut self.0)
    }
}

#[test]
fn a_loop_never_writes_what_only_deref_gave_it() {
    on_each_device(|| {
        let original = Rc::new(Field { u: vec![1; 4] });
        let mut copy = CopyOnWrite(original.clone());
        let bump = |c: &mut CopyOnWrite| {
            parallel_loop!(for i in 0..4 {
                c.u[i] += 1;
            })
        };
        bump(&mut copy).unwrap();
        assert_eq!([&original.u, &copy.u], [&[1; 4], &[2; 4]]);

        let [old, new] = [1, 2].map(|value| Field { u: vec![value; 4] });
        let mut pair = Pair { old, new, is_flipped: false };
        let refused = parallel_loop!(for i in 0..4 {
            pair.u[i] += 1;
        });
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Unsupported);
        parallel_loop!(reduction(+: pair.u), for i in 0..4 { pair.u[i / 2] += 1; }).unwrap();
        assert_eq!([pair.old.u, pair.new.u], [[1; 4], [4, 4, 2, 2]]);
    });
}

#[test]
fn a_false_if_turns_the_data_clauses_off() {
    on_each_device(|| {
        let (a, mut b) = ([1, 2], [0; 2]);
        parallel_loop!(if(false), present(a), copy(b), for i in 0..2 { b[i] = a[i]; }).unwrap();
        assert_eq!(b, a);
    });
}

#[test]
fn a_reduction_into_a_mapped_element_is_kept() {
    let add = |sum: &mut i32| parallel_loop!(reduction(+: *sum), for i in 0..5 { *sum += i; });
    on_each_device(|| {
        let mut sums = vec![100; 2];
        data(|r| r.copy(&mut sums))
            .run(|(sums,)| {
                add(&mut sums[0])?;
                parallel_loop!(for i in 0..2 {
                    sums[i] *= 2;
                })?;
                add(&mut sums[1])
            })
            .unwrap();
        assert_eq!(sums, [220, 210]);
    });
}

#[test]
fn a_captured_scalar_of_a_mapped_element_is_the_devices() {
    on_each_device(|| {
        let mut cells = enter_data_copyin(vec![(1_u8, None, 3, Box::new(4_i64)); 3]).unwrap();
        parallel_loop!(for i in 0..3 {
            cells[i].0 = 10 + i as u8;
            cells[i].1 = Some(20 + i as i16);
            *cells[i].3 = 40 + i as i64;
        })
        .unwrap();
        let (cell, mut seen) = (&cells[2], [(0, None, 0, 0)]);
        parallel_loop!(for i in 0..1 {
            seen[i] = (cell.0, cell.1, cell.2, *cell.3);
        })
        .unwrap();
        assert_eq!(seen, [(12, Some(22), 3, 42)]);
    });
}

fn divide(rows: &mut [Vec<i32>]) {
    parallel_loop!(for i in 0..rows.len() {
        rows[i][0] = 6 / rows[i][0];
    })
    .unwrap();
}

#[test]
fn a_fault_follows_its_data_through_a_swap_and_to_another_thread() {
    on_each_device(|| {
        let device = acc::current_device().unwrap();
        let result = outcome(|| {
            let mut rows =
                enter_data_copyin((0..300).map(|k| vec![k]).collect::<Vec<_>>()).unwrap();
            divide(&mut rows);
            rows.swap(1, 2);
            let leave = move || {
                acc::with_device(&device, || acc::update_device(&rows[1..3])).unwrap();
                rows.exit_copyout().unwrap().len()
            };
            std::thread::spawn(leave).join().unwrap_or_else(|p| std::panic::resume_unwind(p))
        });
        assert_eq!(result.unwrap_err(), "attempt to divide by zero");
    });
}

#[test]
fn dropping_a_resident_does_not_drop_its_fault() {
    on_each_device(|| {
        let result = outcome(|| divide(&mut enter_data_copyin(vec![vec![0]; 300]).unwrap()));
        assert_eq!(result.unwrap_err(), "attempt to divide by zero");
        acc::wait_all().unwrap();
    });
}

#[derive(acc::DeepCopy)]
struct Level {
    u: Vec<i32>,
}

/// It dereferences to a part of `levels` or of `deeper`.
struct Stack {
    levels: Vec<Level>,
    #[allow(clippy::box_collection)]
    deeper: Vec<(u8, Option<Box<Vec<Level>>>)>,
    apart: Level,
    which: u8,
}

impl Deref for Stack {
    type Target = Level;

    fn deref(&self) -> &Level {
        match self.which {
            0 => &self.apart,
            1 => &self.levels[0],
            _ => &self.deeper[0].1.as_ref().unwrap()[0],
        }
    }
}

impl DerefMut for Stack {
    fn deref_mut(&mut self) -> &mut Level {
        match self.which {
            0 => &mut self.apart,
            1 => &mut self.levels[0],
            _ => &mut self.deeper[0].1.as_mut().unwrap()[0],
        }
    }
}

#[test]
fn a_capture_is_told_apart_from_the_members_of_another() {
    on_each_device(|| {
        let level = || Level { u: vec![1; 4] };
        let (levels, deeper) = (vec![level()], vec![(0, Some(Box::new(vec![level()])))]);
        let mut stack = Stack { levels, deeper, apart: level(), which: 0 };
        let shift = |s: &mut Stack| {
            parallel_loop!(for i in 1..4 {
                let Some(below) = &s.deeper[0].1 else { continue };
                let sum = s.levels[0].u[i - 1] + below[0].u[i - 1];
                s.u[i] = sum;
            })
        };
        shift(&mut stack).unwrap();
        assert_eq!(stack.u, [1, 2, 2, 2]);
        for which in [1, 2] {
            stack.which = which;
            let refusal = shift(&mut stack).unwrap_err();
            assert!(refusal.to_string().contains("are the same data"), "{refusal}");
        }
    });
}

#[derive(Clone, Debug, PartialEq)]
struct Tally {
    bins: Vec<i32>,
    total: i32,
}

/// It dereferences to `own`, or else to `other`.
struct Tallies {
    own: Tally,
    other: Tally,
    is_own: bool,
}

impl Deref for Tallies {
    type Target = Tally;

    fn deref(&self) -> &Tally {
        if self.is_own { &self.own } else { &self.other }
    }
}

impl DerefMut for Tallies {
    fn deref_mut(&mut self) -> &mut Tally {
        if self.is_own { &mut self.own } else { &mut self.other }
    }
}

#[test]
fn a_reduction_variable_is_told_apart_from_the_others() {
    let loops: [fn(&mut Tallies) -> acc::Result<()>; 4] = [
        |t| parallel_loop!(reduction(+: t.own.bins), for i in 0..3 { t.own.bins[0] += t.bins[i / 3]; }),
        |t| parallel_loop!(reduction(+: t.own.bins[1]), for i in 0..3 { t.own.bins[1] += t.bins[i % 2]; }),
        |t| parallel_loop!(reduction(+: t.own.total), for _ in 0..3 { t.own.total += t.total; }),
        |t| parallel_loop!(reduction(+: t.own.total, t.total), for i in 0..3 { t.own.total += i; t.total += 1; }),
    ];
    on_each_device(|| {
        let [own, other] = [1, 2].map(|value| Tally { bins: vec![value; 2], total: value });
        let mut tallies = Tallies { own, other, is_own: false };
        for run in loops {
            tallies.is_own = false;
            run(&mut tallies).unwrap();
            tallies.is_own = true;
            assert_fails(run(&mut tallies), ErrorKind::Unsupported, "are the same data");
        }
        assert_eq!((tallies.own, tallies.other.total), (Tally { bins: vec![7; 2], total: 10 }, 5));

        let levels = vec![Level { u: vec![1; 4] }];
        let mut s = Stack { levels, deeper: Vec::new(), apart: Level { u: vec![] }, which: 1 };
        let sums = parallel_loop!(reduction(+: s.u), for i in 0..4 { s.u[0] += s.levels[0].u[i]; });
        assert_fails(sums, ErrorKind::Unsupported, "are the same data");
    });
}

/// Enters rows whose members differ in length, and swaps all but the first.
fn swapped_rows() -> acc::Resident<Vec<(i32, Vec<i32>)>> {
    let mut rows = enter_data_copyin(vec![(0, vec![1]), (0, vec![2]), (0, vec![3, 4])]).unwrap();
    let [_, a, b] = &mut rows[..] else { unreachable!() };
    std::mem::swap(&mut a.1, &mut b.1);
    rows
}

#[test]
fn a_loop_follows_a_swap_in_the_mapping_that_gets_its_result() {
    on_each_device(|| {
        let mut rows = swapped_rows();
        let ((_, sums), rest) = rows.split_first_mut().unwrap();
        parallel_loop!(reduction(+: sums), for i in 0..2 { sums[0] += rest[i].1[0] << i; })
            .unwrap();
        assert_eq!(rows.exit_copyout().unwrap()[0].1, [1 + 3 + 2 * 2]);

        let mut rows = swapped_rows();
        let ((first, _), rest) = rows.split_first_mut().unwrap();
        acc::serial!({ *first = rest[0].1[1] + rest[1].1[0] }).unwrap();
        assert_eq!(rows.exit_copyout().unwrap()[0].0, 4 + 2);
    });
}

#[test]
fn host_data_does_not_wait_for_itself() {
    for device in test_devices().iter().filter(|device| is_opencl(device)) {
        acc::with_device(device, || {
            let mut rows = swapped_rows();
            let ((_, lent), rest) = rows.split_first_mut().unwrap();
            let inside = acc::host_data(lent, |_, _| acc::update_self(rest)).unwrap();
            assert_eq!(inside.unwrap_err().kind(), ErrorKind::InUse);
            acc::update_self(rest).unwrap();
            assert_eq!(rest[0].1, [3, 4]);
        });
    }
}

#[derive(Clone)]
struct Flow {
    u: Vec<i32>,
    v: Vec<i32>,
}

/// Each `deref_mut` starts a new version, and leaves the earlier ones as they were.
struct Versions {
    all: Vec<Flow>,
}

impl Deref for Versions {
    type Target = Flow;

    fn deref(&self) -> &Flow {
        self.all.last().unwrap()
    }
}

impl DerefMut for Versions {
    fn deref_mut(&mut self) -> &mut Flow {
        self.all.push(Flow::clone(self));
        self.all.last_mut().unwrap()
    }
}

#[test]
fn borrowing_one_capture_leaves_no_other_dangling() {
    on_each_device(|| {
        let mut flow = Versions { all: vec![Flow { u: vec![1; 4], v: vec![1; 4] }] };
        let refused = parallel_loop!(for i in 0..4 {
            flow.u[i] += 1;
            flow.v[i] += 1;
        });
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Unsupported);
        assert!(flow.all.iter().all(|version| version.u == [1; 4] && version.v == [1; 4]));
    });
}
