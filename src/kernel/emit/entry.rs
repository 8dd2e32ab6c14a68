//! One variant of a kernel: its types, its procedures and its declarations.

use super::aliasing::Aliasing;
use super::body::Writer;
use super::frame::VarHome;
use super::scalar::{c_type, constant};
use super::team::{self, Runner};
use super::{Context, Pointer, Signature, inlining, line_to};
use crate::error::Result;
use crate::kernel::ir::{ArrayId, CheckSet, Home, Kernel};
use crate::kernel::scalar::{Scalar, Value};
use std::mem::take;

/// Adds a variant to `text`.
pub(super) fn write(
    context: &Context<'_>,
    variant: usize,
    omitted: &CheckSet,
    text: &mut String,
) -> Result<Signature> {
    // The code comes first, since it decides what the declarations above it must hold.
    let mut writer = Writer::new(context, variant, omitted);
    writer.procedures();
    let procedures = take(&mut writer.text);
    writer.work_item();
    let work_item = take(&mut writer.text);
    writer.signature.fit(context.target)?;

    writer.types();
    writer.text += &procedures;
    writer.prologue();
    line_to!(text, "{}{work_item}}}", writer.text);
    Ok(writer.signature)
}

/// Each private array's number, type and length. C has no empty arrays.
fn private_arrays(kernel: &Kernel) -> impl Iterator<Item = (ArrayId, Scalar, u64)> {
    (0..).map(ArrayId).zip(&kernel.arrays).filter_map(|(id, array)| {
        let Home::Private { extents } = &array.home else { return None };
        let len = extents.iter().fold(1_u64, |len, &extent| len.saturating_mul(extent));
        Some((id, array.ty, len.max(1)))
    })
}

impl Writer<'_> {
    /// Each returns whether all its checks held.
    fn procedures(&mut self) {
        let kept_apart = inlining::kept_apart(self.context.kernel);
        for (procedure, block) in self.context.kernel.procedures.iter().enumerate() {
            (self.function, self.runner) = (VarHome::Procedure(procedure), Runner::Caller);
            let name = self.procedure_name(procedure);
            let attribute = if kept_apart[procedure] { "__attribute__((noinline)) " } else { "" };
            self.open(format!("\n{attribute}static bool {name}(Frame{} *f)", self.variant));
            self.declare_locals();
            self.block(block);
            self.line("return true;");
            self.line("fail: return false;");
            self.close();
        }
        (self.function, self.runner) = (VarHome::Body, Runner::Lane);
    }

    fn pointer_type(&self, pointer: Pointer) -> &'static str {
        match pointer {
            Pointer::Sequence(sequence) | Pointer::Column { sequence, .. } => {
                if self.stored[sequence] { "global uchar *" } else { "global const uchar *" }
            }
            Pointer::Scratch => "global uchar *",
            Pointer::Tables => "global const uchar *",
            Pointer::Log | Pointer::Partials => "global ulong *",
            Pointer::Local | Pointer::Windows => "local ulong *",
        }
    }

    /// The fields through which procedures reach the kernel's arguments and arrays, as types and
    /// names. An array inside the frame would keep all of the frame out of registers.
    fn lent(&self) -> Vec<(String, String)> {
        let kernel = self.context.kernel;
        if kernel.procedures.is_empty() {
            return Vec::new();
        }
        let words = (format!("Words{} ", self.variant), "a".to_owned());
        let pointers = self.signature.pointers.iter();
        let pointers = pointers.map(|&pointer| (self.pointer_type(pointer).into(), pointer.name()));
        let arrays =
            private_arrays(kernel).map(|(id, ..)| (self.array_pointer(id), format!("p{}", id.0)));
        [words].into_iter().chain(pointers).chain(arrays).collect()
    }

    fn types(&mut self) {
        let (Context { kernel, homes, .. }, variant) = (self.context, self.variant);
        let words = self.signature.words.len();
        self.line(format!("\ntypedef struct {{ ulong w[{words}]; }} Words{variant};"));
        self.open("typedef struct");
        self.line("ulong iteration;");
        self.line("uint message;");
        if self.context.teams.is_some() {
            self.line("acc_team team;");
        }
        for n in 0..self.fault_words.unwrap_or(0) {
            self.line(format!("ulong operand{n};"));
        }
        for (ty, name) in self.lent() {
            self.line(format!("{ty}{name};"));
        }
        for var in (0..homes.len()).filter(|&var| homes[var] == VarHome::Frame) {
            self.line(format!("{} v{var};", c_type(kernel.vars[var])));
        }
        self.depth -= 1;
        self.line(format!("}} Frame{variant};"));
    }

    fn prologue(&mut self) {
        let (variant, in_buffer) = (self.variant, self.signature.words_in_buffer);
        let aliasing = Aliasing::of(
            self.context.kernel,
            self.context.target.schedule,
            &self.signature.pointers,
        );
        let mut parameters = match in_buffer {
            true => format!("global const Words{variant} *{}words", aliasing.qualifier(None)),
            false => format!("const Words{variant} a"),
        };
        for &pointer in &self.signature.pointers {
            parameters += &format!(
                ", {}{}{}",
                self.pointer_type(pointer),
                aliasing.qualifier(Some(pointer)),
                pointer.name()
            );
        }
        self.open(format!(
            "\nkernel {}void {}({parameters})",
            self.group_size(),
            self.signature.name
        ));
        self.declare_group_arrays();
        if in_buffer {
            self.line(format!("const Words{variant} a = *words;"));
        }
        // To the optimiser, memory that was never stored to is not merely unspecified.
        for (id, ty, len) in private_arrays(self.context.kernel) {
            let teams = self.context.teams.as_ref();
            if let Some(shared) = teams.and_then(|t| team::declare_shared(t, id, c_type(ty))) {
                self.line(shared);
                continue;
            }
            let (name, zero) = (format!("p{}", id.0), constant(Value::zero(ty)));
            self.line(format!("{} {name}[{len}];", c_type(ty)));
            self.line(format!("for (uint k = 0; k < {len}; k++) {name}[k] = {zero};"));
        }
        self.line(format!("Frame{variant} frame = {{0}}, *const f = &frame;"));
        for (_, name) in self.lent() {
            self.line(format!("f->{name} = {name};"));
        }
    }
}
