//! Regions, updates and views.

use super::{assert_not_contiguous, numbered};
use crate::support::on_each_device;
use ndarray::{Array1, Array2, ArrayRef2, Axis, s};
use std::mem;

/// It finds its data present, or it fails.
fn double(from: &ArrayRef2<f64>, to: &mut ArrayRef2<f64>) -> acc::Result<()> {
    acc::parallel_loop!(
        collapse(2),
        present(from, to),
        for j in 0..to.nrows() {
            for i in 0..to.ncols() {
                to[[j, i]] = 2.0 * from[[j, i]];
            }
        }
    )
}

#[test]
fn views_find_the_memory_that_is_mapped() {
    on_each_device(|| {
        let (a, mut b) = (numbered(4, 4, false), Array2::zeros((4, 4)));
        acc::data(|r| r.copyin(&a).copy(&mut b))
            .run(|(a, b): (&Array2<f64>, &mut Array2<f64>)| {
                double(&a.t(), b)?;
                double(&a.slice(s![..2, ..]), &mut b.slice_mut(s![2.., ..]))?;
                assert!(acc::is_present(&b.row(1)) && acc::is_present(&a.t()));
                acc::update_self(&mut b.row_mut(1))?;
                assert_eq!(b.row(1), 2.0 * &a.column(1));
                b[[1, 0]] = -1.0;
                acc::update_device(&b.row(1))
            })
            .unwrap();
        let mut expected = 2.0 * &a.t();
        expected.slice_mut(s![2.., ..]).assign(&(2.0 * &a.slice(s![..2, ..])));
        expected[[1, 0]] = -1.0;
        assert_eq!(b, expected);
        assert!(!acc::is_present(&b));
    });
}

#[test]
fn residents_swap_and_turn() {
    on_each_device(|| {
        let mut u = acc::enter_data_copyin(numbered(3, 2, false)).unwrap();
        let mut next = acc::enter_data_create(numbered(3, 2, false)).unwrap();
        for _ in 0..3 {
            double(&u, &mut next).unwrap();
            mem::swap(&mut *u, &mut *next);
        }
        // The memory stays, and the shape is never stale.
        u.swap_axes(0, 1);
        acc::parallel_loop!(for i in 0..3 {
            u[[1, i]] += u[[0, i]].to_degrees().round();
        })
        .unwrap();
        let mut expected = 8.0 * numbered(3, 2, false).reversed_axes();
        (0..3).for_each(|i| expected[[1, i]] += expected[[0, i]].to_degrees().round());
        assert_eq!(u.exit_copyout().unwrap(), expected);
    });
}

#[test]
fn directives_and_kernels() {
    #[acc::directives]
    fn smooth(mut u: Array2<f64>, mut next: Array2<f64>) -> Array2<f64> {
        #[acc(data, copy(u), copyin(next))]
        for _ in 0..3 {
            #[acc(kernels)]
            for j in 0..next.nrows() {
                for i in 1..next.ncols() {
                    next[[j, i]] = 0.5 * (u[[j, i - 1]] + u[[j, i]]);
                }
            }
            mem::swap(&mut u, &mut next);
        }
        u
    }

    let mut expected = numbered(3, 5, true);
    for _ in 0..3 {
        let means = 0.5 * (&expected.slice(s![.., ..-1]) + &expected.slice(s![.., 1..]));
        expected.slice_mut(s![.., 1..]).assign(&means);
    }
    on_each_device(|| assert_eq!(smooth(numbered(3, 5, true), numbered(3, 5, true)), expected));
}

#[test]
fn what_is_not_contiguous_is_refused() {
    on_each_device(|| {
        let (mut a, line, mut out) = (numbered(4, 4, false), Array1::<f64>::ones(4), [0.0; 2]);
        let mut thinned = a.clone();
        thinned.slice_collapse(s![.., ..2]);
        for view in [
            a.slice(s![1..3, 1..3]),
            a.slice(s![..;2, ..]),
            line.broadcast((2, 4)).unwrap(),
            thinned.view(),
        ] {
            assert_not_contiguous(
                acc::parallel_loop!(for j in 0..2 {
                    out[j] = view[[j, 0]];
                }),
                "`view`",
            );
            assert_not_contiguous(acc::parallel_loop!(copyin(view), for _ in 0..2 {}), "`view`");
            assert_not_contiguous(acc::data(|r| r.copyin(&view)).run(|_| Ok(())), ">`");
            assert!(!acc::is_present(&view));
        }
        assert_not_contiguous(acc::enter_data_copyin(thinned).map_err(Into::into), ">`");
        let mut region = acc::data_region(|r| r.copy(&mut a)).unwrap();
        let (a,) = region.vars();
        assert_not_contiguous(acc::update_self(&mut a.column_mut(1)), ">`");
        assert_not_contiguous(acc::update_device(&a.column(1)), ">`");
        // One element has no gaps, and none has no memory.
        assert!(
            acc::is_present(&a.slice(s![1..2, 2..3])) && acc::is_present(&a.slice(s![..0, ..;2]))
        );
        a.collapse_axis(Axis(1), 0);
        assert_eq!(region.end().unwrap_err().kind(), acc::ErrorKind::Reallocated);
    });
}
