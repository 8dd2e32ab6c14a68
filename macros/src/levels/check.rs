//! The mistakes in nested loops that a macro can see.

use super::{depth, is_redeclaration, mode};
use crate::body::Directive;
use crate::clauses::{Clauses, Level, Mode, Reduction};
use crate::nest::form::Form;
use crate::nest::places::{Place, Usage, chain, each_use};
use crate::nest::{heads, private, reduced, reductions};
use crate::tokens::{FirstError, block_expr, refuse};
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprForLoop, Ident, PatIdent, parse_quote};

/// What a body is the body of.
#[derive(Clone, Copy)]
pub(crate) enum Enclosing<'a> {
    Construct(&'a Clauses),
    /// With the outermost level that it may hold, or `None` for `seq`.
    Routine(Option<Level>),
}

/// Checks the nested loops in `code`, whose names are resolved. The operand for a reduction
/// becomes `()` if the loop need not reduce it itself.
pub(crate) fn check(code: &mut Expr, enclosing: Enclosing<'_>) -> syn::Result<()> {
    let (level, reductions) = match enclosing {
        Enclosing::Construct(clauses) => {
            (clauses.levels.last().copied(), clauses.reductions.clone())
        }
        Enclosing::Routine(_) => (None, Vec::new()),
    };
    let mut pass = Check { enclosing, level, reductions, error: FirstError::default() };
    pass.visit_expr_mut(code);
    pass.error.finish()
}

struct Check<'a> {
    enclosing: Enclosing<'a>,
    /// The innermost level of the loops around this point.
    level: Option<Level>,
    /// Those of the loops around this point.
    reductions: Vec<Reduction>,
    error: FirstError,
}

impl VisitMut for Check<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(directive) = Directive::of(expr)
            && let Some(clauses) = directive.loop_clauses()
        {
            if let Err(error) = self.nested(directive, &clauses) {
                self.error.note(error);
            }
        } else {
            visit_mut::visit_expr_mut(self, expr);
        }
    }
}

impl Check<'_> {
    fn nested(&mut self, directive: Directive<'_>, clauses: &Clauses) -> syn::Result<()> {
        let Directive { mut operands, code: Expr::ForLoop(each), .. } = directive else {
            return Ok(());
        };
        self.check_level(clauses)?;
        check_collapse(each, clauses)?;
        self.visit_expr_mut(&mut each.expr);

        let (level, first) = (self.level, self.reductions.len());
        for (reduction, operand) in clauses.reductions.iter().zip(&mut operands) {
            let value = std::mem::replace(&mut **operand, parse_quote!(()));
            let Some(place) = chain(&value).find_map(Place::of) else { continue };
            let reduction = Reduction { value, place, ..reduction.clone() };
            if !self.is_repeated(&reduction)? && mode(clauses) != Some(Mode::Seq) {
                **operand = reduction.value.clone();
                self.reductions.push(reduction);
            }
        }
        self.level = clauses.levels.last().copied().or(level);
        self.visit_block_mut(&mut each.body);
        self.level = level;

        let mut body = block_expr(each.body.clone());
        let checked =
            check_updates(&mut body, &self.reductions[first..]).and_then(|()| {
                match mode(clauses) {
                    Some(Mode::Seq | Mode::Auto) => Ok(()),
                    _ => self.check_assignments(each, &mut body, clauses),
                }
            });
        self.reductions.truncate(first);
        checked
    }

    fn check_level(&self, clauses: &Clauses) -> syn::Result<()> {
        let Some(&level) = clauses.levels.first() else { return Ok(()) };
        let (name, word) = (level.name(), clauses.word(level.name()));
        if let Some(outer) = self.level.filter(|&outer| outer >= level) {
            let what = format!("a `{name}` loop cannot be inside a `{}` loop", outer.name());
            let help = "levels nest in the order `gang`, `worker`, `vector`, each once: make one of the loops `seq`, or join them with `collapse`";
            return Err(refuse(word, what, help));
        }
        match self.enclosing {
            Enclosing::Routine(own) if own.is_none_or(|own| own > level) => {
                let own = own.map_or("seq", Level::name);
                let what = format!("a `{own}` routine cannot hold a `{name}` loop");
                Err(refuse(word, what, format!("write `#[acc::routine({name})]` on it")))
            }
            _ => Ok(()),
        }
    }

    /// Whether a loop around this one reduces the variable already.
    fn is_repeated(&self, inner: &Reduction) -> syn::Result<bool> {
        let Some(outer) = self.reductions.iter().find(|outer| outer.is_used_by(&inner.value))
        else {
            return Ok(false);
        };
        if outer.op != inner.op {
            let what = format!(
                "`{}` is reduced with `{}` here, and with `{}` by an enclosing loop",
                inner.name, inner.op, outer.op
            );
            let help = "use one operator, or reduce this loop into a variable of its own";
            return Err(refuse(&inner.value, what, help));
        }
        Ok(true)
    }

    /// Refuses an assignment that every trip would make to the same variable.
    fn check_assignments(
        &self,
        each: &ExprForLoop,
        body: &mut Expr,
        clauses: &Clauses,
    ) -> syn::Result<()> {
        let (mut own, mut error) = (Bindings::default(), FirstError::default());
        own.visit_expr_for_loop(each);
        each_use(body, &mut |target, usage| {
            // What a reference leads to is for the race proof to find.
            let is_direct = chain(target).all(|step| !matches!(step, Expr::Unary(_)));
            if let Some(place) = Place::of(target).filter(|_| usage == Usage::Assign && is_direct)
                && !own.0.contains(&place.root)
                && !place.root.to_string().starts_with("__acc_")
                && !self.reductions.iter().any(|reduction| reduction.place.contains(&place))
            {
                let level = clauses.levels.last().map_or("parallel", |level| level.name());
                let what = format!("every iteration of this {level} loop would assign `{place}`");
                let help = format!(
                    "add `reduction(+: {place})` or `private({place})` to the loop's attribute, update it under `#[acc(atomic)]`, or declare it inside the loop"
                );
                error.note(refuse(target, what, help));
            }
        });
        error.finish()
    }
}

