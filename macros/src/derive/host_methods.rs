//! Twins with no device code, for the methods of a type that are not routines.
//!
//! An inherent method hides a trait's of the same name. With no twin of its own it would not hide
//! the trait's twin, and a device would run that one. No bound or probe can list a type's inherent
//! methods, so they are read from the impl blocks beside its definition.

use crate::routine::{has_twin, is_probed};
use crate::tokens::{is_among, last_name, quiet, result_type, twin};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, FnArg, Ident, ImplItem, ImplItemFn, ItemImpl, Type, parse_quote};

/// Attributes that neither make a routine nor remove what they are on.
const INERT: &str =
    "allow cold deny deprecated directives doc expect inline must_use track_caller warn";

pub(super) fn twins(name: &Ident, impls: &[ItemImpl]) -> TokenStream {
    let own = impls.iter().filter(|block| {
        let Type::Path(ty) = &*block.self_ty else { return false };
        ty.path.segments.len() == 1 && ty.path.segments[0].ident == *name
    });
    let (inherent, of_traits): (Vec<_>, Vec<_>) = own.partition(|block| block.trait_.is_none());
    // Lowering refuses the clashes with these, and with `Ord`'s `min`, `max` and `clamp`.
    let probed = of_traits.into_iter().filter(|block| is_probed(block));
    let probed: Vec<_> = probed.flat_map(methods).map(|method| &method.sig.ident).collect();
    let needs_twin = |method: &&ImplItemFn| {
        let name = &method.sig.ident;
        are_inert(&method.attrs)
            && method.sig.receiver().is_some()
            && has_twin(&method.sig)
            && !probed.contains(&name)
            && !is_among(name, "min max clamp")
    };
    let blocks = inherent.into_iter().filter(|block| are_inert(&block.attrs)).map(|block| {
        let ((parameters, _, bounds), this) = (block.generics.split_for_impl(), &block.self_ty);
        let (twins, quiet) = (methods(block).filter(needs_twin).map(refusing_twin), quiet());
        quote!(#quiet impl #parameters #this #bounds { #(#twins)* })
    });
    blocks.collect()
}

fn methods(block: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    block.items.iter().filter_map(|item| if let ImplItem::Fn(f) = item { Some(f) } else { None })
}

fn are_inert(attrs: &[Attribute]) -> bool {
    attrs.iter().all(|attr| is_among(last_name(attr.path()), INERT))
}

fn refusing_twin(method: &ImplItemFn) -> TokenStream {
    let (krate, visibility, signature) = (crate::krate(), &method.vis, &method.sig);
    let (name, generics) = (twin(&signature.ident), &signature.generics);
    let (mut inputs, bounds) = (signature.inputs.clone(), &generics.where_clause);
    for input in &mut inputs {
        if let FnArg::Typed(typed) = input {
            *typed.pat = parse_quote!(_);
        }
    }
    let result = result_type(signature);
    quote! {
        #[doc(hidden)]
        #visibility fn #name #generics(#inputs) -> #krate::__private::Call<#result, #krate::__private::NotRoutine>
        #bounds
        {
            #krate::__private::dead()
        }
    }
}
