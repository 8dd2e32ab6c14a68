//! What `fast_math` changes in the IR. `emit/fast_math.rs` has the rest.

use super::simplify::simplify;
use crate::kernel::ir::{Binary, Block, Kernel, Math, Op, Operand, Stmt, Var};
use crate::kernel::scalar::{Scalar, Value};
use smallvec::smallvec;

/// Turns each division by a square root into a product with the reciprocal root, which a GPU has
/// an instruction for.
pub(crate) fn relax(kernel: &mut Kernel) {
    if kernel.options.fast_math {
        for block in kernel.procedures.iter_mut().chain([&mut kernel.body]) {
            invert_roots(block, &mut kernel.vars);
        }
        simplify(kernel);
    }
}

fn invert_roots(block: &mut Block, vars: &mut Vec<Scalar>) {
    // Variables that now hold a root, each with what it is the root of.
    let mut roots: Vec<(Var, Operand)> = Vec::new();
    for mut stmt in std::mem::take(block) {
        match &mut stmt {
            Stmt::Set(var, op) => {
                if let Op::Binary(Binary::Div, dividend, Operand::Var(divisor)) = *op
                    && let Some(&(_, square)) = roots.iter().find(|root| root.0 == divisor)
                {
                    let (ty, inverse) = (vars[var.index()], Var(vars.len() as u32));
                    vars.push(ty);
                    block.push(Stmt::Set(inverse, Op::Math(Math::InverseSqrt, smallvec![square])));
                    *op = match dividend == Value::float(ty, 1.0).into() {
                        true => Op::Copy(Operand::Var(inverse)),
                        false => Op::Binary(Binary::Mul, dividend, Operand::Var(inverse)),
                    };
                }
                roots.retain(|root| root.0 != *var);
                if let Op::Math(Math::Sqrt, operands) = op {
                    roots.push((*var, operands[0]));
                }
                roots.retain(|root| root.1 != Operand::Var(*var));
            }
            Stmt::Check { .. } | Stmt::Claim(_) | Stmt::Store { .. } => {}
            other => {
                roots.clear();
                match other {
                    Stmt::If { then, otherwise, .. } => {
                        invert_roots(then, vars);
                        invert_roots(otherwise, vars);
                    }
                    Stmt::Block(_, body) | Stmt::Loop(body) | Stmt::For { body, .. } => {
                        invert_roots(body, vars);
                    }
                    _ => {}
                }
            }
        }
        block.push(stmt);
    }
}
