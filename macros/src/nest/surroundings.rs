//! What lies outside a loop's body: its markers in the witness, and the borrows of its captures.

use super::captures::Capture;
use super::early::Early;
use super::markers::{self, Term, Total};
use super::places::{Usage, chain, root};
use super::{independent, private, receivers};
use crate::body::{Outside, Translator};
use crate::json::{Json, node};
use crate::tokens::{anchor, generated, number_of, numbered};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use std::cell::RefCell;
use syn::{Expr, ExprMethodCall, Ident};

/// What the markers in a loop's body stand for.
pub(super) struct Surroundings<'a> {
    captures: &'a [Capture],
    /// The capture and the slot of each method call on an element.
    receivers: RefCell<Vec<(usize, Ident)>>,
    /// Those on a whole capture that may assign it.
    calls: RefCell<Vec<(usize, receivers::Call)>>,
}

impl Outside for Surroundings<'_> {
    fn translate(
        &self,
        translator: &mut Translator<'_>,
        expr: &mut Expr,
    ) -> Option<syn::Result<Json>> {
        if let Some(marked) = independent::translate(translator, expr) {
            return Some(marked);
        }
        if let Some(number) = number_of("capture", expr) {
            *expr = self.captures[number].value.clone();
            let may_be_item = self.captures[number].may_be_item();
            return Some(Ok(if may_be_item {
                node!(Item: translator.item(expr), number)
            } else {
                node!(Capture: number)
            }));
        }
        if let Some(number) = private::restarted(expr) {
            *expr = Expr::Verbatim(quote!(()));
            let first = self.captures[number].privacy.is_some_and(|privacy| privacy.first);
            return Some(Ok(node!(Restart: number, first)));
        }
        if let Some(number) = markers::length_of(expr) {
            *expr = Expr::Verbatim(markers::length_code(number));
            return Some(Ok(node!(ReducedLen: number)));
        }
        if let Some(mut total) = Total::from_marker(expr) {
            let syntax = translator.total(&mut total);
            *expr = total.to_code();
            return Some(syntax);
        }
        if let Some(variable) = crate::kernels::exported(expr) {
            *expr = variable.clone();
            return Some(
                translator.expr(expr).map(|value| node!(Block: crate::json::array(&[]), value)),
            );
        }
        let mut term = Term::from_marker(expr)?;
        let syntax = translator.term(&mut term);
        *expr = term.to_code();
        Some(syntax)
    }

    fn note_receiver(&self, call: &ExprMethodCall, slot: &Ident) {
        if let Some(number) = number_of("capture", root(&call.receiver)) {
            let call = receivers::Call::new(call, slot, &self.captures[number]);
            self.calls.borrow_mut().extend(call.map(|call| (number, call)));
        }
        let first_step = chain(&call.receiver)
            .filter(|step| matches!(step, Expr::Field(_) | Expr::Index(_)))
            .last();
        if let (Some(number), Some(Expr::Index(_))) =
            (number_of("capture", root(&call.receiver)), first_step)
            && Usage::of_receiver(&call.method) == Usage::Method
        {
            self.receivers.borrow_mut().push((number, slot.clone()));
        }
    }
}

impl<'a> Surroundings<'a> {
    pub(super) fn new(captures: &'a [Capture]) -> Self {
        Self { captures, receivers: RefCell::default(), calls: RefCell::default() }
    }

    /// Takes each capture's address, through `&mut` if the body may write it.
    pub(super) fn inputs(&self, early: &Early) -> Vec<TokenStream> {
        let receivers = self.receivers.borrow();
        let input = |(number, capture): (usize, &Capture)| {
            let (input, value, at) =
                (numbered("input", number), &capture.value, generated(anchor(&capture.value)));
            let modes: Vec<_> =
                receivers.iter().filter(|call| call.0 == number).map(|call| &call.1).collect();
            let lent = if let Some(pointer) = early.pointer(number) {
                Some(quote_spanned!(at=> .lent_if(::core::option::Option::Some(#pointer))))
            } else if capture.written {
                Some(quote_spanned!(at=> .lent(#value.__acc_reborrow())))
            } else {
                let calls = self.calls.borrow();
                let calls = calls.iter().filter(|call| call.0 == number).map(|call| &call.1);
                receivers::lend(value, &calls.collect::<Vec<_>>(), &modes)
            };
            // Only a field can be reached through a `DerefMut` of the user's.
            let again = lent
                .as_ref()
                .filter(|_| !capture.place.fields.is_empty())
                .map(|_| quote_spanned!(at=> let #input = #input.again(&raw const #value);));
            let (code, again) = match capture.is_pointer() {
                true => {
                    (quote_spanned!(at=> let #input = __acc::Input::new(&#value) #lent;), again)
                }
                false => (quote_spanned!(at=> let #input = &#value;), None),
            };
            [(lent.is_none(), code), (true, again.unwrap_or_default())]
        };
        // A user's `DerefMut` may move what the others are to read, as `Rc::make_mut` does.
        let mut inputs: Vec<_> = self.captures.iter().enumerate().flat_map(input).collect();
        inputs.sort_by_key(|&(is_only_read, _)| is_only_read);
        inputs.into_iter().map(|(_, code)| code).collect()
    }
}
