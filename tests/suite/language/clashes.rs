//! Methods that share a name with a routine or a built-in, in programs that never reach the wrong one.

use crate::oracle::agree;

#[derive(Clone, Copy, Debug, PartialEq, acc::DeepCopy)]
struct Side<T>(T);

/// The derive gives these twins, whatever their signatures.
impl<T: Copy> Side<T>
where
    T: Into<f64>,
{
    fn eq<R: Into<f64>>(&self, (other, gap): (R, impl Into<f64>)) -> bool {
        (self.0.into() - other.into()).abs() < gap.into()
    }

    #[allow(clippy::boxed_local)]
    fn area(mut self: Box<Self>, first: T) -> f64 {
        self.0 = first;
        self.0.into()
    }

    fn sides(&self) -> impl Iterator<Item = T> {
        [self.0; 4].into_iter()
    }

    #[cfg(false)]
    fn absent(&self, _: Unknown) {}

    #[acc::routine]
    fn borrows(&self) -> f64 {
        self.0.into()
    }
}

#[acc::routine]
trait Area {
    fn area(&self) -> f64;
}

#[acc::routine]
impl<T> Area for Side<T> {
    fn area(&self) -> f64 {
        1.0
    }
}

#[acc::routine]
fn in_generic_code<S: Area + PartialEq>(side: &S) -> (f64, bool) {
    (side.area(), side.eq(side))
}

trait Earlier: Sized {
    fn borrows(self) -> f64 {
        -1.0
    }
}

impl<T> Earlier for Side<T> {}

#[test]
fn a_clash_that_no_call_meets_is_no_error() {
    let side = Side(3.0);
    assert!(side.eq((3.1, 0.5)) && side.sides().count() == 4 && side.borrows() == -1.0);
    assert_eq!(Box::new(side).area(2.0), 2.0);
    agree!({ let (sides, mut out) = ([Side(2.0), Side(f64::NAN)], vec![None; 2]); } out, []
    for (side, out) in sides.iter().zip(&mut out) {
        *out = Some((in_generic_code(side), Area::area(side), *side == Side(2.0), side.borrows()));
    });
}

#[acc::routine]
trait Pipe: Sized {
    fn pipe<R>(self, f: impl FnOnce(Self) -> R) -> R {
        f(self)
    }

    fn one(&self) -> f64 {
        1.0
    }
}

#[acc::routine]
impl<T> Pipe for T {}

#[test]
fn a_routine_trait_that_every_type_has() {
    agree!({ let (x, mut out) = ([1.0, 2.0], [0.0; 2]); } out, [] for i in 0..2 {
        out[i] = x[i].pipe(|x| x * x) + (x[0] + x[1]).pipe(|sum| -sum) + x.one() + Side(i).one();
    });
}

macro_rules! all_routines {
    ($definition:item $block:item) => {
        $definition
        #[acc::routine]
        $block
    };
}

all_routines! {
    #[derive(acc::DeepCopy)]
    struct Marked(f64);

    impl Marked {
        fn twice(&self) -> f64 {
            2.0 * self.0
        }
    }
}

#[test]
fn only_a_types_own_impl_is_read() {
    #[derive(Clone, acc::DeepCopy)]
    struct Side(f64);

    #[acc::routine]
    impl Side {
        fn sides(&self) -> f64 {
            4.0 * self.0
        }
    }

    agree!({ let mut out = [0.0; 2]; } out, [] for i in 0..2 {
        out[i] = Side(i as f64).sides() + Marked(3.0).twice();
    });
}

/// The derive must compile beside any host method, though each of these has a name that may clash.
#[forbid(unused, nonstandard_style, clippy::pedantic)]
mod beside {
    #[derive(Clone, acc::DeepCopy)]
    pub(super) struct Grid<T, const N: usize>(pub(super) [T; N]);

    macro_rules! real {
        () => {
            f64
        };
    }

    impl Grid<real!(), 1> {
        pub(super) fn lt(&self) -> f64 {
            self.0[0]
        }
    }

    impl<const N: usize> Grid<f64, N> {
        pub(super) fn gt(&self, scale: real!()) -> [f64; N] {
            self.0.map(|x| x * scale)
        }

        pub(super) const fn le(&self, offset: Offset<{ 1 + 1 }>) -> &f64 {
            &self.0[offset.0]
        }
    }

    impl Grid<f32, 1> {
        pub(super) fn le(self: std::rc::Rc<Self>) -> f32 {
            self.0[0]
        }
    }

    #[derive(Clone, Copy)]
    pub(super) struct Offset<const N: usize>(pub(super) usize);
}

#[test]
fn host_methods_are_left_as_they_are() {
    use beside::{Grid, Offset};
    let grid = Grid([2.0_f64]);
    assert_eq!((grid.lt(), grid.gt(2.0), *grid.le(Offset(0))), (2.0, [4.0], 2.0));
    assert_eq!(std::rc::Rc::new(Grid([1.0_f32])).le(), 1.0);
    agree!({ let (grid, mut out) = (grid.clone(), [0.0]); } out, [] for i in 0..1 { out[i] = grid.0[i]; });
}
