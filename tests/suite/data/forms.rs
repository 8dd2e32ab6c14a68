//! Every way of writing a clause compiles, and gives back the type that it should.

use super::{assert_fails, copies};
use crate::support::{on_each_device, with_a_mistake};
use acc::{ErrorKind, Resident};

#[derive(Debug, PartialEq, acc::DeepCopy)]
struct Grid {
    dt: f64,
    weights: [f32; 3],
    u: Vec<f64>,
}

fn grid() -> Grid {
    Grid { dt: 0.5, weights: [1.0; 3], u: vec![2.0; 5] }
}

#[test]
fn variables_come_back_as_slices_or_as_they_were() {
    on_each_device(|| {
        let vec = vec![1.0; 4];
        let (slice, twice) = (&vec[1..], &vec);
        let (mut array, mut boxed) = ([0_u8; 3], Box::<[i32]>::from([1, 2]));
        let (mut rows, mut grid, mut scalar) = (vec![vec![1.0]; 2], grid(), 3_usize);
        let mut resident = acc::enter_data_copyin(vec![1_u64; 2]).unwrap();
        let mut other = [0_i8; 4];
        let borrowed = &mut other[..];
        acc::data(|r| {
            (r.copyin(&vec).copyin(slice).present(&twice).copy(&mut array).copyin(&mut boxed))
                .copy(&mut rows)
                .copy(&mut grid)
                .copy(&mut scalar)
                .present(&mut resident)
                .create(borrowed)
        })
        .run(|(vec, slice, twice, array, boxed, rows, grid, scalar, resident, borrowed)| {
            let _: (&[f64], &[f64], &&Vec<f64>) = (vec, slice, twice);
            let _: (&mut [u8; 3], &mut [i32], &mut [Vec<f64>]) = (array, boxed, rows);
            let _: (&mut Resident<Vec<u64>>, &mut [i8]) = (resident, borrowed);
            assert!(acc::is_present(&twice) && acc::is_present(&rows[1]) && acc::is_present(grid));
            (grid.dt, *scalar) = (0.25, 4);
            Ok(())
        })
        .unwrap();
        borrowed[0] = 1;
        assert_eq!((grid.dt, scalar), (0.25, 4));
    });
}

#[test]
fn element_types_may_be_left_to_inference() {
    let (a, mut c) = (vec![1.0; 4], vec![0; 4]);
    let sum = acc::data(|r| r.copyin(&a).copy(&mut c)).run(|(a, c)| Ok((a[0] + 1.0, c.len())));
    assert_eq!(sum.unwrap(), (2.0, 4));
}

#[test]
fn a_region_takes_many_clauses() {
    let v = [1_u8; 26];
    macro_rules! last_of {
        ($($index:literal)*) => {
            acc::data(|r| r$(.copyin(&v[$index..]))*).run(|all| Ok(all.25.len()))
        };
    }
    let last = last_of!(25 24 23 22 21 20 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 0);
    assert_eq!(last.unwrap(), 26);
}

#[test]
fn updates_see_through_references() {
    fn generic<T: acc::DeepCopy>(mut u: &mut [T]) -> acc::Result<()> {
        let mut region = acc::data_region(|r| r.present(&mut *u))?;
        acc::update_device(region.vars().0)?;
        acc::update_self(region.vars().0)?;
        region.end()?;
        acc::update_device(&&u)?;
        acc::update_self(&mut u)?;
        acc::update_self(u)
    }
    with_a_mistake(ErrorKind::Stale, || {
        let mut u = acc::enter_data_create(vec![1.0; 8]).unwrap();
        generic(&mut u).unwrap();
        u[2..4].fill(5.0);
        acc::update_self(&mut u[3]).unwrap();
        assert_eq!(u[2..4], [5.0, if copies() { 1.0 } else { 5.0 }]);
        assert_fails(acc::update_self(&mut &u[..]), ErrorKind::Unsupported, "shared reference");
    });
}

#[test]
fn a_resident_keeps_its_mapping_when_it_moves() {
    #[derive(acc::DeepCopy)]
    struct Owner {
        grid: Resident<Grid>,
        array: Resident<[f64; 4]>,
    }
    with_a_mistake(ErrorKind::Stale, || {
        let (grid, array) = (acc::enter_data_copyin(grid()), acc::enter_data_copyin([1.0; 4]));
        let mut owner = Box::new(Owner { grid: grid.unwrap(), array: array.unwrap() });
        assert!(acc::is_present(&owner) && acc::is_present(&owner.grid.weights[1..]));
        (owner.grid.dt, owner.grid.weights[0], owner.array[0]) = (9.0, 9.0, 9.0);
        // The other thread's current device is not this one's, and the handle knows better.
        let exit = move || (owner.grid.exit_copyout().unwrap(), owner.array.exit_delete().unwrap());
        let (grid, array) = std::thread::spawn(exit)
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        assert_eq!((grid.dt, grid.weights[0]), (9.0, if copies() { 1.0 } else { 9.0 }));
        assert_eq!(array[0], 9.0);
    });
}

#[test]
fn a_failed_exit_gives_the_value_back() {
    on_each_device(|| {
        let mut resident = acc::enter_data_copyin(grid()).unwrap();
        resident.u.truncate(2);
        let error = resident.exit_copyout().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Reallocated);
        assert!((&error as &dyn std::error::Error).to_string().contains("member `u` of `Grid`"));
        let grid = error.into_inner();
        assert!(grid.u == [2.0; 2] && !acc::is_present(&grid));
    });
}

#[test]
fn an_error_names_the_line_of_its_clause() {
    on_each_device(|| {
        let (a, b) = ([1], vec![2.0_f32]);
        let line = line!() + 3;
        let region = acc::data_region(|r| {
            let r = r.copyin(&a);
            r.present(&b)
        });
        let device = acc::current_device().unwrap();
        let words = format!("`[f32]` is not present on {device} ({}:{line})\nhelp: ", file!());
        assert_fails(region, ErrorKind::NotPresent, &words);
        assert!(!acc::is_present(&a));
        assert_fails(acc::update_device(&b), ErrorKind::NotPresent, &format!(":{})", line!()));
    });
}
