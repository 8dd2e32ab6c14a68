//! A change on the host that no update sends.

use super::{cells, planted};
use acc::ErrorKind::Stale;
use acc::{Device, enter_data_copyin, parallel_loop, update_device, update_self};

fn total(a: &[i32]) -> acc::Result<i32> {
    let mut sum = 0;
    parallel_loop!(reduction(+: sum), for x in a { sum += x; }).map(|()| sum)
}

#[test]
fn a_loop_reads_what_the_host_changed() {
    planted(Stale, &["`rho[2]`", "@rho[1..]", "@weight * rho", "update_device"], |is_fixed| {
        let (mut rho, mut sum) = (enter_data_copyin(vec![0; 4])?, 0);
        update_device(&rho[1..])?;
        rho[2] = 5;
        if is_fixed {
            update_device(&rho[2])?;
        }
        parallel_loop!(reduction(+: sum), for i in 0..4 {
            let weight = i as i32;
            sum += weight * rho[i];
        })?;
        assert_eq!(sum, 10);
        Ok(())
    });
}

#[test]
fn a_copy_back_would_overwrite_what_the_host_changed() {
    planted(
        Stale,
        &["`[1]`", "`u` in its last loop", "@data_region", "@update_self"],
        |is_fixed| {
            let mut field = vec![0; 4];
            let mut region = acc::data_region(|r| r.copy(&mut field))?;
            let (u,) = region.vars();
            parallel_loop!(for i in 0..4 {
                u[i] += 257;
            })?;
            u[1] = 1;
            if is_fixed {
                update_device(&u[1..2])?;
            }
            update_self(u)?;
            region.end()?;
            assert_eq!(field, [257, 1, 257, 257]);
            Ok(())
        },
    );
    planted(Stale, &["`[0]`", "@enter_data"], |is_fixed| {
        let mut a = enter_data_copyin(vec![0; 2])?;
        a[0] = 7;
        let a = if is_fixed { a.exit_delete() } else { a.exit_copyout() }?;
        assert_eq!(a, [7, 0]);
        Ok(())
    });
}

#[test]
fn a_change_between_a_download_and_its_delivery_is_lost() {
    planted(Stale, &["`[1]`", "@enter_data", "@pending.wait"], |is_fixed| {
        let mut a = enter_data_copyin(vec![0; 2])?;
        parallel_loop!(for x in a.iter_mut() {
            *x += 1;
        })?;
        let pending = acc::update_self_async(&a[..], 1)?;
        parallel_loop!(for x in a.iter_mut() {
            *x += 1;
        })?;
        a[1] += i32::from(!is_fixed);
        pending.wait(&mut a[..])?;
        assert_eq!((a[1], total(&a)?), (1, 4));
        Ok(())
    });
}

#[test]
fn members_of_elements_are_tracked_through_swaps() {
    planted(Stale, &["`cells[2].z[1][0]`", "@enter_data", "@sum +="], |is_fixed| {
        let (mut cells, mut sum) = (enter_data_copyin(cells(300))?, 0.0);
        cells[2].y[1][0] = 5.0;
        if is_fixed {
            update_device(&cells[2].y)?;
        }
        for cell in &mut cells[1..] {
            std::mem::swap(&mut cell.y, &mut cell.z);
        }
        parallel_loop!(reduction(+: sum), for i in 0..3 { sum += cells[i].z[1][0]; })?;
        assert_eq!(sum, 8.0);
        Ok(())
    });
    planted(Stale, &["`[3].y[2][1]`"], |is_fixed| {
        let mut cells = enter_data_copyin(cells(4))?;
        cells[3].y[2][1] = 5.0;
        if is_fixed {
            acc::update_device_member(&cells, |cell| &cell.y)?;
        }
        Ok(cells.exit_copyout().map(drop)?)
    });
}

#[test]
fn a_scalar_of_an_element_is_tracked_when_a_loop_takes_it_by_value() {
    planted(Stale, &["`[1].t`", "@enter_data"], |is_fixed| {
        let (mut cells, mut out) = (enter_data_copyin(cells(2))?, [0.0]);
        parallel_loop!(for cell in cells.iter_mut() {
            cell.t += 1.0;
        })?;
        let cell = &mut cells[1];
        cell.t = 5.0;
        if is_fixed {
            update_device(&cell.t)?;
        }
        parallel_loop!(for i in 0..1 {
            out[i] = cell.t;
        })?;
        assert_eq!(out, [5.0]);
        Ok(())
    });
}

#[test]
fn a_copy_on_the_device_reads_what_the_host_changed() {
    planted(Stale, &["`[1]`", "@enter_data", "@copy_present"], |is_fixed| {
        let (mut from, mut to) = (enter_data_copyin(vec![1; 2])?, enter_data_copyin(vec![0; 2])?);
        (from[1], to[0]) = (2, 9);
        if is_fixed {
            update_device(&from)?;
        }
        acc::copy_present(&mut to, &from)?;
        total(&to).map(|sum| assert_eq!(sum, 3))
    });
}

#[test]
fn a_change_that_cannot_matter_is_no_report() {
    acc::with_device(&Device::check(), || {
        let mut a = enter_data_copyin(vec![1; 6])?;
        a[0] = 9;
        a[5] = 9;
        assert_eq!(total(&a[1..5])?, 4, "the loop does not read them");
        parallel_loop!(for i in 0..6 {
            if i == 0 {
                a[i] = 2
            }
        })?;
        a[5] = 1;
        assert_eq!(a.exit_copyout()?, [2, 1, 1, 1, 1, 1], "one was stored to, and one put back");

        let mut cells = enter_data_copyin(cells(2))?;
        cells[0].limit = Some(1.0);
        parallel_loop!(for cell in cells.iter_mut() {
            cell.limit = None;
        })?;
        assert_eq!(cells.exit_copyout()?[0].limit, None);
        acc::Result::Ok(())
    })
    .unwrap();
}

#[test]
fn the_host_reads_its_own_old_value_as_beside_a_gpu() {
    acc::with_device(&Device::check(), || {
        let mut a = enter_data_copyin(vec![1; 2])?;
        parallel_loop!(for x in a.iter_mut() {
            *x += 1;
        })?;
        assert_eq!(*a, [1, 1]);
        update_self(&mut a).map(|()| assert_eq!(*a, [2, 2]))
    })
    .unwrap();
}

#[test]
fn threads_get_only_their_own_reports() {
    let run = |thread: usize| {
        let mut a = enter_data_copyin(vec![1; 100])?;
        a[thread] += (thread % 2) as i32;
        total(&a)
    };
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                for _ in 0..20 {
                    let result = acc::with_device(&Device::check(), || run(thread));
                    let named =
                        |error: acc::Error| error.to_string().contains(&format!("`a[{thread}]`"));
                    assert_eq!(
                        result.map_err(named),
                        if thread % 2 == 0 { Ok(100) } else { Err(true) }
                    );
                }
            });
        }
    });
}
