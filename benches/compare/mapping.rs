//! Maps solver structs with many small members to the device, adds 1 to every number, and maps
//! them back.

use crate::heap::peak_during;
use crate::peer::OPENACC;
use crate::table::{Entry, digest, median};
use crate::{Options, Result, Section};
use rayon::prelude::*;
use std::time::Instant;

pub const SECTION: Section =
    Section { name: "mapping", unit: "cells", default_size: 1 << 20, needs_opencl: true, run };

/// The peer would take minutes for a round at full size.
const PEER_CELLS: usize = 1000;
/// A round takes seconds.
const MOST_ROUNDS: usize = 3;

fn run(options: &Options, count: usize) -> Result<()> {
    println!("On {}.\n", acc::current_device()?);
    let rounds = options.rounds.min(MOST_ROUNDS);
    let theirs = time_peer(options, count.min(PEER_CELLS), rounds)?;
    println!("| | cells | time | for a cell | speed ratio | data | extra host memory |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let times = |count, each: f64| {
        format!("{count} | {:.0} ms | {:.2} µs", each * count as f64 * 1e3, each * 1e6)
    };
    if let Some(each) = theirs {
        println!("| GCC OpenACC | {} | | | |", times(count.min(PEER_CELLS), each));
    }
    for count in [count.div_ceil(10), count] {
        let (each, peak) = time_acc(count, rounds)?;
        let ratio = theirs.map(|theirs| format!("{:.0}", theirs / each)).unwrap_or_default();
        let (data, peak) = (count * Stepper::BYTES / 1_000_000, peak / 1_000_000);
        println!("| acc | {} | {ratio} | {data} MB | {peak} MB |", times(count, each));
    }
    Ok(())
}

/// The digest of `count` steppers after `runs` runs. Their numbers start as 0, 1, 2, ..
fn expected(count: usize, runs: usize) -> u64 {
    digest(count * Stepper::NUMBERS, |k| (k + runs) as f64)
}

/// The seconds for a cell, if the peer can run.
fn time_peer(options: &Options, count: usize, rounds: usize) -> Result<Option<f64>> {
    let Entry(name, peer) = OPENACC.start(options, "mapping", &[count]);
    let Ok(mut peer) = peer.inspect_err(|reason| println!("{name} is absent: {reason}\n")) else {
        return Ok(None);
    };
    let samples = (0..rounds).map(|_| peer.time("mapping")).collect::<Result<_>>()?;
    if peer.digest("mapping")? != expected(count, 2 * rounds) {
        return Err(format!("{name} got a wrong result").into());
    }
    Ok(median(samples).map(|seconds| seconds / count as f64))
}

/// The seconds for a cell, and the most bytes that were allocated meanwhile.
fn time_acc(count: usize, rounds: usize) -> Result<(f64, usize)> {
    let mut steppers: Vec<_> = (0..count).map(Stepper::new).collect();
    let (result, peak) = peak_during(|| round_trip(&mut steppers));
    result?;
    let mut samples = Vec::new();
    for _ in 0..rounds {
        let start = Instant::now();
        round_trip(&mut steppers)?;
        samples.push(start.elapsed().as_secs_f64());
    }
    let is_right = |(index, stepper): (usize, &Stepper)| {
        let first = index * Stepper::NUMBERS + 1 + rounds;
        stepper.numbers().eq((first..first + Stepper::NUMBERS).map(|number| number as f64))
    };
    if !steppers.par_iter().enumerate().all(is_right) {
        return Err("acc got a wrong result".into());
    }
    Ok((median(samples).expect("there is a round") / count as f64, peak))
}

fn round_trip(steppers: &mut [Stepper]) -> acc::Result<()> {
    acc::data(|r| r.copy(steppers)).run(|(steppers,)| {
        acc::parallel_loop!(for stepper in steppers.iter_mut() {
            stepper.increment();
        })
    })
}

macro_rules! stepper {
    ([$($real:ident)*] [$($count:ident)*] [$($member:ident $len:literal)*]) => {
        #[derive(acc::DeepCopy)]
        struct Stepper {
            $($real: f64,)*
            $($count: i32,)*
            $($member: Vec<f64>,)*
        }

        impl Stepper {
            const IN_MEMBERS: usize = 0 $(+ $len)*;
            const NUMBERS: usize =
                [$(stringify!($real),)* $(stringify!($count),)*].len() + Self::IN_MEMBERS;
            const BYTES: usize = size_of::<Self>() + Self::IN_MEMBERS * size_of::<f64>();

            fn new(index: usize) -> Self {
                let mut numbers = (index * Self::NUMBERS..).map(|number| number as f64);
                let mut next = || numbers.next().expect("they have no end");
                Self {
                    $($real: next(),)*
                    $($count: next() as i32,)*
                    $($member: (0..$len).map(|_| next()).collect(),)*
                }
            }

            fn numbers(&self) -> impl Iterator<Item = f64> {
                let members = [$(&self.$member),*].into_iter().flatten().copied();
                [$(self.$real,)* $(self.$count.into(),)*].into_iter().chain(members)
            }
        }

        #[acc::routine]
        impl Stepper {
            fn increment(&mut self) {
                $(self.$real += 1.0;)*
                $(self.$count += 1;)*
                $(for number in &mut self.$member { *number += 1.0; })*
            }
        }
    };
}

// As large as a BDF integrator for four equations.
stepper!(
    [r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 r16 r17 r18 r19]
    [c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11 c12 c13 c14]
    [m0 4 m1 4 m2 4 m3 4 m4 4 m5 4 m6 4 m7 4 m8 4 m9 4 m10 4 m11 6 m12 6 m13 6 m14 16 m15 16 m16 24 m17 24 m18 36]
);
