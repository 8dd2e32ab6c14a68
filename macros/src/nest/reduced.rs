//! Which variables, elements and arrays a `reduction` clause turns out to mean.
//!
//! A macro sees no types. What the body assigns tells: `h[k] += 1` makes `h` an array, and
//! `stats.n += 1` makes a variable of that field of `stats`.

use super::places::{Place, Usage, chain, each_use, root};
use crate::body::spelling;
use crate::clauses::Reduction;
use crate::tokens::{FirstError, member_name, plain_name, refuse, unparenthesised};
use syn::{Expr, ExprLit, Lit};

/// One step of a place expression. Dereferences and parentheses are none.
#[derive(PartialEq)]
enum Step<'e> {
    Root(String),
    Field(String),
    Index(&'e Expr),
}

/// From the variable outwards. There are none if `expr` starts from anything else.
fn steps(expr: &Expr) -> Vec<Step<'_>> {
    let Some(name) = plain_name(root(expr)) else { return Vec::new() };
    let each = chain(expr).filter_map(|step| match step {
        Expr::Field(field) => Some(Step::Field(member_name(&field.member))),
        Expr::Index(index) => Some(Step::Index(unparenthesised(&index.index))),
        _ => None,
    });
    let mut steps: Vec<_> = each.chain([Step::Root(spelling(name))]).collect();
    steps.reverse();
    steps
}

/// The steps that lead from `part` to `whole`, if that starts with it.
fn beyond<'e>(part: &Expr, whole: &'e Expr) -> Option<Vec<Step<'e>>> {
    let (part, mut whole) = (steps(part), steps(whole));
    whole.starts_with(&part).then(|| whole.split_off(part.len()))
}

/// Whether two places have a field or a literal index in which they differ.
pub(crate) fn are_apart(a: &Expr, b: &Expr) -> bool {
    let number = |index: &Expr| match index {
        Expr::Lit(ExprLit { lit: Lit::Int(int), .. }) => int.base10_parse::<u128>().ok(),
        _ => None,
    };
    steps(a).iter().zip(&steps(b)).any(|pair| match pair {
        (Step::Index(a), Step::Index(b)) => number(a).zip(number(b)).is_some_and(|(a, b)| a != b),
        // A user's `Deref` may lead from one to the other.
        (Step::Index(_), _) | (_, Step::Index(_)) => false,
        (a, b) => a != b,
    })
}

impl Reduction {
    /// The indices by which `expr` is one of the numbers that this reduces.
    pub(crate) fn indices_in<'e>(&self, expr: &'e Expr) -> Option<Vec<&'e Expr>> {
        let steps = beyond(&self.value, expr).filter(|steps| steps.len() == self.depth)?;
        let index = |step| match step {
            Step::Index(Expr::Range(_)) | Step::Root(_) | Step::Field(_) => None,
            Step::Index(index) => Some(index),
        };
        steps.into_iter().map(index).collect()
    }

    /// Whether `expr` is the array that this reduces.
    pub(super) fn is_array(&self, expr: &Expr) -> bool {
        self.depth > 0 && beyond(&self.value, expr).is_some_and(|steps| steps.is_empty())
    }

    /// Whether a use of the place `expr` is plainly one of what this reduces.
    pub(crate) fn is_used_by(&self, expr: &Expr) -> bool {
        let place = chain(expr).find_map(Place::of);
        place.is_some_and(|place| self.place.contains(&place)) && !are_apart(&self.value, expr)
    }

    /// As `is_used_by`, unless it only measures what this is an element of.
    pub(crate) fn is_misused_by(&self, expr: &Expr, usage: Usage) -> bool {
        self.is_used_by(expr)
            && !(usage == Usage::Measure && steps(expr).len() < steps(&self.value).len())
    }

    /// Whether this is one number, and `other` may be a field of it, as `z.re` is of a complex `z`.
    fn has_field(&self, other: &Self) -> bool {
        self.is_updated
            && other.is_updated
            && self.depth == 0
            && !are_apart(&self.value, &other.value)
            && matches!(steps(&other.value).get(steps(&self.value).len()), Some(Step::Field(_)))
    }

    /// What an assignment to `target` makes of the clause, if it is to a part of that.
    fn as_assigned(&self, target: &Expr) -> Option<syn::Result<Self>> {
        let rest = beyond(&self.value, target)?;
        let fields = rest.iter().map_while(|step| match step {
            Step::Field(name) => Some(format!(".{name}")),
            _ => None,
        });
        let fields: Vec<_> = fields.collect();
        let (name, indices) = (self.name.clone() + &fields.concat(), &rest[fields.len()..]);
        if indices.iter().any(|step| matches!(step, Step::Field(_))) {
            let what = format!("the elements of `{name}` must be numbers, or arrays of them");
            let help = "give each field an array of its own, or update it under `#[acc(atomic)]`";
            return Some(Err(refuse(target, what, help)));
        }
        let length = steps(target).len() - indices.len();
        let value = chain(target).find(|part| steps(part).len() == length)?.clone();
        let place = chain(&value).find_map(Place::of)?;
        Some(Ok(Self {
            value,
            place,
            name,
            depth: indices.len(),
            is_updated: true,
            ..self.clone()
        }))
    }
}

