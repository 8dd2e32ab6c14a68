//! Uploads an array chunk by chunk, computes on each chunk and downloads the result: over a pool of
//! queues, with the same calls on one queue, and on one queue with one chunk on its way at a time.
//!
//! The amount of computing is chosen so that it takes as long as the mean of the two transfers.

use crate::table::{Amount, Contender, Entry, Table, digest, median};
use crate::{Options, Result, Section};
use acc::{Queue, QueuePool, Resident};
use std::collections::VecDeque;
use std::time::Instant;

pub const SECTION: Section =
    Section { name: "pipeline", unit: "elements", default_size: 1 << 27, needs_opencl: true, run };

const CHUNKS: usize = 32;
const QUEUES: usize = 4;
/// The input repeats after this many, a prime, so that the host can afford to check every result.
const PERIOD: usize = 65_521;
/// One step of the computation is `x * FACTOR + 1`, then mixed with its own upper half.
const FACTOR: u64 = 6_364_136_223_846_793_005;

#[acc::routine]
fn scramble(mut x: u64, steps: usize) -> u64 {
    for _ in 0..steps {
        x = x.wrapping_mul(FACTOR).wrapping_add(1);
        x ^= x >> 32;
    }
    x
}

fn compute(x: &[u64], y: &mut [u64], steps: usize, queue: Queue) -> acc::Result<()> {
    acc::parallel_loop!(async(queue), for i in 0..x.len() {
        y[i] = scramble(x[i], steps);
    })
}

struct Pipeline {
    input: Resident<Vec<u64>>,
    output: Resident<Vec<u64>>,
    pool: QueuePool,
    /// How many chunks are on their way at once.
    depth: usize,
    steps: usize,
}

/// Which stages run.
#[derive(Clone, Copy)]
struct Stages {
    upload: bool,
    compute: bool,
    download: bool,
}

impl Pipeline {
    fn new(len: usize, queues: usize, depth: usize, steps: usize) -> Result<Self> {
        let mut input = acc::enter_data_create(vec![0; len])?;
        input.iter_mut().zip((0..PERIOD as u64).cycle()).for_each(|(x, i)| *x = i);
        let output = acc::enter_data_create(vec![0; len])?;
        Ok(Self { input, output, pool: QueuePool::new(queues), depth, steps })
    }

    fn pass(&mut self, stages: Stages) -> acc::Result<()> {
        let chunk = self.input.len().div_ceil(CHUNKS);
        let mut on_their_way = VecDeque::new();
        for (x, y) in self.input.chunks(chunk).zip(self.output.chunks_mut(chunk)) {
            let queue = self.pool.next();
            if stages.upload {
                acc::update_device_async(x, queue)?;
            }
            if stages.compute {
                compute(x, y, self.steps, queue)?;
            }
            if stages.download {
                on_their_way.push_back((acc::update_self_async(y, queue)?, y));
            }
            if on_their_way.len() == self.depth
                && let Some((pending, y)) = on_their_way.pop_front()
            {
                pending.wait(y)?;
            }
        }
        on_their_way.into_iter().try_for_each(|(pending, y)| pending.wait(y))?;
        acc::wait_all()
    }

    /// The seconds that each stage takes by itself, for all chunks.
    fn stage_times(&mut self) -> Result<[f64; 3]> {
        let mut times = [0.0; 3];
        for (stage, time) in times.iter_mut().enumerate() {
            let stages = Stages { upload: stage == 0, compute: stage == 1, download: stage == 2 };
            let sample = |_| {
                let start = Instant::now();
                self.pass(stages).map(|()| start.elapsed().as_secs_f64())
            };
            *time = median((0..5).map(sample).collect::<acc::Result<_>>()?).unwrap_or_default();
        }
        Ok(times)
    }
}

impl Contender for Pipeline {
    fn run(&mut self, _: &str) -> Result<()> {
        Ok(self.pass(Stages { upload: true, compute: true, download: true })?)
    }

    fn digest(&mut self, _: &str) -> Result<u64> {
        let output = &self.output[..];
        Ok(digest(output.len(), |i| f64::from_bits(output[i])))
    }
}

fn run(options: &Options, len: usize) -> Result<()> {
    println!("On {}, in {CHUNKS} chunks.\n", acc::current_device()?);
    let mut trial = Pipeline::new(len, 1, QUEUES, 64)?;
    for _ in 0..2 {
        let [upload, compute, download] = trial.stage_times()?;
        trial.steps = (trial.steps as f64 * (upload + download) / 2.0 / compute).ceil() as usize;
    }
    let (steps, [upload, compute, download]) = (trial.steps, trial.stage_times()?.map(|s| s * 1e3));
    drop(trial);
    println!(
        "Alone: upload {upload:.1} ms, {steps} steps {compute:.1} ms, download {download:.1} ms.\n"
    );

    let entries = vec![
        Entry::new("pool", Pipeline::new(len, QUEUES, QUEUES, steps)?),
        Entry::new("one queue", Pipeline::new(len, 1, QUEUES, steps)?),
        Entry::new("one chunk", Pipeline::new(len, 1, 1, steps)?),
    ];
    let results: Vec<_> = (0..PERIOD as u64).map(|x| scramble(x, steps)).collect();
    let expected = digest(len, |i| f64::from_bits(results[i % PERIOD]));
    Table::new(options, entries).row("pipeline", Amount::Times(1), expected)
}
