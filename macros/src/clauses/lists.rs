//! The lists that clauses take as arguments.

use crate::tokens::refuse;
use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, Token};

fn list<T>(
    tokens: TokenStream,
    item: fn(ParseStream<'_>) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    let items =
        |input: ParseStream<'_>| Punctuated::<T, Token![,]>::parse_terminated_with(input, item);
    Ok(items.parse2(tokens)?.into_iter().collect())
}

/// An expression, where OpenACC might have put a modifier such as `zero:` first.
fn expression(input: ParseStream<'_>) -> syn::Result<Expr> {
    if input.peek(Ident::peek_any) && input.peek2(Token![:]) && !input.peek2(Token![::]) {
        let modifier = Ident::parse_any(input)?;
        let what = format!("acc does not support the modifier `{modifier}:`");
        return Err(refuse(modifier, what, "leave it out"));
    }
    let mut value = input.parse()?;
    crate::body::ungroup(&mut value);
    Ok(value)
}

pub(super) fn one(tokens: TokenStream) -> syn::Result<Expr> {
    expression.parse2(tokens)
}

pub(super) fn expressions(tokens: TokenStream) -> syn::Result<Vec<Expr>> {
    list(tokens, expression)
}

/// The sizes of a tile. `None` is `*`.
pub(super) fn sizes(tokens: TokenStream) -> syn::Result<Vec<Option<Expr>>> {
    list(tokens, |input| {
        let after_star = input.fork();
        if after_star.parse::<Token![*]>().is_ok()
            && (after_star.is_empty() || after_star.peek(Token![,]))
        {
            return input.parse::<Token![*]>().map(|_| None);
        }
        expression(input).map(Some)
    })
}

/// A list of places. A `&` or `&mut` before one says nothing more, and is dropped.
pub(super) fn variables(tokens: TokenStream) -> syn::Result<Vec<Expr>> {
    let place = |value: Expr| {
        let value = if let Expr::Reference(borrow) = value { *borrow.expr } else { value };
        match crate::nest::places::root(&value) {
            Expr::Path(_) => Ok(value),
            _ => Err(refuse(
                &value,
                "a clause needs a variable, a field or a sub-slice",
                "bind this with `let` first",
            )),
        }
    };
    expressions(tokens)?.into_iter().map(place).collect()
}
