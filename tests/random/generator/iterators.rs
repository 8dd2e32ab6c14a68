//! Short iterator chains, in `for` loops and in front of consumers.

use super::Generator;
use super::Typing::Own;
use super::scope::{Access, Origin};
use super::types::{Ty, USIZE};

impl Generator {
    /// A range of a few integers, which is sometimes at the end of its type.
    fn short_range(&mut self) -> (String, Ty) {
        let ty = self.integer();
        let (count, dots) = (format!("({} & 3)", self.any_as(&ty)), self.word(".. ..="));
        let range = match self.rng.u8(..4) {
            0 => format!("({ty}::MAX - {count}{dots}{ty}::MAX)"),
            1 => format!("({ty}::MIN{dots}{ty}::MIN + {count})"),
            2 => format!("({count}{dots}4)"),
            _ => format!("(0{dots}{count})"),
        };
        (range, ty)
    }

    /// An iterator that knows no closure, and its items' type. What it borrows is lent.
    fn source(&mut self) -> (String, Ty) {
        let (source, ty) = match self.place(Access::Read, |ty| ty.element().is_some()) {
            Some(place) if self.rng.bool() => {
                self.lend(place.root, Access::Read);
                let element = place.ty.element().expect("it was chosen so");
                (format!("{}.iter().copied()", place.text), element.clone())
            }
            _ => self.short_range(),
        };
        (if self.one_in(4) { source + ".rev()" } else { source }, ty)
    }

    /// A source and some adaptors.
    fn iterator(&mut self, closures: bool) -> (String, Ty) {
        let (mut chain, mut item) = self.source();
        for _ in 0..self.rng.u8(..3) {
            chain += &match self.rng.u8(..if closures { 9 } else { 5 }) {
                0 => format!(".skip({})", self.below(3)),
                1 => format!(".take({})", self.below(4)),
                2 => format!(".step_by(1 + {})", self.below(3)),
                3 => {
                    item = Ty::Tuple(vec![USIZE, item]);
                    ".enumerate()".into()
                }
                4 => {
                    let (other, second) = self.source();
                    item = Ty::Tuple(vec![item, second]);
                    format!(".zip({other})")
                }
                5 | 6 => {
                    let test = self.lambda(&[&item], &Ty::Bool).replacen('|', "|&", 1);
                    format!(".{}({test})", self.word("filter filter take_while skip_while"))
                }
                _ => {
                    let from = std::mem::replace(&mut item, self.number());
                    format!(".map({})", self.lambda(&[&from], &item))
                }
            };
        }
        (chain, item)
    }

    /// What follows `for`. Its variable joins the scope.
    pub(super) fn loop_head(&mut self) -> String {
        let name = self.name("k");
        if self.one_in(4)
            && let Some(place) = self.place(Access::Write, |ty| ty.element().is_some())
        {
            let element = place.ty.element().expect("it was chosen so");
            self.lend(place.root, Access::Write);
            self.declare(format!("(*{name})"), element, Access::Write, Origin::Borrowed);
            return format!("{name} in {}.iter_mut()", place.text);
        }
        let (items, ty) = if self.rng.bool() { self.short_range() } else { self.iterator(false) };
        self.declare(name.clone(), &ty, Access::Read, Origin::Local);
        format!("{name} in {items}")
    }

    /// A chain that ends in a value.
    pub(super) fn consumer(&mut self, ty: &Ty) -> Option<String> {
        Some(self.frozen(|this| {
            let (chain, item) = this.iterator(true);
            let end = match ty {
                Ty::Bool => format!("{}({})", this.word("any all"), this.lambda(&[&item], ty)),
                Ty::Int(_) if this.one_in(4) => return format!("({chain}.count() as {ty})"),
                Ty::Int(_) if this.one_in(4) => {
                    let test = this.lambda(&[&item], &Ty::Bool);
                    return format!("({chain}.position({test}).unwrap_or(9) as {ty})");
                }
                Ty::Option(inner) if matches!(**inner, Ty::Int(_)) => {
                    format!("map({}).{}()", this.lambda(&[&item], inner), this.word("min max last"))
                }
                _ if ty.is_number() && this.rng.bool() => {
                    format!(
                        "map({}).{}::<{ty}>()",
                        this.lambda(&[&item], ty),
                        this.word("sum product")
                    )
                }
                _ => format!("fold({}, {})", this.operand(ty, Own), this.lambda(&[ty, &item], ty)),
            };
            format!("{chain}.{end}")
        }))
    }
}
