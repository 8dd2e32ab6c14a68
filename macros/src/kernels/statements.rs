//! Splits a list of statements at its loop nests.

use super::names::{self, Uses};
use super::{Splitter, bounds};
use crate::body::{is_directive, spelling};
use crate::serial::jumps;
use crate::tokens::{anchor, block_expr, is_among, plain_name, unparenthesised, variable};
use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Block, Expr, Ident, Local, Stmt};

/// Methods whose result is no data: an iterator, or as a rule a reference.
const NOT_DATA: &str = "as_mut as_ref by_ref chain chunks chunks_exact chunks_exact_mut chunks_mut cycle enumerate \
    filter_map first first_mut flat_map get get_mut into_iter iter iter_mut last_mut map_while peekable rev \
    scan skip skip_while split_first split_last step_by take_while windows";
/// Methods that an iterator shares with `Option` or with arrays.
const LIKE_RECEIVER: &str = "clone cloned copied filter flatten inspect map take zip";

impl Splitter<'_> {
    pub(super) fn statements(&mut self, all: &[Stmt]) -> syn::Result<TokenStream> {
        let (items, stmts): (Vec<_>, Vec<_>) =
            all.iter().partition(|stmt| matches!(stmt, Stmt::Item(_)));
        let uses: Vec<_> = stmts.iter().map(|stmt| Uses::of(stmt)).collect();
        let (mut code, mut serial) = (quote!(#(#items)*), Vec::new());
        // The statements before this position use a variable that cannot leave the device.
        let mut undivided = 0;
        for (position, &stmt) in stmts.iter().enumerate() {
            let is_split = match stmt {
                _ if position < undivided => false,
                Stmt::Local(local) => is_for_host(local, serial.is_empty()),
                Stmt::Expr(expr, _) => has_nest(expr),
                _ => false,
            };
            if !is_split {
                if matches!(stmt, Stmt::Local(local) if !declares_data(local)) {
                    let last =
                        |name| Some(position + 2 + Uses::last(&uses[position + 1..], &name)?);
                    undivided = names::declared(stmt)
                        .into_iter()
                        .filter_map(last)
                        .fold(undivided, usize::max);
                    if stmts[position..undivided.max(position)].iter().any(|stmt| is_nest(stmt)) {
                        let reason = "its loops share a closure, an iterator or a reference that is declared here";
                        code.extend(crate::serial::say(stmt.span(), reason));
                    }
                }
                serial.push(stmt.clone());
                continue;
            }
            let (mut stmt, first_fetched) = (stmt.clone(), serial.len());
            self.fetch_operands(&mut stmt, &mut serial);
            let fetched: Vec<_> =
                serial[first_fetched..].iter().flat_map(names::declared).collect();
            let is_needed = |name: &Ident| {
                fetched.contains(name) || Uses::last(&uses[position..], name).is_some()
            };
            code.extend(self.flush(std::mem::take(&mut serial), &is_needed)?);
            code.extend(match stmt {
                Stmt::Local(local) => self.host_let(local),
                Stmt::Expr(expr, _) => self.control(expr).map(|code| quote!(#code;))?,
                _ => unreachable!("nothing else is split"),
            });
        }
        code.extend(self.flush(serial, &|_| false)?);
        Ok(code)
    }

    fn flush(
        &mut self,
        stmts: Vec<Stmt>,
        is_needed: &dyn Fn(&Ident) -> bool,
    ) -> syn::Result<TokenStream> {
        let Some(first) = stmts.first() else { return Ok(TokenStream::new()) };
        let mut kept: Vec<_> =
            stmts.iter().rev().flat_map(names::declared).filter(is_needed).collect();
        kept.sort_by_cached_key(spelling);
        kept.dedup_by_key(|name| spelling(name));
        self.serial(first.span(), stmts, &kept)
    }

    /// Moves what the host needs for `stmt`, and cannot compute, to `let`s in the piece before it.
    fn fetch_operands(&mut self, stmt: &mut Stmt, serial: &mut Vec<Stmt>) {
        let mut fetch = |value: &mut Expr| {
            let mut name = self.variable("operand");
            name.set_span(crate::tokens::generated(anchor(value)));
            serial.push(syn::parse_quote_spanned!(name.span()=> let #name = #value;));
            *value = variable(name);
        };
        if let Stmt::Expr(Expr::If(branch), _) = stmt {
            if plain_name(&branch.cond).is_none() {
                fetch(&mut branch.cond);
            }
            return;
        }
        let mut each_integer = |visit: &mut dyn FnMut(&mut Expr)| match stmt {
            Stmt::Expr(Expr::ForLoop(each), _) => bounds::in_head(&mut each.expr, visit).is_some(),
            Stmt::Local(Local { init: Some(init), .. }) => {
                bounds::in_borrow(&mut init.expr, visit).is_some()
            }
            _ => false,
        };
        // All or none, which keeps the order in which they are computed.
        let mut are_plain = true;
        if each_integer(&mut |value| are_plain &= bounds::is_plain(value)) && !are_plain {
            each_integer(&mut |value| {
                if !bounds::is_literal(value) {
                    fetch(value);
                }
            });
        }
    }

    fn host_let(&mut self, mut local: Local) -> TokenStream {
        if let Some(init) = &mut local.init {
            self.host_calls.note(&init.expr);
            bounds::in_borrow(&mut init.expr, &mut bounds::make_current);
            return quote!(#local);
        }
        let (pattern, blank) = (&local.pat, self.blank(local.pat.span()));
        let names = names::bound(pattern);
        quote!(let #pattern = #blank; #(let mut #names = #names;)*)
    }

    /// A statement for which [`has_nest`] holds.
    fn control(&mut self, expr: Expr) -> syn::Result<TokenStream> {
        match expr {
            Expr::ForLoop(each) => self.nest(each),
            Expr::Loop(each) => self.driven(each.loop_token.span, each.label, None, each.body),
            Expr::While(mut each) => {
                let (condition, at) = (&each.cond, crate::tokens::generated(anchor(&each.cond)));
                let body = block_expr(each.body.clone());
                let test = syn::parse_quote_spanned!(at=> if #condition {} else { break; });
                each.body.stmts = vec![Stmt::Expr(test, None), Stmt::Expr(body, None)];
                self.driven(each.while_token.span, each.label, None, each.body)
            }
            Expr::If(branch) => {
                let (condition, then) = (&branch.cond, self.statements(&branch.then_branch.stmts)?);
                let otherwise =
                    branch.else_branch.map(|(_, otherwise)| Stmt::Expr(*otherwise, None));
                let otherwise = self.statements(otherwise.as_slice())?;
                Ok(quote!(if #condition { #then } else { #otherwise }))
            }
            Expr::Block(block) => {
                let (label, code) = (&block.label, self.statements(&block.block.stmts)?);
                Ok(quote!(#label { #code }))
            }
            _ => unreachable!("nothing else has a nest"),
        }
    }
}

fn is_nest(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Expr(expr, _) if has_nest(expr))
}

/// Whether the host can reach a `for` loop in `block`, and follow every jump out of that.
pub(super) fn holds_nest(block: &Block) -> bool {
    let has_value = |jump: &Expr| matches!(jump, Expr::Break(leave) if leave.expr.is_some());
    block.stmts.iter().any(is_nest) && jumps::find_leaving(block, has_value).is_none()
}

fn has_nest(expr: &Expr) -> bool {
    match expr {
        Expr::ForLoop(_) => true,
        Expr::Loop(each) => holds_nest(&each.body),
        Expr::While(each) => !binds(&each.cond) && holds_nest(&each.body),
        Expr::Block(block) => !block.attrs.iter().any(is_directive) && holds_nest(&block.block),
        Expr::If(branch) => {
            let otherwise = branch.else_branch.as_ref().is_some_and(|(_, other)| has_nest(other));
            !binds(&branch.cond) && (holds_nest(&branch.then_branch) || otherwise)
        }
        _ => false,
    }
}

fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(chain) => binds(&chain.left) || binds(&chain.right),
        other => matches!(other, Expr::Let(_)),
    }
}

/// Whether a `let` needs no device. A literal is not worth ending a piece for.
fn is_for_host(local: &Local, is_first: bool) -> bool {
    let Some(init) = &local.init else { return true };
    let is_borrow = bounds::in_borrow(&mut (*init.expr).clone(), &mut |_| {}).is_some();
    init.diverge.is_none()
        && (is_first && bounds::is_literal(&init.expr)
            || is_borrow && !names::reads_through(&local.pat))
}

/// Whether, by the look of it, the values can wait on the host. The survey asks their types.
fn declares_data(local: &Local) -> bool {
    fn is_data(value: &Expr) -> bool {
        match unparenthesised(value) {
            Expr::Closure(_) | Expr::Range(_) | Expr::Reference(_) => false,
            Expr::Lit(literal) => !matches!(literal.lit, syn::Lit::Str(_)),
            Expr::Tuple(tuple) => tuple.elems.iter().all(is_data),
            Expr::MethodCall(call) => {
                !is_among(&call.method, NOT_DATA)
                    && (!is_among(&call.method, LIKE_RECEIVER) || is_data(&call.receiver))
            }
            _ => true,
        }
    }
    let is_data = |init: &syn::LocalInit| names::reads_through(&local.pat) || is_data(&init.expr);
    local.init.as_ref().is_some_and(is_data) && !names::binds_by_ref(&local.pat)
}
