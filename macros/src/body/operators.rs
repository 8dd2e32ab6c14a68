//! Operators and indexing. Each gets a slot that finds its impl, unless it is plainly a number's.

use super::Translator;
use super::expr::signed_literal;
use crate::json::{Json, node};
use crate::tokens::{generated, method_code, plain_name, refuse, unparenthesised};
use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprIndex, ExprLit, ExprUnary, Ident, Lit, UnOp};

impl Translator<'_> {
    /// Whether `expr` is plainly an integer. An operator beside one gets no slot, which keeps
    /// index arithmetic cheap to compile; if it is the user's after all, the values will tell.
    pub(super) fn is_integer(&self, expr: &Expr) -> bool {
        match unparenthesised(expr) {
            Expr::Lit(ExprLit { lit: Lit::Int(int), .. }) => !int.suffix().starts_with('f'),
            Expr::Binary(binary) => self.is_integer(&binary.left) || self.is_integer(&binary.right),
            other => plain_name(other)
                .and_then(|name| self.names.local(name))
                .is_some_and(|local| self.integers.contains(&local)),
        }
    }

    fn operator(&mut self, at: Span, method: &str) -> (usize, Ident) {
        let code = method_code(method);
        self.slot_with(at, |slot| quote!(__acc::Method::<#code, _>(#slot).operator()))
    }

    /// An index gets slots only where it is unlikely to be a slice's: on `self`, or with several parts.
    pub(super) fn index(&mut self, index: &mut ExprIndex, at: Span) -> syn::Result<Json> {
        let is_users = matches!(*index.index, Expr::Tuple(_) | Expr::Array(_))
            || plain_name(&index.expr).is_some_and(|name| name.to_string().ends_with("_self"));
        let (base, position) = (self.expr(&mut index.expr)?, self.expr(&mut index.index)?);
        let slots = is_users.then(|| {
            let ((shared, slot), code) = (self.operator(at, "index"), method_code("index_mut"));
            let (at, base, position) = (generated(at), &index.expr, &index.index);
            (*index.expr, *index.index) = (
                Expr::Verbatim(quote_spanned!(at=> (*#slot.left_at(&(#base))))),
                Expr::Verbatim(quote_spanned!(at=> #slot.right(#position))),
            );
            vec![shared, self.known(quote!(__acc::Method::<#code, _>(#slot).operator()))]
        });
        Ok(node!(Index: base, position, slots))
    }

    pub(super) fn unary(
        &mut self,
        unary: &mut ExprUnary,
        at: Span,
        cast: Option<usize>,
    ) -> syn::Result<Json> {
        let is_neg = matches!(unary.op, UnOp::Neg(_));
        let plain =
            self.is_integer(&unary.expr) || signed_literal(unparenthesised(&unary.expr)).is_some();
        let is_block =
            matches!(unparenthesised(&unary.expr), Expr::Block(_) | Expr::If(_) | Expr::Match(_));
        let operand = self.expr_cast_to(&mut unary.expr, cast)?;
        let slot = (!plain).then(|| {
            let ((position, slot), operand) =
                (self.operator(at, if is_neg { "neg" } else { "not" }), &unary.expr);
            // rustc would demand the result's expected type of a call's argument, and so
            // refuse `-&x`. The tuple hides that type, unless the user's own code sees it.
            *unary.expr = Expr::Verbatim(match is_block {
                true => quote_spanned!(generated(at)=> #slot.only(#operand)),
                false => quote_spanned!(generated(at)=> (#slot.only(#operand),).0),
            });
            position
        });
        Ok(if is_neg { node!(Neg: operand, slot) } else { node!(Not: operand, slot) })
    }

    pub(super) fn binary(&mut self, binary: &mut ExprBinary) -> syn::Result<Json> {
        let plain = self.is_integer(&binary.left) || self.is_integer(&binary.right);
        let (a, b) = (self.expr(&mut binary.left)?, self.expr(&mut binary.right)?);
        let (op, assigns) = match binary.op {
            BinOp::And(_) => return Ok(node!(And: a, b)),
            BinOp::Or(_) => return Ok(node!(Or: a, b)),
            ref op => operator_name(op).ok_or_else(|| {
                refuse(op, "this operator is not supported in device code", "use a routine")
            })?,
        };
        let slot = (!plain).then(|| {
            let (at, left, right) = (generated(binary.op.span()), &binary.left, &binary.right);
            let (position, slot) =
                self.operator(at, &(op.to_lowercase() + if assigns { "_assign" } else { "" }));
            let compares = op.len() == 2;
            let left = if assigns || compares {
                quote_spanned!(at=> (*#slot.left_at(&(#left))))
            } else {
                quote_spanned!(at=> #slot.left(#left))
            };
            let right = if compares {
                quote_spanned!(at=> (*#slot.right_at(&(#right))))
            } else {
                quote_spanned!(at=> #slot.right(#right))
            };
            (*binary.left, *binary.right) = (Expr::Verbatim(left), Expr::Verbatim(right));
            position
        });
        Ok(if assigns { node!(Compound: op, a, b, slot) } else { node!(Binary: op, a, b, slot) })
    }
}

/// The operator's name in the syntax tree, and whether it assigns.
pub(crate) fn operator_name(op: &BinOp) -> Option<(&'static str, bool)> {
    macro_rules! names {
        ($($plain:ident $($assigning:ident)?,)*) => {
            match op {
                $(BinOp::$plain(_) => Some((stringify!($plain), false)), $(BinOp::$assigning(_) => Some((stringify!($plain), true)),)?)*
                _ => None,
            }
        };
    }
    names! {
        Add AddAssign, Sub SubAssign, Mul MulAssign, Div DivAssign, Rem RemAssign,
        BitAnd BitAndAssign, BitOr BitOrAssign, BitXor BitXorAssign, Shl ShlAssign, Shr ShrAssign,
        Eq, Ne, Lt, Le, Gt, Ge,
    }
}
