//! What lets an optimised build compile the host's copy of a body several times, and vectorise it.
//!
//! The body is written once. What differs is in statements around it, which `debug_assertions`
//! leaves out, so that an unoptimised build is spared the time to compile them.

use crate::clauses::Reduction;
use crate::tokens::numbered;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::BTreeSet;

fn if_optimised(statement: TokenStream) -> TokenStream {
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

/// The statements that give each iteration of a row its own accumulators.
#[derive(Default)]
pub(super) struct Lanes {
    /// Before the rows.
    pub(super) spread: TokenStream,
    /// At the start of each `row`.
    pub(super) row: TokenStream,
    /// At the start of the iteration at each `position`.
    pub(super) iteration: TokenStream,
    /// After the rows.
    pub(super) gather: TokenStream,
}

impl Lanes {
    pub(super) fn new(reductions: &[Reduction]) -> Self {
        // A product has one accumulator: where large and small factors alternate, several would overflow.
        let has_lanes = |each: &Reduction| {
            each.is_updated && each.depth == 0 && ["+", "max", "min"].contains(&&*each.op)
        };
        let numbers = (0..reductions.len()).filter(|&number| has_lanes(&reductions[number]));
        let (lanes, totals): (Vec<_>, Vec<_>) =
            numbers.map(|number| (numbered("lanes", number), numbered("total", number))).unzip();
        if lanes.is_empty() {
            return Self::default();
        }
        let span = Span::mixed_site();
        let empty = lanes.iter().map(|_| quote!(__acc::Lanes::empty()));
        let spread = [
            quote!(let (#(mut #lanes,)*) = (#(#empty,)*);),
            quote_spanned!(span=> { #(#lanes.spread(&#totals, chunk);)* }),
        ];
        Self {
            spread: spread.into_iter().map(if_optimised).collect(),
            row: if_optimised(quote_spanned!(span=> let first = row.start;)),
            iteration: if_optimised(quote_spanned! {span=>
                let (#(mut #totals,)*) = (#(#lanes.at(&mut #totals, position.unchecked_sub(first)),)*);
            }),
            gather: if_optimised(
                quote_spanned!(span=> { #(#lanes.gather(&mut #totals, chunk);)* }),
            ),
        }
    }
}
