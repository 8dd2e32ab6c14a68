//! What code may use at a point: variables, the places inside them, and where it may jump to.

use super::types::{Ty, USIZE};
use super::{Generator, Typing};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Access {
    /// Mutably borrowed, or left out of a closure.
    None,
    Read,
    Write,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// A scalar that never changes.
    Input,
    Local,
    /// Behind a reference or in the loop's data, so capturing it would take more than itself.
    Borrowed,
}

#[derive(Clone)]
pub(super) struct Variable {
    /// A place expression.
    pub(super) text: String,
    pub(super) ty: Ty,
    pub(super) access: Access,
    pub(super) origin: Origin,
}

/// A loop or a labelled block.
#[derive(Clone)]
pub(super) struct Target {
    pub(super) label: String,
    pub(super) is_loop: bool,
    pub(super) value: Option<Ty>,
}

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) variables: Vec<Variable>,
    pub(super) targets: Vec<Target>,
    /// What `return` takes.
    pub(super) returns: Option<Ty>,
    /// Whether `continue` can end the iteration of the parallel loop.
    pub(super) in_loop_body: bool,
    pub(super) may_reduce: bool,
    /// How many of the levels `worker` and `vector` are still free.
    pub(super) levels_left: u8,
}

pub(super) struct Place {
    pub(super) text: String,
    pub(super) ty: Ty,
    /// Its variable's position in the scope.
    pub(super) root: usize,
}

#[derive(Clone)]
enum Step {
    Field(String),
    Index(Ty),
}

/// Every part of a `ty`, itself included, with the way to it.
fn parts(ty: &Ty) -> Vec<(Vec<Step>, Ty)> {
    let fields = ty.fields().into_iter().map(|(name, field)| (Step::Field(name), field));
    let steps = fields.chain(ty.element().map(|element| (Step::Index(ty.clone()), element)));
    let inner = steps.flat_map(|(step, part)| {
        parts(part).into_iter().map(move |(rest, ty)| ([vec![step.clone()], rest].concat(), ty))
    });
    inner.chain([(Vec::new(), ty.clone())]).collect()
}

impl Generator {
    pub(super) fn declare(&mut self, text: String, ty: &Ty, access: Access, origin: Origin) {
        self.scope.variables.push(Variable { text, ty: ty.clone(), access, origin });
    }

    /// Undoes whatever `make` does to the scope.
    pub(super) fn scoped<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let made = make(self);
        self.scope = outer;
        made
    }

    /// Makes code that changes nothing outside itself.
    pub(super) fn frozen<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            (0..this.scope.variables.len()).for_each(|root| this.restrict(root, Access::Read));
            (this.scope.may_reduce, this.scope.levels_left) = (false, 0);
            make(this)
        })
    }

    pub(super) fn restrict(&mut self, root: usize, most: Access) {
        let access = &mut self.scope.variables[root].access;
        if *access > most {
            *access = most;
        }
    }

    /// Restricts a variable for as long as a reference with this access to it may live.
    pub(super) fn lend(&mut self, root: usize, access: Access) {
        self.restrict(root, if access == Access::Write { Access::None } else { Access::Read });
    }

    /// Forgets every way out, as at the start of a closure.
    pub(super) fn forbid_jumps(&mut self) {
        self.scope.targets.clear();
        self.scope.levels_left = 0;
        (self.scope.returns, self.scope.in_loop_body, self.scope.may_reduce) = (None, false, false);
    }

    /// A place of a type that is `wanted`. Recent variables are likelier, and inputs least likely.
    pub(super) fn place(&mut self, access: Access, wanted: impl Fn(&Ty) -> bool) -> Option<Place> {
        let mut found = Vec::new();
        for (root, variable) in self.scope.variables.iter().enumerate() {
            if variable.access >= access && !matches!(variable.ty, Ty::Closure(..)) {
                let suitable = parts(&variable.ty).into_iter().filter(|(_, ty)| wanted(ty));
                found.extend(suitable.map(|(steps, ty)| (root, steps, ty)));
            }
        }
        let is_input = |root: usize| self.scope.variables[root].origin == Origin::Input;
        if found.iter().any(|found| !is_input(found.0)) && self.rng.u8(..3) > 0 {
            found.retain(|found| !is_input(found.0));
        }
        let position = self.rng.choice(0..found.len())?.max(self.rng.usize(..found.len()));
        let (root, steps, ty) = found.swap_remove(position);
        let mut text = self.scope.variables[root].text.clone();
        let outer = self.scope.clone();
        if matches!(self.scope.variables[root].ty, Ty::Slice(_)) {
            // It may be a sub-slice, which is borrowed before its index is computed.
            self.restrict(root, Access::None);
        }
        for step in steps {
            text += &match step {
                Step::Field(name) => format!(".{name}"),
                Step::Index(Ty::Array(_, len)) if self.rng.bool() => {
                    format!("[{}]", self.rng.usize(..len))
                }
                Step::Index(Ty::Array(_, len)) => format!("[{}]", self.below(len)),
                Step::Index(_) => format!("[{}]", self.below(2)),
            };
        }
        self.scope = outer;
        self.latest.clone_from(&text);
        Some(Place { text, ty, root })
    }

    /// A `usize` that is computed at run time, and is now and then not below `bound` after all.
    pub(super) fn below(&mut self, bound: usize) -> String {
        let bound = bound + usize::from(self.one_in(10));
        format!("{} % {bound}", self.any_as(&USIZE))
    }

    /// Some integer, cast to `ty`.
    pub(super) fn any_as(&mut self, ty: &Ty) -> String {
        let from = self.integer();
        let value = self.frozen(|this| {
            // Indices inside indices could otherwise go on for ever.
            for variable in &mut this.scope.variables {
                if this.fuel == 0 && !variable.ty.is_scalar() {
                    variable.access = Access::None;
                }
            }
            this.halved(|this| this.expr(&from, Typing::Own))
        });
        if from == *ty { value } else { format!("({value} as {ty})") }
    }
}
