//! Ranges and iterators.

#![allow(clippy::all, reason = "the long way round is what is tested")]

use crate::oracle::agree;
use std::iter;

#[acc::routine]
fn mix(hash: i64, x: i64) -> i64 {
    (hash * 31 + x % 1009 + 1010) % 1_000_000_007
}

/// Tells the items and their order.
#[acc::routine]
fn digest(items: impl IntoIterator<Item = i64>) -> i64 {
    let mut hash = 1;
    for x in items {
        hash = mix(hash, x);
    }
    hash
}

/// Takes items from both ends, and then the rest.
#[acc::routine]
fn nibble(mut items: impl DoubleEndedIterator<Item = i64>, n: usize) -> i64 {
    let mut hash = 1;
    for turn in 0..2 {
        let front = items.nth(n * turn);
        for x in [front, items.next_back()] {
            hash = mix(hash, if let Some(x) = x { x } else { -1 });
        }
    }
    items.fold(hash, mix)
}

#[acc::routine]
fn is_nine(x: &i64) -> bool {
    *x == 9
}

fn data() -> Vec<i64> {
    vec![3, -1, 4, 1, -5, 9, 2, 9, -5, 3, 5]
}

#[test]
fn ranges_of_every_form() {
    agree!({ let mut out = vec![[0; 18]; 48]; } out, [] for i in 0..48_usize {
        let (a, b, step) = ((i % 4) as i64 - 2, (i / 4 % 4) as i64 * 3 - 2, i / 16 + 1);
        let top = 250 + (i % 6) as u8;
        let mut used = a..=b;
        let firsts = digest(used.by_ref().take(3));
        out[i] = [
            digest(a..b),
            digest((a..=b).rev()),
            digest((a as i32..b as i32).step_by(step).rev().map(|x| x as i64)),
            digest((a..=b).rev().step_by(step).skip(1)),
            digest((top..=u8::MAX).map(|x| x as i64)),
            digest((i8::MIN..=i8::MAX).step_by(step * 85).map(|x| x as i64)),
            digest((a..).step_by(step).skip(2).take(3)),
            digest((0..=u64::MAX).step_by(usize::MAX / step).map(|x| (x >> 1) as i64)),
            digest((i64::MIN..=i64::MAX).skip(usize::MAX - step)),
            digest((a as i128..=i128::MAX).rev().step_by(1 << 60).take(3).map(|x| (x >> 59) as i64)),
            nibble(a..b, step),
            nibble(a..=b, step),
            firsts + *used.start() + 100 * *used.end() + 10_000 * used.is_empty() as i64,
            used.contains(&b) as i64 + 2 * (a..b).contains(&0) as i64 + 4 * (..=a).contains(&0) as i64,
            (a as f64..).contains(&0.0) as i64 + 2 * (0.0..f64::NAN).is_empty() as i64,
            (a as i32..b as i32).len() as i64 + (a..).start + (..b).end,
            (a..1 << 50).count() as i64,
            digest((a..b << 50).last()) + digest((a..b).step_by(step).last()),
        ];
    });
}

#[test]
fn adaptors_over_slices() {
    agree!({ let a = data(); let mut out = vec![[0; 14]; 36]; } out, [] for i in 0..36_usize {
        let (s, n) = (&a[..i / 3], i % 3 + 1);
        out[i] = [
            nibble(s.iter().copied().skip(n).take(5), n),
            nibble(s.iter().cloned().step_by(n), 1) + digest([&a[i % 9], &a[0]].iter().cloned().copied()),
            nibble(s.iter().zip(&a[4..]).enumerate().map(|(k, (x, y))| k as i64 * x - y), n),
            nibble(s.iter().copied().filter(|x| *x > 0), n),
            nibble(s.iter().copied().chain([7, 8]), n),
            digest(iter::zip(1.., s).map(|(k, x)| k * x)),
            digest(s.iter().filter_map(|&x| if x > 1 { Some(x * 2) } else { None }).skip(n)),
            digest(s.iter().skip_while(|x| **x != 4).take_while(|x| **x < 9).copied()),
            digest(s.iter().flat_map(|&x| (0..x).map(move |y| x * y)).step_by(n)),
            nibble(s.chunks(n).flatten().copied(), n),
            digest(s.iter().scan(0, |sum, x| { *sum += x; if *sum < 12 { Some(*sum) } else { None } })),
            digest(s.iter().copied().cycle().take(7).chain(iter::once(0)).chain(iter::empty())),
            digest(iter::repeat(2).zip(s).map(|(x, y)| x * y).chain(iter::repeat_n(5, n))),
            digest(iter::successors(Some(1), |&x| if x < i as i64 { Some(x * 2) } else { None })),
        ];
    });
}

