//! The name under which the crate being compiled knows the library.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// The path by which generated code names the library.
pub(crate) fn krate() -> TokenStream {
    let name = match crate_name("acc-offload") {
        Ok(FoundCrate::Name(key)) if is_renamed(&key) => Ident::new_raw(&key, Span::call_site()),
        // Without a manifest that lists it, as in a build by another tool, it has its own name too.
        _ => Ident::new("acc", Span::call_site()),
    };
    quote!(::#name)
}

/// A dependency that is not renamed has the package's name as its key, and is called `acc`. One that
/// is renamed to `acc_offload` has the same key, and only cargo's `--extern` tells the two apart.
fn is_renamed(key: &str) -> bool {
    match key {
        "acc" => false,
        "acc_offload" => {
            std::env::args_os().any(|arg| arg.as_encoded_bytes().starts_with(b"acc_offload="))
        }
        _ => true,
    }
}
