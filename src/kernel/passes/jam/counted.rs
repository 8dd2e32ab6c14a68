//! Turns `while k < n { ..; k += 1 }` into a counting loop, which can be staged and unrolled.

use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Binary, Block, Compare, Kernel, Op, Operand, Stmt, Unary, Var};
use crate::kernel::ir::{visit_block, visit_block_mut};
use crate::kernel::passes::temporaries::Temporaries;
use std::mem::take;

/// What makes a loop one that counts.
struct Counting {
    var: Var,
    /// Gives the bound, ahead of the loop.
    end: Op,
    /// The positions in the body of the test and of the increment.
    test: usize,
    increment: usize,
}

/// Tells whether there was one.
pub(super) fn apply(kernel: &mut Kernel) -> bool {
    let before = kernel.vars.len();
    let (temporaries, mut body) = (Temporaries::of(kernel), take(&mut kernel.body));
    rewrite(&mut body, kernel, &temporaries);
    kernel.body = body;
    kernel.vars.len() > before
}

fn rewrite(block: &mut Block, kernel: &mut Kernel, temporaries: &Temporaries) {
    for mut stmt in take(block) {
        stmt.blocks_mut().for_each(|inner| rewrite(inner, kernel, temporaries));
        let Stmt::Loop(body) = &mut stmt else {
            block.push(stmt);
            continue;
        };
        let Some(Counting { var, end, test, increment }) = counting(body, kernel, temporaries)
        else {
            block.push(stmt);
            continue;
        };
        // The user's variable is still incremented, for whatever reads it later.
        let (ty, mut body) = (kernel.vars[var.index()], take(body));
        let item = kernel.add_var(ty);
        visit_block_mut(&mut body[..=increment], &mut |stmt| {
            stmt.substitute(|read| (read == var).then_some(Operand::Var(item)))
        });
        let exit: Block = body.remove(test).blocks().flatten().cloned().collect();
        let [start, end] =
            [Op::Copy(Operand::Var(var)), end].map(|op| kernel.compute(block, ty, op));
        block.push(Stmt::For { var: item, start, end, body, spread: None });
        block.extend(exit);
    }
}

fn counting(body: &[Stmt], kernel: &Kernel, temporaries: &Temporaries) -> Option<Counting> {
    let source = |operand| {
        body.iter().find_map(|stmt| match stmt {
            Stmt::Set(var, op) if operand == Operand::Var(*var) && temporaries.contains(*var) => {
                Some(op)
            }
            _ => None,
        })
    };
    let original =
        |operand| if let Some(&Op::Copy(from)) = source(operand) { from } else { operand };
    let is_temporary =
        |stmt: &Stmt| matches!(stmt, Stmt::Set(var, _) if temporaries.contains(*var));
    let test = body.iter().position(|stmt| !is_temporary(stmt))?;
    let Stmt::If { condition, then, otherwise } = &body[test] else { return None };
    let ([Stmt::Exit(_)], []) = (&then[..], &otherwise[..]) else { return None };
    let &Op::Unary(Unary::Not, goes_on) = source(*condition)? else { return None };
    let &Op::Compare(Compare::Lt, counter, end) = source(goes_on)? else { return None };
    let Operand::Var(var) = original(counter) else { return None };

    let sets = Effects::of(body, kernel).sets;
    let end = match (source(end), original(end)) {
        (Some(len @ Op::Len { axis: 0, .. }), _) => len.clone(),
        (_, Operand::Var(end)) if sets.contains(&end) => return None,
        (_, end) => Op::Copy(end),
    };
    let (is_set, mut count) = (|stmt: &Stmt| matches!(stmt, Stmt::Set(set, _) if *set == var), 0);
    visit_block(body, &mut |stmt| count += usize::from(is_set(stmt)));
    let increment = body.iter().position(is_set).filter(|&at| at > test && count == 1)?;
    let Stmt::Set(_, Op::Copy(next)) = body[increment] else { return None };
    let &Op::Binary(Binary::Add, from, Operand::Const(step)) = source(next)? else { return None };
    let counts = original(from) == Operand::Var(var) && step.ty().is_int() && step.bits() == 1;
    counts.then_some(Counting { var, end, test, increment })
}
