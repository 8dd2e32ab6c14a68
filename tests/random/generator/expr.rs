//! Expressions: leaves, operators, casts and aggregates. Each can be an operand as it is.

use super::Typing::{Given, Own};
use super::scope::Access;
use super::types::{self, Ty, U8, U32};
use super::{Generator, Typing};

impl Generator {
    pub(super) fn expr(&mut self, ty: &Ty, typing: Typing) -> String {
        if !self.spend() {
            return self.leaf(ty, typing);
        }
        let made = match self.rng.u8(..32) {
            0 | 1 => Some(self.if_value(ty, typing)),
            2 | 3 => Some(self.match_value(ty, typing)),
            4 => Some(format!("({})", self.block_value(ty, typing))),
            5 => Some(self.loop_value(ty)),
            6 | 7 | 22 => self.routine_call(ty),
            8 => Some(self.projection(ty)),
            9 => Some(self.closure_argument(ty)),
            10..=13 => self.closure_call(ty).or_else(|| self.attempt(ty)),
            14..=19 => self.method(ty),
            20 | 21 => self.consumer(ty),
            _ => None,
        };
        made.unwrap_or_else(|| match ty {
            Ty::Bool => self.condition(),
            Ty::Char => format!("({} as char)", self.expr(&U8, Own)),
            _ if ty.is_number() => self.arithmetic(ty, typing),
            _ => self.aggregate(ty, typing),
        })
    }

    /// An expression that has a share of the fuel, because others follow it.
    pub(super) fn operand(&mut self, ty: &Ty, typing: Typing) -> String {
        self.halved(|this| this.expr(ty, typing))
    }

    fn leaf(&mut self, ty: &Ty, typing: Typing) -> String {
        if ty.is_number() && self.one_in(5) {
            return self.constant(ty, typing);
        }
        let latest = self.latest.clone();
        for _ in 0..2 {
            match self.place(Access::Read, |found| found == ty) {
                Some(place) if place.text != latest => return place.text,
                _ => {}
            }
        }
        if !ty.is_scalar() {
            return self.aggregate(ty, typing);
        }
        // A routine has no input of every type, but can make one.
        let numbers = self.scope.variables.iter().filter(|variable| {
            variable.access >= Access::Read && variable.ty.is_number() && variable.text != latest
        });
        let Some(number) = self.rng.choice(numbers.collect::<Vec<_>>()) else {
            return self.constant(ty, typing);
        };
        self.latest.clone_from(&number.text);
        match ty {
            Ty::Bool => format!("({} as u8 & 1 == 0)", number.text),
            Ty::Char => format!("({} as u8 as char)", number.text),
            _ => format!("({} as {ty})", number.text),
        }
    }

    fn constant(&mut self, ty: &Ty, typing: Typing) -> String {
        match ty {
            Ty::Int(_) if self.one_in(12) => format!("{ty}::{}", self.word("MIN MAX")),
            Ty::Float(_) if self.one_in(6) => {
                format!("{ty}::{}", self.word("NAN INFINITY NEG_INFINITY MAX MIN_POSITIVE EPSILON"))
            }
            _ => {
                let suffix =
                    if typing == Own && ty.is_number() { format!("_{ty}") } else { "".into() };
                let literal = ty.literal(&mut self.rng) + &suffix;
                if literal.starts_with('-') { format!("({literal})") } else { literal }
            }
        }
    }

    fn arithmetic(&mut self, ty: &Ty, typing: Typing) -> String {
        match self.rng.u8(..16) {
            0..=3 => self.cast(ty),
            4 if ty.is_signed() => format!("(-{})", self.expr(ty, typing)),
            5 if matches!(ty, Ty::Int(_)) => format!("(!{})", self.expr(ty, typing)),
            6 => {
                let (op, left) = (self.word("+ - * / %"), self.constant(ty, Given));
                format!("({left} {op} {})", self.expr(ty, Own))
            }
            _ => {
                let left = self.operand(ty, typing);
                let (op, right) = self.operation(ty);
                format!("({left} {op} {right})")
            }
        }
    }

    /// An operator that keeps its left operand's type, and a right operand.
    pub(super) fn operation(&mut self, ty: &Ty) -> (&'static str, String) {
        let op = self.word(match ty {
            Ty::Bool => "& | ^",
            Ty::Float(_) => "+ + - - * * / / %",
            _ => "+ + - * * / % & | ^ ^ << >> >>",
        });
        let right = match (op, ty) {
            ("<<" | ">>", _) => match self.rng.u8(..4) {
                0 => self.rng.u32(..ty.bits()).to_string(),
                1 => {
                    let amount = self.integer();
                    self.expr(&amount, Own)
                }
                _ => format!("({} % {})", self.any_as(&U32), ty.bits()),
            },
            ("/" | "%", Ty::Int(_)) if self.rng.bool() => format!("({} | 1)", self.expr(ty, Own)),
            _ => self.expr(ty, Given),
        };
        (op, right)
    }

