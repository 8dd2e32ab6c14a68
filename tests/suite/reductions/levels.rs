//! Reductions into arrays, in kernels with nested loops.

use crate::support::on_each_device;

/// Runs the loop in sequence without the attribute of its inner one, and on each device with it.
macro_rules! nested {
    ({ $($setup:tt)* } $result:expr, [$($clauses:tt)*] for $i:ident in $n:tt {
        [$($before:tt)*] #$attribute:tt [$($inner:tt)*] $($after:tt)*
    }) => {{
        let expected = {
            $($setup)*
            for $i in 0..$n { $($before)* $($inner)* $($after)* }
            $result
        };
        on_each_device(|| {
            $($setup)*
            acc::parallel_loop!($($clauses)* for $i in 0..$n { $($before)* #$attribute $($inner)* $($after)* }).unwrap();
            assert_eq!($result, expected);
        });
    }};
}

#[derive(Clone, Copy, Debug, Default, PartialEq, acc::DeepCopy)]
struct Body {
    force: [f64; 3],
    nearest: u32,
}

#[test]
#[allow(clippy::needless_range_loop)]
fn each_gang_reduces_into_arrays_elements_and_fields_of_its_own() {
    let x: Vec<[f64; 3]> = (0..21).map(|i| [i % 5, i % 3, 7 - i].map(f64::from)).collect();
    nested!(
        { let (mut bodies, mut y, mut moments) = (vec![Body::default(); 6], vec![1; 6], vec![[[0; 2]; 2]; 6]); }
        (bodies, y, moments),
        [gang, vector_length(8),]
        for i in 6 {
            [let (mut f, mut body) = ([0.5; 3], Body::default());]
            #[acc(vector, reduction(+: f, y[i], moments[i]), reduction(max: body))]
            [for j in 0..x.len() {
                for d in 0..f.len() {
                    f[d] += x[j][d] - x[i][d];
                }
                y[i] += j % y.len();
                moments[i][j % 2][j / 2 % 2] += i + j;
                body.nearest = body.nearest.max((i * j % 13) as u32);
            }]
            body.force = f;
            bodies[i] = body;
        }
    );
}

#[test]
fn a_large_array_of_an_inner_loop_is_updated_in_order() {
    nested!(
        { let mut out = vec![0; 3 * 20]; }
        out,
        [gang,]
        for i in 3 {
            [let (mut counts, row) = ([1; 20], &mut out[i * 20..(i + 1) * 20]);]
            #[acc(vector, reduction(+: counts, row))]
            [for j in 0..50 {
                counts[j * j % 20] += i;
                row[j % 7] += 1;
            }]
            row[19] = counts[4];
        }
    );
}

#[test]
fn the_constructs_arrays_are_updated_at_every_level() {
    nested!(
        { let (mut hist, mut most, mut pair) = (vec![1_u32; 20], vec![0; 3], [7; 2]); }
        (hist, most, pair),
        [gang, num_gangs(2), vector_length(4), reduction(+: hist, pair), reduction(max: most),]
        for i in 5 {
            [
                hist[i] += 100;
                pair[i % 2] += 100;
                if i > most[i % 3] {
                    most[i % 3] = i;
                }
            ]
            #[acc(vector, reduction(+: hist))]
            [for j in 0..11 {
                hist[(i + j * j) % 20] += 1;
                pair[j % 2] += j;
                most[2] = most[2].max(i * j);
            }]
        }
    );
}
