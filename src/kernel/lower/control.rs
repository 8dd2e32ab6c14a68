//! Rust's statements and control flow.

use super::flow::reached;
use super::{Exit, Lowered, Lowering, Node, Place, Stop};
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{self, Binary, Block, Op};
use crate::kernel::syntax::{Arm, Expr, ExprKind, Pat, Slot, Stmt, Target};
use crate::kernel::unit::Fact;

impl Lowering {
    pub(super) fn block_expr(
        &mut self,
        stmts: &'static [Stmt],
        tail: Option<&'static Expr>,
    ) -> Lowered {
        for stmt in stmts {
            match stmt {
                Stmt::Expr(expr) => drop(self.expr(expr)?),
                Stmt::Declare(locals) => {
                    for &local in locals {
                        self.frame.locals[local] = Some(self.variable());
                    }
                }
                Stmt::Let(pattern, value, None) if pattern.takes_whole() => {
                    let value = self.expr(value)?;
                    self.bind(pattern, value)?;
                }
                Stmt::Let(pattern, value, otherwise) => {
                    let place = self.place(value, pattern.borrows_mutably())?;
                    self.attempt(
                        |cx, failed| cx.test(pattern, &place, failed).map(|()| Node::unit()),
                        |cx| match otherwise {
                            Some(otherwise) => cx.expr(otherwise),
                            None => Err(cx.no_match(&place)),
                        },
                    )?;
                }
            }
        }
        self.optional(tail)
    }

    /// The value of `first`, unless that takes its exit: then the value of `otherwise`.
    pub(crate) fn attempt(
        &mut self,
        first: impl FnOnce(&mut Self, &Exit) -> Lowered,
        otherwise: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        self.leavable(|cx, done| {
            let mut certain = None;
            let failed = reached(cx.leavable(|cx, failed| {
                let value = first(cx, failed)?;
                if failed.is_taken() {
                    return Err(cx.leave(done, value));
                }
                certain = Some(value);
                Ok(Node::unit())
            }))?;
            match certain {
                Some(value) => Ok(value),
                None if failed.is_some() => otherwise(cx),
                None => Err(Stop::Diverged),
            }
        })
    }

    /// `a && b`, or `a || b`.
    pub(super) fn short_circuit(
        &mut self,
        and: bool,
        a: &'static Expr,
        b: &'static Expr,
    ) -> Lowered {
        let (on_total, a) = (reads_total(a), self.scalar_expr(a)?);
        if let Some(known) = a.constant() {
            return if (known.bits() != 0) == and { self.expr(b) } else { Ok(a.into()) };
        }
        let (mut block, first_new) = (Block::new(), self.kernel.vars.len());
        let value = self.within(&mut block, |cx| cx.scalar_expr(b))?;
        if on_total && self.has_effects(&block) {
            let what =
                "this runs only while the reduction is undecided, and has an effect of its own";
            return Err(self.refuse(what, "compute it with `let` before the update"));
        }
        if on_total {
            ir::visit_block(&block, &mut |stmt| {
                if let ir::Stmt::Check { message, .. } = stmt {
                    self.undecided.insert(*message);
                }
            });
        }
        let harmless = |stmt: &ir::Stmt| match stmt {
            ir::Stmt::Set(
                _,
                Op::Load { .. } | Op::Len { .. } | Op::Binary(Binary::Div | Binary::Rem, ..),
            ) => false,
            ir::Stmt::Set(var, _) => var.index() >= first_new,
            _ => false,
        };
        // Where it can do no harm the right side is always computed, which spares a branch.
        if let Some(b) = value.filter(|_| block.iter().all(harmless)) {
            self.block.append(&mut block);
            return Ok(self.binary(if and { Binary::And } else { Binary::Or }, a, b).into());
        }
        let (computed, decided) =
            ((block, value.map(Node::from)), (Block::new(), Some(Node::constant(!and))));
        if and { self.join(a, computed, decided) } else { self.join(a, decided, computed) }
    }

