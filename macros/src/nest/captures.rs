//! The places outside a loop that its body uses, found as a closure's captures are.

use super::places::{Place, Usage, base_mut, chain, each_use, is_indexed};
use super::private::{self, Privacy};
use super::reduced::misuse;
use crate::body::{Body, Names};
use crate::clauses::Reduction;
use crate::json::{Json, object};
use crate::tokens::{
    FirstError, anchor, generated, is_capitalised, number_of, numbered, refuse, variable,
};
use syn::Expr;
use syn::visit::Visit;

pub(crate) struct Capture {
    pub(super) place: Place,
    /// As the user wrote it.
    pub(super) value: Expr,
    /// Whether the body plainly writes it.
    pub(super) written: bool,
    /// Whether the body may write its elements, so that the host must index it through raw pointers.
    pub(super) raw: bool,
    /// Whether the body may need it mutably, so that a shared reference to it will not do.
    pub(super) passed: bool,
    /// Whether the body indexes it, or a field of it.
    pub(super) indexed: bool,
    /// Whether the body may assign scalars that it leads to, by passing it on.
    pub(super) assignable: bool,
    /// Whether it may do so by a method of the capture itself, which may take `&mut self`.
    pub(super) called: bool,
    pub(super) privacy: Option<Privacy>,
    /// Paths to fields of it that are private.
    pub(super) private_fields: Vec<Vec<String>>,
    /// Paths to fields of it that a collapsed head reads. Lowering checks that they do not change.
    pub(super) fixed_fields: Vec<Vec<String>>,
}

impl Capture {
    /// What one use of a place needs, if the place is outside the body.
    pub(super) fn of(expr: &Expr, usage: Usage, names: &Names) -> Option<Self> {
        let ((part, place), indexed) = (outer_part(expr, names)?, is_indexed(expr));
        let written = matches!(usage, Usage::Assign | Usage::BorrowMut);
        let raw = written || indexed && usage == Usage::Method;
        Some(Self {
            place,
            value: part.clone(),
            written,
            raw,
            passed: raw || !indexed && matches!(usage, Usage::Pass | Usage::Method),
            indexed,
            assignable: false,
            called: false,
            privacy: None,
            private_fields: Vec::new(),
            fixed_fields: Vec::new(),
        })
    }

    /// Adds it to `captures`, where a place that contains others stands for them all.
    pub(super) fn join(mut self, captures: &mut Vec<Self>) {
        let others: Vec<_> =
            captures.extract_if(.., |other| other.place.overlaps(&self.place)).collect();
        for other in others {
            (self.written, self.raw) = (self.written || other.written, self.raw || other.raw);
            self.passed |= other.passed;
            self.indexed |= other.indexed;
            if other.place.contains(&self.place) {
                (self.place, self.value) = (other.place, other.value);
            }
        }
        captures.push(self);
    }

    /// Whether each host thread has its own copy of it.
    pub(super) fn is_copied(&self) -> bool {
        self.privacy.is_some_and(|privacy| privacy.copied)
    }

    /// The way from it to one of its fields.
    pub(super) fn path_to(&self, field: &Place) -> Option<Vec<String>> {
        let is_inside = self.place.contains(field) && !field.contains(&self.place);
        is_inside.then(|| field.fields[self.place.fields.len()..].to_vec())
    }

    /// Whether it may be a constant or a static, which only rustc knows.
    pub(super) fn may_be_item(&self) -> bool {
        !self.written && is_capitalised(&self.place.root.to_string())
    }

    /// Whether the host's copy of the body reaches it through a raw pointer.
    pub(super) fn is_pointer(&self) -> bool {
        self.passed && !self.may_be_item()
    }

    pub(super) fn syntax(&self, reductions: &[Reduction]) -> Json {
        let reduced: Vec<_> =
            reductions.iter().filter_map(|each| self.path_to(&each.place)).collect();
        object(&[
            ("name", &self.place.to_string()),
            ("raw", &(self.raw && !self.may_be_item())),
            ("reduced", &reduced),
            ("private", &self.private_fields),
            ("fixed", &self.fixed_fields),
        ])
    }
}

