//! Makes two loops of one whose body divides the counter into a row and a column.

use super::{Guess, assume};
use crate::kernel::ir::{Binary, Block, Compare, Kernel, Op, Operand, Stmt};
use crate::kernel::scalar::Scalar::U64;

pub(super) fn split(original: &Kernel) -> Option<(Kernel, Guess)> {
    let (pair, guess) = original.body.iter().enumerate().find_map(|(at, stmt)| {
        let Stmt::Set(_, Op::Binary(Binary::Div, position, width)) = *stmt else { return None };
        let guess = |operand| Guess::of(original, &original.body[..at], operand);
        let own = guess(width)?;
        (guess(position)?.may_vary() && !own.may_vary()).then_some(([position, width], own))
    })?;
    let (mut kernel, mut body) = (original.clone(), Block::new());
    let (whole, [row, column]) = (kernel.counters.pop()?, [(); 2].map(|()| kernel.add_var(U64)));
    kernel.counters.extend([row, column]);
    let ([row, column], width) = ([row, column].map(Operand::Var), kernel.add_param(&mut body));
    let start = kernel.compute(&mut body, U64, Op::Binary(Binary::Mul, row, width));
    body.push(Stmt::Set(whole, Op::Binary(Binary::Add, start, column)));
    for mut stmt in std::mem::take(&mut kernel.body) {
        if let Stmt::Set(_, op) = &mut stmt
            && let Op::Binary(part @ (Binary::Div | Binary::Rem), a, b) = *op
            && [a, b] == pair
        {
            assume(&mut kernel, &mut body, Compare::Eq, a, Operand::Var(whole));
            assume(&mut kernel, &mut body, Compare::Eq, b, width);
            *op = Op::Copy(if part == Binary::Div { row } else { column });
        }
        body.push(stmt);
    }
    kernel.body = body;
    Some((kernel, guess))
}
