//! Building the IR's branches, blocks and loops around code that yields values.

use super::node::{Case, Choice};
use super::{Lowered, Lowering, Node, Place, Stop};
use crate::kernel::ir::{Block, Label, Operand, Stmt, Unary};

/// How often one loop is lowered before its variables' forms must have settled.
const PASSES: usize = 12;

/// The way out of a block, with the storage for its value.
#[derive(Clone)]
pub(crate) struct Exit {
    label: Label,
    result: Node,
}

impl Exit {
    /// Whether any code so far leaves by it.
    pub(super) fn is_taken(&self) -> bool {
        self.result.formed().is_ok()
    }
}

/// Finds loops that must be lowered again.
///
/// Code is specialised on the cases that a [`Choice`] has so far. If a loop relies on them and
/// later adds one, its next trip would meet a case that its earlier code left out.
#[derive(Default)]
pub(super) struct Growth {
    clock: u32,
    /// For each case added: when its storage was born, and when it was last relied on.
    events: Vec<(u32, u32)>,
}

impl Growth {
    pub(super) fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    pub(super) fn grew(&mut self, born: u32, seen: u32) {
        if seen > 0 {
            self.events.push((born, seen));
        }
    }

    /// Whether storage from before `time` has outgrown code lowered after it.
    pub(super) fn outgrown(&self, time: u32) -> bool {
        self.events.iter().any(|&(born, seen)| born < time && seen > time)
    }
}

/// Turns "does not get here" into `None`.
pub(crate) fn reached<T>(lowered: Lowered<T>) -> Lowered<Option<T>> {
    match lowered {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(refusal) => Err(refusal),
    }
}

impl Lowering {
    /// The cases that `choice` can have here.
    pub(super) fn cases(&mut self, choice: &Choice) -> Vec<Case> {
        choice.seen.set(self.growth.tick());
        choice.cases.borrow().clone()
    }

    /// Runs `build` with its statements appended to `block` instead of the current one.
    pub(super) fn within<T>(
        &mut self,
        block: &mut Block,
        build: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<Option<T>> {
        std::mem::swap(&mut self.block, block);
        let value = build(self);
        std::mem::swap(&mut self.block, block);
        reached(value)
    }

    /// `if condition { then } else { otherwise }`, with its value.
    pub(crate) fn branch(
        &mut self,
        condition: Operand,
        then: impl FnOnce(&mut Self) -> Lowered,
        otherwise: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        if let Some(known) = condition.constant() {
            return if known.bits() != 0 { then(self) } else { otherwise(self) };
        }
        let (mut first, mut second) = (Block::new(), Block::new());
        let values = (self.within(&mut first, then)?, self.within(&mut second, otherwise)?);
        self.join(condition, (first, values.0), (second, values.1))
    }

    /// Makes an `if` of two arms that are lowered already.
    pub(super) fn join(
        &mut self,
        condition: Operand,
        then: (Block, Option<Node>),
        otherwise: (Block, Option<Node>),
    ) -> Lowered {
        let ((mut then, a), (mut otherwise, b)) = (then, otherwise);
        let value = match (a, b) {
            (Some(a), Some(b)) => {
                let result = self.variable();
                self.within(&mut then, |cx| cx.store(&Place::of(&result), a))?;
                self.within(&mut otherwise, |cx| cx.store(&Place::of(&result), b))?;
                Some(result)
            }
            (a, b) => a.or(b),
        };
        self.push(Stmt::If { condition, then, otherwise });
        value.ok_or(Stop::Diverged)
    }

    /// `if condition { then }`.
    pub(crate) fn when(
        &mut self,
        condition: Operand,
        then: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        self.branch(condition, |cx| then(cx).map(|()| Node::unit()), |_| Ok(Node::unit())).map(drop)
    }

    /// A block that `build` may [`leave`](Self::leave) early.
    pub(crate) fn leavable(&mut self, build: impl FnOnce(&mut Self, &Exit) -> Lowered) -> Lowered {
        self.size += 1;
        let exit = Exit { label: Label(self.size), result: self.variable() };
        let mut body = Block::new();
        let value = self.within(&mut body, |cx| build(cx, &exit))?;
        if !exit.is_taken() {
            self.block.append(&mut body);
            return value.ok_or(Stop::Diverged);
        }
        if let Some(value) = value {
            self.within(&mut body, |cx| cx.store(&Place::of(&exit.result), value))?;
        }
        self.push(Stmt::Block(exit.label, body));
        Ok(exit.result)
    }

    /// Leaves a block with its value. The caller returns what this returns as its error.
    pub(crate) fn leave(&mut self, exit: &Exit, value: Node) -> Stop {
        if let Err(stop) = self.store(&Place::of(&exit.result), value) {
            return stop;
        }
        self.push(Stmt::Exit(exit.label));
        Stop::Diverged
    }

    /// Leaves a block whose value is `()`, unless `holds`.
    pub(crate) fn leave_unless(&mut self, holds: Operand, exit: &Exit) -> Lowered<()> {
        let fails = self.unary(Unary::Not, holds);
        self.when(fails, |cx| Err(cx.leave(exit, Node::unit())))
    }

    /// `loop { body }`. Only an enclosing block's exit ends it. `body` may be lowered several
    /// times, so whatever it carries from trip to trip must be in a [`variable`](Self::variable).
    pub(crate) fn repeat(&mut self, mut body: impl FnMut(&mut Self) -> Lowered<()>) -> Stop {
        match self.settled(&mut body) {
            Ok(body) => {
                self.push(Stmt::Loop(body));
                Stop::Diverged
            }
            Err(stop) => stop,
        }
    }

    /// `for k in start..end { body }`, under the same rule as [`repeat`](Self::repeat).
    pub(crate) fn count(
        &mut self,
        start: Operand,
        end: Operand,
        mut body: impl FnMut(&mut Self, Operand) -> Lowered<()>,
    ) -> Lowered<()> {
        let var = self.var(self.type_of(start));
        let body = self.settled(&mut |cx| {
            // A copy, because the IR's loop variable may not be read once the loop is left.
            let k = cx.scalar(&Node::Cell(var))?;
            body(cx, k)
        })?;
        self.push(Stmt::For { var, start, end, body, spread: None });
        Ok(())
    }

    /// Drops what only discarded code refers to, given how many there were of each before it.
    pub(super) fn forget_since(&mut self, messages: usize, procedures: usize) {
        self.kernel.messages.truncate(messages);
        self.kernel.procedures.truncate(procedures);
        self.calls.forget_from(procedures);
    }

    fn settled(&mut self, body: &mut dyn FnMut(&mut Self) -> Lowered<()>) -> Lowered<Block> {
        for _ in 0..PASSES {
            let start = self.growth.tick();
            let (messages, procedures) = (self.kernel.messages.len(), self.kernel.procedures.len());
            let mut block = Block::new();
            self.within(&mut block, &mut *body)?;
            if !self.growth.outgrown(start) {
                return Ok(block);
            }
            self.forget_since(messages, procedures);
        }
        Err(self.refuse(
            "a reference declared outside this loop is pointed at something new on every trip",
            "declare the reference inside the loop, or keep an index instead",
        ))
    }
}