    /// Whether `block` may change the host's data, or print.
    fn has_effects(&self, block: &Block) -> bool {
        let mut found = false;
        ir::visit_block(block, &mut |stmt| {
            found |= match stmt {
                ir::Stmt::Store { array, .. } => {
                    matches!(self.kernel.arrays[array.index()].home, ir::Home::Column { .. })
                }

                other => matches!(other, ir::Stmt::Print { .. } | ir::Stmt::Call(_)),
            }
        });
        found
    }

    /// Goes on only if `condition`, a chain of `&&` and `let`, holds.
    pub(super) fn require(&mut self, condition: &'static Expr, failed: &Exit) -> Lowered<()> {
        match &*condition.1 {
            ExprKind::And(a, b) => self.require(a, failed).and_then(|()| self.require(b, failed)),
            ExprKind::Let(pattern, value) => {
                let place = self.place(value, pattern.borrows_mutably())?;
                self.test(pattern, &place, failed)
            }
            _ => self.scalar_expr(condition).and_then(|holds| self.leave_unless(holds, failed)),
        }
    }

    pub(super) fn if_expr(
        &mut self,
        condition: &'static Expr,
        then: &'static Expr,
        otherwise: Option<&'static Expr>,
    ) -> Lowered {
        if matches!(*condition.1, ExprKind::And(..) | ExprKind::Let(..)) {
            return self.attempt(
                |cx, failed| cx.require(condition, failed).and_then(|()| cx.expr(then)),
                |cx| cx.optional(otherwise),
            );
        }
        let holds = if reads_total(condition) {
            self.contest(condition)?
        } else {
            self.scalar_expr(condition)?
        };
        self.branch(holds, |cx| cx.expr(then), |cx| cx.optional(otherwise))
    }

    /// The condition of `if x > m { m = x }`. How often the second `x` runs depends on the order.
    fn contest(&mut self, condition: &'static Expr) -> Lowered<ir::Operand> {
        let (first, vars, arrays) =
            (self.block.len(), self.kernel.vars.len(), self.kernel.arrays.len());
        let holds = self.scalar_expr(condition)?;
        let (block, mut calls) = (&self.block[first..], false);
        ir::visit_block(block, &mut |stmt| calls |= matches!(stmt, ir::Stmt::Call(_)));
        let Effects { sets, stores, prints, .. } = Effects::of(block, &self.kernel);
        // A procedure's own variables are as old as its first call.
        let changes = |array: &ir::ArrayId| match self.kernel.arrays[array.index()].home {
            ir::Home::Column { .. } => true,
            _ => !calls && array.index() < arrays,
        };
        if prints
            || stores.iter().any(changes)
            || !calls && sets.iter().any(|var| var.index() < vars)
        {
            let what = "this is computed again only if it beats the reduction variable, and has an effect of its own";
            return Err(self.refuse(what, "compute it with `let` before the update"));
        }
        Ok(holds)
    }

    pub(super) fn match_expr(&mut self, scrutinee: &'static Expr, arms: &'static [Arm]) -> Lowered {
        let place = self.place(scrutinee, arms.iter().any(|arm| arm.0.borrows_mutably()))?;
        self.leavable(|cx, done| {
            for Arm(pattern, guard, body) in arms {
                cx.leavable(|cx, next| {
                    cx.test_guarded(pattern, guard.as_ref(), &place, next)?;
                    let value = cx.expr(body)?;
                    Err(cx.leave(done, value))
                })?;
            }
            Err(cx.no_match(&place))
        })
    }

    /// A loop or a labelled block, which `break` can leave.
    pub(super) fn breakable(
        &mut self,
        target: Target,
        body: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        self.leavable(|cx, exit| cx.with_target((target, Some(exit.clone()), None), body))
    }

    /// One trip of a loop, which `continue` can leave.
    pub(super) fn trip(&mut self, target: Target, body: &'static Expr) -> Lowered<()> {
        self.leavable(|cx, next| {
            cx.with_target((target, None, Some(next.clone())), |cx| cx.expr(body))
        })
        .map(drop)
    }

