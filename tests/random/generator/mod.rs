//! Random programs that rustc accepts and that end. A program is a function of its seed.
//!
//! Code is made as text, from the type that is wanted downwards. `scope` keeps it within the
//! borrow checker's rules, and [`Typing`] within what inference can do.

mod calls;
mod control;
mod expr;
mod iterators;
mod levels;
mod methods;
mod pattern;
mod scope;
mod stmt;
mod types;

use fastrand::Rng;
use scope::{Access, Origin, Scope};
use std::collections::BTreeSet;
use types::{Ty, USIZE};

/// One arm of a loop's body, and the routines that it calls.
pub(crate) struct Program {
    pub(crate) seed: u64,
    pub(crate) routines: String,
    pub(crate) body: String,
    /// What goes inside each `reduction(..)` clause that the loop needs.
    pub(crate) reductions: BTreeSet<&'static str>,
    /// Whether it has nested parallel loops.
    pub(crate) spreads: bool,
}

/// Whether an expression must say its own type.
#[derive(Clone, Copy, PartialEq)]
enum Typing {
    /// It must, as a method's receiver does.
    Own,
    /// Its context gives the type, so a literal needs no suffix.
    Given,
}

struct Generator {
    rng: Rng,
    program: Program,
    /// The few number types that this program favours, so that its values meet.
    palette: Vec<Ty>,
    scope: Scope,
    /// How many more nodes the statement in hand may have before only leaves are made.
    fuel: u32,
    /// The place that was chosen last, which the next leaf avoids: `x - x` tests little.
    latest: String,
    names: usize,
    routines_left: u32,
}

/// The pattern that takes an iteration's `Record` apart into the variables that programs read.
pub(crate) fn input_pattern() -> String {
    let fields = types::scalars().into_iter().map(|ty| format!("{ty}s: [a_{ty}, b_{ty}, _], "));
    format!("Record {{ {}.. }}", fields.collect::<String>())
}

impl Program {
    pub(crate) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let numbers: Vec<_> = types::scalars().into_iter().filter(Ty::is_number).collect();
        let mut palette = rng.choose_multiple(numbers, 2);
        if rng.u8(..3) == 0 {
            palette.push(Ty::Float(if rng.bool() { "f32" } else { "f64" }));
        }
        let program = Self {
            seed,
            routines: String::new(),
            body: String::new(),
            reductions: [].into(),
            spreads: seed % 6 == 5,
        };
        let scope = Scope::default();
        let mut generator = Generator {
            rng,
            program,
            palette,
            scope,
            fuel: 0,
            latest: String::new(),
            names: 0,
            routines_left: 1 + u32::from(seed.is_multiple_of(3)),
        };
        generator.program.body = generator.body();
        generator.program
    }
}

impl Generator {
    fn body(&mut self) -> String {
        self.declare_captures();
        self.scope.in_loop_body = true;
        self.scope.may_reduce = self.one_in(4);
        let first = self.scope.variables.len();
        self.scope.levels_left = if self.program.spreads { 2 } else { 0 };
        let mut code = self.statements_in_full();
        if self.program.spreads {
            self.fuel = 2;
            code += &self.spread_loop();
            self.fuel = 4;
            code += &self.statement();
        }
        if self.scope.may_reduce {
            self.fuel = 2;
            code += &self.reduction();
        }
        let mut used = Vec::new();
        for variable in self.scope.variables.split_off(first) {
            code += &self.record(&variable.text, &variable.ty, &mut used);
        }
        format!("{{\n{code}}}")
    }

    /// Two variables, then statements that may change them.
    fn statements_in_full(&mut self) -> String {
        let mut code = String::new();
        for position in 0..self.rng.u8(3..=4) {
            self.fuel = if position < 2 { 2 } else { 5 };
            code += &if position < 2 { self.binding() } else { self.statement() };
            code.push('\n');
        }
        code
    }

