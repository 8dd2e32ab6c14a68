//! Loop heads and `collapse`.

use crate::oracle::agree;
use crate::support::on_each_device;
use acc::{DeviceKind, ErrorKind};

#[test]
fn ranges_of_any_integer_type() {
    for (lo, hi, step) in [(-128_i8, 127_i8, 1), (-7, 9, 5), (3, 3, 2), (5, -5, 1), (0, 127, 300)] {
        agree!({ let mut out = vec![0; 256]; } out, [] for (k, x) in (lo..=hi).step_by(step).rev().enumerate() {
            out[k] = x as i32 * 3;
        });
    }
    agree!({ let mut out = [0; 4]; } out, [] for (x, k) in (u128::MAX - 9..u128::MAX).rev().step_by(3).zip(0..) {
        out[k] = x;
    });
    agree!({ let mut out = [0; 12]; } out, [] for i in (-3_i32..20).skip(2).take(12) {
        out[(i + 1) as usize] = i;
    });
}

#[test]
fn iterators_over_slices() {
    for n in [0, 1, 10] {
        let (a, b): (Vec<f64>, Vec<u8>) = ((0..n).map(f64::from).collect(), (5..12).collect());
        agree!({ let mut c = vec![1.0; 9]; } c, [] for (i, ((c, &a), b)) in c.iter_mut().zip(&a).zip(b.iter().copied().rev()).enumerate() {
            *c += a * b as f64 + i as f64;
        });
        agree!({ let mut c = a.clone(); } c, [] for (piece, window) in c.chunks_mut(4).rev().zip(b.windows(4)) {
            for k in 0..piece.len() {
                piece[k] += window[k] as f64;
            }
        });
        agree!({ let mut c = a.clone(); } c, [] for (pair, (whole, rest)) in c.chunks_exact_mut(2).zip(b.chunks_exact(3).zip(a.chunks(7))) {
            pair[1] = (whole[2] as usize + rest.len()) as f64;
        });
    }
    agree!({ let mut c = [[1_u16; 3]; 2]; } c, [] for row in &mut c {
        row[1] += 1;
    });
}

#[test]
fn collapse_to_any_depth() {
    for (a, b) in [(2, 3), (1, 70), (0, 3), (3, 0)] {
        agree!({ let mut out = vec![0; a * b * 2 * 3 * 5]; } out, [collapse(5),]
            for p in 0..a {
                for q in (0..b).rev() {
                    for r in 0..2 {
                        for s in 1..=3 {
                            for t in (0..10).step_by(2) {
                                if t == 4 {
                                    continue;
                                }
                                out[(((p * b + q) * 2 + r) * 3 + s - 1) * 5 + t / 2] = p * 10_000 + q * 100 + r + s * t;
                            }
                        }
                    }
                }
            }
        );
    }
}

#[test]
fn an_inner_range_is_not_computed_when_the_outer_one_is_empty() {
    let n = std::hint::black_box(0_usize);
    agree!({ let mut out = vec![0; n]; } out, [collapse(2),] for j in 0..n {
        for i in 0..10 / n {
            out[j * 10 + i] = 1;
        }
    });
}

#[test]
fn rows_from_an_outer_head_under_collapse() {
    agree!({ let mut out = vec![0; 12]; } out, [collapse(2),] for (j, row) in out.chunks_mut(4).enumerate() {
        for i in 0..4 {
            row[i] = j * 10 + i;
        }
    });
}

#[test]
fn index_ranges_past_two_to_the_32() {
    let far = 5_usize << 32;
    agree!({ let mut out = [0; 6]; } out, [] for i in far - 3..far + 3 {
        out[i + 3 - far] = i;
    });
    // Only a real GPU gets through that many iterations of an unoptimised test in time.
    on_each_device(|| {
        let device = acc::current_device().unwrap();
        let is_fast = device.kind() == DeviceKind::Gpu && !device.name().contains("Oclgrind");
        let (count, mut last) = (if is_fast { (1 << 32) + 5 } else { 1005_u64 }, 0);
        acc::parallel_loop!(reduction(max: last), for i in 0..count { last = last.max(i) })
            .unwrap();
        assert_eq!(last, count - 1);
    });
}

#[test]
fn a_loop_without_end_is_refused() {
    let mut any = false;
    let error = acc::parallel_loop!(reduction(||: any), for i in 0..=u64::MAX { any |= i == 3 })
        .unwrap_err();
    assert_eq!((error.kind(), any), (ErrorKind::Unsupported, false));
}
