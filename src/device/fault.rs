//! Turns the records of a log into panics and output.

use crate::error::Line;
use crate::kernel::emit::record::{self, Record};
use crate::kernel::ir::message::Message;
use crate::kernel::ir::{Kernel, Operand, Stmt};
use crate::kernel::scalar::{Scalar, Value};

/// A failed check, on its way to becoming a panic.
#[derive(Debug)]
#[must_use = "a fault must be raised"]
pub(crate) struct Fault {
    pub(super) launch: u64,
    message: &'static Message,
    operands: Vec<Value>,
}

impl Fault {
    /// Panics as the sequential program would have. Call it with no lock held.
    pub(crate) fn raise(self) -> ! {
        self.message.panic(&self.operands)
    }

    /// Where that panic would be, and what it would say.
    pub(super) fn describe(&self) -> (Line, String) {
        (self.message.line, self.message.text(&self.operands))
    }
}

/// One `print!` that a device ran.
pub(super) struct Output {
    pub(super) launch: u64,
    pub(super) iteration: u64,
    to_stderr: bool,
    message: &'static Message,
    operands: Vec<Value>,
}

impl Output {
    /// Uses the macros, since only they are captured in tests.
    pub(super) fn print(&self) {
        let text = self.message.text(&self.operands);
        if self.to_stderr { eprint!("{text}") } else { print!("{text}") }
    }
}

/// What it takes to read the records of one kernel.
pub(super) struct Catalogue {
    kernel: &'static Kernel,
    /// One for each message.
    entries: Vec<Entry>,
}

#[derive(Clone, Default)]
struct Entry {
    operands: Vec<Scalar>,
    to_stderr: bool,
}

impl Catalogue {
    pub(super) fn of(kernel: &'static Kernel) -> Self {
        let mut entries = vec![Entry::default(); kernel.messages.len()];
        let types = |operands: &[Operand]| operands.iter().map(|&o| kernel.type_of(o)).collect();
        kernel.visit(|stmt| {
            if let Stmt::Check { message, operands, .. } | Stmt::Print { message, operands, .. } =
                stmt
            {
                let to_stderr = matches!(stmt, Stmt::Print { to_stderr: true, .. });
                entries[message.index()] = Entry { operands: types(operands), to_stderr };
            }
        });
        Self { kernel, entries }
    }

    pub(super) fn fault(&self, record: &Record<'_>) -> Option<Fault> {
        let Output { launch, message, operands, .. } = self.output(record)?;
        Some(Fault { launch, message, operands })
    }

    /// `None` if the record is not one that this kernel could have written.
    pub(super) fn output(&self, record: &Record<'_>) -> Option<Output> {
        let entry = self.entries.get(record.message as usize)?;
        let (types, words) = (entry.operands.iter().copied(), record.operands.iter().copied());
        Some(Output {
            launch: record.launch,
            iteration: record.iteration,
            to_stderr: entry.to_stderr,
            message: &self.kernel.messages[record.message as usize],
            operands: record::values(types, words).collect(),
        })
    }
}
