//! Statements: variables, assignments, references, assertions and reductions.

use super::Generator;
use super::Typing::{Given, Own};
use super::scope::{Access, Origin, Place};
use super::types::Ty;

fn is_sized(ty: &Ty) -> bool {
    !matches!(ty, Ty::Slice(_))
}

impl Generator {
    pub(super) fn statement(&mut self) -> String {
        if !self.spend() {
            return self.assignment();
        }
        let made = match self.rng.u8(..32) {
            0 | 8 | 9 | 16 | 30 | 31 if self.scope.levels_left > 0 => Some(self.spread_loop()),
            0..=2 => Some(self.binding()),
            3..=5 => Some(self.if_statement()),
            6 | 7 => Some(self.match_statement()),
            8..=13 => Some(self.loop_statement()),
            14 => Some(self.let_else()),
            15 => Some(format!("if {} {{ {}; }}", self.halved(Self::condition), self.jump())),
            16..=18 => self.reference(),
            19 | 20 => self.sub_slice(),
            21 | 22 => Some(self.closure()),
            23 => Some(self.assertion()),
            24 => self.destructuring(),
            25 | 26 => self.mutating_method(),
            27 => self.cell(),
            28 | 29 if self.scope.may_reduce => Some(self.reduction()),
            _ => None,
        };
        made.unwrap_or_else(|| self.assignment())
    }

    pub(super) fn binding(&mut self) -> String {
        let (ty, name) = (self.ty(2), self.name("v"));
        let code = match self.rng.u8(..10) {
            // The type is inferred from a later statement.
            0 if ty.is_number() => {
                let (literal, op) = (ty.literal(&mut self.rng), self.word("+= -= *= ="));
                format!("let mut {name} = {literal}; {name} {op} {};", self.expr(&ty, Own))
            }
            1 => {
                let (test, then) = (self.halved(Self::condition), self.operand(&ty, Own));
                let otherwise = self.expr(&ty, Given);
                format!(
                    "let mut {name}; if {test} {{ {name} = {then}; }} else {{ {name} = {otherwise}; }}"
                )
            }
            2..=5 => format!("let mut {name}: {ty} = {};", self.expr(&ty, Given)),
            _ => format!("let mut {name} = {};", self.expr(&ty, Own)),
        };
        self.declare(name, &ty, Access::Write, Origin::Local);
        code
    }

    pub(super) fn assignment(&mut self) -> String {
        let Some(place) = self.place(Access::Write, is_sized) else { return String::new() };
        if (place.ty.is_number() || place.ty == Ty::Bool) && !self.one_in(3) {
            let (op, value) = self.operation(&place.ty);
            return format!("{} {op}= {value};", place.text);
        }
        format!("{} = {};", place.text, self.expr(&place.ty, Given))
    }

    fn destructuring(&mut self) -> Option<String> {
        let (a, b) = (self.place(Access::Write, is_sized)?, self.place(Access::Write, is_sized)?);
        let value = self.expr(&Ty::Tuple(vec![a.ty, b.ty]), Own);
        Some(format!("({}, {}) = {value};", a.text, b.text))
    }

    /// A block that uses a reference whose target is chosen at run time.
    fn reference(&mut self) -> Option<String> {
        let ((access, borrow), name) = (self.access(), self.name("r"));
        let a = self.place(access, |_| true)?;
        let b = self.place(access, |ty| *ty == a.ty)?;
        let (test, ty) = (self.halved(Self::condition), &a.ty);
        let (first, second) = (format!("{borrow}{}", a.text), format!("{borrow}{}", b.text));
        let choice = if a.root != b.root && self.rng.bool() {
            let rest = self.scoped(|this| {
                this.lend(a.root, access);
                this.frozen(Self::condition)
            });
            // `second` may not look at what `first` has borrowed.
            let second = &self.scope.variables[b.root];
            let second = if second.ty == *ty { &second.text } else { return None };
            format!("let mut {name} = {first}; if {rest} {{ {name} = {borrow}{second}; }}")
        } else {
            format!("let {name} = if {test} {{ {first} }} else {{ {second} }};")
        };
        Some(self.scoped(|this| {
            this.lend(a.root, access);
            this.lend(b.root, access);
            this.declare(format!("(*{name})"), ty, access, Origin::Borrowed);
            format!("{{ {choice} {} }}", this.block())
        }))
    }

