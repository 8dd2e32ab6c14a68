//! The places outside a loop that its body uses, found as a closure's captures are.

use super::places::{Place, Usage, base_mut, chain, each_use, is_indexed};
use crate::body::Body;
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
}

impl Capture {
    /// Whether it may be a constant or a static, which only rustc knows.
    pub(super) fn may_be_item(&self) -> bool {
        !self.written && is_capitalised(&self.place.root.to_string())
    }

    /// Whether the host's copy of the body reaches it through a raw pointer.
    pub(super) fn is_pointer(&self) -> bool {
        self.passed && !self.may_be_item()
    }

    pub(super) fn syntax(&self, reductions: &[Reduction]) -> Json {
        let inside = reductions.iter().filter(|reduction| self.place.contains(&reduction.place));
        let reduced: Vec<_> = inside
            .map(|reduction| reduction.place.fields[self.place.fields.len()..].to_vec())
            .collect();
        object(&[
            ("name", &self.place.to_string()),
            ("raw", &(self.raw && !self.may_be_item())),
            ("reduced", &reduced),
        ])
    }
}

/// The longest part of a place expression that is a variable outside the body, or fields of one.
fn outer_part<'e>(expr: &'e Expr, names: &crate::body::Names) -> Option<(&'e Expr, Place)> {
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
    let (mut captures, mut error) = (Vec::<Capture>::new(), FirstError::default());
    let Body { code, names, .. } = body;
    each_use(code, &mut |expr, usage| {
        let Some((part, place)) = outer_part(expr, names) else { return };
        let indexed = is_indexed(expr);
        if let Some(reduction) =
            reductions.iter().find(|reduction| reduction.place.contains(&place))
        {
            error.note(super::reductions::misuse(reduction, expr));
        } else if usage == Usage::Assign && !indexed && !may_assign {
            let help = format!(
                "name it in a clause such as `reduction(+: {place})`, or declare it inside the loop"
            );
            error.note(refuse(
                &expr,
                format!("every iteration of this parallel loop would assign `{place}`"),
                help,
            ));
        }
        let written = matches!(usage, Usage::Assign | Usage::BorrowMut);
        let raw = written || indexed && usage == Usage::Method;
        let passed = raw || !indexed && matches!(usage, Usage::Pass | Usage::Method);
        let mut capture = Capture {
            place,
            value: part.clone(),
            written,
            raw,
            passed,
            indexed,
            assignable: false,
            called: false,
        };
        // A place that contains others stands for them all.
        for other in captures
            .extract_if(.., |other| other.place.overlaps(&capture.place))
            .collect::<Vec<_>>()
        {
            (capture.written, capture.raw) =
                (capture.written || other.written, capture.raw || other.raw);
            capture.passed |= other.passed;
            capture.indexed |= other.indexed;
            if other.place.contains(&capture.place) {
                (capture.place, capture.value) = (other.place, other.value);
            }
        }
        captures.push(capture);
    });
    error.finish()?;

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
        let mut marker = numbered("capture", number);
        marker.set_span(generated(anchor(part)));
        *part = variable(marker);
    });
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
                .filter(|capture| capture.written || capture.called)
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
