//! Routines in impls of the standard library's traits, which cannot be given twins.

use super::describe::Function;
use crate::tokens::{import, last_name, method_code, quiet};
use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, GenericParam, ItemImpl, Path, PathArguments, Type, parse_quote};

/// The module of `core` that has a trait of this name, if device code can call its methods.
pub(super) fn std_module(path: &Path) -> Option<TokenStream> {
    const OPS: [&str; 14] = [
        "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr", "Neg", "Not",
        "Index", "IndexMut",
    ];
    let name = last_name(path);
    Some(match name.strip_suffix("Assign").unwrap_or(&name) {
        "PartialEq" | "PartialOrd" | "Ord" => quote!(cmp),
        "From" => quote!(convert),
        "Default" => quote!(default),
        "Clone" => quote!(clone),
        op if OPS.contains(&op) => quote!(ops),
        _ => return None,
    })
}

/// Rewrites `Self` for use outside the trait's impl.
struct Outside<'a> {
    implemented: &'a Path,
    /// What replaces a bare `Self`, where that is not in scope.
    this: Option<&'a Type>,
}

impl VisitMut for Outside<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        let Type::Path(syn::TypePath { qself: None, path }) = ty else { return };
        let this = self.this.cloned().unwrap_or_else(|| parse_quote!(Self));
        let mut implemented = self.implemented.clone();
        if let Some(last) = implemented.segments.last_mut().filter(|last| last.ident == "IndexMut")
        {
            let arguments = &last.arguments;
            implemented = parse_quote!(::core::ops::Index #arguments);
        }
        match path.segments.iter().collect::<Vec<_>>()[..] {
            [only] if only.ident == "Self" => *ty = this,
            [first, name] if first.ident == "Self" && name.ident == "Output" => {
                *ty = parse_quote!(<#this as #implemented>::Output)
            }
            _ => {}
        }
    }
}

/// The `Implements` impl of one method, and its registration for generic code.
pub(super) fn overload(
    header: &ItemImpl,
    function: &Function<'_>,
    errors: &mut Vec<syn::Error>,
) -> TokenStream {
    let Some((_, implemented, _)) = &header.trait_ else { return quote!() };
    let (module, last, name) =
        (std_module(implemented), implemented.segments.last(), &function.signature.ident);
    let (mut signature, mut body) = (function.signature.clone(), function.body.cloned());
    let mut outside = Outside { implemented, this: None };
    outside.visit_signature_mut(&mut signature);
    body.iter_mut().for_each(|body| outside.visit_block_mut(body));
    let function = Function {
        signature: &signature,
        body: body.as_ref(),
        path: function.path.clone(),
        guard: None,
        ..*function
    };
    // A trait of the user's may have the same name, so rustc is asked to confirm which it is.
    let description =
        function.describe(Some(quote!(<Self as ::core::#module::#last>::#name)), errors);

    let (this, mut generics) = (&*header.self_ty, header.generics.clone());
    let mut other = match last.map(|last| &last.arguments) {
        Some(PathArguments::AngleBracketed(list))
            if let Some(GenericArgument::Type(other)) = list.args.first() =>
        {
            other.clone()
        }
        _ => this.clone(),
    };
    outside.this = Some(this);
    outside.visit_type_mut(&mut other);
    outside.visit_generics_mut(&mut generics);
    let (parameters, _, bounds) = generics.split_for_impl();
    let (method, code) = (name.to_string(), method_code(&name.to_string()));
    let (this_side, other_side) = (side(this), side(&other));
    let (key, instances) = instances(&generics);
    let (import, quiet) = (import(), quiet());
    // Indexing looks through references.
    let references = method.starts_with("index").then(|| [quote!(&), quote!(&mut)]);
    let references = references.into_iter().flatten().map(|reference| {
        quote! {
            impl #parameters __acc::Implements<#code, #other> for #reference #this #bounds {
                fn operator() -> __acc::Operator {
                    <#this as __acc::Implements<#code, #other>>::operator()
                }
            }
        }
    });
    quote! {
        #quiet
        const _: () = {
            #import

            impl #parameters __acc::Implements<#code, #other> for #this #bounds {
                fn operator() -> __acc::Operator {
                    __acc::Operator::Routine(|| #description)
                }
            }

            #(#references)*

            trait __AccInstance {
                fn overload(self) -> ::core::option::Option<__acc::Overload>;
            }

            impl #parameters __AccInstance for __acc::Slot<#key> #bounds {
                fn overload(self) -> ::core::option::Option<__acc::Overload> {
                    let operator = <#this as __acc::Implements<#code, #other>>::operator;
                    ::core::option::Option::Some(__acc::Overload { method: #method, this: #this_side, other: #other_side, operator })
                }
            }

            __acc::inventory::submit! {
                __acc::Registration(|| {
                    use __acc::NoInstance as _;
                    ::core::iter::IntoIterator::into_iter([#(__acc::Slot::<#instances>::NEW.overload()),*]).flatten().collect()
                })
            }
        };
    }
}

/// The number of references that a type starts with, and what is behind them.
fn side(mut ty: &Type) -> TokenStream {
    let mut depth = 0_usize;
    loop {
        match ty {
            Type::Reference(reference) => (ty, depth) = (&reference.elem, depth + 1),
            Type::Group(group) => ty = &group.elem,
            _ => return quote!((#depth, __acc::TypeInfo::of::<#ty>())),
        }
    }
}

/// The impl's parameters as one type, and the choices of them that generic code can find: all its
/// types one common number, and all its lengths one small size. Those that miss a bound drop out.
fn instances(generics: &syn::Generics) -> (TokenStream, Vec<TokenStream>) {
    let tuple = |number: Option<&TokenStream>, size: Option<usize>| {
        let parts = generics.params.iter().filter_map(|param| match param {
            GenericParam::Type(syn::TypeParam { ident, .. }) => Some(number.map_or(
                quote!(::core::marker::PhantomData<#ident>),
                |ty| quote!(::core::marker::PhantomData<#ty>),
            )),
            GenericParam::Const(syn::ConstParam { ident, .. }) => {
                Some(size.map_or(quote!([(); #ident]), |size| quote!([(); #size])))
            }
            GenericParam::Lifetime(_) => None,
        });
        quote!((#(#parts,)*))
    };
    let numbers = [quote!(f64), quote!(f32), quote!(i64), quote!(i32)];
    let numbers = &numbers[..if generics.type_params().next().is_some() { 4 } else { 1 }];
    let sizes = if generics.const_params().next().is_some() { 2..5 } else { 2..3 };
    (
        tuple(None, None),
        numbers
            .iter()
            .flat_map(|number| sizes.clone().map(|size| tuple(Some(number), Some(size))))
            .collect(),
    )
}
