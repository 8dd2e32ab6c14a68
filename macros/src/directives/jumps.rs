//! Ends the data regions that a `break`, `continue`, `return` or `?` leaves.

use super::Frame;
use super::region::Region;
use crate::nest::places::{Place, each_use, root};
use crate::tokens::{is_capitalised, last_name, numbered, plain_name, variable};
use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Expr, Lifetime, Macro, Token, parse_quote};

/// Whether `expr` was such a jump.
pub(super) fn rewrite(expr: &mut Expr, frames: &[Frame]) -> bool {
    let left = match expr {
        Expr::Break(syn::ExprBreak { label, .. })
        | Expr::Continue(syn::ExprContinue { label, .. }) => {
            regions(frames, |frame| is_target(frame, label.as_ref()))
        }
        Expr::Return(_) | Expr::Try(_) | Expr::Macro(_) => regions(frames, |_| false),
        _ => return false,
    };
    if left.is_empty() {
        return false;
    }
    let ends = |ending| left.iter().map(|region| region.end(ending)).collect::<TokenStream>();
    *expr = match expr {
        Expr::Try(tried) => {
            let (krate, ends, value, tried) =
                (crate::krate(), ends("Failed"), numbered("value", 0), &*tried);
            let (operand, mark) = (&tried.expr, tried.question_token);
            parse_quote!(match #krate::__private::Split::split(#operand) {
                ::core::result::Result::Ok(#value) => #value,
                ::core::result::Result::Err(#value) => { #ends match #value #mark {} }
            })
        }
        Expr::Macro(call) => match failing(&call.mac, &ends("Failed")) {
            Some(code) => code,
            None => return false,
        },
        _ => {
            let lets = match expr {
                Expr::Break(syn::ExprBreak { expr: Some(value), .. })
                | Expr::Return(syn::ExprReturn { expr: Some(value), .. }) => {
                    compute_first(value, &left)
                }
                _ => Vec::new(),
            };
            let ends = ends("Dropped");
            parse_quote!({ #(#lets)* #ends #expr })
        }
    };
    true
}

fn is_target(frame: &Frame, label: Option<&Lifetime>) -> bool {
    match frame {
        Frame::Loop(name) => label.is_none() || label == name.as_ref(),
        Frame::Block(name) => label == Some(name),
        Frame::Region(_) => false,
    }
}

/// The regions on the way to a target, innermost first.
fn regions(frames: &[Frame], is_target: impl Fn(&Frame) -> bool) -> Vec<&Region> {
    let passed = frames.iter().rev().take_while(|frame| !is_target(frame));
    passed
        .filter_map(|frame| if let Frame::Region(region) = frame { Some(region) } else { None })
        .collect()
}

/// Takes what must be computed inside the regions out of a jump's value. Their own variables stay,
/// as in `return Ok((a, steps))`, and are moved only once they have been copied back.
fn compute_first(value: &mut Expr, left: &[&Region]) -> Vec<TokenStream> {
    let mut parts = Vec::new();
    leaves(value, &mut parts);
    let (mut lets, mut used_later) = (Vec::new(), Vec::new());
    for (position, part) in parts.into_iter().enumerate().rev() {
        let place =
            Place::of(if let Expr::Reference(borrow) = &*part { &borrow.expr } else { part });
        let stays = place.is_some_and(|place| {
            let mut held = left.iter().flat_map(|region| &region.places);
            held.any(|held| place.contains(held)) && !used_later.contains(&place.root)
        });
        if !stays {
            each_use(part, &mut |used, _| used_later.extend(plain_name(root(used)).cloned()));
            let name = numbered("value", position);
            lets.insert(0, quote!(let #name = #part;));
            *part = variable(name);
        }
    }
    lets
}

/// What a value is put together from, in the order of evaluation.
fn leaves<'e>(value: &'e mut Expr, out: &mut Vec<&'e mut Expr>) {
    let is_compound = match &*value {
        Expr::Call(call) => {
            matches!(&*call.func, Expr::Path(path) if is_capitalised(&last_name(&path.path)))
        }
        Expr::Struct(fields) => fields.rest.is_none(),
        other => matches!(other, Expr::Tuple(_) | Expr::Array(_) | Expr::Paren(_)),
    };
    if !is_compound {
        return out.push(value);
    }
    match value {
        Expr::Call(syn::ExprCall { args: parts, .. })
        | Expr::Tuple(syn::ExprTuple { elems: parts, .. })
        | Expr::Array(syn::ExprArray { elems: parts, .. }) => {
            parts.iter_mut().for_each(|part| leaves(part, out));
        }
        Expr::Struct(fields) => {
            for field in &mut fields.fields {
                field.colon_token = Some(Default::default());
                leaves(&mut field.expr, out);
            }
        }
        Expr::Paren(paren) => leaves(&mut paren.expr, out),
        _ => unreachable!("it is compound"),
    }
}

/// `bail!(..)` and `ensure!(condition, ..)`, which the error crates agree on, hide a `return`.
/// Any other macro that does is caught when the region is dropped.
fn failing(call: &Macro, ends: &TokenStream) -> Option<Expr> {
    const WENT_ON: &str = "acc took this macro to return, and has ended the data region";
    let (path, went_on) = (
        &call.path,
        quote!(
            #[allow(unreachable_code)]
            {
                ::core::panic!(#WENT_ON)
            }
        ),
    );
    match last_name(path).as_str() {
        "bail" => Some(parse_quote!({ #ends #call; #went_on })),
        "ensure" => {
            let mut message = arguments(call).filter(|all| all.len() > 1)?.into_iter();
            let condition = message.next();
            Some(parse_quote!(if !(#condition) { #ends #path!(false, #(#message),*); #went_on }))
        }
        _ => None,
    }
}

/// A macro's arguments, if they are expressions.
pub(super) fn arguments(call: &Macro) -> Option<Punctuated<Expr, Token![,]>> {
    call.parse_body_with(Punctuated::parse_terminated).ok()
}
