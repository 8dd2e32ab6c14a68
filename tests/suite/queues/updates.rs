//! `update_device_async` and `update_self_async`.

use super::gate::gated;
use super::{resident, step, total};
use crate::support::{is_host, is_oclgrind, on_each_device};
use acc::{ErrorKind, Queue};

#[test]
fn an_upload_sends_the_values_of_the_moment() {
    gated(|gate| {
        // A small one goes from the heap, and a large one from pinned memory.
        for len in [10, 30_000] {
            let mut u = resident(0, len + 2);
            gate.close(1);
            u.fill(4);
            acc::update_device_async(&u[1..=len], 1).unwrap();
            u.fill(5);
            acc::update_device_async(&u[1..len], 2).unwrap();
            u.fill(6);
            gate.assert_holds_up(2);
            gate.open();
            // The host goes back to what it sent, so that the check device has nothing to report.
            if !is_host() {
                u.fill(5);
                (u[0], u[len], u[len + 1]) = (0, 4, 0);
            }
            let expected = if is_host() { 6 * (len + 2) } else { 5 * (len - 1) + 4 };
            assert_eq!(total(&u, Queue::SYNC), expected as u64);
        }
    });
}

#[test]
fn a_download_has_the_values_of_its_place_in_the_queue() {
    gated(|gate| {
        let mut u = resident(1, 100);
        gate.close(1);
        step(&mut u, 1, 1);
        let pending = acc::update_self_async(&u[10..90], 2).unwrap();
        step(&mut u, 1, 3);
        gate.assert_holds_up(3);
        gate.open();
        assert_eq!(total(&u, Queue::SYNC), 1300);
        // It outlives the mapping, and goes to another thread.
        let mut u = u.exit_delete().unwrap();
        std::thread::scope(|scope| scope.spawn(|| pending.wait(&mut u[10..90])).join())
            .unwrap()
            .unwrap();
        assert_eq!([u[9], u[10], u[89], u[90]], if is_host() { [13; 4] } else { [1, 4, 4, 1] });
    });
}

#[test]
fn a_transfer_longer_than_the_staging_pieces_arrives_whole() {
    on_each_device(|| {
        let values = b"0123456789a".repeat(if is_oclgrind() { 7000 } else { 3 << 20 });
        let mut u = acc::enter_data_create(vec![0_u8; values.len() + 3]).unwrap();
        let mut copy = acc::enter_data_create(vec![0_u8; values.len()]).unwrap();
        u[3..].copy_from_slice(&values);
        acc::update_device_async(&u[3..], 1).unwrap();
        acc::copy_present_async(&mut copy, &u[3..], 2).unwrap();
        acc::update_self_async(&copy, 3).unwrap().wait(&mut copy).unwrap();
        assert!(*copy == values);
    });
}

#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
struct Cell {
    is_odd: bool,
    mark: Option<char>,
    y: Vec<u32>,
    #[acc(copyin)]
    rate: u32,
}

#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
struct Mesh {
    cells: Vec<Cell>,
    u: Vec<u64>,
    next: Vec<u64>,
}

fn mesh(len: impl Fn(usize) -> usize) -> Mesh {
    let cell = |i| Cell { is_odd: false, mark: None, y: vec![i as u32; len(i)], rate: 2 };
    Mesh { cells: (0..300).map(cell).collect(), u: vec![1; 5], next: vec![2; 5] }
}

#[acc::routine]
fn advance(cell: &mut Cell) {
    for y in cell.y.iter_mut() {
        *y = *y * 3 + cell.rate;
    }
    cell.is_odd = cell.y[0] % 2 == 1;
    cell.mark = if cell.is_odd { Some('é') } else { None };
}

