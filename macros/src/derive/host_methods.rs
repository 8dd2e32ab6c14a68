//! Twins with no device code, for the methods of a type that are not routines and may hide one.
//!
//! An inherent method hides a trait's of the same name. With no twin of its own it would not hide
//! the trait's twin, and a device would run that one. No bound or probe can list a type's inherent
//! methods, so they are read from the impl blocks beside its definition.
//!
//! A twin that did not compile would refuse a correct program, so any doubt leaves it out. It allows
//! only the lints that the method does, since a crate may forbid any other.

use super::source::{Source, is_inert};
use crate::routine::{has_twin, is_probed};
use crate::tokens::{is_among, last_name, mentions, result_type, twin};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, FnArg, Ident, ImplItem, ImplItemFn, ItemImpl, Type, parse_quote};

/// The standard traits' methods whose twins a method call on a type of the user's can find.
const STANDARD: &str = "clone into try_into into_iter eq ne partial_cmp lt le gt ge cmp";

pub(super) fn twins(name: &Ident, source: &Source) -> TokenStream {
    let methods_in_file = source.method_names();
    let may_clash = |name: &str| {
        is_among(name, STANDARD) || methods_in_file.get(name).is_some_and(|&count| count > 1)
    };
    if !methods_in_file.keys().any(|name| may_clash(name)) {
        return quote!();
    }
    let impls = source.impls(name);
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
        may_clash(&name.to_string())
            && are_inert(&method.attrs)
            && can_be_copied(&method.sig)
            && method.sig.receiver().is_some()
            && has_twin(&method.sig)
            && !probed.contains(&name)
            && !is_among(name, "min max clamp")
    };
    let blocks = inherent.into_iter().filter_map(|block| {
        let ((parameters, _, bounds), this) = (block.generics.split_for_impl(), &block.self_ty);
        let allowed = allowed(&block.attrs);
        let header = quote!(#allowed impl #parameters #this #bounds);
        let twins: TokenStream = methods(block).filter(needs_twin).map(refusing_twin).collect();
        (!twins.is_empty() && are_inert(&block.attrs) && can_be_copied(&header))
            .then(|| quote!(#header { #twins }))
    });
    blocks.collect()
}

fn methods(block: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    block.items.iter().filter_map(|item| if let ImplItem::Fn(f) = item { Some(f) } else { None })
}

fn are_inert(attrs: &[Attribute]) -> bool {
    attrs.iter().all(|attr| is_inert(&last_name(attr.path())))
}

/// A macro may be defined after the type, and the copy is in this crate's edition, which reserves `gen`.
fn can_be_copied(tokens: impl ToTokens) -> bool {
    let tokens = tokens.into_token_stream();
    !tokens.to_string().contains('!') && !mentions(tokens, "gen")
}

fn allowed(attrs: &[Attribute]) -> TokenStream {
    let lists = attrs.iter().filter(|attr| is_among(last_name(attr.path()), "allow expect"));
    let lints = lists.filter_map(|attr| Some(&attr.meta.require_list().ok()?.tokens));
    quote!(#(#[allow(#lints)])*)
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
    let (result, allowed) = (result_type(signature), allowed(&method.attrs));
    quote! {
        #[doc(hidden)]
        #allowed
        #visibility fn #name #generics(#inputs) -> #krate::__private::Call<#result, #krate::__private::NotRoutine>
        #bounds
        {
            // Clippy asks why a `Box<Self>` is not used.
            let _ = #krate::__private::Slot::of(&self);
            #krate::__private::dead()
        }
    }
}
