//! Reductions into a number: the variable's value before and after the loop.

use crate::data::{DeepCopy, Home, Raw};
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::ir::Binary;
use crate::kernel::ir::eval;
use crate::kernel::lower::Reduced;
use crate::kernel::reduction::REDUCIBLE;
use crate::kernel::scalar::{Scalar, Value};
use smallvec::SmallVec;

#[inline]
pub(super) fn to_value<T: DeepCopy>(number: &T) -> Option<Value> {
    // SAFETY: `__SCALAR` is `Some` only for the primitive type that it names.
    T::__SCALAR.map(|ty| unsafe { Value::read(ty, std::ptr::from_ref(number).cast()) })
}

/// `like`, with the value instead if that has its type.
#[inline]
pub(super) fn from_value<T: DeepCopy>(value: Value, mut like: T) -> T {
    if T::__SCALAR == Some(value.ty()) {
        // SAFETY: as above.
        unsafe { value.write(std::ptr::from_mut(&mut like).cast()) };
    }
    like
}

/// A scalar, or the two parts of a complex number.
#[inline]
pub(super) fn to_parts<T: DeepCopy>(number: &T) -> [Option<Value>; 2] {
    let Some(ty) = T::__COMPLEX else { return [to_value(number), None] };
    let first = std::ptr::from_ref(number).cast::<u8>();
    // SAFETY: `__COMPLEX` is `Some` only for two scalars of the type that it names.
    [0, ty.bytes()].map(|offset| Some(unsafe { Value::read(ty, first.add(offset)) }))
}

/// As [`from_value`], with the second value as the imaginary part of a complex number.
#[inline]
pub(super) fn from_parts<T: DeepCopy>([re, im]: [Value; 2], mut like: T) -> T {
    if [re, im].iter().any(|part| T::__COMPLEX != Some(part.ty())) {
        return from_value(re, like);
    }
    let first = std::ptr::from_mut(&mut like).cast::<u8>();
    // SAFETY: as above.
    unsafe {
        re.write(first);
        im.write(first.add(re.ty().bytes()));
    }
    like
}

/// What `op` leaves a number as it is with. Complex numbers are only added.
#[inline]
pub(super) fn neutral<T: DeepCopy>(op: Binary, like: T) -> T {
    match T::__SCALAR.or(T::__COMPLEX) {
        Some(ty) => from_parts([Value::neutral(ty, op); 2], like),
        None => like,
    }
}

/// One variable of a `reduction` clause.
#[derive(Debug)]
pub struct Reduction {
    /// `None` if it is no number.
    value: Option<Value>,
    /// Of a complex number, whose real part is the value.
    imaginary: Option<Value>,
    /// The variable, as a key.
    place: Raw,
    op: Binary,
    name: &'static str,
    /// Whether an integer result that overflows panics.
    checked: bool,
    /// The line of its update.
    pub(super) line: u32,
}

impl Reduction {
    /// `op` is spelt as in the clause.
    pub fn new<T: DeepCopy>(
        value: T,
        address: usize,
        op: &str,
        name: &'static str,
        checked: bool,
        line: u32,
    ) -> Self {
        let op = Binary::of_reduction(op);
        let place = Raw::new::<T>(std::ptr::without_provenance(address));
        let [value, imaginary] = to_parts(&value);
        Self { value, imaginary, place, op, name, checked, line }
    }

    /// The variable's new value.
    pub fn result<T: DeepCopy>(&self, before: T) -> T {
        match self.value {
            Some(value) => from_parts([value, self.imaginary.unwrap_or(value)], before),
            None => before,
        }
    }

    pub(super) fn describe(&self) -> Result<Reduced> {
        let (ty, is_complex) = (self.value.map(Value::ty), self.imaginary.is_some());
        ty.and_then(|ty| Reduced::new(ty, is_complex, self.op, self.checked)).ok_or_else(|| {
            let what = format!(
                "`{}` has a type that this reduction's operator does not work on",
                self.name
            );
            Error::new(ErrorKind::Unsupported, what).help(REDUCIBLE)
        })
    }

    /// Takes the device's value, if the variable is in a mapped element that loops have written.
    pub(super) fn load(&mut self, device: &Device) -> Result<()> {
        let home = Home::find(device, self.place, self.name)?;
        let Some(home) = home else { return Ok(()) };
        let mut parts = self.parts();
        home.load(&mut parts)?;
        (self.value, self.imaginary) = (parts.first().copied(), parts.get(1).copied());
        Ok(())
    }

    /// Gives the device the result, if the variable is in a mapped element.
    pub(super) fn store(&self, device: &Device) -> Result<()> {
        let home = Home::find(device, self.place, self.name)?;
        home.map_or(Ok(()), |home| home.store_all(&self.parts()))
    }

    fn parts(&self) -> SmallVec<[Value; 2]> {
        self.value.into_iter().chain(self.imaginary).collect()
    }

    /// Its name, if it is a sum or a product of floats, whose result depends on the order.
    pub(super) fn rounding(&self) -> Option<&'static str> {
        let is_float = self.value.is_some_and(|value| value.ty().is_float());
        (is_float && matches!(self.op, Binary::Add | Binary::Mul)).then_some(self.name)
    }

    /// What each worker starts from: the variable's own value if counting that twice does no harm.
    pub(super) fn seed(&self) -> Value {
        let value = self.value.expect("`describe` accepted it");
        if self.op.counts_repeats() { Value::neutral(value.ty(), self.op) } else { value }
    }

    /// Folds the loop's total into the variable. The `second` is its shadow or its imaginary part.
    /// `Err` is the panic of an overflow.
    pub(super) fn finish(
        &mut self,
        total: Value,
        second: Option<Value>,
    ) -> Result<(), &'static str> {
        let before = self.value.expect("`describe` accepted it");
        let after = combine(self.op, before, total);
        match (second, &mut self.imaginary) {
            (Some(total), Some(imaginary)) => *imaginary = combine(self.op, *imaginary, total),
            (Some(shadow), None) => check_overflow(self.op, before, after, shadow)?,
            (None, _) => {}
        }
        self.value = Some(after);
        Ok(())
    }
}

/// `Err` is the panic of a result that has wrapped, going by the `shadow` of the loop's total.
pub(super) fn check_overflow(
    op: Binary,
    before: Value,
    after: Value,
    shadow: Value,
) -> Result<(), &'static str> {
    let [before, wrapped] = [before, after].map(|value| eval::cast(value, Scalar::F64));
    let exact = combine(op, before, shadow).as_f64();
    // Wrapping moves a result by a multiple of 2^bits, and rounding by far less. A NaN is a product
    // with a zero in it.
    let has_wrapped = (exact - wrapped.as_f64()).abs() >= 2_f64.powi(after.ty().bits() as i32 - 1);
    if has_wrapped { Err(op.overflow_message()) } else { Ok(()) }
}

pub(super) fn combine(op: Binary, a: Value, b: Value) -> Value {
    eval::binary(op, a, b).expect("a reduction's operator has no precondition")
}
