//! Finds the updates of reduction variables, which are the only uses that a body may make of them.

use super::markers::{self, Term, Total};
use super::places::chain;
use crate::body::operator_name;
use crate::clauses::Reduction;
use crate::tokens::{anchor, generated, last_name, only_value, unparenthesised};
use proc_macro2::Span;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprIf, Lit, Stmt, parse_quote_spanned};

/// What a body does to one reduction variable.
#[derive(Clone, Default)]
pub(crate) struct Updates {
    /// The first one.
    pub(crate) at: Option<Span>,
    /// Whether one of them is not an operator, and so does not panic on overflow.
    pub(crate) wraps: bool,
}

/// Replaces the variable in each update with a [`Total`], and `+`, `-` and `*` with [`Term`]s.
pub(crate) fn rewrite(code: &mut Expr, reductions: &[Reduction]) -> Vec<Updates> {
    rewrite_from(0, code, reductions)
}

/// As [`rewrite`], with the reductions numbered from `first`.
pub(crate) fn rewrite_from(
    first: usize,
    code: &mut Expr,
    reductions: &[Reduction],
) -> Vec<Updates> {
    let mut pass =
        Rewrite { first, reductions, updates: vec![Updates::default(); reductions.len()] };
    if !reductions.is_empty() {
        pass.visit_expr_mut(code);
    }
    pass.updates
}

struct Rewrite<'a> {
    first: usize,
    reductions: &'a [Reduction],
    updates: Vec<Updates>,
}

impl VisitMut for Rewrite<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        for (number, reduction) in self.reductions.iter().enumerate() {
            let at = anchor(expr);
            if let Expr::MethodCall(call) = expr
                && call.method == "len"
                && reduction.is_array(&call.receiver)
            {
                return *expr = markers::length(self.first + number);
            }
            let Some(total) =
                updated(expr).and_then(|target| total(self.first + number, reduction, target))
            else {
                continue;
            };
            let (variable, repeats) =
                (Variable { total: &total, reduction }, !matches!(expr, Expr::Binary(_)));
            if let Some(terms) = variable.terms(expr) {
                *expr = parse_quote_spanned!(generated(at)=> { #(#terms;)* });
            } else if variable.update(expr) {
                self.updates[number].wraps = true;
            } else {
                continue;
            }
            self.updates[number].at.get_or_insert(at);
            if repeats && reduction.depth > 0 {
                *expr = markers::same_element(expr, at);
            }
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

/// What `expr` assigns, if it has the form of an update.
fn updated(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Binary(update) => Some(&update.left),
        Expr::Assign(update) => Some(&update.left),
        Expr::If(branch) => match &branch.then_branch.stmts[..] {
            [Stmt::Expr(Expr::Assign(update), _)] => Some(&update.left),
            _ => None,
        },
        _ => None,
    }
}

/// What stands for `target`, if that is one of the reduction's numbers.
fn total(number: usize, reduction: &Reduction, target: &Expr) -> Option<Total> {
    let indices = reduction.indices_in(target).filter(|_| reduction.is_updated)?;
    let bracket = chain(target).find_map(|step| match step {
        Expr::Index(index) => Some(index.bracket_token.span.join()),
        _ => None,
    });
    let at = bracket.unwrap_or_else(|| generated(anchor(target)));
    Some(Total { reduction: number, indices: indices.into_iter().cloned().collect(), at })
}

/// The variable or the element that one update is of.
#[derive(Clone, Copy)]
struct Variable<'a> {
    total: &'a Total,
    reduction: &'a Reduction,
}

impl Variable<'_> {
    fn is(self, expr: &Expr) -> bool {
        self.reduction.indices_in(expr).is_some_and(|indices| self.total.indices.iter().eq(indices))
    }

    /// Replaces `expr` if it is the variable.
    fn take(self, expr: &mut Expr) -> bool {
        let found = self.is(expr);
        if found {
            *expr = self.total.marker();
        }
        found
    }

    fn term(self, op: &str, assigning: bool, operand: &Expr, at: Span) -> Expr {
        let (total, op, operand) = (self.total.clone(), op.to_owned(), operand.clone());
        Term { total, op, assigning, operand }.marker(at)
    }

    /// Whether an operator of the syntax tree belongs to this reduction.
    fn allows(self, op: &str) -> bool {
        let pair = (self.reduction.op.as_str(), op);
        matches!(
            pair,
            ("+", "Add" | "Sub")
                | ("*", "Mul")
                | ("&" | "&&", "BitAnd" | "And")
                | ("|" | "||", "BitOr" | "Or")
                | ("^", "BitXor")
        )
    }

