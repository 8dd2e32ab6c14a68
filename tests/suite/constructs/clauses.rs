//! The clauses that `serial!` and `kernels!` share with a parallel loop.

use crate::support::{is_opencl, on_each_device};
use acc::ErrorKind;

/// The same tests for each construct.
macro_rules! family {
    ($construct:ident) => {
        mod $construct {
            use super::*;

            /// The only one of its arrays that it does not name is `kept`.
            fn apply(on: bool, data: [&mut [i32]; 6]) -> acc::Result<()> {
                let [input, both, out, scratch, there, kept] = data;
                acc::$construct!(
                    if(on), default(present), name("apply"),
                    copyin(input), copy(both), copyout(out), create(scratch), present(there),
                    {
                        let scale = [1, 10];
                        for i in 0..4 {
                            scratch[i] = input[i] + there[i] + kept[i];
                            both[i] += scratch[i];
                            out[i] = scale[1] * scratch[i];
                        }
                    }
                )
            }

            #[test]
            fn data_clauses_default_and_if() {
                on_each_device(|| {
                    let [mut input, mut both, mut out, mut scratch] = [[1, 2, 3, 4]; 4];
                    let (mut there, mut kept) = ([10; 4], [100; 4]);
                    let mut run = |on, there: &mut [i32], kept: &mut [i32]| {
                        apply(on, [&mut input, &mut both, &mut out, &mut scratch, there, kept])
                            .map(|()| (both[3], out[3]))
                            .map_err(|error| error.kind())
                    };
                    assert_eq!(run(true, &mut there, &mut kept), Err(ErrorKind::NotPresent));
                    assert_eq!(run(false, &mut there, &mut kept), Ok((118, 1140)));

                    let mut there = acc::enter_data_copyin(there).unwrap();
                    assert_eq!(run(true, &mut *there, &mut kept), Err(ErrorKind::NotPresent));
                    let mut kept = acc::enter_data_copyin(kept).unwrap();
                    assert_eq!(run(true, &mut *there, &mut *kept), Ok((232, 1140)));
                    assert_eq!(run(false, &mut *there, &mut *kept), Err(ErrorKind::Stale));
                });
            }

            #[test]
            fn private_variables_keep_their_values() {
                on_each_device(|| {
                    let (mut scratch, mut base, mut out) = (vec![0; 3], [10, 20], [0; 4]);
                    let mut total = 1;
                    acc::$construct!(private(scratch), firstprivate(base), {
                        for i in 0..4 {
                            scratch.fill(i);
                            base[0] = base[1] + i;
                            out[i] = scratch[2] + base[0];
                            total += out[i];
                        }
                    })
                    .unwrap();
                    assert_eq!((scratch, base), (vec![0; 3], [10, 20]));
                    assert_eq!((out, total), ([20, 22, 24, 26], 93));
                });
            }

            #[test]
            fn data_in_no_clause_is_copied_or_used_where_it_is() {
                let add = |a: &mut [i32], b: &[i32], mut step: i32| {
                    acc::$construct!({
                        step += 1;
                        for i in 0..a.len() {
                            a[i] += step * b[i];
                        }
                    })
                    .map(|()| step)
                };
                on_each_device(|| {
                    let mut a = vec![1, 2];
                    assert_eq!((add(&mut a, &[5, 6], 1).unwrap(), &a[..]), (2, &[11, 14][..]));
                    let mut a = acc::enter_data_copyin(a).unwrap();
                    add(&mut a, &[1, 1], 0).unwrap();
                    if is_opencl(&acc::current_device().unwrap()) {
                        assert_eq!(*a, [11, 14]);
                    }
                    assert_eq!(a.exit_copyout().unwrap(), [12, 15]);
                });
            }
        }
    };
}

family!(serial);
family!(kernels);
