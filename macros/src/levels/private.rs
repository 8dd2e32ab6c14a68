//! `private` and `firstprivate` on a nested loop: each trip starts by copying the variable.
//! One from outside the construct may be a `Vec`, and is left to `nest::private`.

use super::{Enclosing, depth, innermost};
use crate::body::{Strip, spelling, take_directive};
use crate::clauses::{Clauses, Construct};
use crate::nest::places::{Usage, each_use, root};
use crate::nest::private;
use crate::tokens::{FirstError, generated, plain_name, quiet, refuse};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprForLoop, Ident, Item, Local, Pat, parse_quote, parse_quote_spanned};

const MARKER: &str = "__acc_redeclare";

/// The variable that `expr` declares afresh, if it is the marker for that. Only a device heeds it:
/// rustc has seen to it that a variable with no value carries none between trips or out of the loop.
pub(crate) fn is_redeclaration(expr: &Expr) -> Option<&Ident> {
    let Expr::Call(call) = expr else { return None };
    plain_name(&call.func).filter(|name| *name == MARKER)?;
    plain_name(&call.args[0])
}

/// Gives the trips of the loops that it visits their own copies of their private variables.
#[derive(Default)]
pub(crate) struct Privatise {
    /// Whether the code is a routine's own, which runs on the host as it is.
    on_host: bool,
    /// The code, if it is a construct's.
    construct: Option<TokenStream>,
    /// The variables in scope that `let` declared, and whether each still has no value.
    declared: Vec<(String, bool)>,
    error: FirstError,
}

impl Privatise {
    pub(crate) fn device_code(
        params: &mut [Pat],
        code: &mut Expr,
        enclosing: Enclosing<'_>,
    ) -> syn::Result<()> {
        let mut pass = Self::default();
        if let (Enclosing::Construct(clauses), Expr::Block(body)) = (enclosing, &mut *code) {
            let markers = clauses.privates().map(|(value, first)| private::marker(value, first));
            body.block.stmts.splice(..0, markers);
            pass.construct = Some(body.to_token_stream());
            params.iter_mut().for_each(|param| pass.visit_pat_mut(param));
        }
        pass.visit_expr_mut(code);
        pass.error.finish()
    }

    /// Makes a routine's body plain Rust. Its device code reports any mistake.
    pub(crate) fn routine(body: &mut Block) {
        Self { on_host: true, ..Self::default() }.visit_block_mut(body);
        Strip.visit_block_mut(body);
    }

    fn is_unset(&mut self, name: &Ident) -> Option<&mut bool> {
        let name = spelling(name);
        self.declared.iter_mut().rfind(|entry| entry.0 == name).map(|entry| &mut entry.1)
    }

    /// Whether `name` is from outside the construct, and its value there is the one to start from.
    fn is_captured(&mut self, name: &Ident, first: bool, each: &ExprForLoop) -> bool {
        self.is_unset(name).is_none()
            && self.construct.as_ref().is_some_and(|all| {
                !first || mentions(all.clone(), name) == mentions(each.to_token_stream(), name)
            })
    }

    /// Tells whether the loop now copies anything.
    fn privatise(&mut self, each: &mut ExprForLoop, clauses: &Clauses) -> bool {
        let (scope, mut copies, mut stmts) = (self.declared.len(), false, Vec::new());
        for (value, first) in clauses.privates() {
            if plain_name(root(value)).is_some_and(|name| self.is_captured(name, first, each)) {
                stmts.push(private::marker(value, first));
                continue;
            }
            let Some(name) = plain_name(value).cloned() else {
                let what = "this loop can make only the whole variable private";
                self.error.note(refuse(value, what, "copy this with `let mut` in the loop's body"));
                continue;
            };
            let at = generated(name.span());
            let is_unset = self.is_unset(&name).is_some_and(|unset| *unset);
            if !is_unset {
                copies = true;
                stmts.push(parse_quote_spanned!(at=> let mut #name = #name.clone();));
            } else if !self.on_host {
                let marker = Ident::new(MARKER, at);
                stmts.push(parse_quote_spanned!(at=> #marker(#name);));
            }
            self.declared.push((spelling(&name), is_unset));
        }
        self.visit_expr_for_loop_mut(each);
        self.declared.truncate(scope);
        innermost(each, depth(clauses)).body.stmts.splice(..0, stmts);
        copies
    }
}

fn mentions(tokens: TokenStream, name: &Ident) -> usize {
    let each = tokens.into_iter().map(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), name),
        token => usize::from(matches!(token, TokenTree::Ident(word) if word == *name)),
    });
    each.sum()
}

impl VisitMut for Privatise {
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_block_mut(&mut self, block: &mut Block) {
        let scope = self.declared.len();
        visit_mut::visit_block_mut(self, block);
        self.declared.truncate(scope);
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        let first = self.declared.len();
        self.visit_pat_mut(&mut local.pat);
        self.declared[first..].iter_mut().for_each(|entry| entry.1 = local.init.is_none());
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        if let Pat::Ident(binding) = pattern {
            self.declared.push((spelling(&binding.ident), false));
        }
        visit_mut::visit_pat_mut(self, pattern);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Assign(assign) = expr {
            // The left side may be a tuple of targets.
            each_use(&mut assign.left, &mut |target, _: Usage| {
                if let Some(unset) = plain_name(root(target)).and_then(|name| self.is_unset(name)) {
                    *unset = false;
                }
            });
        }
        let Expr::ForLoop(each) = expr else { return visit_mut::visit_expr_mut(self, expr) };
        let tokens = take_directive(&mut each.attrs.clone()).ok().flatten();
        let Some(Ok(clauses)) = tokens.map(|tokens| Clauses::parse(tokens, Construct::Loop)) else {
            return self.visit_expr_for_loop_mut(each);
        };
        let as_written = self.on_host.then(|| each.clone());
        if self.privatise(each, &clauses)
            && let Some(as_written) = as_written
        {
            // The loop as written stays, so that the lints see what the user does.
            let quiet = quiet();
            *expr = parse_quote!(if false { #as_written } else { #quiet #each });
        }
    }
}
