//! `#[routine]`: leaves the user's item as it is, and adds a twin for each function in it.

mod describe;
mod options;
mod overload;
mod twin;

pub(crate) use twin::{has_twin, is_probed};

use crate::tokens::{last_name, mentions, quiet, refuse, twin as twin_name};
use describe::Function;
use options::Options;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{ImplItem, Item, ItemFn, ItemImpl, ItemTrait, TraitItem, Visibility};

/// The item comes even after an error, so one mistake gives one message.
pub(crate) fn routine(arguments: TokenStream, tokens: TokenStream) -> TokenStream {
    let mut item = match syn::parse2::<Item>(tokens.clone()) {
        Ok(item) => item,
        Err(_) => return tokens,
    };
    let mut errors = Vec::new();
    let options = Options::parse(arguments, None).unwrap_or_else(|error| {
        errors.push(error);
        Options::default()
    });
    let beside = match &mut item {
        Item::Fn(function) => function_twin(function, options, &mut errors),
        Item::Impl(block) => impl_twins(block, options, &mut errors),
        Item::Trait(definition) => trait_twins(definition, options, &mut errors),
        other => {
            errors.push(refuse(
                other,
                "`#[acc::routine]` cannot go on this item",
                "put it on a function, an impl block or a trait",
            ));
            quote!()
        }
    };
    let errors = errors.into_iter().map(syn::Error::into_compile_error);
    quote!(#item #beside #(#errors)*)
}

fn function_twin(item: &mut ItemFn, options: Options, errors: &mut Vec<syn::Error>) -> TokenStream {
    let (name, visibility) = (item.sig.ident.clone(), item.vis.clone());
    let in_impl = item.sig.receiver().is_some() || mentions(item.to_token_stream(), "Self");
    let path = if in_impl { quote!(Self::#name) } else { quote!(#name) };
    let function = Function {
        signature: &item.sig,
        body: Some(&item.block),
        path,
        has_owner: in_impl,
        options,
        guard: None,
    };
    let beside = if in_impl {
        twin::twin(&function, &twin_name(&name), &visibility, false, errors)
    } else {
        let twin = twin::twin(
            &function,
            &quote::format_ident!("as_acc_routine"),
            &visibility,
            false,
            errors,
        );
        let (name, quiet) = (
            syn::Ident::new_raw(
                &syn::ext::IdentExt::unraw(&name).to_string(),
                proc_macro2::Span::call_site(),
            ),
            quiet(),
        );
        quote!(#[doc(hidden)] #quiet #[derive(Debug, Clone, Copy)] #visibility enum #name {} #quiet impl #name { #twin })
    };
    options.prepare_for_host(&item.sig, &mut item.block);
    beside
}

fn impl_twins(block: &mut ItemImpl, outer: Options, errors: &mut Vec<syn::Error>) -> TokenStream {
    let header = ItemImpl { items: Vec::new(), ..block.clone() };
    let implemented = header.trait_.as_ref().map(|(_, path, _)| path);
    if let Some(path) = implemented
        .filter(|path| ["Deref", "DerefMut", "Drop", "Iterator"].contains(&&*last_name(path)))
    {
        errors.push(refuse(
            path,
            format!("`{}` cannot be implemented for device code", last_name(path)),
            "write a method, and call it by name",
        ));
        return quote!();
    }
    let is_overload = implemented.is_some_and(|path| overload::std_module(path).is_some());
    let (mut twins, mut beside) = (Vec::new(), quote!());
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        let (options, name) = (outer.with_own(&mut method.attrs, errors), &method.sig.ident);
        let path = implemented.map_or_else(
            || quote!(Self::#name),
            |implemented| quote!(<Self as #implemented>::#name),
        );
        let body = twin::spelt_out(&method.block, &header.self_ty);
        let function = Function {
            signature: &method.sig,
            body: Some(&body),
            path,
            has_owner: true,
            options,
            guard: twin::unhidden(&header, name, &mut beside),
        };
        let conditions = method.attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
        if is_overload {
            let overload = overload::overload(&header, &function, errors);
            beside.extend(quote!(#(#conditions)* #overload));
        } else {
            let twin = twin::twin(&function, &twin_name(name), &method.vis, false, errors);
            twins.push(ImplItem::Verbatim(quote!(#(#conditions)* #twin)));
        }
        options.prepare_for_host(&method.sig, &mut method.block);
    }
    block.items.append(&mut twins);
    if implemented.is_some() && !is_overload {
        block.items.push(ImplItem::Verbatim(quote!(
            #[doc(hidden)]
            fn trait_is_an_acc_routine() -> bool {
                true
            }
        )));
    }
    beside
}

fn trait_twins(
    definition: &mut ItemTrait,
    outer: Options,
    errors: &mut Vec<syn::Error>,
) -> TokenStream {
    let (trait_name, arguments) = (&definition.ident, definition.generics.split_for_impl().1);
    let this = quote!(<Self as #trait_name #arguments>);
    let mut twins = Vec::new();
    for item in &mut definition.items {
        let TraitItem::Fn(method) = item else { continue };
        let (options, name) = (outer.with_own(&mut method.attrs, errors), &method.sig.ident);
        // An impl without the attribute may override the method and not its twin.
        let guard = Some((quote!(#this::trait_is_an_acc_routine()), describe::ANNOTATE_IMPL));
        let function = Function {
            signature: &method.sig,
            body: method.default.as_ref(),
            path: quote!(#this::#name),
            has_owner: true,
            options,
            guard,
        };
        let conditions = method.attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
        let twin = twin::twin(&function, &twin_name(name), &Visibility::Inherited, true, errors);
        twins.push(TraitItem::Verbatim(quote!(#(#conditions)* #twin)));
        if let Some(body) = &mut method.default {
            options.prepare_for_host(&method.sig, body);
        }
    }
    let quiet = quiet();
    twins.push(TraitItem::Verbatim(quote!(#[doc(hidden)] #quiet fn trait_is_an_acc_routine() -> bool where Self: Sized { false })));
    definition.items.append(&mut twins);
    quote!()
}
