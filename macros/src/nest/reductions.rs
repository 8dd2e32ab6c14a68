//! Finds the updates of reduction variables, which are the only uses that a body may make of them.

use crate::body::operator_name;
use crate::clauses::Reduction;
use crate::tokens::{
    anchor, generated, last_name, number_of, numbered, refuse, unparenthesised, variable,
};
use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, ExprIf, Ident, Lit, Stmt, parse_quote_spanned};

/// What a body does to one reduction variable.
#[derive(Clone, Default)]
pub(crate) struct Updates {
    /// The first one.
    pub(crate) at: Option<Span>,
    /// Whether one of them is not an operator, and so does not panic on overflow.
    pub(crate) wraps: bool,
}

/// Replaces the variable in each update with `total` of its number, and `+`, `-` and `*` with [`Term`]s.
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

pub(crate) fn misuse(reduction: &Reduction, expr: &Expr) -> syn::Error {
    let (name, op) = (&reduction.place, &reduction.op);
    let update = match op.as_str() {
        "max" | "min" => format!("{name} = {name}.{op}(x)"),
        "&&" | "||" => format!("{name} = {name} {op} x"),
        _ => format!("{name} {op}= x"),
    };
    let what =
        format!("`{name}` is a reduction variable, so the loop may use it only in its own update");
    refuse(
        expr,
        what,
        format!("under `reduction({op}: ..)` write `{update}`, and read `{name}` after the loop"),
    )
}

/// One term or factor. Partial sums must wrap where the user's operator would panic, so it goes
/// through the accumulator's own method. Between passes it travels as a call.
pub(crate) struct Term {
    pub(crate) reduction: usize,
    /// `Add`, `Sub` or `Mul`.
    pub(crate) op: String,
    /// Whether the user wrote `+=`, and so has that operator and perhaps no `+`.
    assigning: bool,
    pub(crate) operand: Expr,
}

impl Term {
    fn marker(reduction: usize, op: &str, assigning: bool, operand: &Expr, at: Span) -> Expr {
        let mut marker = numbered("term", reduction);
        marker.set_span(generated(at));
        parse_quote_spanned!(generated(at)=> #marker(#op, #assigning, #operand))
    }

    pub(crate) fn from_marker(expr: &Expr) -> Option<Self> {
        let Expr::Call(call) = expr else { return None };
        let reduction = number_of("term", &call.func)?;
        let literal = |position: usize| {
            if let Expr::Lit(literal) = &call.args[position] { Some(&literal.lit) } else { None }
        };
        let (Lit::Str(op), Lit::Bool(assigning)) = (literal(0)?, literal(1)?) else { return None };
        Some(Self {
            reduction,
            op: op.value(),
            assigning: assigning.value,
            operand: call.args[2].clone(),
        })
    }

    /// The user's operator applied to the variable itself, for a witness.
    pub(crate) fn applied_to(&self, variable: &Expr) -> Expr {
        let operand = &self.operand;
        Expr::Verbatim(match (self.op.as_str(), self.assigning) {
            ("Mul", true) => quote!((#variable *= #operand)),
            ("Sub", true) => quote!((#variable -= #operand)),
            (_, true) => quote!((#variable += #operand)),
            ("Mul", false) => quote!((#variable = #variable * (#operand))),
            ("Sub", false) => quote!((#variable = #variable - (#operand))),
            (_, false) => quote!((#variable = #variable + (#operand))),
        })
    }

    /// The user's operator, applied to the neutral element, turns any operand into the total's type.
    pub(crate) fn to_code(&self) -> Expr {
        let (total, operand, span) =
            (numbered("total", self.reduction), &self.operand, Span::mixed_site());
        let method = Ident::new(&format!("{}_term", self.op.to_lowercase()), span);
        let term = match (self.op == "Mul", self.assigning) {
            (true, true) => {
                quote_spanned!(span=> { let mut term = #total.one(); term *= #operand; term })
            }
            (false, true) => {
                quote_spanned!(span=> { let mut term = #total.zero(); term += #operand; term })
            }
            (true, false) => quote!(#total.one() * (#operand)),
            (false, false) => quote!(#total.zero() + (#operand)),
        };
        Expr::Verbatim(
            quote_spanned!(span=> ({ let term = #term; #total.#method(term, ::core::cfg!(debug_assertions)) })),
        )
    }
}

struct Rewrite<'a> {
    first: usize,
    reductions: &'a [Reduction],
    updates: Vec<Updates>,
}

impl VisitMut for Rewrite<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        for (number, reduction) in self.reductions.iter().enumerate() {
            let (at, variable) =
                (anchor(expr), Variable { number: self.first + number, reduction });
            if let Some(terms) = variable.terms(expr) {
                *expr = parse_quote_spanned!(generated(at)=> { #(#terms;)* });
            } else if variable.update(expr) {
                self.updates[number].wraps = true;
            } else {
                continue;
            }
            self.updates[number].at.get_or_insert(at);
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

#[derive(Clone, Copy)]
struct Variable<'a> {
    number: usize,
    reduction: &'a Reduction,
}

impl Variable<'_> {
    fn is(self, expr: &Expr) -> bool {
        self.reduction.place.is(expr)
    }

    /// Replaces `expr` if it is the variable.
    fn take(self, expr: &mut Expr) -> bool {
        let found = self.is(expr);
        if found {
            *expr = variable(numbered("total", self.number));
        }
        found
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
                Some(vec![Term::marker(self.number, op, true, &update.right, anchor(expr))])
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
                        .map(|(op, term)| Term::marker(self.number, op, false, term, anchor(expr)))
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
        fn only(block: &mut Block) -> Option<&mut Expr> {
            if let [Stmt::Expr(value, None)] = &mut block.stmts[..] { Some(value) } else { None }
        }
        let Some((_, otherwise)) = &mut choice.else_branch else { return false };
        let Expr::Block(otherwise) = &mut **otherwise else { return false };
        let (Some(then), Some(otherwise)) =
            (only(&mut choice.then_branch), only(&mut otherwise.block))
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