#[test]
fn a_part_of_an_endless_iterator_ends_at_its_back_too() {
    agree!({ let mut out = vec![[0; 4]; 4]; } out, [] for i in 0..4_usize {
        let twos = iter::repeat(2).take(i);
        out[i] = [
            digest(twos.clone().rev()),
            digest(twos.clone().step_by(2).rev()),
            digest(twos.clone().nth_back(1)),
            nibble(twos, 1),
        ];
    });
}

#[test]
fn closures_run_when_they_do_in_rust() {
    agree!({ let a = data(); let mut out = vec![[0; 13]; 36]; } out, [] for i in 0..36_usize {
        let (s, n) = (&a[..i / 3], i % 3 + 1);
        let mut trace = 0;
        let mut seen = |x: &i64| { trace = mix(trace, *x); trace };
        out[i] = [
            digest(s.iter().map(&mut seen).skip(n)),
            digest(s.iter().map(&mut seen).step_by(n)),
            digest(s.iter().map(&mut seen).take(4).rev()),
            digest(s.iter().map(&mut seen).skip(n).enumerate().rev().map(|(k, x)| k as i64 + x)),
            digest(s.iter().map(&mut seen).step_by(n).rev()),
            digest(s.iter().map(&mut seen).zip(0..3).map(|(x, y)| x + y)),
            digest(s.iter().map(&mut seen).zip(0..=3).map(|(x, y)| x + y)),
            s.iter().map(&mut seen).zip(0..=3).map(|(x, y)| x + y).sum(),
            digest(s.iter().map(&mut seen).skip(1).zip(&a[..n - 1]).map(|(x, y)| x + y)),
            digest(s.iter().map(&mut seen).zip(&a[..4]).rev().map(|(x, y)| x + y)),
            s.iter().inspect(|x| { seen(x); }).count() as i64,
            digest(s.iter().map(&mut seen).nth(n)),
            seen(&0),
        ];
    });
}

#[test]
fn consumers() {
    agree!({
        let a = data();
        let x = vec![-0.0_f64, 1e16, 1.0, -1e16, 0.1, 0.2, 0.3, 3.0, 3.0, -7.5, 0.0];
        let mut out = vec![[0; 15]; 12];
        let mut floats = vec![[0.0; 4]; 12];
    } (out, floats), [] for i in 0..12_usize {
        let (s, x) = (&a[..i], &x[..i]);
        let mut each = 0;
        s.iter().for_each(|x| each = mix(each, *x));
        out[i] = [
            s.iter().sum::<i64>() + s.iter().copied().product::<i64>(),
            each + s.iter().rfold(1, |hash, &x| mix(hash, x)),
            digest(s.iter().copied().reduce(mix)),
            s.iter().any(is_nine) as i64 + 2 * s.iter().all(|&x| x > -5) as i64,
            digest(s.iter().position(|&x| x == 9).into_iter().map(|k| k as i64)),
            digest(s.iter().rposition(|&x| x == 9).into_iter().map(|k| k as i64)),
            digest(s.iter().find(|x| **x < 0).into_iter().chain(s.iter().rfind(|x| **x < 0)).copied()),
            digest(s.iter().find_map(|&x| if x > 3 { Some(-x) } else { None })),
            digest(s.iter().min().into_iter().chain(s.iter().max()).copied()),
            digest((0..i as i64).max_by_key(|&k| s[k as usize])),
            digest((0..i as i64).min_by_key(|&k| s[k as usize])),
            digest((0..i as i64).max_by(|&j, &k| x[j as usize].total_cmp(&x[k as usize]))),
            digest((0..i as i64).min_by(|&j, &k| s[j as usize].cmp(&s[k as usize]))),
            digest(s.iter().copied().filter(|x| *x < 3).last()),
            s.iter().skip(2).step_by(3).len() as i64,
        ];
        floats[i] = [
            x.iter().sum(),
            x.iter().rev().map(|x| x * 0.5).product(),
            x.iter().zip(s).map(|(x, &y)| x * y as f64).sum(),
            x.iter().copied().fold(f64::MIN, f64::max),
        ];
    });
}

