//! `independent`: marks the accesses that host threads can make atomically if the proof fails.
//!
//! Lowering and the host's copy both go by these marks, so they agree on which accesses those are.

use super::captures::Capture;
use super::places::{Usage, each_use, is_indexed, root};
use crate::body::{Body, Translator, operator_name};
use crate::json::{Json, node};
use crate::tokens::{anchor, generated, number_of, plain_name};
use quote::quote_spanned;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Pat, parse_quote, parse_quote_spanned};

/// What is done to a marked place.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Value,
    Receiver,
    Assigned,
    Updated,
    /// The receiver of `swap`.
    Swapped,
}

impl Mark {
    const ALL: [Self; 5] =
        [Self::Value, Self::Receiver, Self::Assigned, Self::Updated, Self::Swapped];

    fn put_on(self, place: &mut Expr) {
        let at = generated(anchor(place));
        let name = Ident::new(&format!("__acc_relaxed{}", self as usize), at);
        let mut call: syn::ExprCall = parse_quote_spanned!(at=> #name());
        let mut inner = std::mem::replace(place, Expr::PLACEHOLDER);
        if self == Self::Swapped {
            let (and_token, mutability) = (syn::Token![&](at), Some(syn::Token![mut](at)));
            let expr = Box::new(inner);
            inner = Expr::Reference(syn::ExprReference {
                attrs: Vec::new(),
                and_token,
                mutability,
                expr,
            });
        }
        call.args.push(inner);
        *place = Expr::Call(call);
    }

    fn of(expr: &mut Expr) -> Option<(Self, &mut Expr)> {
        let Expr::Call(call) = expr else { return None };
        let mark = Self::ALL[number_of("relaxed", &call.func)?];
        Some(match &mut call.args[0] {
            Expr::Reference(borrow) => (mark, &mut *borrow.expr),
            place => (mark, place),
        })
    }

    /// Returns whether `expr` was marked.
    fn take_off(expr: &mut Expr) -> bool {
        let Some((_, place)) = Self::of(expr).filter(|found| found.0 != Self::Swapped) else {
            return false;
        };
        *expr = std::mem::replace(place, Expr::PLACEHOLDER);
        true
    }
}

/// Marks each `swap` on data from outside the loop, which then borrows two elements and not all.
pub(super) fn mark_swaps(body: &mut Body) {
    struct Swaps<'a>(&'a crate::body::Names);

    impl VisitMut for Swaps<'_> {
        fn visit_expr_method_call_mut(&mut self, call: &mut syn::ExprMethodCall) {
            visit_mut::visit_expr_method_call_mut(self, call);
            let name = plain_name(root(&call.receiver));
            if call.method == "swap"
                && call.args.len() == 2
                && name.is_some_and(|name| self.0.local(name).is_none())
            {
                Mark::Swapped.put_on(&mut call.receiver);
            }
        }
    }

    Swaps(&body.names).visit_expr_mut(&mut body.code);
}

/// Marks the uses of written captures' elements after which no reference to them is left.
pub(super) fn mark_elements(code: &mut Expr, captures: &[Capture]) {
    each_use(code, &mut |expr, usage| {
        let capture = number_of("capture", root(expr)).map(|number| &captures[number]);
        if capture.is_some_and(|capture| capture.raw && !capture.may_be_item())
            && is_indexed(expr)
            && matches!(usage, Usage::Read | Usage::Pass | Usage::Assign)
        {
            Mark::Value.put_on(expr);
        }
    });
    Contexts.visit_expr_mut(code);
}

/// Corrects the marks that are not on plain values.
struct Contexts;

impl Contexts {
    fn change(expr: &mut Expr, mark: Mark) -> bool {
        Mark::take_off(expr).then(|| mark.put_on(expr)).is_some()
    }

    fn matched<'p>(value: &mut Expr, patterns: impl IntoIterator<Item = &'p Pat>) {
        struct Refs(bool);

        impl Visit<'_> for Refs {
            fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
                self.0 |= binding.by_ref.is_some();
                syn::visit::visit_pat_ident(self, binding);
            }
        }

        let mut refs = Refs(false);
        patterns.into_iter().for_each(|pattern| refs.visit_pat(pattern));
        if refs.0 {
            Mark::take_off(value);
        }
    }
}

impl VisitMut for Contexts {
    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        visit_mut::visit_local_mut(self, local);
        local.init.iter_mut().for_each(|init| Self::matched(&mut init.expr, [&local.pat]));
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let mut stores = false;
        match expr {
            Expr::Reference(borrow) => _ = Mark::take_off(&mut borrow.expr),
            Expr::Let(test) => Self::matched(&mut test.expr, [&*test.pat]),
            Expr::Match(choice) => {
                Self::matched(&mut choice.expr, choice.arms.iter().map(|arm| &arm.pat))
            }
            Expr::MethodCall(call) => _ = Self::change(&mut call.receiver, Mark::Receiver),
            Expr::Assign(assign) => stores = Self::change(&mut assign.left, Mark::Assigned),
            Expr::Binary(update)
                if operator_name(&update.op).is_some_and(|(_, assigns)| assigns) =>
            {
                stores = Self::change(&mut update.left, Mark::Updated)
            }
            _ => {}
        }
        // The store happens when a temporary is dropped, which must be at once.
        if stores {
            let mut block: syn::ExprBlock = parse_quote!({});
            let assignment = std::mem::replace(expr, Expr::PLACEHOLDER);
            block.block.stmts.push(syn::Stmt::Expr(assignment, Some(Default::default())));
            *expr = Expr::Block(block);
        }
    }
}

/// The code for a launch whose proof holds, if that differs.
pub(super) fn unmarked(code: &Expr) -> Option<Expr> {
    struct Unmark(bool);

    impl VisitMut for Unmark {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            visit_mut::visit_expr_mut(self, expr);
            self.0 |= Mark::take_off(expr);
        }
    }

    let (mut code, mut pass) = (code.clone(), Unmark(false));
    pass.visit_expr_mut(&mut code);
    pass.0.then_some(code)
}

/// The syntax of `expr` if it is marked. Its witness is the place.
pub(super) fn translate(
    translator: &mut Translator<'_>,
    expr: &mut Expr,
) -> Option<syn::Result<Json>> {
    let (mark, place) = Mark::of(expr)?;
    let syntax = translator.expr(place);
    *expr = std::mem::replace(place, Expr::PLACEHOLDER);
    Some(syntax.map(|place| match mark {
        Mark::Swapped => node!(Swapped: place),
        _ => node!(Relaxed: place),
    }))
}

/// The host's code for `expr`, if it is marked.
pub(super) fn on_host(expr: &mut Expr) -> Option<Expr> {
    let at = generated(anchor(expr));
    let (mark, place) = Mark::of(expr)?;
    Some(Expr::Verbatim(match mark {
        Mark::Value => quote_spanned!(at=> (*__acc::Relaxed::load(&raw const #place).place())),
        Mark::Receiver => quote_spanned!(at=> (*__acc::Relaxed::load(&raw const #place))),
        Mark::Updated => quote_spanned!(at=> (*__acc::Relaxed::load(&raw mut #place))),
        Mark::Assigned => quote_spanned!(at=> (*__acc::Relaxed::blank(&raw mut #place))),
        Mark::Swapped => quote_spanned!(at=> __acc::Swapped::new(&raw mut #place)),
    }))
}
