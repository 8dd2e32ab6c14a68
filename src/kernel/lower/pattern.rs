//! Patterns: tests that leave a block when they fail, and bindings.

use super::{Exit, Kind, Lowered, Lowering, Node, Place, Stop};
use crate::kernel::ir::{Binary, Compare, Operand};
use crate::kernel::syntax::{Binding, Bound, Expr, Local, Pat};

impl Pat {
    /// Whether it is a plain variable, which a value can simply move into.
    pub(super) fn takes_whole(&self) -> bool {
        matches!(self, Self::Bind(_, Binding::Plain | Binding::Mut, None))
    }

    pub(super) fn borrows_mutably(&self) -> bool {
        matches!(self, Self::Bind(_, Binding::RefMut, _))
            || self.parts().into_iter().any(Self::borrows_mutably)
    }

    fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Wild | Self::Unit(_) | Self::Equal(_) | Self::Range(..) => Vec::new(),
            Self::Bind(.., inner) => inner.as_deref().into_iter().collect(),
            Self::Ref(inner) => vec![inner],
            Self::Tuple(_, before, after) => before.iter().chain(after).collect(),
            Self::Struct(_, fields) => fields.iter().map(|(_, field)| field).collect(),
            Self::Slice(before, rest, after) => {
                before.iter().chain(rest.as_deref()).chain(after).collect()
            }
            Self::Or(alternatives) => alternatives.iter().collect(),
        }
    }

    fn parts_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Wild | Self::Unit(_) | Self::Equal(_) | Self::Range(..) => Vec::new(),
            Self::Bind(.., inner) => inner.as_deref_mut().into_iter().collect(),
            Self::Ref(inner) => vec![inner],
            Self::Tuple(_, before, after) => before.iter_mut().chain(after).collect(),
            Self::Struct(_, fields) => fields.iter_mut().map(|(_, field)| field).collect(),
            Self::Slice(before, rest, after) => {
                before.iter_mut().chain(rest.as_deref_mut()).chain(after).collect()
            }
            Self::Or(alternatives) => alternatives.iter_mut().collect(),
        }
    }

    fn locals(&self) -> Vec<Local> {
        let mut locals: Vec<_> = self.parts().into_iter().flat_map(Self::locals).collect();
        if let Self::Bind(local, ..) = self {
            locals.push(*local);
        }
        locals.sort_unstable();
        locals.dedup();
        locals
    }

    /// The pattern multiplied out, in Rust's order, until no `|` in it binds a variable.
    fn alternatives(&self) -> Vec<Self> {
        match self {
            _ if self.locals().is_empty() => vec![self.clone()],
            Self::Or(alternatives) => alternatives.iter().flat_map(Self::alternatives).collect(),
            _ => self.parts().into_iter().enumerate().fold(
                vec![self.clone()],
                |wholes, (position, part)| {
                    let choices = part.alternatives();
                    let choose = |whole: &Self, choice: &Self| {
                        let mut whole = whole.clone();
                        *whole.parts_mut()[position] = choice.clone();
                        whole
                    };
                    wholes
                        .iter()
                        .flat_map(|whole| choices.iter().map(|choice| choose(whole, choice)))
                        .collect()
                },
            ),
        }
    }
}

impl Lowering {
    /// Matches a value against a pattern that cannot fail.
    pub(super) fn bind(&mut self, pattern: &Pat, value: Node) -> Lowered<()> {
        if let Pat::Bind(local, binding @ (Binding::Plain | Binding::Mut), None) = pattern {
            let node = if *binding == Binding::Mut { self.own(value)? } else { value };
            self.frame.locals[*local] = Some(node);
            return Ok(());
        }
        let place = Place::of(&if pattern.borrows_mutably() { self.own(value)? } else { value });
        self.attempt(
            |cx, failed| cx.test(pattern, &place, failed).map(|()| Node::unit()),
            |_| Err(Stop::Diverged),
        )
        .map(drop)
    }

    /// Goes on, with the pattern's variables bound, only if `place` matches.
    pub(super) fn test(&mut self, pattern: &Pat, place: &Place, failed: &Exit) -> Lowered<()> {
        self.test_guarded(pattern, None, place, failed)
    }

