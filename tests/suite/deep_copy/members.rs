//! Policies, members in their own right, and members that go wrong.

use super::{Cell, cells};
use crate::data::{assert_fails, copies, traffic};
use crate::support::{isolated, on_each_device, with_a_mistake};
use acc::ErrorKind::{PartlyPresent, Reallocated, Unsupported};
use acc::{data, data_region, enter_data_copyin, is_present, update_self, update_self_member};

#[test]
fn policies_hold_in_a_struct_and_in_elements() {
    with_a_mistake(acc::ErrorKind::Stale, || {
        let (mut one, mut many) = (Cell::new(2.0, 3), cells(300));
        let address = many[2].y.as_ptr();
        data(|r| r.copy(&mut one).copy(&mut many))
            .run(|(one, many)| {
                one.spoil();
                many[2].spoil();
                Ok(())
            })
            .unwrap();
        assert_eq!((one.t, many[2].y.as_ptr()), (-1.0, address));
        if copies() {
            assert_eq!(many[2].t, 2.0);
            for cell in [&one, &many[2]] {
                assert_eq!([cell.y[0], cell.atol[0], cell.work[0]], [2.0, -1.0, -1.0]);
                assert_eq!(cell.name, "cell 2");
            }
        }
    });
}

#[test]
fn a_member_is_present_in_its_own_right() {
    with_a_mistake(acc::ErrorKind::Stale, || {
        let mut cells = enter_data_copyin(cells(300)).unwrap();
        assert!(
            is_present(&cells[7].y) && is_present(&cells[7].next[1..]) && is_present(&cells[7])
        );
        assert!(!is_present(&cells[7].y.clone()));
        data_region(|r| r.present(&cells[3].y).copyin(&cells[4..9])).unwrap().end().unwrap();
        cells.iter_mut().for_each(Cell::spoil);
        update_self(&mut cells[4].y[1..]).unwrap();
        update_self(&mut cells[5].t).unwrap();
        update_self(&mut cells[6]).unwrap();
        update_self(&mut cells[8].work).unwrap();
        if copies() {
            assert_eq!((cells[4].t, &cells[4].y[..]), (-1.0, &[-1.0, 4.0, 4.0][..]));
            assert_eq!((cells[5].t, cells[5].y[0]), (5.0, -1.0));
            assert_eq!((cells[6].t, cells[6].next[2], cells[6].atol[0]), (6.0, 6.25, -1.0));
            assert_eq!(cells[8].work, [0.0; 3]);
        }
    });
}

#[test]
fn one_member_of_every_element_moves() {
    with_a_mistake(acc::ErrorKind::Stale, || {
        let mut cells = enter_data_copyin(cells(300)).unwrap();
        cells.iter_mut().for_each(Cell::spoil);
        acc::update_device_member(&cells[10..], |cell| &cell.atol[..]).unwrap();
        cells.iter_mut().for_each(|cell| cell.atol.fill(-2.0));
        update_self_member(&mut cells, |cell| &mut cell.atol).unwrap();
        update_self_member(&mut cells[..20], |cell| &mut cell.t).unwrap();
        update_self_member(&mut cells[..9], |c| if c.t < 4.0 { &mut c.y } else { &mut c.next })
            .unwrap();
        if copies() {
            assert_eq!([cells[9].atol[0], cells[10].atol[0]], [9.5, -1.0]);
            assert_eq!([cells[19].t, cells[20].t], [19.0, -1.0]);
            assert_eq!(
                [3, 4].map(|i| [cells[i].y[0], cells[i].next[0]]),
                [[3.0, -1.0], [-1.0, 4.25]]
            );
        }
    });
}

#[test]
fn transfers_do_not_depend_on_the_number_of_elements() {
    isolated(&[], || {
        on_each_device(|| {
            let transfers = [10, 50_000].map(|count| {
                let (mut cells, expected) = (cells(count), cells(count));
                let [transfers, ..] = traffic(|| {
                    let mut region = data_region(|r| r.copy(&mut cells)).unwrap();
                    assert_eq!(acc::stats().mappings, 1);
                    update_self_member(region.vars().0, |cell| &mut cell.y).unwrap();
                });
                assert!(cells == expected);
                transfers
            });
            assert!(transfers[0] == transfers[1] && transfers[0] <= 12, "{transfers:?}");
        });
    });
}

#[test]
fn a_reallocated_member_is_an_error_that_names_it() {
    // Freed members stay in the table for a while, where other tests' data could land on them.
    isolated(&[], || {
        on_each_device(|| {
            let changes: [fn(&mut Vec<f64>); 4] =
                [|y| *y = y.clone(), |y| y.truncate(1), Vec::clear, |y| y.extend([0.0; 99])];
            for change in changes {
                let mut one = Cell::new(1.0, 3);
                let result = data(|r| r.copy(&mut one)).run(|(one,)| {
                    change(&mut one.next);
                    Ok(())
                });
                assert_fails(result, Reallocated, "member `next` of `Cell`");

                let mut mesh = (0, cells(300));
                let mut region = data_region(|r| r.copyin(&mut mesh)).unwrap();
                change(&mut region.vars().0.1[41].work);
                let words = "member `1[41].work` of `(i32, Vec<Cell>)`";
                assert_fails(acc::update_device(region.vars().0), Reallocated, words);
                assert_fails(region.end(), Reallocated, words);
            }
            let mut one = enter_data_copyin(Cell::new(1.0, 3)).unwrap();
            one.y = vec![0.0; 3];
            assert_fails(update_self(&mut one), Reallocated, "member `y`");
            drop(one);
            assert_eq!(acc::stats().mappings, 0);
        });
    });
}

#[test]
fn borrowed_members_are_written_only_through_mut() {
    #[derive(acc::DeepCopy)]
    struct Row<'a, 'b, T> {
        input: &'a [T],
        output: &'b mut [T],
    }
    static INPUT: [u8; 2] = [1, 2];
    with_a_mistake(acc::ErrorKind::Uninitialized, || {
        let mut out = [5_u8; 6];
        let mut rows: Vec<_> =
            out.chunks_mut(2).map(|output| Row { input: &INPUT, output }).collect();
        data(|r| r.copyout(&mut rows)).run(|_| Ok(())).unwrap();
        data(|r| r.copyout(&mut rows[0])).run(|_| Ok(())).unwrap();
        assert_eq!(out, [if copies() { 0 } else { 5 }; 6]);
    });
}

#[test]
fn a_member_that_is_held_apart_is_not_copied_again() {
    on_each_device(|| {
        let flat = enter_data_copyin(vec![1.0; 6]).unwrap();
        let rows: Vec<_> = flat.chunks(2).collect();
        assert_fails(data_region(|r| r.copyin(&rows)), PartlyPresent, "member `[0]`");
        let deep = enter_data_copyin(cells(3)).unwrap();
        let picked = [&deep[1].y];
        assert_fails(data_region(|r| r.copyin(&picked)), PartlyPresent, "member `[0]`");
        let mut handles = vec![flat];
        assert_fails(data_region(|r| r.copy(&mut handles)), PartlyPresent, "member `[0]`");
    });
}

#[test]
fn a_field_of_a_variant_is_refused_and_not_missed() {
    on_each_device(|| {
        let mut values = enter_data_copyin(vec![Some([1.0; 2])]).unwrap();
        assert_fails(update_self(values[0].as_mut().unwrap()), Unsupported, "in an enum");
    });
}
