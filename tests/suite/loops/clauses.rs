//! The clauses of a loop, and what a launch costs.

use crate::oracle::agree;
use crate::support::{is_opencl, isolated, on_each_device};
use acc::ErrorKind;

#[test]
fn sizes_never_change_a_result() {
    for (gangs, lanes) in [(1_u64, 1), (3, 7), (1 << 40, 1 << 20)] {
        agree!({ let (mut out, mut sum) = (vec![0; 350], 0); } (out, sum),
            [gang, vector, num_gangs(gangs), vector_length(lanes), collapse(2), reduction(+: sum),]
            for j in 0..7 {
                for i in 0..50 {
                    out[j * 50 + i] = i ^ j;
                    sum += i * j;
                }
            }
        );
    }
    let mut out = [0; 2];
    let error = acc::parallel_loop!(
        vector(-1),
        for i in 0..2 {
            out[i] = 1
        }
    )
    .unwrap_err();
    assert!(error.kind() == ErrorKind::Config && error.to_string().contains("is -1"), "{error}");
}

#[test]
fn data_clauses_and_defaults() {
    let (lo, hi) = (2, 5);
    agree!({ let (a, mut b, mut c, mut scratch) = (vec![1.5; 8], [2.0; 8], vec![9.0; 8], vec![0.0; 8]); } (b, c),
        [default(none), copyin(a), copy(b), copyout(c[lo..hi]), create(scratch),]
        for i in lo..hi {
            scratch[i] = a[i] * 2.0;
            b[i] += scratch[i];
            c[i] = b[i];
        }
    );
}

#[test]
fn absent_data_is_an_error_that_touches_nothing() {
    on_each_device(|| {
        let (viscosity, mut out) = (vec![1.0; 4], vec![7.0; 4]);
        let errors = [
            acc::parallel_loop!(
                copyout(out),
                present(viscosity),
                for i in 0..4 {
                    out[i] = viscosity[i]
                }
            ),
            acc::parallel_loop!(
                copyout(out),
                default(present),
                for i in 0..4 {
                    out[i] = viscosity[i]
                }
            ),
        ];
        for error in errors.map(Result::unwrap_err) {
            let text = error.to_string();
            assert!(
                error.kind() == ErrorKind::NotPresent
                    && text.contains("`viscosity`")
                    && text.contains("clauses.rs:"),
                "{text}"
            );
        }
        assert!(out == [7.0; 4] && !acc::is_present(&out));
    });
}

#[test]
fn an_array_beyond_the_largest_buffer_is_an_error() {
    // PoCL is told to have 1 GiB. A real GPU's limit is more than a test can ask of the host.
    isolated(&[("POCL_MEMORY_LIMIT", "1")], || {
        let is_small = |device: &acc::Device| {
            ["pthread", "cpu-", "Oclgrind"].iter().any(|name| device.name().starts_with(name))
        };
        for device in crate::support::test_devices().into_iter().filter(is_small) {
            let mut huge = vec![0_u8; 5 << 28];
            let error = acc::with_device(&device, || {
                acc::parallel_loop!(for x in &mut huge {
                    *x = 1
                })
            })
            .unwrap_err();
            let text = error.to_string();
            assert!(
                error.kind() == ErrorKind::OutOfMemory
                    && text.contains("`huge`")
                    && text.contains("largest buffer"),
                "{text}"
            );
            assert_eq!(huge[0], 0);
        }
    });
}

struct Solver {
    u: Vec<f64>,
    k: acc::Resident<Vec<f64>>,
    coefficients: [f64; 2],
    dt: f64,
    _name: std::rc::Rc<str>,
}

impl Solver {
    fn step(&mut self, offload: bool) -> acc::Result<()> {
        acc::parallel_loop!(if(offload), for i in 0..self.u.len() {
            self.k[i] += self.coefficients[i % 2];
            self.u[i] += self.dt * self.k[i];
        })
    }
}

#[test]
fn fields_are_captured_one_by_one() {
    on_each_device(|| {
        let k = acc::enter_data_copyin(vec![1.0; 3]).unwrap();
        let mut solver =
            Solver { u: vec![0.0; 3], k, coefficients: [1.0, 3.0], dt: 0.5, _name: "s".into() };
        solver.step(true).unwrap();
        solver.dt = 2.0;
        solver.step(true).unwrap();
        assert_eq!(solver.step(false).unwrap_err().kind(), ErrorKind::Stale);
        assert_eq!(
            (solver.u, solver.k.exit_copyout().unwrap()),
            (vec![7.0, 16.0, 7.0], vec![3.0, 7.0, 3.0])
        );
    });
}

#[test]
fn a_kernel_compiles_once_and_present_data_stays() {
    isolated(&[], || {
        on_each_device(|| {
            let (mut x, on_device) = (vec![1_i64; 64], crate::data::copies());
            let before = acc::stats();
            let result = acc::data(|r| r.copy(&mut x)).run(|(x,)| {
                (0..20).try_for_each(|k| {
                    acc::parallel_loop!(for i in 0..3 * k {
                        x[i] = x[i] * (k > 0) as i64 + 1
                    })
                })
            });
            result.unwrap();
            let after = acc::stats();
            let spent = (
                after.launches - before.launches,
                after.compiles - before.compiles,
                after.bytes_to_device - before.bytes_to_device,
            );
            assert_eq!(spent, if on_device { (20, 1, 512) } else { (20, 0, 0) });
            assert_eq!((x[0], x[56], x[57]), (20, 2, 1));
        });
    });
}

#[test]
fn loops_run_from_inside_rayon_tasks() {
    use rayon::prelude::*;
    for device in crate::support::test_devices() {
        let total = |k: u64| {
            let mut sum = 0;
            let n = if is_opencl(&device) { 100 } else { 100_000 };
            acc::with_device(
                &device,
                || acc::parallel_loop!(reduction(+: sum), for i in 0..n { sum += i * k }),
            )
            .unwrap();
            sum == k * n * (n - 1) / 2
        };
        assert!((0..16_u64).into_par_iter().all(total));
    }
}

#[test]
fn tracing_sees_regions_transfers_builds_and_launches() {
    let (stdout, _) = isolated(&[], || {
        let events = tracing_subscriber::fmt::format::FmtSpan::NEW;
        tracing_subscriber::fmt()
            .with_max_level(tracing::Level::DEBUG)
            .with_span_events(events)
            .init();
        on_each_device(|| {
            let mut x = vec![0; 4];
            acc::data(|r| r.copy(&mut x))
                .run(|(x,)| {
                    acc::parallel_loop!(for i in 0..4 {
                        x[i] += 1
                    })
                })
                .unwrap();
        });
    });
    let opencl = crate::support::test_devices().iter().any(is_opencl);
    for word in &["region", "launch", "clauses.rs:", "build", "bytes"][..if opencl { 5 } else { 3 }]
    {
        assert!(stdout.contains(word), "no `{word}` in {stdout}");
    }
}
