//! Threads make random regions, loops and updates on random queues, beside a sequential model.

use super::{gather, mix, step, total};
use crate::support::{is_host, is_oclgrind, isolated, on_each_device};
use acc::{Pending, Queue, QueuePool};
use fastrand::Rng;
use rayon::prelude::*;
use std::ops::Range;

const THREADS: usize = 8;
const LEN: usize = 96;

/// One caller's two arrays, and what they would hold in sequence.
struct Actor<'a> {
    rng: Rng,
    pool: &'a QueuePool,
    /// Every caller maps and reads this, whenever it likes.
    table: &'a [u64],
    model: [Vec<u64>; 2],
}

impl Actor<'_> {
    fn queue(&mut self) -> Queue {
        match self.rng.u8(..6) {
            0 => Queue::SYNC,
            1 => Queue::DEFAULT,
            2 => self.pool.next(),
            _ => self.rng.u8(..4).into(),
        }
    }

    fn range(&mut self, len: usize) -> Range<usize> {
        let start = self.rng.usize(..=LEN - len);
        start..start + len
    }

    /// `arrays` are held by the caller's regions.
    fn act(&mut self, arrays: [&mut [u64]; 2], steps: usize) {
        let [a, b] = arrays;
        let mut downloads = Vec::<(Pending, usize, Range<usize>, Vec<u64>)>::new();
        for _ in 0..steps {
            let (which, len) = (self.rng.usize(..2), self.rng.usize(..=LEN / 2));
            let (to, from, queue) = (self.range(len), self.range(len), self.queue());
            let (x, other) = if which == 0 { (&mut *a, &*b) } else { (&mut *b, &*a) };
            let (x, other) = (&mut x[to.clone()], &other[from.clone()]);
            let (add, choice, second_queue) = (self.rng.u64(..), self.rng.u8(..12), self.queue());
            let source = self.model[1 - which][from.clone()].to_vec();
            let model = &mut self.model[which][to.clone()];
            match choice {
                0 | 1 => {
                    step(x, add, queue);
                    model.iter_mut().for_each(|x| *x = x.wrapping_mul(3).wrapping_add(add));
                }
                2..=4 => {
                    let table = &self.table[from];
                    let (input, values) =
                        if choice == 4 { (table, table) } else { (other, &source[..]) };
                    let region = acc::data_region(|r| {
                        r.copyin(table).on_queue(second_queue).when(add % 2 == 0)
                    })
                    .unwrap();
                    mix(x, input, queue);
                    region.end().unwrap();
                    (model.iter_mut().zip(values))
                        .for_each(|(y, &x)| *y = y.wrapping_mul(5).wrapping_add(x));
                }
                // Each thread and queue that may fault allocates a log.
                5 if !is_oclgrind() => {
                    let at: Vec<_> = (0..len).map(|_| self.rng.usize(..len)).collect();
                    gather(x, other, &at, queue);
                    model.iter_mut().zip(at).for_each(|(y, at)| *y = source[at]);
                }
                6 => {
                    acc::copy_present_async(x, other, queue).unwrap();
                    model.copy_from_slice(&source);
                }
                7 => {
                    x.fill(add);
                    acc::update_device_async(x, queue).unwrap();
                    model.fill(add);
                }
                8 => {
                    let expected = model.iter().fold(0_u64, |sum, &x| sum.wrapping_add(x));
                    assert_eq!(total(x, queue), expected);
                }
                9 => downloads.push((
                    acc::update_self_async(x, queue).unwrap(),
                    which,
                    to,
                    model.to_vec(),
                )),
                10 => {
                    acc::update_self(x).unwrap();
                    assert_eq!(x, model);
                }
                _ => acc::wait_async(queue, second_queue).unwrap(),
            }
        }
        self.rng.shuffle(&mut downloads);
        for (pending, which, range, then) in downloads {
            let x = &mut [&mut *a, &mut *b][which][range.clone()];
            pending.wait(x).unwrap();
            assert_eq!(x, if is_host() { &self.model[which][range] } else { &then });
        }
    }

    /// `shared` is this caller's part of an array that is mapped for all of them.
    fn run(
        seed: u64,
        shared: &mut [u64],
        table: &[u64],
        pool: &QueuePool,
        rounds: usize,
    ) -> Vec<u64> {
        let mut own = vec![seed; LEN];
        let mut actor =
            Actor { rng: Rng::with_seed(seed), pool, table, model: [shared.to_vec(), own.clone()] };
        for _ in 0..rounds {
            let (queue, steps) = (actor.queue(), actor.rng.usize(..30));
            if actor.rng.bool() {
                let region = acc::data(|r| r.present(&mut *shared).copy(&mut own).on_queue(queue));
                region
                    .run(|(shared, own)| {
                        actor.act([shared, own], steps);
                        Ok(())
                    })
                    .unwrap();
            } else {
                let mut resident = acc::enter_data_copyin(own).unwrap();
                actor.act([shared, &mut resident], steps);
                own = resident.exit_copyout().unwrap();
            }
            assert_eq!(own, actor.model[1], "seed {seed}");
        }
        let [shared, _] = actor.model;
        shared
    }
}

#[test]
fn eight_threads_match_a_sequential_model_and_leave_nothing_mapped() {
    isolated(&[("RAYON_NUM_THREADS", "4")], || {
        on_each_device(|| {
            let device = acc::current_device().unwrap();
            let rounds = if is_oclgrind() { 2 } else { 12 };
            let (table, pool): (Vec<_>, _) =
                ((0..LEN as u64).map(|i| i * i).collect(), QueuePool::new(3));
            let mut shared = acc::enter_data_copyin(vec![1; THREADS * 2 * LEN]).unwrap();
            let run = |seed: usize, part: &mut [u64]| {
                acc::with_device(&device, || Actor::run(seed as u64, part, &table, &pool, rounds))
            };
            let thread = |number: usize, parts: &mut [u64]| -> Vec<_> {
                let run = |(k, part)| run(2 * number + k, part);
                match number % 2 {
                    0 => parts.chunks_mut(LEN).enumerate().map(run).collect(),
                    _ => parts.par_chunks_mut(LEN).enumerate().map(run).collect(),
                }
            };
            let models: Vec<_> = std::thread::scope(|scope| {
                let threads = shared.chunks_mut(2 * LEN).enumerate();
                let threads: Vec<_> =
                    threads.map(|(n, parts)| scope.spawn(move || thread(n, parts))).collect();
                threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
            });
            assert_eq!(shared.exit_copyout().unwrap(), models.concat());
            acc::wait_all().unwrap();
            assert_eq!((acc::stats().mappings, acc::stats().bytes_mapped), (0, 0));
        })
    });
}
