//! Code that runs in order: `serial!`, and `seq` and `auto` on a construct's own loop.

pub(crate) mod jumps;
pub(crate) mod modes;

use crate::body::Strip;
use crate::clauses::{Clauses, Construct, Mode};
use crate::nest::form::{Form, Order};
use crate::nest::{expand, heads};
use crate::tokens::refuse;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, ExprForLoop, Stmt, Token, parse_quote, parse_quote_spanned};

pub(crate) fn serial(tokens: TokenStream) -> TokenStream {
    crate::nest::or_failure(parse(tokens, Construct::Serial).and_then(|(clauses, block)| {
        let form = Form { own: Some(own_copy(&block, &clauses)), ..Form::new(Order::Serial) };
        once(&clauses, block, &form)
    }))
}

/// The clauses and the block of `serial!` or `kernels!`. A loop needs no braces around it.
pub(crate) fn parse(tokens: TokenStream, construct: Construct) -> syn::Result<(Clauses, Block)> {
    const HELP: &str = "write the clauses, each followed by a comma, and then `{ .. }`";
    let name = construct.description();
    let parts = |input: ParseStream<'_>| {
        let clauses = Clauses::parse_leading(input, construct)?;
        if input.is_empty() {
            return Err(input.error(format!("{name} needs a block\nhelp: {HELP}")));
        }
        let mut code = Expr::parse_with_earlier_boundary_rule(input)?;
        if input.peek(Token![,]) || input.peek(Token![;]) {
            input.parse::<proc_macro2::TokenTree>()?;
        }
        if !input.is_empty() {
            return Err(refuse(
                input.parse::<TokenStream>()?,
                "nothing may follow the block",
                HELP,
            ));
        }
        crate::body::ungroup(&mut code);
        let block = match code {
            Expr::Block(code) if code.label.is_none() && code.attrs.is_empty() => code.block,
            other => block_of(crate::tokens::anchor(&other), vec![Stmt::Expr(other, None)]),
        };
        Ok((clauses, block))
    };
    let (clauses, block) = parts.parse2(tokens)?;
    match jumps::find_leaving(&block, |_| true) {
        Some(jump) => Err(refuse(
            jump,
            format!("control cannot leave {name}"),
            "set a variable, which is back on the host when the construct returns, and test that after it",
        )),
        None => Ok((clauses, block)),
    }
}

pub(crate) fn block_of(at: Span, stmts: Vec<Stmt>) -> Block {
    Block { brace_token: syn::token::Brace(at), stmts }
}

/// The block as rustc is to check and lint it.
pub(crate) fn own_copy(block: &Block, clauses: &Clauses) -> TokenStream {
    let mut block = block.clone();
    Strip.visit_block_mut(&mut block);
    let reduced = clauses.reductions.iter().map(|reduction| &reduction.value);
    quote_spanned!(Span::mixed_site()=> { #(let _ = &#reduced;)* if false #block })
}

/// A block is expanded as a loop of one trip.
pub(crate) fn once(clauses: &Clauses, block: Block, form: &Form) -> syn::Result<TokenStream> {
    let at = crate::tokens::generated(block.brace_token.span.open());
    let mut each: ExprForLoop = parse_quote_spanned!(at=> for _ in 0..1_u8 {});
    each.body = block;
    in_order(clauses, each, form)
}

/// In order, a reduction variable is assigned like any other, and no loops need joining.
fn in_order(clauses: &Clauses, mut each: ExprForLoop, form: &Form) -> syn::Result<TokenStream> {
    modes::all_in_order(&mut each.body)?;
    expand::expand(&clauses.in_order(), &each, form)
}

/// The loop of a `parallel_loop!`.
pub(crate) fn own_loop(clauses: &Clauses, each: &ExprForLoop) -> syn::Result<TokenStream> {
    if !matches!(clauses.mode, Some(Mode::Seq | Mode::Auto)) {
        return expand::expand(clauses, each, &Form::default());
    }
    let loops = heads::collapsed(each, clauses)?;
    let breaks = |each: &&ExprForLoop| {
        jumps::find_leaving(&each.body, |jump| !jumps::continues(jump, &each.label)).is_some()
    };
    let is_seq = clauses.mode == Some(Mode::Seq);
    if !is_seq && !loops.iter().any(breaks) {
        let mut single = clauses.clone();
        (single.collapse, single.tile) = Default::default();
        let auto = |clauses| expand::expand(clauses, each, &Form::new(Order::Auto));
        let may_uncollapse = loops.len() > 1 && !clauses.has_privates();
        return auto(clauses)
            .or_else(|error| if may_uncollapse { auto(&single) } else { Err(error) });
    }
    // Only the outermost loop stays the construct's, but the innermost has the private copies.
    let (mut clauses, mut inner) = (clauses.clone(), each.clone());
    if loops.len() > 1 {
        move_privates(&mut clauses, crate::levels::innermost(&mut inner, loops.len()));
    }
    let construct = in_order(&clauses, inner, &Form::new(Order::Seq))?;
    Ok(if is_seq {
        construct
    } else {
        saying(each.for_token.span, "a `break` can end it early", &construct)
    })
}

/// Moves a construct's `private` and `firstprivate` to a loop inside it.
pub(crate) fn move_privates(clauses: &mut Clauses, each: &mut ExprForLoop) {
    let (private, first) = (clauses.private.drain(..), clauses.firstprivate.drain(..));
    each.attrs.extend(private.map(|name| parse_quote!(#[acc(private(#name))])));
    each.attrs.extend(first.map(|name| parse_quote!(#[acc(firstprivate(#name))])));
}

/// The statement that traces why the loop at a place runs in sequence.
pub(crate) fn say(at: Span, reason: &str) -> TokenStream {
    let (krate, line) = (crate::krate(), at.unwrap().line() as u32);
    quote!(#krate::__private::in_sequence(#line, #reason);)
}

pub(crate) fn saying(at: Span, reason: &str, construct: &TokenStream) -> TokenStream {
    let say = say(at, reason);
    quote!({ #say #construct })
}
