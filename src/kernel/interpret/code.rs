//! Flattens a kernel into instructions over registers.
//!
//! The operations that most loops are made of have instructions of their own. The rest go through
//! `kernel::ir::eval`, which defines them all.

use crate::error::Line;
use crate::kernel::ir::{
    ArrayId, Binary, CheckSet, Compare, Kernel, Label, MessageId, Op, Operand, Spread, Stmt, Var,
};
use crate::kernel::scalar::{Scalar, Value};
use std::collections::HashMap;

/// The kernel's variables come first, under their own numbers, and then its parameters.
pub(super) type Register = u32;

#[derive(Debug)]
pub(super) enum Instruction<'k> {
    Copy(Register, Register),
    /// A result and two operands.
    Quick(Quick, Register, Register, Register),
    Eval(Var, &'k Op),
    Load(Register, Box<Access>),
    Store(Register, Box<Access>),
    /// The length of one of [`Code::axes`].
    Len(Register, usize, Box<[Register]>),
    Jump(usize),
    JumpUnless(Register, usize),
    /// Goes to the address, unless the variable is below the end.
    Test(Var, Register, usize),
    /// Adds one, and goes to the address.
    Next(Var, usize),
    Check(Register, MessageId, &'k [Operand]),
    Print(MessageId, &'k [Operand]),
    Call(usize),
    Return,
    /// Starts to watch the nested loop on this line.
    Watch(Line),
    NextTrip,
    Unwatch,
}

/// Integer arithmetic is on 64 bits, and comparisons are of unsigned integers.
#[derive(Clone, Copy, Debug)]
pub(super) enum Quick {
    Add,
    Sub,
    Mul,
    AddFits,
    SubFits,
    MulFits,
    Less,
    AtMost,
    Equal,
    Float64(Binary),
    Float32(Binary),
}

#[derive(Debug)]
pub(super) struct Access {
    pub(super) array: ArrayId,
    pub(super) indices: Box<[Register]>,
    pub(super) is_atomic: bool,
    pub(super) line: Line,
}

/// A kernel, ready to run.
#[derive(Debug)]
pub(crate) struct Code<'k> {
    pub(super) kernel: &'k Kernel,
    pub(super) instructions: Vec<Instruction<'k>>,
    /// The address of the body.
    pub(super) start: usize,
    /// As they are before a launch: constants, and zeros.
    pub(super) registers: Vec<u128>,
    /// The sequence and the axis of each length that it asks for.
    pub(super) axes: Vec<(usize, usize)>,
    /// The arrays on which iterations may meet under `independent`, in order.
    pub(super) watched: Vec<ArrayId>,
}

impl<'k> Code<'k> {
    /// Without the precautions in `omitted`.
    pub(crate) fn new(kernel: &'k Kernel, omitted: &CheckSet) -> Self {
        let code = Self {
            kernel,
            instructions: Vec::new(),
            start: 0,
            registers: vec![0; kernel.vars.len() + kernel.params.len()],
            axes: Vec::new(),
            watched: kernel.guarded().filter(|&array| !omitted.contains_guard(array)).collect(),
        };
        let (constants, exits, procedures) = Default::default();
        let mut writer = Writer { code, omitted, constants, exits, procedures, is_atomic: false };
        for block in kernel.procedures.iter().chain([&kernel.body]) {
            writer.code.start = writer.here();
            writer.block(block);
            writer.push(Instruction::Return);
            writer.procedures.push(writer.code.start);
        }
        writer.code
    }
}

struct Writer<'k, 'a> {
    code: Code<'k>,
    omitted: &'a CheckSet,
    constants: HashMap<u128, Register>,
    /// The jumps that wait for the end of each open block.
    exits: HashMap<Label, Vec<usize>>,
    procedures: Vec<usize>,
    is_atomic: bool,
}

impl<'k> Writer<'k, '_> {
    fn here(&self) -> usize {
        self.code.instructions.len()
    }

    fn push(&mut self, instruction: Instruction<'k>) -> usize {
        self.code.instructions.push(instruction);
        self.here() - 1
    }

    /// Makes the jump at `address` come here.
    fn land(&mut self, address: usize) {
        let here = self.here();
        match &mut self.code.instructions[address] {
            Instruction::Jump(to)
            | Instruction::JumpUnless(_, to)
            | Instruction::Test(_, _, to) => *to = here,
            other => unreachable!("{other:?} is no jump"),
        }
    }

    fn fresh(registers: &mut Vec<u128>, bits: u128) -> Register {
        registers.push(bits);
        registers.len() as Register - 1
    }

    fn register(&mut self, operand: Operand) -> Register {
        match operand {
            Operand::Var(var) => var.0,
            Operand::Const(value) => *(self.constants.entry(value.bits()))
                .or_insert_with(|| Self::fresh(&mut self.code.registers, value.bits())),
        }
    }

    fn registers(&mut self, operands: &[Operand]) -> Box<[Register]> {
        operands.iter().map(|&operand| self.register(operand)).collect()
    }

    fn access(&mut self, array: ArrayId, indices: &[Operand], line: Line) -> Box<Access> {
        Box::new(Access {
            array,
            indices: self.registers(indices),
            is_atomic: self.is_atomic,
            line,
        })
    }

    fn block(&mut self, block: &'k [Stmt]) {
        for stmt in block {
            match stmt {
                Stmt::If { condition, then, otherwise } => {
                    let condition = self.register(*condition);
                    let mut skip = self.push(Instruction::JumpUnless(condition, 0));
                    self.block(then);
                    if !otherwise.is_empty() {
                        let leave = self.push(Instruction::Jump(0));
                        self.land(std::mem::replace(&mut skip, leave));
                        self.block(otherwise);
                    }
                    self.land(skip);
                }
                Stmt::Block(label, body) => {
                    self.block(body);
                    self.exits.remove(label).into_iter().flatten().for_each(|exit| self.land(exit));
                }
                Stmt::Loop(body) => {
                    let head = self.here();
                    self.block(body);
                    self.push(Instruction::Jump(head));
                }
                Stmt::For { var, start, end, body, spread } => {
                    self.count(
                        *var,
                        [*start, *end],
                        body,
                        spread
                            .as_deref()
                            .filter(|spread| spread.independent && !self.code.watched.is_empty()),
                    );
                }
                Stmt::Atomic(body) => {
                    self.is_atomic = true;
                    self.block(body);
                    self.is_atomic = false;
                }
                _ => self.simple(stmt),
            }
        }
    }

    fn count(&mut self, var: Var, range: [Operand; 2], body: &'k [Stmt], vouched: Option<&Spread>) {
        let ([start, end], saved) =
            (range.map(|bound| self.register(bound)), Self::fresh(&mut self.code.registers, 0));
        self.push(Instruction::Copy(saved, end));
        self.push(Instruction::Copy(var.0, start));
        if let Some(spread) = vouched {
            self.push(Instruction::Watch(spread.line));
        }
        let head = self.push(Instruction::Test(var, saved, 0));
        self.block(body);
        vouched.map(|_| self.push(Instruction::NextTrip));
        self.push(Instruction::Next(var, head));
        self.land(head);
        vouched.map(|_| self.push(Instruction::Unwatch));
    }

    fn simple(&mut self, stmt: &'k Stmt) {
        let instruction = match stmt {
            Stmt::Set(var, op) => self.set(*var, op),
            Stmt::Store { array, indices, value, line } => {
                Instruction::Store(self.register(*value), self.access(*array, indices, *line))
            }
            Stmt::Exit(label) => {
                let here = self.here();
                self.exits.entry(*label).or_default().push(here);
                Instruction::Jump(0)
            }
            Stmt::Check { message, .. } if self.omitted.contains(*message) => return,
            Stmt::Check { holds, message, operands } => {
                Instruction::Check(self.register(*holds), *message, operands)
            }
            Stmt::Print { message, operands, .. } => Instruction::Print(*message, operands),
            Stmt::Call(procedure) => Instruction::Call(self.procedures[*procedure]),
            Stmt::Claim(_) | Stmt::Cache(_) => return,
            Stmt::Barrier => unreachable!("only a GPU runs a jammed kernel"),
            Stmt::If { .. }
            | Stmt::Block(..)
            | Stmt::Loop(_)
            | Stmt::For { .. }
            | Stmt::Atomic(_) => {
                unreachable!("`block` writes these")
            }
        };
        self.push(instruction);
    }

    fn set(&mut self, var: Var, op: &'k Op) -> Instruction<'k> {
        let kernel = self.code.kernel;
        match *op {
            Op::Copy(from) => Instruction::Copy(var.0, self.register(from)),
            Op::Param(param) => Instruction::Copy(var.0, (kernel.vars.len() + param) as Register),
            Op::OnDevice => Instruction::Copy(var.0, self.register(Value::from(true).into())),
            Op::Load { array, ref indices, line } => {
                Instruction::Load(var.0, self.access(array, indices, line))
            }
            Op::Len { sequence, axis, ref indices } => {
                self.code.axes.push((sequence, axis));
                Instruction::Len(var.0, self.code.axes.len() - 1, self.registers(indices))
            }
            _ => match quick(kernel, op) {
                Some((quick, a, b)) => {
                    Instruction::Quick(quick, var.0, self.register(a), self.register(b))
                }
                None => Instruction::Eval(var, op),
            },
        }
    }
}

fn quick(kernel: &Kernel, op: &Op) -> Option<(Quick, Operand, Operand)> {
    use Binary::{Add, Div, Mul, Sub};
    use Scalar::{F32, F64, I64, U64};
    let (&Op::Binary(_, a, b) | &Op::Fits(_, a, b) | &Op::Compare(_, a, b)) = op else {
        return None;
    };
    Some(match (op, kernel.type_of(a)) {
        (Op::Binary(Add, ..), U64 | I64) => (Quick::Add, a, b),
        (Op::Binary(Sub, ..), U64 | I64) => (Quick::Sub, a, b),
        (Op::Binary(Mul, ..), U64 | I64) => (Quick::Mul, a, b),
        (&Op::Binary(op @ (Add | Sub | Mul | Div), ..), F64) => (Quick::Float64(op), a, b),
        (&Op::Binary(op @ (Add | Sub | Mul | Div), ..), F32) => (Quick::Float32(op), a, b),
        (Op::Fits(Add, ..), U64) => (Quick::AddFits, a, b),
        (Op::Fits(Sub, ..), U64) => (Quick::SubFits, a, b),
        (Op::Fits(Mul, ..), U64) => (Quick::MulFits, a, b),
        (&Op::Compare(order, ..), ty) if !ty.is_float() && !ty.is_signed() => match order {
            Compare::Lt => (Quick::Less, a, b),
            Compare::Gt => (Quick::Less, b, a),
            Compare::Le => (Quick::AtMost, a, b),
            Compare::Ge => (Quick::AtMost, b, a),
            Compare::Eq => (Quick::Equal, a, b),
            Compare::Ne => return None,
        },
        _ => return None,
    })
}
