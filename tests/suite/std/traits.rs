//! The standard traits, and the free functions of `mem` and `cmp`.

use crate::oracle::agree;
use crate::support::on_each_device;
use acc::{DeepCopy, DeviceKind, ErrorKind};
use std::cmp::{self, Ordering};
use std::mem;
use std::ops::{Add, Mul};

/// None of its impls does what a derive would.
#[derive(Debug, DeepCopy)]
struct Odd(i32);

#[acc::routine]
impl PartialEq for Odd {
    fn eq(&self, other: &Self) -> bool {
        self.0.abs() == other.0.abs()
    }
}

impl Eq for Odd {}

#[acc::routine]
impl PartialOrd for Odd {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[acc::routine]
impl Ord for Odd {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.abs().cmp(&other.0.abs()).reverse()
    }

    fn min(self, other: Self) -> Self {
        Self(self.0 * 100 + other.0)
    }
}

#[acc::routine]
impl Clone for Odd {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

#[acc::routine]
impl Default for Odd {
    fn default() -> Self {
        Self(42)
    }
}

#[acc::routine]
impl From<u8> for Odd {
    fn from(byte: u8) -> Self {
        Self(-i32::from(byte))
    }
}

#[acc::routine]
impl From<&u8> for Odd {
    fn from(byte: &u8) -> Self {
        Self(1000 + i32::from(*byte))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, DeepCopy)]
struct Derived {
    count: u32,
    sums: [i64; 2],
    last: Option<u8>,
}

#[acc::routine]
fn middle<T: Ord + Clone>(a: &T, b: &T, c: &T) -> T {
    a.clone().clamp(b.min(c).clone(), Ord::max(b, c).clone())
}

#[acc::routine]
fn convert<A: Into<B>, B: Default>(value: A, keep: bool) -> B {
    if keep { value.into() } else { B::default() }
}

#[test]
fn comparisons_of_numbers_and_compounds() {
    let values = [(1, 0.5, None), (1, f64::NAN, Some(2)), (1, 0.5, Some(1)), (-3, 9.0, Some(2_u8))];
    agree!({ let mut out = [None; 16]; } out, [] for i in 0..16 {
        let (a, b) = (values[i / 4], values[i % 4]);
        let (x, y) = ((a.0, a.2), (b.0, b.2));
        let order = x.cmp(&y);
        let tests = [a.eq(&b), a.ne(&b), a.lt(&b), a.ge(&b), PartialOrd::le(&a.1, &b.1), order.is_lt(), order.is_ge(), order == Ordering::Equal];
        let orders = [order.reverse(), a.0.cmp(&b.0).then(b.2.cmp(&a.2)), order.then_with(|| 7.cmp(&i)), [a.0, 2][..].cmp(&[b.0, 2, 3][..i % 3 + 1])];
        let picks = (x.max(y), cmp::min(x, y), [a.0, 5].min([b.0, 4]), 2.max(i), middle(&a.0, &0, &b.0), middle(&a.2, &b.2, &Some(1)));
        out[i] = Some((tests, orders, picks, a.partial_cmp(&b), order as i8, (a.0 > 0).max(b.0 > 0)));
    });
}

#[test]
fn the_users_own_impls_are_called() {
    agree!({ let mut out = [const { None }; 3]; } out, [] for i in 0..3 {
        let (a, b, byte) = (Odd(i as i32 - 3), Odd(2), i as u8);
        let orders = (a.cmp(&b), (1, &a).partial_cmp(&(1, &b)), a.eq(&b), a.gt(&b));
        let made = [Odd::default(), byte.into(), Odd::from(&byte), convert(byte, i > 0), cmp::max(Odd(a.0), Odd(2)), Ord::min(Odd(a.0), Odd(2))];
        let nested = ((Odd(a.0), [Some(Odd(7)), None]).clone(), <(u8, [Odd; 2])>::default(), Some(&b).cloned());
        out[i] = Some((orders, made, nested, a.clone()));
    });
}

#[test]
#[allow(clippy::clone_on_copy)]
fn conversions_clones_and_defaults() {
    let data = [1.5_f32, 2.5, 3.5, 4.5];
    agree!({ let mut out = [None; 3]; } out, [] for i in 0..3 {
        let wide = (f64::from(data[i]), f32::from(i == 1), <i64 as From<i8>>::from(-3), convert::<u8, f64>(7, i > 0));
        let (pair, some): ((f32, f32), Option<usize>) = ([data[i], 0.0].into(), i.into());
        let window: [f32; 2] = data[i..i + 2].try_into().unwrap();
        let tail = <&[f32; 3]>::try_from(&data[i..]).map(|tail| tail[2]).ok();
        let counted = Derived { count: i as u32, ..Default::default() };
        let blank: ([f64; 2], (bool, char), Option<u8>) = Default::default();
        let named = (Add::add(data[i], 1.0), <usize as Mul>::mul(i, 3), size_of::<(u8, f64)>(), mem::align_of::<u16>());
        out[i] = Some((wide, <[f32; 2]>::from(pair), some, window, tail, counted.clone(), blank, named));
    });
}

#[test]
fn moving_values_and_references() {
    agree!({ let (mut cells, mut out) = ([[1, 2], [3, 4]], [None; 2]); } (cells, out), [] for i in 0..2 {
        let (mut a, mut b) = ([10, 20], [30, 40]);
        let (mut from, mut to) = (&mut a, &mut b);
        for _ in 0..i + 2 {
            to[0] += from[1];
            mem::swap(&mut from, &mut to);
        }
        from[1] = -1;
        mem::swap(to, &mut cells[i]);
        let old = mem::replace(&mut cells[i][0], std::hint::black_box(7));
        let (taken, unused) = (mem::take(&mut a), Odd(1));
        #[allow(clippy::drop_non_drop)]
        drop(unused);
        out[i] = Some((a, b, std::convert::identity(old), taken));
    });
}

#[test]
fn on_device_tells_the_host_apart() {
    on_each_device(|| {
        let mut out = [false; 2];
        acc::parallel_loop!(for i in 0..2 {
            out[i] = acc::on_device();
        })
        .unwrap();
        assert_eq!(out[1], acc::current_device().unwrap().kind() != DeviceKind::Host);
        let races_on_the_host = acc::parallel_loop!(for i in 0..2 {
            out[if acc::on_device() { i } else { 0 }] = true;
        });
        assert_eq!(races_on_the_host.unwrap_err().kind(), ErrorKind::MayRace);
    });
    assert!(!acc::on_device());
}

#[derive(Copy, DeepCopy, PartialEq, Eq, PartialOrd, Ord)]
struct Hidden(i32);

#[allow(clippy::non_canonical_clone_impl)]
impl Clone for Hidden {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

impl Hidden {
    fn max(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Default for Hidden {
    fn default() -> Self {
        Self(1)
    }
}

impl From<usize> for Hidden {
    fn from(_: usize) -> Self {
        Self(2)
    }
}

#[derive(Default, DeepCopy)]
struct Shadowed(i32);

impl Shadowed {
    fn default() -> Self {
        Self(3)
    }
}

#[test]
fn derived_impls_go_field_by_field() {
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, DeepCopy)]
    enum Step {
        Rest,
        Move(i8, [u8; 2]),
    }
    let steps = [Step::Move(1, [2, 3]), Step::Rest, Step::Move(1, [2, 1])];
    agree!({ let mut out = [const { None }; 3]; } out, [] for i in 0..3 {
        let (a, b) = (&steps[i], &steps[(i + 1) % 3]);
        out[i] = Some((a.cmp(b), cmp::max(a.clone(), b.clone()), steps.iter().min() == Some(a)));
    });
}

#[derive(DeepCopy)]
struct Buffers {
    old: Vec<f64>,
    new: Vec<f64>,
}

#[test]
#[allow(clippy::clone_on_copy)]
fn what_cannot_be_seen_is_refused() {
    macro_rules! refused {
        ($words:literal, $($code:tt)*) => {
            let error = acc::parallel_loop!($($code)*).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.to_string().contains($words), "{error}");
        };
    }
    let mut out = [0; 1];
    let mut all = [Buffers { old: vec![1.0], new: vec![2.0] }];
    refused!(
        "on the impl",
        for i in 0..1 {
            out[i] = Hidden::default().0;
        }
    );
    refused!(
        "`Clone`",
        for i in 0..1 {
            out[i] = Hidden(1).clone().0;
        }
    );
    refused!(
        "`From` impl",
        for i in 0..1 {
            out[i] = Hidden::from(i).0;
        }
    );
    refused!(
        "Shadowed::default",
        for i in 0..1 {
            out[i] = Shadowed::default().0;
        }
    );
    refused!(
        "`Ord::max(a, ..)`",
        for i in 0..1 {
            out[i] = Hidden(1).max(Hidden(2)).0;
        }
    );
    refused!(
        "Vec<f64>",
        for i in 0..1 {
            let both = &mut all[i];
            mem::swap(&mut both.old, &mut both.new);
        }
    );
}
