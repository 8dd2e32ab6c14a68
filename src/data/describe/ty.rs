//! A description, as the type that lowering works with.

use super::pointer::{Ownership, Pointer};
use super::repr::{Enum, Field, Kind, Repr};
use crate::kernel::types::{self, Adt, Ty};
use std::sync::Arc;

impl Repr {
    pub(crate) fn ty(&self) -> Ty {
        let variant = |name, discriminant, fields: &[Field]| types::Variant {
            name,
            discriminant,
            fields: (fields.iter())
                .map(|f| types::Field { name: f.name, ty: f.repr.map(Self::ty), policy: f.policy })
                .collect(),
        };
        let adt = |name, is_enum, variants| {
            Ty::Adt(Arc::new(Adt {
                name,
                id: (self.id)(),
                is_enum,
                variants,
                derives: self.derives,
            }))
        };
        match &self.kind {
            Kind::Scalar(scalar) => Ty::Scalar(*scalar),
            Kind::Tuple(fields) => {
                Ty::Tuple(fields.iter().filter_map(|field| field.repr).map(Self::ty).collect())
            }
            Kind::Struct(name, fields) => adt(name, false, vec![variant(name, None, fields)]),
            Kind::Enum(Enum { name, variants, .. }) => {
                let variants = variants.iter().map(|v| variant(v.name, v.discriminant, v.fields));
                adt(name, true, variants.collect())
            }
            Kind::Array(element, len) => Ty::Array(Box::new(element.ty()), *len),
            Kind::Slice(element) => Ty::Slice(Box::new(element.ty())),
            Kind::Pointer(Pointer { ownership, target, axes, .. }) => {
                let around = if *ownership == Ownership::Owned { Ty::Box } else { Ty::Ref };
                let pointer = around(Box::new(target.ty()));
                match axes {
                    Some(axes) => Ty::NdArray(axes.rank, Box::new(pointer)),
                    None => pointer,
                }
            }
        }
    }
}
