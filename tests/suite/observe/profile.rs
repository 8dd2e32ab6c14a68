//! `ACC_PROFILE`'s table.

use super::{ADD_LINE, add, use_first_device};
use crate::support::{
    assert_has, first_device, has_memory, isolated, on_each_device, test_devices,
};
use acc::{ErrorKind, Queue};

const ON: &[(&str, &str)] = &[("ACC_PROFILE", " On ")];

/// The cells of each row of a device's table.
fn rows<'a>(stderr: &'a str, device: &acc::Device) -> Vec<Vec<&'a str>> {
    let (_, table) = stderr.split_once(&format!("acc: profile of {device}")).expect(stderr);
    let cells =
        |line: &'a str| line.split("  ").map(str::trim).filter(|it| !it.is_empty()).collect();
    let mut rows: Vec<Vec<_>> = table.lines().skip(2).map(cells).collect();
    rows.truncate(rows.iter().position(|row| row[0] == "total").unwrap() + 1);
    rows
}

fn number(cell: &str) -> f64 {
    if cell == "-" { 0.0 } else { cell.split(' ').next().unwrap().parse().unwrap() }
}

/// Launches, and bytes each way.
fn counts(row: &[&str]) -> [u64; 3] {
    [6, 3, 2].map(|from_end| number(row[row.len() - from_end]) as u64)
}

#[acc::directives]
fn with_directives(y: &mut [f64], x: &[f64]) {
    #[acc(data, copyin(x), copy(y))]
    for _ in 0..2 {
        add(y, x, Queue::SYNC);
    }
}

fn use_everything() -> acc::Result<()> {
    let (x, mut y) = (vec![1.0; 100], vec![0.0; 100]);
    acc::data(|r| r.copyin(&x).copy(&mut y)).run(|(x, y)| {
        (0..7).for_each(|queue| add(y, x, queue % 2));
        acc::update_self(&mut y[..10])?;
        acc::update_self_async(&y[..5], 1)?.wait(&mut y[..5])
    })?;
    add(&mut y, &x, Queue::SYNC);
    add(&mut [], &[], Queue::SYNC);
    with_directives(&mut y, &x);
    let (mut a, b) = (acc::enter_data_create(vec![0.0; 100])?, acc::enter_data_copyin(y)?);
    acc::copy_present(&mut a, &b)?;
    assert_eq!(a.exit_copyout()?, [10.0; 100]);
    Ok(())
}

