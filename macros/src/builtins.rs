//! `#[builtins]`, which `acc` uses to declare a standard method's twin beside its lowering.

use crate::tokens::{result_type, twin};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{FnArg, Generics, ItemTrait, Token, TraitItem, Type, parse_quote};

/// `impl<T> [T]`: a type that has the methods.
pub(crate) struct Implementor(Generics, Type);

impl Parse for Implementor {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        input.parse::<Token![impl]>()?;
        Ok(Self(input.parse()?, input.parse()?))
    }
}

/// Rewrites a float's method for `Ahead<R>`.
struct SelfIsFloat;

impl VisitMut for SelfIsFloat {
    fn visit_receiver_mut(&mut self, _: &mut syn::Receiver) {}

    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path) if path.path.is_ident("Self") => *ty = parse_quote!(R::Float),
            _ => syn::visit_mut::visit_type_mut(self, ty),
        }
    }
}

pub(crate) fn expand(
    implementors: &Punctuated<Implementor, Token![,]>,
    mut family: ItemTrait,
) -> TokenStream {
    let (name, marker) = (family.ident.clone(), format_ident!("{}Family", family.ident));
    let of_numbers =
        family.attrs.extract_if(.., |attr| attr.path().is_ident("numbers")).count() > 0;
    let comes_first =
        family.attrs.extract_if(.., |attr| attr.path().is_ident("comes_first")).count() > 0;
    let (mut builtins, mut inherent) = (Vec::new(), Vec::new());
    for item in &mut family.items {
        let TraitItem::Fn(method) = item else { continue };
        let marked = |word: &str| method.attrs.iter().any(|attr| attr.path().is_ident(word));
        let by_reference = method
            .sig
            .receiver()
            .and_then(|receiver| receiver.reference.as_ref().map(|_| receiver.mutability));
        let receiver = match by_reference {
            _ if marked("length") => quote!(Length),
            _ if marked("as_written") => quote!(AsWritten),
            Some(_) => quote!(Reference),
            None => quote!(Value),
        };
        let mode =
            if by_reference.flatten().is_some() { quote!(Exclusive) } else { quote!(Shared) };
        let params = method.sig.inputs.iter_mut().map(|input| match input {
            FnArg::Receiver(_) => quote!(this),
            FnArg::Typed(typed) => {
                let pattern = std::mem::replace(&mut *typed.pat, parse_quote!(_));
                quote!(#pattern)
            }
        });
        let params: Vec<_> = params.collect();
        let (count, position) = (params.len(), builtins.len());
        let lowering = method.default.replace(parse_quote!({ crate::kernel::witness::dead() }));
        let lowering = if of_numbers {
            quote!(#(let #params = cx.scalar(&#params)?;)* Ok(crate::kernel::lower::Node::from(#lowering)))
        } else {
            quote!(#lowering)
        };
        let types = method.attrs.iter().find(|attr| attr.path().is_ident("types"));
        let types =
            types.and_then(|attr| attr.meta.require_list().ok()).map(|list| list.tokens.clone());
        builtins.push(quote! {
            crate::kernel::builtins::Builtin {
                receiver: crate::kernel::builtins::Receiver::#receiver,
                #[allow(unused_variables, unused_braces, clippy::useless_conversion)]
                lower: |cx, callee, args| {
                    let Ok([#(#params),*]) = <[_; #count]>::try_from(args) else { unreachable!("rustc counted the arguments") };
                    #lowering
                },
            }
        });
        let result = result_type(&method.sig);
        let doc = format!("The twin of `{}`.", method.sig.ident);
        method.attrs = vec![parse_quote!(#[doc = #doc])];
        method.sig.ident = twin(&method.sig.ident);
        method.sig.output = parse_quote! {
            -> crate::kernel::witness::Call<#result, crate::kernel::builtins::Member<#marker, #position, #types>, crate::kernel::witness::#mode>
        };
        if comes_first && by_reference.is_none() {
            let mut signature = method.sig.clone();
            SelfIsFloat.visit_signature_mut(&mut signature);
            inherent.push(quote!(#[doc = #doc] pub #signature { crate::kernel::witness::dead() }));
        }
    }
    let inherent = comes_first.then(|| quote!(impl<R: crate::kernel::shadow::FloatBehind + ?Sized> crate::kernel::shadow::Ahead<R> { #(#inherent)* }));
    family.vis = parse_quote!(pub);
    let arguments = family.generics.split_for_impl().1;
    let impls = implementors
        .iter()
        .map(|Implementor(generics, ty)| quote!(impl #generics #name #arguments for #ty {}));
    quote! {
        /// Twins of methods of the standard library.
        #[allow(clippy::wrong_self_convention, clippy::type_complexity)]
        #family

        #(#impls)*

        #inherent

        /// Their lowerings.
        #[derive(Debug)]
        pub struct #marker;

        impl crate::kernel::builtins::Family for #marker {
            const BUILTINS: &'static [crate::kernel::builtins::Builtin] = &[#(#builtins),*];
        }
    }
}
