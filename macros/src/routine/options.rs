//! The arguments of `#[routine]`.

use crate::clauses::Level;
use crate::levels::Privatise;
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
    /// The outermost level of the loops that it may hold. `None` is `seq`.
    pub(super) level: Option<Level>,
    pub(super) max_depth: Option<u32>,
}

impl Options {
    /// `level` stands unless the arguments name another.
    pub(super) fn parse(arguments: TokenStream, level: Option<Level>) -> syn::Result<Self> {
        let (mut options, mut has_level) = (Self { level, max_depth: None }, false);
        let parser = syn::meta::parser(|meta| match last_name(&meta.path).as_str() {
            word @ ("gang" | "worker" | "vector" | "seq") => {
                if std::mem::replace(&mut has_level, true) {
                    let help = "name the outermost level of the loops that it holds";
                    return Err(refuse(&meta.path, "a routine has one level", help));
                }
                let levels = [Level::Gang, Level::Worker, Level::Vector];
                options.level = levels.into_iter().find(|level| level.name() == word);
                Ok(())
            }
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
                "it takes `gang`, `worker`, `vector` or `seq`, and `max_depth = 16`",
            )),
        });
        parser.parse2(arguments).map(|()| options)
    }

    /// These options, or those of a method's own attribute, which is removed.
    pub(super) fn with_own(self, attrs: &mut Vec<Attribute>, errors: &mut Vec<syn::Error>) -> Self {
        let own = attrs.extract_if(.., |attr| last_name(attr.path()) == "routine").last();
        let Some(Meta::List(list)) = own.map(|attr| attr.meta) else { return self };
        Self::parse(list.tokens, self.level).unwrap_or_else(|error| {
            errors.push(error);
            self
        })
    }

    /// Makes the user's own copy of a routine plain Rust that does what a device would.
    pub(super) fn prepare_for_host(self, signature: &Signature, body: &mut Block) {
        Privatise::routine(body);
        self.count_depth(signature, body);
    }

    /// Makes the bound hold in a loop that runs on the host, as it does on a device.
    fn count_depth(self, signature: &Signature, body: &mut Block) {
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
