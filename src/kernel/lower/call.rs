//! Calls of routines, built-ins and closures.

use super::{Frame, Kind, Lowered, Lowering, Node, Place, Stop};
use crate::kernel::builtins::{self, Receiver};
use crate::kernel::syntax::{self, Expr, Slot, Syntax};
use crate::kernel::unit::{Callee, Code, Fact, Routine, TypeInfo, Unit};
use std::rc::Rc;

/// A routine, read once for each loop that calls it.
pub(super) struct Described {
    pub(super) item: TypeInfo,
    pub(super) max_depth: Option<u32>,
    owner: Option<TypeInfo>,
    params: Vec<TypeInfo>,
    returns: TypeInfo,
    unit: Rc<Unit>,
    syntax: &'static Syntax,
}

impl Described {
    /// With no path.
    pub(super) fn name(&self) -> &'static str {
        let path = self.item.path();
        path.rsplit("::").next().unwrap_or(path)
    }
}

/// A closure's code, and the variables that were in scope where it was written.
pub(crate) struct Closure {
    syntax: &'static syntax::Closure,
    scope: Frame,
}

impl Closure {
    /// Whether the two differ at most in their fields. A `move` closure keeps there all that it
    /// uses, so it stays the same when a loop around it is lowered again.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || std::ptr::eq(self.syntax, other.syntax)
                && Rc::ptr_eq(&self.scope.unit, &other.scope.unit)
                && !self.syntax.moved.is_empty()
    }
}

impl Lowering {
    pub(super) fn callee(&self, slot: Slot) -> Callee {
        self.fact(slot, |fact| if let Fact::Call(callee) = fact { Some(*callee) } else { None })
    }

    pub(super) fn describe(&mut self, routine: fn() -> Routine) -> Lowered<Rc<Described>> {
        if let Some(described) = self.routines.get(&(routine as usize)) {
            return Ok(described.clone());
        }
        let Routine { item, owner, params, returns, max_depth, body } = routine();
        let unit =
            body.map_err(|help| self.refuse(format!("`{}` is not a routine", item.name), help))?;
        let syntax = Syntax::parse(unit.syntax);
        let described = Rc::new(Described {
            item,
            max_depth,
            owner,
            params,
            returns,
            unit: Rc::new(unit),
            syntax,
        });
        self.routines.insert(routine as usize, described.clone());
        Ok(described)
    }

    pub(super) fn call(&mut self, callee: Callee, args: Vec<Node>) -> Lowered {
        let not_routine = |cx: &Self, item: TypeInfo| {
            cx.refuse(
                format!("`{}` is not a routine", item.path()),
                "put `#[acc::routine]` on its definition, or call it before the loop",
            )
        };
        match (callee.code, callee.item) {
            (Code::Routine(routine), item) => {
                // A twin is found by name, so a function can hide a routine and not its twin.
                let found = self.describe(routine)?.item;
                match item.filter(|item| item.id != found.id) {
                    Some(item) => Err(not_routine(self, item)),
                    None => self.call_routine(routine, args),
                }
            }
            (Code::Builtin(_), Some(item)) if !item.is_library_function() => {
                Err(not_routine(self, item))
            }
            (Code::Builtin(builtin), _) => (builtin.lower)(self, &callee, args),
            (Code::Std, item) => {
                let item = item.expect("a free function has an item");
                let lower = builtins::std_function(item).ok_or_else(|| not_routine(self, item))?;
                lower(self, &callee, args)
            }
        }
    }

    pub(super) fn method(
        &mut self,
        callee: Callee,
        receiver: &'static Expr,
        args: &'static [Expr],
    ) -> Lowered {
        let place = self.place(receiver, callee.mutates)?;
        if let syntax::ExprKind::Swapped(_) = *receiver.1
            && let slice = self.base(&place)?
            && slice.sample().is_row()
        {
            return self.swap_elements(callee, &slice, args);
        }
        let this = match callee.code {
            Code::Builtin(builtin) => match builtin.receiver {
                // Rust borrows a slice, which it cannot pass by value.
                Receiver::AsWritten
                    if (callee.types)()[0].depth() > self.peel(place.sample()).0 =>
                {
                    self.refer(&place)?
                }
                Receiver::AsWritten => self.load(&place)?,
                Receiver::Value => self.base(&place).and_then(|base| self.load(&base))?,
                Receiver::Reference => {
                    self.base(&place).and_then(|base| self.borrow(&base, callee.mutates))?
                }
                Receiver::Length => self.base(&place).and_then(|base| self.glance(&base))?,
            },
            Code::Routine(routine) => self
                .describe(routine)
                .and_then(|routine| self.receiver(&routine, &place, callee.mutates))?,
            Code::Std => unreachable!("a method has a twin"),
        };
        let mut values = vec![this];
        values.extend(self.exprs(args)?);
        self.call_with(callee, [receiver].into_iter().chain(args), values)
    }

