//! OpenACC's clauses. The macros and the attributes share this one grammar.

mod construct;
mod lists;
mod parse;
mod queues;
mod variables;

pub(crate) use construct::Construct;

use crate::nest::places::{Place, base_mut};
use crate::tokens::numbered;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, Ident, LitInt, LitStr};

#[derive(Clone, Default)]
pub(crate) struct Clauses {
    /// The name of each clause, in the order written.
    words: Vec<Ident>,
    /// Outermost first.
    pub(crate) levels: Vec<Level>,
    pub(crate) mode: Option<Mode>,
    pub(crate) gangs: Option<Expr>,
    pub(crate) workers: Option<Expr>,
    pub(crate) vector_length: Option<Expr>,
    /// How many loops `collapse` or `tile` joins.
    pub(crate) collapse: Option<(usize, LitInt)>,
    /// The innermost loop's size first. `None` is `*`.
    pub(crate) tile: Vec<Option<Expr>>,
    pub(crate) cache: Vec<Expr>,
    pub(crate) private: Vec<Expr>,
    pub(crate) firstprivate: Vec<Expr>,
    pub(crate) reductions: Vec<Reduction>,
    pub(crate) data: Vec<Data>,
    pub(crate) default: Option<Default>,
    pub(crate) condition: Option<Expr>,
    /// `async`, and its queue unless that is the default one.
    pub(crate) queue: Option<Option<Expr>>,
    /// `wait`, and its queues. If it names none, it means all.
    pub(crate) wait: Option<Vec<Expr>>,
    /// Whether `wait` was written before `async`.
    pub(crate) waits_first: bool,
    pub(crate) fast_math: bool,
    pub(crate) name: Option<LitStr>,
    pub(crate) updates: Vec<Update>,
    pub(crate) if_present: bool,
}

impl Clauses {
    pub(crate) fn has_privates(&self) -> bool {
        !(self.private.is_empty() && self.firstprivate.is_empty())
    }

    /// Without those that say how iterations are shared.
    pub(crate) fn in_order(&self) -> Self {
        let (levels, mode, collapse, tile, cache, reductions) = std::default::Default::default();
        Self { levels, mode, collapse, tile, cache, reductions, ..self.clone() }
    }

    /// The first clause of this name, for an error to point at.
    pub(crate) fn word(&self, name: &str) -> Option<&Ident> {
        self.words.iter().find(|word| *word == name)
    }

    /// The first clause that has none of these names.
    pub(crate) fn word_other_than(&self, names: &[&str]) -> Option<&Ident> {
        self.words.iter().find(|word| names.iter().all(|name| word != name))
    }

    /// What is copied back comes first, so that data in two clauses is mapped as writable.
    pub(crate) fn data_in_entry_order(&self) -> Vec<&Data> {
        let mut data: Vec<_> = self.data.iter().collect();
        data.sort_by_key(|data| !data.copies_back());
        data
    }
}

/// A level of parallelism. An outer one is less than an inner one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Gang,
    Worker,
    Vector,
}

/// Who says that a loop's iterations keep apart. With none of these, the proof must.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Seq,
    Auto,
    Independent,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Default {
    Present,
    None,
}

/// One variable of a data clause.
#[derive(Clone)]
pub(crate) struct Data {
    /// The variant of `acc`'s `Clause`.
    pub(crate) clause: &'static str,
    pub(crate) value: Expr,
}

impl Data {
    pub(crate) fn copies_back(&self) -> bool {
        matches!(self.clause, "Copy" | "CopyOut")
    }

    /// `let`s that compute its indices once, as variables of this family, and the place in terms of those.
    pub(crate) fn with_saved_indices(&self, family: &str) -> (TokenStream, Expr) {
        let (mut value, mut indices) = (self.value.clone(), Vec::new());
        let mut step = Some(&mut value);
        while let Some(part) = step {
            if let Expr::Index(index) = part {
                let saved = numbered(family, indices.len());
                let again = Expr::Verbatim(quote!(::core::clone::Clone::clone(&#saved)));
                let computed = std::mem::replace(&mut *index.index, again);
                indices.insert(0, quote!(let #saved = #computed;));
            }
            step = base_mut(part);
        }
        (quote!(#(#indices)*), value)
    }
}

/// One variable of a `reduction` clause.
#[derive(Clone)]
pub(crate) struct Reduction {
    /// As OpenACC spells it.
    pub(crate) op: String,
    /// Without any range at its end.
    pub(crate) value: Expr,
    /// The variable and its fields, up to any index.
    pub(crate) place: Place,
    pub(crate) name: String,
    /// The range, if it is a sub-slice.
    pub(crate) part: Option<Expr>,
    /// How many indices the body's updates give it. Only `nest::reduced::resolve` knows.
    pub(crate) depth: usize,
    pub(crate) is_updated: bool,
}

/// One variable of an `update` directive.
#[derive(Clone)]
pub(crate) struct Update {
    pub(crate) to_device: bool,
    pub(crate) value: Expr,
}
