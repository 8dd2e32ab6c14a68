//! The values of constants and statics, read when a loop is first launched.
//!
//! A name that is an item's makes a closure that captures nothing, and calling it shows the value.
//! How much can be read from that depends on what is known of its type where it is named, and method
//! lookup on `&&&&Probe` picks the best of four ways.

use crate::data::{Declare, DeepCopy, Parts};
use crate::kernel::limits::MOST_CONSTANT_BYTES;
use crate::kernel::scalar::Value;
use crate::kernel::types::Ty;
use crate::kernel::unit::{Constant, Fact, TypeInfo};
use crate::kernel::witness::{Outline, Slot, conjure, dead};
use std::sync::Arc;

/// A closure that shows its caller a `T`.
pub trait Shows<T>: FnOnce(&mut dyn FnMut(&T)) + Copy {}

impl<T, F: FnOnce(&mut dyn FnMut(&T)) + Copy> Shows<T> for F {}

/// An item of type `T`, and the closure `F` that shows it.
#[derive(Debug)]
pub struct Item<T, F>(Slot<(T, F)>);

impl<T, F: FnOnce(&mut dyn FnMut(&T))> Slot<Item<T, F>> {
    /// Notes an item, and stands for it as a place.
    pub fn item<'a>(self, _: F) -> &'a mut T {
        dead()
    }
}

/// The slot of an item, for the choice between [`Variable`], [`Whole`], [`Unit`] and [`Bare`].
#[derive(Debug)]
pub struct Probe<T, F>(pub Slot<Item<T, F>>);

fn read<T, F: Shows<T>>(fact: fn(&T) -> Option<Fact>) -> Fact {
    let Some(show) = conjure::<F>() else { return Fact::Variable };
    let mut found = None;
    show(&mut |value| found = fact(value));
    found.unwrap_or(Fact::Opaque(TypeInfo::of::<T>()))
}

/// The item is a `Declare`.
pub trait Variable {
    /// The way to its values.
    fn constant(&self) -> fn() -> Fact;
}

impl<T: DeepCopy + Copy + Send + Sync + 'static, F: Shows<Declare<T>>> Variable
    for &&&Probe<Declare<T>, F>
{
    fn constant(&self) -> fn() -> Fact {
        || read::<_, F>(|variable: &Declare<T>| Some(Fact::Declared(T::__ty(), variable.state())))
    }
}

/// The twin of `Declare::get`.
#[acc_offload_macros::builtins(impl<T> Declare<T>)]
trait Get<T> {
    fn get(&self) -> T {
        cx.declared_value(&this)
    }
}

/// The type is `DeepCopy`.
pub trait Whole {
    /// The item's value.
    fn constant(&self) -> fn() -> Fact;
}

impl<T: DeepCopy, F: Shows<T>> Whole for &&Probe<T, F> {
    fn constant(&self) -> fn() -> Fact {
        || read::<T, F>(whole)
    }
}

fn whole<T: DeepCopy>(value: &T) -> Option<Fact> {
    let mut parts = Parts::default();
    // SAFETY: `value` is borrowed.
    unsafe { T::__parts(value, &mut parts) };
    match parts.sequences.iter().map(|seq| seq.addresses().len()).sum() {
        ..=MOST_CONSTANT_BYTES => constant(value).map(Fact::Constant),
        bytes => Some(Fact::Oversized(bytes)),
    }
}

pub(crate) fn constant<T: DeepCopy>(value: &T) -> Option<Constant> {
    let mut parts = Parts::default();
    // SAFETY: `value` is borrowed until its sequences have been read.
    let tables = unsafe {
        T::__parts(value, &mut parts);
        parts
            .sequences
            .iter()
            .map(|seq| Some((seq.len() as u64, seq.columns()?)))
            .collect::<Option<_>>()
    };
    Some(Constant { ty: T::__ty(), scalars: parts.params.into_vec(), tables: tables? })
}

/// The type is a struct or an enum whose parameters may be anything.
pub trait Unit {
    /// The item's value, if it has no fields.
    fn constant(&self) -> fn() -> Fact;
}

impl<T: Outline, F: Shows<T>> Unit for &Probe<T, F> {
    fn constant(&self) -> fn() -> Fact {
        || {
            read::<T, F>(|value| {
                let (adt, variant) = (T::outline(), value.variant());
                adt.variants[variant]
                    .fields
                    .is_empty()
                    .then(|| Fact::Variant(Arc::new(adt), variant))
            })
        }
    }
}

/// Nothing is known of the type.
pub trait Bare {
    /// The item's value, if it turns out to be a number.
    fn constant(&self) -> fn() -> Fact;
}

impl<T, F: Shows<T>> Bare for Probe<T, F> {
    fn constant(&self) -> fn() -> Fact {
        || {
            read::<T, F>(|value| {
                let ty = TypeInfo::of::<T>().scalar()?;
                // SAFETY: `T` is the primitive type that `ty` stands for.
                let value = unsafe { Value::read(ty, std::ptr::from_ref(value).cast()) };
                Some(Fact::Constant(Constant {
                    ty: Ty::Scalar(ty),
                    scalars: vec![value],
                    tables: Vec::new(),
                }))
            })
        }
    }
}
