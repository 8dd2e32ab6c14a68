//! Routines and closures, each made at its first call.

use super::Generator;
use super::Typing::{Given, Own};
use super::scope::{Access, Origin, Scope};
use super::types::{Ty, U32};

/// The `max_depth` of a recursive routine, which its callers stay within.
const MAX_DEPTH: u32 = 3;

impl Generator {
    pub(super) fn routine_call(&mut self, ty: &Ty) -> Option<String> {
        self.routines_left = self.routines_left.checked_sub(1)?;
        let name = self.name(&format!("f{}_", self.program.seed));
        // The proof of a nested loop cannot follow a recursive routine into an array that it writes.
        let recurs = self.one_in(4) && !self.program.spreads;
        let values = [self.number(), self.ty(1)];
        let mut args: Vec<_> = values.iter().map(|ty| self.operand(ty, Given)).collect();
        if recurs {
            args.insert(0, format!("{} % {MAX_DEPTH}", self.any_as(&U32)));
        }
        // The reference comes last, so the other arguments may use what it borrows.
        let (access, borrow) = self.access();
        let lent = self.place(access, |_| true).map(|place| {
            args.push(format!("{borrow}{}", place.text));
            match place.ty {
                Ty::Array(element, _) if self.rng.bool() => Ty::Slice(element),
                ty => ty,
            }
        });
        // A result that can be `?`'s is unpacked again at the call.
        let (result, unpack) = match self.rng.u8(..4) {
            0 => (ty.option(), Some("Some")),
            1 => (Ty::Result(ty.clone().into(), self.scalar().into()), Some("Ok")),
            _ => (ty.clone(), None),
        };

        let fuel = self.fuel;
        let routine = self.scoped(|this| {
            this.scope = Scope { returns: Some(result.clone()), ..Scope::default() };
            let mut params = Vec::from_iter(recurs.then(|| "depth: u32".to_owned()));
            for (name, ty) in ["x", "y"].into_iter().zip(&values) {
                params.push(format!("mut {name}: {ty}"));
                this.declare(name.into(), ty, Access::Write, Origin::Local);
            }
            if let Some(ty) = &lent {
                params.push(format!("z: {borrow}{ty}"));
                this.declare("(*z)".into(), ty, access, Origin::Borrowed);
            }
            this.fuel = 4;
            let mut code = this.statement();
            if recurs {
                let (x, y) = (this.operand(&values[0], Given), this.operand(&values[1], Given));
                let (last, z) = (this.expr(&result, Given), if lent.is_some() { "z" } else { "" });
                code += &format!("\nif depth == 0 {{ return {last}; }}");
                code += &format!("\nlet inner = {name}(depth - 1, {x}, {y}, {z});");
                this.declare("inner".into(), &result, Access::Read, Origin::Local);
            }
            this.fuel = 3;
            let (params, value) = (params.join(", "), this.expr(&result, Given));
            let bound = if recurs { format!("(max_depth = {MAX_DEPTH})") } else { String::new() };
            format!(
                "#[acc::routine{bound}]\nfn {name}({params}) -> {result} {{\n{code}\n{value}\n}}\n"
            )
        });
        self.fuel = fuel;
        self.program.routines += &routine;

        let call = format!("{name}({})", args.join(", "));
        Some(match unpack {
            Some(variant) => {
                format!(
                    "(match {call} {{ {variant}(value) => value, _ => {} }})",
                    self.expr(ty, Given)
                )
            }
            None => call,
        })
    }

    /// A block that makes a closure and calls it.
    pub(super) fn closure(&mut self) -> String {
        let (name, param, result) = (self.name("c"), self.scalar(), self.ty(1));
        let (moves, locals) = (self.one_in(3), 0..self.scope.variables.len());
        let captured: Vec<_> = locals
            .filter(|&root| self.scope.variables[root].origin == Origin::Local && self.rng.bool())
            .collect();
        let body = self.scoped(|this| {
            for root in 0..this.scope.variables.len() {
                if this.scope.variables[root].origin != Origin::Input && !captured.contains(&root) {
                    this.restrict(root, Access::None);
                }
            }
            this.forbid_jumps();
            this.scope.returns = Some(result.clone());
            let x = this.name("x");
            this.declare(x.clone(), &param, Access::Read, Origin::Local);
            format!(
                "|{x}: {param}| -> {result} {}",
                this.halved(|this| this.block_value(&result, Given))
            )
        });
        self.scoped(|this| {
            for &root in captured.iter().filter(|_| !moves) {
                this.lend(root, this.scope.variables[root].access);
            }
            let ty = Ty::Closure(param.into(), result.clone().into());
            this.declare(name.clone(), &ty, Access::Write, Origin::Borrowed);
            let first = this.closure_call(&result).expect("there is one now");
            let value = this.name("v");
            this.declare(value.clone(), &result, Access::Read, Origin::Local);
            let (keyword, rest) = (if moves { "move " } else { "" }, this.block());
            format!("{{ let mut {name} = {keyword}{body}; let {value} = {first}; {rest} }}")
        })
    }

    pub(super) fn closure_call(&mut self, ty: &Ty) -> Option<String> {
        let mut variables = self.scope.variables.iter().enumerate().rev();
        let (root, name, param) = variables.find_map(|(root, variable)| match &variable.ty {
            Ty::Closure(param, result) if **result == *ty && variable.access == Access::Write => {
                Some((root, variable.text.clone(), param.clone()))
            }
            _ => None,
        })?;
        Some(self.scoped(|this| {
            this.restrict(root, Access::None);
            format!("{name}({})", this.expr(&param, Given))
        }))
    }

    /// A call of the runner's generic routine, whose closure may change variables.
    pub(super) fn closure_argument(&mut self, ty: &Ty) -> String {
        let first = self.operand(ty, Own);
        format!("twice({first}, {})", self.lambda(&[ty], ty))
    }

    /// A closure with no types written.
    pub(super) fn lambda(&mut self, params: &[&Ty], result: &Ty) -> String {
        self.scoped(|this| {
            this.forbid_jumps();
            let names: Vec<_> = params.iter().map(|_| this.name("x")).collect();
            for (name, ty) in names.iter().zip(params) {
                this.declare(name.clone(), ty, Access::Read, Origin::Local);
            }
            let body = if *result == Ty::Bool {
                this.halved(Self::condition)
            } else {
                this.operand(result, Own)
            };
            format!("|{}| {body}", names.join(", "))
        })
    }
}
