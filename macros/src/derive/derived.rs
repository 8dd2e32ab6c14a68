//! Which of the standard traits a type derives, so that device code can follow their known meaning.
//!
//! rustc removes the `#[derive(..)]` that it is expanding, and those before it, from a derive's
//! input, and no bound tells a derived impl from a written one. So they are read from the source
//! file. Where that fails, nothing counts as derived, and device code that needs one is refused.

use super::source::Source;
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Path, Token};

const KNOWN: [&str; 6] = ["Clone", "Debug", "Default", "Ord", "PartialEq", "PartialOrd"];

pub(super) fn derived(item: &DeriveInput, source: Option<&Source>) -> Vec<&'static str> {
    let earlier = source.map(Source::derives).unwrap_or_default();
    let lists = earlier.iter().chain(&item.attrs).filter(|attr| attr.path().is_ident("derive"));
    let paths: Vec<_> = lists
        .filter_map(|attr| {
            attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).ok()
        })
        .flatten()
        .collect();
    // Variants are ordered by discriminant, which a type with fields does not let anyone read.
    let hides_order = matches!(&item.data, Data::Enum(data)
        if data.variants.iter().any(|v| v.discriminant.is_some()) && data.variants.iter().any(|v| !v.fields.is_empty()));
    KNOWN
        .into_iter()
        .filter(|name| {
            paths.iter().any(|path| path.is_ident(name)) && !(hides_order && name.ends_with("Ord"))
        })
        .collect()
}
