//! Patterns, and the values that they are matched against.

use super::scope::{Access, Origin};
use super::types::Ty;
use super::{Generator, Typing};

/// How a pattern's variables are bound.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum By {
    Value,
    /// Because the value matched is a reference with this access.
    Reference(Access),
    /// There are none, as in one of several alternatives.
    Nothing,
}

impl Generator {
    /// A value to match. If it is a reference, its target stays lent until the scope ends.
    pub(super) fn scrutinee(&mut self) -> (String, Ty, By) {
        let (access, prefix) = self.access();
        if self.one_in(3)
            && let Some(place) = self.place(access, |ty| !ty.is_scalar())
        {
            self.lend(place.root, access);
            return (format!("{prefix}{}", place.text), place.ty, By::Reference(access));
        }
        let is_compound = |ty: &Ty| !ty.is_scalar() && !matches!(ty, Ty::Slice(_));
        if self.rng.bool()
            && let Some(place) = self.place(Access::Read, is_compound)
        {
            return (place.text, place.ty, By::Value);
        }
        let ty = self.ty(1);
        (self.operand(&ty, Typing::Own), ty, By::Value)
    }

    /// One of the two kinds of borrow, and its operator.
    pub(super) fn access(&mut self) -> (Access, &'static str) {
        if self.one_in(3) { (Access::Read, "&") } else { (Access::Write, "&mut ") }
    }

    pub(super) fn guard(&mut self) -> String {
        if !self.one_in(3) {
            return String::new();
        }
        format!(" if {}", self.frozen(|this| this.halved(Self::condition)))
    }

    /// A pattern that looks into a `ty`. Its variables join the scope.
    pub(super) fn pattern(&mut self, ty: &Ty, by: By) -> String {
        if self.one_in(8) {
            let (a, b) = (self.pattern(ty, By::Nothing), self.pattern(ty, By::Nothing));
            return self.named(ty, by, Some(format!("({a} | {b})")));
        }
        match ty {
            Ty::Tuple(parts) if parts[0] == parts[1] && self.rng.bool() => {
                let (name, test) = (self.named(&parts[0], by, None), self.test(&parts[0]));
                format!("(({name}, {test}) | ({test}, {name}))")
            }
            Ty::Tuple(parts) => {
                format!("({}, {})", self.part(&parts[0], by), self.part(&parts[1], by))
            }
            Ty::Array(element, len) if *len > 1 && self.rng.bool() => {
                let rest = self.named(&Ty::Array(element.clone(), len - 1), by, Some("..".into()));
                format!("[{}, {rest}]", self.part(element, by))
            }
            Ty::Array(element, _) => format!("[.., {}]", self.part(element, by)),
            Ty::Slice(element) => match self.rng.u8(..3) {
                0 => format!("[{}]", self.part(element, by)),
                1 => format!("[{}, .., {}]", self.part(element, by), self.part(element, by)),
                _ => format!(
                    "[{}, {}]",
                    self.part(element, by),
                    self.named(ty, by, Some("..".into()))
                ),
            },
            Ty::Option(_) if self.one_in(5) => "None".into(),
            Ty::Option(inner) => format!("Some({})", self.part(inner, by)),
            Ty::Result(ok, _) if self.rng.bool() => format!("Ok({})", self.part(ok, by)),
            Ty::Result(_, error) => format!("Err({})", self.part(error, by)),
            Ty::Pair(a, b) => {
                format!("Pair {{ b: {}, a: {} }}", self.part(b, by), self.part(a, by))
            }
            Ty::Either(a, b) => match self.rng.u8(..5) {
                0 => "Either::Nil".into(),
                1 => format!("Either::One({})", self.part(a, by)),
                2 => format!("Either::Two {{ b: {}, .. }}", self.part(b, by)),
                _ => format!("(Either::One({0}) | Either::Two {{ a: {0}, .. }})", self.part(a, by)),
            },
            _ => {
                let (test, by) = (self.test(ty), self.pick(&[by, By::Nothing]));
                self.named(ty, by, Some(test))
            }
        }
    }

    fn part(&mut self, ty: &Ty, by: By) -> String {
        if self.one_in(3) { self.pattern(ty, by) } else { self.named(ty, by, None) }
    }

    /// A new variable, if the pattern may have any, with the pattern after its `@`.
    fn named(&mut self, ty: &Ty, by: By, inner: Option<String>) -> String {
        let name = self.name("p");
        match by {
            By::Nothing => return inner.unwrap_or_else(|| "_".into()),
            By::Value => self.declare(name.clone(), ty, Access::Read, Origin::Local),
            By::Reference(access) => {
                self.declare(format!("(*{name})"), ty, access, Origin::Borrowed)
            }
        }
        inner.map_or(name.clone(), |inner| format!("{name} @ {inner}"))
    }

    /// A literal or a range.
    fn test(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Int(_) => {
                let (a, b) = (ty.integer(&mut self.rng), ty.integer(&mut self.rng));
                let (low, high) = (a.min(b), a.max(b));
                match self.rng.u8(..5) {
                    0 => format!("{a}"),
                    1 => format!("({a}..)"),
                    2 => format!("(..={a})"),
                    3 if low < high => format!("{low}..{high}"),
                    _ => format!("{low}..={high}"),
                }
            }
            Ty::Float(_) => self.word("0.0 -0.0 1.0 -1.0..=2.5 0.1..4.0 (..=0.0) (3.0..)").into(),
            Ty::Char => self.word("'a'..='z' '0'..'9' (..='Z') ('é'..) 'a'").into(),
            Ty::Bool => ty.literal(&mut self.rng),
            _ => "_".into(),
        }
    }
}
