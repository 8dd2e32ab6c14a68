//! Place expressions, and how a loop's body uses each.

use crate::body::operator_name;
use crate::tokens::{member_name, plain_name};
use std::fmt;
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Pat, UnOp};

/// A variable and fields of it. Dereferences between them do not change which place it is.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) root: Ident,
    pub(crate) fields: Vec<String>,
}

impl Place {
    pub(crate) fn of(expr: &Expr) -> Option<Self> {
        match expr {
            Expr::Index(_) => None,
            Expr::Field(field) => Self::of(&field.base).map(|mut place| {
                place.fields.push(member_name(&field.member));
                place
            }),
            _ => match base(expr) {
                Some(inner) => Self::of(inner),
                None => {
                    plain_name(expr).map(|root| Self { root: root.clone(), fields: Vec::new() })
                }
            },
        }
    }

    /// Whether `other` is this place or a part of it.
    pub(crate) fn contains(&self, other: &Self) -> bool {
        other.fields.starts_with(&self.fields)
            && crate::body::spelling(&self.root) == crate::body::spelling(&other.root)
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.contains(other) || other.contains(self)
    }

    /// Whether the two differ as written, and yet a user's `Deref` could make them meet.
    pub(crate) fn may_hide(&self, other: &Self) -> bool {
        Self { root: self.root.clone(), fields: Vec::new() }.contains(other)
            && !self.overlaps(other)
    }

    pub(crate) fn is(&self, expr: &Expr) -> bool {
        Self::of(expr)
            .is_some_and(|other| other.fields.len() == self.fields.len() && self.contains(&other))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(crate::body::as_written(&self.root.unraw().to_string()))?;
        self.fields.iter().try_for_each(|field| write!(f, ".{field}"))
    }
}

/// What a field access, an index, a dereference or parentheses apply to.
pub(crate) fn base(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Field(field) => Some(&field.base),
        Expr::Index(index) => Some(&index.expr),
        Expr::Paren(paren) => Some(&paren.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => Some(&unary.expr),
        _ => None,
    }
}

pub(crate) fn base_mut(expr: &mut Expr) -> Option<&mut Expr> {
    match expr {
        Expr::Field(field) => Some(&mut field.base),
        Expr::Index(index) => Some(&mut index.expr),
        Expr::Paren(paren) => Some(&mut paren.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => Some(&mut unary.expr),
        _ => None,
    }
}

/// `expr`, its base, the base of that, and so on.
pub(crate) fn chain(expr: &Expr) -> impl Iterator<Item = &Expr> {
    std::iter::successors(Some(expr), |expr| base(expr))
}

pub(crate) fn root(expr: &Expr) -> &Expr {
    chain(expr).last().unwrap_or(expr)
}

pub(crate) fn is_indexed(expr: &Expr) -> bool {
    chain(expr).any(|step| matches!(step, Expr::Index(_)))
}

/// What is done to a place.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Usage {
    /// An operand, an index or a shared borrow.
    Read,
    /// Any other value, which is borrowed mutably in passing if it is a `&mut`.
    Pass,
    Assign,
    BorrowMut,
    /// The receiver of `len` or `is_empty`.
    Measure,
    /// The receiver of a method that may take `&mut self`.
    Method,
}

impl Usage {
    pub(crate) fn of_receiver(method: &Ident) -> Self {
        // Mistaking one of the user's methods for these costs the host its threads, and no more.
        const READ_ONLY: [&str; 26] = [
            "abs",
            "sqrt",
            "max",
            "min",
            "exp",
            "ln",
            "sin",
            "cos",
            "tan",
            "tanh",
            "powi",
            "powf",
            "mul_add",
            "floor",
            "ceil",
            "round",
            "clamp",
            "signum",
            "recip",
            "is_nan",
            "is_finite",
            "to_bits",
            "wrapping_add",
            "wrapping_sub",
            "wrapping_mul",
            "hypot",
        ];
        match method.to_string().as_str() {
            "len" | "is_empty" => Self::Measure,
            name if READ_ONLY.contains(&name) => Self::Read,
            _ => Self::Method,
        }
    }

