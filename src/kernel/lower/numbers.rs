//! Literals and casts, whose types rustc has inferred.

use super::{Lowered, Lowering, Place};
use crate::kernel::ir::Compare;
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::syntax::{Expr, Type};

impl Lowering {
    pub(super) fn number_type(&self, ty: &Type) -> Lowered<Scalar> {
        let inferred = |slot| {
            let ty = self.slot_type(slot);
            ty.scalar().ok_or_else(|| {
                self.refuse(
                    format!("device code cannot cast to `{}`", ty.name),
                    "cast only to numbers and `char`",
                )
            })
        };
        Ok(match *ty {
            Type::Suffix(ref name) => Scalar::named(name).expect("rustc checked the suffix"),
            Type::Inferred(slot) => inferred(slot)?,
            Type::IntegerCastTo(slot) => match inferred(slot)? {
                ty if ty.is_int() => ty,
                Scalar::Char => Scalar::U8,
                _ => Scalar::I32,
            },
            Type::FloatCastTo(slot) => {
                Some(inferred(slot)?).filter(|ty| ty.is_float()).unwrap_or(Scalar::F64)
            }
        })
    }

    /// A decimal literal as a value of type `ty`.
    pub(super) fn literal(&self, text: &str, ty: Scalar) -> Lowered<Value> {
        let magnitude = text.trim_start_matches('-');
        let value = match ty {
            Scalar::F32 => text.parse::<f32>().ok().map(Value::from),
            Scalar::F64 => text.parse::<f64>().ok().map(Value::from),
            _ => magnitude.parse::<u128>().ok().map(|n| {
                Value::from_bits(ty, if magnitude == text { n } else { n.wrapping_neg() })
            }),
        };
        value.ok_or_else(|| {
            self.refuse(
                format!("`{text}` is not a `{}`", ty.name()),
                "write the literal with a suffix",
            )
        })
    }

    pub(super) fn cast_expr(&mut self, operand: &'static Expr, ty: &Type) -> Lowered {
        let (value, to) = (self.expr(operand)?, self.number_type(ty)?);
        let Some(adt) = value.adt().cloned() else {
            return self.scalar(&value).map(|value| self.cast(value, to).into());
        };
        let tag = self.tag(&Place::of(&value))?;
        let mut result = Value::zero(to).into();
        for (position, variant) in (0_u32..).zip(&adt.variants) {
            let discriminant = variant
                .discriminant
                .ok_or_else(|| self.unexpected("an enum without fields", &value))?;
            let chosen = self.compare(Compare::Eq, tag, position.into());
            result = self.select(chosen, Value::int(to, discriminant).into(), result);
        }
        Ok(result.into())
    }
}
