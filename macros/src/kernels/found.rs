//! The outer variables that a nest assigns and that carry nothing from one iteration to the next:
//! reductions and temporaries. Any other keeps the nest from being parallel.

use super::Splitter;
use super::names::{self, Uses};
use crate::body::{Body, spelling};
use crate::clauses::{Clauses, Reduction};
use crate::levels::innermost;
use crate::nest::places::{Place, Usage, each_use};
use crate::nest::{reduced, reductions};
use crate::serial::jumps;
use crate::tokens::{generated, plain_name};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, Expr, ExprForLoop, Ident, Stmt, parse_quote, parse_quote_spanned};

/// `&` and `|` serve for `&&` and `||`.
const OPERATORS: [&str; 7] = ["+", "*", "max", "min", "&", "|", "^"];

fn body(each: &mut ExprForLoop, depth: usize) -> Option<Body> {
    let patterns = (1..=depth).map(|level| (*innermost(each, level).pat).clone()).collect();
    names::resolved(patterns, innermost(each, depth).body.clone())
}

/// The outer places that the body assigns whole, and that no clause speaks of.
fn assigned(body: &mut Body, clauses: &Clauses) -> Vec<(Place, Expr)> {
    let private = clauses.privates().filter_map(|(value, _)| Place::of(value));
    let mut known: Vec<_> =
        private.chain(clauses.reductions.iter().map(|each| each.place.clone())).collect();
    let (names, mut found) = (&body.names, Vec::new());
    each_use(&mut body.code, &mut |target, usage| {
        if let Some(place) = Place::of(target).filter(|_| usage == Usage::Assign)
            && names.local(&place.root).is_none()
            && !known.iter().any(|other| other.overlaps(&place))
        {
            known.push(place.clone());
            found.push((place, target.clone()));
        }
    });
    found
}

/// Whether the body updates the variable in this way, and does nothing else with it.
fn only_updates(body: &Body, reduction: &Reduction) -> bool {
    let (mut code, mut is_misused) = (body.code.clone(), false);
    let Ok(parts) = reduced::resolve(&mut code, std::slice::from_ref(reduction)) else {
        return false;
    };
    let updates = reductions::rewrite(&mut code, &parts);
    each_use(&mut code, &mut |used, usage| {
        is_misused |= parts.iter().any(|part| part.is_misused_by(used, usage));
    });
    updates.iter().all(|updates| updates.at.is_some()) && !is_misused
}

/// Adds the nest's reductions to its clauses: those of the `construct`'s that it makes, and then
/// those that nobody named. It gives the number of the last.
pub(super) fn reductions(
    each: &mut ExprForLoop,
    depth: usize,
    clauses: &mut Clauses,
    construct: &[Reduction],
) -> usize {
    let Some(mut body) = body(each, depth) else { return 0 };
    for reduction in construct {
        let is_named = clauses.reductions.iter().any(|own| own.place.overlaps(&reduction.place));
        if !is_named && only_updates(&body, reduction) {
            clauses.reductions.push(reduction.clone());
        }
    }
    let named = clauses.reductions.len();
    for (place, value) in assigned(&mut body, clauses) {
        let by = |op: &str| Reduction {
            op: op.into(),
            value: value.clone(),
            place: place.clone(),
            name: place.to_string(),
            part: None,
            depth: 0,
            is_updated: true,
        };
        clauses
            .reductions
            .extend(OPERATORS.into_iter().map(by).find(|each| only_updates(&body, each)));
    }
    clauses.reductions.len() - named
}

/// The outer variables that every iteration assigns before it reads them.
pub(super) fn temporaries(each: &mut ExprForLoop, depth: usize, clauses: &Clauses) -> Vec<Ident> {
    let Some(mut body) = body(each, depth) else { return Vec::new() };
    let heads: Vec<_> = (1..=depth).map(|level| innermost(each, level).expr.clone()).collect();
    let block = &innermost(each, depth).body;
    let is_temporary = |name: &Ident| {
        jumps::find_leaving(block, |_| true).is_none()
            && !heads.iter().any(|head| names::mentions(head, name))
            && block_defines(block, name)
    };
    let assigned = assigned(&mut body, clauses);
    assigned
        .iter()
        .filter_map(|(_, target)| plain_name(target).cloned())
        .filter(is_temporary)
        .collect()
}

fn block_defines(block: &Block, name: &Ident) -> bool {
    let concerns = |stmt: &&Stmt| {
        Uses::of(stmt).mentions(name)
            || names::declared(stmt).iter().any(|own| spelling(own) == spelling(name))
    };
    matches!(block.stmts.iter().find(concerns), Some(Stmt::Expr(first, _)) if defines(first, name))
}

/// Whether `expr` is sure to assign the variable, and before it reads it.
fn defines(expr: &Expr, name: &Ident) -> bool {
    let is_it =
        |target: &Expr| plain_name(target).is_some_and(|own| spelling(own) == spelling(name));
    match expr {
        Expr::Assign(assign) => {
            let is_target = match &*assign.left {
                Expr::Tuple(targets) => {
                    targets.elems.iter().any(is_it)
                        && targets.elems.iter().all(|target| plain_name(target).is_some())
                }
                target => is_it(target),
            };
            is_target && !names::mentions(&assign.right, name)
        }
        Expr::Block(block) => block.label.is_none() && block_defines(&block.block, name),
        Expr::If(branch) => {
            !matches!(*branch.cond, Expr::Let(_))
                && !names::mentions(&branch.cond, name)
                && block_defines(&branch.then_branch, name)
                && branch.else_branch.as_ref().is_some_and(|(_, other)| defines(other, name))
        }
        _ => false,
    }
}

impl Splitter<'_> {
    /// Gives each iteration its own temporaries, and has the last store them to the real ones, which
    /// it sees as arrays of one element. The result is the `let`s that borrow those.
    pub(super) fn keep_last(
        &mut self,
        each: &mut ExprForLoop,
        depth: usize,
        temporaries: &[Ident],
    ) -> TokenStream {
        if temporaries.is_empty() {
            return TokenStream::new();
        }
        let (at, mut remaining) = (generated(each.for_token.span), Vec::new());
        for level in 1..=depth {
            let (ExprForLoop { pat, expr, .. }, left) =
                (innermost(each, level), self.variable("left"));
            **pat = parse_quote!((#left, #pat));
            **expr = parse_quote_spanned!(at=> (#expr).rev().enumerate().rev());
            remaining.push(left);
        }
        let lasts: Vec<_> = temporaries.iter().map(|_| self.variable("last")).collect();
        let body = &mut innermost(each, depth).body;
        // The dead code gives them their types.
        *body = parse_quote_spanned!(at=> {
            #(let mut #temporaries;)*
            if false { loop {} #(#lasts[0] = #temporaries;)* }
            #body
            if #(#remaining == 0)&&* { #(#lasts[0] = #temporaries;)* }
        });
        quote!(#(let #lasts = ::core::array::from_mut(&mut #temporaries);)*)
    }
}
