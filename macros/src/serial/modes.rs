//! Gives the nested loops of a construct the mode that the construct implies.

use crate::body::take_directive;
use crate::clauses::{Clauses, Construct};
use crate::tokens::FirstError;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, ExprForLoop, parse_quote};

/// Makes each nested loop `seq`. What it says about its variables still holds.
pub(crate) fn all_in_order(block: &mut Block) -> syn::Result<()> {
    const DROPPED: [&str; 7] = ["gang", "worker", "vector", "seq", "auto", "independent", "cache"];
    rewrite(block, |tokens, _| {
        let tokens = Vec::from_iter(tokens);
        let is_comma =
            |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
        let is_kept = |clause: &&[TokenTree]| {
            clause.first().is_some_and(|word| !DROPPED.contains(&&*word.to_string()))
        };
        let kept = tokens.split(is_comma).filter(is_kept).map(|clause| quote!(#(#clause)*));
        quote!(seq #(, #kept)*)
    })
}

/// Makes each nested loop `auto`, unless it has a mode of its own.
pub(crate) fn optional_unless_stated(block: &mut Block) -> syn::Result<()> {
    rewrite(block, |tokens, clauses| match crate::levels::mode(clauses) {
        Some(_) => tokens,
        None => quote!(auto, #tokens),
    })
}

fn rewrite(block: &mut Block, change: fn(TokenStream, &Clauses) -> TokenStream) -> syn::Result<()> {
    let mut pass = Rewrite { change, error: FirstError::default() };
    pass.visit_block_mut(block);
    pass.error.finish()
}

struct Rewrite {
    change: fn(TokenStream, &Clauses) -> TokenStream,
    error: FirstError,
}

impl Rewrite {
    fn attribute(&self, each: &mut ExprForLoop) -> syn::Result<()> {
        if let Some(tokens) = take_directive(&mut each.attrs)? {
            let clauses = Clauses::parse(tokens.clone(), Construct::Loop)?;
            let tokens = (self.change)(tokens, &clauses);
            each.attrs.push(parse_quote!(#[acc(#tokens)]));
        }
        Ok(())
    }
}

impl VisitMut for Rewrite {
    fn visit_expr_for_loop_mut(&mut self, each: &mut ExprForLoop) {
        if let Err(error) = self.attribute(each) {
            self.error.note(error);
        }
        visit_mut::visit_expr_for_loop_mut(self, each);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
