//! Complex numbers in slices, members, constants and captures.

use super::numbers;
use crate::oracle::agree;
use crate::support::{has_memory, isolated, on_each_device};
use num_complex::{Complex, Complex32, Complex64};

#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
struct Mode {
    weight: f32,
    amplitude: Complex64,
    last: Option<Complex32>,
    spinor: [Complex64; 2],
    history: Vec<Complex64>,
    sample: Complex<i16>,
}

/// Enough of them for a GPU to interleave their members.
fn modes() -> Vec<Mode> {
    let mode = |(i, z): (usize, Complex64)| Mode {
        weight: i as f32,
        amplitude: z,
        last: (i % 2 == 0).then_some(Complex::new(1.0, i as f32)),
        spinor: [z, z.conj()],
        history: vec![z * 2.0; 2 + i % 2],
        sample: Complex::new(i as i16, -1),
    };
    numbers(260).into_iter().enumerate().map(mode).collect()
}

static ROOTS: [(Complex64, u8); 2] = [(Complex::ONE, 3), (Complex::I, 5)];

#[test]
fn members_tables_captures_and_private_copies() {
    let (shift, pairs) = (Complex::new(0.5, -1.5), [[Complex64::I, Complex::ONE]; 3]);
    agree!({ let (mut modes, mut work) = (modes(), numbers(3)); } modes, [private(work),] for i in 0..modes.len() {
        let mode = &mut modes[i];
        work.fill(ROOTS[i % 2].0 * f64::from(ROOTS[i % 2].1));
        work[i % 3] *= shift;
        let part = if i % 3 == 0 { &mut mode.amplitude.re } else { &mut mode.spinor[1].im };
        *part += f64::from(mode.sample.re);
        mode.amplitude += work.iter().sum::<Complex64>() * pairs[i % 3][i % 2];
        mode.last = mode.last.xor(Some(Complex::new(mode.weight, 2.0)));
        mode.spinor.swap(0, 1);
        mode.history[1] -= mode.spinor[0];
    });
}

#[test]
fn parts_of_a_vec_move_as_bytes() {
    // The totals are the process's.
    isolated(&[], move_parts);
}

fn move_parts() {
    on_each_device(|| {
        let (mut z, mut expected) = (numbers(40), numbers(40));
        acc::data(|r| r.copy(&mut z[8..]))
            .run(|(z,)| {
                (z[3], expected[11]) = (Complex::new(100.0, 200.0), Complex::new(100.0, 200.0));
                acc::update_device(&z[3])?;
                let part = &mut z[2..30];
                acc::parallel_loop!(
                    present(part),
                    independent,
                    for i in 0..28 {
                        part[i * 5 % 28] *= Complex::I;
                    }
                )?;
                expected[10..38].iter_mut().for_each(|z| *z *= Complex::I);

                let (from, to) = z.split_at_mut(7);
                acc::copy_present(&mut to[..2], &from[3..5])?;
                expected.copy_within(11..13, 15);

                // Parts that lay apart would take a transfer each.
                let before = acc::stats();
                acc::update_self(&mut z[4..9])?;
                let copies = u64::from(has_memory(&acc::current_device()?));
                assert_eq!(acc::stats().transfers - before.transfers, copies);
                assert_eq!(z[4..9], expected[12..17]);
                acc::update_self(&mut z[10].im)?;
                assert_eq!(z[10].im, expected[18].im);
                Ok(())
            })
            .unwrap();
        assert_eq!(z, expected);
    });
}

#[test]
fn captures_in_mapped_elements_have_the_devices_value() {
    fn step(all: &mut [Mode]) -> acc::Result<Complex64> {
        acc::parallel_loop!(for mode in all.iter_mut() {
            mode.amplitude *= Complex::I;
            mode.last = Some(Complex::new(3.0, mode.weight));
        })?;
        let (Mode { amplitude, last, .. }, mut seen) = (&mut all[5], Complex::ZERO);
        acc::serial!({
            let old = last.replace(Complex::I).unwrap();
            seen = *amplitude + Complex::new(f64::from(old.re), f64::from(old.im));
            *amplitude -= 1.0;
        })?;
        acc::update_self_member(all, |mode| &mut mode.amplitude)?;
        Ok(seen + all[5].amplitude + all[7].amplitude)
    }
    let mut expected = modes();
    for mode in &mut expected {
        mode.amplitude *= Complex::I;
        mode.last = Some(Complex::new(3.0, mode.weight));
    }
    (expected[5].amplitude, expected[5].last) = (Complex::new(2.0, 5.0), Some(Complex::I));
    on_each_device(|| {
        let mut all = modes();
        let actual = acc::data(|r| r.copy(&mut all)).run(|(all,)| step(all)).unwrap();
        assert_eq!((actual, &all), (Complex::new(13.0, 15.0), &expected));
    });
}
