//! What each data clause moves, on a region and on a loop.

use super::{add, seen};
use crate::data::copies;
use crate::support::{on_each_device, with_a_mistake};
use acc::ErrorKind;

#[test]
fn each_clause_of_a_loop_moves_what_it_says() {
    on_each_device(|| {
        let [mut both, input, mut output, mut scratch, mut held] =
            [1, 2, 3, 4, 5].map(|x| vec![x; 3]);
        let mut region = acc::data_region(|r| r.copy(&mut held)).unwrap();
        let (kept,) = region.vars();
        acc::parallel_loop!(
            copy(both),
            copyin(input),
            copyout(output),
            create(scratch),
            present(kept),
            for i in 0..3 {
                scratch[i] = both[i] + input[i];
                both[i] += 10;
                output[i] = scratch[i] + kept[i];
                kept[i] = 0;
            }
        )
        .unwrap();
        assert_eq!([both[2], output[2], scratch[2], kept[2]], [11, 8, seen(4, 3), seen(5, 0)]);
        assert!(![&both, &input, &output, &scratch].into_iter().any(acc::is_present));
        region.end().unwrap();
        assert_eq!(held, [0; 3]);
    });
}

#[test]
fn clauses_on_present_data_only_count() {
    on_each_device(|| {
        let (mut a, mut b) = (vec![1; 3], vec![2; 3]);
        acc::data(|r| r.copy(&mut a).copy(&mut b))
            .run(|(a, b)| {
                acc::parallel_loop!(
                    copy(a),
                    copyout(b),
                    for i in 0..3 {
                        a[i] += 1;
                        b[i] += a[i];
                    }
                )?;
                acc::data(|r| r.copyout(&mut *a).create(&mut *b)).run(|(a, b)| {
                    add(a, 1);
                    add(b, 1);
                    Ok(())
                })?;
                assert_eq!((a[0], b[0]), seen((1, 2), (3, 5)));
                Ok(())
            })
            .unwrap();
        assert_eq!((a, b), (vec![3; 3], vec![5; 3]));
    });
}

#[test]
#[acc::directives]
fn one_variable_in_two_clauses_is_copied_both_ways() {
    on_each_device(|| {
        let mut a = vec![1; 3];
        #[acc(data, copy(a), copyout(a))]
        add(&mut a, 1);
        #[acc(data, copyin(a), copyout(a))]
        add(&mut a, 1);
        #[acc(parallel_loop, copyout(a), copyin(a))]
        for x in &mut a {
            *x += 1;
        }
        assert_eq!(a, [4; 3]);
    });
}

#[test]
#[acc::directives]
fn a_range_needs_no_lower_bound() {
    on_each_device(|| {
        let [mut both, input, mut output, mut scratch] = [1, 2, 3, 4].map(|x| vec![x; 4]);
        #[acc(data, copy(both[..3]), copyin(input[..3]), copyout(output[..3]), create(scratch[..3]))]
        #[acc(data, present(both[..3], input[..=1]))]
        {
            assert!(!acc::is_present(&both[3..]));
            #[acc(parallel_loop, default(present))]
            for i in 0..3 {
                scratch[i] = both[i] + input[i];
                (both[i], output[i]) = (0, 2 * scratch[i]);
            }
        }
        assert_eq!((both, output, scratch[0]), (vec![0, 0, 0, 1], vec![6, 6, 6, 3], seen(4, 3)));
    });
}

#[test]
fn created_memory_is_zero_on_a_device_with_its_own() {
    with_a_mistake(ErrorKind::Uninitialized, || {
        // The first round leaves other values in the blocks that the second is given.
        for _ in 0..2 {
            let (mut output, mut scratch) = (vec![7; 3], vec![7; 3]);
            acc::parallel_loop!(
                copyout(output),
                create(scratch),
                for i in 0..3 {
                    scratch[i] += 1;
                    output[i] += scratch[i];
                }
            )
            .unwrap();
            assert_eq!(output, [seen(1, 15); 3]);
        }
    });
}

#[test]
fn data_in_no_clause_is_copied_unless_it_must_be_present() {
    on_each_device(|| {
        let (mut a, mut step) = (vec![1; 3], 2);
        for expected in [3, 6] {
            acc::parallel_loop!(for i in 0..3 {
                a[i] += step;
            })
            .unwrap();
            assert_eq!(a, [expected; 3]);
            step += 1;
        }
        let absent = acc::parallel_loop!(
            default(present),
            for i in 0..3 {
                a[i] = 0;
            }
        );
        assert_eq!((absent.unwrap_err().kind(), a), (ErrorKind::NotPresent, vec![6; 3]));
    });
}

#[test]
fn a_condition_chooses_the_device_or_the_host() {
    on_each_device(|| {
        for offload in [true, false] {
            let mut there = [false; 2];
            acc::parallel_loop!(if(offload), for i in 0..2 { there[i] = acc::on_device(); })
                .unwrap();
            assert_eq!(there, [offload && copies(); 2]);
        }
    });
}

#[test]
fn created_memory_is_zero_in_the_other_constructs() {
    with_a_mistake(ErrorKind::Uninitialized, || {
        let [mut first, mut second, scratch] = [7; 3].map(|x| vec![x; 2]);
        acc::serial!(copyout(first), create(scratch), {
            (first[0], first[1]) = (first[0] + 1, scratch[1]);
        })
        .unwrap();
        acc::kernels!(copyout(second), create(scratch), {
            for i in 0..2 {
                second[i] += scratch[i] + 1;
            }
        })
        .unwrap();
        assert_eq!([first, second], seen([[1, 0], [1, 1]], [[8, 7], [15, 15]]));
    });
}

#[test]
fn an_inner_loop_runs_in_order_unless_it_is_collapsed() {
    crate::oracle::agree!({ let mut rows = vec![[1_u32; 9]; 40]; } rows, []
        for j in 0..40 { for i in 1..9 { rows[j][i] = rows[j][i - 1] * 2 + j as u32; } });
}
