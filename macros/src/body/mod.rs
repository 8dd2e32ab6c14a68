//! Device code, in a loop or a routine: desugared, its names resolved, then written out as a
//! syntax tree and a witness.

mod cache;
mod calls;
mod closure;
mod control;
mod decoys;
mod desugar;
mod directive;
mod expr;
mod format;
mod nested;
mod operators;
mod pattern;
mod scope;
mod std_macros;
mod witness;

pub(crate) use calls::{PRIMITIVES, is_float_maths};
pub(crate) use desugar::ungroup;
pub(crate) use directive::{Directive, Strip, excuse_braces, is_directive, take as take_directive};
pub(crate) use format::Output;
pub(crate) use operators::operator_name;
pub(crate) use scope::{Names, as_written, spelling};
pub(crate) use witness::{Outside, Translator};

use crate::levels::{self, Enclosing, Privatise};
use syn::{Expr, Pat};

/// Code in which macros and sugar are gone, and every variable has a name of its own.
pub(crate) struct Body {
    pub(crate) params: Vec<Pat>,
    pub(crate) code: Expr,
    pub(crate) names: Names,
}

impl Body {
    pub(crate) fn new(
        mut params: Vec<Pat>,
        mut code: Expr,
        enclosing: Enclosing<'_>,
    ) -> syn::Result<Self> {
        let context = Some(crate::tokens::anchor(&code));
        ungroup(&mut code);
        cache::separate(&mut code, enclosing)?;
        Privatise::device_code(&mut params, &mut code, enclosing)?;
        crate::atomic::rewrite(&mut code)?;
        desugar::desugar(&mut code)?;
        let mut names = scope::resolve(&mut params, &mut code);
        names.context = context;
        levels::check(&mut code, enclosing)?;
        Ok(Self { params, code, names })
    }
}
