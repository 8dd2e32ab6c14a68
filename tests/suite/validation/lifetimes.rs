//! What OpenACC does with `enter data`, `exit data`, `declare` and their run-time routines.

use super::{add, seen};
use crate::support::on_each_device;
use acc::{Declare, Resident};

#[test]
fn each_entry_and_exit_moves_what_it_says() {
    on_each_device(|| {
        let mut sent = acc::enter_data_copyin(vec![1; 3]).unwrap();
        assert!(acc::is_present(&sent));
        add(&mut sent, 1);
        assert_eq!(sent[0], seen(1, 2));
        let sent = sent.exit_copyout().unwrap();
        assert!(sent == [2; 3] && !acc::is_present(&sent));

        let mut created = acc::enter_data_create(sent).unwrap();
        acc::parallel_loop!(
            present(created),
            for x in created.iter_mut() {
                *x = 5;
            }
        )
        .unwrap();
        let created = created.exit_copyout().unwrap();
        assert_eq!(created, [5; 3]);

        let mut deleted = acc::enter_data_copyin(created).unwrap();
        add(&mut deleted, 1);
        let deleted = deleted.exit_delete().unwrap();
        assert!(deleted == [seen(5, 6); 3] && !acc::is_present(&deleted));
    });
}

#[test]
fn a_handle_holds_the_start_of_an_array() {
    on_each_device(|| {
        let mut a = vec![1; 4];
        let mut start = acc::enter_data_copyin(&mut a[..3]).unwrap();
        add(&mut start, 1);
        start.exit_copyout().unwrap();
        assert_eq!(a, [2, 2, 2, 1]);

        let mut start = acc::enter_data_create(&mut a[..2]).unwrap();
        acc::update_device(&start).unwrap();
        add(&mut start, 1);
        start.exit_delete().unwrap();
        assert!(a == seen([2, 2, 2, 1], [3, 3, 2, 1]) && !acc::is_present(&a[..1]));
    });
}

#[test]
fn a_region_inside_a_handle_neither_copies_nor_ends_it() {
    on_each_device(|| {
        let mut a = acc::enter_data_copyin(vec![1; 3]).unwrap();
        for _ in 0..2 {
            add(acc::data_region(|r| r.copyout(&mut a)).unwrap().vars().0, 1);
        }
        assert!(acc::is_present(&a) && a[0] == seen(1, 3));
        let a = a.exit_copyout().unwrap();
        assert!(a == [3; 3] && !acc::is_present(&a));
    });
}

#[test]
fn updates_move_one_range_each_way() {
    on_each_device(|| {
        let mut a = acc::enter_data_copyin(vec![1; 4]).unwrap();
        add(&mut a, 1);
        a[1] = 5;
        acc::update_device(&a[1..2]).unwrap();
        add(&mut a, 1);
        acc::update_self(&mut a[..3]).unwrap();
        assert_eq!(*a, [3, 6, 3, seen(1, 3)]);
    });
}

#[test]
fn members_are_attached_for_as_long_as_their_struct_is_held() {
    #[derive(acc::DeepCopy)]
    struct Pair {
        a: Vec<i32>,
        b: Vec<i32>,
    }

    on_each_device(|| {
        let pair = |x| Pair { a: vec![x; 2], b: vec![10; 2] };
        let mut pairs: Resident<Vec<Pair>> =
            acc::enter_data_copyin(vec![pair(1), pair(2)]).unwrap();
        let member = pairs[1].a.as_ptr();
        assert!(acc::is_present(&pairs[1].a));
        acc::parallel_loop!(
            present(pairs),
            for pair in pairs.iter_mut() {
                pair.a[1] += pair.b[0];
            }
        )
        .unwrap();
        let pairs = pairs.exit_copyout().unwrap();
        assert_eq!((pairs[1].a.as_ptr(), &pairs[1].a[..]), (member, &[2, 12][..]));
        assert!(!acc::is_present(&pairs[1].a));
    });
}

#[test]
fn module_data_reaches_loops_and_routines() {
    static FIXED: [i32; 3] = [1, 2, 3];
    static CHANGING: Declare<[i32; 3]> = Declare::new([0; 3]);

    #[acc::routine]
    fn product(i: usize) -> i32 {
        FIXED[i] * CHANGING.get()[i]
    }

    on_each_device(|| {
        for scale in [2, 5] {
            let mut a = [0; 3];
            CHANGING.set([scale; 3]).unwrap();
            acc::parallel_loop!(for i in 0..3 {
                a[i] = product(i) + FIXED[i];
            })
            .unwrap();
            assert_eq!(a, FIXED.map(|x| x * scale + x));
        }
    });
}

#[test]
fn a_guard_holds_data_until_its_function_returns() {
    fn work([both, input, output, scratch, held]: &mut [&mut [i32]; 5]) -> acc::Result<()> {
        let mut region = acc::data_region(|r| {
            r.copy(&mut **both)
                .copyin(&**input)
                .copyout(&mut **output)
                .create(&mut **scratch)
                .present(&**held)
        })?;
        let (both, input, output, scratch, held) = region.vars();
        acc::parallel_loop!(
            default(present),
            for i in 0..both.len() {
                scratch[i] = both[i] + input[i];
                (both[i], output[i]) = (0, scratch[i] + held[i]);
            }
        )
    }

    on_each_device(|| {
        let [mut both, mut input, mut output, mut scratch] = [1, 2, 3, 4].map(|x| vec![x; 3]);
        let mut held = acc::enter_data_copyin(vec![5; 3]).unwrap();
        work(&mut [&mut both, &mut input, &mut output, &mut scratch, &mut held]).unwrap();
        assert_eq!([both[0], output[0], scratch[0]], [0, 8, seen(4, 3)]);
        assert!(acc::is_present(&held) && !acc::is_present(&both));
    });
}
