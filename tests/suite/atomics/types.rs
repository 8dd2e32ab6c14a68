//! Each type, with every iteration at one location.

use super::oracle::agree;
use super::{N, sorted};
use crate::support::on_each_device;

macro_rules! contended {
    ($name:ident: $($ty:ident $x:ident $tickets:ident)*) => {
        #[test]
        fn $name() {
            on_each_device(|| {
                $(let (mut $x, mut $tickets) = ([0, 9000, 500, 500, 500, 500].map(|x| x as $ty), vec![0 as $ty; N]);)*
                acc::parallel_loop!(for i in 0..N {$(
                    // It is negative for half of the iterations, or else has its top bit set.
                    let e = (i as i64 * 37 % 1001 - 400) as $ty;
                    #[acc(atomic)] { $tickets[i] = $x[0]; $x[0] += 1 as $ty; }
                    #[acc(atomic)] { $x[1] -= 2 as $ty; }
                    #[acc(atomic)] { $x[2] = $x[2].min(e); }
                    #[acc(atomic)] { $x[3] = e.max($x[3]); }
                    #[acc(atomic)] { if e > $x[4] { $x[4] = e; } }
                    #[acc(atomic)] { if $x[5] >= e { $x[5] = e } }
                )*})
                .unwrap();
                $(
                    let all = sorted(&Vec::from_iter((0..N as i64).map(|i| (i * 37 % 1001 - 400) as $ty)));
                    let (least, most) = (all[0], all[N - 1]);
                    assert_eq!($x, [N as $ty, (9000 - 2 * N) as $ty, least, most, most, least]);
                    assert_eq!(sorted(&$tickets), Vec::from_iter((0..N).map(|i| i as $ty)));
                )*
            });
        }
    };
}

contended!(narrow_types_lose_no_update: u32 a ta i32 b tb f32 c tc);
contended!(wide_types_lose_no_update: u64 a ta i64 b tb usize c tc isize d td f64 e te);

#[test]
fn wrapping_and_saturating_updates_do_not_fault() {
    agree!({ let (mut x, mut y) = ([u32::MAX - 9, 5, 3, u32::MAX - 9, 77], [i64::MAX, 7, i64::MIN + 5, 0]); } (x, y), []
        for i in 0..N {
            let e = 2 * i as u32 + 1;
            #[acc(atomic)] { x[0] = x[0].wrapping_add(e); }
            #[acc(atomic)] { x[1] = x[1].wrapping_sub(e); }
            #[acc(atomic)] { x[2] = e.wrapping_mul(x[2]); }
            #[acc(atomic)] { x[3] = x[3].saturating_add(e); }
            #[acc(atomic)] { x[4] = std::cmp::min(x[4], e + 20); }
            #[acc(atomic)] { y[0] = i64::wrapping_add(y[0], e as i64); }
            #[acc(atomic)] { y[1] = y[1].wrapping_mul(e as i64); }
            #[acc(atomic)] { y[2] = y[2].saturating_sub(1); }
            #[acc(atomic)] { y[3] = if y[3] < e as i64 { e as i64 } else { y[3] }; }
        }
    );
}

#[test]
#[allow(clippy::assign_op_pattern)]
fn float_updates_keep_denormals_and_end_at_nan() {
    const TINY: f32 = f32::from_bits(3);
    agree!({
        let mut x = [0.0, f32::NAN, f32::NAN, 1.0, TINY, f32::MIN_POSITIVE, 1.0, -0.0, TINY];
        let (mut y, mut seen, nan) = ([0.0, f64::NAN, 1.0, 1.0, 1e9, 3.0, 0.0], [0.0_f32; 2], f32::NAN);
    } (x, y, seen), []
        for i in 0..200 {
            #[acc(atomic)] { x[0] += TINY; }
            #[acc(atomic)] { x[1] *= 2.0; }
            #[acc(atomic)] { x[2] = x[2].max(i as f32); }
            #[acc(atomic)] { if nan > x[3] { x[3] = nan; } }
            #[acc(atomic)] { x[4] += 0.0; }
            #[acc(atomic)] { x[5] -= TINY; }
            #[acc(atomic)] { x[6] = 0.25 - x[6]; }
            #[acc(atomic)] { x[7] += -0.0; }
            #[acc(atomic)] { y[0] += f64::from_bits(1); }
            #[acc(atomic)] { y[1] += 1.0; }
            #[acc(atomic)] { y[2] = 2.0 * y[2]; }
            #[acc(atomic)] { y[3] /= 4.0; }
            #[acc(atomic)] { y[4] %= 7.0; }
            #[acc(atomic)] { y[5] = 6.0 / y[5]; }
            if i == 9 {
                #[acc(atomic)] { seen[0] = x[8]; x[8] += 1.0; }
                seen[1] = x[8];
                y[6] = 4.0;
                #[acc(atomic)] { y[6] += 1.0; }
                y[6] *= 2.0;
            }
        }
    );
}

fn binned<T: acc::Real>(weights: &[T]) -> ([T; 3], [T; 1]) {
    let (mut sums, mut largest) = ([weights[0]; 3], [weights[0]]);
    acc::parallel_loop!(for (i, &weight) in weights.iter().enumerate() {
        #[acc(atomic)]
        {
            sums[i % 3] += weight;
        }
        #[acc(atomic)]
        {
            largest[0] = largest[0].max(weight);
        }
    })
    .unwrap();
    (sums, largest)
}

fn total<T>(terms: &[T], mut sum: [T; 1]) -> T
where
    T: acc::DeepCopy + Copy + Send + Sync + std::ops::Add<Output = T> + 'static,
{
    acc::parallel_loop!(for i in 0..terms.len() {
        #[acc(atomic)]
        {
            sum[0] = sum[0] + terms[i];
        }
    })
    .unwrap();
    sum[0]
}

#[test]
fn generic_code_has_atomics() {
    on_each_device(|| {
        let weights: Vec<_> = (0..600).map(|i| (i % 6) as f32).collect();
        assert_eq!(binned(&weights), ([300.0, 500.0, 700.0], [5.0]));
        assert_eq!(total(&[-3_i64; N], [10]), 10 - 3 * N as i64);
    });
}
