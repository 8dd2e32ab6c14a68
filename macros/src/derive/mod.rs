//! `#[derive(DeepCopy)]`: one constant that says where a type's fields lie.

mod bounds;
mod derived;
mod expand;
mod host_methods;
mod input;
mod source;

use proc_macro2::TokenStream;
use syn::DeriveInput;

/// The impl comes even after an error, without the faulty fields, so one mistake gives one message.
pub(crate) fn deep_copy(item: &DeriveInput) -> TokenStream {
    let mut errors = Vec::new();
    let mut tokens = expand::deep_copy(item, &input::read(item, &mut errors));
    tokens.extend(errors.into_iter().map(syn::Error::into_compile_error));
    tokens
}