    /// The names that the build script's loop provides, of which the runner's `data` has the types.
    fn declare_captures(&mut self) {
        for ty in types::scalars() {
            for name in ["a", "b"] {
                self.declare(format!("{name}_{ty}"), &ty, Access::Read, Origin::Input);
            }
        }
        for (name, ty) in [("i", USIZE), ("limit", USIZE), ("offset", Ty::Int("i32"))] {
            self.declare(name.into(), &ty, Access::Read, Origin::Input);
        }
        let ty = self.number();
        let (array, slice) = (Ty::Array(ty.clone().into(), 3), Ty::Slice(Ty::Int("i32").into()));
        let either = Ty::Either(Ty::Int("i16").into(), Ty::Float("f32").into());
        let pair = Ty::Pair(types::U8.option().into(), either.into());
        self.declare(format!("inputs[i].{ty}s"), &array, Access::Read, Origin::Borrowed);
        let (text, ty, access) = match self.rng.u8(..6) {
            0 => ("table".into(), slice, Access::Read),
            1 => ("cells[i * 4..(i + 1) * 4]".into(), slice, Access::Write),
            2 => ("out[i].nested".into(), pair, Access::Write),
            _ => (format!("out[i].{ty}s"), array, Access::Write),
        };
        self.declare(text, &ty, access, Origin::Borrowed);
    }

    /// Statements that put the scalars of a variable in the output. `used` has the cells taken.
    fn record(&mut self, text: &str, ty: &Ty, used: &mut Vec<Ty>) -> String {
        let mut variant = |this: &mut Self, pattern: &str, inner: &Ty| {
            format!("if let {pattern} = {text} {{ {}}}\n", this.record("part", inner, used))
        };
        match ty {
            Ty::Option(inner) => variant(self, "Some(part)", inner),
            Ty::Result(a, b) => variant(self, "Ok(part)", a) + &variant(self, "Err(part)", b),
            Ty::Either(a, _) => variant(self, "Either::One(part) | Either::Two { a: part, .. }", a),
            Ty::Array(element, len) => (0..*len)
                .skip(self.rng.usize(..*len))
                .take(2)
                .map(|k| self.record(&format!("{text}[{k}]"), element, used))
                .collect(),
            _ if ty.is_scalar() => {
                let taken = used.iter().filter(|used| *used == ty).count();
                used.push(ty.clone());
                let op = match ty {
                    _ if taken < 3 => "=",
                    Ty::Float(_) => "-=",
                    Ty::Char => "=",
                    _ => "^=",
                };
                format!("out[i].{ty}s[{}] {op} {text}; ", taken % 3)
            }
            _ => (ty.fields().into_iter())
                .map(|(name, ty)| self.record(&format!("{text}.{name}"), ty, used))
                .collect(),
        }
    }

    fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())].clone()
    }

    /// One of the words in `words`.
    fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split_whitespace().collect::<Vec<_>>())
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Takes the fuel for a node, if there is any.
    fn spend(&mut self) -> bool {
        let had = self.fuel > 0;
        self.fuel -= u32::from(had);
        had
    }

    /// Gives `make` half of the fuel, so that what follows it is not all leaves.
    fn halved<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let kept = (self.fuel + self.rng.u32(..2)) / 2;
        self.fuel -= kept;
        let made = make(self);
        self.fuel += kept;
        made
    }

    fn number(&mut self) -> Ty {
        self.pick(&self.palette.clone())
    }

    fn integer(&mut self) -> Ty {
        loop {
            if let ty @ Ty::Int(_) = self.scalar() {
                return ty;
            }
        }
    }

    fn scalar(&mut self) -> Ty {
        match self.rng.u8(..12) {
            0 => Ty::Bool,
            1 | 2 => self.pick(&types::scalars()),
            _ => self.number(),
        }
    }

    /// Any type of a value, nested at most `depth` deep.
    fn ty(&mut self, depth: u32) -> Ty {
        if depth == 0 || self.rng.u8(..6) < 3 + depth as u8 % 2 * 2 {
            return self.scalar();
        }
        let (a, b) = (Box::new(self.ty(depth - 1)), Box::new(self.scalar()));
        match self.rng.u8(..9) {
            0 => Ty::Tuple(vec![*a, *b]),
            1 => Ty::Option(a),
            2 => Ty::Result(a, b),
            3 => Ty::Pair(b, a),
            4 => Ty::Either(a, b),
            _ => {
                let len = if a.is_scalar() { self.rng.usize(1..=4) } else { 2 };
                Ty::Array(a, len)
            }
        }
    }
}
