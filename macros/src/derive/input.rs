//! Reads a type's fields and their `#[acc(..)]` policies, and refuses what cannot be copied.

use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Error, GenericArgument, Ident, Member, Meta};
use syn::{PathArguments, Token, Type};

pub(super) enum Body<'a> {
    Struct(Vec<Field<'a>>),
    Enum(Vec<Variant<'a>>),
}

pub(super) struct Variant<'a> {
    pub(super) ident: &'a Ident,
    pub(super) fields: Vec<Field<'a>>,
}

pub(super) struct Field<'a> {
    pub(super) member: Member,
    pub(super) name: String,
    pub(super) ty: &'a Type,
    pub(super) policy: Policy,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Policy {
    Copy,
    CopyIn,
    Create,
    Skip,
}

impl<'a> Body<'a> {
    /// The fields that reach a device.
    pub(super) fn copied(&self) -> Vec<&Field<'a>> {
        let all: Vec<_> = match self {
            Self::Struct(fields) => fields.iter().collect(),
            Self::Enum(variants) => variants.iter().flat_map(|variant| &variant.fields).collect(),
        };
        all.into_iter().filter(|field| field.policy != Policy::Skip).collect()
    }
}

pub(super) fn read<'a>(item: &'a DeriveInput, errors: &mut Vec<Error>) -> Body<'a> {
    refuse_policies(&item.attrs, errors);
    if let Some(packed) = packed(&item.attrs) {
        let message = "`DeepCopy` cannot be derived for a packed struct\n\
                       help: remove `packed`; a device stores each field apart, without padding";
        errors.push(Error::new_spanned(packed, message));
        return Body::Struct(Vec::new());
    }
    match &item.data {
        Data::Struct(data) => Body::Struct(fields(&item.ident, &data.fields, errors)),
        Data::Enum(data) => {
            let variants = data.variants.iter().map(|variant| {
                refuse_policies(&variant.attrs, errors);
                Variant {
                    ident: &variant.ident,
                    fields: fields(&item.ident, &variant.fields, errors),
                }
            });
            Body::Enum(variants.collect())
        }
        Data::Union(data) => {
            let message = "`DeepCopy` cannot be derived for a union\n\
                           help: use an enum, which knows the field that is in use";
            errors.push(Error::new_spanned(data.union_token, message));
            Body::Struct(Vec::new())
        }
    }
}

fn fields<'a>(owner: &Ident, fields: &'a syn::Fields, errors: &mut Vec<Error>) -> Vec<Field<'a>> {
    let read = |(field, member): (&'a syn::Field, Member)| {
        let name = match &member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(position) => position.index.to_string(),
        };
        let policy = policy(&name, &field.attrs).and_then(|policy| {
            if policy == Policy::Skip || !contains(&field.ty, owner) {
                return Ok(policy);
            }
            let message = format!(
                "field `{name}` makes `{owner}` recursive, and a device needs a fixed depth\n\
                 help: keep the nodes in one `Vec` and link them by index, \
                 or mark the field `#[acc(skip)]`"
            );
            Err(Error::new_spanned(&field.ty, message))
        });
        let policy = policy.unwrap_or_else(|error| {
            errors.push(error);
            Policy::Skip
        });
        Field { member, name, ty: &field.ty, policy }
    };
    fields.iter().zip(fields.members()).map(read).collect()
}

fn policy(field: &str, attrs: &[Attribute]) -> syn::Result<Policy> {
    const HELP: &str = "help: write one of `#[acc(copyin)]` (never copied back), \
                        `#[acc(create)]` (never copied) and `#[acc(skip)]` (host only)";
    let mut found = None;
    for attr in attrs.iter().filter(|attr| attr.path().is_ident("acc")) {
        let words = (attr.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated).ok())
            .filter(|words| !words.is_empty())
            .ok_or_else(|| {
                Error::new_spanned(attr, format!("expected a policy for field `{field}`\n{HELP}"))
            })?;
        for word in words {
            let refuse = |what: String| Err(Error::new(word.span(), format!("{what}\n{HELP}")));
            let policy = match word.to_string().as_str() {
                "copyin" => Policy::CopyIn,
                "create" => Policy::Create,
                "skip" => Policy::Skip,
                _ => return refuse(format!("unknown policy `{word}` on field `{field}`")),
            };
            if found.replace(policy).is_some() {
                return refuse(format!("field `{field}` has more than one policy"));
            }
        }
    }
    Ok(found.unwrap_or(Policy::Copy))
}

fn refuse_policies(attrs: &[Attribute], errors: &mut Vec<Error>) {
    for attr in attrs.iter().filter(|attr| attr.path().is_ident("acc")) {
        let message = "a policy goes on a field\nhelp: move it to each field that it is meant for";
        errors.push(Error::new_spanned(attr, message));
    }
}

fn packed(attrs: &[Attribute]) -> Option<Meta> {
    (attrs.iter().filter(|attr| attr.path().is_ident("repr")))
        .filter_map(|attr| {
            attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok()
        })
        .flatten()
        .find(|hint| hint.path().is_ident("packed"))
}

/// Whether `ty` plainly holds an `owner`. Any other generic type may use it as a mere marker;
/// where it does not, rustc finds the cycle.
fn contains(ty: &Type, owner: &Ident) -> bool {
    match ty {
        Type::Array(array) => contains(&array.elem, owner),
        Type::Slice(slice) => contains(&slice.elem, owner),
        Type::Reference(reference) => contains(&reference.elem, owner),
        Type::Paren(paren) => contains(&paren.elem, owner),
        Type::Group(group) => contains(&group.elem, owner),
        Type::Tuple(tuple) => tuple.elems.iter().any(|ty| contains(ty, owner)),
        Type::Path(syn::TypePath { qself: None, path }) => {
            let Some(last) = path.segments.last() else { return false };
            if path.segments.len() == 1 && (last.ident == *owner || last.ident == "Self") {
                return true;
            }
            let PathArguments::AngleBracketed(arguments) = &last.arguments else { return false };
            ["Vec", "Box", "Option", "Result"].iter().any(|known| last.ident == known)
                && (arguments.args.iter())
                    .any(|arg| matches!(arg, GenericArgument::Type(ty) if contains(ty, owner)))
        }
        _ => false,
    }
}
