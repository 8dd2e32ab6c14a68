//! The code that takes a construct's reduction variables into a launch, and out again.

use super::captures::Capture;
use super::reductions::Updates;
use crate::body::Translator;
use crate::clauses::Reduction;
use crate::tokens::{anchor, generated, numbered};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

/// Statements for each stage of a launch.
#[derive(Default)]
pub(super) struct Totals {
    pub(super) before: TokenStream,
    /// Declares each `total` for the witness.
    pub(super) witness: TokenStream,
    /// The `Reduction` of each number.
    pub(super) described: Vec<TokenStream>,
    pub(super) after: TokenStream,
}

impl Totals {
    pub(super) fn new(
        reductions: &[Reduction],
        updates: &[Updates],
        translator: &mut Translator<'_>,
    ) -> Self {
        let mut totals = Self::default();
        for (number, (reduction, updates)) in reductions.iter().zip(updates).enumerate() {
            let Reduction { op, value, name, .. } = reduction;
            let (at, wraps) = (anchor(value), updates.wraps);
            let line = translator.fault_line(updates.at.unwrap_or(at)) as u32;
            let about = quote!(#op, #name, !#wraps && ::core::cfg!(debug_assertions), #line);
            match (reduction.is_updated, reduction.depth) {
                (false, _) => totals.before.extend(quote!((#value).__acc_reborrow();)),
                (true, 0) => totals.add_number(number, reduction, &about),
                (true, _) => totals.add_array(number, reduction, &about),
            }
        }
        totals
    }

    fn add_number(
        &mut self,
        number: usize,
        Reduction { value, .. }: &Reduction,
        about: &TokenStream,
    ) {
        let [seed, total, address] =
            ["seed", "total", "address"].map(|name| numbered(name, number));
        self.before.extend(quote! {
            let #seed = *(#value).__acc_reborrow();
            let #address = ::core::ptr::from_mut((#value).__acc_reborrow()).addr();
        });
        self.witness.extend(quote!(let mut #total = __acc::Total::new(#seed);));
        self.described.push(
            quote_spanned!(generated(anchor(value))=> __acc::Reduction::new(#seed, #address, #about)),
        );
        self.after.extend(
            quote_spanned!(Span::mixed_site()=> *(#value).__acc_reborrow() = reductions[#number].result(#seed);),
        );
    }

    fn add_array(&mut self, number: usize, reduction: &Reduction, about: &TokenStream) {
        let (value, whole) = (&reduction.value, reduction.part.is_none());
        let part = match &reduction.part {
            Some(part) => quote!(Some(#part)),
            None => quote!(None::<::core::ops::RangeFull>),
        };
        let [seed, total] = ["seed", "total"].map(|name| numbered(name, number));
        let (inner, at) = ((1..reduction.depth).map(|_| quote!([0])), generated(anchor(value)));
        // It is read as it will be written, since a user's `DerefMut` may move it.
        self.before.extend(quote_spanned! {at=>
            let #seed = __acc::Reducing::<_, _, #whole>::new(&#value, |element| &(*element)#(#inner)*);
            launcher.reduce(__acc::ArrayReduction::new(::core::option::Option::#part, &*(#value).__acc_reborrow(), #about));
        });
        self.witness.extend(quote!(let mut #total = #seed.witness();));
        self.after.extend(quote_spanned!(at=> launcher.deliver((#value).__acc_reborrow());));
    }
}

/// Has the launch compare each reduction variable with the other fields of its root that the loop
/// uses, since a user's `Deref` may lead from one to the other.
pub(super) fn kept_apart(reductions: &[Reduction], captures: &[Capture]) -> TokenStream {
    let updated: Vec<_> = reductions.iter().filter(|each| each.is_updated).collect();
    let mut code = TokenStream::new();
    for (number, Reduction { place, value, name, .. }) in updated.iter().enumerate() {
        let captured = captures.iter().map(|capture| (&capture.place, &capture.value));
        let earlier = updated[..number].iter().map(|other| (&other.place, &other.value));
        for (other, theirs) in captured.chain(earlier).filter(|other| place.may_hide(other.0)) {
            let other = other.to_string();
            code.extend(quote_spanned! {generated(anchor(theirs))=>
                launcher.keep_apart(&[#name, #other], &#value, &#theirs);
            });
        }
    }
    code
}

/// What starts a host chunk's own totals, and what hands them in.
pub(super) fn of_chunk(reductions: &[Reduction]) -> (TokenStream, TokenStream) {
    let numbers = reductions.iter().take_while(|each| each.is_updated && each.depth == 0).count();
    let updated = reductions.iter().take_while(|reduction| reduction.is_updated).count();
    let each = |number: usize| {
        let [seed, total, room] = ["seed", "total", "room"].map(|name| numbered(name, number));
        let span = Span::mixed_site();
        match number.checked_sub(numbers) {
            None => (
                quote_spanned!(span=> let mut #total = chunk.start(#number, #seed);),
                quote_spanned!(span=> chunk.finish(#total);),
            ),
            Some(array) => (
                quote_spanned! {span=>
                    let mut #room = __acc::Room::NEW;
                    let mut #total = chunk.start_array(#array, #seed, &mut #room);
                },
                quote!(#total.finish();),
            ),
        }
    };
    (0..updated).map(each).unzip()
}
