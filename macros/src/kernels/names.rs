//! Which variables a statement declares, and which it takes from outside.

use crate::body::{Body, spelling};
use crate::clauses::Clauses;
use crate::levels::Enclosing;
use crate::serial::{block_of, modes};
use crate::tokens::{block_expr, is_capitalised, plain_name};
use proc_macro2::Span;
use std::collections::BTreeSet;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Ident, Pat, PatIdent, Stmt};

/// `block` as the later passes see it. A mistake in it is reported with the whole construct's.
pub(super) fn resolved(patterns: Vec<Pat>, mut block: Block) -> Option<Body> {
    modes::all_in_order(&mut block).ok()?;
    let code = block_expr(block);
    Body::new(patterns, code, Enclosing::Construct(&Clauses::default())).ok()
}

/// The spellings of the names that a statement uses and does not declare.
pub(super) fn free(stmt: &Stmt) -> BTreeSet<String> {
    struct Free<'a>(&'a Body, BTreeSet<String>);

    impl Visit<'_> for Free<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            let name = plain_name(expr).filter(|name| self.0.names.local(name).is_none());
            self.1.extend(name.map(spelling));
            visit::visit_expr(self, expr);
        }
    }

    let block = block_of(Span::call_site(), vec![stmt.clone()]);
    let Some(body) = resolved(Vec::new(), block) else { return BTreeSet::new() };
    let mut free = Free(&body, BTreeSet::new());
    free.visit_expr(&body.code);
    free.1
}

pub(super) fn mentions(expr: &Expr, name: &Ident) -> bool {
    free(&Stmt::Expr(expr.clone(), None)).contains(&spelling(name))
}

/// The variables that a statement declares for those after it.
pub(super) fn declared(stmt: &Stmt) -> Vec<Ident> {
    if let Stmt::Local(local) = stmt { bound(&local.pat) } else { Vec::new() }
}

pub(super) fn bound(pattern: &Pat) -> Vec<Ident> {
    struct Bindings(Vec<Ident>);

    impl Visit<'_> for Bindings {
        fn visit_pat_ident(&mut self, binding: &PatIdent) {
            if binding.ident != "None" {
                self.0.push(binding.ident.clone());
            }
            visit::visit_pat_ident(self, binding);
        }
    }

    let mut bindings = Bindings(Vec::new());
    bindings.visit_pat(pattern);
    // A lone name cannot be a unit variant's, since `let` needs a pattern that always matches.
    let is_lone = matches!(pattern, Pat::Ident(_))
        || matches!(pattern, Pat::Type(typed) if matches!(*typed.pat, Pat::Ident(_)));
    bindings.0.retain(|name| is_lone || !is_capitalised(&name.to_string()));
    bindings.0
}

/// What a statement has to do with the variables around it.
pub(super) struct Uses {
    free: BTreeSet<String>,
    declared: Vec<String>,
}

impl Uses {
    pub(super) fn of(stmt: &Stmt) -> Self {
        Self { free: free(stmt), declared: declared(stmt).iter().map(spelling).collect() }
    }

    pub(super) fn mentions(&self, name: &Ident) -> bool {
        self.free.contains(&spelling(name))
    }

    /// The position of the last of `stmts` that uses the variable, before any hides it.
    pub(super) fn last(stmts: &[Self], name: &Ident) -> Option<usize> {
        let hiding = stmts.iter().position(|stmt| stmt.declared.contains(&spelling(name)));
        let visible = &stmts[..hiding.map_or(stmts.len(), |position| position + 1)];
        visible.iter().rposition(|stmt| stmt.mentions(name))
    }
}

fn patterns_with(pattern: &Pat, is_wanted: fn(&Pat) -> bool) -> bool {
    struct Search(fn(&Pat) -> bool, bool);

    impl Visit<'_> for Search {
        fn visit_pat(&mut self, pattern: &Pat) {
            self.1 |= self.0(pattern);
            visit::visit_pat(self, pattern);
        }
    }

    let mut search = Search(is_wanted, false);
    search.visit_pat(pattern);
    search.1
}

/// Whether matching a pattern against a reference reads what that refers to.
pub(super) fn reads_through(pattern: &Pat) -> bool {
    patterns_with(pattern, |part| matches!(part, Pat::Reference(_)))
}

pub(super) fn binds_by_ref(pattern: &Pat) -> bool {
    patterns_with(pattern, |part| matches!(part, Pat::Ident(binding) if binding.by_ref.is_some()))
}
