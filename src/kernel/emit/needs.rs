//! What a kernel needs of a device, and of the hand-written C in `kernels/`.

use super::record::{self, FAULTS, PRINTS};
use super::{Target, line_to};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::ir::{Binary, Home, Kernel, Math, Op, Operand, Stmt};
use crate::kernel::scalar::Scalar;
use crate::kernel::schedule::LANES;
use std::collections::HashSet;

/// The most words that one message's operands may take: an eighth of the fault area.
const MOST_OPERAND_WORDS: usize = 4096;

#[derive(Default)]
pub(super) struct Needs {
    types: HashSet<Scalar>,
    fast_math: bool,
    f32_division: bool,
    reduces: bool,
    /// The size of the largest record's operands, if there is a check or a print.
    operand_words: Option<usize>,
}

impl Needs {
    pub(super) fn of(kernel: &Kernel) -> Self {
        let mut needs = Self {
            reduces: !kernel.reductions.is_empty() || kernel.totals().next().is_some(),
            ..Self::default()
        };
        needs.fast_math = kernel.options.fast_math;
        needs.types.extend(kernel.reductions.iter().map(|r| kernel.vars[r.var.index()]));
        kernel.visit(|stmt| {
            stmt.each_operand(|&operand| _ = needs.types.insert(kernel.type_of(operand)));
            match stmt {
                Stmt::Set(var, op) => needs.add(op, kernel.vars[var.index()]),
                Stmt::Check { operands, .. } | Stmt::Print { operands, .. } => {
                    let width = |&operand: &Operand| record::width(kernel.type_of(operand));
                    let words = operands.iter().map(width).sum();
                    needs.operand_words = needs.operand_words.max(Some(words));
                }
                _ => {}
            }
        });
        for array in &kernel.arrays {
            match &array.home {
                Home::Private { .. } | Home::Group { .. } | Home::Constant { .. } => {}
                // Not declared, and so only needed if it is loaded or stored.
                Home::Column { .. } | Home::Scratch { .. } | Home::Total { .. } => continue,
            }
            needs.types.insert(array.ty);
        }
        needs
    }

    fn add(&mut self, op: &Op, ty: Scalar) {
        self.types.insert(ty);
        let divides = matches!(op, Op::Binary(Binary::Div, ..) | Op::Math(Math::Sqrt, _));
        self.f32_division |= divides && ty == Scalar::F32 && !self.fast_math;
    }

    /// Refuses a kernel that `target` could not run exactly.
    pub(super) fn check(&self, target: &Target) -> Result<()> {
        let refuse = |what: String, help| Err(Error::new(ErrorKind::Unsupported, what).help(help));
        let lacks = |what, help| refuse(format!("{} has no {what}", target.name), help);
        if self.types.contains(&Scalar::F64) && !target.has_f64 {
            return lacks("`f64` arithmetic", "use `f32`, or choose another device");
        }
        if self.types.contains(&Scalar::F32) && !target.has_ieee_f32 && !self.fast_math {
            return lacks(
                "IEEE 754 `f32` arithmetic with denormals, so results would differ from the host's",
                "add `fast_math`, use `f64`, or choose another device",
            );
        }
        if self.f32_division && !target.has_exact_f32_division && !target.has_f64 {
            return lacks(
                "correctly rounded `f32` division and square root",
                "add `fast_math`, or choose another device",
            );
        }
        if self.operand_words > Some(MOST_OPERAND_WORDS) {
            let what = format!("a message has more than {MOST_OPERAND_WORDS} numbers in it");
            return refuse(what, "format fewer values at once");
        }
        Ok(())
    }

    /// The hand-written C that the kernel calls.
    pub(super) fn library(&self, target: &Target) -> String {
        let mut text = String::new();
        line_to!(text, "#pragma OPENCL FP_CONTRACT {}", if self.fast_math { "ON" } else { "OFF" });
        text += include_str!("../../../kernels/prelude.cl");
        if self.types.contains(&Scalar::I128) || self.types.contains(&Scalar::U128) {
            text += include_str!("../../../kernels/int128.cl");
        }
        if self.reduces {
            line_to!(text, "#define ACC_TREE_LANES {LANES}");
            text += &super::reduce::constants(target);
            text += include_str!("../../../kernels/reduce.cl");
        }
        if self.operand_words.is_some() {
            for (name, area) in [("FAULTS", FAULTS), ("PRINTS", PRINTS)] {
                line_to!(text, "#define ACC_{name}_START {}", area.start);
                line_to!(text, "#define ACC_{name}_END {}", area.end);
            }
            text += include_str!("../../../kernels/log.cl");
        }
        text
    }
}
