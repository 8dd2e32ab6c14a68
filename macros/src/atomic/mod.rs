//! `#[acc(atomic)]`: finds the one shared location in the statements under it, and leaves a marker
//! in place of the access to that.

mod forms;
mod marker;
mod places;

pub(crate) use marker::Access;

use crate::body::is_directive;
use crate::tokens::{FirstError, attributes, refuse};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Item, Stmt, parse_quote};

/// What the attribute says that the statements do.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Read,
    Write,
    Update,
    Capture,
}

pub(crate) fn rewrite(code: &mut Expr) -> syn::Result<()> {
    let mut pass = Rewrite(FirstError::default());
    pass.visit_expr_mut(code);
    pass.0.finish()
}

struct Rewrite(FirstError);

impl Rewrite {
    /// The statements that stand for `stmts` under `attr`.
    fn under(&mut self, attr: &Attribute, stmts: Vec<Stmt>) -> Vec<Stmt> {
        let rewritten = kind(attr).and_then(|kind| forms::rewrite(attr, kind, stmts));
        rewritten.map_err(|error| self.0.note(error)).unwrap_or_default()
    }
}

impl VisitMut for Rewrite {
    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        let attr = if let Stmt::Local(local) = stmt { take(&mut local.attrs) } else { None };
        visit_mut::visit_stmt_mut(self, stmt);
        if let Some(read) = attr.and_then(|attr| self.under(&attr, vec![stmt.clone()]).pop()) {
            *stmt = read;
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let attr = attributes(expr).and_then(take);
        visit_mut::visit_expr_mut(self, expr);
        let Some(attr) = attr else { return };
        if let Expr::Block(block) = expr {
            block.block.stmts = self.under(&attr, std::mem::take(&mut block.block.stmts));
        } else {
            let stmts = self.under(&attr, vec![Stmt::Expr(expr.clone(), None)]);
            *expr = parse_quote!({ #(#stmts)* });
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// The words of an attribute, whether commas, spaces or parentheses part them.
fn words(tokens: TokenStream) -> Vec<TokenTree> {
    let each = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Group(group) => words(group.stream()),
        TokenTree::Punct(comma) if comma.as_char() == ',' => Vec::new(),
        word => vec![word],
    });
    each.collect()
}

fn arguments(attr: &Attribute) -> Vec<TokenTree> {
    attr.meta.require_list().map(|list| words(list.tokens.clone())).unwrap_or_default()
}

fn take(attrs: &mut Vec<Attribute>) -> Option<Attribute> {
    let is_atomic = |attr: &Attribute| {
        is_directive(attr) && arguments(attr).first().is_some_and(|w| w.to_string() == "atomic")
    };
    attrs.iter().position(is_atomic).map(|position| attrs.remove(position))
}

fn kind(attr: &Attribute) -> syn::Result<Option<Kind>> {
    let words = &arguments(attr)[1..];
    let spelt: Vec<_> = words.iter().map(ToString::to_string).collect();
    Ok(Some(match &*spelt.join(" ") {
        "" => return Ok(None),
        "read" => Kind::Read,
        "write" => Kind::Write,
        "update" => Kind::Update,
        "capture" | "update capture" | "capture update" => Kind::Capture,
        other => {
            return Err(refuse(
                words.iter().map(ToTokens::to_token_stream).collect::<TokenStream>(),
                format!("`atomic` does not take `{other}`"),
                "write `atomic` alone, or with one of `read`, `write`, `update` and `capture`",
            ));
        }
    }))
}
