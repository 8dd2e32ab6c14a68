//! Writes the impl.

use super::bounds::bounded_types;
use super::input::{Body, Field, Policy, Variant};
use super::source::Source;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use std::collections::BTreeSet;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Ident, Member, parse_quote};

pub(super) fn deep_copy(item: &DeriveInput, body: &Body<'_>) -> TokenStream {
    let krate = crate::krate();
    let ident = &item.ident;
    let name = ident.unraw().to_string();

    let mut generics = item.generics.clone();
    for ty in bounded_types(&item.generics, body) {
        generics.make_where_clause().predicates.push(parse_quote!(#ty: #krate::DeepCopy));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let repr = match body {
        Body::Struct(fields) => {
            let fields = fields.iter().map(|field| {
                let member = &field.member;
                describe(field, quote!(at), quote!(::core::mem::offset_of!(Self, #member)))
            });
            quote!(__acc::Repr::of_struct::<Self>(#name, &[#(#fields),*]))
        }
        Body::Enum(variants) => {
            let idents = variants.iter().map(|variant| variant.ident);
            let tags = 0..variants.len();
            let described = variants.iter().map(|variant| describe_variant(variant, variants));
            quote! {
                __acc::Repr::of_enum::<Self>(
                    #name,
                    |__value| match *__value { #(Self::#idents { .. } => #tags,)* },
                    &[#(#described),*],
                )
            }
        }
    };
    let source = Source::read();
    let twins = source.as_ref().map(|source| super::host_methods::twins(ident, source));
    let derived = super::derived::derived(item, source.as_ref());
    let derived = quote!(&[#(#derived),*]);
    let outline = outline(item, body, &derived);
    let markers = body.copied().into_iter().map(marker).collect::<BTreeSet<_>>().into_iter();
    // Finds a cycle where the type is declared, and not where it is first used.
    let evaluate = (item.generics.params.is_empty())
        .then(|| quote!(let _ = <#ident as #krate::DeepCopy>::__REPR;));

    quote! {
        const _: () = {
            use #krate::__private::derive as __acc;

            mod __field {
                #(pub enum #markers {})*
            }

            #[automatically_derived]
            unsafe impl #parameters #krate::DeepCopy for #ident #arguments #bounds {
                type __Unwrap = __acc::Itself;
                const __REPR: &'static __acc::Repr = &#repr.deriving(#derived);
            }

            #outline

            #evaluate
        };

        #twins
    }
}

/// The names alone, which device code needs to build a value whatever the type's parameters are.
fn outline(item: &DeriveInput, body: &Body<'_>, derived: &TokenStream) -> TokenStream {
    let (krate, ident, name) = (crate::krate(), &item.ident, item.ident.unraw().to_string());
    let row = |name: String, discriminant: TokenStream, fields: &[Field<'_>]| {
        let fields = fields.iter().map(|field| &field.name);
        quote!((#name, #discriminant, &[#(#fields),*]))
    };
    let (rows, arms) = match body {
        Body::Struct(fields) => {
            let row = row(name.clone(), quote!(::core::option::Option::None), fields);
            // A type that is refused stands here without its fields.
            let is_whole =
                matches!(&item.data, Data::Struct(own) if own.fields.len() == fields.len());
            (vec![row], vec![if is_whole { arm(quote!(Self), fields, 0) } else { quote!(_ => 0) }])
        }
        Body::Enum(all) => {
            let rows = all.iter().map(|variant| {
                row(variant.ident.unraw().to_string(), discriminant(variant, all), &variant.fields)
            });
            let arms = (all.iter().enumerate())
                .map(|(tag, Variant { ident, fields })| arm(quote!(Self::#ident), fields, tag));
            (rows.collect(), arms.collect())
        }
    };
    let ((parameters, arguments, bounds), is_enum) =
        (item.generics.split_for_impl(), matches!(body, Body::Enum(_)));
    quote! {
        #[automatically_derived]
        impl #parameters #krate::__private::Outline for #ident #arguments #bounds {
            fn outline() -> #krate::__private::Adt {
                let outline = #krate::__private::outline::<Self>(#name, #is_enum, &[#(#rows),*]);
                #krate::__private::Adt { derives: #derived, ..outline }
            }

            fn variant(&self) -> usize {
                match *self { #(#arms)* }
            }
        }
    }
}

/// Gives a variant's position. It compiles only if the variant has just these fields and types,
/// which an attribute macro after the derive may have changed.
fn arm(path: TokenStream, fields: &[Field<'_>], position: usize) -> TokenStream {
    let each = fields.iter().enumerate().map(|(number, Field { member, ty, policy, .. })| {
        if *policy == Policy::Skip {
            return (quote!(#member: _), quote!());
        }
        let (part, at) = (format_ident!("__part{number}"), Span::call_site().located_at(ty.span()));
        let check = quote_spanned!(at=> let #part = __acc::Slot::of(#part); let _: __acc::Slot<#ty> = #part;);
        (quote!(#member: ref #part), check)
    });
    let (patterns, checks): (Vec<_>, TokenStream) = each.unzip();
    quote!(#path { #(#patterns),* } => { #checks #position })
}

fn discriminant(variant: &Variant<'_>, all: &[Variant<'_>]) -> TokenStream {
    let ident = variant.ident;
    if all.iter().all(|variant| variant.fields.is_empty()) {
        quote!(::core::option::Option::Some(Self::#ident {} as ::core::primitive::i128))
    } else {
        quote!(::core::option::Option::None)
    }
}

fn describe_variant(variant: &Variant<'_>, all: &[Variant<'_>]) -> TokenStream {
    let Variant { ident, fields } = variant;
    let name = ident.unraw().to_string();
    let discriminant = discriminant(variant, all);
    let set = if fields.iter().any(|field| field.policy == Policy::Skip) {
        quote!(|_| {})
    } else {
        // The same expression as in `describe`, so that rustc reports a faulty type only once.
        let blanks = fields.iter().map(|field| {
            let (member, repr) = (&field.member, repr_of(field));
            quote!(#member: unsafe { __acc::blank(#repr) })
        });
        quote!(|__slot| { __slot.write(Self::#ident { #(#blanks),* }); })
    };
    let otherwise = (all.len() > 1).then(|| quote!(_ => 0,));
    let fields = fields.iter().map(|field| {
        let member = &field.member;
        let offset = quote! {
            |__value| match __value {
                Self::#ident { #member: __part, .. } => __acc::offset_in(__value, __part),
                #otherwise
            }
        };
        describe(field, quote!(of_variant::<Self>), offset)
    });
    quote!(__acc::Variant::new::<Self>(#name, #discriminant, #set, &[#(#fields),*]))
}

fn describe(field: &Field<'_>, constructor: TokenStream, offset: TokenStream) -> TokenStream {
    let name = &field.name;
    let policy = match field.policy {
        Policy::Copy => quote!(Copy),
        Policy::CopyIn => quote!(CopyIn),
        Policy::Create => quote!(Create),
        Policy::Skip => return quote!(__acc::Field::skipped(#name)),
    };
    let repr = repr_of(field);
    quote!(__acc::Field::#constructor(#name, #repr, __acc::Policy::#policy, #offset))
}

fn repr_of(field: &Field<'_>) -> TokenStream {
    let (ty, marker) = (field.ty, marker(field));
    quote_spanned! {Span::call_site().located_at(ty.span())=>
        <#ty as __acc::Member<__field::#marker>>::OF_A_TYPE_THAT_MUST_NOT_BE_RECURSIVE
    }
}

/// A type with the field's name, which is how that name gets into rustc's message.
fn marker(field: &Field<'_>) -> Ident {
    let mut marker = match &field.member {
        Member::Named(ident) => ident.clone(),
        Member::Unnamed(position) => format_ident!("_{}", position.index),
    };
    marker.set_span(Span::call_site());
    marker
}
