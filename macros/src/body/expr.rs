//! Expressions that compute values, as syntax trees and witnesses.

use super::pattern::decimal;
use super::{Output, Translator};
use crate::json::{Json, array, node};
use crate::tokens::{
    anchor, generated, is_capitalised, last_name, member_name, plain_name, refuse, unparenthesised,
};
use proc_macro2::Span;
use quote::quote_spanned;
use syn::{Expr, Lit, RangeLimits, UnOp};

impl Translator<'_> {
    pub(crate) fn expr(&mut self, expr: &mut Expr) -> syn::Result<Json> {
        self.expr_cast_to(expr, None)
    }

    /// `cast` is the slot of the cast that `expr` is the operand of, directly or through signs and
    /// the ends of blocks. rustc types a literal there from the cast, and would not if the witness
    /// wrapped it.
    pub(super) fn expr_cast_to(
        &mut self,
        expr: &mut Expr,
        cast: Option<usize>,
    ) -> syn::Result<Json> {
        if let Expr::Paren(paren) = expr {
            return self.expr_cast_to(&mut paren.expr, cast);
        }
        let at = anchor(expr);
        let may_fault = matches!(
            expr,
            Expr::Binary(_)
                | Expr::Unary(_)
                | Expr::Index(_)
                | Expr::Call(_)
                | Expr::MethodCall(_)
                | Expr::ForLoop(_)
        );
        let line = if may_fault { self.fault_line(at) } else { at.unwrap().line() };
        let marked = self
            .cache(expr)
            .or_else(|| self.nested(expr))
            .or_else(|| self.outside?.translate(self, expr));
        let kind = match marked {
            Some(kind) => kind?,
            None => self.kind(expr, at, cast)?,
        };
        Ok(array(&[&line, &kind]))
    }

    pub(super) fn exprs<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e mut Expr>,
    ) -> syn::Result<Vec<Json>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// An expression that rustc coerces to a type which lowering cannot see. Only a borrow gets a
    /// slot for that type: `&x` is how a reference too many gets written.
    pub(super) fn coercible(&mut self, expr: &mut Expr) -> syn::Result<Json> {
        let (is_borrow, at) = (matches!(unparenthesised(expr), Expr::Reference(_)), anchor(expr));
        let value = self.expr(expr)?;
        Ok(if is_borrow {
            array(&[&0, &node!(CoerceTo: value, self.noted(expr, at, "ty"))])
        } else {
            value
        })
    }

    pub(super) fn coercibles<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e mut Expr>,
    ) -> syn::Result<Vec<Json>> {
        exprs.into_iter().map(|expr| self.coercible(expr)).collect()
    }

    pub(super) fn optional(&mut self, expr: &mut Option<Box<Expr>>) -> syn::Result<Option<Json>> {
        expr.as_mut().map(|expr| self.expr(expr)).transpose()
    }

    /// Passes `expr` through a new slot that is asked for the fact `ask`.
    pub(super) fn noted(&mut self, expr: &mut Expr, at: Span, ask: &str) -> usize {
        let (position, slot) = self.slot(at, ask);
        *expr = Expr::Verbatim(quote_spanned!(generated(at)=> #slot.is(#expr)));
        position
    }

    fn kind(&mut self, expr: &mut Expr, at: Span, cast: Option<usize>) -> syn::Result<Json> {
        if let Some(access) = crate::atomic::Access::translate(self, expr) {
            return access;
        }
        if let Some(output) = Output::from_marker(expr) {
            return self.output(output, expr);
        }
        if let Some((sign, literal)) = signed_literal(expr) {
            return self.literal(sign, &literal.clone(), expr, cast);
        }
        if self.is_item(expr) {
            return Ok(node!(Item: self.item(expr), None::<usize>));
        }
        Ok(match expr {
            Expr::Path(path) => match path.path.get_ident().and_then(|name| self.names.local(name))
            {
                Some(local) => {
                    self.mentions.push(local);
                    node!(Local: local)
                }
                None if last_name(&path.path) == "None" => {
                    node!(Construct: self.noted(expr, at, "adt"), "None", array(&[]), None::<bool>)
                }
                None => self.function_value(expr, at),
            },
            Expr::Tuple(tuple) => node!(Tuple: self.coercibles(&mut tuple.elems)?),
            Expr::Array(elements) => node!(Array: self.coercibles(&mut elements.elems)?),
            Expr::Repeat(repeat) => {
                node!(Repeat: self.expr(&mut repeat.expr)?, self.noted(expr, at, "array"))
            }
            Expr::Struct(record) => {
                let fields = record.fields.iter_mut().map(|field| {
                    Ok(array(&[&member_name(&field.member), &self.coercible(&mut field.expr)?]))
                });
                let fields = fields.collect::<syn::Result<Vec<_>>>()?;
                let (name, base) = (last_name(&record.path), self.optional(&mut record.rest)?);
                node!(Construct: self.noted(expr, at, "adt"), name, fields, base)
            }
            Expr::Range(range) => {
                node!(Range: self.optional(&mut range.start)?, self.optional(&mut range.end)?, matches!(range.limits, RangeLimits::Closed(_)))
            }
            Expr::Field(field) => {
                node!(Field: self.expr(&mut field.base)?, member_name(&field.member))
            }
            Expr::Index(index) => self.index(index, at)?,
            Expr::Reference(borrow) => {
                node!(Borrow: borrow.mutability.is_some(), self.expr(&mut borrow.expr)?)
            }
            Expr::Assign(assign) => {
                node!(Assign: self.expr(&mut assign.left)?, self.expr(&mut assign.right)?)
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                node!(Deref: self.expr(&mut unary.expr)?)
            }
            Expr::Unary(unary) => self.unary(unary, at, cast)?,
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Cast(conversion) => {
                let (position, slot) = self.slot(at, "ty");
                let operand = self.expr_cast_to(&mut conversion.expr, Some(position))?;
                *expr = Expr::Verbatim(quote_spanned!(generated(at)=> #slot.is(#expr)));
                node!(Cast: operand, node!(Inferred: position))
            }
            Expr::Call(_) => self.call(expr, at)?,
            Expr::MethodCall(_) => self.method_call(expr, at)?,
            _ => self.control(expr, at, cast)?,
        })
    }

    /// Whether `expr` is a constant or a static, or a field of one.
    fn is_item(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Const(_) | Expr::Macro(_) => true,
            Expr::Field(field) => self.is_item(&field.base),
            Expr::Path(path) => {
                let (name, ident) = (last_name(&path.path), plain_name(expr));
                let is_local = ident.is_some_and(|name| self.names.local(name).is_some());
                !is_local && name != "None" && is_capitalised(&name)
            }
            _ => false,
        }
    }

    fn literal(
        &mut self,
        sign: &str,
        literal: &Lit,
        expr: &mut Expr,
        cast: Option<usize>,
    ) -> syn::Result<Json> {
        let ty = match (literal, cast) {
            (Lit::Bool(flag), _) => return Ok(node!(Bool: flag.value)),
            (Lit::Char(c), _) => return Ok(node!(Char: c.value().to_string())),
            (Lit::Str(text), _) => return Ok(node!(Text: text.value())),
            (Lit::Byte(_), _) => node!(Suffix: "u8"),
            (Lit::Int(_) | Lit::Float(_), _) if !literal.suffix().is_empty() => {
                node!(Suffix: literal.suffix())
            }
            (Lit::Int(_), Some(cast)) => node!(IntegerCastTo: cast),
            (Lit::Float(_), Some(cast)) => node!(FloatCastTo: cast),
            (Lit::Int(_) | Lit::Float(_), None) => {
                node!(Inferred: self.noted(expr, literal.span(), "ty"))
            }
            _ => {
                return Err(refuse(
                    literal,
                    "this literal is not supported in device code",
                    "use an array of numbers",
                ));
            }
        };
        Ok(node!(Number: format!("{sign}{}", decimal(literal).unwrap_or_default()), ty))
    }

    fn output(&mut self, mut output: Output, expr: &mut Expr) -> syn::Result<Json> {
        let debug: Vec<_> =
            (0..output.args.len()).map(|position| output.is_debug(position)).collect();
        let args = self.exprs(&mut output.args)?;
        let args: Vec<_> =
            args.iter().zip(&debug).map(|(arg, debug)| array(&[arg, debug])).collect();
        let format = array(&[&self.known(output.formatter()), &args]);
        *expr = output.to_macro();
        Ok(if output.name == "panic" {
            node!(Panic: format)
        } else {
            node!(Print: format, output.name.starts_with('e'))
        })
    }
}

/// A literal with any minus sign: `-128` is one `i8`, though `128` is none.
pub(super) fn signed_literal(expr: &Expr) -> Option<(&'static str, &Lit)> {
    match expr {
        Expr::Lit(literal) => Some(("", &literal.lit)),
        Expr::Unary(unary)
            if matches!(unary.op, UnOp::Neg(_))
                && let Expr::Lit(literal) = unparenthesised(&unary.expr) =>
        {
            decimal(&literal.lit)
                .is_some_and(|digits| !digits.starts_with('-'))
                .then_some(("-", &literal.lit))
        }
        _ => None,
    }
}
