//! Branches, loops and jumps, as statements and as values.

use super::Typing::{Given, Own};
use super::scope::{Access, Origin, Target};
use super::types::{Ty, U8};
use super::{Generator, Typing};

impl Generator {
    /// A block of one or two statements.
    pub(super) fn block(&mut self) -> String {
        self.scoped(|this| {
            let first = if this.spend() { this.halved(Self::statement) + " " } else { "".into() };
            format!("{{ {first}{} }}", this.assignment())
        })
    }

    pub(super) fn block_value(&mut self, ty: &Ty, typing: Typing) -> String {
        self.scoped(|this| {
            format!("{{ {} {} }}", this.halved(Self::statement), this.expr(ty, typing))
        })
    }

    /// What follows `if` or `while`. Its variables join the scope.
    fn chain(&mut self) -> String {
        let link = |this: &mut Self| {
            if this.one_in(3) {
                let (value, ty, by) = this.scrutinee();
                format!("let {} = {value}", this.pattern(&ty, by))
            } else {
                this.halved(Self::condition)
            }
        };
        let first = link(self);
        if self.one_in(4) { format!("{first} && {}", link(self)) } else { first }
    }

    pub(super) fn if_statement(&mut self) -> String {
        let then = self.scoped(|this| format!("if {} {}", this.chain(), this.halved(Self::block)));
        if self.rng.bool() { then } else { format!("{then} else {}", self.block()) }
    }

    pub(super) fn if_value(&mut self, ty: &Ty, typing: Typing) -> String {
        let then =
            self.scoped(|this| format!("{} {{ {} }}", this.chain(), this.operand(ty, typing)));
        format!("(if {then} else {{ {} }})", self.expr(ty, Given))
    }

    pub(super) fn match_statement(&mut self) -> String {
        self.arms(|this, _| this.block())
    }

    pub(super) fn match_value(&mut self, ty: &Ty, typing: Typing) -> String {
        let arms = self.arms(|this, position| match position {
            0 => this.expr(ty, typing),
            1 if this.one_in(4) => this.jump(),
            _ => this.expr(ty, Given),
        });
        format!("({arms})")
    }

    fn arms(&mut self, body: impl Fn(&mut Self, u8) -> String) -> String {
        self.scoped(|this| {
            let (value, ty, by) = this.scrutinee();
            let mut arms = String::new();
            for position in 0..this.rng.u8(1..=2) {
                arms += &this.scoped(|this| {
                    let (pattern, guard) = (this.pattern(&ty, by), this.guard());
                    format!("{pattern}{guard} => {}, ", this.halved(|this| body(this, position)))
                });
            }
            format!("match {value} {{ {arms}_ => {} }}", body(this, u8::MAX))
        })
    }

    pub(super) fn let_else(&mut self) -> String {
        let ty = self.scalar().option();
        let (value, jump, name) = (self.operand(&ty, Own), self.jump(), self.name("v"));
        let Ty::Option(inner) = ty else { unreachable!("it was made so") };
        self.declare(name.clone(), &inner, Access::Write, Origin::Local);
        format!("let Some(mut {name}) = {value} else {{ {jump} }};")
    }

    /// An expression that does not finish.
    pub(super) fn jump(&mut self) -> String {
        let targets = self.scope.targets.clone();
        if let Some(position) = self.rng.choice(0..targets.len()) {
            let Target { label, is_loop, value } = &targets[position];
            let is_nearest = *is_loop && position + 1 == targets.len();
            let label = if is_nearest && self.rng.bool() { "" } else { label };
            return match value {
                _ if *is_loop && self.rng.bool() => format!("continue {label}"),
                Some(ty) => format!("break {label} {}", self.expr(ty, Given)),
                None => format!("break {label}"),
            };
        }
        match self.scope.returns.clone() {
            Some(ty) => format!("return {}", self.expr(&ty, Given)),
            None if self.scope.in_loop_body && self.rng.bool() => "continue".into(),
            None => {
                let (name, ty) = (self.word("panic unreachable"), self.scalar());
                let format = self.word("{} {:?} {:>9}");
                format!("{name}!(\"got {format}\", {})", self.frozen(|this| this.expr(&ty, Own)))
            }
        }
    }

    /// Starts a loop or a labelled block, which lasts until the scope ends.
    fn target(&mut self, is_loop: bool, value: Option<&Ty>) -> String {
        let label = self.name("'l");
        self.scope.targets.push(Target { label: label.clone(), is_loop, value: value.cloned() });
        label
    }

    /// A variable that counts a loop's trips, so that the loop can be made to end.
    fn counter(&mut self) -> String {
        let name = self.name("n");
        self.declare(name.clone(), &U8, Access::Read, Origin::Local);
        name
    }

    /// A loop's body, which often has a way out.
    fn trip(&mut self) -> String {
        let block = self.halved(Self::block);
        if self.rng.bool() {
            return block;
        }
        let exit = format!("if {} {{ {}; }}", self.halved(Self::condition), self.jump());
        if self.rng.bool() { format!("{block} {exit}") } else { format!("{exit} {block}") }
    }

    pub(super) fn loop_statement(&mut self) -> String {
        self.scoped(|this| match this.rng.u8(..5) {
            0 => {
                let n = this.counter();
                let outer = this.scope.clone();
                // A jump in a loop's condition would need a label.
                this.forbid_jumps();
                let test = this.chain();
                this.scope = super::Scope { variables: this.scope.variables.clone(), ..outer };
                let (label, body) = (this.target(true, None), this.trip());
                format!(
                    "let mut {n} = 0_u8; {label}: while {n} < 4 && {test} {{ {n} += 1; {body} }}"
                )
            }
            1 => {
                let (n, ty, name) = (this.counter(), this.integer(), this.name("k"));
                let (start, end) = (this.operand(&ty, Own), this.operand(&ty, Given));
                let (dots, order) =
                    (this.word(".. ..="), this.pick(&["", "", ".rev()", ".step_by(3)"]));
                this.declare(name.clone(), &ty, Access::Read, Origin::Local);
                let (label, body) = (this.target(true, None), this.trip());
                format!(
                    "let mut {n} = 0_u8; {label}: for {name} in ({start}{dots}{end}){order} \
                     {{ if {n} == 5 {{ break; }} {n} += 1; {body} }}"
                )
            }
            _ => {
                let head = this.loop_head();
                format!("{}: for {head} {{ {} }}", this.target(true, None), this.trip())
            }
        })
    }

    /// A `loop` or a labelled block that gives a value.
    pub(super) fn loop_value(&mut self, ty: &Ty) -> String {
        self.scoped(|this| {
            if this.rng.bool() {
                let label = this.target(false, Some(ty));
                let (test, early) = (this.halved(Self::condition), this.operand(ty, Own));
                // A cast around the block would give its type to a literal here.
let rest = this.block_value(ty, Own);
                return format!("({label}: {{ if {test} {{ break {label} {early}; }} {rest} }})");
            }
            let n = this.counter();
            // It comes before the count, so it must not `continue`.
            let last = this.scoped(|this| {
                this.forbid_jumps();
                this.operand(ty, Own)
            });
            let (label, body) = (this.target(true, Some(ty)), this.trip());
            format!(
                "({{ let mut {n} = 0_u8; {label}: loop {{ if {n} == 3 {{ break {last}; }} {n} += 1; {body} }} }})"
            )
        })
    }
}
