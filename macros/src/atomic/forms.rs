//! The shapes that the statements under `atomic` may have. `x` is the shared location, `e` is any
//! expression without it, and `v` is where its value goes.

use super::Kind;
use super::marker::{self, Step};
use super::places::{contains, is_place, may_use, same};
use crate::body::operator_name;
use crate::nest::places::base_mut;
use crate::tokens::{
    anchor, generated, last_name, numbered, only_value, plain_name, refuse, text, unparenthesised,
    variable,
};
use syn::{Attribute, BinOp, Block, Expr, ExprIf, Ident, Pat, Stmt, parse_quote};

const FORMS: &str = "a read is `v = x;` and a write is `x = e;`
      an update is `x op= e;`, `x = x op e;`, `x = e op x;`, `x = x.max(e);` (or `min`, `wrapping_*`, `saturating_*`) or `if e > x { x = e; }`
      a capture is `v = x;` before or after an update or a write; compute anything else outside";

pub(super) fn rewrite(
    attr: &Attribute,
    said: Option<Kind>,
    mut stmts: Vec<Stmt>,
) -> syn::Result<Vec<Stmt>> {
    // A block may end with the variable that it has captured into.
    let has_several = stmts.len() > 1;
    let result = stmts.pop_if(|last| {
        has_several && matches!(last, Stmt::Expr(name, None) if plain_name(name).is_some())
    });
    let found = match (&stmts[..], &result) {
        ([only], None) => single(only, said),
        ([only], Some(result)) => match read(only) {
            Some((kind, stmts)) => Some((kind, [stmts, vec![result.clone()]].concat())),
            None => captured(only, result)?,
        },
        ([first, second], _) => captured(first, second)?.map(|(kind, mut stmts)| {
            stmts.extend(result.clone());
            (kind, stmts)
        }),
        _ => None,
    };
    let Some((kind, stmts)) = found else {
        return Err(refuse(attr, "this is not one atomic access to one location", FORMS));
    };
    match said.filter(|&said| said != kind) {
        Some(said) => {
            let what =
                format!("this is an atomic {}, and not {}", kind.name(), said.with_article());
            Err(refuse(attr, what, format!("write `atomic, {}`, or `atomic` alone", kind.name())))
        }
        None => Ok(stmts),
    }
}

impl Kind {
    fn name(self) -> &'static str {
        ["read", "write", "update", "capture"][self as usize]
    }

    fn with_article(self) -> String {
        format!("{} {}", if self == Self::Update { "an" } else { "a" }, self.name())
    }
}

type Found = Option<(Kind, Vec<Stmt>)>;

fn read(stmt: &Stmt) -> Found {
    let mut read = stmt.clone();
    let x = source(&mut read)?;
    *x = marker::read(x);
    Some((Kind::Read, vec![read]))
}

