//! `parallel_loop!`.

mod captures;
mod early;
pub(crate) mod expand;
pub(crate) mod form;
pub(crate) mod heads;
mod host;
mod independent;
mod lanes;
pub(crate) mod markers;
pub(crate) mod options;
pub(crate) mod places;
pub(crate) mod private;
mod receivers;
pub(crate) mod reduced;
pub(crate) mod reductions;
pub(crate) mod shapes;
mod surroundings;
mod totals;
mod versions;

use crate::clauses::{Clauses, Construct};
use crate::tokens::refuse;
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, ExprForLoop, Token};

/// The clauses and the loop.
struct Input {
    clauses: Clauses,
    outermost: ExprForLoop,
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        const HELP: &str =
            "write the clauses, each followed by a comma, and then `for i in 0..n { .. }`";
        let clauses = Clauses::parse_leading(input, Construct::ParallelLoop)?;
        if input.is_empty() {
            return Err(syn::Error::new(
                input.span(),
                format!("`parallel_loop!` needs a `for` loop\nhelp: {HELP}"),
            ));
        }
        let mut code = Expr::parse_with_earlier_boundary_rule(input)?;
        crate::body::ungroup(&mut code);
        let Expr::ForLoop(outermost) = code else {
            return Err(refuse(code, "`parallel_loop!` needs a `for` loop", HELP));
        };
        if let Some(attr) = outermost.attrs.iter().find(|attr| crate::body::is_directive(attr)) {
            return Err(refuse(attr, "the construct's own loop takes no attribute", HELP));
        }
        if input.peek(Token![,]) || input.peek(Token![;]) {
            input.parse::<proc_macro2::TokenTree>()?;
        }
        if !input.is_empty() {
            return Err(refuse(input.parse::<TokenStream>()?, "nothing may follow the loop", HELP));
        }
        Ok(Self { clauses, outermost })
    }
}

pub(crate) fn parallel_loop(tokens: TokenStream) -> TokenStream {
    let input = syn::parse2::<Input>(tokens);
    or_failure(input.and_then(|input| crate::serial::own_loop(&input.clauses, &input.outermost)))
}

/// After an error the macro still has its type, so one mistake gives one message.
pub(crate) fn or_failure(construct: syn::Result<TokenStream>) -> TokenStream {
    let krate = crate::krate();
    construct.unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!({ let failed: #krate::Result<()> = #error; failed })
    })
}
