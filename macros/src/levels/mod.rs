//! Loops with an `#[acc(..)]` attribute, inside a construct or a routine.

mod check;
mod private;

pub(crate) use check::{Enclosing, check};
pub(crate) use private::{Privatise, is_redeclaration};

use crate::body::Directive;
use crate::clauses::{Clauses, Construct, Level, Mode};
use proc_macro2::TokenStream;
use syn::{Expr, ExprForLoop, Stmt};

impl Level {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Gang => "gang",
            Self::Worker => "worker",
            Self::Vector => "vector",
        }
    }
}

/// The marker for a loop. Its operands are its reduction variables, and then the sizes that it gives.
pub(crate) fn marker(tokens: &TokenStream, each: Expr) -> syn::Result<Expr> {
    let clauses = Clauses::parse(tokens.clone(), Construct::Loop)?;
    let reduced = clauses.reductions.iter().map(|reduction| &reduction.value);
    let sizes = sizes(&clauses).into_iter().flatten();
    Ok(Directive::marker(tokens, &reduced.chain(sizes).cloned().collect::<Vec<_>>(), each))
}

/// The numbers of gangs, of workers and of lanes that the clauses ask for.
pub(crate) fn sizes(clauses: &Clauses) -> [Option<&Expr>; 3] {
    [&clauses.gangs, &clauses.workers, &clauses.vector_length].map(Option::as_ref)
}

/// A loop that names no level and no mode is `auto`, unless all that it has is `cache`.
pub(crate) fn mode(clauses: &Clauses) -> Option<Mode> {
    let only_caches = !clauses.cache.is_empty() && clauses.reductions.is_empty();
    let implied = if only_caches { Mode::Seq } else { Mode::Auto };
    clauses.mode.or(clauses.levels.is_empty().then_some(implied))
}

/// How many loops the attribute joins.
pub(crate) fn depth(clauses: &Clauses) -> usize {
    clauses.collapse.as_ref().map_or(1, |(depth, _)| *depth).max(clauses.tile.len())
}

/// The last of `depth` loops that have nothing between them, or of as many as there are.
pub(crate) fn innermost(each: &mut ExprForLoop, depth: usize) -> &mut ExprForLoop {
    if depth == 1 || !matches!(each.body.stmts[..], [Stmt::Expr(Expr::ForLoop(_), _)]) {
        return each;
    }
    let Stmt::Expr(Expr::ForLoop(inner), _) = &mut each.body.stmts[0] else { unreachable!() };
    innermost(inner, depth - 1)
}
