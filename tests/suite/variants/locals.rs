//! Small arrays and members that a GPU keeps in registers.

use super::first_variant;
use crate::support::{is_gpu, on_each_device};

#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
struct Cell {
    a: Vec<f64>,
    counts: [[u8; 2]; 2],
}

#[acc::routine]
impl Cell {
    /// Eliminates with pivoting, and gives up at a zero.
    fn factor(&mut self, n: usize) {
        let (a, mut order) = (&mut self.a, [0, 1, 2]);
        for k in 0..n {
            let size = |row: usize| a[row * n + k].abs();
            let best = (k + 1..n).fold(k, |best, i| if size(i) > size(best) { i } else { best });
            (0..n).for_each(|j| a.swap(k * n + j, best * n + j));
            order.swap(k, best);
            self.counts[order[0] % 2][k % 2] += 1;
            if a[k * n + k] == 0.0 {
                return;
            }
            for i in k + 1..n {
                a[i * n + k] /= a[k * n + k];
                for j in k + 1..n {
                    a[i * n + j] -= a[i * n + k] * a[k * n + j];
                }
            }
        }
    }
}

#[test]
fn a_member_is_loaded_and_stored_once_and_only_where_it_is_mapped() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut cell =
        || Cell { a: (0..9).map(|_| rng.i8(-2..3).into()).collect(), counts: [[0; 2]; 2] };
    // Members are interleaved from 256 cells up.
    let original: Vec<_> = (0..270).map(|_| cell()).collect();
    on_each_device(|| {
        let launch = |n: usize, rounds: u32| {
            let (mut cells, mut expected) = (original.clone(), original.clone());
            expected[5..263].iter_mut().for_each(|cell| (0..rounds).for_each(|_| cell.factor(n)));
            acc::parallel_loop!(for i in 5..270 {
                for _ in 0..rounds {
                    if i < 263 {
                        cells[i].factor(n);
                    }
                }
            })
            .unwrap();
            assert_eq!(format!("{cells:?}"), format!("{expected:?}"));
        };
        if let Some(source) = first_variant(|| launch(3, 2)).filter(|_| is_gpu()) {
            assert_eq!(source.matches("(s0_0 + ").count(), 2 * 9, "{source}");
        }
        launch(2, 1);
        launch(3, 0);
    });
}
