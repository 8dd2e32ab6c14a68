//! The loops that a construct runs in parallel, and the spaces that they run over.

use super::captures::Capture;
use super::form::Form;
use super::places::{Place, Usage, chain, each_use};
use super::shapes::Shapes;
use crate::body::spelling;
use crate::clauses::Clauses;
use crate::tokens::{FirstError, anchor, generated, last_name, refuse, text, unparenthesised};
use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprForLoop, PatIdent, Stmt};

/// The loops that `collapse` joins, outermost first.
pub(crate) fn collapsed<'a>(
    outermost: &'a ExprForLoop,
    clauses: &Clauses,
) -> syn::Result<Vec<&'a ExprForLoop>> {
    let mut loops = vec![outermost];
    while let Some((depth, literal)) =
        clauses.collapse.as_ref().filter(|(depth, _)| loops.len() < *depth)
    {
        let stmts = &loops[loops.len() - 1].body.stmts;
        let [Stmt::Expr(Expr::ForLoop(inner), _)] = &stmts[..] else {
            let (clause, shallower) = match clauses.tile.len() == *depth {
                true => (format!("`tile` with {depth} sizes"), "give fewer sizes".into()),
                false => {
                    (format!("`collapse({depth})`"), format!("write `collapse({})`", loops.len()))
                }
            };
            let what = format!("{clause} needs {depth} `for` loops with nothing between them");
            let help = format!("move the other statements into the innermost loop, or {shallower}");
            return Err(
                match stmts
                    .iter()
                    .find(|stmt| !matches!(stmt, Stmt::Expr(Expr::ForLoop(_), _)))
                    .or(stmts.get(1))
                {
                    Some(stmt) => refuse(stmt, what, help),
                    None => refuse(literal, what, help),
                },
            );
        };
        if let Some(attr) = inner.attrs.iter().find(|attr| !attr.path().is_ident("allow")) {
            return Err(refuse(attr, "a collapsed loop cannot have this attribute", "remove it"));
        }
        loops.push(inner);
    }
    Ok(loops)
}

/// An inner loop's range is computed once, so it must be the same on every trip of the outer ones.
/// It gives the written places whose shapes it takes not to change, and notes in the captures which
/// of their fields it leaves for lowering to check.
pub(crate) fn check_rectangular(
    loops: &[&ExprForLoop],
    captures: &mut [Capture],
    clauses: &Clauses,
    form: &Form,
) -> syn::Result<Vec<Expr>> {
    #[derive(Default)]
    struct Bindings<'a>(Vec<&'a PatIdent>);

    impl<'a> Visit<'a> for Bindings<'a> {
        fn visit_pat_ident(&mut self, binding: &'a PatIdent) {
            self.0.push(binding);
            syn::visit::visit_pat_ident(self, binding);
        }
    }

    const HELP: &str =
        "lower the `collapse` depth, so that this loop runs in sequence inside the outer ones";
    const UNLESS_FIXED: &str = "if the range stays the same, compute it with `let` before the loop; \
                                otherwise lower the `collapse` depth";
    // `auto` can do without `collapse`, and `kernels!` looks into a user's method at its launch.
    let may_ask_shapes = form.is_piece() || !form.may_assign();
    let may_ask_fields = !form.is_piece() && !form.may_assign();
    let (mut outer, mut error) = (Bindings::default(), FirstError::default());
    let mut arrays = Vec::new();
    for pair in loops.windows(2) {
        outer.visit_pat(&pair[0].pat);
        let mut head = (*pair[1].expr).clone();
        if may_ask_shapes {
            Shapes { captures, arrays: &mut arrays }.visit_expr_mut(&mut head);
        }
        each_use(&mut head, &mut |expr, usage| {
            let Some(place) = chain(expr).find_map(Place::of) else { return };
            let is_whole =
                |capture: &Capture| capture.place.is(expr) && !matches!(expr, Expr::Unary(_));
            let may_change = |capture: &Capture| {
                capture.raw || capture.called || capture.assignable && !is_whole(capture)
            };
            let mut refused = |help| {
                error.note(refuse(&expr, format!("a collapsed loop's range cannot depend on `{place}`, which changes between its runs"), help));
            };
            if outer.0.iter().any(|binding| spelling(&binding.ident) == spelling(&place.root)) {
                return refused(HELP);
            }
            if usage == Usage::Measure {
                return;
            }
            if clauses.reductions.iter().any(|reduction| reduction.place.overlaps(&place)) {
                return refused(UNLESS_FIXED);
            }
            let is_written =
                |capture: &&mut Capture| may_change(capture) && capture.place.overlaps(&place);
            for capture in captures.iter_mut().filter(is_written) {
                match capture.path_to(&place).filter(|_| may_ask_fields) {
                    Some(path) => capture.fixed_fields.push(path),
                    None => refused(UNLESS_FIXED),
                }
            }
        });
    }
    if let Some(binding) =
        outer.0.iter().find(|binding| binding.mutability.is_some() && binding.by_ref.is_none())
    {
        error.note(refuse(
            binding,
            "the variable of an outer collapsed loop cannot be `mut`",
            "copy it with `let mut` in the body",
        ));
    }
    error.finish().map(|()| arrays)
}

