//! One atomic access, on its way through the passes and at the end of it.
//!
//! It travels as a call that borrows the location, so that each pass sees what it reads and writes.

use crate::body::Translator;
use crate::json::{Json, node};
use crate::nest::places::root;
use crate::tokens::{anchor, generated, plain_name, variable};
use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::{Expr, Ident, parse_quote, parse_quote_spanned};

const READ: &str = "__acc_atomic_read";
const WRITE: &str = "__acc_atomic_write";
/// The name of a variant of `acc`'s `Hardware` follows it.
const UPDATE: &str = "__acc_atomic_update";

/// How an update's new value follows from the old one and the operand. It is the user's own
/// expression, so it means on every device what rustc takes it to mean.
pub(super) struct Step {
    pub(super) value: Expr,
    /// Whether `value` is `old op= operand`.
    pub(super) assigns: bool,
    /// The operator, if the host has an instruction for it on integers.
    pub(super) hardware: Option<&'static str>,
}

impl Step {
    pub(super) const OLD: &str = "__acc_old";
    pub(super) const OPERAND: &str = "__acc_operand";

    pub(super) fn replace() -> Self {
        let value = variable(Ident::new(Self::OPERAND, Span::mixed_site()));
        Self { value, assigns: false, hardware: None }
    }

    fn closure(&self) -> Expr {
        let [old, operand] =
            [Self::OLD, Self::OPERAND].map(|name| Ident::new(name, Span::mixed_site()));
        let value = &self.value;
        match self.assigns {
            true => parse_quote!(|mut #old, #operand| { #value; #old }),
            false => parse_quote!(|#old, #operand| #value),
        }
    }
}

fn call(name: &str, x: &Expr, exclusive: bool, others: Vec<Expr>) -> Expr {
    let at = generated(anchor(x));
    let (name, mutability) = (Ident::new(name, at), exclusive.then(|| quote_spanned!(at=> mut)));
    let mut call: syn::ExprCall = parse_quote_spanned!(at=> #name(&#mutability place));
    if let Expr::Reference(borrow) = &mut call.args[0] {
        *borrow.expr = x.clone();
    }
    call.args.extend(others);
    Expr::Call(call)
}

pub(super) fn read(x: &Expr) -> Expr {
    call(READ, x, false, Vec::new())
}

pub(super) fn write(x: &Expr, e: &Expr) -> Expr {
    call(WRITE, x, true, vec![e.clone()])
}

/// Its value is a pair: that of `x` before, and after.
pub(super) fn update(x: &Expr, e: &Expr, step: &Step) -> Expr {
    let name = format!("{UPDATE}{}", step.hardware.unwrap_or("None"));
    call(&name, x, true, vec![e.clone(), step.closure()])
}

/// The parts of a marker. The operand is computed first, as the right side of an assignment is.
pub(crate) struct Access<'e> {
    name: Ident,
    place: &'e mut Expr,
    operand: Option<&'e mut Expr>,
    step: Option<&'e mut Expr>,
}

impl<'e> Access<'e> {
    pub(crate) fn of(expr: &'e mut Expr) -> Option<Self> {
        let Expr::Call(call) = expr else { return None };
        let name = plain_name(&call.func)?.clone();
        let mut args =
            name.to_string().starts_with("__acc_atomic_").then(|| call.args.iter_mut())?;
        let Expr::Reference(borrow) = args.next()? else { return None };
        Some(Self { name, place: &mut borrow.expr, operand: args.next(), step: args.next() })
    }

    /// The syntax of `expr` if it is a marker, which then becomes its witness.
    pub(crate) fn translate(
        translator: &mut Translator<'_>,
        expr: &'e mut Expr,
    ) -> Option<syn::Result<Json>> {
        let Access { name, place, mut operand, mut step } = Access::of(expr)?;
        let mut syntax = || {
            let operand = operand.as_deref_mut().map(|operand| translator.expr(operand));
            let place = translator.expr(place)?;
            let step = step.as_deref_mut().map(|step| translator.expr(step));
            Ok(node!(Atomic: place, operand.transpose()?, step.transpose()?))
        };
        let (syntax, at) = (syntax(), name.span());
        let (_, slot) = translator.slot(at, "atomic");
        *expr = Expr::Verbatim(match (operand, step) {
            (None, _) => quote_spanned!(at=> #slot.is(#place)),
            (Some(operand), None) => quote_spanned!(at=> (#place = #slot.is(#operand))),
            (Some(operand), Some(step)) => {
                quote_spanned!(at=> #slot.update(#operand, &#place, #step))
            }
        });
        Some(syntax)
    }

    /// The code for the host's copy of a loop, in which the captures have become opaque tokens.
    pub(crate) fn on_host(self) -> Expr {
        let Self { name, place, operand, step } = self;
        let (at, is_shared) = (name.span(), matches!(root(place), Expr::Verbatim(_)));
        let place = if matches!(place, Expr::Unary(_)) { quote!((#place)) } else { quote!(#place) };
        Expr::Verbatim(match (operand, step, is_shared) {
            (None, _, true) => quote_spanned!(at=> __acc::atomic::read(&raw const #place)),
            (None, _, false) => place,
            (Some(e), None, true) => quote_spanned!(at=> __acc::atomic::write(#e, &raw mut #place)),
            (Some(e), None, false) => quote_spanned!(at=> (#place = #e)),
            (Some(e), Some(step), true) => {
                let hardware = Ident::new(&name.to_string()[UPDATE.len()..], at);
                quote_spanned!(at=> __acc::atomic::update(#e, &raw mut #place, __acc::atomic::Hardware::#hardware, #step))
            }
            (Some(e), Some(step), false) => {
                quote_spanned!(at=> __acc::atomic::update_own(#e, &mut #place, #step))
            }
        })
    }
}
