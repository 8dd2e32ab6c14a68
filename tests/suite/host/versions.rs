//! The versions of a loop: for wider vectors, and without bounds checks.

use super::agree;
use std::ops::{Deref, Index};

#[acc::routine]
fn residue(a: f64, b: f64) -> f64 {
    a * b - 1.0
}

#[test]
fn only_mul_add_is_fused() {
    let x: Vec<f64> = (1..1000).map(f64::from).collect();
    let y: Vec<f64> = x.iter().map(|x| x.recip()).collect();
    assert!(x.iter().zip(&y).any(|(&x, &y)| x.mul_add(y, -1.0) != residue(x, y)));
    agree!({ let mut out = vec![[0.0; 4]; x.len()]; } out, [] for i in 0..x.len() {
        let apart = |a: f64| a * y[i] - 1.0;
        out[i] = [apart(x[i]), residue(x[i], y[i]), x[i].mul_add(y[i], -1.0), (x[i] * 0.25).round()];
    })
    .unwrap();
}

#[derive(acc::DeepCopy)]
struct Backwards(Vec<u32>);

#[acc::routine]
impl Index<usize> for Backwards {
    type Output = u32;

    fn index(&self, index: usize) -> &u32 {
        &self.0[self.0.len() - 1 - index]
    }
}

struct Wrapper(Inner);

struct Inner {
    values: Vec<u32>,
}

impl Deref for Wrapper {
    type Target = Inner;

    fn deref(&self) -> &Inner {
        &self.0
    }
}

#[test]
fn every_kind_of_capture_is_indexed_as_it_is_in_sequence() {
    const N: usize = 40;
    let all: Vec<u32> = (0..3 * N as u32).collect();
    let (slice, boxed): (&[u32], Box<[u32]>) = (&all[1..], all[2..].into());
    let (array, rows): ([u32; N], _) = (std::array::from_fn(|i| all[i] * 5), vec![[1, 2, 3]; N]);
    let (backwards, wrapper) = (Backwards(all.clone()), Wrapper(Inner { values: all.clone() }));
    agree!({ let (mut out, mut pairs) = (vec![[0; 2]; N], [0; 2 * N]); } (out, pairs), [] for i in 0..N {
        let moved = move |k: usize| slice[k];
        out[i][0] = all[2 * i] + moved(i) + boxed[i] + array[i] + rows[i][i % 3] + array[0];
        out[i][1] = backwards[i] + wrapper.values[i] + all[i..=i + 2][2] + all[..N].len() as u32;
        pairs[2 * i..2 * i + 2].copy_from_slice(&all[i..i + 2]);
    })
    .unwrap();
}

#[test]
fn the_fault_is_the_earliest_whether_or_not_another_launch_had_a_proof() {
    const N: usize = 50_000;
    for (read, written, divides) in
        [(N, N, N), (777, N, N), (N, 30_001, N), (40_000, 39_999, N), (N - 1, N, 9)]
    {
        let x = vec![1.5; read];
        let outcome = agree!({ let (mut y, mut sum) = (vec![0.0; written], 0.0); } sum, [reduction(+: sum),] for i in 0..N {
            sum += x[i];
            y[i] = (1 / divides.saturating_sub(i)) as f64;
        });
        assert_eq!(outcome.is_ok(), [read, written, divides] == [N; 3]);
    }
}

/// If the proof missed such an index, the version without checks would run.
#[test]
fn an_index_is_checked_even_if_its_element_is_not_used() {
    let rows = vec![[1_usize; 3]; 4];
    let outcomes = [
        agree!({ let mut y = [0; 4]; } y, [] for i in 0..4 { let _ = rows[i + 1]; y[i] = 1; }),
        agree!({ let mut y = [0; 4]; } y, [] for i in 0..4 { y[i] = rows[i + 1].len(); }),
        agree!({ let mut y = [0; 4]; } y, [] for i in 0..4 {
            y[i] = (0..5).rev().map(|k| rows[k][0]).skip(1).sum();
        }),
    ];
    assert!(outcomes.iter().all(Result::is_err));
}

#[test]
fn a_failed_read_names_the_users_line() {
    let (_, errors) = crate::support::isolated(&[("ACC_DEVICE_TYPE", "host")], || {
        let (x, mut y) = (vec![1; 3], vec![0; 4]);
        eprintln!("expected {}:{}:", file!(), line!() + 3);
        let read = || {
            acc::parallel_loop!(for i in 0..4 {
                y[i] = x[i];
            })
        };
        crate::oracle::outcome(read).unwrap_err();
    });
    let Some((_, place)) = errors.split_once("expected ") else {
        return assert!(crate::support::in_child());
    };
    assert!(errors.contains(&format!("panicked at {}", place.lines().next().unwrap())), "{errors}");
}