#[test]
fn iterators_are_values() {
    agree!({ let a = data(); let mut out = vec![[0; 6]; 12]; } out, [] for i in 0..12_usize {
        let s = &a[..i];
        let mut it = s.iter().copied();
        let mut hash = digest(it.by_ref().zip(0..2).map(|(x, y)| x + y));
        for x in &mut it {
            if x == 9 {
                break;
            }
        }
        let left = it.len() as i64 + digest(it.clone());
        let mut nested = s.iter().flat_map(|&x| (0..x).map(move |y| x + y));
        while let Some(x) = nested.next() {
            hash = mix(hash, x);
        }
        let (mut ahead, mut runs) = (s.iter().peekable(), 0);
        while let Some(&x) = ahead.next() {
            while let Some(y) = ahead.next_if(|&&y| y > x) {
                runs = mix(runs, *y);
            }
            if let Some(&&y) = ahead.peek() {
                runs = mix(runs, y);
            }
        }
        let mut k = 0;
        let counted = iter::from_fn(move || { k += 1; if k < i as i64 { Some(k) } else { None } });
        let mut maybe = if i > 3 { Some(1) } else { None };
        for x in maybe.iter_mut() {
            *x += 1;
        }
        out[i] = [hash, left + digest(it), runs, digest(counted), digest(maybe), digest(a[1..i + 1 - i / 11].into_iter().copied())];
    });
}

#[test]
fn inner_loops_pass_the_race_proof() {
    agree!({ let (a, k) = (data(), 6_usize); let mut c = vec![0_i64; 8 * k]; } c, [] for i in 0..8_usize {
        for q in (0..k).rev() { c[i * k + q] += q as i64; }
        for q in 1..=k { c[i * k + q - 1] *= 2; }
        for q in (i * k..(i + 1) * k).step_by(2).rev() { c[q] += 3; }
        for q in (0..i % k).rev() { c[i * k + q] += 5; }
        for q in 0..=i % k { c[i * k + q] += 7; }
        for q in (i % 2..k).step_by(2) { c[i * k + q] += 11; }
        for q in (0..).step_by(2).take(k / 2) { c[i * k + q] -= 1; }
        for (q, x) in a.iter().map(|x| x + 1).enumerate().take(k) { c[i * k + q] += x; }
        for (q, x) in (0..k).zip(&a).skip(1) { c[i * k + q] += x; }
        for (q, pair) in a[..2 * k - 1].chunks(2).enumerate() { c[i * k + q] += pair[0]; }
        for q in (0..k).filter(|q| q % 2 == 0).chain(1..3) { c[i * k + q] += 13; }
        for pair in c[i * k..(i + 1) * k].chunks_exact_mut(2) { pair.swap(0, 1); }
        for (x, y) in c[i * k..(i + 1) * k].iter_mut().rev().zip(&a) { *x += y; }
        if let Some(q) = (i * k..(i + 1) * k).position(|q| c[q] > 20) { c[i * k] += q as i64; }
    });
}