    fn with_target(
        &mut self,
        entry: (Target, Option<Exit>, Option<Exit>),
        body: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        self.frame.loops.push(entry);
        let value = body(self);
        self.frame.loops.pop();
        value
    }

    fn exit_of(&self, target: Target, to_next_trip: bool) -> Exit {
        let entries = self.frame.loops.iter().filter(|entry| entry.0 == target);
        let mut exits = entries
            .filter_map(|(_, out, next)| if to_next_trip { next.clone() } else { out.clone() });
        exits.next_back().expect("the macros resolved the label")
    }

    pub(super) fn while_expr(
        &mut self,
        target: Target,
        condition: Option<&'static Expr>,
        body: &'static Expr,
    ) -> Lowered {
        self.breakable(target, |cx| {
            let out = cx.exit_of(target, false);
            Err(cx.repeat(|cx| {
                condition.map_or(Ok(()), |condition| cx.require(condition, &out))?;
                cx.trip(target, body)
            }))
        })
    }

    pub(super) fn for_expr(
        &mut self,
        target: Target,
        pattern: &'static Pat,
        items: &'static Expr,
        body: &'static Expr,
    ) -> Lowered {
        let mut trip =
            |cx: &mut Self, item| cx.bind(pattern, item).and_then(|()| cx.trip(target, body));
        // The proof knows nothing of an index that went through an array, and `[0, n - 1]` is how
        // both ends of an axis are written. Longer lists would multiply the code when they nest.
        if let ExprKind::Array(pair) = &*items.1
            && pair.len() == 2
        {
            let pair = self.exprs(pair)?;
            return self.breakable(target, |cx| {
                pair.into_iter().try_for_each(|item| trip(cx, item)).map(|()| Node::unit())
            });
        }
        let items = self.expr(items)?;
        self.breakable(target, |cx| cx.iterate(items, &mut trip).map(|()| Node::unit()))
    }

    pub(super) fn break_expr(&mut self, target: Target, value: Option<&'static Expr>) -> Lowered {
        let value = self.optional(value)?;
        Err(self.leave(&self.exit_of(target, false), value))
    }

    pub(super) fn continue_expr(&mut self, target: Target) -> Stop {
        self.leave(&self.exit_of(target, true), Node::unit())
    }

    pub(super) fn return_value(&mut self, value: Node) -> Stop {
        let exit = self.frame.returns.clone().expect("the macros refuse a `return` out of a loop");
        self.leave(&exit, value)
    }

    pub(super) fn try_expr(&mut self, operand: &'static Expr, slot: Slot) -> Lowered {
        let (from, to) = self.fact(slot, |fact| {
            if let Fact::Conversion(from, to) = fact { Some((*from, *to)) } else { None }
        });
        let place = Place::of(&self.expr(operand)?);
        let adt = place
            .sample()
            .formed()?
            .adt()
            .cloned()
            .ok_or_else(|| self.unexpected("an `Option` or a `Result`", place.sample()))?;
        // `None` comes before `Some`, and `Ok` before `Err`.
        let (good, bad) = if adt.name == "std::Option" { (1, 0) } else { (0, 1) };
        let stops = self.is_variant(&place, bad)?;
        self.when(stops, |cx| {
            let mut fields = Vec::new();
            if good == 0 {
                let error = cx.payload(&place, bad, 0).and_then(|error| cx.load(&error))?;
                fields.push(cx.convert(error, from, to)?);
            }
            Err(cx.return_value(Node::case(Some(adt), bad, fields)))
        })?;
        self.payload(&place, good, 0).and_then(|value| self.load(&value))
    }
}

/// Whether a chain of `&&` or `||` has a reduction variable in it.
fn reads_total(expr: &Expr) -> bool {
    match &*expr.1 {
        ExprKind::And(a, b) | ExprKind::Or(a, b) | ExprKind::Binary(_, a, b, _) => {
            reads_total(a) || reads_total(b)
        }
        other => matches!(other, ExprKind::Accumulator(_)),
    }
}