#[test]
fn deep_data_and_its_parts_travel_on_queues() {
    on_each_device(|| {
        // A GPU interleaves the first, and the second is ragged.
        for mut expected in [mesh(|_| 3), mesh(|i| 1 + i % 7)] {
            let mut mesh = acc::enter_data_create(expected.clone()).unwrap();
            acc::update_device_async(&mesh, 1).unwrap();
            for (queue, part) in [(2, 0..200), (3, 100..300)] {
                expected.cells[part.clone()].iter_mut().for_each(advance);
                let cells = &mut mesh.cells[part];
                acc::parallel_loop!(async(queue), for cell in cells.iter_mut() { advance(cell); })
                    .unwrap();
            }
            let member = acc::update_self_async(&mesh.cells[150].y, 4).unwrap();
            let element = acc::update_self_async(&mesh.cells[7], 5).unwrap();
            let some = acc::update_self_async(&mesh.cells[190..210], 6).unwrap();
            let all = acc::update_self_async(&mesh, 7).unwrap();
            member.wait(&mut mesh.cells[150].y).unwrap();
            element.wait(&mut mesh.cells[7]).unwrap();
            some.wait(&mut mesh.cells[190..210]).unwrap();
            assert_eq!(mesh.cells[150].y, expected.cells[150].y);
            assert_eq!(mesh.cells[7], expected.cells[7]);
            assert_eq!(mesh.cells[190..210], expected.cells[190..210]);
            // The values follow the allocation.
            for Mesh { u, next, .. } in [&mut *mesh, &mut expected] {
                std::mem::swap(u, next);
            }
            all.wait(&mut mesh).unwrap();
            assert_eq!(*mesh, expected);
        }
    });
}

#[test]
fn a_download_goes_only_to_the_data_that_it_came_from() {
    on_each_device(|| {
        let (mut u, mut other) = (resident(1_u64, 100), resident(1_u64, 100));
        step(&mut u, 1, 1);
        let start = |u: &[u64]| acc::update_self_async(u, 1).unwrap();
        let wrong = [
            start(&u).wait(&mut other),
            start(&u[..50]).wait(&mut u),
            start(&u).wait(&mut u[..50]),
            start(&u[..50]).wait(&mut u[50..]),
            start(&u).wait(&mut vec![0_u8; 800]),
            start(&u).wait(&mut 0_u64),
            start(&[]).wait(&mut u),
        ];
        for error in wrong.map(Result::unwrap_err) {
            assert_eq!(error.kind(), ErrorKind::Config);
            assert!(error.to_string().contains(file!()), "{error}");
        }
        assert_eq!(start(&u).wait(&mut &u[..]).unwrap_err().kind(), ErrorKind::Unsupported);
        assert_eq!((u[0], other[0]), (if is_host() { 4 } else { 1 }, 1));
        start(&[]).wait(&mut u[..0]).unwrap();

        let mut mesh = acc::enter_data_copyin(mesh(|_| 3)).unwrap();
        let pending = acc::update_self_async(&mesh.cells, 2).unwrap();
        let old = std::mem::replace(&mut mesh.cells[9].y, vec![7]);
        assert_eq!(pending.wait(&mut mesh.cells).unwrap_err().kind(), ErrorKind::Reallocated);
        assert_eq!(std::mem::replace(&mut mesh.cells[9].y, old), [7]);

        let absent = vec![0; 3];
        assert_eq!(acc::update_self_async(&absent, 1).unwrap_err().kind(), ErrorKind::NotPresent);
        assert_eq!(acc::update_device_async(&absent, 1).unwrap_err().kind(), ErrorKind::NotPresent);
    });
}

#[test]
fn a_download_that_is_dropped_or_forgotten_harms_nothing() {
    gated(|gate| {
        let (doomed, mut u) = (resident(1_u64, 20_000), resident(2_u64, 20_000));
        gate.close(1);
        drop(acc::update_self_async(&doomed, 1).unwrap());
        std::mem::forget(acc::update_self_async(&doomed, 1).unwrap());
        drop(doomed);
        // Their staging memory is still to be written, so this must get other memory.
        let lent = &mut u[..];
        let pending = acc::update_self_async(&lent, 2).unwrap();
        acc::wait(2).unwrap();
        gate.open();
        acc::wait(1).unwrap();
        pending.wait(lent).unwrap();
        assert_eq!(*u, [2; 20_000]);
    });
}
