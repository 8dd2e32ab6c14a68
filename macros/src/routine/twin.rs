//! A routine's twin: a function of the same signature, whose result type leads to the description.

use super::describe::Function;
use super::overload::std_module;
use crate::tokens::{mentions, method_code, numbered, quiet, refuse, result_type};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Block, FnArg, Ident, ItemImpl, ReturnType, Signature, Type, Visibility, parse_quote};

/// In a trait the twin asks for `Self: Sized`, so that the trait still works as `dyn`.
pub(super) fn twin(
    function: &Function<'_>,
    name: &Ident,
    visibility: &Visibility,
    in_trait: bool,
    errors: &mut Vec<syn::Error>,
) -> TokenStream {
    if let Err(error) = check(function.signature) {
        errors.push(error);
        return quote!();
    }
    let mut generics = function.signature.generics.clone();
    if in_trait {
        generics.make_where_clause().predicates.push(parse_quote!(Self: Sized));
    }
    let (krate, mut unnamed, mut mode) = (crate::krate(), Vec::new(), quote!(Shared));
    let mut inputs = function.signature.inputs.clone();
    for (number, input) in inputs.iter_mut().enumerate() {
        match input {
            FnArg::Receiver(receiver) if matches!(&*receiver.ty, Type::Reference(ty) if ty.mutability.is_some()) => {
                mode = quote!(Exclusive)
            }
            FnArg::Receiver(_) => {}
            FnArg::Typed(typed) => {
                let param = numbered("param", number);
                (typed.attrs, *typed.pat) = (Vec::new(), parse_quote!(#param));
                if mentions(typed.ty.to_token_stream(), "impl") {
                    unnamed.push(quote!(let #param = #krate::__private::Slot::of(&#param);));
                }
            }
        }
    }
    let (bounds, result, description, quiet) = (
        &generics.where_clause,
        result_type(function.signature),
        function.describe(None, errors),
        quiet(),
    );
    let this = function.signature.receiver().map_or(quote!(()), |this| this.ty.to_token_stream());
    let code = quote!(#krate::__private::Takes<#this, impl #krate::__private::Describe>);
    quote! {
        #[doc(hidden)]
        #quiet
        #visibility fn #name #generics(#inputs) -> #krate::__private::Call<#result, #code, #krate::__private::#mode>
        #bounds
        {
            #(#unnamed)*
            #krate::__private::Call::new(move || #description)
        }
    }
}

/// Whether a function with this signature can be given a twin.
pub(crate) fn has_twin(signature: &Signature) -> bool {
    check(signature).is_ok()
}

fn check(signature: &Signature) -> syn::Result<()> {
    if let Some(token) = &signature.unsafety {
        return Err(refuse(
            token,
            "a routine cannot be `unsafe`",
            "index as usual: checks that can be proved are dropped",
        ));
    }
    if let Some(token) = &signature.asyncness {
        return Err(refuse(token, "a routine cannot be `async`", "make it a plain function"));
    }
    if let Some(input) =
        signature.inputs.iter().find(|input| mentions(input.to_token_stream(), "dyn"))
    {
        return Err(refuse(
            input,
            "`dyn` is not supported in device code",
            "take `&impl Trait`, or an enum",
        ));
    }
    match &signature.output {
        ReturnType::Type(_, ty)
            if matches!(**ty, Type::Never(_))
                || ["impl", "dyn"].iter().any(|word| mentions(ty.to_token_stream(), word)) =>
        {
            Err(refuse(
                ty,
                "a routine's result needs a type that can be named",
                "name the type, or take a closure to call with each item",
            ))
        }
        _ => Ok(()),
    }
}

/// Whether [`unhidden`] can vouch for the methods of this impl of a trait.
pub(crate) fn is_probed(header: &ItemImpl) -> bool {
    // A primitive type's own methods are built-ins, whose twins come first as they do.
    primitive(&header.self_ty).is_none()
        && header.generics.params.is_empty()
        && matches!(*header.self_ty, Type::Path(_) | Type::Group(_))
        && !mentions(header.self_ty.to_token_stream(), "_")
        && header.trait_.as_ref().is_some_and(|(_, path, _)| std_module(path).is_none())
}

/// The condition that no inherent method hides a trait's method of this name and not its twin,
/// with the items that it needs. A module of its own, outside the impl, sees the type's inherent
/// items and none of the user's traits. It cannot see an impl's parameters.
pub(super) fn unhidden(
    header: &ItemImpl,
    name: &Ident,
    beside: &mut TokenStream,
) -> Option<(TokenStream, &'static str)> {
    if !is_probed(header) {
        return None;
    }
    let (this, twin, quiet) = (&header.self_ty, crate::tokens::twin(name), quiet());
    let module = format_ident!("__acc_probe_{:x}", method_code(&quote!(#header #name).to_string()));
    beside.extend(quote! {
        #quiet
        #[no_implicit_prelude]
        mod #module {
            pub(super) trait Carries { type This: ?::core::marker::Sized; }
            pub(super) struct Absent;
            trait Fallback { const #name: Absent = Absent; const #twin: Absent = Absent; }
            impl<T: ?::core::marker::Sized> Fallback for T {}
            fn is_absent<T>(_: T) -> bool { ::core::any::type_name::<T>() == ::core::any::type_name::<Absent>() }
            pub(super) fn unhidden() -> bool {
                is_absent(<<Absent as Carries>::This>::#name) || !is_absent(<<Absent as Carries>::This>::#twin)
            }
        }
        impl #module::Carries for #module::Absent { type This = #this; }
    });
    let help = "the type has an inherent method of the same name, which a call may mean: put `#[acc::routine]` on that too, or rename it";
    Some((quote!(#module::unhidden()), help))
}

fn primitive(ty: &Type) -> Option<Ident> {
    syn::parse2::<Ident>(ty.to_token_stream())
        .ok()
        .filter(|name| crate::body::PRIMITIVES.iter().any(|known| name == known))
}

/// In an impl for a primitive type, `body` with that type's name in place of `Self` in each call,
/// since a call is routed by how it is spelt.
pub(super) fn spelt_out(body: &Block, this: &Type) -> Block {
    struct Rename(Ident);

    impl VisitMut for Rename {
        fn visit_expr_path_mut(&mut self, path: &mut syn::ExprPath) {
            if let Some(first) =
                path.path.segments.first_mut().filter(|first| first.ident == "Self")
            {
                first.ident = self.0.clone();
            }
        }
    }

    let mut body = body.clone();
    primitive(this).into_iter().for_each(|name| Rename(name).visit_block_mut(&mut body));
    body
}
