//! Puts a parallel loop together: the user's copy, the witness, the host's copy and the launch.

use super::captures::{self, Capture};
use super::early::Early;
use super::form::Form;
use super::places::{Place, chain};
use super::private::{self, Privacy};
use super::surroundings::Surroundings;
use super::totals::{Totals, kept_apart};
use super::{heads, host, independent, versions};
use super::{reduced, reductions};
use crate::body::{Body, Strip, Translator};
use crate::clauses::{Clauses, Data, Default, Mode};
use crate::json::object;
use crate::levels::Enclosing;
use crate::tokens::{anchor, block_expr, generated, import, numbered, quiet, refuse, text};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{ExprForLoop, Ident};

pub(crate) fn expand(
    clauses: &Clauses,
    outermost: &ExprForLoop,
    form: &Form,
) -> syn::Result<TokenStream> {
    let loops = heads::collapsed(outermost, clauses)?;
    let innermost = loops[loops.len() - 1];
    let code = block_expr(innermost.body.clone());
    let mut body = Body::new(
        loops.iter().map(|each| (*each.pat).clone()).collect(),
        code,
        Enclosing::Construct(clauses),
    )?;
    let reduced = reduced::resolve(&mut body.code, &clauses.reductions)?;
    let updates = reductions::rewrite(&mut body.code, &reduced);
    let is_independent = clauses.mode == Some(Mode::Independent);
    if is_independent {
        independent::mark_swaps(&mut body);
    }
    let mut captures = captures::extract(&mut body, &reduced, form.may_assign())?;
    if is_independent {
        independent::mark_elements(&mut body.code, &captures);
    }
    let mut arrays = heads::check_rectangular(&loops, &mut captures, clauses, form)?;
    arrays.retain(|_| !form.is_piece());
    check_default_none(clauses, &captures)?;
    let mut sources = Vec::new();
    let spaces = loops
        .iter()
        .map(|each| heads::space(&each.expr, &mut sources))
        .collect::<syn::Result<Vec<_>>>()?;
    let has_versions = !form.is_in_order();
    let host = host::block(&body, &captures, &reduced, &innermost.label, has_versions);

    let outside = Surroundings::new(&captures);
    let Body { params, mut code, names } = body;
    let mut translator = Translator::for_loop(
        &names,
        &outside,
        innermost.label.as_ref().map(|label| label.name.clone()),
    );
    if form.is_in_order() {
        translator.allow_break();
    }
    params.iter().zip(&loops).for_each(|(param, each)| translator.note_counter(param, &each.expr));
    let patterns =
        params.iter().map(|param| translator.pattern(param)).collect::<syn::Result<Vec<_>>>()?;
    let syntax = object(&[
        ("params", &patterns),
        ("body", &translator.expr(&mut code)?),
        ("locals", &names.count()),
        ("captures", &captures.iter().map(|capture| capture.syntax(&reduced)).collect::<Vec<_>>()),
        ("sources", &sources),
        ("level", &clauses.levels.last().map(|level| level.name())),
        ("options", &super::options::syntax(clauses)),
    ]);
    let Totals { before, witness: totals, described, after } =
        Totals::new(&reduced, &updates, &mut translator);

    let span = Span::mixed_site();
    let family =
        |name: &str, count| (0..count).map(|number| numbered(name, number)).collect::<Vec<_>>();
    let space_names = family("space", loops.len());
    let erased = captures.iter().enumerate().map(|(number, capture)| {
        let (input, at) = (numbered("input", number), generated(anchor(&capture.value)));
        let input = Ident::new(&input.to_string(), at);
        if capture.is_pointer() {
            quote_spanned!(at=> #input.erase())
        } else if let Some(Privacy { first, copied }) = capture.privacy {
            quote_spanned!(at=> __acc::Captured::shared(#input).private(#first, #copied))
        } else {
            quote_spanned!(at=> __acc::Captured::shared(#input))
        }
    });
    let (label, private) = (&innermost.label, private::mentions(clauses, &loops));
    let witness = translator.witness(quote! {
        #(__acc::has_fixed_shape(&#arrays);)*
        #totals
        #label loop { #(let #params = __acc::Space::item(&#space_names);)* #code }
    });
    let (early, apart) = (Early::find(&loops, &captures), kept_apart(&reduced, &captures));
    let (unit, lent) = (translator.unit(&syntax), outside.inputs(&early));
    let erased = quote!(&[#(#erased),*]);
    let arguments = quote_spanned!(span=> &code, &[#(&#space_names),*], #erased, &mut reductions);
    let closure = versions::closure(&host, &unit, has_versions);
    let run = form.run(&arguments, &lent, &erased);
    let run = quote_spanned! {span=> {
        #private
        #before
        #apart
        #witness
        #(#lent)*
        let mut reductions = [#(#described),*];
        #closure
        // The borrow checker has passed the user's own copy of the loop, at this very point.
        #run
        #after
    }};
    // Like the sequential loop, it computes an inner range only if the outer one has items.
    let run = spaces.iter().zip(&space_names).enumerate().rev().fold(run, |run, (depth, (space, name))| match depth.checked_sub(1) {
        None => quote!(match #space { #name => #run }),
        Some(outer) => {
            let outer = &space_names[outer];
            quote!(match if __acc::Extent::count(&#outer) == 0 { ::core::option::Option::None } else { ::core::option::Option::Some(#space) } { #name => #run })
        }
    });
    let borrows = early.borrows(&captures);
    let construct = launch(clauses, outermost, form, &quote!(#borrows #run));
    Ok(if form.is_piece() { construct } else { super::options::named(clauses, construct) })
}

/// The launcher and its clauses around `run`, beside the user's own copy of the loop.
fn launch(
    clauses: &Clauses,
    outermost: &ExprForLoop,
    form: &Form,
    run: &TokenStream,
) -> TokenStream {
    let span = Span::mixed_site();
    let data = clauses.data_in_entry_order();
    let (entries, exits): (Vec<_>, Vec<_>) =
        data.into_iter().enumerate().map(|(number, data)| hold(number, data)).unzip();
    let condition = clauses.condition.as_ref().map_or(quote!(true), |condition| quote!(#condition));
    let launcher = form.launcher(&condition);
    let (gangs, lanes) = (clauses.gangs.iter(), clauses.vector_length.iter());
    let workers = clauses.workers.iter();
    let tile = super::options::tile(clauses);
    let present = clauses.default.map(|_| quote_spanned!(span=> launcher.require_present();));
    let queues = clauses
        .queues()
        .map(|queues| quote_spanned!(span=> { #queues launcher.queues(queue, &awaited); }));
    let (start_holds, finish) = match entries.is_empty() {
        true => (None, quote_spanned!(span=> launcher.finish())),
        false => (
            Some(quote_spanned!(span=> let mut holds = launcher.holds();)),
            quote_spanned!(span=> holds.finish(launcher.finish())),
        ),
    };
    let (krate, import, quiet) = (crate::krate(), import(), quiet());
    let mut outermost = outermost.clone();
    Strip.visit_expr_for_loop_mut(&mut outermost);
    let own = form.own.clone().unwrap_or_else(|| quote!(#outermost));
    quote_spanned! {span=> {
        if false {
            #[allow(clippy::needless_range_loop, clippy::manual_memcpy, clippy::manual_slice_fill)]
            #own;
            #krate::Result::Ok(())
        } else {
            #quiet
            let result = {
                #import
                use __acc::Reborrow as _;
                let mut launcher = #launcher;
                #(launcher.gangs(#gangs);)*
                #(launcher.workers(#workers);)*
                #(launcher.vector_length(#lanes);)*
                #tile
                #present
                #queues
                #start_holds
                #(#entries)*
                #run;
                #(#exits)*
                #finish
            };
            result
        }
    }}
}

/// The entry and the exit of one data clause. Each borrows afresh; indices are computed once.
fn hold(number: usize, data: &Data) -> (TokenStream, TokenStream) {
    let ((indices, value), name) =
        (data.with_saved_indices(&format!("clause{number}_")), text(&data.value));
    let at = generated(anchor(&data.value));
    let clause = Ident::new(data.clause, at);
    let entry = quote_spanned!(at=> #indices launcher.enter(&mut holds, __acc::Clause::#clause, #name, &#value););
    let exit = match data.copies_back() {
        true => quote_spanned!(at=> launcher.exit(&mut holds, (#value).__acc_reborrow());),
        false => quote_spanned!(at=> launcher.exit_shared(&mut holds);),
    };
    (entry, exit)
}

fn check_default_none(clauses: &Clauses, captures: &[Capture]) -> syn::Result<()> {
    let named = |capture: &Capture| {
        let mut places =
            clauses.data.iter().filter_map(|data| chain(&data.value).find_map(Place::of));
        places.any(|place| place.overlaps(&capture.place))
    };
    match captures.iter().find(|capture| {
        capture.indexed && !capture.may_be_item() && capture.privacy.is_none() && !named(capture)
    }) {
        Some(Capture { place, value, .. }) if clauses.default == Some(Default::None) => {
            let help = format!(
                "add `present({place})` if a region holds it, or `copy({place})` or `copyin({place})`"
            );
            Err(refuse(
                value,
                format!("`{place}` is in no data clause, and this loop has `default(none)`"),
                help,
            ))
        }
        _ => Ok(()),
    }
}
