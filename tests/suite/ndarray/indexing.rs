//! Indices, orders, checks and the race proof.

use super::{assert_not_contiguous, numbered};
use crate::oracle::{agree, outcome};
use crate::support::on_each_device;
use acc::ErrorKind;
use ndarray::{Array, Array1, Array2, ArrayRef2, ArrayView2, Axis, ShapeBuilder, Slice, s};

#[acc::routine]
fn corner(a: &ArrayRef2<f64>) -> f64 {
    a[[a.nrows() - 1, a.ncols() - 1]]
}

#[acc::routine]
fn row_sum(a: ArrayView2<'_, f64>, j: usize) -> f64 {
    (0..a.len_of(Axis(1))).map(|i| a[(j, i)]).sum()
}

#[acc::routine]
fn size(a: &Array2<f64>) -> usize {
    let (rows, columns) = a.dim();
    rows + 10 * columns + 100 * a.len() + 10_000 * a.ndim() + usize::from(a.is_empty())
}

#[test]
fn one_loop_serves_any_order_of_its_arrays() {
    for (a_is_f, out_is_f) in [(false, false), (true, false), (false, true)] {
        agree!({
            let (a, mut out) = (numbered(3, 5, a_is_f), numbered(3, 5, out_is_f));
            let wide = numbered(5, 3, false);
            let (turned, mut line) = (wide.t(), Array1::from_iter(0..5_u8));
            line.invert_axis(Axis(0));
        } out, [collapse(2),] for j in 0..out.nrows() {
            for i in 0..out.ncols() {
                let at = [j, out.shape()[1] - 1 - i];
                let either = if i % 2 == 0 { a.view() } else { turned };
                out[at] += a[[j, i]] + 0.5 * turned[(j, i)] + either[at].to_radians();
                out[at] += corner(&a) + row_sum(turned, j) + f64::from(line[i]) + size(&a) as f64;
            }
        });
    }
}

#[test]
fn permuted_and_reversed_axes() {
    agree!({
        let value = |(a, b, c, d, e, f)| a + 2 * b + 6 * c + 12 * d + 12 * e + 24 * f;
        let six = Array::from_shape_fn((2, 3, 2, 1, 2, 2).f(), value);
        let mut out = Array::from_elem((3, 2, 4), 7).permuted_axes([1, 2, 0]);
        out.invert_axis(Axis(1));
        // What is left of an owned array starts inside its allocation.
        let mut rest = Array::from_iter(0..9);
        rest.slice_collapse(s![4..8;-1]);
    } out, [collapse(3),] for k in 0..out.dim().0 {
        for j in 0..out.shape()[1] {
            for i in 0..out.len_of(Axis(2)) {
                out[[k, j, i]] += 1000 * rest[j] + six[[k, i, j / 2, 0, j % 2, 1]];
            }
        }
    });
}

/// The check device lowers and maps as any other does, and needs no build for each order.
#[test]
fn a_random_view_is_exact_or_refused() {
    let (mut random, mut refused) = (fastrand::Rng::with_seed(9), 0);
    for _ in 0..300 {
        let shape = [(); 3].map(|()| random.usize(1..4));
        let mut whole = Array::from_shape_fn(shape, |(k, j, i)| 100 * k + 10 * j + i);
        let mut axes = [0, 1, 2];
        random.shuffle(&mut axes);
        let mut view = whole.view_mut().permuted_axes(axes);
        for axis in (0..3).map(Axis) {
            let (start, step) = (random.isize(0..6) / 5, [1, 1, 1, -1, -1, 2][random.usize(..6)]);
            view.slice_axis_inplace(axis, Slice::new(start, None, step));
        }
        let expected = Array::from_shape_fn(view.dim(), |(k, j, i)| view[[k, j, i]] * 3 + k + i);
        let is_contiguous = view.is_empty() || view.as_slice_memory_order().is_some();
        let result = acc::with_device(&acc::Device::check(), || {
            acc::parallel_loop!(
                collapse(2),
                copy(view),
                for k in 0..view.dim().0 {
                    for j in 0..view.dim().1 {
                        for i in 0..view.dim().2 {
                            view[[k, j, i]] = view[[k, j, i]] * 3 + k + i;
                        }
                    }
                }
            )
        });
        if is_contiguous {
            result.unwrap();
            assert_eq!(view, expected);
        } else {
            assert_not_contiguous(result, "`view`");
            refused += 1;
        }
    }
    assert!((30..200).contains(&refused), "{refused}");
}

