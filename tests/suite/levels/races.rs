//! The race proof at the inner levels, and `auto`.

use crate::oracle::agree;
use crate::support::on_each_device;
use acc::ErrorKind;

#[track_caller]
fn assert_may_race(result: acc::Result<()>, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::MayRace, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

#[acc::routine]
fn bump(count: &mut usize) {
    *count += 1;
}

#[test]
fn trips_that_may_meet_are_refused_before_anything_runs() {
    on_each_device(|| {
        let (mut c, index) = (vec![1_usize; 64], [0_usize; 8]);
        let offers = ["`c`", "nested loop", "races.rs", "atomic", "`reduction`", "`independent`"];
        let result = acc::parallel_loop!(
            gang,
            for i in 0..8 {
                #[acc(vector)]
                for k in 0..8 {
                    c[i] += k;
                }
            }
        );
        assert_may_race(result, &offers);
        let result = acc::parallel_loop!(
            gang,
            for row in c.chunks_mut(8) {
                #[acc(vector)]
                for k in 1..8 {
                    row[k] = row[k - 1];
                }
            }
        );
        assert_may_race(result, &offers);
        let result = acc::parallel_loop!(
            gang,
            for _ in 0..1 {
                #[acc(worker)]
                for w in 0..4 {
                    #[acc(vector)]
                    for k in 0..8 {
                        c[4 * w + k] = 0;
                    }
                }
            }
        );
        assert_may_race(result, &offers);
        let result = acc::parallel_loop!(
            gang,
            for i in 0..8 {
                let mut tmp = [0; 8];
                #[acc(vector)]
                for k in 0..8 {
                    tmp[index[k]] = k;
                }
                c[i] = tmp[i];
            }
        );
        assert_may_race(result, &["two iterations may write the same element of `tmp`"]);
        assert_eq!(c, [1; 64]);
    });
}

#[acc::routine(vector)]
fn sweep(a: &mut [usize], n: usize) {
    #[acc(vector)]
    for i in 0..n {
        for j in 0..n {
            a[i.wrapping_mul(n).wrapping_add(j)] += i;
        }
    }
    #[acc(vector)]
    for j in 0..n {
        for i in 1..n {
            a[i * n + j] += a[(i - 1) * n + j];
        }
    }
    for pivot in 0..n {
        #[acc(vector)]
        for i in pivot + 1..n {
            for j in pivot..n {
                a[i * n + j] ^= a[pivot * n + j];
            }
        }
    }
}

#[test]
fn a_width_that_the_device_loads_is_not_refused() {
    agree!({ let (sizes, mut a) = ([3, 0, 5], vec![1; 75]); } a, [gang,] for (a, &n) in a.chunks_mut(25).zip(&sizes) {
        sweep(a, n);
    });
}

#[test]
fn a_tree_of_any_width_stays_in_its_gangs_elements() {
    let m = 13;
    on_each_device(|| {
        let mut a = vec![1; 2 * m];
        acc::parallel_loop!(
            gang,
            for b in 0..2 {
                let mut len = m;
                while len > 4 {
                    let half = (len + 1) >> 1;
                    #[acc(vector)]
                    for k in 0..len - half {
                        a[b * m + k] += a[b * m + k + half];
                    }
                    len = half;
                }
                while len > 1 {
                    let half = len.div_ceil(2);
                    #[acc(vector)]
                    for k in 0..len - half {
                        a[b * m + k] += a[b * m + k + half];
                    }
                    len = half;
                }
            }
        )
        .unwrap();
        assert_eq!([a[0], a[m]], [m; 2]);
    });
}

#[test]
fn an_elimination_may_skip_its_pivot_row() {
    let (n, pivot) = (5, 2);
    on_each_device(|| {
        let mut a: Vec<_> = (0..n * n).collect();
        acc::parallel_loop!(
            gang,
            for i in 0..n {
                if i == pivot {
                    continue;
                }
                #[acc(vector)]
                for j in 0..n {
                    if j != pivot {
                        a[i * n + j] += a[i * n + pivot] * a[pivot * n + j];
                    }
                }
            }
        )
        .unwrap();
        for (k, (i, j)) in (0..n * n).map(|k| (k, (k / n, k % n))) {
            let is_kept = i == pivot || j == pivot;
            assert_eq!(a[k], k + if is_kept { 0 } else { (i * n + pivot) * (pivot * n + j) });
        }
    });
}

#[test]
fn a_race_that_needs_an_index_to_wrap_says_so() {
    on_each_device(|| {
        let (width, mut a) = ([2_usize], [0; 8]);
        let result = acc::parallel_loop!(for j in 0..4_usize {
            for i in 0..width[0] {
                a[j.wrapping_mul(width[0]).wrapping_add(i)] = 1;
            }
        });
        assert_may_race(result, &["`a`", "wrap", "assert!"]);
    });
}

#[test]
fn an_assignment_that_only_lowering_sees_is_refused() {
    on_each_device(|| {
        let mut c = [0; 2];
        let result = acc::parallel_loop!(
            gang,
            for i in 0..2 {
                #[acc(vector)]
                for _ in 0..8 {
                    bump(&mut c[i]);
                }
            }
        );
        assert_may_race(result, &["`c`"]);
        let result = acc::parallel_loop!(
            gang,
            for i in 0..2 {
                let mut count = 0;
                #[acc(vector)]
                for _ in 0..8 {
                    bump(&mut count);
                }
                c[i] = count;
            }
        );
        assert_may_race(result, &["may assign `count`", "`reduction`"]);
        let result = acc::parallel_loop!(
            gang,
            for i in 0..2 {
                let mut last = None;
                let mut note = |k| last = Some(k);
                #[acc(vector)]
                for k in 0..8 {
                    note(k);
                }
                c[i] = last.unwrap();
            }
        );
        assert_may_race(result, &["may assign a variable from outside it"]);
        let result = acc::parallel_loop!(
            gang,
            for i in 0..2 {
                let mut seen = 0;
                #[acc(vector)]
                for _ in (0..8).map(|k| seen += k) {}
                c[i] = seen;
            }
        );
        assert_may_race(result, &["may assign `seen`"]);
    });
}

#[acc::routine(vector)]
fn automatic(row: &mut [usize], shift: usize) -> usize {
    #[acc(auto)]
    for k in 0..40 {
        row[k + shift] += row[k];
    }
    #[acc(vector, auto)]
    for k in 0..40 {
        row[k] *= 2;
    }
    let mut last = 0;
    #[acc(auto)]
    for k in 0..40 {
        last = (3 * last + row[k]) % 1000;
    }
    #[acc(seq)]
    for k in 1..80 {
        row[k] ^= row[k - 1];
    }
    #[acc(auto)]
    for k in 0..80 {
        if k > last % 50 {
            break;
        }
        row[k] += 1;
    }
    last
}

#[test]
fn auto_runs_in_sequence_what_it_cannot_prove() {
    for shift in [40, 1, 0, 1] {
        agree!({ let (mut a, mut lasts) = ((0..160).collect::<Vec<_>>(), [0; 2]); } (a, lasts), [gang,] for i in 0..2 {
            lasts[i] = automatic(&mut a[80 * i..80 * (i + 1)], shift);
        });
    }
}

#[acc::routine(vector)]
fn permute(row: &mut [usize], order: &[usize]) {
    let mut tmp = [0; 40];
    #[acc(vector, independent)]
    for k in 0..40 {
        tmp[order[k]] = row[k];
    }
    #[acc(vector, independent)]
    for k in 0..40 {
        row[order[k]] = tmp[k];
    }
}

#[test]
fn independent_takes_the_users_word() {
    let order: Vec<_> = (0..40).map(|k| k * 7 % 40).collect();
    agree!({ let mut a: Vec<_> = (0..80).collect(); } a, [gang,] for row in a.chunks_mut(40) {
        permute(row, &order);
    });
}

#[acc::routine(vector)]
fn through_options(row: &mut [usize]) {
    let mut pairs = [[row[0], 3]; 6];
    #[acc(vector)]
    for k in 0..6 {
        pairs[k][0] += pairs[k].get(k % 3).copied().unwrap_or(7);
        if let Some(last) = pairs[k][..k % 3].last_mut() {
            *last += 1;
        }
    }
    #[acc(vector)]
    for k in 0..20 {
        if let Some(x) = row.get_mut(k) {
            *x += pairs[k % 6][0];
        }
    }
    #[acc(vector)]
    for k in 0..9 {
        if let Some(two) = row.get_mut(2 * k..2 * k + 2) {
            two[0] += two[1] * pairs[k % 6][1];
        }
    }
}

#[test]
fn optional_references_keep_trips_apart() {
    agree!({ let mut a: Vec<_> = (0..32).collect(); } a, [gang,] for row in a.chunks_mut(16) {
        through_options(row);
    });
}
