//! The standard library's enums.

use crate::kernel::types::{Adt, Field, Policy, Variant};
use crate::kernel::witness::Outline;
use std::cmp::Ordering;
use std::num::FpCategory;

/// The outline of a struct or enum: each variant's name, discriminant and field names.
pub fn outline<T: ?Sized>(
    name: &'static str,
    is_enum: bool,
    variants: &[(&'static str, Option<i128>, &[&'static str])],
) -> Adt {
    let field = |&name: &&'static str| Field { name, ty: None, policy: Policy::Copy };
    let variant = |&(name, discriminant, fields): &(_, _, &[_])| Variant {
        name,
        discriminant,
        fields: fields.iter().map(field).collect(),
    };
    Adt {
        name,
        id: typeid::of::<T>(),
        is_enum,
        variants: variants.iter().map(variant).collect(),
        derives: &[],
    }
}

impl<T> Outline for Option<T> {
    fn outline() -> Adt {
        outline::<Self>("std::Option", true, &[("None", None, &[]), ("Some", None, &["0"])])
    }

    fn variant(&self) -> usize {
        self.is_some().into()
    }
}

impl<T, E> Outline for Result<T, E> {
    fn outline() -> Adt {
        outline::<Self>("std::Result", true, &[("Ok", None, &["0"]), ("Err", None, &["0"])])
    }

    fn variant(&self) -> usize {
        self.is_err().into()
    }
}

impl Outline for Ordering {
    fn outline() -> Adt {
        outline::<Self>(
            "std::Ordering",
            true,
            &[("Less", Some(-1), &[]), ("Equal", Some(0), &[]), ("Greater", Some(1), &[])],
        )
    }

    fn variant(&self) -> usize {
        (*self as i8 + 1) as usize
    }
}

impl Outline for FpCategory {
    fn outline() -> Adt {
        let names = ["Nan", "Infinite", "Zero", "Subnormal", "Normal"];
        let variants = (0..).zip(names).map(|(position, name)| (name, Some(position), &[][..]));
        outline::<Self>("std::FpCategory", true, &variants.collect::<Vec<_>>())
    }

    fn variant(&self) -> usize {
        *self as usize
    }
}