    /// Rust's automatic dereferences and borrow of a method's receiver.
    fn receiver(&mut self, routine: &Described, place: &Place, exclusive: bool) -> Lowered {
        let base = self.base(place)?;
        if let (Some(adt), Some(owner)) = (base.sample().adt(), routine.owner)
            && !adt.is_std()
            && owner.depth() == 0
            && owner.id != adt.id
        {
            return Err(self.unexpected(&format!("a `{}`", owner.name), base.sample()));
        }
        match routine.params[0].depth() {
            0 => self.load(&base),
            depth => {
                let innermost = self.borrow(&base, exclusive)?;
                (1..depth).try_fold(innermost, |reference, _| self.refer(&Place::of(&reference)))
            }
        }
    }

    pub(crate) fn call_routine(&mut self, routine: fn() -> Routine, args: Vec<Node>) -> Lowered {
        let routine = self.describe(routine)?;
        let args = std::iter::zip(args, &routine.params)
            .map(|(arg, ty)| self.coerce(arg, ty.depth()))
            .collect::<Lowered<_>>()?;
        self.counted_call(&routine, args)
    }

    pub(super) fn inline(&mut self, routine: &Described, args: Vec<Node>) -> Lowered {
        let frame = Frame::new(routine.unit.clone(), routine.syntax.locals);
        let result = self.activate(frame, &routine.syntax.body, |cx| {
            std::iter::zip(&routine.syntax.params, args)
                .try_for_each(|(pattern, arg)| cx.bind(pattern, arg))
        })?;
        self.coerce(result, routine.returns.depth())
    }

    fn activate(
        &mut self,
        frame: Frame,
        body: &'static Expr,
        bind: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered {
        let caller =
            (std::mem::replace(&mut self.frame, frame), std::mem::replace(&mut self.line, body.0));
        let result = self.leavable(|cx, returns| {
            cx.frame.returns = Some(returns.clone());
            bind(cx)?;
            cx.expr(body)
        });
        (self.frame, self.line) = caller;
        result
    }

    pub(super) fn closure(&mut self, syntax: &'static syntax::Closure) -> Lowered {
        let mut moved = Vec::new();
        for &local in &syntax.moved {
            let variable = self.frame.locals[local].clone().ok_or(Stop::Diverged)?;
            moved.push(self.load(&Place::of(&variable)).and_then(|value| self.own(value))?);
        }
        // Rust captures what is behind a reference, and takes what the body consumes, so a later
        // assignment to the variable does not reach the closure.
        let mut scope = self.frame.clone();
        for (local, methods) in &syntax.changing {
            let Some(variable) = &mut scope.locals[*local] else { continue };
            let only_reads =
                |slots: &Vec<Slot>| slots.iter().all(|&slot| !self.callee(slot).mutates);
            if variable.is_reference() || methods.as_ref().is_some_and(only_reads) {
                *variable = self.load(&Place::of(variable))?;
            }
        }
        Ok(Node::record(Kind::Closure(Rc::new(Closure { syntax, scope })), moved))
    }

    /// Calls the closure or function at `function`, which must be [owned](Self::own) if it is `FnMut`.
    pub(crate) fn invoke(&mut self, function: &Place, args: Vec<Node>) -> Lowered {
        let function = self.base(function)?;
        self.each(&function, &mut |cx, spot| {
            let record = spot
                .node
                .formed()?
                .as_record()
                .ok_or_else(|| cx.unexpected("a function", &spot.node))?;
            let closure = match &record.kind {
                Kind::Function(callee) => return cx.call(*callee, args.clone()),
                Kind::Closure(closure) if spot.indices.is_empty() || record.fields.is_empty() => {
                    closure
                }
                _ => return Err(cx.unexpected("a function outside any array", &spot.node)),
            };
            let mut frame = Frame { loops: Vec::new(), ..closure.scope.clone() };
            for (&local, field) in closure.syntax.moved.iter().zip(&record.fields) {
                frame.locals[local] = Some(field.clone());
            }
            cx.activate(frame, &closure.syntax.body, |cx| {
                closure.syntax.params.iter().zip(&args).try_for_each(|((pattern, depth), arg)| {
                    cx.coerce(arg.clone(), *depth).and_then(|arg| cx.bind(pattern, arg))
                })
            })
        })
    }
}
