//! Which fault is reported, and to whom.

use super::*;
use std::thread::scope;

/// Copies one sequence to another. From the iteration that its parameter names, it faults in a
/// procedure, with the iteration and a wide constant as operands.
fn copier(reduces: bool) -> (&'static Kernel, CheckSet) {
    let (mut k, [i]) = Builder::new();
    let [from, to] = [(); 2].map(|()| k.sequence(&Ty::Scalar(Scalar::U64))[0]);
    let message = k.message();
    let checked = k.block(|k| {
        let limit = k.param(Scalar::U64);
        let holds = k.set(Scalar::Bool, Op::Compare(Compare::Lt, i, limit));
        k.push(Stmt::Check { holds, message, operands: vec![i, constant(-1_i128)] });
        let value = k.load(from, &[i]);
        k.store(to, &[i], value);
    });
    k.0.procedures.push(checked);
    k.push(Stmt::Call(0));
    if reduces {
        k.reduce(Binary::Add, 0_u64.into(), i);
    }
    let mut proved = CheckSet::default();
    proved.insert(message);
    (k.finish(), proved)
}

const LEN: usize = 700;

fn copy(program: &Program, from: &Buffer, to: &Buffer, limit: u64, proved: &CheckSet) {
    let (layout, params) = (dense(1, [0]), [limit.into()]);
    let sequences = [Some((from, &layout)), Some((to, &layout))];
    let launch = Launch { proved, ..plain(&[LEN as u64], &params, &sequences) };
    assert!(program.launch(&launch, &mut []).unwrap().is_none());
}

fn at(iteration: u64) -> Option<String> {
    Some(format!("[{iteration}_u64, -1_i128]"))
}

#[test]
fn the_earliest_fault_comes_once_to_whoever_sees_its_results() {
    let ((kernel, proved), none) = (copier(false), CheckSet::default());
    for device in scheduled_devices() {
        let program = build_dense(&device, kernel, &proved);
        let [a, b, c, d] = [1, 2, 3, 4].map(|fill| upload(&device, &[fill; LEN]));
        let look = |buffers: &[&Buffer]| text_of(device.look(buffers).unwrap());
        let elsewhere = |buffers: &[&Buffer]| scope(|s| s.spawn(|| look(buffers)).join().unwrap());

        copy(&program, &a, &b, 300, &none);
        copy(&program, &a, &b, 5, &none);
        assert_eq!(download(&b, LEN)[299..301], [1, 2], "a failed check stops its iteration");
        assert_eq!(look(&[]), at(300));
        assert_eq!(look(&[&b]), None);

        copy(&program, &a, &d, u64::MAX, &none);
        copy(&program, &a, &b, 7, &none);
        copy(&program, &b, &c, 0, &proved);
        assert_eq!(elsewhere(&[&a, &d]), None, "these were not touched by the faulting launch");
        assert_eq!(elsewhere(&[&c]), at(7));
        assert_eq!(look(&[&b, &c]), None);

        scope(|s| s.spawn(|| copy(&program, &a, &b, 9, &none)).join().unwrap());
        assert_eq!(look(&[]), None);
        assert_eq!(text_of(device.look_at_awaited(|_| true).unwrap()), at(9));
    }
}

#[test]
fn threads_that_reduce_at_once_get_their_own_totals_and_faults() {
    let (kernel, _) = copier(true);
    for device in scheduled_devices() {
        let program = build_dense(&device, kernel, &CheckSet::default());
        let reduce = |trips: u64| {
            let (from, to) = (upload(&device, &[0; LEN]), upload(&device, &[0; LEN]));
            let layout = dense(1, [0]);
            let sequences = [Some((&from, &layout)), Some((&to, &layout))];
            let mut total = [Value::zero(Scalar::U64)];
            for (limit, expected) in [(trips / 2, at(trips / 2)), (trips, None)] {
                let fault =
                    program.launch(&plain(&[trips], &[limit.into()], &sequences), &mut total);
                assert_eq!(text_of(fault.unwrap()), expected);
            }
            assert_eq!(u64::from_value(total[0]), trips * (trips - 1) / 2);
        };
        scope(|s| (600..604).for_each(|trips| drop(s.spawn(move || reduce(trips)))));
    }
}

#[test]
fn prints_come_in_sequential_order_and_are_capped() {
    const CHILD: &str = "ACC_TEST_PRINT_ON";
    let devices = scheduled_devices();
    if let Ok(index) = std::env::var(CHILD) {
        let (mut k, [i]) = Builder::new();
        for (word, to_stderr) in [(false, false), (true, false), (true, true)] {
            let message = k.message();
            k.push(Stmt::Print { message, operands: vec![i, constant(word)], to_stderr });
        }
        let device = &devices[index.parse::<usize>().unwrap()];
        let program = build_dense(device, k.finish(), &CheckSet::default());
        for launches in [&[600, 2][..], &[8000]] {
            for &trips in launches {
                assert!(program.launch(&plain(&[trips], &[], &[]), &mut []).unwrap().is_none());
            }
            assert!(device.look(&[]).unwrap().is_none());
            println!("looked");
        }
        return;
    }
    for index in 0..devices.len() {
        let output = std::process::Command::new(std::env::current_exe().unwrap())
            .args([std::thread::current().name().unwrap(), "--exact", "--nocapture"])
            .env(CHILD, index.to_string())
            .output()
            .unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
        let lines = (0..600).chain(0..2).map(|i| format!("[{i}_u64, false]\n[{i}_u64, true]\n"));
        assert!(stdout.contains(&(lines.collect::<String>() + "looked\n")), "{stdout}{stderr}");
        // A record of two operands takes 48 bytes.
        let dropped = 3 * 8000 - (1 << 20) / 48;
        assert!(stderr.starts_with("[0_u64, true]\n"));
        assert!(stderr.contains(&format!("{dropped} prints were dropped")));
    }
}
