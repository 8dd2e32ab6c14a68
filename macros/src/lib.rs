//! The procedural macros of `acc`. They know syntax, never types: see `design/compiler.md`.

mod derive;

use proc_macro::TokenStream;

/// Lets a struct or an enum be mapped to a device, with everything that it owns.
///
/// A field may be marked `#[acc(copyin)]` (never copied back), `#[acc(create)]` (never copied)
/// or `#[acc(skip)]` (host only). The trait of this name has an example.
#[proc_macro_derive(DeepCopy, attributes(acc))]
pub fn derive_deep_copy(input: TokenStream) -> TokenStream {
    derive::deep_copy(&syn::parse_macro_input!(input)).into()
}

/// The path by which generated code names the library.
fn krate() -> proc_macro2::TokenStream {
    quote::quote!(::acc)
}
