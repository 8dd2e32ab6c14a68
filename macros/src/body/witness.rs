//! The state of one translation: the witness's slots, and the unit that describes them.

use super::Names;
use super::decoys::{self, Decoy};
use crate::json::Json;
use crate::tokens::{generated, numbered};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::{BTreeMap, BTreeSet};
use syn::{Expr, Ident, Lifetime};

/// The parts of a body that stand for something outside it. A routine has none.
pub(crate) trait Outside {
    /// The syntax of `expr` if it is such a part, which then becomes its witness.
    fn translate(
        &self,
        translator: &mut Translator<'_>,
        expr: &mut Expr,
    ) -> Option<syn::Result<Json>>;

    /// Hears of a method call, not yet translated, and of the slot that will know its receiver's mode.
    fn note_receiver(&self, call: &syn::ExprMethodCall, slot: &Ident);
}

/// Turns a body into its witness, in place, and returns its syntax tree.
pub(crate) struct Translator<'a> {
    pub(super) names: &'a Names,
    pub(super) outside: Option<&'a dyn Outside>,
    /// An expression of type `fn() -> Fact` for each slot.
    facts: Vec<TokenStream>,
    /// A token on each line where a panic can start.
    lines: BTreeMap<usize, Span>,
    /// The loops and labelled blocks around this point: label, number, and whether it is a loop.
    pub(super) targets: Vec<(Option<Lifetime>, usize, bool)>,
    pub(super) target_count: usize,
    /// The innermost parallel loop, which `break` may not leave.
    pub(super) unbreakable: usize,
    /// The reductions of the nested loops around this point: each one's number, and its variable.
    pub(super) totals: Vec<(usize, Expr)>,
    /// Whether `return` has somewhere to go.
    pub(super) may_return: bool,
    /// The closures around this point.
    pub(super) closures: usize,
    /// Variables known to be integers.
    pub(super) integers: BTreeSet<usize>,
    /// The variables mentioned so far, in order, and how many have been bound.
    pub(super) mentions: Vec<usize>,
    pub(super) bound: usize,
    /// Each method call so far on part of a variable: the variable, and the call's slot.
    pub(super) receivers: Vec<(usize, usize)>,
    /// Constants in the patterns of the current statement.
    pub(super) pattern_items: Vec<TokenStream>,
    pub(super) calls_methods: bool,
    pub(super) decoys: Vec<Decoy>,
}

impl<'a> Translator<'a> {
    pub(crate) fn for_routine(names: &'a Names) -> Self {
        Self {
            names,
            outside: None,
            facts: Vec::new(),
            lines: BTreeMap::new(),
            targets: Vec::new(),
            target_count: 1,
            unbreakable: 0,
            totals: Vec::new(),
            may_return: true,
            closures: 0,
            integers: BTreeSet::new(),
            mentions: Vec::new(),
            bound: 0,
            receivers: Vec::new(),
            pattern_items: Vec::new(),
            calls_methods: false,
            decoys: Vec::new(),
        }
    }

    /// `label` is that of the innermost parallel loop, which is target 0.
    pub(crate) fn for_loop(
        names: &'a Names,
        outside: &'a dyn Outside,
        label: Option<Lifetime>,
    ) -> Self {
        Self {
            outside: Some(outside),
            targets: vec![(label, 0, true)],
            may_return: false,
            ..Self::for_routine(names)
        }
    }

    /// Lets `break` end the construct's own loop, which runs in order.
    pub(crate) fn allow_break(&mut self) {
        self.unbreakable = usize::MAX;
    }

    /// A new slot, whose fact `ask` gives: its position, and its variable.
    pub(super) fn slot_with(
        &mut self,
        at: Span,
        ask: impl FnOnce(&Ident) -> TokenStream,
    ) -> (usize, Ident) {
        let mut slot = numbered("slot", self.facts.len());
        slot.set_span(generated(at));
        self.facts.push(ask(&slot));
        (self.facts.len() - 1, slot)
    }

    /// A new slot, whose fact the method `ask` gives.
    pub(crate) fn slot(&mut self, at: Span, ask: &str) -> (usize, Ident) {
        let ask = Ident::new(ask, generated(at));
        self.slot_with(at, |slot| quote_spanned!(generated(at)=> #slot.#ask()))
    }

    /// A slot that holds its fact without help from inference.
    pub(super) fn known(&mut self, fact: TokenStream) -> usize {
        self.slot_with(Span::call_site(), |slot| quote!(__acc::Slot::<()>::known(#slot, #fact))).0
    }

    /// Replaces a constant with its witness, and gives its slot.
    pub(crate) fn item(&mut self, expr: &mut Expr) -> usize {
        let at = crate::tokens::anchor(expr);
        let (position, slot) =
            self.slot_with(at, |slot| quote!((&&&&__acc::Probe(#slot)).constant()));
        *expr = Expr::Verbatim(quote_spanned!(generated(at)=> (*#slot.item(|see| see(&#expr)))));
        position
    }

    /// The line of a token at which a panic can start.
    pub(crate) fn fault_line(&mut self, at: Span) -> usize {
        let line = at.unwrap().line();
        self.lines.entry(line).or_insert(at);
        line
    }

    /// Declares the slots, and runs the type checker over `witness`.
    pub(crate) fn witness(&self, witness: TokenStream) -> TokenStream {
        let slots = (0..self.facts.len()).map(|position| numbered("slot", position));
        let fresh = self.facts.iter().map(|_| quote!(__acc::Slot::NEW));
        let twins = self.calls_methods.then(|| {
            quote!(
                use __acc::twins::*;
            )
        });
        let (doubtful, probes) = (&self.names.doubtful, decoys::probes(&self.decoys));
        let receivers = self.decoys.iter().map(Decoy::receiver);
        let fresh_receivers = self.decoys.iter().map(|_| quote!(__acc::Slot::NEW));
        // One tuple, because thousands of separate `let`s overflow rustc's stack.
        quote! {
            let (#(#slots,)*) = (#(#fresh,)*);
            if false {
                #twins
                __acc::dead();
                let (#(#receivers,)*) = (#(#fresh_receivers,)*);
                #witness;
                #probes
                #({ let #doubtful @ () = (); })*
            }
        }
    }

    /// An expression, after the witness, that makes the `Unit`.
    pub(crate) fn unit(&self, syntax: &Json) -> TokenStream {
        let (syntax, facts) = (&syntax.0, &self.facts);
        let message = Ident::new("message", Span::mixed_site());
        let arms = self.lines.iter().map(|(&line, &at)| {
            let line = line as u32;
            let raise = quote_spanned!(self.names.as_users(at)=> __acc::raise(#message));
            quote!(#line => #raise,)
        });
        quote!({
            use __acc::probes::*;
            fn __acc_raise(line: u32, #message: &str) -> ! {
                match line { #(#arms)* _ => __acc::raise(#message) }
            }
            __acc::Unit::new(
                #syntax,
                ::core::file!(),
                ::core::cfg!(debug_assertions),
                __acc_raise,
                &[#(#facts),*],
            )
        })
    }
}
