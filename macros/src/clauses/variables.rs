//! What `reduction`, `private` and `firstprivate` may name.

use super::{Clauses, Reduction};
use crate::nest::places::{Place, chain, is_indexed};
use crate::nest::reduced::are_apart;
use crate::tokens::{refuse, text, unparenthesised};
use syn::Expr;

/// A place without the range that it ends in, and that range.
fn split_range(value: &Expr) -> (&Expr, Option<&Expr>) {
    match value {
        Expr::Index(part) if matches!(unparenthesised(&part.index), Expr::Range(_)) => {
            (&part.expr, Some(&part.index))
        }
        _ => (value, None),
    }
}

/// Whether it can be computed any number of times.
fn is_plain(index: &Expr) -> bool {
    match index {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(binary) => is_plain(&binary.left) && is_plain(&binary.right),
        Expr::Index(index) => is_plain(&index.expr) && is_plain(&index.index),
        Expr::Cast(cast) => is_plain(&cast.expr),
        other => crate::nest::places::base(other).is_some_and(is_plain),
    }
}

impl Clauses {
    pub(super) fn add_reduction(&mut self, op: &str, written: &Expr) -> syn::Result<()> {
        let (value, part) = split_range(written);
        let place = chain(value).find_map(Place::of).filter(|_| is_plain(value));
        let place = place.ok_or_else(|| {
            let what = "a reduction needs a variable, a field, an element or a sub-slice";
            refuse(written, what, "compute an index with `let` before the loop")
        })?;
        let name = if is_indexed(value) { text(value) } else { place.to_string() };
        if self.reductions.iter().any(|other| !are_apart(&other.value, value)) {
            return Err(refuse(written, format!("`{name}` is in two reductions"), "keep one"));
        }
        let (op, value, part) = (op.to_owned(), value.clone(), part.cloned());
        self.reductions.push(Reduction {
            op,
            value,
            place,
            name,
            part,
            depth: 0,
            is_updated: true,
        });
        Ok(())
    }

    pub(super) fn check_privates(&self) -> syn::Result<()> {
        let mut seen = Vec::<Place>::new();
        for value in self.private.iter().chain(&self.firstprivate) {
            let place = Place::of(split_range(value).0).ok_or_else(|| {
                let what = "only a variable, a field or a sub-slice of one can be private";
                refuse(value, what, "copy an element with `let mut` in the loop's body")
            })?;
            let mut data =
                self.data.iter().filter_map(|data| chain(&data.value).find_map(Place::of));
            let conflict = if seen.iter().any(|other| other.overlaps(&place)) {
                Some(("private twice", "keep one"))
            } else if self.reductions.iter().any(|other| other.place.overlaps(&place)) {
                Some(("both private and in a reduction", "keep one"))
            } else if data.any(|other| place.contains(&other)) {
                let help =
                    "keep one: `firstprivate` finds data that is present, and copies any other";
                Some(("both private and in a data clause", help))
            } else {
                None
            };
            if let Some((what, help)) = conflict {
                return Err(refuse(value, format!("`{place}` is {what}"), help));
            }
            seen.push(place);
        }
        Ok(())
    }
}
