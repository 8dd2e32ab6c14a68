//! Reductions of a construct into arrays, elements and fields.

use crate::oracle::{agree, outcome};
use crate::support::{isolated, on_each_device};
use acc::ErrorKind;

#[derive(Debug, Default)]
struct Stats {
    peak: f64,
    bounds: [i32; 2],
    counts: (u8, u64),
    _label: String,
}

#[test]
#[allow(clippy::assign_op_pattern)]
fn fields_elements_and_nested_arrays() {
    let x: Vec<[f64; 3]> = (0..70).map(|i| [i % 5, i % 3, 7 - i % 11].map(f64::from)).collect();
    let slot = 2;
    agree!(
        {
            let (mut force, mut tensor, mut stats) = ([0.5; 3], [[1.0; 3]; 3], Stats::default());
            let (mut acc, mut nans) = (vec![10, 20, 30, 3], [f32::NAN; 2]);
        }
        (force, tensor, stats, acc, nans),
        [reduction(+: force, tensor, acc[0], stats.counts), reduction(max: stats.peak, stats.bounds, acc[1], nans),]
        for i in 0..x.len() {
            for d in 0..force.len() {
                force[d] += x[i][d];
                for e in 0..3 {
                    tensor[d][e] = tensor[d][e] + x[i][d] * x[i][e] - 1.0;
                }
            }
            stats.peak = stats.peak.max(x[i][slot]);
            stats.bounds[i % 2] = stats.bounds[i % 2].max(i as i32);
            stats.counts.0 += 1;
            stats.counts.1 += i as u64;
            acc[0] += acc[3];
            acc[1] = acc[1].max(i);
            if i as f32 > nans[0] {
                nans[0] = i as f32;
            }
        }
    );
}

#[acc::routine]
fn next(state: &mut usize) -> usize {
    *state = *state * 31 % 2503;
    *state
}

#[test]
fn thousands_of_elements_and_parts_of_slices() {
    let (lo, slot) = (3, 1);
    agree!(
        {
            let (mut hist, mut rows, mut sums) = ([1_u32; 2503], vec![[2_i64; 2]; 9], [0, 4]);
            let (mut none, part) = (Vec::<f32>::new(), &mut rows[1..]);
        }
        (hist, rows, sums, none),
        [reduction(+: hist, part[lo..7], sums[slot], none), num_gangs(2), vector_length(3),]
        for i in 0..60 {
            let mut state = i + 1;
            hist[next(&mut state)] += 1;
            hist[next(&mut state) % hist.len()] += 2;
            part[lo + i % 4][i % 2] -= (i + part.len()) as i64;
            sums[slot] += state;
            if i < none.len() {
                none[i] += 1.0;
            }
        }
    );
}

fn totals<T: acc::Real, const N: usize>(x: &[T], mut sums: [T; N]) -> [T; N] {
    acc::parallel_loop!(reduction(+: sums), for i in 0..x.len() { sums[i % N] += x[i] }).unwrap();
    sums
}

#[test]
fn a_generic_float_sum_has_the_same_bits_whatever_the_threads() {
    let x: Vec<f32> = (1..300_000).map(|i| 1.0 / i as f32).collect();
    let printed = ["1", "5"].map(|threads| {
        let variables = [("RAYON_NUM_THREADS", threads), ("ACC_DEVICE_TYPE", "host")];
        let (out, _) = isolated(&variables, || {
            println!("totals {:?} {:?}", totals(&x, [0.0; 3]), totals(&x, [0.0; 40]));
        });
        out.split_once("totals").map(|(_, totals)| totals.to_owned())
    });
    assert!(printed[0].is_some() && printed[0] == printed[1], "{printed:?}");
    on_each_device(|| {
        assert_eq!(totals(&x[..700], [0.0; 20]), totals(&x[..700], [0.0; 20]));
        assert_eq!(totals(&[1.0_f32; 21], [0.5; 20])[..2], [2.5, 1.5]);
    });
}

fn count(bins: &[usize], hist: &mut [i8], step: [i8; 2]) {
    let n = hist.len().min(4);
    acc::parallel_loop!(reduction(+: hist[..n]), for i in 0..bins.len() {
        hist[bins[i]] += step[i % 2];
    })
    .unwrap();
}