#[test]
fn each_devices_table_agrees_with_its_stats() {
    let (stdout, stderr) = isolated(ON, || {
        on_each_device(|| {
            let device = acc::current_device().unwrap();
            std::thread::scope(|scope| {
                for _ in 0..3 {
                    scope.spawn(|| acc::with_device(&device, use_everything).unwrap());
                }
            });
            let stats = acc::stats();
            println!(
                "{device}: {:?}",
                [stats.launches, stats.bytes_to_device, stats.bytes_to_host]
            );
        })
    });
    assert!(!stderr.contains("advice: ") && !stderr.contains("no line"), "{stderr}");
    for device in test_devices() {
        let rows = rows(&stderr, &device);
        let (total, rows) = rows.split_last().unwrap();
        assert_has(&stdout, &[&format!("{device}: {:?}", counts(total))]);

        let of = |what: &str| -> Vec<_> { rows.iter().filter(|row| row[1] == what).collect() };
        let copied = 3 * u64::from(has_memory(&device));
        let [the_loop] = of(r#"loop "y \"+=\" x\\\n""#)[..] else { panic!("{stderr}") };
        assert!(the_loop[0].ends_with(ADD_LINE) && number(the_loop[3]) > 0.0, "{stderr}");
        assert_eq!(counts(the_loop), [33, copied * 1600, copied * 800]);
        let bytes = |what| {
            let mut bytes: Vec<_> = of(what).iter().map(|row| counts(row)).collect();
            bytes.sort();
            bytes
        };
        assert_eq!(bytes("region x3"), [[0, copied * 1600, copied * 800]; 2]);
        assert_eq!(bytes("update x3"), [[0, 0, copied * 40], [0, 0, copied * 80]]);
        assert_eq!(bytes("exit data x3"), [[0, 0, copied * 800]]);
        assert_eq!(bytes("copy x3"), [[0; 3]]);
        let builds = rows.iter().filter(|row| row[1].starts_with("build in ")).count();
        assert_eq!(builds, usize::from(copied > 0));
        assert_eq!(total[6] != "-", copied > 0, "{stderr}");
    }
}

#[test]
fn launches_that_nobody_waited_for_are_all_timed() {
    // More than a queue keeps events for.
    const LAUNCHES: usize = 5000;
    let variables = [("ACC_PROFILE", "1"), ("ACC_OPENCL_VERBOSE", "3")];
    let (_, stderr) = isolated(&variables, || {
        use_first_device();
        let x = acc::enter_data_copyin(vec![1.0]).unwrap();
        let mut y = acc::enter_data_copyin(vec![1.0]).unwrap();
        (0..LAUNCHES).for_each(|_| add(&mut y, &x, Queue::SYNC));
        std::mem::forget((x, y));
    });
    let rows = rows(&stderr, &first_device());
    assert_eq!(counts(rows.last().unwrap())[0], LAUNCHES as u64);
    assert_eq!(stderr.matches(": ran in ").count(), LAUNCHES * usize::from(super::has_queues()));
}

#[test]
fn a_held_queue_holds_up_neither_the_host_nor_another_queue() {
    let (_, stderr) = isolated(ON, || {
        use_first_device();
        crate::queues::gate::with_gates(|gate| {
            let x = acc::enter_data_copyin(vec![1.0; 8]).unwrap();
            let [mut y, mut z] = [(); 2].map(|()| acc::enter_data_copyin(vec![0.0; 8]).unwrap());
            acc::wait_all().unwrap();
            add(&mut y, &x, 1);
            add(&mut z, &x, 2);
            gate.close(1);
            (0..10).for_each(|_| add(&mut y, &x, 1));
            add(&mut z, &x, 2);
            acc::wait(2).unwrap();
            gate.assert_holds_up(1);
            gate.open();
        });
    });
    assert_has(&stderr, &[ADD_LINE]);
}

#[cfg(target_os = "linux")]
#[test]
fn memory_stays_flat() {
    let resident_pages = || {
        let status = std::fs::read_to_string("/proc/self/statm").unwrap();
        let field = |position| status.split(' ').nth(position).unwrap().parse::<u64>().unwrap();
        // Less the program's own code, which is read in as it first runs.
        field(1) - field(2)
    };
    isolated(&[("ACC_PROFILE", "1"), ("ACC_TRACE", "/dev/null")], || {
        acc::set_device(&acc::Device::host());
        let (x, mut y) = (vec![1.0; 10_001], vec![0.0; 10_001]);
        // No range comes twice.
        let mut run = |len: usize| {
            (0..10_000).for_each(|at| add(&mut y[at..at + len], &x[at..at + len], Queue::SYNC));
            resident_pages()
        };
        let [before, after] = [1, 2].map(&mut run);
        assert!(after <= before + 32, "{before} pages grew to {after}");
    });
}

#[test]
fn the_settings_are_off_or_refused() {
    let (_, stderr) =
        isolated(&[("ACC_PROFILE", "0"), ("ACC_TRACE", " "), ("ACC_NOTIFY", "no")], || {
            acc::with_device(&acc::Device::host(), || add(&mut [0.0], &[1.0], Queue::SYNC));
        });
    assert_eq!(stderr, "");
    for name in ["ACC_PROFILE", "ACC_NOTIFY"] {
        isolated(&[(name, "table")], || {
            let error = acc::current_device().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Config);
            assert_has(&error.to_string(), &[name, "`table`"]);
        });
    }
}