/// The longest part of a place expression that is a variable outside the body, or fields of one.
fn outer_part<'e>(expr: &'e Expr, names: &Names) -> Option<(&'e Expr, Place)> {
    let mut parts = chain(expr).filter(|part| matches!(part, Expr::Field(_) | Expr::Path(_)));
    let (part, place) = parts.find_map(|part| Some((part, Place::of(part)?)))?;
    let root = &place.root;
    let is_inner = names.local(root).is_some()
        || names.is_inner_item(root)
        || root == "None"
        || root.to_string().starts_with("__acc_");
    (!is_inner).then_some((part, place))
}

/// Finds the captures, and replaces each in the body with the variable `capture` of its number.
pub(super) fn extract(
    body: &mut Body,
    reductions: &[Reduction],
    may_assign: bool,
) -> syn::Result<Vec<Capture>> {
    let (mut captures, hidden) = private::extract(body);
    let (mut shared, mut error) = (Vec::new(), FirstError::default());
    let Body { code, names, .. } = body;
    each_use(code, &mut |expr, usage| {
        let Some(capture) = Capture::of(expr, usage, names) else { return };
        let Capture { place, indexed, .. } = &capture;
        if let Some(reduction) =
            reductions.iter().find(|reduction| reduction.is_misused_by(expr, usage))
        {
            error.note(misuse(reduction, expr, usage));
        } else if usage == Usage::Assign && !indexed && !may_assign {
            let help = format!(
                "add `reduction(+: {place})` or `private({place})`, or declare it inside the loop"
            );
            error.note(refuse(
                &expr,
                format!("every iteration of this parallel loop would assign `{place}`"),
                help,
            ));
        }
        capture.join(&mut shared);
    });
    error.finish()?;

    replace(code, names, &shared, captures.len());
    captures.append(&mut shared);
    for capture in &mut captures {
        capture.private_fields = hidden.iter().filter_map(|field| capture.path_to(field)).collect();
    }
    if may_assign {
        captures.iter_mut().for_each(|capture| capture.assignable = capture.is_pointer());
        super::receivers::mark_called(code, &mut captures);
    }
    let mut moves =
        Moves { captures: &captures, reductions, inside: false, error: FirstError::default() };
    moves.visit_expr(code);
    moves.error.finish()?;
    Ok(captures)
}

/// Replaces each use of `captures`, which are numbered from `first`.
pub(super) fn replace(code: &mut Expr, names: &Names, captures: &[Capture], first: usize) {
    each_use(code, &mut |expr, _| {
        let Some((_, place)) = outer_part(expr, names) else { return };
        let Some(number) = captures.iter().position(|capture| capture.place.contains(&place))
        else {
            return;
        };
        let mut part = expr;
        while !(matches!(part, Expr::Field(_) | Expr::Path(_)) && captures[number].place.is(part)) {
            part = base_mut(part).expect("the capture is part of this place");
        }
        let mut marker = numbered("capture", first + number);
        marker.set_span(generated(anchor(part)));
        *part = variable(marker);
    });
}

/// Refuses a `move` closure that names something the loop writes. In sequence it would work on a
/// copy of the whole, which no iteration may make.
struct Moves<'a> {
    captures: &'a [Capture],
    reductions: &'a [Reduction],
    inside: bool,
    error: FirstError,
}

impl Visit<'_> for Moves<'_> {
    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        let outer = self.inside;
        self.inside |= closure.capture.is_some();
        self.visit_expr(&closure.body);
        self.inside = outer;
    }

    fn visit_expr(&mut self, expr: &Expr) {
        if self.inside {
            let capture = number_of("capture", expr).map(|number| &self.captures[number]);
            let written = capture
                .filter(|capture| capture.written || capture.called || capture.is_copied())
                .map(|capture| &capture.place);
            let reduction = number_of("total", expr).or_else(|| number_of("term", expr));
            if let Some(place) = written.or(reduction.map(|number| &self.reductions[number].place))
            {
                let what = format!(
                    "this `move` closure would take its own copy of `{place}`, which the loop writes"
                );
                self.error.note(refuse(expr, what, "remove `move`"));
            }
        }
        syn::visit::visit_expr(self, expr);
    }
}
