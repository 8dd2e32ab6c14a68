//! Which of the standard traits a type derives, so that device code can follow their known meaning.
//!
//! rustc removes the `#[derive(..)]` that it is expanding, and those before it, from a derive's
//! input, and no bound tells a derived impl from a written one. So they are read from the source
//! file. Where that fails, nothing counts as derived, and device code that needs one is refused.

use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Path, Token};

const KNOWN: [&str; 6] = ["Clone", "Debug", "Default", "Ord", "PartialEq", "PartialOrd"];

pub(super) fn derived(item: &DeriveInput) -> Vec<&'static str> {
    let earlier = earlier_attributes().unwrap_or_default();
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

/// The attribute that names this derive, and the `#[derive(..)]`s directly before it.
fn earlier_attributes() -> Option<Vec<Attribute>> {
    const START: &str = "#[derive(";
    let span = proc_macro::Span::call_site();
    let source = std::fs::read_to_string(span.local_file()?).ok()?;
    let line_start: usize =
        source.split_inclusive('\n').take(span.line().checked_sub(1)?).map(str::len).sum();
    let here =
        line_start + source[line_start..].char_indices().nth(span.column().checked_sub(1)?)?.0;
    let (mut start, end) = (source[..here].rfind(START)?, here + source[here..].find(")]")? + 2);
    let parse = |start: usize| {
        syn::parse::Parser::parse_str(Attribute::parse_outer, &source[start..end]).ok()
    };
    let mut attributes = parse(start).filter(|attributes| attributes.len() == 1)?;
    while let Some(before) = source[..start].rfind(START)
        && source[..before].rsplit('\n').next().is_some_and(|indent| indent.trim().is_empty())
        && let Some(more) = parse(before).filter(|_| !source[before..start].contains("*/"))
    {
        (start, attributes) = (before, more);
    }
    Some(attributes)
}
