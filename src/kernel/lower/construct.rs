//! Expressions that build arrays, ranges, structs and variants.

use super::{Kind, Lowered, Lowering, Node, Place, Stop};
use crate::kernel::ir::Operand;
use crate::kernel::syntax::{Expr, Slot};
use crate::kernel::types::Adt;
use crate::kernel::unit::Fact;
use std::sync::Arc;

impl Lowering {
    pub(crate) fn array_of(&mut self, elements: Vec<Node>) -> Lowered {
        let array = self.array(elements.len() as u64);
        for (position, element) in (0_u64..).zip(elements) {
            let place = self.element(&Place::of(&array), position.into())?;
            self.store(&place, element)?;
        }
        Ok(array)
    }

    pub(crate) fn array_from_fn(
        &mut self,
        len: u64,
        mut element: impl FnMut(&mut Self, Operand) -> Lowered,
    ) -> Lowered {
        let array = self.array(len);
        self.count(0_u64.into(), len.into(), |cx, k| {
            let (value, place) = (element(cx, k)?, cx.element(&Place::of(&array), k)?);
            cx.store(&place, value)
        })?;
        Ok(array)
    }

    pub(super) fn range(
        &mut self,
        start: Option<&'static Expr>,
        end: Option<&'static Expr>,
        inclusive: bool,
    ) -> Lowered {
        let mut fields: Vec<_> =
            start.into_iter().chain(end).map(|end| self.expr(end)).collect::<Lowered<_>>()?;
        let name = match (start.is_some(), end.is_some(), inclusive) {
            (true, true, false) => "Range",
            (true, true, true) => {
                // Whether iteration has used it up.
                fields.push(Node::constant(false));
                "RangeInclusive"
            }
            (true, false, _) => "RangeFrom",
            (false, true, false) => "RangeTo",
            (false, true, true) => "RangeToInclusive",
            (false, false, _) => "RangeFull",
        };
        Ok(Node::record(Kind::Std(name), fields))
    }

    /// The position of the variant that the user calls `name`. A struct has one, whatever its name.
    pub(super) fn variant_named(&self, adt: &Adt, name: &str) -> Lowered<usize> {
        let found = adt.variants.iter().position(|variant| !adt.is_enum || variant.name == name);
        found.ok_or_else(|| self.not_a_variant(name, &format!("`{}`", adt.name)))
    }

    pub(super) fn not_a_variant(&self, name: &str, of: &str) -> Stop {
        let help = "use a variant by its own name, and write a constant's name in capitals";
        self.refuse(format!("`{name}` is not a variant of {of}"), help)
    }

    pub(super) fn construct(
        &mut self,
        slot: Slot,
        name: &str,
        given: &'static [(String, Expr)],
        base: Option<&'static Expr>,
    ) -> Lowered {
        let (adt, drops) = self.fact(slot, |fact| {
            if let Fact::Adt(adt, drops) = fact { Some((adt.clone(), *drops)) } else { None }
        });
        if drops && !adt.is_std() {
            let what = format!(
                "`{}` has a destructor or owns heap memory, so device code cannot build one",
                adt.name
            );
            return Err(
                self.refuse(what, "build it before the loop, or use arrays for its members")
            );
        }
        let variant = self.variant_named(&adt, name)?;
        let values: Vec<_> = given
            .iter()
            .map(|(name, value)| Ok((name, self.expr(value)?)))
            .collect::<Lowered<_>>()?;
        let base = base.map(|base| self.place(base, false)).transpose()?;
        let declared = &adt.variants[variant].fields;
        let mut fields = Vec::new();
        for (position, field) in declared.iter().enumerate() {
            fields.push(match (values.iter().find(|(name, _)| *name == field.name), &base) {
                (Some((_, value)), _) => value.clone(),
                (None, Some(base)) => self.field(base, position).and_then(|field| self.load(&field))?,
                (None, None) => return Err(self.unexpected(&format!("a field `{}`", field.name), &Node::unit())),
            });
        }
        Ok(self.built(&adt, variant, fields))
    }

    pub(super) fn built(&self, adt: &Arc<Adt>, variant: usize, fields: Vec<Node>) -> Node {
        if adt.is_enum {
            Node::case(Some(adt.clone()), variant as u32, fields)
        } else {
            Node::record(Kind::Struct(adt.clone()), fields)
        }
    }
}