fn single(stmt: &Stmt, said: Option<Kind>) -> Found {
    let found = read(stmt);
    let is_read = found.is_some() && said == Some(Kind::Read);
    let Some(mut change) = Change::of(stmt, None).filter(|_| !is_read) else { return found };
    if let Some(step) = &change.step {
        let update = marker::update(&change.x, &change.e, step);
        return Some((Kind::Update, vec![parse_quote!(#update;)]));
    }
    // Nothing says which side of `a = b` is shared, so both are taken to be.
    if said.is_none() && is_place(&change.e) {
        change.e = marker::read(&change.e);
    }
    let write = marker::write(&change.x, &change.e);
    Some((Kind::Write, vec![parse_quote!(#write;)]))
}

/// The `x` of `v = x`, of `let v = x`, or of a block that ends with `x`.
fn source(stmt: &mut Stmt) -> Option<&mut Expr> {
    let x = match stmt {
        Stmt::Local(local) => {
            bound(&local.pat)?;
            &mut *local.init.as_mut().filter(|init| init.diverge.is_none())?.expr
        }
        Stmt::Expr(Expr::Assign(assign), _) => {
            is_place(&assign.left).then_some(&mut *assign.right)?
        }
        Stmt::Expr(value, None) => value,
        _ => return None,
    };
    is_place(x).then_some(x)
}

fn bound(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Type(typed) => bound(&typed.pat),
        Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => Some(&name.ident),
        _ => None,
    }
}

fn captured(first: &Stmt, second: &Stmt) -> syn::Result<Found> {
    let (mut before, mut after) = (first.clone(), second.clone());
    let v = match first {
        Stmt::Local(local) => bound(&local.pat).cloned().map(variable),
        Stmt::Expr(Expr::Assign(assign), _) => Some((*assign.left).clone()),
        _ => None,
    };
    if let (Some(x), Some(v)) = (source(&mut before), v)
        && let Some(change) = Change::of(second, Some(&v).filter(|v| plain_name(v).is_some()))
        && same(x, &change.x)
    {
        if may_use(&change.x, &v) || may_use(&change.e, &v) {
            let what =
                format!("`{}` takes the old value, so the update may not depend on it", text(&v));
            return Err(refuse(
                v,
                what,
                "capture into a variable of its own, and use that afterwards",
            ));
        }
        *x = change.giving(0);
        let mut stmts = saved_indices(&mut before);
        stmts.push(before);
        return Ok(Some((Kind::Capture, stmts)));
    }
    let Some((change, x)) = Change::of(first, None).zip(source(&mut after)) else {
        return Ok(None);
    };
    if !same(x, &change.x) {
        return Ok(None);
    }
    *x = change.giving(1);
    Ok(Some((Kind::Capture, vec![after])))
}

/// Computes the indices of the `v` in `v = x`, which must not see the update.
fn saved_indices(capture: &mut Stmt) -> Vec<Stmt> {
    let Stmt::Expr(Expr::Assign(assign), semicolon) = capture else { return Vec::new() };
    semicolon.get_or_insert_default();
    let (mut saved, mut step) = (Vec::new(), Some(&mut *assign.left));
    while let Some(part) = step {
        if let Expr::Index(index) = part {
            let name = numbered("index", saved.len());
            let value = std::mem::replace(&mut *index.index, variable(name.clone()));
            saved.insert(0, parse_quote!(let #name = #value;));
        }
        step = base_mut(part);
    }
    saved
}

/// An update or a write.
struct Change {
    x: Expr,
    e: Expr,
    /// `None` for a write.
    step: Option<Step>,
}

impl Change {
    /// `old` is a variable that holds the value of `x`, and may be written in its place.
    fn of(stmt: &Stmt, old: Option<&Expr>) -> Option<Self> {
        let Stmt::Expr(code, _) = stmt else { return None };
        let (x, mut value) = match unparenthesised(code) {
            Expr::Binary(update) if operator_name(&update.op)?.1 => (&*update.left, code.clone()),
            Expr::Assign(assign) => (&*assign.left, (*assign.right).clone()),
            Expr::If(test) if test.else_branch.is_none() => {
                let Expr::Assign(assign) = only(&test.then_branch)? else { return None };
                let (condition, x, e) = (&test.cond, &assign.left, &assign.right);
                (&**x, parse_quote!(if #condition { #e } else { #x }))
            }
            _ => return None,
        };
        let is_x = |expr: &Expr| same(expr, x) || old.is_some_and(|old| same(expr, old));
        let (e, step) = match operands(&mut value, &is_x) {
            Some(Operands { olds, others, hardware }) => {
                let e = others[0].clone();
                // The parentheses are the user's own code, so that a panic names their line.
                let named = |name, like: &Expr| {
                    let (at, name) = (anchor(like), Ident::new(name, generated(anchor(like))));
                    syn::parse_quote_spanned!(at=> (#name))
                };
                olds.into_iter().for_each(|old| *old = named(Step::OLD, old));
                others.into_iter().for_each(|other| *other = named(Step::OPERAND, other));
                let assigns = matches!(unparenthesised(code), Expr::Binary(_));
                (e, Some(Step { value, assigns, hardware }))
            }
            None => (value, None),
        };
        (is_place(x) && !contains(&e, x)).then(|| Self { x: x.clone(), e, step })
    }

    /// The value of `x` before it (0) or after it (1).
    fn giving(&self, which: usize) -> Expr {
        let replace = Step::replace();
        let update = marker::update(&self.x, &self.e, self.step.as_ref().unwrap_or(&replace));
        let which = syn::Index::from(which);
        parse_quote!(#update.#which)
    }
}

fn only(block: &Block) -> Option<&Expr> {
    if let [Stmt::Expr(value, _)] = &block.stmts[..] { Some(unparenthesised(value)) } else { None }
}

/// Where `x` and `e` stand in the new value of an update.
struct Operands<'e> {
    olds: Vec<&'e mut Expr>,
    others: Vec<&'e mut Expr>,
    hardware: Option<&'static str>,
}

fn operands<'e>(value: &'e mut Expr, is_x: &dyn Fn(&Expr) -> bool) -> Option<Operands<'e>> {
    let is_known = |name: &str| {
        matches!(name, "min" | "max")
            || name.starts_with("wrapping_")
            || name.starts_with("saturating_")
    };
    let (a, b, op) = match value {
        Expr::Paren(paren) => return operands(&mut paren.expr, is_x),
        Expr::If(choice) => return chosen(choice, is_x),
        Expr::Binary(binary) if !compares(binary.op) => {
            (&mut *binary.left, &mut *binary.right, operator_name(&binary.op)?.0)
        }
        Expr::MethodCall(call) if is_known(&call.method.to_string()) && call.args.len() == 1 => {
            (&mut *call.receiver, &mut call.args[0], "")
        }
        Expr::Call(call) if matches!(&*call.func, Expr::Path(path) if is_known(&last_name(&path.path))) =>
        {
            let [a, b] = <[_; 2]>::try_from(call.args.iter_mut().collect::<Vec<_>>()).ok()?;
            (a, b, "")
        }
        _ => return None,
    };
    let is_first = is_x(a);
    let has_instruction =
        matches!(op, "Add" | "BitAnd" | "BitOr" | "BitXor") || op == "Sub" && is_first;
    let (old, other) = if is_first { (a, b) } else { (b, a) };
    is_x(old).then(|| Operands {
        olds: vec![old],
        others: vec![other],
        hardware: has_instruction.then_some(op),
    })
}

fn compares(op: BinOp) -> bool {
    matches!(
        op,
        BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) | BinOp::Eq(_) | BinOp::Ne(_)
    )
}

/// `if e > x { e } else { x }`, with any comparison and either way round.
fn chosen<'e>(choice: &'e mut ExprIf, is_x: &dyn Fn(&Expr) -> bool) -> Option<Operands<'e>> {
    let (Expr::Binary(test), Expr::Block(otherwise)) =
        (&mut *choice.cond, &mut *choice.else_branch.as_mut()?.1)
    else {
        return None;
    };
    let is_comparison = compares(test.op);
    let parts = [
        &mut *test.left,
        &mut *test.right,
        only_value(&mut choice.then_branch)?,
        only_value(&mut otherwise.block)?,
    ];
    let (olds, others): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| is_x(part));
    (is_comparison && others.len() == 2 && same(others[0], others[1])).then_some(Operands {
        olds,
        others,
        hardware: None,
    })
}
