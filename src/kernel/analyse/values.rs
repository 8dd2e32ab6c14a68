//! Integer values as affine forms, and the symbols that stand for what is not affine.
//!
//! The form of a value of `w` bits is only congruent to it modulo `2^w`, which wrapping addition,
//! multiplication and truncation all preserve. Whatever needs the number itself asks for
//! [`Values::exact`]. A `bool` is 0 or 1, and its form is always exact.

use super::affine::{Affine, Symbol};
use super::facts::Facts;
use super::interval::Interval;
use crate::kernel::ir::{ArrayId, Binary};
use crate::kernel::scalar::{Scalar, Value};
use std::collections::HashMap;
use std::rc::Rc;

/// A longer sum becomes one symbol, so that no step costs more in a long kernel.
const MAX_TERMS: usize = 12;

/// The symbols of one proof, with what they stand for and what is known about them.
#[derive(Default)]
pub(super) struct Values {
    pub(super) facts: Facts,
    meanings: Vec<Meaning>,
    defined: HashMap<Rc<Definition>, Symbol>,
    /// The symbols of [`Function::Equal`], oldest first.
    equalities: Vec<Symbol>,
}

struct Meaning {
    definition: Option<Rc<Definition>>,
    /// The newest symbol without a definition that it depends on, which may be itself.
    source: Option<Symbol>,
}

/// A function of other symbols. It holds everywhere, even on paths that never compute it, so
/// whatever depends on the path goes in the facts.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Definition {
    pub(super) function: Function,
    /// The type of the operands.
    pub(super) ty: Scalar,
    pub(super) operands: Vec<Affine>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Function {
    /// The value of the type that is congruent to the operand.
    Wrapped,
    Less,
    Equal,
    Fits(Binary),
    /// The second operand, wrapped, if the first is 1, and else the third.
    Choice,
    /// Of exact operands, and not wrapped.
    Product,
    /// Of exact operands.
    Binary(Binary),
    /// An element of an array that nothing stores to.
    Load(ArrayId),
    Len {
        sequence: usize,
        axis: usize,
    },
}

impl Values {
    /// A symbol of which nothing is known but its range.
    pub(super) fn unknown(&mut self, range: Interval) -> Symbol {
        let symbol = self.facts.symbol(range);
        self.meanings.push(Meaning { definition: None, source: Some(symbol) });
        symbol
    }

    pub(super) fn any(&mut self, ty: Scalar) -> Affine {
        self.unknown(Interval::of(ty)).into()
    }

    /// The one symbol for `function` of `operands`.
    pub(super) fn apply(
        &mut self,
        function: Function,
        ty: Scalar,
        operands: Vec<Affine>,
    ) -> Affine {
        let definition = Rc::new(Definition { function, ty, operands });
        let symbol = self.defined.entry(definition).or_insert_with_key(|definition| {
            let symbols = definition.operands.iter().flat_map(Affine::symbols);
            let source = symbols.filter_map(|symbol| self.meanings[symbol.index()].source).max();
            self.meanings.push(Meaning { definition: Some(definition.clone()), source });
            let symbol = self.facts.symbol(match function {
                Function::Less | Function::Equal | Function::Fits(_) => Interval::of(Scalar::Bool),
                Function::Product => Interval::ALL,
                _ => Interval::of(ty),
            });
            self.equalities.extend((function == Function::Equal).then_some(symbol));
            symbol
        });
        (*symbol).into()
    }

    pub(super) fn definition(&self, symbol: Symbol) -> Option<Rc<Definition>> {
        self.meanings[symbol.index()].definition.clone()
    }

    /// Forms that a recent `!=` shows not to be zero here, where no range can say so.
    pub(super) fn nonzero(&self) -> impl Iterator<Item = Affine> {
        let recent = self.equalities.iter().rev().take(32);
        recent.filter(|&&symbol| self.facts.range(symbol) == Interval::ZERO).filter_map(|&symbol| {
            let [a, b] = &self.definition(symbol)?.operands[..] else { return None };
            a.combine(1, b, -1).filter(|form| self.facts.rough(form).contains(0))
        })
    }

    /// Whether its value follows from the symbols that are older than `since`.
    pub(super) fn is_fixed_before(&self, symbol: Symbol, since: Symbol) -> bool {
        self.meanings[symbol.index()].source.is_none_or(|source| source < since)
    }

    /// Records what follows from how a value was computed. That can contradict the facts only in
    /// code that is never reached, where it does no harm to go on.
    pub(super) fn note(&mut self, form: &Affine, range: Interval) {
        let _ = self.facts.add(form, range);
    }

