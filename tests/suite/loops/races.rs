//! What the race proof lets through, and what it stops.

use crate::oracle::agree;
use crate::support::on_each_device;
use acc::ErrorKind;

#[acc::routine]
fn set(all: &mut [usize], at: usize, value: usize) {
    all[at] = value;
}

#[derive(Debug, acc::DeepCopy)]
struct Field {
    u: Vec<f64>,
    source: Vec<f64>,
    dt: f64,
}

#[acc::routine]
impl Field {
    fn rate(&self, i: usize) -> f64 {
        self.dt * self.source[i + 1]
    }
}

#[test]
fn iterations_that_keep_apart() {
    let (n, m) = (5, 3);
    agree!({ let mut c = [vec![1; n * m], vec![2; n * m], vec![3; n * m], vec![4; n * m]]; let [a, b, d, e] = &mut c; let mut grid = [[0; 5]; 3]; }
    (c, grid), [] for i in 0..n {
        for q in 0..m {
            a[q * n + i] += i + a.len();
            grid[q][i] = q + i;
        }
        let row = &mut b[i * m..(i + 1) * m];
        row[(i * i) % m] = i;
        d[n - 1 - i] = d[n + i] + i;
        set(e, 2 * i + 1, i);
    });
    agree!({ let mut f = Field { u: vec![1.0; 4], source: vec![1.0, 2.0, 3.0, 4.0, 5.0], dt: 0.5 }; } f, [] for i in 0..4 {
        f.u[i] += f.rate(i);
    });
}

/// The loop must be refused on every device, with the data untouched.
macro_rules! may_race {
    ($c:ident, $($code:tt)*) => {
        on_each_device(|| {
            let mut $c = vec![7_usize; 300];
            let error = acc::parallel_loop!($($code)*).unwrap_err();
            let text = error.to_string();
            assert_eq!(error.kind(), ErrorKind::MayRace, "{text}");
            assert!(["`c", "races.rs:", "atomic", "reduction", "independent"].iter().all(|word| text.contains(word)), "{text}");
            assert_eq!($c, [7; 300]);
        })
    };
}

#[test]
fn iterations_that_may_meet() {
    let (index, zero) = ([2, 0, 1], 0);
    may_race!(
        c,
        for i in 1..9 {
            c[i] = c[i - 1] + 1
        }
    );
    may_race!(
        c,
        for i in 0..9 {
            c[i / 2] = i
        }
    );
    may_race!(
        c,
        for i in 0..3 {
            c[index[i]] = i
        }
    );
    may_race!(
        c,
        for i in 0..9 {
            c[i * zero] = i
        }
    );
    may_race!(
        c,
        for i in 0..300 {
            c[i as u8 as usize] = i
        }
    );
    may_race!(
        c,
        for i in 0..9 {
            set(&mut c[i * 2..i * 2 + 3], i % 3, i)
        }
    );
    may_race!(
        c,
        for i in 0..9 {
            set(&mut c, 0, i)
        }
    );
    may_race!(
        c,
        collapse(2),
        for j in 0..3 {
            for i in 0..=4 {
                c[j * 4 + i] = i
            }
        }
    );
    may_race!(
        c,
        collapse(2),
        for j in 0..3 {
            for x in c.iter_mut() {
                *x += j
            }
        }
    );
}

#[test]
fn the_proof_uses_each_launchs_values() {
    on_each_device(|| {
        let mut c = [0; 12];
        let kinds = [3, 2, 4].map(|width| {
            let result = acc::parallel_loop!(for j in 0..3 {
                for i in 0..3 {
                    c[j * width + i] += 1;
                }
            });
            result.err().map(|error| error.kind())
        });
        assert_eq!(
            (kinds, c),
            ([None, Some(ErrorKind::MayRace), None], [2, 2, 2, 1, 2, 2, 2, 1, 2, 1, 1, 0])
        );
    });
}

#[test]
fn a_scalar_changed_through_a_reference() {
    #[acc::routine]
    fn bump(count: &mut u32) {
        *count += 1;
    }
    let mut count = 0;
    let error = acc::parallel_loop!(for _ in 0..4 {
        bump(&mut count)
    })
    .unwrap_err();
    assert!(error.kind() == ErrorKind::MayRace && error.to_string().contains("`count`"), "{error}");
}