#[test]
fn each_axis_is_checked() {
    let run = |offload: bool, form: usize, j: usize, i: usize| {
        let (a, mut out, line) =
            (numbered(3, 4, false), numbered(3, 4, false), Array1::<f64>::ones(3));
        macro_rules! both {
            ($($code:tt)*) => { if offload { acc::parallel_loop!($($code)*).unwrap() } else { $($code)* } };
        }
        both!(for _ in 0..1 {
            match form {
                0 => out[[j, i]] = 1.0,
                1 => out[(j, i)] = 2.0,
                2 => out[[0, 0]] = a[[j, i]],
                _ => out[[0, 0]] = line[j],
            }
        });
        out
    };
    // The flat position of `[0, 4]` is inside the array.
    for (form, j, i) in
        [(0, 0, 4), (0, 3, 0), (1, 1, 5), (2, 0, 4), (2, 1 << 62, 0), (3, 3, 0), (2, 2, 3)]
    {
        let expected = outcome(|| run(false, form, j, i));
        assert_eq!(expected.is_err(), (j, i) != (2, 3));
        on_each_device(|| assert_eq!(outcome(|| run(true, form, j, i)), expected));
    }
}

#[test]
fn iterations_that_may_meet_are_refused() {
    on_each_device(|| {
        for is_f in [false, true] {
            let mut a = numbered(4, 4, is_f);
            let results = [
                acc::parallel_loop!(
                    collapse(2),
                    for j in 0..4 {
                        for i in 0..4 {
                            a[[j, 0]] = i as f64;
                        }
                    }
                ),
                acc::parallel_loop!(
                    collapse(2),
                    for j in 0..4 {
                        for i in 1..4 {
                            a[[j, i]] = a[[j, i - 1]];
                        }
                    }
                ),
                acc::parallel_loop!(for j in 1..4 {
                    for i in 0..4 {
                        a[[j, i]] = a[[j - 1, i]];
                    }
                }),
                acc::parallel_loop!(for j in 0..4 {
                    for i in 0..4 {
                        a[[j, i]] = a[[i, j]];
                    }
                }),
            ];
            assert_eq!(results.map(|result| result.unwrap_err().kind()), [ErrorKind::MayRace; 4]);
            assert_eq!(a, numbered(4, 4, is_f));
        }
    });
}

#[test]
fn whole_arrays_are_not_taken_for_slices() {
    on_each_device(|| {
        let (a, b, mut out) = (numbered(2, 3, false), numbered(2, 3, true), [0.0]);
        let results = [
            acc::parallel_loop!(for k in 0..1 {
                out[k] = if a == b { 1.0 } else { 2.0 };
            }),
            acc::parallel_loop!(for k in 0..1 {
                for x in &b {
                    out[k] = out[k] * 2.0 + x;
                }
            }),
            acc::parallel_loop!(for k in 0..1 {
                out[k] = a.clone()[[0, 1]];
            }),
            acc::parallel_loop!(for k in 0..1 {
                out[k] = (&a + &b)[[0, 1]];
            }),
        ];
        for error in results.map(Result::unwrap_err) {
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.to_string().contains("elements"), "{error}");
        }
    });
}

#[test]
fn atomics_independent_and_private() {
    agree!({
        let (mut out, mut work) = (numbered(3, 4, true), numbered(2, 2, true));
        let (mut lent, mut viewed) = (numbered(2, 3, false), numbered(3, 1, false));
        work.invert_axis(Axis(0));
        lent.invert_axis(Axis(1));
        let (lent, mut viewed): (&mut ArrayRef2<f64>, _) = (&mut lent, viewed.view_mut());
        let to = Array1::from_iter((0..12_usize).map(|k| k * 5 % 12));
    } out, [independent, private(work), firstprivate(lent, viewed),] for k in 0..12 {
        (lent[[0, 0]], viewed[[0, 0]]) = (k as f64, 0.5);
        work[[0, 1]] = lent[[0, 0]] + lent[[1, 2]];
        work[[1, 0]] = viewed[[0, 0]] + viewed[[2, 0]];
        out[[to[k] / 4, to[k] % 4]] += work[[0, 1]] * work[[1, 0]];
    });
    on_each_device(|| {
        let (mut counts, mut total) = (Array2::<u32>::zeros((2, 3).f()), 0.0);
        let a = numbered(6, 6, false);
        acc::parallel_loop!(gang, reduction(+: total), for j in 0..6 {
            #[acc(vector, reduction(+: total))]
            for i in 0..a.ncols() {
                #[acc(atomic)] { counts[[usize::from(j > 0), i % 3]] += 1; }
                total += a[[j, i]];
            }
        })
        .unwrap();
        assert_eq!((counts, total), (ndarray::array![[2, 2, 2], [10, 10, 10]], a.sum()));
    });
}
