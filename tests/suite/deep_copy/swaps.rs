//! `mem::swap` on the host, inside a region.

use super::{Cell, cells};
use crate::data::{assert_fails, copies};
use crate::support::{on_each_device, with_a_mistake};
use acc::{ErrorKind, data, enter_data_copyin, is_present};
use std::mem::swap;

#[test]
fn a_policy_follows_the_field() {
    with_a_mistake(ErrorKind::Stale, || {
        let (mut one, mut all, mut some) = (Cell::new(1.0, 3), cells(300), cells(300));
        data(|r| r.copy(&mut one).copy(&mut all).copy(&mut some))
            .run(|(one, all, some)| {
                for cell in all.iter_mut().chain(&mut some[1..2]).chain([one]) {
                    swap(&mut cell.y, &mut cell.atol);
                    cell.spoil();
                }
                Ok(())
            })
            .unwrap();
        for cell in [&one, &all[1], &some[1]].into_iter().filter(|_| copies()) {
            assert_eq!([cell.y[0], cell.atol[0]], [1.5, -1.0]);
        }
    });
}

#[test]
fn rows_may_be_put_in_any_order() {
    with_a_mistake(ErrorKind::Stale, || {
        let mut rows: Vec<_> = (0..400).map(|index| vec![index; index % 5]).collect();
        let mut expected = rows.clone();
        fastrand::Rng::with_seed(1).shuffle(&mut expected);
        data(|r| r.copy(&mut rows))
            .run(|(rows,)| {
                fastrand::Rng::with_seed(1).shuffle(rows);
                rows.iter_mut().filter(|_| copies()).for_each(|row| row.fill(0));
                Ok(())
            })
            .unwrap();
        assert_eq!(rows, expected);
    });
}

#[test]
fn members_may_change_hands_between_residents() {
    with_a_mistake(ErrorKind::Stale, || {
        let [mut a, mut b, mut c] =
            [1.0, 2.0, 3.0].map(|t| enter_data_copyin(Cell::new(t, 2)).unwrap());
        swap(&mut a.y, &mut b.y);
        swap(&mut b.next, &mut c.next);
        drop(c);
        if copies() {
            a.spoil();
            b.spoil();
        }
        let a = a.exit_copyout().unwrap();
        assert!(is_present(&b) && !is_present(&a.y));
        let b = b.exit_copyout().unwrap();
        assert_eq!([a.y[0], b.y[0], b.next[0]], [2.0, 1.0, 3.25]);
        assert!(!is_present(&b.y) && !is_present(&b.next));
    });
}

#[test]
fn a_member_of_an_element_may_not_leave_its_sequence() {
    on_each_device(|| {
        let (mut a, mut b) = (cells(2), cells(2));
        let result = data(|r| r.copy(&mut a).copy(&mut b)).run(|(a, b)| {
            swap(&mut a[1].y, &mut b[1].y);
            Ok(())
        });
        assert_fails(result, ErrorKind::Reallocated, "member `[1].y`");
    });
}

/// There are enough rows for the workers to share the comparison.
#[test]
fn one_change_among_many_members_is_noticed() {
    on_each_device(|| {
        let mut rows = acc::enter_data_copyin(vec![vec![7_u8; 2]; 140_000]).unwrap();
        for index in [0, 8191, 8192, 139_999] {
            let member = format!("member `[{index}]`");
            let original = std::mem::replace(&mut rows[index], vec![7; 2]);
            assert_fails(acc::update_device(&rows[..]), ErrorKind::Reallocated, &member);
            rows[index] = original;
            rows[index].pop();
            assert_fails(acc::update_device(&rows[..]), ErrorKind::Reallocated, &member);
            rows[index].push(7);
        }
        rows.exit_delete().unwrap();
    });
}
