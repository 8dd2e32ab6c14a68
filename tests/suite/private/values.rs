//! Private numbers, structs and small arrays.

use crate::oracle::agree;
use crate::support::on_each_device;
use acc::ErrorKind;

#[derive(Clone, Copy, Debug, PartialEq, acc::DeepCopy)]
struct Probe {
    at: [f32; 2],
    hits: u8,
    last: Option<i32>,
}

#[acc::routine]
impl Probe {
    fn hit(&mut self, value: i32) {
        self.hits += 1;
        self.at[value as usize % 2] += value as f32;
        self.last = self.last.map(|last| last + value).or(Some(-1));
    }
}

const PROBE: Probe = Probe { at: [0.5, 2.0], hits: 3, last: Some(10) };

#[test]
#[deny(unused_assignments, unused_mut, unused_variables)]
fn every_iteration_starts_from_the_value_before_the_loop() {
    on_each_device(|| {
        let (mut t, mut pair, mut probe, mut grid) = (7_i32, (1_u8, 2.5), PROBE, [[1, 2], [3, 4]]);
        let (mut count, unused, scale) = (100, 0, 3);
        let counter = &mut count;
        let mut out = vec![(0, 0.0, PROBE, 0); 300];
        acc::parallel_loop!(
            private(t, pair, unused, i),
            firstprivate(probe, grid, counter, scale),
            for i in 0..out.len() {
                t = i as i32 * scale;
                pair.0 += 1;
                probe.hit(t);
                grid[i % 2].swap(0, 1);
                *counter += grid[0][0] + 10 * grid[1][0];
                out[i] = (t, pair.1 * f64::from(pair.0), probe, *counter);
            }
        )
        .unwrap();
        for (i, found) in (0..).zip(out) {
            let mut probe = PROBE;
            probe.hit(3 * i);
            assert_eq!(found, (3 * i, 5.0, probe, if i % 2 == 0 { 132 } else { 141 }));
        }
        assert_eq!((t, pair, probe, grid, count), (7, (1, 2.5), PROBE, [[1, 2], [3, 4]], 100));
    });
}

#[derive(acc::DeepCopy)]
struct Filter {
    gain: f64,
    window: [f64; 3],
    sum: f64,
}

#[acc::routine]
impl Filter {
    fn weight(&self, k: usize) -> f64 {
        self.gain * (k + 1) as f64
    }

    fn first(&self) -> f64 {
        self.window[0]
    }
}

impl Filter {
    fn apply(&mut self, x: &[f64], y: &mut [f64]) -> acc::Result<()> {
        acc::parallel_loop!(
            private(self.window, self.sum),
            for i in 0..y.len() {
                self.sum = 0.0;
                for k in 0..3 {
                    self.window[k] = x[i + k] * self.weight(k);
                    self.sum += self.window[k];
                }
                y[i] = self.sum - self.window[1];
            }
        )
    }

    fn peek(&mut self, y: &mut [f64]) -> acc::Result<()> {
        acc::parallel_loop!(
            private(self.window),
            for i in 0..y.len() {
                self.window[0] = i as f64;
                y[i] = self.first();
            }
        )
    }
}

#[test]
fn fields_are_private_while_their_struct_is_shared() {
    on_each_device(|| {
        let (mut filter, mut y) = (Filter { gain: 2.0, window: [9.0; 3], sum: -1.0 }, [0.0; 3]);
        filter.apply(&[1.0, 2.0, 3.0, 4.0, 5.0], &mut y).unwrap();
        assert_eq!((y, filter.window, filter.sum), ([20.0, 28.0, 36.0], [9.0; 3], -1.0));
        let error = filter.peek(&mut y).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains("`self.window` is private"), "{error}");
    });
}

#[test]
fn a_scalar_in_no_clause_travels_by_value() {
    for step in [2, 5] {
        agree!({ let mut a = vec![1; 40]; } (a, step), [] for i in 0..40 {
            a[i] += step * i;
        });
    }
}

#[test]
fn constructs_that_run_in_order_have_private_data_too() {
    on_each_device(|| {
        let (mut t, mut row, mut total, mut out) = (5, vec![1, 2, 3], 0, [0; 4]);
        acc::serial!(private(t), firstprivate(row), {
            t = 2;
            for k in 0..3 {
                row[k] *= t;
                total += row[k];
            }
        })
        .unwrap();
        acc::parallel_loop!(
            seq,
            firstprivate(row),
            for i in 1..4 {
                row[0] += out[i - 1];
                out[i] = row[0] + total;
            }
        )
        .unwrap();
        assert_eq!((t, row, total, out), (5, vec![1, 2, 3], 12, [0, 13, 26, 39]));
    });
}
