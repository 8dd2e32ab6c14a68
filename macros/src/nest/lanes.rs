//! Gives neighbouring iterations their own accumulators, so that a float reduction vectorises.
//!
//! They are the iterations of the innermost loop that updates it: the construct's, or one in its body.

use super::versions::if_optimised;
use crate::clauses::Reduction;
use crate::tokens::{mentions, numbered};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprClosure, ExprForLoop, Item, RangeLimits};

/// The reductions that have lanes, by their numbers.
pub(super) struct Lanes {
    all: Vec<usize>,
    /// Those that an inner loop updates. Elsewhere in the body they have one accumulator.
    inner: Vec<usize>,
    /// How many inner loops have been cut.
    cuts: usize,
}

impl Lanes {
    pub(super) fn new(reductions: &[Reduction]) -> Self {
        // A product has none: where large and small factors alternate, its lanes would overflow.
        let has_lanes = |each: &Reduction| {
            each.is_updated && each.depth == 0 && ["+", "max", "min"].contains(&&*each.op)
        };
        let all = (0..reductions.len()).filter(|&number| has_lanes(&reductions[number])).collect();
        Self { all, inner: Vec::new(), cuts: 0 }
    }

    /// Gives lanes to the inner loops of the host's copy of a body. It comes before the other methods.
    pub(super) fn cut_inner_loops(&mut self, mut code: Expr) -> Expr {
        if !self.all.is_empty() {
            self.visit_expr_mut(&mut code);
        }
        code
    }

    /// The statements before a chunk's rows, and those after them.
    pub(super) fn of_chunk(&self) -> (TokenStream, TokenStream) {
        let each = |number: &usize| {
            let (lanes, total, span) =
                (numbered("lanes", *number), numbered("total", *number), Span::mixed_site());
            let new = match self.inner.contains(number) {
                true => quote!(for_strips(&#total)),
                false => quote_spanned!(span=> for_rows(&#total, chunk)),
            };
            (
                if_optimised(quote!(let mut #lanes = __acc::Lanes::#new;)),
                if_optimised(quote_spanned!(span=> #lanes.gather(&mut #total, chunk);)),
            )
        };
        self.all.iter().map(each).unzip()
    }

    /// The statement before a row, and that at the start of each of its iterations.
    pub(super) fn of_row(&self) -> [Option<TokenStream>; 2] {
        let outer: Vec<_> = self.all.iter().copied().filter(|n| !self.inner.contains(n)).collect();
        in_turn(&outer).map(|statement| (!outer.is_empty()).then(|| if_optimised(statement)))
    }

    /// The loop in strips, each no longer than there are lanes, if it updates a reduction.
    fn cut(&mut self, each: &ExprForLoop) -> Option<TokenStream> {
        let Expr::Range(range) = &*each.expr else { return None };
        let ends = [range.start.as_deref()?, range.end.as_deref()?];
        let (ExprForLoop { label, pat, .. }, body) = (each, each.body.to_token_stream());
        // Literal ends make a short loop, which is unrolled. A `break` would leave only its strip.
        if matches!(range.limits, RangeLimits::Closed(_))
            || ends.iter().all(|end| matches!(end, Expr::Lit(_)))
            || mentions(body.clone(), "break")
        {
            return None;
        }
        let is_updated = |&n: &usize| mentions(body.clone(), &numbered("total", n).to_string());
        let updated: Vec<_> = self.all.iter().copied().filter(is_updated).collect();
        let totals = names("total", &updated);
        let ((first, others), [start, step]) = (totals.split_first()?, in_turn(&updated));
        self.inner.extend(updated);
        let strips = if_optimised(quote_spanned! {Span::mixed_site()=>
            for strip in __acc::strips(#range, #first.strip() #(.min(#others.strip()))*) {
                #start
                #label for #pat in strip { #step #body }
            };
        });
        Some(quote!({ #[cfg(debug_assertions)] #each; #strips }))
    }
}

impl VisitMut for Lanes {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let cuts = self.cuts;
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::ForLoop(each) = expr
            && self.cuts == cuts
            && let Some(strips) = self.cut(each)
        {
            (*expr, self.cuts) = (Expr::Verbatim(strips), cuts + 1);
        }
    }

    fn visit_expr_closure_mut(&mut self, _: &mut ExprClosure) {}

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

fn names(family: &str, numbers: &[usize]) -> Vec<Ident> {
    numbers.iter().map(|&number| numbered(family, number)).collect()
}

/// What starts at the first lane of these reductions, and what hides each total behind its next one.
fn in_turn(numbers: &[usize]) -> [TokenStream; 2] {
    let ([lanes, totals], span) =
        (["lanes", "total"].map(|family| names(family, numbers)), Span::mixed_site());
    [
        quote_spanned!(span=> let mut lane = 0_usize;),
        quote_spanned! {span=>
            let (#(mut #totals,)*) = {
                lane = lane.wrapping_add(1);
                (#(#lanes.at(&mut #totals, lane.wrapping_sub(1)),)*)
            };
        },
    ]
}
