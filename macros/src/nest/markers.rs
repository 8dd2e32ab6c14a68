//! What stands for a reduction's variable and its updates between passes, and the code for those.

use crate::body::Translator;
use crate::json::{Json, array, node};
use crate::tokens::{generated, number_of, numbered, plain_name, variable};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprCall, Ident, Lit, parse_quote_spanned};

const SAME_ELEMENT: &str = "__acc_same_element";

/// A worker's copy of a reduction variable, or of one element.
#[derive(Clone)]
pub(crate) struct Total {
    pub(crate) reduction: usize,
    pub(crate) indices: Vec<Expr>,
    /// A token of the user's, which a panic of an index names.
    pub(super) at: Span,
}

impl Total {
    pub(super) fn marker(&self) -> Expr {
        let mut name = numbered("total", self.reduction);
        if self.indices.is_empty() {
            return variable(name);
        }
        name.set_span(generated(self.at));
        let func = Box::new(variable(name));
        let (paren_token, args) =
            (syn::token::Paren(self.at), self.indices.iter().cloned().collect());
        Expr::Call(ExprCall { attrs: Vec::new(), func, paren_token, args })
    }

    pub(crate) fn from_marker(expr: &Expr) -> Option<Self> {
        let (name, indices, at) = match expr {
            Expr::Call(call) => (&*call.func, &call.args, call.paren_token.span.join()),
            name => (name, &Default::default(), Span::call_site()),
        };
        Some(Self {
            reduction: number_of("total", name)?,
            indices: indices.iter().cloned().collect(),
            at,
        })
    }

    /// The same number in the user's own variable.
    pub(crate) fn within(&self, variable: &Expr) -> Expr {
        let indices = &self.indices;
        Expr::Verbatim(quote_spanned!(self.at=> (#variable) #([#indices])*))
    }

    pub(crate) fn to_code(&self) -> Expr {
        let total = variable(numbered("total", self.reduction));
        if self.indices.is_empty() {
            Expr::Verbatim(quote!(#total.value))
        } else {
            self.within(&total)
        }
    }
}

/// One term or factor. Partial sums must wrap where the user's operator would panic, so it goes
/// through the accumulator's own method.
pub(crate) struct Term {
    pub(crate) total: Total,
    /// `Add`, `Sub` or `Mul`.
    pub(crate) op: String,
    /// Whether the user wrote `+=`, and so has that operator and perhaps no `+`.
    pub(super) assigning: bool,
    pub(crate) operand: Expr,
}

impl Term {
    pub(super) fn marker(&self, at: Span) -> Expr {
        let Self { total: Total { reduction, indices, at: paren }, op, assigning, operand } = self;
        let mut marker = numbered("term", *reduction);
        marker.set_span(generated(at));
        parse_quote_spanned!(*paren=> #marker(#op, #assigning, #operand #(, #indices)*))
    }

    pub(crate) fn from_marker(expr: &Expr) -> Option<Self> {
        let Expr::Call(call) = expr else { return None };
        let reduction = number_of("term", &call.func)?;
        let literal = |position: usize| {
            if let Expr::Lit(literal) = &call.args[position] { Some(&literal.lit) } else { None }
        };
        let (Lit::Str(op), Lit::Bool(assigning)) = (literal(0)?, literal(1)?) else { return None };
        let indices = call.args.iter().skip(3).cloned().collect();
        Some(Self {
            total: Total { reduction, indices, at: call.paren_token.span.join() },
            op: op.value(),
            assigning: assigning.value,
            operand: call.args[2].clone(),
        })
    }

    /// The user's operator applied to the variable itself, for a witness.
    pub(crate) fn applied_to(&self, variable: &Expr) -> Expr {
        let (variable, operand) = (self.total.within(variable), &self.operand);
        Expr::Verbatim(match (self.op.as_str(), self.assigning) {
            ("Mul", true) => quote!((#variable *= #operand)),
            ("Sub", true) => quote!((#variable -= #operand)),
            (_, true) => quote!((#variable += #operand)),
            ("Mul", false) => quote!((#variable = #variable * (#operand))),
            ("Sub", false) => quote!((#variable = #variable - (#operand))),
            (_, false) => quote!((#variable = #variable + (#operand))),
        })
    }

    /// The user's operator, applied to the neutral element, turns any operand into the total's type.
    pub(crate) fn to_code(&self) -> Expr {
        let (total, operand, span) =
            (numbered("total", self.total.reduction), &self.operand, Span::mixed_site());
        let method = Ident::new(&format!("{}_term", self.op.to_lowercase()), span);
        let term = match (self.op == "Mul", self.assigning) {
            (true, true) => {
                quote_spanned!(span=> { let mut term = #total.one(); term *= #operand; term })
            }
            (false, true) => {
                quote_spanned!(span=> { let mut term = #total.zero(); term += #operand; term })
            }
            (true, false) => quote!(#total.one() * (#operand)),
            (false, false) => quote!(#total.zero() + (#operand)),
        };
        let (element, checked) = (self.total.to_code(), quote!(::core::cfg!(debug_assertions)));
        let fold = match self.total.indices.is_empty() {
            true => quote_spanned!(span=> #total.#method(term, #checked)),
            false => quote_spanned! {span=>
                let element = ::core::ptr::from_ref(&#element);
                #total.fold(element, __acc::Total::#method, term, #checked)
            },
        };
        Expr::Verbatim(quote_spanned!(span=> ({ let term = #term; #fold })))
    }
}

impl Translator<'_> {
    /// Turns the indices into their witnesses, and gives the syntax tree.
    pub(crate) fn total(&mut self, total: &mut Total) -> syn::Result<Json> {
        Ok(node!(Accumulator: self.position(total)?))
    }

    /// As `total`, with the operand too.
    pub(crate) fn term(&mut self, term: &mut Term) -> syn::Result<Json> {
        Ok(
            node!(Accumulate: self.position(&mut term.total)?, term.op, self.expr(&mut term.operand)?),
        )
    }

    fn position(&mut self, total: &mut Total) -> syn::Result<Json> {
        let indices = total.indices.iter_mut().map(|index| self.expr(index));
        Ok(array(&[&total.reduction, &indices.collect::<syn::Result<Vec<_>>>()?]))
    }
}

/// The marker for the length of the array that a reduction is into.
pub(super) fn length(reduction: usize) -> Expr {
    variable(numbered("length", reduction))
}

pub(crate) fn length_of(expr: &Expr) -> Option<usize> {
    number_of("length", expr)
}

pub(super) fn length_code(reduction: usize) -> TokenStream {
    let total = numbered("total", reduction);
    quote!(#total.len())
}

/// The marker around an update that names its element more than once.
pub(super) fn same_element(update: &Expr, at: Span) -> Expr {
    let marker = Ident::new(SAME_ELEMENT, generated(at));
    parse_quote_spanned!(generated(at)=> { #marker(#update) })
}

/// Replaces that marker with the update in it.
pub(crate) fn unwrap_same_element(expr: &mut Expr) -> bool {
    let Expr::Call(call) = expr else { return false };
    let is_marker = plain_name(&call.func).is_some_and(|name| name == SAME_ELEMENT);
    if is_marker {
        *expr = std::mem::replace(&mut call.args[0], Expr::PLACEHOLDER);
    }
    is_marker
}