    fn cast(&mut self, ty: &Ty) -> String {
        let from = if self.rng.bool() { self.scalar() } else { self.pick(&types::scalars()) };
        let operand = match self.rng.u8(..12) {
            // rustc types this literal from the cast.
            0 => {
                let like = if matches!(ty, Ty::Int(_)) && self.rng.bool() {
                    ty
                } else {
                    &Ty::Float("f32")
                };
                let literal = self.constant(like, Given);
                match self.rng.u8(..4) {
                    0 => format!("({{ {} {literal} }})", self.scoped(Self::assignment)),
                    1 if matches!(like, Ty::Int(_)) => format!("(!{literal})"),
                    _ => literal,
                }
            }
            // These fall back to `i32` or `f64`.
            1 => {
                let ty = self.pick(&[Ty::Int("i32"), Ty::Float("f64")]);
                format!("({} * {})", self.constant(&ty, Given), self.constant(&ty, Given))
            }
            _ if !from.is_number() && matches!(ty, Ty::Float(_)) => {
                format!("{} as u32", self.expr(&from, Own))
            }
            _ => self.expr(&from, Own),
        };
        format!("({operand} as {ty})")
    }

    /// A `bool` that is rarely a constant, whatever the fuel.
    pub(super) fn condition(&mut self) -> String {
        match self.rng.u8(..10) {
            0 | 1 if self.spend() => {
                let (left, op) = (self.halved(Self::condition), self.word("&& && || || & | ^ =="));
                format!("({left} {op} {})", self.expr(&Ty::Bool, Given))
            }
            2 => format!("(!{})", self.expr(&Ty::Bool, Own)),
            3 if self.spend() => self.scoped(|this| {
                let (value, ty, by) = this.scrutinee();
                format!("matches!({value}, {}{})", this.pattern(&ty, by), this.guard())
            }),
            4 if self.spend() => {
                let ty = Some(self.ty(2)).filter(Ty::is_comparable).unwrap_or(Ty::Char);
                let op = self.word("== != < <= > >=");
                self.frozen(|this| {
                    format!("({} {op} {})", this.operand(&ty, Own), this.expr(&ty, Own))
                })
            }
            _ => {
                let (ty, op) = (self.number(), self.word("== != < <= > >= < >"));
                format!("({} {op} {})", self.operand(&ty, Own), self.expr(&ty, Given))
            }
        }
    }

    fn aggregate(&mut self, ty: &Ty, typing: Typing) -> String {
        let both = |a: &Ty, b: &Ty| if typing == Own { format!("::<{a}, {b}>") } else { "".into() };
        let mut part = |ty: &Ty| self.operand(ty, typing);
        match ty {
            Ty::Tuple(parts) => format!("({}, {})", part(&parts[0]), part(&parts[1])),
            Ty::Array(element, len) if self.one_in(3) => {
                format!("[{}; {len}]", self.expr(element, typing))
            }
            Ty::Array(element, len) => {
                let typing = |k| if k == 0 { typing } else { Given };
                let all: Vec<_> = (0..*len).map(|k| self.operand(element, typing(k))).collect();
                format!("[{}]", all.join(", "))
            }
            Ty::Pair(a, b) => match self.rng.u8(..4) {
                0 => {
                    format!("(Pair {{ a: {}, ..{} }})", self.operand(a, typing), self.leaf(ty, Own))
                }
                1 => format!(
                    "(Pair {{ b: {}, a: {} }})",
                    self.operand(b, typing),
                    self.expr(a, typing)
                ),
                _ => format!(
                    "(Pair {{ a: {}, b: {} }})",
                    self.operand(a, typing),
                    self.expr(b, typing)
                ),
            },
            // Which variant it is should seldom be known before the program runs.
            Ty::Option(inner) => {
                let (test, some) = (self.halved(Self::condition), self.expr(inner, typing));
                format!("(if {test} {{ Some({some}) }} else {{ None }})")
            }
            Ty::Result(a, b) => {
                let (test, ok) = (self.halved(Self::condition), self.operand(a, Given));
                format!(
                    "(if {test} {{ Ok{}({ok}) }} else {{ Err({}) }})",
                    both(a, b),
                    self.expr(b, Given)
                )
            }
            Ty::Either(a, b) => {
                let (test, first) = (self.halved(Self::condition), self.rng.usize(..3));
                let [then, otherwise] = [first, first + 1].map(|variant| match variant % 3 {
                    0 => "Nil".into(),
                    1 => format!("One({})", self.operand(a, Given)),
                    _ => format!(
                        "Two {{ a: {}, b: {} }}",
                        self.operand(a, Given),
                        self.operand(b, Given)
                    ),
                });
                format!(
                    "(if {test} {{ Either{}::{then} }} else {{ Either::{otherwise} }})",
                    both(a, b)
                )
            }
            _ => unreachable!("no value of type {ty} is asked for"),
        }
    }

    /// A part of a temporary.
    fn projection(&mut self, ty: &Ty) -> String {
        let (part, other) = (ty.clone(), self.scalar());
        match self.rng.u8(..4) {
            0 => format!("{}.1", self.expr(&Ty::Tuple(vec![other, part]), Own)),
            1 => format!("{}.a", self.expr(&Ty::Pair(part.into(), other.into()), Own)),
            2 => format!("(*&{})", self.expr(ty, Own)),
            _ => format!("{}[{}]", self.operand(&Ty::Array(part.into(), 2), Own), self.below(2)),
        }
    }

    /// `?`, where the function's result allows it.
    fn attempt(&mut self, ty: &Ty) -> Option<String> {
        let carrier = match self.scope.returns.as_ref()? {
            Ty::Option(_) => ty.option(),
            Ty::Result(_, error) => Ty::Result(ty.clone().into(), error.clone()),
            _ => return None,
        };
        Some(format!("({}?)", self.expr(&carrier, Own)))
    }
}
