//! The body as host threads run it.
//!
//! Threads cannot all hold `&mut` to one slice, so a capture that may be written is a raw pointer,
//! and its indices are pointer arithmetic with Rust's checks. The launch proves first
//! that iterations keep apart, and the user's own copy of the loop is what rustc borrow-checks.

use super::captures::Capture;
use super::independent;
use super::lanes::Lanes;
use super::markers::{self, Term, Total};
use super::places::{Usage, base_mut, chain, each_use, root};
use super::{private, totals, versions};
use crate::body::{Body, Directive, Names, Output};
use crate::clauses::Reduction;
use crate::tokens::{anchor, number_of, numbered};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::BTreeSet;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Label};

/// A block that runs one `chunk` of the loop. It may have `versions`, as for [`versions::closure`].
pub(super) fn block(
    body: &Body,
    captures: &[Capture],
    reductions: &[Reduction],
    label: &Option<Label>,
    versions: bool,
) -> TokenStream {
    let (mut sliced, mut viewed, names) = (BTreeSet::new(), BTreeSet::new(), &body.names);
    let mut lanes = Lanes::new(reductions);
    let mut rewrite = |code| {
        let viewed = versions.then_some(&mut viewed);
        lanes.cut_inner_loops(rewritten(code, names, captures, &mut sliced, viewed))
    };
    // Under `independent` there is a copy for launches that have no proof. It leaves no rows for the other.
    let plain = independent::unmarked(&body.code);
    let relaxed = plain.is_some().then(|| rewrite(&body.code));
    let plain = rewrite(plain.as_ref().unwrap_or(&body.code));

    let span = Span::mixed_site();
    let pointers = captures.iter().enumerate().filter(|(_, capture)| !capture.may_be_item()).map(|(number, capture)| {
        let [input, pointer, slice] = ["input", "pointer", "slice"].map(|family| numbered(family, number));
        let slice = sliced.contains(&number).then(|| quote_spanned!(capture.place.root.span()=> let #slice = __acc::Indexable::handle(#pointer);));
        let scratch = numbered("scratch", number);
        let hoisted = |place| quote!(let mut #scratch = __acc::Scratch::NEW; let #pointer = __acc::hoist(#place, &mut #scratch););
        match (capture.raw || capture.called, capture.passed) {
            _ if capture.is_copied() => private::own_copy(number),
            (true, _) => quote!(let #pointer = #input.pointer(); #slice),
            (false, true) => {
                let hoisted = hoisted(quote!(&*#input.pointer()));
                quote!(#hoisted let #pointer = ::core::ptr::from_ref(#pointer).cast_mut();)
            }
            (false, false) => hoisted(quote!(#input)),
        }
    });
    let inner = body.params.len() - 1;
    let spaces: Vec<_> = (0..=inner).map(|depth| numbered("space", depth)).collect();
    let (depths, outer_params, inner_param, inner_space) =
        (0..inner, &body.params[..inner], &body.params[inner], &spaces[inner]);
    let outer_spaces = &spaces[..inner];
    let (start, finish) = totals::of_chunk(reductions);
    let views = versions::views(&viewed);
    let ((spread, gather), [row, iteration]) = (lanes.of_chunk(), lanes.of_row());
    let rows = |code: Expr| {
        let depths = depths.clone();
        quote_spanned! {span=>
            while let ::core::option::Option::Some(row) = chunk.row() {
                #(let #outer_params = __acc::Space::get(&#outer_spaces, chunk.counter(#depths));)*
                #row
                #label for position in row {
                    #iteration
                    let #inner_param = __acc::Space::get(&#inner_space, position);
                    #code
                }
            }
        }
    };
    let mut all_rows = rows(plain);
    if let Some(relaxed) = relaxed.map(rows) {
        all_rows = quote_spanned!(span=> if chunk.is_relaxed() { #relaxed } #all_rows);
    }
    let all_rows = body.names.with_users_spans(all_rows);
    quote_spanned! {span=>
        unsafe {
            #(#pointers)*
            #(let #spaces = #spaces;)*
            #views
            #start
            #spread
            #all_rows
            #gather
            #finish
        }
    }
}

/// The body, with its captures reached through pointers.
fn rewritten(
    code: &Expr,
    names: &Names,
    captures: &[Capture],
    sliced: &mut BTreeSet<usize>,
    mut viewed: Option<&mut BTreeSet<usize>>,
) -> Expr {
    let mut code = code.clone();
    each_use(&mut code, &mut |expr, usage| {
        // A rewritten place is opaque tokens, so any markers in its indices go first.
        Markers(captures).visit_expr_mut(expr);
        let Some(number) = number_of("capture", root(expr)) else { return };
        let (capture, viewed) = (&captures[number], viewed.as_deref_mut());
        Places { number, capture, names, sliced, viewed }.rewrite(expr, usage);
    });
    Markers(captures).visit_expr_mut(&mut code);
    code
}

struct Places<'a> {
    number: usize,
    capture: &'a Capture,
    names: &'a Names,
    /// The captures that are indexed directly, whose slices are looked up once for each chunk.
    sliced: &'a mut BTreeSet<usize>,
    /// In a loop that has versions, the captures that it indexes through [`versions::views`].
    viewed: Option<&'a mut BTreeSet<usize>>,
}

impl Places<'_> {
    fn rewrite(&mut self, expr: &mut Expr, usage: Usage) {
        let at = self.names.as_users(anchor(expr));
        if self.capture.raw && !self.capture.may_be_item() && usage == Usage::Measure {
            let pointer = self.pointer(expr, at);
            *expr = Expr::Verbatim(quote!(__acc::Measured::new(#pointer)));
        } else {
            self.place(expr, at);
        }
    }

    fn place(&mut self, expr: &mut Expr, at: Span) {
        if self.capture.raw && !self.capture.may_be_item() && matches!(expr, Expr::Index(_)) {
            let pointer = self.pointer(expr, at);
            *expr = Expr::Verbatim(quote_spanned!(at=> (*#pointer)));
        } else if let (Expr::Index(index), Some(viewed)) = (&mut *expr, &mut self.viewed)
            && number_of("capture", &index.expr).is_some()
            && !self.capture.may_be_item()
        {
            viewed.insert(self.number);
            let view = numbered("view", self.number);
            *index.expr = Expr::Verbatim(quote_spanned!(at=> (*#view)));
        } else if let Some(inner) = base_mut(expr) {
            self.place(inner, at);
        } else if self.capture.may_be_item() {
            *expr = self.capture.value.clone();
        } else {
            let pointer = numbered("pointer", self.number);
            *expr = Expr::Verbatim(quote_spanned!(at=> (*#pointer)));
        }
    }

    /// A raw pointer to the place, or to a reference or box that leads to it.
    fn pointer(&mut self, expr: &mut Expr, at: Span) -> TokenStream {
        match expr {
            Expr::Index(index) => {
                let is_capture =
                    chain(&index.expr).all(|step| !matches!(step, Expr::Field(_) | Expr::Index(_)));
                let slice = if is_capture {
                    self.sliced.insert(self.number);
                    let slice = numbered("slice", self.number);
                    quote!(#slice)
                } else {
                    let container = self.pointer(&mut index.expr, at);
                    quote_spanned!(at=> __acc::Indexable::handle(#container))
                };
                let (index, proved) = (&index.index, versions::proved());
                quote_spanned!(at=> __acc::at(#slice, #index, #proved))
            }
            Expr::Field(_) => {
                self.place(expr, at);
                quote!(&raw mut #expr)
            }
            _ => match base_mut(expr) {
                Some(inner) => self.pointer(inner, at),
                None => quote::ToTokens::into_token_stream(numbered("pointer", self.number)),
            },
        }
    }
}

/// Turns the markers that earlier passes left into real code.
struct Markers<'a>(&'a [Capture]);

impl VisitMut for Markers<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            // The name alone would be taken for a number's marker.
            Expr::Call(call) if number_of("total", &call.func).is_some() => {
                call.args.iter_mut().for_each(|index| self.visit_expr_mut(index))
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        if let Some(directive) = Directive::of(expr) {
            *expr = std::mem::replace(directive.code, Expr::PLACEHOLDER);
        } else if crate::levels::is_redeclaration(expr).is_some() {
            *expr = Expr::Verbatim(quote!(()));
        } else if let Some(access) = crate::atomic::Access::of(expr) {
            *expr = access.on_host();
        } else if let Some(number) = private::restarted(expr) {
            *expr = Expr::Verbatim(private::restart_code(number, &self.0[number]));
        } else if let Some(code) = independent::on_host(expr).or_else(|| marker_code(expr)) {
            *expr = code;
        } else {
            markers::unwrap_same_element(expr);
        }
    }
}

fn marker_code(expr: &Expr) -> Option<Expr> {
    (Total::from_marker(expr).map(|total| total.to_code()))
        .or_else(|| Some(Expr::Verbatim(markers::length_code(markers::length_of(expr)?))))
        .or_else(|| Some(Term::from_marker(expr)?.to_code()))
        .or_else(|| crate::kernels::host_export(expr))
        .or_else(|| Some(Output::from_marker(expr)?.to_macro()))
}