/// What `code` reduces into under these clauses, spelt as it spells them: first the numbers, then the
/// arrays, and then what it never updates.
pub(crate) fn resolve(code: &mut Expr, clauses: &[Reduction]) -> syn::Result<Vec<Reduction>> {
    let (mut all, mut error) = (Vec::<Reduction>::new(), FirstError::default());
    for clause in clauses {
        let (first, mut index_places) = (all.len(), Vec::new());
        for step in chain(&clause.value) {
            if let Expr::Index(index) = step {
                each_use(&mut index.index.clone(), &mut |used, _| index_places.push(used.clone()));
            }
        }
        each_use(code, &mut |used, usage| {
            if matches!(usage, Usage::Assign | Usage::BorrowMut | Usage::Method)
                && index_places.iter().any(|place| !are_apart(place, used))
            {
                let what = format!("this may change which element `{}` is", clause.name);
                error.note(refuse(&used, what, "compute the index with `let` before the loop"));
            }
            match clause.as_assigned(used).filter(|_| usage == Usage::Assign) {
                Some(Ok(found)) if all[first..].iter().all(|known| known.name != found.name) => {
                    all.push(found)
                }
                Some(Err(mistake)) => error.note(mistake),
                _ => {}
            }
        });
        if all.len() == first {
            all.push(Reduction { is_updated: false, ..clause.clone() });
        }
    }
    for (whole, part) in all.iter().flat_map(|whole| all.iter().map(move |part| (whole, part))) {
        if whole.has_field(part) {
            let what = format!("the loop reduces into both `{}` and its field", whole.name);
            error.note(refuse(&part.value, what, "update only the whole, or only its fields"));
        }
    }
    all.sort_by_key(|reduction| (!reduction.is_updated, reduction.depth > 0));
    error.finish().map(|()| all)
}

pub(crate) fn misuse(reduction: &Reduction, expr: &Expr, usage: Usage) -> syn::Error {
    let (name, op) = (&reduction.name, &reduction.op);
    // `a.iter_mut()` is more likely than such a method of a number.
    let depth = reduction.depth.max(usize::from(usage == Usage::Method && !reduction.is_updated));
    let indices = ["[i]", "[j]", "[k]"].into_iter().cycle().take(depth);
    let number = name.clone() + &indices.collect::<String>();
    let update = match op.as_str() {
        "max" | "min" => format!("{number} = {number}.{op}(x)"),
        "&&" | "||" => format!("{number} = {number} {op} x"),
        _ => format!("{number} {op}= x"),
    };
    let what =
        format!("`{name}` is a reduction variable, so the loop may use it only in its own update");
    refuse(
        expr,
        what,
        format!("under `reduction({op}: ..)` write `{update}`, and read `{name}` after the loop"),
    )
}
