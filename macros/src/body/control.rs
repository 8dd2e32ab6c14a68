//! Statements and control flow, as syntax trees and witnesses.

use super::Translator;
use super::pattern::declared_depth;
use crate::json::{Json, array, node};
use crate::tokens::{generated, refuse, unparenthesised};
use proc_macro2::Span;
use quote::quote_spanned;
use syn::visit::Visit;
use syn::{Block, Expr, Label, Lifetime, Local, Pat, Stmt};

impl Translator<'_> {
    pub(super) fn control(
        &mut self,
        expr: &mut Expr,
        at: Span,
        cast: Option<usize>,
    ) -> syn::Result<Json> {
        Ok(match expr {
            Expr::Block(block) if block.label.is_some() => {
                let (target, body) = self.targeted(&block.label, false, |this| {
                    this.block_cast_to(&mut block.block, cast)
                })?;
                node!(Labelled: target, body)
            }
            Expr::Block(block) => self.block_kind(&mut block.block, cast)?,
            Expr::If(branch) => {
                let (condition, then) =
                    (self.expr(&mut branch.cond)?, self.block(&mut branch.then_branch)?);
                node!(If: condition, then, branch.else_branch.as_mut().map(|(_, otherwise)| self.expr(otherwise)).transpose()?)
            }
            Expr::Let(test) => {
                let value = self.expr(&mut test.expr)?;
                node!(Let: self.pattern(&test.pat)?, value)
            }
            Expr::Match(choice) => {
                let (value, mut arms) = (self.expr(&mut choice.expr)?, Vec::new());
                for arm in &mut choice.arms {
                    let pattern = self.pattern(&arm.pat)?;
                    let guard =
                        arm.guard.as_mut().map(|(_, guard)| self.expr(guard)).transpose()?;
                    arms.push(array(&[&pattern, &guard, &self.expr(&mut arm.body)?]));
                    arm.comma.get_or_insert_default();
                }
                node!(Match: value, arms)
            }
            Expr::Loop(each) => self
                .targeted(&each.label, true, |this| this.block(&mut each.body))
                .map(|(target, body)| node!(Loop: target, body))?,
            Expr::While(each) => {
                let (target, (condition, body)) = self.targeted(&each.label, true, |this| {
                    Ok((this.expr(&mut each.cond)?, this.block(&mut each.body)?))
                })?;
                node!(While: target, condition, body)
            }
            Expr::ForLoop(each) => {
                self.note_counter(&each.pat, &each.expr);
                let (items, pattern) = (self.expr(&mut each.expr)?, self.pattern(&each.pat)?);
                let (target, body) =
                    self.targeted(&each.label, true, |this| this.block(&mut each.body))?;
                node!(For: target, pattern, items, body)
            }
            Expr::Break(leave) => {
                match self.target(&leave.label).filter(|&target| target != self.unbreakable) {
                    Some(target) => node!(Break: target, self.optional(&mut leave.expr)?),
                    None => return Err(leaves_loop(expr)),
                }
            }
            Expr::Continue(next) => {
                node!(Continue: self.target(&next.label).ok_or_else(|| leaves_loop(expr))?)
            }
            Expr::Return(_) | Expr::Try(_) if !self.may_return => return Err(leaves_loop(expr)),
            Expr::Return(leave) => node!(Return: self.optional(&mut leave.expr)?),
            Expr::Try(attempt) => {
                let (operand, (position, slot)) =
                    (self.expr(&mut attempt.expr)?, self.slot(at, "conversion"));
                let inner = &attempt.expr;
                *expr = Expr::Verbatim(
                    quote_spanned!(generated(at)=> (match __acc::Try::branch(#inner) {
                        ::core::result::Result::Ok(value) => value,
                        ::core::result::Result::Err(residual) => return #slot.back(residual),
                    })),
                );
                node!(Try: operand, position)
            }
            Expr::Closure(closure) => self.closure(closure)?,
            _ => {
                return Err(refuse(
                    expr,
                    "this expression is not supported in device code",
                    "compute it before the loop",
                ));
            }
        })
    }

    /// Notes that the variable of a loop over a range is an integer.
    pub(crate) fn note_counter(&mut self, pattern: &Pat, items: &Expr) {
        if let (Pat::Ident(binding), Expr::Range(_)) = (pattern, unparenthesised(items)) {
            self.integers.extend(self.names.local(&binding.ident));
        }
    }

    pub(super) fn targeted<T>(
        &mut self,
        label: &Option<Label>,
        is_loop: bool,
        body: impl FnOnce(&mut Self) -> syn::Result<T>,
    ) -> syn::Result<(usize, T)> {
        let target = self.target_count;
        self.target_count += 1;
        self.targets.push((label.as_ref().map(|label| label.name.clone()), target, is_loop));
        let body = body(self)?;
        self.targets.pop();
        Ok((target, body))
    }

    fn target(&self, label: &Option<Lifetime>) -> Option<usize> {
        let spelling = |label: &Option<Lifetime>| {
            label.as_ref().map(|label| super::scope::spelling(&label.ident))
        };
        let found = self.targets.iter().rfind(|(name, _, is_loop)| {
            if label.is_some() { spelling(name) == spelling(label) } else { *is_loop }
        });
        found.map(|target| target.1)
    }

    pub(super) fn block(&mut self, block: &mut Block) -> syn::Result<Json> {
        self.block_cast_to(block, None)
    }

    fn block_cast_to(&mut self, block: &mut Block, cast: Option<usize>) -> syn::Result<Json> {
        Ok(array(&[&block.brace_token.span.open().unwrap().line(), &self.block_kind(block, cast)?]))
    }

    fn block_kind(&mut self, block: &mut Block, cast: Option<usize>) -> syn::Result<Json> {
        let (mut stmts, mut tail, last) = (Vec::new(), None, block.stmts.len().saturating_sub(1));
        let outer_items = std::mem::take(&mut self.pattern_items);
        for (position, stmt) in block.stmts.iter_mut().enumerate() {
            match stmt {
                Stmt::Local(local) => stmts.push(self.local(local)?),
                Stmt::Expr(expr, None) if position == last => {
                    tail = Some(self.expr_cast_to(expr, cast)?)
                }
                Stmt::Expr(expr, _) => stmts.push(node!(Expr: self.expr(expr)?)),
                Stmt::Item(_) | Stmt::Macro(_) => {}
            }
        }
        // A pattern cannot hold a slot, so its constants are witnessed at the top of its block.
        let items = std::mem::replace(&mut self.pattern_items, outer_items);
        block
            .stmts
            .splice(..0, items.into_iter().map(|item| Stmt::Expr(Expr::Verbatim(item), None)));
        Ok(node!(Block: stmts, tail))
    }

    fn local(&mut self, local: &mut Local) -> syn::Result<Json> {
        let Some(init) = &mut local.init else {
            self.pattern(&local.pat)?;
            return Ok(node!(Declare: self.locals_in(&local.pat)));
        };
        if self.is_integer(&init.expr)
            && let Pat::Ident(binding) = &local.pat
        {
            self.integers.extend(self.names.local(&binding.ident));
        }
        let value = match (&local.pat, declared_depth(&local.pat)) {
            // An alias may hide a reference.
            (Pat::Type(_), 0) => self.coercible(&mut init.expr)?,
            (_, depth) => coerced(self.expr(&mut init.expr)?, depth),
        };
        let otherwise =
            init.diverge.as_mut().map(|(_, otherwise)| self.expr(otherwise)).transpose()?;
        Ok(node!(Let: self.pattern(&local.pat)?, value, otherwise))
    }

    fn locals_in(&self, pattern: &Pat) -> Vec<usize> {
        struct Bindings<'a>(Vec<&'a syn::Ident>);

        impl<'a> Visit<'a> for Bindings<'a> {
            fn visit_ident(&mut self, ident: &'a syn::Ident) {
                self.0.push(ident);
            }
        }

        let mut bindings = Bindings(Vec::new());
        bindings.visit_pat(pattern);
        bindings.0.into_iter().filter_map(|name| self.names.local(name)).collect()
    }
}

pub(super) fn coerced(value: Json, depth: usize) -> Json {
    if depth == 0 { value } else { array(&[&0, &node!(Coerce: value, depth)]) }
}

fn leaves_loop(expr: &Expr) -> syn::Error {
    let help = "its iterations run at once: skip the rest of one with `continue`, or report through a reduction such as `reduction(||: found)`";
    refuse(expr, "control cannot leave a parallel loop", help)
}
