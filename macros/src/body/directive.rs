//! A statement with an `#[acc(..)]` attribute, on its way through the passes.
//!
//! It travels as a call, so that each pass visits the expressions of its clauses like any others.

use crate::clauses::{Clauses, Construct};
use crate::tokens::{anchor, block_expr, generated, plain_name, quiet, refuse, variable};
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, ExprCall, Ident, Item, Meta, Stmt, parse_quote_spanned};

const MARKER: &str = "__acc_directive";

/// The parts of a marker.
pub(crate) struct Directive<'e> {
    /// What the attribute says. The names in it are never resolved.
    pub(crate) tokens: TokenStream,
    /// Expressions from the clauses. The host's copy drops them.
    pub(crate) operands: Vec<&'e mut Expr>,
    pub(crate) code: &'e mut Expr,
}

impl<'e> Directive<'e> {
    /// A block that stands for `code` under an attribute. Passes take each operand to be borrowed.
    pub(crate) fn marker(tokens: &TokenStream, operands: &[Expr], code: Expr) -> Expr {
        let at = generated(anchor(&code));
        let mut call = ExprCall {
            attrs: Vec::new(),
            func: Box::new(variable(Ident::new(MARKER, at))),
            paren_token: syn::token::Paren(at),
            args: Default::default(),
        };
        call.args.push(parse_quote_spanned!(at=> __acc_clauses!(#tokens)));
        call.args.extend(operands.iter().map(|operand| {
            Expr::Reference(syn::ExprReference {
                attrs: Vec::new(),
                and_token: syn::Token![&](at),
                mutability: None,
                expr: Box::new(operand.clone()),
            })
        }));
        call.args.push(code);
        let stmts = vec![Stmt::Expr(Expr::Call(call), None)];
        let block = syn::Block { brace_token: syn::token::Brace(at), stmts };
        block_expr(block)
    }

    /// The parts of `expr`, if it is the call in a marker.
    pub(crate) fn of(expr: &'e mut Expr) -> Option<Self> {
        let Expr::Call(call) = expr else { return None };
        plain_name(&call.func).filter(|name| *name == MARKER)?;
        let mut args = call.args.iter_mut();
        let (Expr::Macro(clauses), code) = (args.next()?, args.next_back()?) else { return None };
        let operands = args.map(|arg| match arg {
            Expr::Reference(borrow) => &mut *borrow.expr,
            other => other,
        });
        Some(Self { tokens: clauses.mac.tokens.clone(), operands: operands.collect(), code })
    }

    /// The clauses, if it is a loop's.
    pub(crate) fn loop_clauses(&self) -> Option<Clauses> {
        let tokens = matches!(self.code, Expr::ForLoop(_)).then(|| self.tokens.clone())?;
        Clauses::parse(tokens, Construct::Loop).ok()
    }
}

pub(crate) fn is_directive(attr: &Attribute) -> bool {
    attr.path().is_ident("acc")
}

/// Keeps `unused_braces` from a block that a directive needs, for when the directive is gone.
pub(crate) fn excuse_braces(expr: &mut Expr) {
    if let Expr::Block(syn::ExprBlock { attrs, block, .. }) = expr
        && attrs.iter().any(is_directive)
    {
        block.brace_token = syn::token::Brace(generated(block.brace_token.span.join()));
    }
}

/// Removes the `#[acc(..)]` attributes, and joins what they say. A leading `loop` says nothing more.
pub(crate) fn take(attrs: &mut Vec<Attribute>) -> syn::Result<Option<TokenStream>> {
    let mut lists = Vec::new();
    for attr in attrs.extract_if(.., |attr| is_directive(attr)).collect::<Vec<_>>() {
        let Meta::List(list) = attr.meta else {
            return Err(refuse(attr, "this attribute needs clauses", "write `#[acc(vector)]`"));
        };
        let is_comma =
            |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
        let mut tokens = list.tokens.into_iter().peekable();
        if tokens
            .next_if(|first| matches!(first, TokenTree::Ident(word) if word == "loop"))
            .is_some()
        {
            tokens.next_if(is_comma);
        }
        let mut tokens: Vec<_> = tokens.collect();
        tokens.pop_if(|last| is_comma(last));
        lists.push(TokenStream::from_iter(tokens));
    }
    let clauses = lists.iter().filter(|list| !list.is_empty());
    Ok((!lists.is_empty()).then(|| quote!(#(#clauses),*)))
}

/// Removes every `#[acc(..)]` from the code that it visits, which leaves the sequential program.
pub(crate) struct Strip;

impl VisitMut for Strip {
    fn visit_attributes_mut(&mut self, attrs: &mut Vec<Attribute>) {
        attrs.retain(|attr| !is_directive(attr));
    }

    /// As on a construct's own loop, indexing by the counter is the idiom.
    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        if let Stmt::Expr(Expr::ForLoop(each), _) = stmt
            && each.attrs.iter().any(is_directive)
        {
            each.attrs.push(syn::parse_quote!(
                #[allow(clippy::needless_range_loop, clippy::manual_memcpy, clippy::manual_slice_fill)]
            ));
        }
        visit_mut::visit_stmt_mut(self, stmt);
    }

    /// A variable that only a size mentions must still count as used.
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        excuse_braces(expr);
        let tokens = match expr {
            Expr::ForLoop(each) => take(&mut each.attrs).ok().flatten(),
            _ => None,
        };
        visit_mut::visit_expr_mut(self, expr);
        let clauses = tokens.and_then(|tokens| Clauses::parse(tokens, Construct::Loop).ok());
        let sizes = clauses.iter().flat_map(|clauses| {
            crate::levels::sizes(clauses).into_iter().flatten().chain(clauses.tile.iter().flatten())
        });
        let sizes: Vec<_> = sizes.filter(|size| !matches!(size, Expr::Lit(_))).collect();
        if !sizes.is_empty() {
            let quiet = quiet();
            *expr =
                syn::parse_quote!({ #quiet let () = if false { let _ = (#(#sizes,)*); }; #expr });
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