    /// Notes the range of `a - b`.
    pub(super) fn note_difference(&mut self, a: &Affine, b: &Affine, range: Interval) {
        let difference = self.sub(a, b);
        self.note(&difference, range);
    }

    /// `a + factor * b`, not wrapped.
    pub(super) fn add_scaled(&mut self, a: &Affine, factor: i128, b: &Affine) -> Affine {
        a.combine(1, b, factor).unwrap_or_else(|| self.unknown(Interval::ALL).into())
    }

    pub(super) fn add(&mut self, a: &Affine, b: &Affine) -> Affine {
        self.add_scaled(a, 1, b)
    }

    pub(super) fn sub(&mut self, a: &Affine, b: &Affine) -> Affine {
        self.add_scaled(a, -1, b)
    }

    /// A form that equals the value of type `ty` to which `form` is congruent.
    pub(super) fn exact(&mut self, form: &Affine, ty: Scalar) -> Affine {
        self.unwrapped(form, ty)
            .unwrap_or_else(|| self.apply(Function::Wrapped, ty, vec![nearest_zero(form, ty)]))
    }

    /// As `exact`, if that needs no new symbol.
    pub(super) fn unwrapped(&self, form: &Affine, ty: Scalar) -> Option<Affine> {
        if self.facts.rough(form).fits(ty) {
            return Some(form.clone());
        }
        if ty.bits() == 128 {
            let is_value = matches!(form.terms[..], [(symbol, 1)]
                if form.constant == 0 && self.is_wrapped(symbol, ty));
            return (is_value || self.facts.bounds(form).fits(ty)).then(|| form.clone());
        }
        // A step of `-1` arrives as `!0`, and one of 200 in an `i8` as -56.
        let signed = nearest_zero(form, ty);
        self.shifted_to_fit(&signed, ty).or_else(|| {
            let modulus = 1 << ty.bits();
            let is_large = |factor: i128| factor < 0 && factor.abs() >= modulus / 64;
            if !signed.terms.iter().any(|term| is_large(term.1)) {
                return None;
            }
            self.shifted_to_fit(&signed.map(|c| if is_large(c) { c + modulus } else { c }), ty)
        })
    }

    fn is_wrapped(&self, symbol: Symbol, ty: Scalar) -> bool {
        let definition = self.meanings[symbol.index()].definition.as_deref();
        definition.is_some_and(|d| d.function == Function::Wrapped && d.ty == ty)
    }

    /// Adds the one multiple of the modulus that brings all of `form` into `ty`, if there is one.
    fn shifted_to_fit(&self, form: &Affine, ty: Scalar) -> Option<Affine> {
        let bounds = self.facts.bounds_until(form, Interval::of(ty));
        let lo = bounds.lower()?;
        let shift = Value::int(ty, lo).as_i128().checked_sub(lo)?;
        let fits = (bounds + Interval::point(shift)).fits(ty);
        fits.then(|| form.combine(1, &shift.into(), 1))?
    }

    /// Bounds the value of type `ty` to which `form` is congruent.
    pub(super) fn range_of(&self, form: &Affine, ty: Scalar) -> Interval {
        self.unwrapped(form, ty).map_or(Interval::of(ty), |form| self.facts.bounds(&form))
    }

    /// The form to go on computing with. If a guard has bounded the wrapped value and not the form,
    /// arithmetic on the form would lose that.
    pub(super) fn preferred(&self, form: &Affine, ty: Scalar) -> Affine {
        if !self.facts.rough(form).fits(ty) {
            let operands = vec![nearest_zero(form, ty)];
            let wrapped = Definition { function: Function::Wrapped, ty, operands };
            if let Some(&symbol) = self.defined.get(&wrapped)
                && self.facts.range(symbol) != Interval::of(ty)
            {
                return self.unwrapped(form, ty).unwrap_or(symbol.into());
            }
        }
        form.clone()
    }

    /// A congruent form that is short and has small numbers.
    pub(super) fn tidy(&mut self, form: Affine, ty: Scalar) -> Affine {
        if form.terms.len() > MAX_TERMS {
            let range = self.range_of(&form, ty);
            self.unknown(range).into()
        } else if self.facts.rough(&form).fits(ty) {
            form
        } else {
            nearest_zero(&form, ty)
        }
    }
}

/// The congruent form whose numbers are nearest to zero.
fn nearest_zero(form: &Affine, ty: Scalar) -> Affine {
    let spare = 128 - ty.bits();
    form.map(|number| number << spare >> spare)
}
