//! Slices and arrays.

#![allow(clippy::all, reason = "the long way round is what is tested")]

use crate::oracle::agree;

/// Tells the items and their order.
#[acc::routine]
fn digest<'a>(items: impl IntoIterator<Item = &'a i32>) -> i64 {
    items.into_iter().fold(1, |hash, &x| (hash * 31 + x as i64 + 100) % 1_000_000_007)
}

#[acc::routine]
fn digest_all<'a>(parts: impl IntoIterator<Item = &'a [i32]>) -> i64 {
    parts.into_iter().fold(1, |hash, part| (hash * 37 + digest(part)) % 1_000_000_007)
}

#[acc::routine]
fn found(result: Result<usize, usize>) -> i64 {
    match result {
        Ok(index) => index as i64,
        Err(index) => -1 - index as i64,
    }
}

#[test]
fn parts_and_searches() {
    agree!({ let a = vec![1, 2, 2, 2, 2, 3, 5, 5, 0]; let mut out = vec![[0; 17]; 40]; } out, [] for i in 0..40_usize {
        let (s, n) = (&a[..i / 4], i % 4 + 1);
        let (left, right) = s.split_at(s.len() / n);
        let mut rest = s.iter();
        rest.nth(n);
        out[i] = [
            digest(s.get(n)) + s.is_empty() as i64,
            digest_all(s.get(n..3)) + digest_all(s.get(n..)) + digest_all(s.get(2..=n)),
            digest(s.first()) + 3 * digest(s.last()) + digest_all(s.get(..=usize::MAX)),
            if let Some((x, rest)) = s.split_first() { *x as i64 + digest(rest) } else { 0 },
            if let Some((x, rest)) = s.split_last() { *x as i64 + digest(rest) } else { 0 },
            digest_all([left, right, rest.as_slice()]),
            digest_all(s.windows(n)),
            digest_all(s.chunks(n).rev()),
            digest_all(s.rchunks(n)),
            digest_all(s.chunks_exact(n)) + digest(s.chunks_exact(n).remainder()),
            s.contains(&(n as i32)) as i64 + 2 * s.is_sorted() as i64,
            s.starts_with(&a[1..n]) as i64 + 2 * s.ends_with(&[2, 2]) as i64,
            found(s.binary_search(&(n as i32))),
            found(s.binary_search_by_key(&(n as i32), |x| x / 2)),
            s.partition_point(|&x| x <= n as i32) as i64,
            digest(a.as_slice()),
            a.is_empty() as i64,
        ];
    });
}

#[test]
fn changes_in_place() {
    agree!({
        let mut rows: Vec<Vec<i32>> = (0..96).map(|i| (0..i % 8).map(|k| (k * 7 + i) % 11).collect()).collect();
        let other = vec![9, 8, 7, 6, 5, 4, 3, 2];
    } rows, [] for i in 0..96_usize {
        let s = &mut rows[i][..];
        let (len, mut local) = (s.len(), [-1, -2, -3, -4, -5, -6, -7]);
        match i / 8 {
            0 => s[len / 2..].fill(4),
            1 => { let mut k = 0; s.fill_with(|| { k += 2; k }) }
            2 => s.reverse(),
            3 => s.rotate_left(len / 3),
            4 => s.rotate_right(len / 3),
            5 => { s.copy_from_slice(&other[..len]); s[..len / 2].clone_from_slice(&local[..len / 2]) }
            6 => { s.copy_within(len / 3.., 0); s.copy_within(..len / 2, len / 3) }
            7 => {
                s.swap_with_slice(&mut local[..len]);
                let (front, back) = s.split_at_mut(len / 2);
                front.iter_mut().zip(back).zip(local).for_each(|((x, y), z)| *x += *y * z);
            }
            8 => s.sort_unstable(),
            9 => s.sort_by_key(|x| x / 4),
            10 => {
                for chunk in s.chunks_mut(3) { chunk.swap(0, chunk.len() - 1); }
                for x in s.chunks_exact_mut(3).into_remainder() { *x = -*x; }
            }
            _ => {
                if let Some(x) = s.first_mut() { *x += 10; }
                if let Some(x) = s.last_mut() { *x += 100; }
                if let Some(x) = s.get_mut(2) { *x += 1000; }
                if let Some((x, rest)) = s.split_first_mut() { rest.sort(); *x += rest.len() as i32; }
            }
        }
    });
}

#[derive(Clone, Copy, Debug, acc::DeepCopy)]
struct Point {
    x: f64,
    id: u8,
}

#[test]
fn arrays_by_value() {
    agree!({
        let p: Vec<_> = (0..9).map(|id| Point { x: f64::from(id % 4), id }).collect();
        let mut out = vec![([0.0; 3], [[0; 2]; 3], 0); 6];
    } out, [] for i in 0..6_usize {
        let mut three: [Point; 3] = std::array::from_fn(|k| p[i + k]);
        three.as_mut_slice().reverse();
        for point in three.each_mut() { point.x += 0.5; }
        let mut calls = 0;
        let pairs = three.map(|point| { calls += 1; [point.id, calls] });
        let sums = pairs.into_iter().rev().fold([0; 2], |sum, pair| [sum[1] + pair[0], sum[0]]);
        let nothing: [u8; 0] = std::array::from_fn(|k| k as u8);
        out[i] = (three.each_ref().map(|point| point.x), pairs, sums[0] + nothing.iter().sum::<u8>());
    });
}

#[test]
fn structs_are_cloned_and_slices_become_arrays() {
    agree!({
        let p: Vec<_> = (0..9).map(|id| Point { x: f64::from(id % 4), id }).collect();
        let mut out = vec![([p[0]; 5], [0; 3], 0.0); 6];
    } out, [] for i in 0..6_usize {
        let mut five = [p[8]; 5];
        five[3..].fill(p[i]);
        five[..2].clone_from_slice(&p[i + 1..i + 3]);
        five.sort_by(|a, b| a.x.partial_cmp(&b.x).unwrap());
        let ids = five.map(|point| point.id);
        let lent: &[u8; 3] = ids[i % 3..][..3].try_into().unwrap();
        let mut three = *lent;
        if let Ok(pair) = <&mut [u8; 2]>::try_from(&mut three[i % 2..]) {
            *pair = [pair[1], pair.map(|id| id + 1).into_iter().sum()];
        }
        let two: [Point; 2] = p[i..i + 2].try_into().unwrap();
        let sum = two.iter().cloned().chain(std::iter::repeat(p[1]).take(2)).map(|q| q.x).sum();
        out[i] = (five, three, sum);
    });
}

#[test]
fn panics() {
    for case in 0..13 {
        agree!(panics { let mut a = vec![[1, 2, 3]; 1]; } a, [] for i in 0..1_usize {
            let s = &mut a[i][..];
            match case {
                0 => s[0] = s.split_at(4).0.len(),
                1 => s.swap(1, 3),
                2 => s.copy_from_slice(&[1, 2]),
                3 => s.clone_from_slice(&[1, 2]),
                4 => s.swap_with_slice(&mut [1, 2]),
                5 => s.copy_within(5..7, 0),
                6 => s.copy_within(2..i + 1, 0),
                7 => s.copy_within(..=3, 0),
                8 => s.copy_within(1.., 2),
                9 => s.rotate_left(4),
                10 => s.rotate_right(4),
                11 => { s[0] = s.windows(i).count(); }
                _ => { s[0] = s.chunks(i).count(); }
            }
        });
    }
}
