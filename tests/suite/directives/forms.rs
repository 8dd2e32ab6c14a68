//! Each directive, in each place that it can stand.

use crate::oracle::outcome;
use crate::support::on_each_device;

#[acc::directives]
fn relax(a: &mut [f64], next: &mut [f64], steps: usize, seen: &mut Vec<f64>) {
    let n = a.len();
    #[acc(data, copy(a), create(next))]
    for _ in 0..steps {
        #[acc(parallel_loop, default(present))]
        for i in 1..n - 1 {
            next[i] = 0.5 * (a[i - 1] + a[i + 1]);
        }
        #[acc(parallel_loop, present(a, next))]
        for i in 1..n - 1 {
            a[i] = next[i];
        }
        #[acc(update, self(a[..2]))]
        seen.push(a[1]);
        a[0] += 1.0;
        #[acc(update, device(a[0]))]
        let _sent = a[0];
    }
}

#[test]
fn regions_loops_and_updates_give_the_sequential_result() {
    let (mut expected, mut firsts) = (vec![1.0; 9], Vec::new());
    for _ in 0..3 {
        let old = expected.clone();
        (1..8).for_each(|i| expected[i] = 0.5 * (old[i - 1] + old[i + 1]));
        firsts.push(expected[1]);
        expected[0] += 1.0;
    }
    on_each_device(|| {
        let (mut a, mut seen) = (vec![1.0; 9], Vec::new());
        relax(&mut a, &mut [0.0; 9], 3, &mut seen);
        assert_eq!((&a, &seen), (&expected, &firsts));
        assert!(!acc::is_present(&a));
    });
}

struct Solver<T> {
    u: Vec<T>,
    next: Vec<T>,
    step: T,
}

#[acc::directives]
impl<T: acc::Real> Solver<T> {
    fn advance(&mut self, steps: usize) -> T {
        #[acc(data, copy(self.u), create(self.next))]
        {
            for _ in 0..steps {
                #[acc(parallel_loop, default(present))]
                for i in 0..self.u.len() {
                    self.next[i] = Self::moved(self.u[i], self.step);
                }
                std::mem::swap(&mut self.u, &mut self.next);
            }
            self.step
        }
    }

    #[acc::routine]
    fn moved(x: T, step: T) -> T
    where
        Self: Sized,
    {
        x + step
    }
}

#[test]
fn swapping_two_vecs_in_a_method_means_what_it_does_in_sequence() {
    on_each_device(|| {
        for steps in 0..4 {
            let mut solver = Solver { u: vec![1.0_f32, 2.0], next: vec![0.0; 2], step: 0.5 };
            assert_eq!(solver.advance(steps), 0.5);
            assert_eq!(solver.u, [1.0, 2.0].map(|x| x + 0.5 * steps as f32));
            assert!(!acc::is_present(&solver.u) && !acc::is_present(&solver.next));
        }
    });
}

#[acc::directives]
fn presence(a: &[u8], mut lo: usize, hold: bool) -> [bool; 4] {
    #[acc(data, copyin(a[lo..lo + 2]), if(hold))]
    let inside = {
        lo = 0;
        [acc::is_present(&a[1..3]), acc::is_present(&a[lo..3])]
    };
    let in_closure = || {
        #[acc(data, copyin(a))]
        #[acc(data, present(a[2..]))]
        acc::is_present(a)
    };
    #[cfg(any())]
    #[acc(data, present(a))]
    unreachable!();
    #[acc(update, device(a), if_present)]
    #[acc(update, device(a), if(false))]
    #[acc(wait)]
    [inside[0], inside[1], in_closure(), acc::is_present(&a[1..3])]
}

#[test]
fn a_region_goes_on_any_statement_and_keeps_the_range_that_it_started_with() {
    on_each_device(|| {
        let a = vec![0; 4];
        assert_eq!(presence(&a, 1, true), [true, false, true, false]);
        assert_eq!(presence(&a, 1, false), [false, false, true, false]);
    });
}

#[test]
#[acc::directives]
fn an_error_is_a_panic_that_names_the_variable_and_the_line() {
    let names = |message: Result<String, String>, name: &str, line: u32| {
        let message = message.unwrap_err();
        assert!(
            message.contains(name) && message.contains(&format!("forms.rs:{line})")),
            "{message}"
        );
    };
    on_each_device(|| {
        let (mut rho, line) = (vec![0; 4], line!());
        let absent = outcome(|| {
            #[acc(data, present(rho))]
            {}
        });
        names(absent, "`rho` is not present", line + 2);
        let absent = outcome(|| {
            #[acc(update, self(rho[1..]))]
            {}
        });
        names(absent, "`rho[1..]`", line + 7);
        let race = outcome(|| {
            #[acc(parallel_loop)]
            for i in 1..4 {
                rho[i] = rho[i - 1];
            }
        });
        assert!(race.unwrap_err().contains("`rho`"));
        let replaced = outcome(|| {
            #[acc(data, copyin(rho))]
            rho.push(1);
        });
        names(replaced, "`rho`", line + 19);
    });
}

#[test]
#[acc::directives]
fn every_construct_and_directive_takes_queues() {
    on_each_device(|| {
        let (mut a, mut first, pool) = (vec![1; 4], 0, acc::QueuePool::new(2));
        #[acc(data, copy(a), async(pool.next()))]
        {
            a[3] = 5;
            #[acc(update, device(a[3..]), wait(pool.current()), async(pool.next()))]
            #[acc(wait(pool.current()), async(7))]
            #[acc(parallel_loop, async(7))]
            for x in &mut a {
                *x += 1;
            }
            #[acc(serial, wait(7))]
            {
                first = a[0] + a[3];
            }
            #[acc(serial, async)]
            a.reverse();
            #[acc(wait(7, acc::get_default_async()))]
            #[acc(update, host(a[..1]), async(3))]
            assert_eq!(a[0], 6);
        }
        assert_eq!((a, first), (vec![6, 2, 2, 2], 8));
    });
}
