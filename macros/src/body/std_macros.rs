//! The standard library's macros, written out as plain code.

use super::desugar::ALLOCATES;
use super::format::Output;
use crate::tokens::{generated, last_name, refuse};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::ParseStream;
use syn::{Expr, Ident, Macro, Pat, Token, parse_quote, parse_quote_spanned};

/// `None` for a macro whose value is a constant, which needs no expanding.
pub(super) fn expand(mac: &Macro) -> syn::Result<Option<Expr>> {
    let name = last_name(&mac.path);
    let span = mac.path.segments[0].ident.span();
    let output = |mac_name: &str, before: &str, tokens| {
        Output::parse(mac_name, span, before, tokens).map(Output::into_marker)
    };
    let said = |plain: &str| {
        if mac.tokens.is_empty() {
            output("panic", plain, quote!())
        } else {
            output("panic", &format!("{plain}: "), mac.tokens.clone())
        }
    };
    Ok(Some(match name.as_str() {
        "cfg" | "line" | "column" => return Ok(None),
        "panic" if mac.tokens.is_empty() => output("panic", "explicit panic", quote!())?,
        "panic" | "print" | "println" | "eprint" | "eprintln" => {
            output(&name, "", mac.tokens.clone())?
        }
        "unreachable" => said("internal error: entered unreachable code")?,
        "todo" => said("not yet implemented")?,
        "unimplemented" => said("not implemented")?,
        "matches" => mac.parse_body_with(matches)?,
        "assert" | "assert_eq" | "assert_ne" => assertion(&name, mac, span)?,
        "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
            let check = assertion(&name["debug_".len()..], mac, span)?;
            parse_quote!(if ::core::cfg!(debug_assertions) { #check; })
        }
        "vec" | "format" => return Err(refuse(mac, ALLOCATES.0, ALLOCATES.1)),
        "parallel_loop" => {
            return Err(refuse(
                mac,
                "parallel loops cannot nest",
                "write a plain `for`, or use `collapse`",
            ));
        }
        _ => {
            let help = "write its expansion out, or make it an `#[acc::routine]`; the `assert`, `panic`, `print` and `matches` macros work";
            return Err(refuse(mac, format!("`{name}!` is not supported in device code"), help));
        }
    }))
}

fn matches(input: ParseStream<'_>) -> syn::Result<Expr> {
    let (value, _, pattern) = (
        input.parse::<Expr>()?,
        input.parse::<Token![,]>()?,
        Pat::parse_multi_with_leading_vert(input)?,
    );
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|token| input.parse::<Expr>().map(|guard| quote!(#token #guard)))
        .transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok(parse_quote!(match (#value) { #pattern #guard => true, _ => false }))
}

fn assertion(name: &str, mac: &Macro, span: Span) -> syn::Result<Expr> {
    let operand = |input: ParseStream<'_>| {
        let operand: Expr = input.parse()?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        syn::Result::Ok(operand)
    };
    if name == "assert" {
        let (condition, message): (Expr, TokenStream) =
            mac.parse_body_with(|input: ParseStream<'_>| Ok((operand(input)?, input.parse()?)))?;
        let before = if message.is_empty() {
            format!("assertion failed: {}", as_typed(mac))
        } else {
            String::new()
        };
        let panic = Output::parse("panic", span, &before, message)?.into_marker();
        return Ok(parse_quote!(if (#condition) {} else { #panic }));
    }
    let (a, b, message): (Expr, Expr, TokenStream) =
        mac.parse_body_with(|input: ParseStream<'_>| {
            Ok((operand(input)?, operand(input)?, input.parse()?))
        })?;
    let [left, right] =
        ["left", "right"].map(|name| Ident::new(&format!("__acc_{name}"), generated(span)));
    let op = if name == "assert_eq" { quote!(==) } else { quote!(!=) };
    let before =
        format!("assertion `left {op} right` failed{}", if message.is_empty() { "" } else { ": " });
    let mut panic = Output::parse("panic", span, &before, message)?;
    panic.append("\n  left: ", parse_quote!(#left));
    panic.append("\n right: ", parse_quote!(#right));
    let panic = panic.into_marker();
    Ok(parse_quote_spanned!(generated(span)=> match (&(#a), &(#b)) {
        (#left, #right) => if *#left #op *#right {} else { #panic }
    }))
}

/// A macro's only argument, spaced as the user spaced it.
fn as_typed(mac: &Macro) -> String {
    let source = mac
        .delimiter
        .span()
        .join()
        .source_text()
        .filter(|text| !text.contains('$') && !text.contains("//"));
    let inner = source
        .as_deref()
        .and_then(|text| text.get(1..text.len() - 1))
        .map_or_else(|| mac.tokens.to_string(), str::to_owned);
    inner.trim().trim_end_matches(',').split_whitespace().collect::<Vec<_>>().join(" ")
}
