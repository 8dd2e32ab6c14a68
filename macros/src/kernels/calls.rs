//! The methods and the indexing in what the host computes. Only lowering knows whether one is the
//! user's own and reads elements, so they are listed for the launch to look up.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::collections::BTreeSet;
use syn::visit::{self, Visit};
use syn::{Expr, ExprIndex, ExprMethodCall};

/// Each name, with every line that it may be said to be on.
#[derive(Default)]
pub(super) struct HostCalls(BTreeSet<(u32, String)>);

impl HostCalls {
    pub(super) fn note(&mut self, value: &Expr) {
        self.visit_expr(value);
    }

    fn add(&mut self, name: &str, tokens: TokenStream) {
        for token in tokens {
            self.0.insert((token.span().unwrap().line() as u32, name.to_owned()));
            if let TokenTree::Group(group) = token {
                self.add(name, group.stream());
            }
        }
    }
}

impl Visit<'_> for HostCalls {
    fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
        self.add(&call.method.to_string(), call.to_token_stream());
        visit::visit_expr_method_call(self, call);
    }

    fn visit_expr_index(&mut self, index: &ExprIndex) {
        self.add("index", index.to_token_stream());
        visit::visit_expr_index(self, index);
    }
}

impl ToTokens for HostCalls {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let calls = self.0.iter().map(|(line, name)| quote!((#line, #name)));
        tokens.extend(quote!(&[#(#calls),*]));
    }
}
