//! Routines of each level, and the levels of the loops that call them.

use crate::oracle::agree;
use crate::support::on_each_device;
use std::ops::{AddAssign, Mul};

/// It needs no bound for its reduction's sake.
#[acc::routine(vector)]
fn dot<T: Copy + AddAssign + Mul<Output = T>>(sum: &mut T, x: &[T], y: &[T]) {
    #[acc(vector, reduction(+: sum))]
    for k in 0..x.len() {
        *sum += x[k] * y[k];
    }
}

#[acc::routine(vector)]
fn each_lane(n: usize, mut body: impl FnMut(usize)) {
    #[acc(loop, vector)]
    for k in 0..n {
        body(k);
    }
}

#[acc::routine(max_depth = 8)]
fn digits(n: i64) -> i64 {
    if n == 0 { 0 } else { n % 10 + digits(n / 10) }
}

#[acc::routine(vector, max_depth = 3)]
fn halving(x: &[i64], depth: u32) -> i64 {
    let mut sum = if depth == 0 { 0 } else { halving(&x[..x.len() / 2], depth - 1) };
    #[acc(vector, reduction(+: sum))]
    for value in x {
        sum += value;
    }
    sum
}

#[acc::routine(worker)]
trait Rows {
    fn row(&self, w: usize) -> &[i64];

    fn largest(&self) -> i64 {
        let mut largest = 0;
        #[acc(worker, reduction(max: largest))]
        for w in 0..3 {
            let mut square = 0;
            dot(&mut square, self.row(w), self.row(w));
            largest = largest.max(square);
        }
        largest
    }
}

#[derive(Clone, Debug, acc::DeepCopy)]
struct Cell {
    values: [i64; 60],
    total: i64,
}

#[acc::routine]
impl Rows for Cell {
    fn row(&self, w: usize) -> &[i64] {
        &self.values[20 * w..20 * (w + 1)]
    }
}

#[acc::routine]
impl Cell {
    fn weight(&self, k: usize) -> i64 {
        self.values[k] % 5
    }

    #[acc::routine(vector)]
    fn add_up(&mut self) {
        #[acc(vector, reduction(+: self.total))]
        for k in 0..60 {
            self.total += self.weight(k) + digits(self.values[k]);
        }
    }

    fn doubled(&self) -> i64 {
        2 * self.total
    }
}

fn cells() -> Vec<Cell> {
    (1..4).map(|c| Cell { values: std::array::from_fn(|k| c * k as i64 * 7), total: c }).collect()
}

#[test]
fn functions_methods_and_traits_hold_loops() {
    agree!({ let mut cells = cells(); } cells, [gang,] for cell in cells.iter_mut() {
        cell.total += digits(cell.values[9]);
        cell.add_up();
        cell.total += cell.largest() + halving(&cell.values, 2) + digits(cell.total);
        each_lane(60, |k| cell.values[k] += 1);
    });
}

#[test]
fn a_closure_may_update_the_constructs_reduction_from_a_routines_lanes() {
    agree!({ let (cells, mut sum) = (cells(), 1); } sum, [gang, worker, reduction(+: sum),] for cell in &cells {
        each_lane(60, |k| sum += cell.values[k]);
    });
}

#[acc::routine(gang)]
fn all_levels(c: &mut [usize]) {
    #[acc(gang)]
    for g in 0..3 {
        #[acc(worker)]
        for w in 0..4 {
            #[acc(vector)]
            for k in 0..5 {
                c[20 * g + 5 * w + k] += 100 * g + 10 * w + k;
            }
        }
    }
    #[acc(gang, vector)]
    for k in 0..30 {
        c[k] += c[59 - k];
    }
}

#[test]
fn a_gang_routine_gives_the_sequential_result() {
    agree!({ let mut c = vec![1; 120]; } c, [] for part in c.chunks_mut(60) { all_levels(part) });
}

#[test]
fn impossible_nesting_through_a_call_is_refused() {
    on_each_device(|| {
        let (mut cells, mut c) = (cells(), vec![0; 60]);
        let refusals = [
            (
                acc::parallel_loop!(
                    vector,
                    for cell in &mut cells {
                        cell.add_up()
                    }
                ),
                "`vector` loop is reached from inside a `vector`",
            ),
            (
                acc::parallel_loop!(
                    gang,
                    for _ in 0..1 {
                        all_levels(&mut c)
                    }
                ),
                "`gang` loop is reached from inside a `gang`",
            ),
            (
                acc::parallel_loop!(for i in 0..1 {
                    each_lane(3, |k| c[k + i] = cells[k].largest() as usize)
                }),
                "`worker` loop is reached from inside a `vector`",
            ),
        ];
        for (result, why) in refusals {
            let error = result.unwrap_err();
            assert_eq!(error.kind(), acc::ErrorKind::Unsupported);
            assert!(error.to_string().contains(why), "{error}");
        }
    });
}

#[test]
fn a_reduction_variable_cannot_be_read_through_its_struct() {
    on_each_device(|| {
        let mut cells = cells();
        let result = acc::parallel_loop!(
            gang,
            for cell in &mut cells {
                #[acc(vector, reduction(+: cell.total))]
                for _ in 0..4 {
                    cell.total += cell.doubled();
                }
            }
        );
        let error = result.unwrap_err().to_string();
        assert!(error.contains("`cell.total` is a reduction variable"), "{error}");
    });
}
