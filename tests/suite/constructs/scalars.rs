//! Captured variables that a construct assigns.

use super::same;
use crate::support::on_each_device;
use acc::ErrorKind;

#[derive(Clone, Copy, Debug, PartialEq, acc::DeepCopy)]
enum Phase {
    Idle,
    Running { since: f64 },
    Done(u8, Option<char>),
}

#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
struct Stepper {
    t: f64,
    steps: u32,
    phase: Phase,
    last: [f64; 2],
    y: Vec<f64>,
}

#[acc::routine]
impl Stepper {
    fn advance(&mut self, dt: f64) {
        self.phase = Phase::Running { since: self.t };
        self.t += dt;
        self.steps += 1;
        self.last[1] = self.y[0];
        self.y[0] *= self.t;
    }

    fn scaled(&self, by: impl Fn(f64) -> f64) -> f64 {
        by(self.t)
    }
}

impl Stepper {
    fn new() -> Self {
        Self { t: 1.0, steps: 0, phase: Phase::Idle, last: [0.0; 2], y: vec![3.0, 4.0] }
    }

    fn finish(&mut self, dt: f64) -> acc::Result<()> {
        acc::serial!({
            self.t += dt;
            if let Phase::Running { since } = self.phase {
                self.phase = Phase::Done(since as u8, Some('é'));
            }
        })
    }
}

#[test]
#[allow(unused_assignments)]
fn values_of_every_plain_type_come_back() {
    same!(serial {
        let a = vec![4_i32, -7, 9];
        let (mut count, mut wide, mut flag, mut letter, mut half) = (1_u8, 5_i128, false, 'a', 0.5_f32);
        let (mut pair, mut found, mut lost, mut phase) = ((0, 2.5), None, Some(3), Phase::Idle);
        let (mut target, mut boxed, mut untouched) = (10_u64, Box::new(2_i16), 7);
        let through = &mut target;
    } (count, wide, flag, letter, half, pair, found, lost, phase, target, boxed, untouched), [copy(count),] {
        for (i, &x) in a.iter().enumerate() {
            count += 2;
            wide = wide * 1_000_000_007 + x as i128;
            if x < 0 {
                (flag, letter, found) = (true, 'ß', Some((i, x)));
            }
            if x > 100 {
                untouched = 0;
            }
        }
        half /= 3.0;
        pair.0 = lost.take().unwrap_or(0) + a[2];
        phase = Phase::Done(count, Some(letter));
        *through <<= 3;
        *boxed -= 5;
    });
}

#[test]
fn methods_and_routines_assign_fields() {
    same!(serial {
        let (mut owned, mut other, fixed) = (Stepper::new(), Stepper::new(), Stepper::new());
        let (borrowed, mut row, mut x, mut y) = (&mut other, [3, 1, 2], 1.5, 2.5);
    } (owned, other, row, x, y), [] {
        owned.advance(0.5);
        owned.advance(fixed.scaled(|t| t / 4.0));
        borrowed.advance(owned.t);
        row.sort_by(|a, b| b.cmp(a));
        std::mem::swap(&mut x, &mut y);
    });
}

#[test]
fn a_scalar_in_a_mapped_element_changes_on_the_device_too() {
    let mut expected = vec![Stepper::new(); 3];
    expected.iter_mut().for_each(|each| each.advance(1.0));
    (expected[1].t, expected[1].phase) = (2.25, Phase::Done(1, Some('é')));
    on_each_device(|| {
        let mut all = vec![Stepper::new(); 3];
        acc::data(|r| r.copy(&mut all))
            .run(|(all,)| {
                acc::parallel_loop!(for each in all.iter_mut() {
                    each.advance(1.0)
                })?;
                all[1].finish(0.25)?;
                assert_eq!((all[1].t, all[1].phase), (expected[1].t, expected[1].phase));
                Ok(())
            })
            .unwrap();
        assert_eq!(all, expected);
    });
}

#[test]
fn an_enum_with_an_array_in_it_is_refused() {
    on_each_device(|| {
        let mut maybe = None;
        let error = acc::serial!({
            maybe = Some([1, 2]);
        })
        .unwrap_err();
        assert_eq!((error.kind(), maybe), (ErrorKind::Unsupported, None));
    });
}
