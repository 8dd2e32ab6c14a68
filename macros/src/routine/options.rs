//! The arguments of `#[routine]`.

use crate::tokens::{last_name, refuse};
use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{Attribute, Block, LitInt, Meta, Signature, Stmt};

/// The largest `max_depth`. Each level is a function of its own in the kernel.
const DEEPEST: u32 = 256;

#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    pub(super) max_depth: Option<u32>,
}

impl Options {
    pub(super) fn parse(arguments: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|meta| match last_name(&meta.path).as_str() {
            "seq" => Ok(()),
            "max_depth" => {
                let literal: LitInt = meta.value()?.parse()?;
                let depth =
                    literal.base10_parse().ok().filter(|depth| (1..=DEEPEST).contains(depth));
                let help = "lower it, or write the recursion as a loop";
                options.max_depth = Some(depth.ok_or_else(|| {
                    refuse(literal, format!("`max_depth` must be from 1 to {DEEPEST}"), help)
                })?);
                Ok(())
            }
            word => Err(refuse(
                &meta.path,
                format!("`#[acc::routine]` does not take `{word}`"),
                "it takes `seq` and `max_depth = 16`",
            )),
        });
        parser.parse2(arguments).map(|()| options)
    }

    /// These options, or those of a method's own attribute, which is removed.
    pub(super) fn with_own(self, attrs: &mut Vec<Attribute>, errors: &mut Vec<syn::Error>) -> Self {
        let own = attrs.extract_if(.., |attr| last_name(attr.path()) == "routine").last();
        let Some(Meta::List(list)) = own.map(|attr| attr.meta) else { return self };
        Self::parse(list.tokens).unwrap_or_else(|error| {
            errors.push(error);
            self
        })
    }

    /// Makes the bound hold in a loop that runs on the host, as it does on a device.
    pub(super) fn count_depth(self, signature: &Signature, body: &mut Block) {
        let Some(bound) = self.max_depth.filter(|_| signature.constness.is_none()) else { return };
        let (krate, name) = (crate::krate(), signature.ident.unraw().to_string());
        let guard = quote_spanned! {Span::mixed_site()=>
            let _depth = {
                ::std::thread_local!(static CALLS: ::core::cell::Cell<u32> = const { ::core::cell::Cell::new(0) });
                #krate::__private::Depth::enter(&CALLS, #bound, #name)
            };
        };
        body.stmts.insert(0, Stmt::Expr(syn::Expr::Verbatim(guard), None));
    }
}