#[test]
fn indices_and_results_are_checked_and_partial_sums_are_not() {
    on_each_device(|| {
        let run = |bins: &[usize], step| {
            outcome(|| {
                let mut hist = [-20; 6];
                count(bins, &mut hist, step);
                hist[1]
            })
        };
        assert_eq!(run(&[1; 600], [100, -100]).as_deref(), Ok("-20"));
        let message = |bins: &[usize]| run(bins, [50, 50]).unwrap_err();
        assert_eq!(message(&[0, 6]), "index out of bounds: the len is 6 but the index is 6");
        assert_eq!(message(&[0, 5]), "index 5 is outside `hist[0..4]`, which the loop reduces");
        match cfg!(debug_assertions) {
            true => assert_eq!(message(&[1; 3]), "attempt to add with overflow"),
            false => assert_eq!(run(&[1; 3], [50, 50]).as_deref(), Ok("-126")),
        }
    });
    agree!(panics { let mut m = [[0; 2]; 3]; } m, [reduction(|: m),] for i in 0..3 {
        m[i][i] |= 1;
    });
}

#[test]
fn an_array_that_is_present_is_read_from_the_device_and_left_there() {
    on_each_device(|| {
        let mut hist = acc::enter_data_copyin(vec![1_i8; 6]).unwrap();
        let mut cells = acc::enter_data_copyin(vec![(0_u8, [1_i8; 2]); 6]).unwrap();
        acc::parallel_loop!(for k in 0..6 {
            hist[k] += k as i8;
            cells[k].1[1] = 10;
        })
        .unwrap();
        for _ in 0..2 {
            count(&[0, 3, 3], &mut hist, [1, 2]);
            acc::parallel_loop!(reduction(+: cells[4].1), for i in 0..5 { cells[4].1[i % 2] += 1 })
                .unwrap();
        }
        let stale =
            acc::parallel_loop!(if(false), reduction(+: hist), for k in 0..6 { hist[k] += 1 });
        assert_eq!(stale.unwrap_err().kind(), ErrorKind::Stale);
        assert_eq!(hist.exit_copyout().unwrap(), [3, 2, 3, 10, 5, 6]);
        assert_eq!(cells.exit_copyout().unwrap()[3..5], [(0, [1, 10]), (0, [7, 14])]);
    });
}

#[test]
fn what_cannot_be_reduced_exactly_is_refused() {
    on_each_device(|| {
        let (mut best, mut ragged) = ([0; 2503], vec![vec![0; 2]; 2]);
        let twice = acc::parallel_loop!(reduction(max: best), for i in 0..9 {
            let mut state = i;
            best[next(&mut state)] = best[next(&mut state)].max(i);
        });
        let deep =
            acc::parallel_loop!(reduction(+: ragged), for i in 0..9 { ragged[0][i % 2] += 1 });
        for (result, help) in [(twice, "compute the index with `let`"), (deep, "atomic")] {
            let error = result.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.to_string().contains(help), "{error}");
        }
    });
}

#[derive(acc::DeepCopy)]
struct Image<T> {
    pixels: Vec<T>,
    width: usize,
    columns: Vec<T>,
}

#[acc::routine]
impl<T: Copy> Image<T> {
    fn at(&self, row: usize, column: usize) -> T {
        self.pixels[row * self.width + column]
    }
}

impl<T: acc::DeepCopy + Copy + Send + Sync + std::ops::AddAssign + 'static> Image<T> {
    #[acc::directives]
    fn add_up_twice(&mut self, mut pair: Vec<T>) {
        #[acc(parallel_loop, tile(4, 2), reduction(+: self.columns), private(pair))]
        for row in 0..self.pixels.len() / self.width {
            for column in 0..self.columns.len() {
                pair.fill(self.at(row, column));
                pair.iter().for_each(|&pixel| self.columns[column] += pixel);
            }
        }
    }
}

#[test]
fn a_tiled_nest_reduces_into_a_field_of_a_struct_that_it_uses() {
    on_each_device(|| {
        let mut image = Image { pixels: (0..25_u16).collect(), width: 5, columns: vec![1; 5] };
        image.add_up_twice(vec![0; 2]);
        assert_eq!(image.columns, [101, 111, 121, 131, 141]);
    });
}
