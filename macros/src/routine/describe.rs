//! The code that describes one routine: its witness, and the `Routine` that follows from it.

use super::options::Options;
use crate::body::{Body, Translator};
use crate::json::object;
use crate::levels::Enclosing;
use crate::tokens::{import, mentions, numbered, plain_name, refuse, result_type};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit::Visit;
use syn::{Block, Expr, ExprBlock, FnArg, GenericParam, Pat, Signature, Type, parse_quote};

pub(super) const ANNOTATE_IMPL: &str = "put `#[acc::routine]` on the trait's impl for this type";

/// A function, a method, or a trait's declaration of one.
pub(super) struct Function<'a> {
    pub(super) signature: &'a Signature,
    pub(super) body: Option<&'a Block>,
    /// How its twin names it, without generic arguments.
    pub(super) path: TokenStream,
    /// Whether `Self` means anything.
    pub(super) has_owner: bool,
    pub(super) options: Options,
    /// A condition without which the body may not be the one that runs, and the way out.
    pub(super) guard: Option<(TokenStream, &'static str)>,
}

impl Function<'_> {
    pub(super) fn param_types(&self) -> impl Iterator<Item = &Type> {
        self.signature.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => &*receiver.ty,
            FnArg::Typed(typed) => &*typed.ty,
        })
    }

    fn is_inherent(&self) -> bool {
        self.has_owner && self.path.to_string().starts_with("Self")
    }

    /// A block whose value is the `Routine`. A parameter of an `impl Trait` type, which cannot
    /// be named, needs its slot declared already. `also` is another path to the same function.
    pub(super) fn describe(
        &self,
        also: Option<TokenStream>,
        errors: &mut Vec<syn::Error>,
    ) -> TokenStream {
        let params: Vec<_> =
            (0..self.signature.inputs.len()).map(|number| numbered("param", number)).collect();
        let named = self
            .param_types()
            .zip(&params)
            .filter(|(ty, _)| !mentions(ty.to_token_stream(), "impl"));
        let declarations = named.map(|(ty, param)| quote!(let #param = __acc::Slot::<#ty>::NEW;));
        let generics = self.signature.generics.params.iter().filter_map(|param| match param {
            GenericParam::Type(param) => Some(&param.ident),
            GenericParam::Const(param) => Some(&param.ident),
            GenericParam::Lifetime(_) => None,
        });
        let absent = |help: &str| quote!(::core::result::Result::Err(#help));
        let translated = self.translate(&params).unwrap_or_else(|error| {
            errors.push(self.with_way_out(error));
            None
        });
        let body = match (translated, &self.guard) {
            (None, _) => absent(ANNOTATE_IMPL),
            (Some(unit), None) => quote!(::core::result::Result::Ok(#unit)),
            (Some(unit), Some((guard, help))) => {
                let absent = absent(help);
                quote!(if #guard { ::core::result::Result::Ok(#unit) } else { #absent })
            }
        };
        let (import, item, path, result, also) = (
            import(),
            numbered("item", 0),
            &self.path,
            result_type(self.signature),
            also.into_iter(),
        );
        let owner = if self.has_owner {
            quote!(::core::option::Option::Some(__acc::TypeInfo::of::<Self>()))
        } else {
            quote!(::core::option::Option::None)
        };
        let max_depth = self.options.max_depth.map_or(
            quote!(::core::option::Option::None),
            |depth| quote!(::core::option::Option::Some(#depth)),
        );
        quote!({
            #import
            #(#declarations)*
            let #item = __acc::Slot::NEW;
            if false {
                __acc::dead();
                #item.is(#path::<#(#generics),*>)(#(#params.get()),*);
                #(#item.is(#also);)*
            }
            __acc::Routine {
                item: #item.info(),
                owner: #owner,
                params: ::std::vec![#(#params.info()),*],
                returns: __acc::TypeInfo::of::<#result>(),
                max_depth: #max_depth,
                body: #body,
            }
        })
    }

    /// An impl block makes routines of all its functions, and a constructor is seldom meant to be one.
    fn with_way_out(&self, error: syn::Error) -> syn::Error {
        let name = &self.signature.ident;
        if !self.is_inherent() {
            return error;
        }
        let mut each = error.into_iter().map(|error| {
            let help = format!(
                "help: if only the host calls `{name}`, put it in an impl block without `#[acc::routine]`"
            );
            // The tokens of an error start and end where it does.
            syn::Error::new_spanned(error.to_compile_error(), format!("{error}\n{help}"))
        });
        let mut first = each.next().expect("an error has a message");
        first.extend(each);
        first
    }

    /// A block whose value is the body's `Unit`.
    fn translate(&self, slots: &[syn::Ident]) -> syn::Result<Option<TokenStream>> {
        let Some(block) = self.body else { return Ok(None) };
        self.check_recursion(block)?;
        let pattern = |input: &FnArg| match input {
            FnArg::Typed(typed) => (*typed.pat).clone(),
            FnArg::Receiver(receiver) => {
                let (mutability, name) = (
                    receiver.mutability.filter(|_| receiver.reference.is_none()),
                    receiver.self_token,
                );
                let binding: Pat = parse_quote!(#mutability #name);
                binding
            }
        };
        let code = Expr::Block(ExprBlock { attrs: Vec::new(), label: None, block: block.clone() });
        let Body { params, mut code, names } = Body::new(
            self.signature.inputs.iter().map(pattern).collect(),
            code,
            Enclosing::Routine(self.options.level),
        )?;
        let mut translator = Translator::for_routine(&names);
        let patterns = params
            .iter()
            .map(|param| translator.pattern(param))
            .collect::<syn::Result<Vec<_>>>()?;
        let syntax = object(&[
            ("params", &patterns),
            ("body", &translator.expr(&mut code)?),
            ("locals", &names.count()),
        ]);
        let result = result_type(self.signature);
        let witness = translator.witness(
            quote!(let _ = || -> #result { __acc::dead(); #(let #params = #slots.get();)* #code }),
        );
        let unit = translator.unit(&syntax);
        Ok(Some(quote!({ #witness #unit })))
    }

    /// Recursion through other routines is found when a loop is first launched.
    fn check_recursion(&self, block: &Block) -> syn::Result<()> {
        struct Calls<'a>(&'a Function<'a>, Option<&'a Expr>);

        impl<'a> Visit<'a> for Calls<'a> {
            fn visit_expr(&mut self, expr: &'a Expr) {
                let own_path = |path: &Expr| {
                    matches!(path, Expr::Path(_))
                        && path.to_token_stream().to_string() == self.0.path.to_string()
                };
                match expr {
                    Expr::Call(call) if own_path(&call.func) => self.1 = Some(expr),
                    Expr::MethodCall(call)
                        if self.0.is_inherent()
                            && call.method == self.0.signature.ident
                            && plain_name(&call.receiver).is_some_and(|name| name == "self") =>
                    {
                        self.1 = Some(expr);
                    }
                    _ => syn::visit::visit_expr(self, expr),
                }
            }
        }

        let mut calls = Calls(self, None);
        calls.visit_block(block);
        match calls.1.filter(|_| self.options.max_depth.is_none()) {
            Some(call) => Err(refuse(
                call,
                "recursion in device code needs a bound",
                "write `#[acc::routine(max_depth = 16)]`, with the most calls in progress at once",
            )),
            None => Ok(()),
        }
    }
}
