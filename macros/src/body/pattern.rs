//! Patterns, as syntax trees. The witness keeps them as they are.

use super::Translator;
use crate::json::{Json, array, node};
use crate::tokens::{is_capitalised, last_name, member_name, refuse};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Expr, ExprPath, Lit, Pat, RangeLimits, Token, Type, UnOp};

/// How many references a written type starts with.
pub(super) fn depth(ty: &Type) -> usize {
    match ty {
        Type::Reference(reference) => 1 + depth(&reference.elem),
        Type::Group(group) => depth(&group.elem),
        Type::Paren(paren) => depth(&paren.elem),
        _ => 0,
    }
}

pub(super) fn declared_depth(pattern: &Pat) -> usize {
    if let Pat::Type(typed) = pattern { depth(&typed.ty) } else { 0 }
}

/// A number, `bool`, `char` or byte literal in decimal.
pub(super) fn decimal(literal: &Lit) -> Option<String> {
    Some(match literal {
        Lit::Int(int) => int.base10_digits().to_owned(),
        Lit::Float(float) => float.base10_digits().to_owned(),
        Lit::Bool(flag) => u8::from(flag.value).to_string(),
        Lit::Char(c) => u32::from(c.value()).to_string(),
        Lit::Byte(byte) => byte.value().to_string(),
        _ => return None,
    })
}

impl Translator<'_> {
    pub(crate) fn pattern(&mut self, pattern: &Pat) -> syn::Result<Json> {
        Ok(match pattern {
            Pat::Wild(_) | Pat::Rest(_) => node!(Wild),
            Pat::Paren(inner) => self.pattern(&inner.pat)?,
            Pat::Type(typed) => self.pattern(&typed.pat)?,
            Pat::Reference(reference) => node!(Ref: self.pattern(&reference.pat)?),
            Pat::Ident(binding) => {
                let Some(local) = self.names.local(&binding.ident) else {
                    return Ok(self.path_pattern(&ExprPath {
                        attrs: Vec::new(),
                        qself: None,
                        path: binding.ident.clone().into(),
                    }));
                };
                self.bound = self.bound.max(local + 1);
                let mode = match (binding.by_ref.is_some(), binding.mutability.is_some()) {
                    (false, false) => "Plain",
                    (false, true) => "Mut",
                    (true, false) => "Ref",
                    (true, true) => "RefMut",
                };
                node!(Bind: local, mode, binding.subpat.as_ref().map(|(_, inner)| self.pattern(inner)).transpose()?)
            }
            Pat::Path(path) => self.path_pattern(path),
            Pat::Lit(literal) => node!(Equal: self.bound_of(&Expr::Lit(literal.clone()))?),
            Pat::Range(range) => {
                let mut end = |end: &Option<Box<Expr>>| {
                    end.as_ref().map(|end| self.bound_of(end)).transpose()
                };
                node!(Range: end(&range.start)?, end(&range.end)?, matches!(range.limits, RangeLimits::Closed(_)))
            }
            Pat::Or(or) => {
                node!(Or: or.cases.iter().map(|case| self.pattern(case)).collect::<syn::Result<Vec<_>>>()?)
            }
            Pat::Tuple(tuple) => self
                .around_rest(&tuple.elems)
                .map(|(before, _, after)| node!(Tuple: None::<bool>, before, after))?,
            Pat::TupleStruct(tuple) => {
                let (before, _, after) = self.around_rest(&tuple.elems)?;
                node!(Tuple: last_name(&tuple.path), before, after)
            }
            Pat::Slice(slice) => self
                .around_rest(&slice.elems)
                .map(|(before, rest, after)| node!(Slice: before, rest, after))?,
            Pat::Struct(record) => {
                let fields = record.fields.iter().map(|field| {
                    Ok(array(&[&member_name(&field.member), &self.pattern(&field.pat)?]))
                });
                let fields = fields.collect::<syn::Result<Vec<_>>>()?;
                node!(Struct: last_name(&record.path), fields)
            }
            _ => {
                return Err(refuse(
                    pattern,
                    "this pattern is not supported in device code",
                    "test the value with `if`",
                ));
            }
        })
    }

    /// A name like `Red` is a variant, and one like `LIMIT` a value to compare with.
    fn path_pattern(&mut self, path: &ExprPath) -> Json {
        let name = last_name(&path.path);
        if is_capitalised(&name) && name.contains(char::is_lowercase) {
            return node!(Unit: name);
        }
        node!(Equal: self.pattern_item(Expr::Path(path.clone())))
    }

    fn pattern_item(&mut self, mut item: Expr) -> Json {
        let slot = self.item(&mut item);
        self.pattern_items.push(quote!(let _ = &#item;));
        node!(Item: slot)
    }

    fn bound_of(&mut self, bound: &Expr) -> syn::Result<Json> {
        let text = match bound {
            Expr::Path(_) => return Ok(self.pattern_item(bound.clone())),
            Expr::Lit(literal) => decimal(&literal.lit),
            Expr::Unary(unary)
                if matches!(unary.op, UnOp::Neg(_))
                    && let Expr::Lit(literal) = &*unary.expr =>
            {
                decimal(&literal.lit).map(|digits| format!("-{digits}"))
            }
            _ => None,
        };
        text.map(|text| node!(Literal: text))
            .ok_or_else(|| refuse(bound, "strings cannot be matched in device code", "use an enum"))
    }

    /// The patterns before a `..`, the `..` itself, and those after it.
    fn around_rest(
        &mut self,
        patterns: &Punctuated<Pat, Token![,]>,
    ) -> syn::Result<(Vec<Json>, Option<Json>, Vec<Json>)> {
        let (mut before, mut rest, mut after) = (Vec::new(), None, Vec::new());
        for pattern in patterns {
            let inner = if let Pat::Ident(binding) = pattern {
                binding.subpat.as_ref().map(|(_, inner)| &**inner)
            } else {
                None
            };
            let json = self.pattern(pattern)?;
            match inner.unwrap_or(pattern) {
                Pat::Rest(_) => rest = Some(json),
                _ if rest.is_some() => after.push(json),
                _ => before.push(json),
            }
        }
        Ok((before, rest, after))
    }
}