/// Refuses any use of a reduction variable other than its update, and takes the updates out of `body`.
fn check_updates(body: &mut Expr, reduced: &[Reduction]) -> syn::Result<()> {
    let mut moves = Moves { reduced, error: FirstError::default() };
    moves.visit_expr_mut(body);
    let mut error = moves.error;
    let reduced = reduced::resolve(body, reduced)?;
    reductions::rewrite(body, &reduced);
    each_use(body, &mut |used, usage| {
        if let Some(reduction) =
            reduced.iter().find(|reduction| reduction.is_misused_by(used, usage))
        {
            error.note(reduced::misuse(reduction, used, usage));
        }
    });
    error.finish()
}

/// An inner range is computed once, so it cannot depend on the outer loops' variables.
fn check_collapse(each: &ExprForLoop, clauses: &Clauses) -> syn::Result<()> {
    let (mut joined, depth) = (Clauses::default(), depth(clauses));
    let at = clauses.word("collapse").or(clauses.word("tile"));
    joined.collapse = at.map(|at| (depth, syn::LitInt::new(&depth.to_string(), at.span())));
    let loops = heads::collapsed(each, &joined)?;
    heads::check_rectangular(&loops, &mut [], &joined, &Form::default()).map(drop)
}

/// The variables that some code declares.
#[derive(Default)]
struct Bindings(Vec<Ident>);

impl Visit<'_> for Bindings {
    fn visit_pat_ident(&mut self, binding: &PatIdent) {
        self.0.push(binding.ident.clone());
        syn::visit::visit_pat_ident(self, binding);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.0.extend(is_redeclaration(expr).cloned());
        self.0.extend(private::marked(expr).map(|(place, _)| place.root));
        syn::visit::visit_expr(self, expr);
    }
}

/// Refuses a `move` closure that names a reduction variable, and in sequence would update a copy.
struct Moves<'a> {
    reduced: &'a [Reduction],
    error: FirstError,
}

impl VisitMut for Moves<'_> {
    fn visit_expr_closure_mut(&mut self, closure: &mut syn::ExprClosure) {
        if closure.capture.is_none() {
            return self.visit_expr_mut(&mut closure.body);
        }
        each_use(&mut closure.body, &mut |used, _| {
            if let Some(Reduction { name: place, .. }) =
                self.reduced.iter().find(|each| each.is_used_by(used))
            {
                let what = format!(
                    "this `move` closure would take its own copy of `{place}`, which the loop reduces"
                );
                self.error.note(refuse(used, what, "remove `move`"));
            }
        });
    }
}
