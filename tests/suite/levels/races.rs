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
