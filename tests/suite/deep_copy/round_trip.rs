//! Random values of many shapes go to a device and come back over different ones.

use crate::data::copies;
use crate::support::with_a_mistake;
use acc::DeepCopy;
use fastrand::Rng;
use std::fmt::Debug;
use std::marker::PhantomData;

trait Random: DeepCopy + Clone + PartialEq + Debug {
    fn random(rng: &mut Rng) -> Self;

    /// Changes the values, and no allocation.
    fn scramble(&mut self, rng: &mut Rng) {
        *self = Self::random(rng);
    }
}

macro_rules! flat {
    ($($ty:ty: |$rng:pat_param| $make:expr;)*) => {$(
        impl Random for $ty {
            fn random($rng: &mut Rng) -> Self {
                $make
            }
        }
    )*};
}

macro_rules! fields {
    ($([$($generics:tt)*] $ty:ty { $($field:tt),* })*) => {$(
        impl<$($generics)*> Random for $ty {
            fn random(rng: &mut Rng) -> Self {
                Self { $($field: Random::random(rng)),* }
            }

            fn scramble(&mut self, rng: &mut Rng) {
                $(self.$field.scramble(rng);)*
            }
        }
    )*};
}

#[derive(Clone, Debug, PartialEq, DeepCopy)]
struct Unit;

#[derive(Clone, Debug, PartialEq, DeepCopy)]
#[repr(i8)]
enum Colour {
    Red = -3,
    Green = 40,
}

#[derive(Clone, Debug, PartialEq, DeepCopy)]
enum Figure {
    Dot,
    Line(Colour, [f32; 2]),
    Text { r#type: Option<char>, wide: Result<u128, (bool, Unit)> },
}

#[derive(Clone, Debug, PartialEq, DeepCopy)]
struct Pair<A, B>(A, B);

#[derive(Clone, Debug, PartialEq, DeepCopy)]
struct Block<T, Marker, const N: usize> {
    flag: bool,
    fixed: [T; N],
    heap: Vec<T>,
    boxed: Box<T>,
    marker: PhantomData<Marker>,
}

/// The variant says which members there are, so it is part of the shape.
#[derive(Clone, Debug, PartialEq, DeepCopy)]
enum Either<A, B> {
    Left(Vec<A>, u8),
    Right(Option<Box<B>>),
}

flat! {
    u8: |rng| rng.u8(..);
    i64: |rng| rng.i64(..);
    f32: |rng| rng.f32();
    bool: |rng| rng.bool();
    char: |rng| rng.char(..);
    Unit: |_| Unit;
    PhantomData<String>: |_| PhantomData;
    Colour: |rng| if rng.bool() { Colour::Red } else { Colour::Green };
    Figure: |rng| match rng.u8(..3) {
        0 => Figure::Dot,
        1 => Figure::Line(Random::random(rng), Random::random(rng)),
        _ => Figure::Text {
            r#type: rng.bool().then(|| rng.char(..)),
            wide: if rng.bool() { Ok(rng.u128(..)) } else { Err((rng.bool(), Unit)) },
        },
    };
}

fields! {
    [A: Random, B: Random] Pair<A, B> { 0, 1 }
    [T: Random, const N: usize] Block<T, String, N> { flag, fixed, heap, boxed, marker }
}

impl<T: Random, const N: usize> Random for [T; N] {
    fn random(rng: &mut Rng) -> Self {
        std::array::from_fn(|_| T::random(rng))
    }

    fn scramble(&mut self, rng: &mut Rng) {
        self.iter_mut().for_each(|item| item.scramble(rng));
    }
}

impl<T: Random> Random for Vec<T> {
    fn random(rng: &mut Rng) -> Self {
        (0..[0, 2, 3, 3, 3][rng.usize(..5)]).map(|_| T::random(rng)).collect()
    }

    fn scramble(&mut self, rng: &mut Rng) {
        self.iter_mut().for_each(|item| item.scramble(rng));
    }
}

impl<T: Random> Random for Box<T> {
    fn random(rng: &mut Rng) -> Self {
        Box::new(T::random(rng))
    }

    fn scramble(&mut self, rng: &mut Rng) {
        (**self).scramble(rng);
    }
}

impl<A: Random, B: Random> Random for Either<A, B> {
    fn random(rng: &mut Rng) -> Self {
        match rng.bool() {
            true => Self::Left(Random::random(rng), rng.u8(..)),
            false => Self::Right(rng.bool().then(|| Random::random(rng))),
        }
    }

    fn scramble(&mut self, rng: &mut Rng) {
        match self {
            Self::Left(items, byte) => {
                items.scramble(rng);
                byte.scramble(rng);
            }
            Self::Right(boxed) => boxed.iter_mut().for_each(|item| item.scramble(rng)),
        }
    }
}

/// The host and the device each take some ranges from the other, and a model says what is where.
fn round_trip<T: Random>() {
    for (seed, len) in [0, 1, 2, 17, 300].into_iter().enumerate() {
        let rng = &mut Rng::with_seed(seed as u64);
        let mut on_device: Vec<_> = (0..len).map(|_| T::random(rng)).collect();
        let mut values = acc::enter_data_copyin(on_device.clone()).unwrap();
        for _ in 0..4 {
            values.iter_mut().for_each(|value| value.scramble(rng));
            let start = rng.usize(..=len);
            let range = start..rng.usize(start..=len);
            let mut expected = values.to_vec();
            if rng.bool() {
                acc::update_device(&values[range.clone()]).unwrap();
                on_device[range.clone()].clone_from_slice(&values[range]);
            } else {
                acc::update_self(&mut values[range.clone()]).unwrap();
                if copies() {
                    expected[range.clone()].clone_from_slice(&on_device[range]);
                }
            }
            assert_eq!(*values, expected, "seed {seed}");
        }
        let expected = if copies() { on_device } else { values.to_vec() };
        let mut values = values.exit_copyout().unwrap();
        assert_eq!(values, expected, "seed {seed}");

        // Zeroed memory is a valid value of any shape.
        acc::data(|r| r.copyout(&mut values)).run(|_| Ok(())).unwrap();
        assert_eq!(values, values.clone());
    }
}

#[test]
fn values_without_heap_members() {
    with_a_mistake(acc::ErrorKind::Stale, || {
        round_trip::<[[bool; 2]; 3]>();
        round_trip::<char>();
        round_trip::<Pair<u8, [i64; 0]>>();
        round_trip::<Pair<Figure, [Pair<Colour, [f32; 3]>; 2]>>();
    });
}

#[test]
fn values_with_heap_members() {
    with_a_mistake(acc::ErrorKind::Stale, || {
        round_trip::<Vec<Vec<[i64; 2]>>>();
        round_trip::<Pair<Vec<Unit>, Box<Box<Unit>>>>();
        round_trip::<Block<Figure, String, 2>>();
        round_trip::<Block<Block<Vec<char>, String, 1>, String, 0>>();
        round_trip::<Either<Either<bool, [u8; 3]>, Block<f32, String, 4>>>();
    });
}

/// Zeros are no valid `Declare`, so a copy-back must not choose a variant that holds one.
#[test]
fn a_declare_is_never_made_from_zeros() {
    crate::support::on_each_device(|| {
        let mut values: [Result<acc::Declare<u8>, u8>; 1] = [Err(7)];
        // The check device reports that nothing wrote it.
        _ = acc::data(|r| r.copyout(&mut values)).run(|_| Ok(()));
        assert!(values[0].is_err());
    });
}
