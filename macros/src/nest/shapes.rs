//! Questions about the shape of an `ndarray` array, whose answers no loop can change.

use super::captures::Capture;
use super::places::{Place, chain};
use crate::tokens::{last_name, unparenthesised};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Lit};

/// The `a` of `a.nrows()`, `a.ncols()`, `a.dim()`, `a.dim().1`, `a.shape()[1]` or `a.len_of(Axis(1))`.
pub(crate) fn measured(expr: &mut Expr) -> Option<&mut Expr> {
    let is_number = |expr: &Expr| matches!(unparenthesised(expr), Expr::Lit(literal) if matches!(literal.lit, Lit::Int(_)));
    let is_axis = |expr: &Expr| match expr {
        Expr::Call(call) => {
            matches!(&*call.func, Expr::Path(path) if last_name(&path.path) == "Axis")
                && call.args.iter().all(is_number)
        }
        _ => false,
    };
    let (call, methods): (_, &[_]) = match expr {
        Expr::Field(field) => (&mut *field.base, &["dim"]),
        Expr::Index(index) => (is_number(&index.index).then_some(&mut *index.expr)?, &["shape"]),
        call => (call, &["nrows", "ncols", "dim", "len_of"]),
    };
    let Expr::MethodCall(call) = call else { return None };
    (methods.iter().any(|name| call.method == name) && call.args.iter().all(is_axis))
        .then_some(&mut *call.receiver)
}

/// Turns each such question about a capture that may be written into one about its length.
pub(super) struct Shapes<'a> {
    pub(super) captures: &'a [Capture],
    /// The receivers of those.
    pub(super) arrays: &'a mut Vec<Expr>,
}

impl VisitMut for Shapes<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let is_written = |array: &&mut Expr| {
            let Some(place) = chain(array).find_map(Place::of) else { return false };
            self.captures.iter().any(|capture| {
                capture.place.contains(&place) && (capture.raw || capture.assignable)
            })
        };
        let Some(array) = measured(expr).filter(is_written).cloned() else {
            return visit_mut::visit_expr_mut(self, expr);
        };
        *expr = syn::parse_quote!(#array.len());
        self.arrays.push(array);
    }
}
