//! The clauses that are fixed when a construct is compiled, for `acc`'s `kernel::ir::options`.

use crate::clauses::Clauses;
use crate::json::{Json, ToJson, object};
use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;

/// The syntax tree's `options`, without those that have their default.
pub(crate) fn syntax(clauses: &Clauses) -> Json {
    let name = clauses.name.as_ref().map(|name| name.value());
    let all: [(_, &dyn ToJson, _); _] = [
        ("name", &name, name.is_some()),
        ("independent", &true, clauses.mode == Some(crate::clauses::Mode::Independent)),
        ("fast_math", &true, clauses.fast_math),
        ("tiled", &clauses.tile.len(), !clauses.tile.is_empty()),
    ];
    let given: Vec<_> =
        all.iter().filter(|option| option.2).map(|option| (option.0, option.1)).collect();
    if given.is_empty() { Json("{}".into()) } else { object(&given) }
}

/// `construct`, a block whose value is an `acc::Result<()>`, under its name if it has one.
pub(crate) fn named(clauses: &Clauses, construct: TokenStream) -> TokenStream {
    let (Some(name), krate) = (&clauses.name, crate::krate()) else { return construct };
    quote_spanned!(Span::mixed_site()=> #krate::__private::Named::enter(#name).finish(#construct))
}

/// Gives the launcher the sizes of `tile`, which each launch computes.
pub(crate) fn tile(clauses: &Clauses) -> TokenStream {
    let size = |(position, size): (usize, &Option<syn::Expr>)| {
        size.as_ref()
            .map(|size| quote_spanned!(Span::mixed_site()=> launcher.tile(#position, #size);))
    };
    clauses.tile.iter().enumerate().filter_map(size).collect()
}