    /// As `test`, and the guard must hold too. It is tried with each way in which the pattern matches.
    pub(super) fn test_guarded(
        &mut self,
        pattern: &Pat,
        guard: Option<&'static Expr>,
        place: &Place,
        failed: &Exit,
    ) -> Lowered<()> {
        let attempt = |cx: &mut Self, pattern: &Pat, failed: &Exit| {
            cx.test_part(pattern, place, false, failed)?;
            guard.map_or(Ok(()), |guard| cx.require(guard, failed))
        };
        let alternatives = pattern.alternatives();
        if let [only] = &alternatives[..] {
            return attempt(self, only, failed);
        }
        let locals = pattern.locals();
        let bound = self.any_of(&alternatives, failed, &mut |cx, alternative, next| {
            attempt(cx, alternative, next)?;
            Ok(Node::tuple(
                locals.iter().filter_map(|&local| cx.frame.locals[local].clone()).collect(),
            ))
        })?;
        for (&local, value) in locals.iter().zip(&bound.as_record().ok_or(Stop::Diverged)?.fields) {
            self.frame.locals[local] = Some(value.clone());
        }
        Ok(())
    }

    fn any_of(
        &mut self,
        alternatives: &[Pat],
        failed: &Exit,
        test: &mut dyn FnMut(&mut Self, &Pat, &Exit) -> Lowered,
    ) -> Lowered {
        self.leavable(|cx, matched| {
            for alternative in alternatives {
                cx.leavable(|cx, next| {
                    let value = test(cx, alternative, next)?;
                    Err(cx.leave(matched, value))
                })?;
            }
            Err(cx.leave(failed, Node::unit()))
        })
    }

    /// `by_ref` is Rust's default binding mode: whether a reference has been passed silently.
    fn test_part(
        &mut self,
        pattern: &Pat,
        place: &Place,
        by_ref: bool,
        failed: &Exit,
    ) -> Lowered<()> {
        match pattern {
            Pat::Wild => return Ok(()),
            Pat::Bind(local, binding, inner) => {
                if let Some(inner) = inner {
                    self.test_part(inner, place, by_ref, failed)?;
                }
                let value = match binding {
                    Binding::RefMut => self.borrow(place, true)?,
                    Binding::Ref => self.refer(place)?,
                    Binding::Plain if by_ref => self.refer(place)?,
                    Binding::Plain => self.load(place)?,
                    Binding::Mut => self.load(place).and_then(|value| self.own(value))?,
                };
                self.frame.locals[*local] = Some(value);
                return Ok(());
            }
            Pat::Ref(inner) => {
                return self
                    .deref(place)
                    .and_then(|place| self.test_part(inner, &place, false, failed));
            }
            Pat::Or(alternatives) => {
                let mut test = |cx: &mut Self, pattern: &Pat, next: &Exit| {
                    cx.test_part(pattern, place, by_ref, next).map(|()| Node::unit())
                };
                return self.any_of(alternatives, failed, &mut test).map(drop);
            }
            _ => {}
        }
        let by_ref = by_ref || place.sample().is_reference();
        let place = self.base(place)?;
        let parts = match pattern {
            Pat::Equal(bound) => return self.test_bound(Compare::Eq, bound, &place, failed),
            Pat::Range(start, end, inclusive) => {
                start
                    .iter()
                    .try_for_each(|start| self.test_bound(Compare::Ge, start, &place, failed))?;
                let below = if *inclusive { Compare::Le } else { Compare::Lt };
                return end.iter().try_for_each(|end| self.test_bound(below, end, &place, failed));
            }
            Pat::Unit(name) => return self.test_unit(name, &place, failed),
            Pat::Slice(before, rest, after) => {
                self.slice_parts(before, rest.as_deref(), after, &place, failed)?
            }
            _ => self.field_parts(pattern, &place, failed)?,
        };
        parts
            .into_iter()
            .try_for_each(|(pattern, place)| self.test_part(pattern, &place, by_ref, failed))
    }

