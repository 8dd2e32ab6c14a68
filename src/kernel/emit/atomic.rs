//! Atomic steps: the hardware's operation where there is one, and otherwise compare-and-swap.

use super::Target;
use super::body::Writer;
use super::scalar::{c_type, from_bits};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::ir::{ArrayId, Binary, Home, Kernel, Op, Operand, Stmt, Var};
use crate::kernel::scalar::Scalar;

/// What a device has beyond atomics on 32-bit integers.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Atomics {
    pub(crate) has_64_bits: bool,
    /// Whether it takes inline PTX that adds floats of both sizes, and has atomic `volatile` loads.
    pub(crate) has_ptx: bool,
}

/// The parts of a [`Stmt::Atomic`].
struct Step<'a> {
    array: ArrayId,
    indices: &'a [Operand],
    old: Option<Var>,
    computation: &'a [Stmt],
    new: Option<Operand>,
}

impl<'a> Step<'a> {
    fn of(mut block: &'a [Stmt]) -> Option<Self> {
        let (mut element, mut old, mut new) = (None, None, None);
        if let [Stmt::Set(var, Op::Load { array, indices, .. }), rest @ ..] = block {
            (element, old, block) = (Some((*array, indices)), Some(*var), rest);
        }
        if let [rest @ .., Stmt::Store { array, indices, value, .. }] = block {
            (element, new, block) = (Some((*array, indices)), Some(*value), rest);
        }
        element.map(|(array, indices)| Self { array, indices, old, computation: block, new })
    }

    /// The operator and the operand, if the new value is `old op operand`.
    fn operation(&self) -> Option<(Binary, Operand)> {
        use Binary::{Add, And, Max, Min, Or, Xor};
        let &[Stmt::Set(result, Op::Binary(op, a, b))] = self.computation else { return None };
        let old = Operand::Var(self.old?);
        match (a == old, b == old) {
            _ if self.new != Some(Operand::Var(result)) => None,
            (true, false) => Some((op, b)),
            (false, true) if matches!(op, Add | And | Or | Xor | Min | Max) => Some((op, a)),
            _ => None,
        }
    }
}

/// The pragmas that the kernel's atomics need, or a refusal if `target` lacks them.
pub(super) fn extensions(kernel: &Kernel, target: &Target) -> Result<&'static str> {
    let mut is_wide = false;
    kernel.visit(|stmt| {
        if let Stmt::Atomic(block) = stmt {
            is_wide |=
                Step::of(block).is_some_and(|s| kernel.arrays[s.array.index()].ty.bytes() == 8);
        }
    });
    match (is_wide, target.atomics.has_64_bits) {
        (false, _) => Ok(""),
        (true, true) => Ok("#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n\
                            #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"),
        (true, false) => {
            let what = format!("{} has no 64-bit atomics", target.name);
            let help = "use `u32`, `i32` or `f32` under `atomic`, or choose another device";
            Err(Error::new(ErrorKind::Unsupported, what).help(help))
        }
    }
}

/// An OpenCL atomic function, for numbers of the size of `ty`.
fn function(name: &str, ty: Scalar) -> String {
    format!("{}_{name}", if ty.bytes() == 8 { "atom" } else { "atomic" })
}

