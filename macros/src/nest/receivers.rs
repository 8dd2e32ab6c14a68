//! Method calls on a whole capture, as in `s.advance()`, which may assign its fields.
//!
//! Writing them back needs `&mut s`, which does not compile if the method takes `&self` and `s` is
//! not `mut`. A closure borrows in whichever way its body needs, so the launch is lent that borrow.

use super::captures::Capture;
use super::places::{Usage, base_mut, is_indexed, root};
use crate::tokens::{anchor, generated, is_among, number_of, twin};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::visit::Visit;
use syn::{Expr, ExprMethodCall, Ident};

/// Built-in methods with type parameters that only their arguments decide, which the closure lacks.
const GENERIC_READERS: &str = "add and and_then binary_search_by binary_search_by_key bitand bitor bitxor contains \
    div eq filter ge get gt is_err_and is_none_or is_ok_and is_some_and le lt map map_err map_or map_or_else mul \
    ne ok_or ok_or_else or or_else partial_cmp partition_point rem sub then then_some then_with unwrap_or_else zip";
const GENERIC_WRITERS: &str = "copy_within fill_with get_mut get_or_insert_with sort_by sort_by_key \
    sort_unstable_by sort_unstable_by_key";
/// Methods that are common, and never take `&mut self`.
const READERS: &str = "chunks chunks_exact clone first iter last windows";

/// Whether calling it on a capture may need the capture mutably.
fn may_write(method: &Ident) -> bool {
    Usage::of_receiver(method) == Usage::Method
        && !is_among(method, GENERIC_READERS)
        && !is_among(method, READERS)
        && !crate::body::is_float_maths(&method.to_string())
}

/// Notes which captures have such a method called on them. Their markers are in `code`.
pub(super) fn mark_called(code: &Expr, captures: &mut [Capture]) {
    struct Calls<'a>(&'a mut [Capture]);

    impl Visit<'_> for Calls<'_> {
        fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
            if let Some(number) = number_of("capture", root(&call.receiver)) {
                let capture = &mut self.0[number];
                capture.called |= capture.assignable && is_on_whole(call);
            }
            syn::visit::visit_expr_method_call(self, call);
        }
    }

    Calls(captures).visit_expr(code);
}

fn is_on_whole(call: &ExprMethodCall) -> bool {
    !is_indexed(&call.receiver) && may_write(&call.method)
}

/// One call, on a capture or a field of it.
pub(super) struct Call {
    /// The twin's call with any arguments, passed through the slot.
    code: TokenStream,
    slot: Ident,
    is_known_writer: bool,
}

impl Call {
    /// `call` is not translated yet, and its receiver starts with the marker of `capture`.
    pub(super) fn new(call: &ExprMethodCall, slot: &Ident, capture: &Capture) -> Option<Self> {
        if !capture.called || !is_on_whole(call) {
            return None;
        }
        let mut receiver = (*call.receiver).clone();
        let mut root = &mut receiver;
        while !matches!(root, Expr::Path(_)) {
            root = base_mut(root)?;
        }
        *root = capture.value.clone();
        let (twin, types) = (twin(&call.method), &call.turbofish);
        let args = call.args.iter().map(|_| quote!(__acc::Slot::NEW.get()));
        let code = quote_spanned!(twin.span()=> #slot.call(#receiver.#twin #types(#(#args),*)););
        let is_known_writer = is_among(&call.method, GENERIC_WRITERS);
        Some(Self { code, slot: slot.clone(), is_known_writer })
    }
}

/// The method of `Input` that lends `value` if one of the calls needs that. `on_elements` are the
/// slots of the calls on its elements.
pub(super) fn lend(value: &Expr, calls: &[&Call], on_elements: &[&Ident]) -> Option<TokenStream> {
    let at = generated(anchor(value));
    if calls.iter().any(|call| call.is_known_writer) {
        return Some(quote_spanned!(at=> .lent(#value.__acc_reborrow())));
    }
    let slots: Vec<_> = calls.iter().map(|call| &call.slot).collect();
    if !on_elements.is_empty() {
        let slots = on_elements.iter().chain(&slots);
        return Some(quote_spanned!(at=> .lent_if(#value[#(#slots.mode())|*].address())));
    }
    let code = calls.iter().map(|call| &call.code);
    (!calls.is_empty()).then(|| {
        quote_spanned!(at=> .lent_if(unsafe {
            (#(#slots.mode())|*).borrow_of((#(#slots,)*), |(#(#slots,)*)| {
                use __acc::twins::*;
                __acc::dead();
                let whole = &#value;
                #(#code)*
            })
        }))
    })
}
