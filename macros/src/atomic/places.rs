//! Comparing expressions as they are written, before any name is resolved.

use crate::body::spelling;
use crate::nest::places::{chain, each_use, root};
use crate::tokens::{member_name, plain_name, unparenthesised};
use syn::Expr;
use syn::visit::Visit;

pub(super) fn is_place(expr: &Expr) -> bool {
    plain_name(root(expr)).is_some()
}

/// Whether two expressions are written alike, and their variables have the same hygiene.
pub(super) fn same(a: &Expr, b: &Expr) -> bool {
    let (a, b) = (unparenthesised(a), unparenthesised(b));
    let variables = |expr: &Expr| {
        let mut roots = Vec::new();
        each_use(&mut expr.clone(), &mut |used, _| {
            roots.extend(plain_name(root(used)).map(spelling))
        });
        roots
    };
    a == b && variables(a) == variables(b)
}

/// Whether `part` is written anywhere in `expr`.
pub(super) fn contains(expr: &Expr, part: &Expr) -> bool {
    struct Search<'a>(&'a Expr, bool);

    impl Visit<'_> for Search<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.1 |= same(expr, self.0);
            syn::visit::visit_expr(self, expr);
        }
    }

    let mut search = Search(part, false);
    search.visit_expr(expr);
    search.1
}

/// Whether `expr` uses anything that may be `place`, a part of it, or a whole that holds it.
pub(super) fn may_use(expr: &Expr, place: &Expr) -> bool {
    let (path, mut found) = (steps(place), false);
    each_use(&mut expr.clone(), &mut |used, _| {
        let may_be_equal = |(a, b): (&Option<_>, Option<_>)| a.is_none() || b.is_none() || *a == b;
        found |= path.iter().zip(steps(used)).all(may_be_equal);
    });
    found
}

/// The variable, then each field and index. `None` is an index that is no literal.
fn steps(place: &Expr) -> Vec<Option<String>> {
    let step = |step: &Expr| match step {
        Expr::Field(field) => Some(Some(member_name(&field.member))),
        Expr::Index(index) => Some(match &*index.index {
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(int), .. }) => {
                Some(int.base10_digits().to_owned())
            }
            _ => None,
        }),
        other => plain_name(other).map(|name| Some(spelling(name))),
    };
    let mut steps: Vec<_> = chain(place).filter_map(step).collect();
    steps.reverse();
    steps
}
