//! The integers in a loop's head or a borrow. The host computes with them, so any that may depend
//! on the device's data is fetched by a piece first.

use crate::nest::places::{Place, base_mut, root};
use crate::tokens::{anchor, generated, is_capitalised, last_name, plain_name};
use quote::quote_spanned;
use syn::{Expr, Lit, UnOp};

type Visit<'a> = &'a mut dyn FnMut(&mut Expr);

/// What a head's items are.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Items {
    /// Integers and shared references, which the host can make without reading any element.
    Addresses,
    Others,
}

/// Visits the integers of a head that a launch can share out. Any other head gives `None`.
pub(super) fn in_head(head: &mut Expr, visit: Visit<'_>) -> Option<Items> {
    match head {
        Expr::Paren(paren) => in_head(&mut paren.expr, visit),
        Expr::Range(range) if range.start.is_some() && range.end.is_some() => {
            let is_letter =
                |end: &Expr| matches!(end, Expr::Lit(end) if matches!(end.lit, Lit::Char(_)));
            range.start.as_deref().filter(|start| !is_letter(start))?;
            in_index(head, visit);
            Some(Items::Addresses)
        }
        Expr::Reference(borrow) => {
            in_place(&mut borrow.expr, visit)?;
            Some(if borrow.mutability.is_some() { Items::Others } else { Items::Addresses })
        }
        Expr::MethodCall(call) => {
            let name = call.method.to_string();
            let items = match (name.as_str(), call.args.len()) {
                ("zip", 1) => {
                    let first = in_head(&mut call.receiver, visit)?;
                    let second = match &mut call.args[0] {
                        Expr::Range(range) if range.end.is_none() => {
                            visit(range.start.as_mut()?);
                            Items::Addresses
                        }
                        other if Place::of(other).is_some() => Items::Others,
                        other => in_head(other, visit)?,
                    };
                    return Some(if first > second { first } else { second });
                }
                ("rev" | "enumerate" | "into_iter", 0) | ("step_by" | "skip" | "take", 1) => {
                    in_head(&mut call.receiver, visit)
                }
                ("copied" | "cloned", 0) => {
                    in_head(&mut call.receiver, visit).and(Some(Items::Others))
                }
                ("iter", 0) | ("chunks" | "chunks_exact" | "windows", 1) => {
                    in_place(&mut call.receiver, visit).and(Some(Items::Addresses))
                }
                ("iter_mut", 0) | ("chunks_mut" | "chunks_exact_mut", 1) => {
                    in_place(&mut call.receiver, visit).and(Some(Items::Others))
                }
                _ => None,
            }?;
            call.args.iter_mut().for_each(visit);
            Some(items)
        }
        _ => None,
    }
}

/// Visits the integers of a borrow that reads no element. Anything else gives `None`.
pub(super) fn in_borrow(value: &mut Expr, visit: Visit<'_>) -> Option<()> {
    match value {
        Expr::Reference(borrow) => in_place(&mut borrow.expr, visit),
        Expr::MethodCall(call)
            if ["split_at", "split_at_mut", "as_slice", "as_mut_slice"]
                .iter()
                .any(|name| call.method == name) =>
        {
            in_place(&mut call.receiver, visit)?;
            call.args.iter_mut().for_each(visit);
            Some(())
        }
        _ => None,
    }
}

fn in_place(place: &mut Expr, visit: Visit<'_>) -> Option<()> {
    matches!(root(place), Expr::Path(_)).then_some(())?;
    if let Some(base) = base_mut(place) {
        in_place(base, visit)?;
    }
    if let Expr::Index(index) = place {
        in_index(&mut index.index, visit);
    }
    Some(())
}

fn in_index(index: &mut Expr, visit: Visit<'_>) {
    match index {
        Expr::Range(range) => {
            range.start.iter_mut().chain(&mut range.end).for_each(|end| visit(end))
        }
        _ => visit(index),
    }
}

/// Visits the variables and fields in arithmetic that needs nothing else, and tells whether it is that.
fn operands(value: &mut Expr, visit: Visit<'_>) -> bool {
    if let Some(array) = crate::nest::shapes::measured(value) {
        return is_measurable(array, visit);
    }
    match value {
        Expr::Lit(_) => true,
        Expr::Path(path) if path.qself.is_some() || path.path.segments.len() > 1 => true,
        Expr::Path(path) if is_capitalised(&last_name(&path.path)) => true,
        Expr::Paren(paren) => operands(&mut paren.expr, visit),
        Expr::Cast(cast) => operands(&mut cast.expr, visit),
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
            operands(&mut unary.expr, visit)
        }
        Expr::Binary(binary) => {
            crate::body::operator_name(&binary.op).is_some_and(|(_, assigns)| !assigns)
                && operands(&mut binary.left, visit)
                && operands(&mut binary.right, visit)
        }
        Expr::MethodCall(call) => match (call.method.to_string().as_str(), call.args.len()) {
            ("len", 0) => is_measurable(&mut call.receiver, visit),
            ("min" | "max" | "saturating_sub" | "div_ceil", 1) => {
                operands(&mut call.receiver, visit) && operands(&mut call.args[0], visit)
            }
            _ => false,
        },
        _ => {
            let is_place = Place::of(value).is_some();
            if is_place {
                visit(value);
            }
            is_place
        }
    }
}

/// As [`operands`], for a place whose length or shape is asked.
fn is_measurable(place: &mut Expr, visit: Visit<'_>) -> bool {
    let mut are_plain = true;
    let mut index = |index: &mut Expr| are_plain &= operands(index, visit);
    in_place(place, &mut index).is_some() && are_plain
}

/// Whether the host can compute it.
pub(super) fn is_plain(value: &Expr) -> bool {
    operands(&mut value.clone(), &mut |_| {})
}

/// Whether it is made of literals alone.
pub(super) fn is_literal(value: &Expr) -> bool {
    match value {
        Expr::Lit(_) => true,
        Expr::Paren(paren) => is_literal(&paren.expr),
        Expr::Cast(cast) => is_literal(&cast.expr),
        Expr::Unary(unary) => is_literal(&unary.expr),
        Expr::Repeat(repeat) => is_literal(&repeat.expr),
        Expr::Array(array) => array.elems.iter().all(is_literal),
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_literal),
        _ => false,
    }
}

/// Makes a plain integer take its operands from the device, if they lie in mapped elements.
/// A variable that is an integer by itself does not.
pub(super) fn make_current(value: &mut Expr) {
    if plain_name(value).is_none() {
        operands(value, &mut |operand| {
            let at = generated(anchor(operand));
            *operand = syn::parse2(quote_spanned!(at=> launcher.current(&#operand)))
                .expect("it is a method call");
        });
    }
}
