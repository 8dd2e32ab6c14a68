//! Captures that the body writes while a head borrows another of their fields.
//!
//! In `for p in &self.points { self.bins[self.bin(p)] += 1 }` the capture is all of `self`, which
//! cannot be lent through `&mut` once the head has its borrow. So it is lent before the heads.

use super::captures::Capture;
use super::places::{Place, chain};
use crate::tokens::{anchor, generated, numbered};
use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::visit::Visit;
use syn::{Expr, ExprForLoop, Ident};

/// Methods whose result keeps a shared borrow of the receiver.
const BORROWERS: [&str; 6] =
    ["iter", "chunks", "chunks_exact", "windows", "as_slice", "as_slice_memory_order"];

/// The numbers of those captures.
pub(super) struct Early(Vec<usize>);

impl Early {
    pub(super) fn find(loops: &[&ExprForLoop], captures: &[Capture]) -> Self {
        let mut borrowed = Borrowed::default();
        loops.iter().for_each(|each| borrowed.visit_expr(&each.expr));
        let is_early = |&number: &usize| {
            let capture = &captures[number];
            capture.written && borrowed.0.iter().any(|place| capture.path_to(place).is_some())
        };
        Self((0..captures.len()).filter(is_early).collect())
    }

    /// The statements that borrow them.
    pub(super) fn borrows(&self, captures: &[Capture]) -> TokenStream {
        let borrow = |&number: &usize| {
            let (pointer, value) = (numbered("early", number), &captures[number].value);
            quote_spanned! {generated(anchor(value))=>
                let #pointer = ::core::ptr::from_mut(#value.__acc_reborrow()).cast::<u8>();
            }
        };
        self.0.iter().map(borrow).collect()
    }

    /// The variable that has the borrow of this capture, if it is one of them.
    pub(super) fn pointer(&self, number: usize) -> Option<Ident> {
        self.0.contains(&number).then(|| numbered("early", number))
    }
}

#[derive(Default)]
struct Borrowed(Vec<Place>);

impl Visit<'_> for Borrowed {
    fn visit_expr(&mut self, expr: &Expr) {
        let target = match expr {
            Expr::Reference(borrow) if borrow.mutability.is_none() => Some(&*borrow.expr),
            Expr::MethodCall(call) if BORROWERS.iter().any(|name| call.method == name) => {
                Some(&*call.receiver)
            }
            _ => None,
        };
        self.0.extend(target.and_then(|target| chain(target).find_map(Place::of)));
        syn::visit::visit_expr(self, expr);
    }
}
