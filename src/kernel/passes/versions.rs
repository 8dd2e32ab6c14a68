//! Tests an innermost loop's checks once, ahead of it. If they hold, a copy without them runs. If
//! not, the loop runs as it was written, and faults at the trip at which it always did.

use super::copier::Copier;
use super::ends::{FEWEST_TRIPS, Test};
use crate::kernel::ir::{ArrayId, Block, Kernel, Stmt, block_size, visit_block_mut};
use std::mem::take;

/// A longer body gains too little from losing its checks.
const MOST_STATEMENTS: usize = 256;

/// How many statements of one kernel may be copied.
const MOST_COPIED: usize = 1024;

pub(super) fn apply(kernel: &mut Kernel) {
    if !kernel.procedures.is_empty() {
        return;
    }
    let mut pass = Pass {
        copier: Copier::new(kernel),
        guarded: kernel.guarded().collect(),
        room: MOST_COPIED,
    };
    let mut body = take(&mut kernel.body);
    pass.block(&mut body, kernel);
    kernel.body = body;
}

struct Pass {
    copier: Copier,
    guarded: Vec<ArrayId>,
    room: usize,
}

impl Pass {
    /// Tells whether `block` holds a loop.
    fn block(&mut self, block: &mut Block, kernel: &mut Kernel) -> bool {
        let mut repeats = false;
        for mut stmt in take(block) {
            let mut is_outer = false;
            for inner in stmt.blocks_mut() {
                is_outer |= self.block(inner, kernel);
            }
            repeats |= is_outer || stmt.is_loop();
            match is_outer {
                true => block.push(stmt),
                false => self.innermost(stmt, block, kernel),
            }
        }
        repeats
    }

    fn innermost(&mut self, mut stmt: Stmt, out: &mut Block, kernel: &mut Kernel) {
        let Some(test) = self.test(&stmt, kernel) else { return out.push(stmt) };
        let checked = self.copier.copy(&stmt, kernel);
        drop_checks(&mut stmt, &test.decided);
        out.extend(test.code);
        out.push(Stmt::If { condition: test.holds, then: vec![stmt], otherwise: vec![checked] });
    }

    fn test(&mut self, stmt: &Stmt, kernel: &mut Kernel) -> Option<Test> {
        let &Stmt::For { var, start, end, ref body, .. } = stmt else { return None };
        let size = block_size(body);
        if size > MOST_STATEMENTS.min(self.room)
            || kernel.vars[var.index()].bits() > 64
            || stmt.constant_trips().is_some_and(|trips| trips <= FEWEST_TRIPS)
        {
            return None;
        }
        let test = Test::of((var, start, end), body, kernel, &self.guarded, self.copier.label())?;
        self.room -= size;
        Some(test)
    }
}

fn drop_checks(stmt: &mut Stmt, decided: &[bool]) {
    let mut decided = decided.iter();
    visit_block_mut(std::slice::from_mut(stmt), &mut |stmt| match stmt {
        Stmt::Check { holds, .. } if decided.next() == Some(&true) => *holds = true.into(),
        _ => {}
    });
}
