//! Elements of `create` and `copyout` data that nothing wrote.

use super::{cells, planted};
use acc::ErrorKind::Uninitialized;
use acc::{Device, parallel_loop};

#[test]
fn a_loop_reads_one() {
    planted(Uninitialized, &["`next[0]`", "@data_region", "@next[i - 1]"], |is_fixed| {
        let (mut a, mut next) = (vec![1.0; 8], vec![0.0; 8]);
        let mut region = acc::data_region(|r| r.copy(&mut a).create(&mut next))?;
        let (a, next) = region.vars();
        let start = usize::from(!is_fixed);
        parallel_loop!(for i in start..8 {
            next[i] = a[i];
        })?;
        parallel_loop!(for i in 1..8 {
            a[i] = next[i] + next[i - 1];
        })
    });
}

#[test]
fn a_region_copies_one_out() {
    planted(Uninitialized, &["`[1][2]`", "`grid`", "@parallel_loop"], |is_fixed| {
        let mut grid = vec![[7; 3]; 2];
        parallel_loop!(
            copyout(grid),
            for j in 0..2 {
                for i in 0..3 {
                    if is_fixed || (j, i) != (1, 2) {
                        grid[j][i] = 1;
                    }
                }
            }
        )
    });
}

#[test]
fn a_loop_reads_one_of_a_created_member() {
    planted(Uninitialized, &["`cells[0].work[1]`", "@enter_data", "@.sum()"], |is_fixed| {
        let mut cells = acc::enter_data_copyin(cells(3))?;
        let filled = 1 + usize::from(is_fixed);
        parallel_loop!(for i in 0..3 {
            cells[i].work[..filled].fill(1.0);
            cells[i].t = cells[i].work.iter().sum();
        })
    });
}

#[test]
fn an_iteration_reads_its_private_vec_before_it_writes_it() {
    planted(Uninitialized, &["`scratch[1]`", "@parallel_loop", "@out[i]"], |is_fixed| {
        let (mut scratch, mut out) = (vec![0; 40], [0; 2]);
        parallel_loop!(
            private(scratch),
            for i in 0..2 {
                scratch[0] = i;
                if i == 0 || is_fixed {
                    scratch[1] = 1;
                }
                out[i] = scratch[0] + scratch[i];
            }
        )
    });
}

#[test]
fn a_variant_needs_only_its_own_fields() {
    acc::with_device(&Device::check(), || {
        let (mut found, mut again) = (vec![Some((9, [9; 2])); 4], vec![None; 4]);
        acc::data(|r| r.copyout(&mut found).copyout(&mut again)).run(|(found, again)| {
            parallel_loop!(for i in 0..4 {
                found[i] = if i == 1 { Some((i, [i; 2])) } else { None };
            })?;
            parallel_loop!(for i in 0..4 {
                again[i] = found[i];
            })
        })?;
        assert_eq!(again, [None, Some((1, [1; 2])), None, None]);
        acc::Result::Ok(())
    })
    .unwrap();
}
