//! What lets an optimised build compile the host's copy of a body several times, and vectorise it.
//!
//! The body is written once. What differs is in statements around it, which `debug_assertions`
//! leaves out, so that an unoptimised build is spared the time to compile them.

use crate::tokens::numbered;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::BTreeSet;

/// The statement, in a build without `debug_assertions` alone.
pub(super) fn if_optimised(statement: TokenStream) -> TokenStream {
    quote!(#[cfg(not(debug_assertions))] #statement)
}

/// The closure's argument that says that no index is out of bounds.
pub(super) fn proved() -> Ident {
    Ident::new("proved", Span::mixed_site())
}

/// Declares `code`, which runs the block `host` or gives the description `unit`. With `versions`,
/// an optimised build inlines it into each of those.
pub(super) fn closure(host: &TokenStream, unit: &TokenStream, versions: bool) -> TokenStream {
    let (span, proved) = (Span::mixed_site(), proved());
    let closure = quote_spanned! {span=>
        |chunk: ::core::option::Option<&mut __acc::Chunk<'_>>, #proved: ::core::primitive::bool, unit: &mut ::core::option::Option<__acc::Unit>| match chunk {
            ::core::option::Option::Some(chunk) => #host,
            _ => __acc::describe(unit, #unit),
        }
    };
    if !versions {
        return quote_spanned!(span=> let code = #closure;);
    }
    let wrap = if_optimised(quote_spanned!(span=> let code = __acc::Versions(code);));
    // In a `let` itself, a closure cannot have an attribute.
    quote_spanned!(span=> let code = { #[cfg_attr(not(debug_assertions), inline(always))] #closure }; #wrap)
}

/// Declares what the body indexes each of these captures through.
pub(super) fn views(captures: &BTreeSet<usize>) -> TokenStream {
    if captures.is_empty() {
        return quote!();
    }
    let [views, pointers] = ["view", "pointer"]
        .map(|family| captures.iter().map(|&number| numbered(family, number)).collect::<Vec<_>>());
    let proved = proved();
    let unchecked = [
        quote! {
            let (#(mut #views,)*) = {
                use __acc::AsItIs as _;
                (#(__acc::Indexed((&raw const *#views).cast_mut()).view(#proved),)*)
            };
        },
        quote!(let (#(#views,)*) = (#(&raw mut #views,)*);),
    ]
    .map(if_optimised);
    quote!(#(let #views = #pointers;)* #(#unchecked)*)
}
