//! Routines that implement the standard library's traits, which have no room for a twin.
//!
//! Where a witness sees the operands' types it finds the impl through [`Implements`]. Generic code
//! sees only a bound, so each impl is also registered at start-up and found from the values.

use super::scalar::Primitive;
use super::unit::{Fact, Operator, Routine, TypeInfo};
use super::witness::{Slot, dead};

/// `Self` implements, in a routine, the trait method whose name hashes to `METHOD`, with `Other`
/// as the trait's argument (`Self` if it has none).
pub trait Implements<const METHOD: u32, Other: ?Sized> {
    /// The method.
    fn operator() -> Operator;
}

/// A number or a reference to one. Inference may settle on these last, after it has chosen
/// between [`Known`] and [`Unknown`], so they must count as known.
pub trait Number {
    /// What an operator with this operand is.
    const OPERATOR: Operator;
}

impl<T: Primitive> Number for T {
    const OPERATOR: Operator = Operator::Primitive;
}

macro_rules! references {
    ($($ty:ty)*) => {$(
        impl Number for &$ty {
            const OPERATOR: Operator = Operator::Open;
        }
    )*};
}

references!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 bool char);

impl<const METHOD: u32, L: Number, R: Number> Implements<METHOD, R> for L {
    fn operator() -> Operator {
        R::OPERATOR
    }
}

/// The operand types of one operator.
#[derive(Debug)]
pub struct Operands<L: ?Sized, R: ?Sized>(Slot<L>, Slot<R>);

impl<L: ?Sized, R: ?Sized> Slot<Operands<L, R>> {
    /// Notes a left operand that is a place.
    #[allow(clippy::mut_from_ref, reason = "only its type is used")]
    pub fn left_at(self, _: &L) -> &mut L {
        dead()
    }

    /// Notes a right operand that is a place.
    pub fn right_at(self, _: &R) -> &R {
        dead()
    }

    /// Notes a left operand.
    pub fn left(self, _: L) -> L
    where
        L: Sized,
    {
        dead()
    }

    /// Notes a right operand.
    pub fn right(self, _: R) -> R
    where
        R: Sized,
    {
        dead()
    }
}

impl<T> Slot<Operands<T, T>> {
    /// Notes the only operand.
    pub fn only(self, _: T) -> T {
        dead()
    }
}

/// Names a trait method, for the choice between [`Known`] and [`Unknown`].
#[derive(Clone, Copy, Debug)]
pub struct Method<const METHOD: u32, T>(pub T);

/// Method lookup tries this first, and takes it if the operator's impl is in sight.
pub trait Known {
    /// The operator.
    fn operator(self) -> fn() -> Fact;
}

impl<const METHOD: u32, L: Implements<METHOD, R> + ?Sized, R: ?Sized> Known
    for Method<METHOD, Slot<Operands<L, R>>>
{
    fn operator(self) -> fn() -> Fact {
        || Fact::Operator(L::operator())
    }
}

/// Method lookup comes to this when [`Known`] does not apply.
pub trait Unknown {
    /// The operator.
    fn operator(&self) -> fn() -> Fact {
        || Fact::Operator(Operator::Open)
    }
}

impl<const METHOD: u32, T> Unknown for Method<METHOD, T> {}

/// One side of a registered impl: a type, behind a number of references.
pub(crate) type Side = (usize, TypeInfo);

/// One method of one impl, for one choice of its type parameters.
#[derive(Clone, Copy, Debug)]
pub struct Overload {
    /// The method's name, such as `add`.
    pub method: &'static str,
    /// `Self`.
    pub this: Side,
    /// The trait's argument, or `Self`.
    pub other: Side,
    /// The method.
    pub operator: fn() -> Operator,
}

impl Overload {
    pub(crate) fn routine(&self) -> Option<fn() -> Routine> {
        match (self.operator)() {
            Operator::Routine(routine) => Some(routine),
            _ => None,
        }
    }

    /// Every registered method of this name.
    pub(crate) fn named(method: &str) -> impl Iterator<Item = Self> {
        inventory::iter::<Registration>()
            .flat_map(|entry| entry.0())
            .filter(move |overload| overload.method == method)
    }
}

/// The overloads of one impl.
#[derive(Debug)]
pub struct Registration(pub fn() -> Vec<Overload>);

inventory::collect!(Registration);

/// Method lookup comes to this for a choice of an impl's parameters that misses one of its bounds.
pub trait NoInstance {
    /// Nothing to register.
    fn overload(&self) -> Option<Overload> {
        None
    }
}

impl<T> NoInstance for Slot<T> {}
