//! A loop with an `#[acc(..)]` attribute, as a syntax tree and a witness.

use super::{Directive, Translator};
use crate::clauses::{Clauses, Mode, Reduction};
use crate::json::{Json, array, node, object};
use crate::levels;
use crate::nest::markers::{self, Term, Total};
use crate::nest::places::{Place, chain};
use crate::nest::{reduced, reductions};
use crate::tokens::{anchor, block_expr, number_of};
use quote::quote;
use syn::visit::Visit;
use syn::{Expr, ExprForLoop};

impl Translator<'_> {
    /// The syntax of `expr` if it is a marker for a nested loop, or for a part of one.
    pub(super) fn nested(&mut self, expr: &mut Expr) -> Option<syn::Result<Json>> {
        let variable = |number| self.totals.iter().rfind(|total| total.0 == number).cloned();
        if let Some(mut total) = Total::from_marker(expr) {
            let (variable, syntax) = (variable(total.reduction)?.1, self.total(&mut total));
            *expr = total.within(&variable);
            return Some(syntax);
        }
        if let Some(mut term) = Term::from_marker(expr) {
            let (variable, syntax) = (variable(term.total.reduction)?.1, self.term(&mut term));
            *expr = term.applied_to(&variable);
            return Some(syntax);
        }
        if let Some((number, variable)) = markers::length_of(expr).and_then(variable) {
            *expr = Expr::Verbatim(quote!((#variable).len()));
            return Some(Ok(node!(ReducedLen: number)));
        }
        if markers::unwrap_same_element(expr) {
            return Some(self.expr(expr).map(|update| node!(SameElement: update)));
        }
        if let Some(name) = levels::is_redeclaration(expr) {
            let locals = Vec::from_iter(self.names.local(name));
            *expr = Expr::Verbatim(quote!(()));
            return Some(Ok(node!(Block: vec![node!(Declare: locals)], None::<bool>)));
        }
        let mut directive = Directive::of(expr)?;
        let clauses = directive.loop_clauses()?;
        let syntax = self.nested_loop(&mut directive, &clauses);
        let Directive { operands, code, .. } = directive;
        *expr = Expr::Verbatim(quote!({ #(let _ = &#operands;)* #code }));
        Some(syntax)
    }

    fn nested_loop(
        &mut self,
        directive: &mut Directive<'_>,
        clauses: &Clauses,
    ) -> syn::Result<Json> {
        let (mode, at) = (levels::mode(clauses), anchor(directive.code));
        let line = self.fault_line(at);
        let Expr::ForLoop(each) = directive.code else { unreachable!("it has a loop's clauses") };
        if mode == Some(Mode::Seq) {
            return Ok(node!(Block: array(&[]), self.expr(directive.code)?));
        }
        let (reduced, sizes) = directive.operands.split_at_mut(clauses.reductions.len());
        let mut sizes = self.exprs(sizes.iter_mut().map(|size| &mut **size))?.into_iter();
        let sizes = levels::sizes(clauses).map(|given| given.and_then(|_| sizes.next())).to_vec();
        let (outer_locals, first_mention) = (self.bound, self.mentions.len());
        let first_total = TotalsTaken::by(each);

        let (mut heads, depth) = (Vec::new(), levels::depth(clauses));
        for level in 1..=depth {
            let each = levels::innermost(each, level);
            self.fault_line(each.for_token.span);
            self.note_counter(&each.pat, &each.expr);
            let items = self.expr(&mut each.expr)?;
            heads.push(array(&[&self.pattern(&each.pat)?, &items]));
        }
        let (each, enclosing_totals) = (levels::innermost(each, depth), self.totals.len());
        let reductions = self.reductions(each, clauses, reduced, first_total)?;
        // A plain `auto` loop that can be left runs in sequence.
        let is_closed = mode != Some(Mode::Auto) || depth > 1 || !reductions.is_empty();
        let (target, body) = self.parallel_body(each, is_closed)?;
        self.totals.truncate(enclosing_totals);

        let mut outer = self.mentions[first_mention..].to_vec();
        outer.retain(|&local| local < outer_locals);
        outer.sort_unstable();
        outer.dedup();
        let outer = outer.iter().map(|&local| array(&[&local, &self.names.written(local)]));
        let nested = object(&[
            ("levels", &clauses.levels.iter().map(|level| level.name()).collect::<Vec<_>>()),
            ("optional", &(mode == Some(Mode::Auto))),
            ("independent", &(mode == Some(Mode::Independent))),
            ("sizes", &sizes),
            ("heads", &heads),
            ("target", &target),
            ("body", &body),
            ("first_total", &first_total),
            ("reductions", &reductions),
            ("outer", &outer.collect::<Vec<_>>()),
        ]);
        Ok(node!(Block: array(&[]), array(&[&line, &node!(Nested: nested)])))
    }

    /// Marks the updates of the loop's own reductions, which are numbered from `first`.
    fn reductions(
        &mut self,
        each: &mut ExprForLoop,
        clauses: &Clauses,
        variables: &mut [&mut Expr],
        first: usize,
    ) -> syn::Result<Vec<Json>> {
        let named =
            clauses.reductions.iter().zip(variables.iter()).filter_map(|(clause, value)| {
                let place = chain(value).find_map(Place::of)?;
                Some(Reduction { value: (**value).clone(), place, ..clause.clone() })
            });
        let named: Vec<_> = named.collect();
        let block = each.body.clone();
        let mut body = block_expr(block);
        let mut own = reduced::resolve(&mut body, &named)?;
        own.retain(|reduction| reduction.is_updated);
        let updates = reductions::rewrite_from(first, &mut body, &own);
        let Expr::Block(body) = body else { unreachable!("a block is no update") };
        each.body = body.block;

        let (mut places, mut witnesses) = (Vec::new(), Vec::new());
        for (number, reduction) in (first..).zip(&own) {
            let mut witness = reduction.value.clone();
            places.push(self.expr(&mut witness)?);
            self.totals.push((number, witness.clone()));
            witnesses.push(witness);
        }
        for variable in variables {
            **variable = Expr::Verbatim(quote!((#(&#witnesses,)*)));
            witnesses.clear();
        }

        let described = own.iter().zip(places).zip(updates).map(|((own, place), updates)| {
            let line = self.fault_line(updates.at.unwrap_or(each.for_token.span));
            object(&[
                ("name", &own.name),
                ("depth", &own.depth),
                ("variable", &place),
                ("op", &own.op),
                ("wraps", &updates.wraps),
                ("line", &line),
            ])
        });
        Ok(described.collect())
    }

    /// Translates a loop's body. If it `is_closed`, control may not leave it, except for the next trip.
    fn parallel_body(
        &mut self,
        each: &mut ExprForLoop,
        is_closed: bool,
    ) -> syn::Result<(usize, Json)> {
        let outer = (self.targets.clone(), self.may_return, self.unbreakable);
        if is_closed {
            (self.targets, self.may_return, self.unbreakable) =
                (Vec::new(), false, self.target_count);
        }
        let body = self.targeted(&each.label, true, |this| this.block(&mut each.body));
        (self.targets, self.may_return, self.unbreakable) = outer;
        body
    }
}

/// One more than the highest number of a reduction whose updates are marked already.
struct TotalsTaken(usize);

impl TotalsTaken {
    fn by(each: &ExprForLoop) -> usize {
        let mut taken = Self(0);
        taken.visit_expr_for_loop(each);
        taken.0
    }
}

impl Visit<'_> for TotalsTaken {
    fn visit_expr(&mut self, expr: &Expr) {
        if let Some(number) =
            ["total", "term", "length"].iter().find_map(|kind| number_of(kind, expr))
        {
            self.0 = self.0.max(number + 1);
        }
        syn::visit::visit_expr(self, expr);
    }
}
