//! Times contenders in turn, checks what they computed, and prints a row for each piece of work.

use crate::{Options, Result};
use rayon::prelude::*;
use std::time::Instant;

/// One implementation of a section's work. Doing a piece of work twice gives what doing it once does.
pub trait Contender {
    /// Does the work, and waits until it is done.
    fn run(&mut self, work: &str) -> Result<()>;

    /// The [`digest`] of the work's result.
    fn digest(&mut self, work: &str) -> Result<u64>;

    /// The seconds that a second run takes. The first wins the device back from other contenders.
    fn time(&mut self, work: &str) -> Result<f64> {
        self.run(work)?;
        let start = Instant::now();
        self.run(work)?;
        Ok(start.elapsed().as_secs_f64())
    }
}

/// A contender and its name. `Err` says why it is absent.
pub struct Entry(pub &'static str, pub Result<Box<dyn Contender>>);

impl Entry {
    pub fn new(name: &'static str, contender: impl Contender + 'static) -> Self {
        Self(name, Ok(Box::new(contender)))
    }
}

/// How much one run does, which decides the unit that its speed is shown in.
#[derive(Clone, Copy)]
pub enum Amount {
    /// Bytes read and written.
    Bytes(usize),
    /// Floating-point operations.
    Flops(usize),
    /// Elements computed.
    Updates(usize),
    /// Operations, whose mean time is shown.
    Times(usize),
}

impl Amount {
    fn show(self, seconds: f64) -> String {
        match self {
            Self::Bytes(bytes) => format!("{:.1} GB/s", bytes as f64 / seconds / 1e9),
            Self::Flops(count) => format!("{:.0} GFLOP/s", count as f64 / seconds / 1e9),
            Self::Updates(count) => format!("{:.1} million/s", count as f64 / seconds / 1e6),
            Self::Times(times) => match seconds / times as f64 {
                each @ ..1e-3 => format!("{:.2} µs", each * 1e6),
                each => format!("{:.2} ms", each * 1e3),
            },
        }
    }
}

/// Depends on every bit and the place of each of `len` numbers. `peer.h` has the same function.
///
/// Sections choose numbers that need no rounding, so that contenders agree exactly whether or not
/// they fuse or reorder operations.
pub fn digest(len: usize, number: impl Fn(usize) -> f64 + Sync) -> u64 {
    let term = |i| {
        let bits = number(i).to_bits();
        (bits ^ bits >> 32).wrapping_mul(2 * i as u64 + 1)
    };
    (0..len).into_par_iter().map(term).reduce(|| 0, u64::wrapping_add)
}

/// A Markdown table. Each column after the first also has the first's speed as a multiple of its own.
pub struct Table {
    entries: Vec<Entry>,
    rounds: usize,
}

impl Table {
    pub fn new(options: &Options, entries: Vec<Entry>) -> Self {
        for Entry(name, contender) in &entries {
            if let Err(reason) = contender {
                println!("{name} is absent: {reason}\n");
            }
        }
        let mut heads = vec![entries[0].0.to_owned()];
        for Entry(name, _) in &entries[1..] {
            heads.extend([name.to_string(), "speed ratio".to_owned()]);
        }
        print_row("work", &heads);
        print_row("---", &vec!["--:".to_owned(); heads.len()]);
        Self { entries, rounds: options.rounds }
    }

    /// For work that takes seconds.
    pub fn with_at_most(self, rounds: usize) -> Self {
        Self { rounds: self.rounds.min(rounds), ..self }
    }

    /// Fails unless every contender's result has the digest `expected`.
    pub fn row(&mut self, work: &str, amount: Amount, expected: u64) -> Result<()> {
        let mut samples = vec![Vec::new(); self.entries.len()];
        for round in 1..=self.rounds {
            for (Entry(name, contender), samples) in self.entries.iter_mut().zip(&mut samples) {
                let Ok(contender) = contender else { continue };
                samples.push(contender.time(work)?);
                if round == self.rounds && contender.digest(work)? != expected {
                    return Err(format!("{name} got a wrong result for {work}").into());
                }
            }
        }

        let medians: Vec<_> = samples.into_iter().map(median).collect();
        let speed = |seconds: Option<f64>| seconds.map_or("absent".into(), |s| amount.show(s));
        let mut cells = vec![speed(medians[0])];
        for &theirs in &medians[1..] {
            let ratio =
                theirs.zip(medians[0]).map(|(theirs, ours)| format!("{:.3}", theirs / ours));
            cells.extend([speed(theirs), ratio.unwrap_or_default()]);
        }
        print_row(work, &cells);
        Ok(())
    }
}

pub fn median(mut samples: Vec<f64>) -> Option<f64> {
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied()
}

fn print_row(work: &str, cells: &[String]) {
    let cells: String = cells.iter().map(|cell| format!(" {cell:>12} |")).collect();
    println!("| {work:<10} |{cells}");
}