/// An expression for the `Space` of a loop head. `sources` gets the name of each range or slice in it.
pub(super) fn space(head: &Expr, sources: &mut Vec<String>) -> syn::Result<TokenStream> {
    let (head, at) = (unparenthesised(head), generated(anchor(head)));
    if let Expr::Call(call) = head
        && matches!(&*call.func, Expr::Path(path) if last_name(&path.path) == "zip" && path.path.segments.len() > 1)
        && call.args.len() == 2
    {
        let (a, b) = (space(&call.args[0], sources)?, space(&call.args[1], sources)?);
        return Ok(quote_spanned!(at=> __acc::Space::zip(#a, #b)));
    }
    let mut source = head;
    if let Expr::MethodCall(call) = head {
        let (method, receiver, args) = (&call.method, &call.receiver, &call.args);
        match (method.to_string().as_str(), args.len()) {
            ("into_iter", 0) => return space(receiver, sources),
            ("rev" | "enumerate" | "copied" | "cloned", 0) | ("step_by" | "skip" | "take", 1) => {
                let inner = space(receiver, sources)?;
                return Ok(quote_spanned!(method.span()=> __acc::Space::#method(#inner, #args)));
            }
            ("zip", 1) => {
                let (a, b) = (space(receiver, sources)?, space(&args[0], sources)?);
                return Ok(quote_spanned!(at=> __acc::Space::zip(#a, #b)));
            }
            (
                name @ ("chunks" | "chunks_exact" | "windows" | "chunks_mut" | "chunks_exact_mut"),
                1,
            ) => {
                sources.push(text(receiver));
                let slice = if name.ends_with("_mut") {
                    quote_spanned!(at=> (#receiver).__acc_reborrow())
                } else {
                    quote_spanned!(at=> &(#receiver))
                };
                return Ok(quote_spanned!(method.span()=> __acc::pieces::#method(#slice, #args)));
            }
            ("iter" | "iter_mut", 0) => source = receiver,
            (
                "map" | "filter" | "filter_map" | "flat_map" | "flatten" | "chain" | "take_while"
                | "skip_while" | "scan" | "cycle",
                _,
            ) => {
                let help = "do this step in the loop's body; a head may use `iter`, `iter_mut`, `chunks`, `windows`, `zip`, `enumerate`, `rev`, `step_by`, `skip` and `take`";
                return Err(refuse(
                    method,
                    format!("`{method}` cannot be part of a parallel loop's head"),
                    help,
                ));
            }
            _ => {}
        }
    }
    sources.push(text(if let Expr::Reference(borrow) = source { &*borrow.expr } else { source }));
    Ok(quote_spanned!(at=> __acc::space(#head)))
}
