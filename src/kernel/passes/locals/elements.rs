//! Gives each element of an array a variable, and its loads and stores a choice among those.

use super::{Local, sources};
use crate::kernel::ir::{
    Binary, Block, CheckSet, Compare, Kernel, Op, Operand, Stmt, Var, visit_block,
};
use crate::kernel::scalar::{Scalar, Value};
use std::mem::take;

/// How far back an index is followed.
const MOST_STEPS: u32 = 4;

/// With that many steps, sums and products of these and of narrow variables cannot wrap.
const MOST_CONSTANT: u128 = 100;

/// Finds the elements that an access can reach.
pub(super) struct Positions<'a> {
    sources: Vec<Option<&'a Op>>,
    omitted: &'a CheckSet,
}

impl<'a> Positions<'a> {
    pub(super) fn of(kernel: &'a Kernel, omitted: &'a CheckSet) -> Self {
        Self { sources: sources(kernel), omitted }
    }

    /// In row-major order. There are none if the access is never reached.
    pub(super) fn reached(&self, local: &Local, indices: &[Operand]) -> Vec<u64> {
        let mut positions = vec![0];
        for (&index, &extent) in indices.iter().zip(&local.extents) {
            let (stride, offset) = match index {
                Operand::Const(index) => (0, index.bits() as u64),
                _ => self.progression(index, MOST_STEPS).unwrap_or((1, 0)),
            };
            let is_reached = |&k: &u64| k.abs_diff(offset).is_multiple_of(stride);
            let row = |outer: u64| (0..extent).filter(is_reached).map(move |k| outer * extent + k);
            positions = positions.into_iter().flat_map(row).collect();
        }
        positions
    }

    /// `(stride, offset)` such that `operand` is `offset` plus a multiple of `stride`, as `row * n + j` is.
    fn progression(&self, operand: Operand, steps: u32) -> Option<(u64, u64)> {
        let var = match operand {
            Operand::Const(value) => {
                return (value.bits() <= MOST_CONSTANT).then_some((0, value.bits() as u64));
            }
            Operand::Var(var) => var,
        };
        let of = |operand| self.progression(operand, steps.checked_sub(1)?);
        let known = self.sources[var.index()].and_then(|op| match *op {
            Op::Copy(a) => of(a),
            Op::Binary(op, a, b) => match (op, of(a)?, of(b)?) {
                (Binary::Add, (0, by), (stride, offset))
                | (Binary::Add, (stride, offset), (0, by)) => Some((stride, offset + by)),
                (Binary::Mul, (0, by), (stride, offset))
                | (Binary::Mul, (stride, offset), (0, by))
                    if u128::from(by) <= MOST_CONSTANT =>
                {
                    Some((stride * by, offset * by))
                }
                _ => None,
            },
            _ => None,
        });
        known.or(self.omitted.is_narrow(var).then_some((1, 0)))
    }
}

pub(super) fn replace(kernel: &mut Kernel, locals: &[Local], omitted: &CheckSet) {
    for local in locals {
        let (positions, mut reached) = (Positions::of(kernel, omitted), Vec::new());
        let mut stored = vec![false; local.len() as usize];
        kernel.visit(|stmt| {
            if let Some(indices) = local.indices(stmt) {
                let positions = positions.reached(local, indices);
                positions
                    .iter()
                    .for_each(|&at| stored[at as usize] |= matches!(stmt, Stmt::Store { .. }));
                reached.push(positions);
            }
        });
        let ty = kernel.arrays[local.array.index()].ty;
        let vars: Vec<_> = (0..local.len()).map(|_| kernel.add_var(ty)).collect();
        let mut body = take(&mut kernel.body);
        let mut pass = Replacement { local, vars: &vars, reached: reached.into_iter(), kernel };
        pass.block(&mut body);
        kernel.body = body;
        if let Some(member) = &local.member {
            member
                .moves(local, &vars, &stored, kernel)
                .insert(kernel, &|block| reads(block, &vars));
        }
    }
}

/// Whether `block` reads any of `vars`, as each access that has been replaced does.
fn reads(block: &[Stmt], vars: &[Var]) -> bool {
    let mut found = false;
    visit_block(block, &mut |stmt| stmt.each_read(|var| found |= vars.contains(&var)));
    found
}

struct Replacement<'a> {
    local: &'a Local,
    vars: &'a [Var],
    /// For each access that is yet to come.
    reached: std::vec::IntoIter<Vec<u64>>,
    kernel: &'a mut Kernel,
}

impl Replacement<'_> {
    fn block(&mut self, block: &mut Block) {
        for mut stmt in take(block) {
            if self.local.indices(&stmt).is_some() {
                self.access(&stmt, block);
                continue;
            }
            for inner in stmt.blocks_mut() {
                self.block(inner);
            }
            block.push(stmt);
        }
    }

    fn access(&mut self, stmt: &Stmt, out: &mut Block) {
        let reached = self.reached.next().expect("one for each access");
        let position = self.position(self.local.indices(stmt).expect("it is an access"), out);
        let ty = self.kernel.arrays[self.local.array.index()].ty;
        let mut loaded = Value::zero(ty).into();
        for (nth, &at) in reached.iter().enumerate() {
            let element = self.vars[at as usize];
            let is_certain =
                if let Stmt::Store { .. } = stmt { reached.len() == 1 } else { nth == 0 };
            let is_it = match is_certain {
                true => Op::Copy(true.into()),
                false => Op::Compare(Compare::Eq, position, (at as u32).into()),
            };
            let is_it = self.kernel.compute(out, Scalar::Bool, is_it);
            match *stmt {
                Stmt::Store { value, .. } => {
                    out.push(Stmt::Set(element, Op::Select(is_it, value, Operand::Var(element))))
                }
                _ => {
                    loaded = self.kernel.compute(
                        out,
                        ty,
                        Op::Select(is_it, Operand::Var(element), loaded),
                    )
                }
            }
        }
        if let Stmt::Set(var, _) = *stmt {
            out.push(Stmt::Set(var, Op::Copy(loaded)));
        }
    }

    /// A `U32`.
    fn position(&mut self, indices: &[Operand], out: &mut Block) -> Operand {
        let mut compute = |op| self.kernel.compute(out, Scalar::U32, op);
        let mut position = None;
        for (&index, &extent) in indices.iter().zip(&self.local.extents) {
            let index = compute(Op::Cast(index));
            position = Some(position.map_or(index, |outer| {
                let row = compute(Op::Binary(Binary::Mul, outer, (extent as u32).into()));
                compute(Op::Binary(Binary::Add, row, index))
            }));
        }
        position.unwrap_or(0_u32.into())
    }
}