#[acc::routine]
fn dot<T: Copy + iter::Sum + std::ops::Mul<Output = T>>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).map(|(&x, &y)| x * y).sum()
}

#[acc::routine]
fn around(k: usize, n: usize) -> std::ops::RangeInclusive<usize> {
    k.saturating_sub(1)..=(k + 1).min(n - 1)
}

#[derive(Clone, Debug, acc::DeepCopy)]
struct Cell {
    faces: Vec<[f32; 2]>,
    flux: f32,
}

#[acc::routine]
impl Cell {
    fn relax(&mut self, weights: &[f32]) {
        for (face, w) in self.faces.iter_mut().zip(weights.iter().cycle()) {
            *face = face.map(|x| x * w);
        }
        for face in &self.faces {
            self.flux += dot(face, &[1.0, -1.0]);
        }
        self.flux += self.faces.iter().flatten().copied().reduce(f32::max).unwrap_or(0.5);
    }
}

#[test]
fn generic_code_and_heap_members() {
    agree!({
        let cell = |n| Cell { faces: (0..n).map(|k| [k as f32, 0.1 * n as f32]).collect(), flux: 0.0 };
        let mut cells: Vec<_> = (0..6).map(cell).collect();
        let (a, weights) = (data(), vec![0.3_f32, 0.7]);
        let grid: Vec<Vec<i64>> = (0..5).map(|n| data()[n..2 * n].to_vec()).collect();
        let mut out = vec![[0; 4]; 6];
    } (cells, out), [] for i in 0..6_usize {
        cells[i].relax(&weights);
        let mut total = 0;
        for row in &grid {
            for (k, x) in row.iter().enumerate() {
                total += x << k;
            }
        }
        let sums = grid.iter().map(|row| row.iter().sum::<i64>());
        out[i] = [
            dot(&a[i..], &a) + total,
            around(i, 6).map(|j| a[j]).sum(),
            digest(Iterator::max(sums.clone().skip(i))) + digest(sums),
            grid.iter().filter_map(|row| row.get(i / 2)).fold(0, |m, &x| m.max(x).min(7)),
        ];
    });
}

#[test]
fn panics() {
    for case in 0..if cfg!(debug_assertions) { 4 } else { 1 } {
        agree!(panics { let mut out = vec![0_u8; 1]; } out, [] for i in 0..1_usize {
            out[i] = match case {
                0 => (0..9).step_by(i).sum(),
                1 => (0..99).sum(),
                2 => (1..9).product(),
                _ => (250_u8..).take(6).count() as u8,
            };
        });
    }
}

#[derive(Clone, Copy, acc::DeepCopy)]
struct Countdown(u32);

impl Iterator for Countdown {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }
}

#[derive(Clone, Copy, acc::DeepCopy)]
struct Metres(f64);

impl iter::Sum<Metres> for f64 {
    fn sum<I: Iterator<Item = Metres>>(items: I) -> Self {
        items.map(|length| length.0).sum()
    }
}

#[test]
fn the_users_own_impls_are_refused() {
    let mut out = vec![0.0; 2];
    let refusals = [
        (
            acc::parallel_loop!(for i in 0..2 {
                for k in Countdown(3) {
                    out[i] += k as f64;
                }
            }),
            "cannot iterate over a `Countdown`",
        ),
        (
            acc::parallel_loop!(for i in 0..2 {
                out[i] = Countdown(3).skip(1).count() as f64;
            }),
            "cannot iterate over a `Countdown`",
        ),
        (
            acc::parallel_loop!(for i in 0..2 {
                out[i] = [Metres(1.0)].into_iter().sum();
            }),
            "`Sum` for `f64`",
        ),
        (
            acc::parallel_loop!(for i in 0..2 {
                out[i] = ('a'..'e').count() as f64;
            }),
            "ranges of integers",
        ),
    ];
    for (result, words) in refusals {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), acc::ErrorKind::Unsupported);
        assert!(error.to_string().contains(words), "{error}");
    }
}
