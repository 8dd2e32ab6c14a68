//! What a nested loop can run over, with bounds that are computed on the device.

use crate::oracle::agree;
use crate::support::on_each_device;

#[acc::routine(vector)]
fn every_head(out: &mut [[i64; 40]; 12], x: &[i64], n: usize) {
    let [a, b, c, d, e, f, g, h, i, j, k, l] = out;
    #[acc(vector)]
    for q in -3..n as i8 - 3 {
        a[(q + 3) as usize] = q.into();
    }
    #[acc(vector)]
    for q in (255 - n as u8..=255).rev() {
        b[usize::from(255 - q)] = q.into();
    }
    #[acc(vector)]
    for q in (1..n).step_by(3) {
        c[q] = x[q];
    }
    #[acc(vector)]
    for (q, value) in d[..n].iter_mut().enumerate() {
        *value = q as i64;
    }
    #[acc(vector)]
    for (to, &from) in e.iter_mut().zip(&x[..n]).skip(1).take(20) {
        *to = from;
    }
    #[acc(vector)]
    for (to, from) in f.chunks_mut(3).zip(x[..n].chunks_exact(2)) {
        to[0] = from[0] * from[1];
    }
    #[acc(vector)]
    for (to, pair) in g.chunks_exact_mut(2).rev().zip(x.windows(2)) {
        to[1] = pair[0] - pair[1];
    }
    #[acc(vector)]
    for value in h {
        *value = n as i64;
    }
    #[acc(vector)]
    for q in 0..n as u128 {
        i[q as usize] = 1;
    }
    #[acc(vector)]
    for (q, square) in x[..n].iter().map(|v| v * v).enumerate() {
        j[q] = square;
    }
    #[acc(vector)]
    for q in (0..n).filter(|q| q % 3 == 1) {
        k[q] = 2;
    }
    let mut rest = 0..n;
    #[acc(vector)]
    for q in rest.by_ref().take(3) {
        k[q] += 4;
    }
    k[39] = rest.start as i64;
    #[acc(vector)]
    'trip: for q in 0..n {
        for divisor in 2..q {
            if q % divisor == 0 {
                continue 'trip;
            }
        }
        l[q] = 1;
    }
}

#[test]
fn ranges_and_iterators() {
    agree!({ let (x, lens, mut out) = ((5..45).collect::<Vec<_>>(), [0, 1, 7, 39], vec![[[0; 40]; 12]; 4]); }
    out, [gang,] for i in 0..4 {
        every_head(&mut out[i], &x, lens[i]);
    });
}

#[acc::routine(worker)]
fn collapsed(
    grid: &mut [[[usize; 5]; 4]; 3],
    flat: &mut [usize],
    rows: usize,
    columns: usize,
) -> usize {
    let mut count = 0;
    #[acc(worker, vector, collapse(3), reduction(+: count))]
    for a in 0..3 {
        for b in (0..rows).rev() {
            for c in 0..columns {
                grid[a][b][c] = 100 * a + 10 * b + c;
                count += 1;
            }
        }
    }
    #[acc(vector, tile(2, 2))]
    for a in 0..4 {
        for b in 0..6 {
            flat[b * 4 + a] = a + rows * b;
        }
    }
    // An inner range is not computed if the outer one is empty.
    #[acc(vector, collapse(2), reduction(+: count))]
    for a in 0..rows {
        for b in 0..12 / rows {
            count += a * b;
        }
    }
    count
}

#[test]
fn collapsed_loops() {
    agree!({ let (mut grids, mut flat, mut counts) = (vec![[[[0; 5]; 4]; 3]; 4], vec![0; 96], [0; 4]); let sizes = [(0, 5), (4, 0), (2, 3), (4, 5)]; }
    (grids, flat, counts), [gang,] for i in 0..4 {
        counts[i] = collapsed(&mut grids[i], &mut flat[24 * i..24 * (i + 1)], sizes[i].0, sizes[i].1);
    });
}

#[test]
fn an_inner_range_that_changes_cannot_be_collapsed() {
    on_each_device(|| {
        let mut lens = vec![2, 2];
        let error = acc::parallel_loop!(
            gang,
            for _ in 0..1 {
                #[acc(vector, collapse(2))]
                for a in 0..2 {
                    for _ in 0..lens[0] {
                        lens[a] = 1;
                    }
                }
            }
        )
        .unwrap_err();
        assert!(
            error.to_string().contains("depends on something that the body changes"),
            "{error}"
        );
    });
}

#[acc::routine(worker)]
fn strided(row: &mut [usize], width: usize) {
    #[acc(vector)]
    for (q, chunk) in row.chunks_mut(width).enumerate() {
        chunk[chunk.len() - 1] += q;
    }
    #[acc(worker)]
    for chunk in row.chunks_exact_mut(width) {
        #[acc(vector)]
        for value in chunk {
            *value *= 3;
        }
    }
    #[acc(vector)]
    for q in (1..row.len()).step_by(width) {
        row[q] += 1000;
    }
    let mut gap = 1;
    while gap < 32 {
        #[acc(vector)]
        for q in (0..32).step_by(2 * gap) {
            row[q] += row[q + gap];
        }
        gap *= 2;
    }
}

#[test]
fn steps_and_chunk_sizes_that_differ_between_gangs() {
    agree!({ let (mut a, widths) = ((0..128).collect::<Vec<_>>(), [1, 5, 32, usize::MAX]); }
    a, [gang,] for (row, &width) in a.chunks_mut(32).zip(&widths) {
        strided(row, width);
    });
}