    fn test_bound(
        &mut self,
        op: Compare,
        bound: &Bound,
        place: &Place,
        failed: &Exit,
    ) -> Lowered<()> {
        let other = match bound {
            Bound::Item(slot) => self.item(*slot, None, false)?,
            Bound::Literal(text) => {
                let ty = self
                    .leaf_type(place.sample().formed()?)
                    .ok_or_else(|| self.unexpected("a number", place.sample()))?;
                Place::of(&Node::constant(self.literal(text, ty)?))
            }
        };
        let holds = if op == Compare::Eq {
            self.equal(place, &other, true)?
        } else {
            let (a, b) = (self.load_scalar(place)?, self.load_scalar(&other)?);
            self.compare(op, a, b)
        };
        self.leave_unless(holds, failed)
    }

    fn test_unit(&mut self, name: &str, place: &Place, failed: &Exit) -> Lowered<()> {
        let variants = place.sample().formed()?.adt().map(|adt| (adt.is_enum, &adt.variants[..]));
        match variants.and_then(|(is_enum, all)| {
            Some((is_enum, all.iter().position(|v| v.name == name && v.fields.is_empty())?))
        }) {
            Some((true, tag)) => self
                .is_variant(place, tag as u32)
                .and_then(|holds| self.leave_unless(holds, failed)),
            Some((false, _)) => Ok(()),
            None => Err(self.not_a_variant(name, &place.sample().describe())),
        }
    }

    /// Tests the variant, and pairs the patterns of a tuple, struct or variant with its fields.
    fn field_parts<'p>(
        &mut self,
        pattern: &'p Pat,
        place: &Place,
        failed: &Exit,
    ) -> Lowered<Vec<(&'p Pat, Place)>> {
        let sample = place.sample().formed()?.clone();
        let (mut tag, mut names) = (None, Vec::new());
        if let (Some(adt), Pat::Tuple(Some(name), ..) | Pat::Struct(name, _)) =
            (sample.adt(), pattern)
        {
            let variant = self.variant_named(adt, name)?;
            names.extend(adt.variants[variant].fields.iter().map(|field| field.name));
            tag = adt.is_enum.then_some(variant as u32);
        } else if let Some(record) = sample.as_record() {
            names = if matches!(record.kind, Kind::Std("Range")) {
                vec!["start", "end"]
            } else {
                vec![""; record.fields.len()]
            };
        }
        if let Some(tag) = tag {
            let holds = self.is_variant(place, tag)?;
            self.leave_unless(holds, failed)?;
        }
        let positions: Option<Vec<_>> = match pattern {
            Pat::Tuple(_, before, after) if before.len() + after.len() <= names.len() => {
                Some((0..).zip(before).chain((names.len() - after.len()..).zip(after)).collect())
            }
            Pat::Struct(_, fields) => fields
                .iter()
                .map(|(name, field)| Some((names.iter().position(|n| n == name)?, field)))
                .collect(),
            _ => None,
        };
        let positions = positions
            .ok_or_else(|| self.unexpected("a value with the pattern's fields", &sample))?;
        let used = positions.into_iter().filter(|(_, pattern)| !matches!(pattern, Pat::Wild));
        used.map(|(position, pattern)| {
            let field = match tag {
                Some(tag) => self.payload(place, tag, position)?,
                None => self.field(place, position)?,
            };
            Ok((pattern, field))
        })
        .collect()
    }

    /// Tests the length, and pairs the patterns of a slice with its elements.
    fn slice_parts<'p>(
        &mut self,
        before: &'p [Pat],
        rest: Option<&'p Pat>,
        after: &'p [Pat],
        place: &Place,
        failed: &Exit,
    ) -> Lowered<Vec<(&'p Pat, Place)>> {
        let (len, named) = (self.len(place)?, Operand::from(before.len() + after.len()));
        let fits = self.compare(if rest.is_some() { Compare::Ge } else { Compare::Eq }, len, named);
        self.leave_unless(fits, failed)?;
        let mut parts = Vec::new();
        for (position, pattern) in before.iter().enumerate() {
            parts.push((pattern, self.element(place, position.into())?));
        }
        if let Some(rest) = rest {
            let count = self.binary(Binary::Sub, len, named);
            parts.push((rest, self.subslice(place, before.len().into(), count)?));
        }
        for (position, pattern) in after.iter().enumerate() {
            let index = self.binary(Binary::Sub, len, (after.len() - position).into());
            parts.push((pattern, self.element(place, index)?));
        }
        Ok(parts)
    }
}
