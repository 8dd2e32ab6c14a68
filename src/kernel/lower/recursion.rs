//! Bounded recursion: one procedure for each depth.
//!
//! No depth is in progress twice at once, so a procedure's variables need no stack.

use super::call::Described;
use super::node::Len;
use super::{Kind, Lowered, Lowering, Node, Place, Stop};
use crate::kernel::ir::{Block, Stmt};
use crate::kernel::limits::MOST_PROCEDURES;
use std::any::TypeId;
use std::collections::HashMap;
use std::fmt::Write;
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Calls {
    /// The routines in progress, outermost first, and whether each has a bound.
    stack: Vec<(TypeId, bool)>,
    procedures: Procedures,
}

/// By the bounded routines in progress when one runs, itself included, and the form of its
/// arguments. The latest is last.
type Procedures = HashMap<(Vec<TypeId>, String), Vec<Procedure>>;

#[derive(Clone)]
pub(super) struct Procedure {
    lowered_at: u32,
    index: usize,
    params: Node,
    /// `None` if it never returns.
    result: Option<Node>,
}

impl Calls {
    /// Whether the code being lowered goes in a procedure.
    pub(super) fn in_procedure(&self) -> bool {
        self.stack.iter().any(|call| call.1)
    }

    /// Until [`restore`](Self::restore), calls share no procedure with those before or after.
    pub(super) fn set_aside(&mut self) -> Procedures {
        std::mem::take(&mut self.procedures)
    }

    pub(super) fn restore(&mut self, procedures: Procedures) {
        self.procedures = procedures;
    }

    pub(super) fn forget_from(&mut self, index: usize) {
        self.procedures.values_mut().for_each(|alike| alike.retain(|known| known.index < index));
    }
}

impl Lowering {
    /// Calls a routine, keeping count of the calls in progress.
    pub(super) fn counted_call(&mut self, routine: &Described, args: Vec<Node>) -> Lowered {
        let (id, name, stack) = (routine.item.id, routine.name(), &self.calls.stack);
        let latest = stack.iter().rposition(|call| call.0 == id);
        // Only a routine that takes a closure can be inside itself and not recur, and then not for ever.
        let calls = stack.iter().filter(|call| call.0 == id).count();
        let nests = calls < 8 && args.iter().any(|arg| self.is_function(arg));
        if latest.is_some_and(|latest| stack[latest..].iter().all(|call| !call.1)) && !nests {
            return Err(self.refuse(
                format!("`{name}` is recursive, and has no bound"),
                "write `#[acc::routine(max_depth = ..)]` on it",
            ));
        }
        if let Some(bound) = routine.max_depth.filter(|&bound| calls >= bound as usize) {
            return Err(self.panic(too_deep(name, bound)));
        }
        let first = self.block.len();
        self.calls.stack.push((id, routine.max_depth.is_some()));
        let result = if routine.max_depth.is_some() {
            self.call_procedure(routine, args)
        } else {
            self.inline(routine, args)
        };
        self.calls.stack.pop();
        if self.calls.stack.is_empty() && result.is_ok() {
            self.note_call(name, first);
        }
        result
    }

    fn is_function(&self, value: &Node) -> bool {
        self.peel(value)
            .1
            .as_record()
            .is_some_and(|record| matches!(record.kind, Kind::Closure(_) | Kind::Function(_)))
    }

    fn call_procedure(&mut self, routine: &Described, args: Vec<Node>) -> Lowered {
        let (args, mut signature) = (Node::tuple(args), String::new());
        self.sign(&args, &mut signature);
        let mut stack: Vec<_> =
            self.calls.stack.iter().filter(|call| call.1).map(|call| call.0).collect();
        stack.sort_unstable();
        stack.push(routine.item.id);
        let key = (stack, signature);
        let mut alike = self.calls.procedures.get(&key).into_iter().flatten();
        let known = alike.rfind(|known| !self.growth.outgrown(known.lowered_at)).cloned();
        let params = known.as_ref().map_or_else(|| self.variable(), |known| known.params.clone());
        self.store(&Place::of(&params), args)?;
        let (index, result) = match known {
            Some(known) => (known.index, known.result),
            None if self.kernel.procedures.len() >= MOST_PROCEDURES => {
                let what = format!(
                    "this recursion needs more than {MOST_PROCEDURES} copies of its routines"
                );
                let help =
                    "lower their `max_depth`s: those of routines that call each other multiply";
                return Err(self.refuse(what, help));
            }
            None => {
                let (lowered_at, mut body) = (self.growth.tick(), Block::new());
                let args = params.as_record().ok_or(Stop::Diverged)?.fields.clone();
                let result = self.within(&mut body, |cx| cx.inline(routine, args))?;
                let index = self.kernel.procedures.len();
                self.kernel.procedures.push(body);
                let procedure = Procedure { lowered_at, index, params, result: result.clone() };
                self.calls.procedures.entry(key).or_default().push(procedure);
                (index, result)
            }
        };
        self.push(Stmt::Call(index));
        // The next call of the procedure overwrites its variables.
        let result = self.load(&Place::of(&result.ok_or(Stop::Diverged)?))?;
        self.own(result)
    }

    /// Writes what code is specialised on in a value: its cases, its targets and its closures.
    fn sign(&mut self, value: &Node, out: &mut String) {
        let mut choices = Vec::new();
        value.walk(&mut |node| {
            let _ = match node {
                Node::Record(record) => match &record.kind {
                    Kind::Closure(closure) => write!(out, "closure {:p};", Rc::as_ptr(closure)),
                    Kind::Function(callee) => write!(out, "{callee:?};"),
                    Kind::Text(name) | Kind::Std(name) => write!(out, "{name:?};"),
                    _ => write!(out, "record;"),
                },
                Node::Choice(choice) => {
                    choices.push(choice.clone());
                    write!(
                        out,
                        "{:?};",
                        choice.cases.borrow().iter().map(|case| case.tag).collect::<Vec<_>>()
                    )
                }
                Node::Row(row) if let Len::Fixed(len) = row.len => write!(out, "row {len};"),
                _ => Ok(()),
            };
            true
        });
        for choice in choices {
            self.cases(&choice);
        }
    }
}

/// The panic of a recursion that passes its bound, on any device.
pub(crate) fn too_deep(name: &str, bound: u32) -> String {
    format!("recursion in `{name}` went past its `max_depth` of {bound}")
}
