//! One `#[acc(..)]` in host code.

use crate::body::is_directive;
use crate::clauses::{Clauses, Construct, Update};
use crate::tokens::{refuse, text};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Attribute, Expr, Ident, Token};

pub(super) enum Directive {
    Compute(Compute),
    Data(Box<Clauses>),
    /// The calls of an `update` or a `wait`.
    Before(TokenStream),
}

/// A directive that is one of the macros.
pub(super) struct Compute {
    name: Ident,
    clauses: TokenStream,
}

impl Directive {
    pub(super) fn parse(attr: &Attribute) -> syn::Result<Self> {
        const HELP: &str =
            "start with `parallel_loop`, `serial`, `kernels`, `data`, `update` or `wait`";
        let all = attr.meta.require_list()?.tokens.clone();
        if all.is_empty() {
            return Err(refuse(attr, "this names no directive", HELP));
        }
        attr.parse_args_with(|input: ParseStream<'_>| {
            let name = Ident::parse_any(input)?;
            let rest = || {
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
                input.parse::<TokenStream>()
            };
            let clauses = |construct, example: &str| {
                let clauses = Clauses::parse(rest()?, construct)?;
                if clauses.data.is_empty() && clauses.updates.is_empty() {
                    let help = format!("write `#[acc({name}, {example})]`");
                    return Err(refuse(&name, format!("`{name}` names no variable"), help));
                }
                Ok(clauses)
            };
            match name.to_string().as_str() {
                "parallel_loop" | "serial" | "kernels" => {
                    Ok(Self::Compute(Compute { clauses: rest()?, name }))
                }
                "data" => Ok(Self::Data(Box::new(clauses(Construct::Data, "copy(a)")?))),
                "update" => {
                    Ok(Self::Before(calls(&clauses(Construct::Update, "self(a)")?, name.span())))
                }
                "wait" => {
                    input.parse::<TokenStream>()?;
                    Ok(Self::Before(calls(&Clauses::parse(all, Construct::Wait)?, name.span())))
                }
                "gang" | "worker" | "vector" | "seq" | "auto" | "independent" | "atomic"
                | "cache" => {
                    let what = format!("`{name}` belongs inside a compute construct or a routine");
                    Err(refuse(&name, what, HELP))
                }
                _ => Err(refuse(&name, format!("unknown directive `{name}`"), HELP)),
            }
        })
    }
}

impl Compute {
    /// The macro's call. The `inner` directives are those of device code.
    pub(super) fn around(&self, inner: &[Attribute], code: &Expr) -> Expr {
        let Self { name, clauses } = self;
        let ends_in_comma =
            clauses.clone().into_iter().last().is_none_or(|last| last.to_string() == ",");
        let comma = (!ends_in_comma).then(|| quote!(,));
        let code = match code {
            // The macro would take its first name for a clause.
            Expr::MethodCall(_) | Expr::Call(_) if name == "parallel_loop" => {
                let help = "write `for x in a.iter_mut() { .. }` in place of `for_each`, and a \
                            `reduction` in place of `sum` or `fold`";
                let error = refuse(code, "`parallel_loop` goes on a `for` loop", help);
                return Expr::Verbatim(error.into_compile_error());
            }
            _ if name == "parallel_loop" => quote!(#(#inner)* #code),
            Expr::Block(block) if inner.is_empty() && block.label.is_none() => quote!(#code),
            _ => quote!({ #(#inner)* #code; }),
        };
        let krate = krate_at(name.span());
        let call = quote_spanned!(name.span()=> #krate::#name!(#clauses #comma #code));
        Expr::Verbatim(or_panic(call, name.span()))
    }
}

/// The library's path as if the user had written it here, so that what it leads to names this line.
pub(super) fn krate_at(span: Span) -> TokenStream {
    let place = |mut token: proc_macro2::TokenTree| {
        token.set_span(span);
        token
    };
    crate::krate().into_iter().map(place).collect()
}

pub(super) fn or_panic(result: TokenStream, at: Span) -> TokenStream {
    let krate = krate_at(at);
    quote_spanned!(at=> #krate::__private::or_panic(#result))
}

/// The waits and the updates that the clauses ask for.
fn calls(clauses: &Clauses, at: Span) -> TokenStream {
    let krate = krate_at(at);
    let updates = clauses.updates.iter().map(|Update { to_device, value }| {
        let (name, required) = (text(value), !clauses.if_present);
        let call = match to_device {
            true => quote_spanned!(at=> #krate::__private::send(#name, &#value, #required)),
            false => quote_spanned!(at=> #krate::__private::fetch(#name, (#value).__acc_reborrow(), #required)),
        };
        or_panic(call, at)
    });
    let mut calls = quote!(#(#updates;)*);
    if let Some(queues) = clauses.queues() {
        let arguments = quote_spanned!(Span::mixed_site()=> queue, &awaited, || { #calls #krate::Result::Ok(()) });
        let queued = or_panic(quote_spanned!(at=> #krate::__private::queued(#arguments)), at);
        calls = quote!(#queues #queued;);
    }
    let (condition, quiet) = (clauses.condition.iter(), crate::tokens::quiet());
    quote!(#quiet { use #krate::__private::Reborrow as _; #(if (#condition))* { #calls } })
}

pub(super) fn take_directives(attrs: &mut Vec<Attribute>) -> Vec<Attribute> {
    attrs.extract_if(.., |attr| is_directive(attr)).collect()
}
