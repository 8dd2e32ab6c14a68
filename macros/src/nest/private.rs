//! `private` and `firstprivate` of variables from outside a construct.
//!
//! Markers at the top of a loop's body name them. Their uses in that body become captures of their
//! own, and each marker becomes a restart of those: the point where an iteration gets its copy.

use super::captures::{self, Capture};
use super::places::{Place, each_use, root};
use crate::body::{Body, Names};
use crate::clauses::Clauses;
use crate::tokens::{anchor, block_expr, generated, number_of, numbered, plain_name, variable};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprForLoop, Ident, Lit, PatIdent, Stmt, parse_quote_spanned};

const MARKER: &str = "__acc_private";

#[derive(Clone, Copy)]
pub(super) struct Privacy {
    pub(super) first: bool,
    /// Whether the body may write it, so that a host thread needs a copy.
    pub(super) copied: bool,
}

impl Clauses {
    /// Each private variable or field, and whether it is `firstprivate`. A sub-slice means the whole.
    pub(crate) fn privates(&self) -> impl Iterator<Item = (&Expr, bool)> {
        let private = self.private.iter().map(|value| (value, false));
        private.chain(self.firstprivate.iter().map(|value| (value, true))).map(|(value, first)| {
            (if let Expr::Index(part) = value { &*part.expr } else { value }, first)
        })
    }
}

/// The statement that makes `value` private to the rest of its block.
pub(crate) fn marker(value: &Expr, first: bool) -> Stmt {
    let at = generated(anchor(value));
    let marker = Ident::new(MARKER, at);
    parse_quote_spanned!(at=> #marker(#first, &#value);)
}

/// The place that `expr` makes private and whether by `firstprivate`, if it is the marker for that.
pub(crate) fn marked(expr: &Expr) -> Option<(Place, bool)> {
    let Expr::Call(call) = expr else { return None };
    plain_name(&call.func).filter(|name| *name == MARKER)?;
    let (Expr::Lit(first), Expr::Reference(value)) = (&call.args[0], &call.args[1]) else {
        return None;
    };
    Some((Place::of(&value.expr)?, matches!(&first.lit, Lit::Bool(first) if first.value)))
}

/// Reads what the clauses name, so that rustc checks it and takes its value to be used.
pub(super) fn mentions(clauses: &Clauses, loops: &[&ExprForLoop]) -> TokenStream {
    struct Counters<'a>(Vec<&'a Ident>);

    impl<'a> Visit<'a> for Counters<'a> {
        fn visit_pat_ident(&mut self, binding: &'a PatIdent) {
            self.0.push(&binding.ident);
        }
    }

    let mut counters = Counters(Vec::new());
    loops.iter().for_each(|each| counters.visit_pat(&each.pat));
    let is_outside =
        |value: &&Expr| plain_name(root(value)).is_none_or(|name| !counters.0.contains(&name));
    let values = clauses.private.iter().chain(&clauses.firstprivate).filter(is_outside);
    quote!(#(let _ = &#values;)*)
}

/// The private captures, which come first, and the private fields of structs that are used whole.
pub(super) fn extract(Body { code, names, .. }: &mut Body) -> (Vec<Capture>, Vec<Place>) {
    let mut pass = Extract { names, captures: Vec::new(), hidden: Vec::new() };
    pass.visit_expr_mut(code);
    (pass.captures, pass.hidden)
}

struct Extract<'a> {
    names: &'a Names,
    captures: Vec<Capture>,
    hidden: Vec<Place>,
}

impl VisitMut for Extract<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        // An inner loop's clause hides an outer one's.
        visit_mut::visit_block_mut(self, block);
        let mut places = Vec::new();
        block.stmts.retain(|stmt| {
            let found = if let Stmt::Expr(expr, _) = stmt { marked(expr) } else { None };
            found.map(|found| places.push(found)).is_none()
        });
        if places.is_empty() {
            return;
        }
        let (stmts, first) = (std::mem::take(&mut block.stmts), self.captures.len());
        let inner = Block { stmts, ..*block };
        let mut code = block_expr(inner);
        places.into_iter().for_each(|(place, first)| self.privatise(&mut code, &place, first));
        let Expr::Block(code) = code else { unreachable!("a block is no place") };
        let restarts = (first..self.captures.len()).map(|number| {
            Stmt::Expr(variable(numbered("restart", number)), Some(Default::default()))
        });
        block.stmts = restarts.chain(code.block.stmts).collect();
    }
}

impl Extract<'_> {
    fn privatise(&mut self, code: &mut Expr, private: &Place, first: bool) {
        let mut own = Vec::new();
        each_use(code, &mut |expr, usage| match Capture::of(expr, usage, self.names) {
            Some(capture) if private.contains(&capture.place) => capture.join(&mut own),
            Some(capture) if capture.place.contains(private) => self.hidden.push(private.clone()),
            _ => {}
        });
        own.retain(|capture| !capture.may_be_item());
        captures::replace(code, self.names, &own, self.captures.len());
        self.captures.extend(own.into_iter().map(|capture| Capture {
            privacy: Some(Privacy { first, copied: capture.passed }),
            raw: false,
            passed: false,
            ..capture
        }));
    }
}

/// The capture that `expr` restarts, if it is the marker for that.
pub(super) fn restarted(expr: &Expr) -> Option<usize> {
    number_of("restart", expr)
}

/// Declares a host chunk's `pointer` to its own copy of a capture.
pub(super) fn own_copy(number: usize) -> TokenStream {
    let [input, pointer, own] = ["input", "pointer", "own"].map(|family| numbered(family, number));
    quote_spanned! {Span::mixed_site()=>
        let (mut room, mut first) = (__acc::Room::NEW, __acc::Room::NEW);
        let #own = chunk.own(#number, #input, [&mut room, &mut first]);
        let #pointer = #own.pointer();
    }
}

/// What a restart does on the host.
pub(super) fn restart_code(number: usize, capture: &Capture) -> TokenStream {
    let own = numbered("own", number);
    if capture.is_copied() { quote!(#own.restart()) } else { quote!(()) }
}
