//! A histogram, twice: with every iteration adding to the one result, and with each gang counting
//! a block of the samples in an array of its own first. Both are checked against a sequential count.
//!
//! `cargo run --release --example histogram [samples]`

use std::process::ExitCode;
use std::time::Instant;

const BINS: usize = 64;
/// The samples of one gang.
const BLOCK: usize = 8192;

/// The bins cover `0.0..1.0`.
#[acc::routine]
fn bin_of(sample: f32) -> usize {
    ((sample * BINS as f32) as usize).min(BINS - 1)
}

fn directly(samples: &[f32]) -> acc::Result<[u32; BINS]> {
    let mut counts = [0; BINS];
    acc::parallel_loop!(for &sample in samples {
        #[acc(atomic)]
        {
            counts[bin_of(sample)] += 1;
        }
    })?;
    Ok(counts)
}

/// With few bins, lanes queue for the same ones. On a GPU `own` is in local memory, where that costs less.
fn by_gangs(samples: &[f32]) -> acc::Result<[u32; BINS]> {
    let mut counts = [0; BINS];
    acc::parallel_loop!(
        gang,
        for block in samples.chunks(BLOCK) {
            let mut own = [0; BINS];
            #[acc(vector)]
            for &sample in block {
                #[acc(atomic)]
                {
                    own[bin_of(sample)] += 1;
                }
            }
            #[acc(vector)]
            for bin in 0..BINS {
                #[acc(atomic)]
                {
                    counts[bin] += own[bin];
                }
            }
        }
    )?;
    Ok(counts)
}

/// Sums of four even spreads, which make a bell.
fn bell(count: usize) -> Vec<f32> {
    let sample = |i: usize| {
        let bits = (i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bits = (bits ^ bits >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (0..4).map(|part| f32::from((bits >> (16 * part)) as u16)).sum::<f32>() / 262_144.0
    };
    (0..count).map(sample).collect()
}

/// Whether both ways count as a sequential loop does.
pub(crate) fn verify(count: usize) -> acc::Result<bool> {
    let (samples, mut expected) = (bell(count), [0; BINS]);
    samples.iter().for_each(|&sample| expected[bin_of(sample)] += 1);
    let samples = acc::enter_data_copyin(samples)?;

    let mut all_agree = true;
    for (name, histogram) in [("directly", directly as fn(&[f32]) -> _), ("by gangs", by_gangs)] {
        // The first launch builds the kernel.
        let (first, start) = (histogram(&samples)?, Instant::now());
        let (second, elapsed) = (histogram(&samples)?, start.elapsed());
        let agrees = first == expected && second == expected;
        println!("{name}: {elapsed:.2?}, {}", if agrees { "verified" } else { "WRONG" });
        all_agree &= agrees;
    }
    Ok(all_agree)
}

fn main() -> ExitCode {
    let Ok(count) = std::env::args().nth(1).map_or(Ok(1 << 24), |text| text.parse::<u32>()) else {
        eprintln!("usage: histogram [samples, fewer than 2^32]");
        return ExitCode::FAILURE;
    };
    let run = || {
        println!("{count} samples in {BINS} bins, on {}", acc::current_device()?);
        verify(count as usize)
    };
    match run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