    fn of_scrutinee<'p>(patterns: impl IntoIterator<Item = &'p Pat>) -> Self {
        struct RefMut(Usage);

        impl Visit<'_> for RefMut {
            fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
                if binding.by_ref.is_some() && binding.mutability.is_some() {
                    self.0 = Usage::BorrowMut;
                }
                syn::visit::visit_pat_ident(self, binding);
            }
        }

        let mut found = RefMut(Self::Pass);
        patterns.into_iter().for_each(|pattern| found.visit_pat(pattern));
        found.0
    }
}

/// Calls `visit` on every whole place expression that starts with a plain name, after the places
/// in its indices.
pub(crate) fn each_use(code: &mut Expr, visit: &mut dyn FnMut(&mut Expr, Usage)) {
    Uses(visit).visit_expr_mut(code);
}

struct Uses<'a>(&'a mut dyn FnMut(&mut Expr, Usage));

impl Uses<'_> {
    fn used(&mut self, expr: &mut Expr, usage: Usage) {
        self.inside(expr);
        if plain_name(root(expr)).is_some() {
            self.0(expr, usage);
        }
    }

    /// Visits the indices of a place, and whatever it starts from.
    fn inside(&mut self, expr: &mut Expr) {
        if let Expr::Index(index) = expr {
            self.used(&mut index.index, Usage::Read);
        }
        match base_mut(expr) {
            Some(inner) => self.inside(inner),
            None => self.parts(expr),
        }
    }

    fn parts(&mut self, expr: &mut Expr) {
        /// Methods whose last argument, if it is a name, is a function's.
        const TAKE_FUNCTIONS: &[&str] = &[
            "map",
            "fold",
            "reduce",
            "for_each",
            "and_then",
            "filter_map",
            "flat_map",
            "any",
            "all",
            "find_map",
            "map_while",
            "take_while",
            "skip_while",
            "min_by",
            "max_by",
            "min_by_key",
            "max_by_key",
            "sort_by",
            "sort_by_key",
            "fill_with",
            "partition_point",
            "binary_search_by",
        ];
        match expr {
            Expr::Const(_) | Expr::Path(_) => {}
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            Expr::Assign(assign) => {
                self.used(&mut assign.left, Usage::Assign);
                self.visit_expr_mut(&mut assign.right);
            }
            Expr::Binary(binary)
                if operator_name(&binary.op).is_some_and(|(_, assigns)| assigns) =>
            {
                self.used(&mut binary.left, Usage::Assign);
                self.visit_expr_mut(&mut binary.right);
            }
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                self.used(&mut borrow.expr, Usage::BorrowMut)
            }
            Expr::Reference(borrow) => self.used(&mut borrow.expr, Usage::Read),
            Expr::Binary(binary) => {
                self.used(&mut binary.left, Usage::Read);
                self.used(&mut binary.right, Usage::Read);
            }
            Expr::Cast(cast) => self.used(&mut cast.expr, Usage::Read),
            Expr::Unary(unary) => self.used(&mut unary.expr, Usage::Read),
            Expr::Range(range) => range
                .start
                .iter_mut()
                .chain(&mut range.end)
                .for_each(|end| self.used(end, Usage::Read)),
            Expr::Call(call) if matches!(*call.func, Expr::Path(_)) => {
                call.args.iter_mut().for_each(|arg| self.visit_expr_mut(arg))
            }
            Expr::MethodCall(call) => {
                self.used(&mut call.receiver, Usage::of_receiver(&call.method));
                let by_name = TAKE_FUNCTIONS.iter().any(|name| call.method == name)
                    && call.args.last().and_then(plain_name).is_some();
                let values = call.args.len() - usize::from(by_name);
                call.args.iter_mut().take(values).for_each(|arg| self.visit_expr_mut(arg));
            }
            Expr::Let(test) => self.used(&mut test.expr, Usage::of_scrutinee([&*test.pat])),
            Expr::Match(choice) => {
                self.used(
                    &mut choice.expr,
                    Usage::of_scrutinee(choice.arms.iter().map(|arm| &arm.pat)),
                );
                choice.arms.iter_mut().for_each(|arm| self.visit_arm_mut(arm));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

impl VisitMut for Uses<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.used(expr, Usage::Pass);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        if let Some(init) = &mut local.init {
            self.used(&mut init.expr, Usage::of_scrutinee([&local.pat]));
            init.diverge.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_pat_mut(&mut self, _: &mut Pat) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_path_mut(&mut self, _: &mut syn::Path) {}

    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
}