    /// The terms of `s += a`, of `s = s + a - b`, and of their products.
    fn terms(self, expr: &Expr) -> Option<Vec<Expr>> {
        let plus = match self.reduction.op.as_str() {
            "+" => "Add",
            "*" => "Mul",
            _ => return None,
        };
        match expr {
            Expr::Binary(update) if self.is(&update.left) => {
                let (op, _) = operator_name(&update.op)
                    .filter(|&(op, assigns)| assigns && self.allows(op))?;
                Some(vec![self.term(op, true, &update.right, anchor(expr))])
            }
            Expr::Assign(update) if self.is(&update.left) => {
                let (mut terms, mut rest) = (Vec::new(), unparenthesised(&update.right));
                while let Expr::Binary(binary) = rest
                    && let Some((op, false)) =
                        operator_name(&binary.op).filter(|(op, _)| self.allows(op))
                {
                    terms.insert(0, (op, &*binary.right));
                    rest = unparenthesised(&binary.left);
                }
                terms.insert(0, (plus, rest));
                terms.remove(terms.iter().position(|&(op, term)| op == plus && self.is(term))?);
                Some(
                    terms
                        .into_iter()
                        .map(|(op, term)| self.term(op, false, term, anchor(expr)))
                        .collect(),
                )
            }
            _ => None,
        }
    }

    /// Whether `expr` is any other update, which then runs as written on the worker's own copy.
    fn update(self, expr: &mut Expr) -> bool {
        match expr {
            Expr::Binary(update) => {
                operator_name(&update.op).is_some_and(|(op, assigns)| assigns && self.allows(op))
                    && self.take(&mut update.left)
            }
            Expr::Assign(update) => {
                self.is(&update.left)
                    && (self.settles(&update.right) || self.folds(&mut update.right))
                    && self.take(&mut update.left)
            }
            Expr::If(branch) if branch.else_branch.is_none() => {
                match &mut branch.then_branch.stmts[..] {
                    [Stmt::Expr(Expr::Assign(update), _)] if self.is(&update.left) => {
                        self.beats(&mut branch.cond, &update.right) && self.take(&mut update.left)
                    }
                    _ => false,
                }
            }
            _ => false,
        }
    }

    /// `all = false`, or `any = true`.
    fn settles(self, value: &Expr) -> bool {
        matches!(value, Expr::Lit(literal) if matches!(&literal.lit, Lit::Bool(flag) if self.allows(if flag.value { "Or" } else { "And" })))
    }

    /// Whether `value` combines the variable, once, with other things by the reduction's operator.
    fn folds(self, value: &mut Expr) -> bool {
        let op = self.reduction.op.as_str();
        if self.take(value) {
            return true;
        }
        match value {
            Expr::Paren(paren) => self.folds(&mut paren.expr),
            Expr::Binary(binary) => {
                let name = match binary.op {
                    BinOp::And(_) => Some(("And", false)),
                    BinOp::Or(_) => Some(("Or", false)),
                    ref other => operator_name(other).filter(|(name, _)| name.starts_with("Bit")),
                };
                name.is_some_and(|(name, assigns)| !assigns && self.allows(name))
                    && (self.folds(&mut binary.left) || self.folds(&mut binary.right))
            }
            Expr::MethodCall(call) => match (op, call.method.to_string().as_str(), call.args.len())
            {
                ("max", "max", 1)
                | ("min", "min", 1)
                | ("+", "wrapping_add", 1)
                | ("*", "wrapping_mul", 1) => {
                    self.folds(&mut call.receiver) || self.folds(&mut call.args[0])
                }
                ("+", "wrapping_sub", 1) => self.folds(&mut call.receiver),
                ("+", "mul_add", 2) => self.folds(&mut call.args[1]),
                _ => false,
            },
            Expr::Call(call)
                if call.args.len() == 2
                    && matches!(&*call.func, Expr::Path(path) if last_name(&path.path) == op) =>
            {
                call.args.iter_mut().any(|arg| self.folds(arg))
            }
            Expr::If(choice) => self.chooses(choice),
            _ => false,
        }
    }

    /// `if x > m { x } else { m }`.
    fn chooses(self, choice: &mut ExprIf) -> bool {
        let Some((_, otherwise)) = &mut choice.else_branch else { return false };
        let Expr::Block(otherwise) = &mut **otherwise else { return false };
        let (Some(then), Some(otherwise)) =
            (only_value(&mut choice.then_branch), only_value(&mut otherwise.block))
        else {
            return false;
        };
        // The other way round, a NaN would replace the total, and the order would matter.
        self.is(otherwise) && self.beats(&mut choice.cond, then) && self.take(otherwise)
    }

    /// Whether `condition` says that `candidate` is a better extreme than the variable.
    fn beats(self, condition: &mut Expr, candidate: &Expr) -> bool {
        let Expr::Binary(test) = condition else { return false };
        let (better, worse) = match (self.reduction.op.as_str(), test.op) {
            ("max", BinOp::Gt(_) | BinOp::Ge(_)) | ("min", BinOp::Lt(_) | BinOp::Le(_)) => {
                (&test.left, &mut test.right)
            }
            ("max", BinOp::Lt(_) | BinOp::Le(_)) | ("min", BinOp::Gt(_) | BinOp::Ge(_)) => {
                (&test.right, &mut test.left)
            }
            _ => return false,
        };
        unparenthesised(better) == unparenthesised(candidate) && self.take(worse)
    }
}
