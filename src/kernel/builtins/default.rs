//! `Default`.

use super::option::none;
use crate::kernel::lower::{Lowered, Lowering, Node, Stop};
use crate::kernel::overload::Overload;
use crate::kernel::scalar::Value;
use crate::kernel::types::Ty;
use crate::kernel::unit::{Callee, Constant, Routine, TypeInfo};
use std::any::TypeId;

#[acc_offload_macros::builtins(impl<T: std::default::Default> T)]
trait Default: Sized {
    fn default() -> Self {
        cx.default_result(callee)
    }
}

fn routine_for(ty: TypeId) -> Option<fn() -> Routine> {
    Overload::named("default")
        .find(|overload| overload.this.0 == 0 && overload.this.1.id == ty)?
        .routine()
}

/// Whether the default of `ty` is made by the standard library and routines alone.
fn is_in_sight(ty: &Ty) -> bool {
    match ty {
        Ty::Scalar(_) => true,
        Ty::Tuple(fields) => fields.iter().all(is_in_sight),
        Ty::Array(element, _) => is_in_sight(element),
        Ty::Adt(adt) => adt.name == "std::Option" || routine_for(adt.id).is_some(),
        Ty::Slice(_) | Ty::Box(_) | Ty::Ref(_) | Ty::NdArray(..) => false,
    }
}

/// Whether every number is 0, and every enum has its first variant.
fn is_blank(constant: &Constant) -> bool {
    let columns = constant.tables.iter().flat_map(|table| &table.1);
    !constant.ty.has_pointer()
        && constant.scalars.iter().chain(columns.flatten()).all(|value| value.bits() == 0)
}

impl Ty {
    fn has_pointer(&self) -> bool {
        match self {
            Self::Scalar(_) => false,
            Self::Tuple(fields) => fields.iter().any(Self::has_pointer),
            Self::Array(element, _) => element.has_pointer(),
            Self::Adt(adt) => {
                let mut fields = adt.variants.iter().flat_map(|variant| &variant.fields);
                fields.any(|field| field.ty.as_ref().is_none_or(Self::has_pointer))
            }
            Self::Slice(_) | Self::Box(_) | Self::Ref(_) | Self::NdArray(..) => true,
        }
    }
}

impl Lowering {
    /// The default value of the type that `callee` returns.
    pub(super) fn default_result(&mut self, callee: &Callee) -> Lowered {
        let returns = callee.returns;
        if let Some(ty) = returns.scalar() {
            return Ok(Node::constant(Value::zero(ty)));
        }
        if returns.path() == TypeInfo::of::<Option<()>>().path() {
            return Ok(none());
        }
        if let Some(routine) = routine_for(returns.id) {
            return self.call_routine(routine, Vec::new());
        }
        self.refuse_heap(returns.name)?;
        let Some((ty, evaluate)) = callee.result.ty.zip(callee.result.evaluate) else {
            return Err(self.no_default(
                returns,
                "derive `acc::DeepCopy` for it, and ask that of a type parameter too",
            ));
        };
        let ty = ty();
        if is_in_sight(&ty) {
            return self.default_of(&ty);
        }
        // A derived impl cannot be a routine, so the host runs it. Only the result that a derive
        // gives is trusted: any other may depend on something that changes between launches.
        match [evaluate(), evaluate()] {
            [Some(first), Some(second)] if is_blank(&first) && is_blank(&second) => {
                Ok(self.constant(&first))
            }
            _ => Err(self.no_default(
                returns,
                "put `#[acc::routine]` on the impl, unless it gives only zeros and first variants",
            )),
        }
    }

    /// The default of a type that [is in sight](is_in_sight).
    fn default_of(&mut self, ty: &Ty) -> Lowered {
        match ty {
            Ty::Scalar(ty) => Ok(Node::constant(Value::zero(*ty))),
            Ty::Tuple(fields) => fields
                .iter()
                .map(|field| self.default_of(field))
                .collect::<Lowered<_>>()
                .map(Node::tuple),
            Ty::Array(element, len) => {
                self.array_from_fn(*len as u64, |cx, _| cx.default_of(element))
            }
            Ty::Adt(adt) if let Some(routine) = routine_for(adt.id) => {
                self.call_routine(routine, Vec::new())
            }
            _ => Ok(none()),
        }
    }

    fn no_default(&self, ty: TypeInfo, help: &str) -> Stop {
        self.refuse(format!("the `Default` of `{}` is not a routine", ty.name), help)
    }
}