impl Writer<'_> {
    pub(super) fn atomic(&mut self, block: &[Stmt]) {
        let Some((step, space)) = Step::of(block).and_then(|step| {
            let space = self.contested_space(step.array)?;
            Some((step, space))
        }) else {
            return self.sets_and_store(block);
        };
        let ty = self.context.kernel.arrays[step.array.index()].ty;
        let (word, element) = (c_type(ty.unsigned()), self.place(step.array, step.indices));
        self.open("");
        self.line(format!(
            "volatile {space} {word} *const at = (volatile {space} {word} *)&{element};"
        ));
        self.line(format!("{word} seen;"));
        match (step.new, step.operation()) {
            (None, _) => self.peek(ty),
            (Some(new), _)
                if step.computation.is_empty() && step.old.map(Operand::Var) != Some(new) =>
            {
                let new = from_bits(ty.unsigned(), &self.operand(new));
                self.line(format!("seen = {}(at, {new});", function("xchg", ty)));
            }
            (_, Some((op, operand))) if ty.is_int() && self.integer(op, ty, operand, space) => {}
            (_, Some((op @ (Binary::Add | Binary::Sub), operand)))
                if ty.is_float() && space == "global" && self.context.target.atomics.has_ptx =>
            {
                self.float_add(&step, op, ty, operand)
            }
            _ => self.compare_and_swap(&step, ty),
        }
        self.take_seen(&step, ty);
        self.close();
    }

    /// The address space of an array that another work-item may store to.
    fn contested_space(&self, array: ArrayId) -> Option<&'static str> {
        let (kernel, mut is_stored) = (self.context.kernel, false);
        kernel
            .visit(|stmt| is_stored |= matches!(stmt, Stmt::Store { array: a, .. } if *a == array));
        match kernel.arrays[array.index()].home {
            Home::Column { .. } if is_stored => Some("global"),
            ref home => {
                let space = if matches!(home, Home::Scratch { .. }) { "global" } else { "local" };
                self.context.teams.as_ref()?.arrays.get(&array).map(|_| space)
            }
        }
    }

    /// The statements as they stand, for an element that is this work-item's own.
    fn sets_and_store(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.simple(stmt));
    }

    fn take_seen(&mut self, step: &Step<'_>, ty: Scalar) {
        if let Some(old) = step.old {
            self.line(format!("{} = {};", self.var(old), from_bits(ty, "seen")));
        }
    }

    /// OpenCL 1.2 has no atomic load.
    fn peek(&mut self, ty: Scalar) {
        match self.context.target.atomics.has_ptx {
            true => self.line("seen = *at;"),
            false => self.line(format!(
                "seen = {}(at, ({})0);",
                function("add", ty),
                c_type(ty.unsigned())
            )),
        }
    }

    /// Returns whether OpenCL has the operation.
    fn integer(&mut self, op: Binary, ty: Scalar, operand: Operand, space: &str) -> bool {
        let name = match op {
            Binary::Add => "add",
            Binary::Sub => "sub",
            Binary::And => "and",
            Binary::Or => "or",
            Binary::Xor => "xor",
            Binary::Min => "min",
            Binary::Max => "max",
            _ => return false,
        };
        let is_signed = ty.is_signed() && matches!(op, Binary::Min | Binary::Max);
        let (number, operand) = (&c_type(ty)[usize::from(is_signed)..], self.operand(operand));
        let function = function(name, ty);
        self.line(format!(
            "seen = {function}((volatile {space} {number} *)at, ({number}){operand});"
        ));
        true
    }

    /// NVIDIA's `f32` add flushes denormals. A term of 2^-101 or more is too large for a denormal
    /// to change the sum, and its last digit too large for the sum to be one.
    fn float_add(&mut self, step: &Step<'_>, op: Binary, ty: Scalar, operand: Operand) {
        let sign = if op == Binary::Sub { "-" } else { "" };
        let (c_ty, register) = (c_type(ty), if ty == Scalar::F32 { 'f' } else { 'd' });
        let flushes = ty == Scalar::F32 && !self.context.kernel.options.fast_math;
        self.line(format!("{c_ty} before, term = {sign}{};", self.operand(operand)));
        self.open(if flushes { "if (fabs(term) >= 0x1p-101f)" } else { "" });
        self.line(format!(
            r#"asm volatile("atom.global.add.f{} %0, [%1], %2;" : "={register}"(before) : "l"(at), "{register}"(term) : "memory");"#,
            ty.bits()
        ));
        self.line(format!("seen = {};", from_bits(ty.unsigned(), "before")));
        if flushes {
            self.depth -= 1;
            self.open("} else");
            self.compare_and_swap(step, ty);
        }
        self.close();
    }

    /// It compares bits, so a NaN ends it. A step that changes nothing is only a load.
    fn compare_and_swap(&mut self, step: &Step<'_>, ty: Scalar) {
        let new = self.operand(step.new.expect("a step that stores"));
        self.peek(ty);
        self.line("#pragma unroll 1");
        self.open("for (;;)");
        self.take_seen(step, ty);
        self.sets_and_store(step.computation);
        let (word, new) = (c_type(ty.unsigned()), from_bits(ty.unsigned(), &new));
        self.line(format!("const {word} expected = seen, wanted = {new};"));
        self.line(format!(
            "if (wanted != expected) seen = {}(at, expected, wanted);",
            function("cmpxchg", ty)
        ));
        self.line("if (seen == expected) break;");
        self.close();
    }
}
