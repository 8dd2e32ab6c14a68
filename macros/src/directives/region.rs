//! The `data` directive.
//!
//! The region holds no borrow, so its variables keep their types, and each way out of it borrows
//! them afresh. That code is a `macro_rules!` defined at the entry: wherever it is used, hygiene
//! makes it name the variables of the clauses, even if the body has hidden them.

use super::directive::{krate_at, or_panic};
use crate::clauses::Clauses;
use crate::nest::places::{Place, chain};
use crate::tokens::{numbered, quiet, text};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Attribute, Expr, Ident, parse_quote};

#[derive(Clone)]
pub(super) struct Region {
    /// The name of the macro that ends it. A panic in there names the line of this span.
    end: Ident,
    /// The variables and fields in its clauses.
    pub(super) places: Vec<Place>,
    entry: TokenStream,
}

impl Region {
    pub(super) fn new(number: usize, attr: &Attribute, clauses: &Clauses) -> Self {
        let at = attr.path().segments[0].ident.span();
        let (krate, region) = (krate_at(at), numbered("region", number));
        let end = Ident::new(&numbered("end", number).to_string(), at);
        let (mut entries, mut exits) = (Vec::new(), Vec::new());
        for (position, data) in clauses.data_in_entry_order().into_iter().enumerate() {
            let (indices, value) = data.with_saved_indices(&format!("region{number}_{position}_"));
            let (clause, name) = (Ident::new(data.clause, at), text(&data.value));
            let enter = quote_spanned!(at=> #region.enter(#krate::__private::Clause::#clause, #name, &#value));
            let enter = or_panic(enter, at);
            entries.push(quote!(#indices #enter;));
            exits.push(match data.copies_back() {
                true => quote!(#region.exit((#value).__acc_reborrow());),
                false => quote!(#region.exit_shared(&#value);),
            });
        }
        let condition =
            clauses.condition.as_ref().map_or(quote!(true), |condition| quote!(#condition));
        let start =
            or_panic(quote_spanned!(at=> #krate::__private::Directive::new(#condition)), at);
        let finish = or_panic(quote_spanned!(at=> #region.finish()), at);
        let queues = clauses.queues().map(|queues| {
            let arguments = quote_spanned!(Span::mixed_site()=> queue, &awaited);
            let call = or_panic(quote_spanned!(at=> #region.queues(#arguments)), at);
            quote!({ #queues #call; })
        });
        let quiet = quiet();
        let entry = quote! {
            let mut #region = #start;
            #queues
            #(#entries)*
            macro_rules! #end {
                ($ending:ident) => {
                    #quiet {
                        use #krate::__private::Reborrow as _;
                        #region.leave(#krate::__private::Ending::$ending);
                        #(#exits)*
                        #finish;
                    }
                };
            }
        };
        let places = clauses.data.iter().filter_map(|data| chain(&data.value).find_map(Place::of));
        Self { end, places: places.collect(), entry }
    }

    /// A statement that ends the region, with this variant of `acc`'s `Ending`.
    pub(super) fn end(&self, ending: &str) -> TokenStream {
        let (end, ending) = (&self.end, Ident::new(ending, Span::mixed_site()));
        quote_spanned!(end.span()=> #end!(#ending);)
    }

    pub(super) fn around(&self, body: &Expr) -> Expr {
        let (entry, end, value) = (&self.entry, self.end("Normal"), numbered("value", 0));
        parse_quote!({
            #entry
            #[allow(clippy::let_unit_value, clippy::diverging_sub_expression, unused_variables)]
            let #value = #body;
            #[allow(unreachable_code)]
            { #end #value }
        })
    }
}