    /// A range that is usually within a sequence, which is borrowed before it is computed.
    pub(super) fn range_within(&mut self, whole: &Place) -> String {
        let len = if let Ty::Array(_, len) = whole.ty { len } else { 3 };
        self.scoped(|this| {
            this.restrict(whole.root, Access::None);
            this.range_below(len)
        })
    }

    fn range_below(&mut self, len: usize) -> String {
        match self.rng.u8(..5) {
            0 => "..".into(),
            1 => format!("{}..", self.below(len)),
            2 => format!("..={}", self.below(len)),
            3 => format!("..1 + {}", self.below(len)),
            _ => format!("{}..{len} - {}", self.below(2), self.below(2)),
        }
    }

    fn sub_slice(&mut self) -> Option<String> {
        let ((access, borrow), name) = (self.access(), self.name("s"));
        let whole = self.place(access, |ty| ty.element().is_some())?;
        let (range, ty) =
            (self.range_within(&whole), Ty::Slice(whole.ty.element()?.clone().into()));
        Some(self.scoped(|this| {
            this.lend(whole.root, access);
            this.declare(format!("(*{name})"), &ty, access, Origin::Borrowed);
            format!("{{ let {name} = {borrow}{}[{range}]; {} }}", whole.text, this.block())
        }))
    }

    /// A store to the loop's flat array, whose index the race proof has to bound.
    fn cell(&mut self) -> Option<String> {
        let cells = self.scope.variables.iter().find(|variable| variable.text.starts_with("cells"));
        if cells.is_some_and(|cells| cells.access < Access::Write) || !self.scope.in_loop_body {
            return None;
        }
        let (index, bound) = (self.any_as(&super::USIZE), self.pick(&["% 4", "& 3", ">> 62"]));
        Some(format!("cells[i * 4 + ({index} {bound})] ^= {};", self.any_as(&Ty::Int("i32"))))
    }

    fn assertion(&mut self) -> String {
        let ty = self.number();
        self.frozen(|this| {
            let (a, b) = (this.operand(&ty, Own), this.operand(&ty, Own));
            match this.rng.u8(..4) {
                0 => format!("assert_ne!({a}, {b});"),
                1 => format!("debug_assert_ne!({a}, {b}, \"twice\");"),
                2 => format!("assert_eq!({a} as u8 & 7 == 7, false, \"at {{:e}}\", {b});"),
                _ => format!("assert!({a} != {b} || {}, \"{{:?}}\", {b});", this.condition()),
            }
        })
    }

    /// An update of one of the runner's `Totals`.
    pub(super) fn reduction(&mut self) -> String {
        // No sum can overflow, and adding zero leaves `min` and `max` no opposite zeros to choose from.
        let (clause, update) = self.pick(&[
            ("+: totals.sum", "totals.sum += # as i32 as i64;"),
            ("^: totals.parity", "totals.parity ^= # as u128;"),
            ("|: totals.bits", "totals.bits |= # as u8;"),
            ("min: totals.least", "totals.least = totals.least.min(# as i16);"),
            ("max: totals.most", "totals.most = totals.most.max(# as u64);"),
            ("min: totals.lowest", "totals.lowest = totals.lowest.min(# as f32 + 0.0);"),
            ("max: totals.highest", "totals.highest = totals.highest.max(# as f64 + 0.0);"),
        ]);
        self.program.reductions.insert(clause);
        let ty = self.number();
        update.replace('#', &self.frozen(|this| this.expr(&ty, Own)))
    }
}
