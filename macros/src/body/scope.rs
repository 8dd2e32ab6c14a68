//! Resolves variables, and gives each a name of its own so that later passes need no scopes.

use crate::nest::places::{is_indexed, root};
use crate::tokens::{generated, is_capitalised, plain_name};
use proc_macro2::{Group, TokenStream, TokenTree};
use std::collections::{HashMap, HashSet};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, Item, Pat, Stmt, UseTree};

/// What the names in a body stand for.
#[derive(Default)]
pub(crate) struct Names {
    /// Each variable's number, by its new name.
    locals: HashMap<String, usize>,
    /// Items that the body declares or imports.
    items: HashSet<String>,
    has_glob: bool,
    /// The variables that may be given a new value, each with whether `=` does that to it or a field.
    pub(super) changed: HashMap<usize, bool>,
    /// A token of the user's own in the body.
    pub(super) context: Option<proc_macro2::Span>,
    /// Lower-case names in patterns that may fail, which rustc must agree are no constants.
    pub(super) doubtful: Vec<Ident>,
}

impl Names {
    pub(crate) fn local(&self, name: &Ident) -> Option<usize> {
        self.locals.get(&name.to_string()).copied()
    }

    /// A variable's name as the user wrote it.
    pub(super) fn written(&self, local: usize) -> &str {
        let name = self.locals.iter().find(|entry| *entry.1 == local);
        name.map_or("", |(name, _)| as_written(name))
    }

    pub(crate) fn count(&self) -> usize {
        self.locals.len()
    }

    /// Whether the name may mean something else outside the body.
    pub(crate) fn is_inner_item(&self, name: &Ident) -> bool {
        let name = name.to_string();
        self.items.contains(&name) || self.has_glob && is_capitalised(&name)
    }

    /// A span at `at` that counts as the user's own code. A panic at a generated span would name
    /// the first line of the macro's invocation instead.
    pub(crate) fn as_users(&self, at: proc_macro2::Span) -> proc_macro2::Span {
        at.resolved_at(self.context.unwrap_or(at))
    }

    /// Gives every variable in `code` such a span, so that a panic in `a / b` names its own line.
    pub(crate) fn with_users_spans(&self, code: TokenStream) -> TokenStream {
        let respan = |token| match token {
            TokenTree::Ident(mut name) if self.local(&name).is_some() => {
                name.set_span(self.as_users(name.span()));
                TokenTree::Ident(name)
            }
            TokenTree::Group(group) => {
                let mut inner =
                    Group::new(group.delimiter(), self.with_users_spans(group.stream()));
                inner.set_span(group.span());
                TokenTree::Group(inner)
            }
            other => other,
        };
        code.into_iter().map(respan).collect()
    }
}

/// A name without the number that resolving it added.
pub(crate) fn as_written(name: &str) -> &str {
    let parts = name.strip_prefix("__").and_then(|rest| rest.split_once('_'));
    parts.filter(|(number, _)| number.parse::<usize>().is_ok()).map_or(name, |(_, name)| name)
}

pub(super) fn resolve(params: &mut [Pat], code: &mut Expr) -> Names {
    let mut resolver = Resolver::default();
    params.iter_mut().for_each(|param| resolver.bind(param, false));
    resolver.visit_expr_mut(code);
    resolver.names
}

#[derive(Default)]
struct Resolver {
    names: Names,
    /// The variables and items in scope, innermost last: how each was written, and its new name.
    scope: Vec<(String, String)>,
    /// Where the current pattern's variables start in `scope`, and whether it may fail.
    pattern: (usize, bool),
}

/// A name with its hygiene: a `macro_rules!` macro's `x` is not its caller's. Only a span's
/// `Debug` form, which starts with the number of its context, tells them apart.
pub(crate) fn spelling(name: &Ident) -> String {
    let span = format!("{:?}", name.span());
    let context = span.split(' ').next().filter(|context| context.starts_with('#'));
    format!("{}{}", name.unraw(), context.unwrap_or(""))
}

impl Resolver {
    fn bind(&mut self, pattern: &mut Pat, may_fail: bool) {
        self.pattern = (self.scope.len(), may_fail);
        self.visit_pat_mut(pattern);
    }

    /// An item hides the variables around its block, from the block's start.
    fn declare(&mut self, name: &Ident) {
        self.names.items.insert(name.to_string());
        self.scope.push((spelling(name), name.to_string()));
    }

    fn import(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => self.import(&path.tree),
            UseTree::Name(name) if name.ident == "self" => {}
            UseTree::Name(name) => self.declare(&name.ident),
            UseTree::Rename(rename) => self.declare(&rename.rename),
            UseTree::Glob(_) => self.names.has_glob = true,
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.import(tree)),
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        visit(self);
        self.scope.truncate(outer);
    }
}

impl VisitMut for Resolver {
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_path_mut(&mut self, _: &mut syn::Path) {}

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        if !matches!(pattern, Pat::Range(_)) {
            visit_mut::visit_pat_mut(self, pattern);
        }
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        let (first, may_fail) = self.pattern;
        if may_fail
            && binding.by_ref.is_none()
            && binding.mutability.is_none()
            && binding.subpat.is_none()
        {
            if is_capitalised(&binding.ident.to_string()) {
                return;
            }
            self.names.doubtful.push(binding.ident.clone());
        }
        let written = spelling(&binding.ident);
        // The alternatives of an or-pattern bind the same variables.
        let name = self.scope[first..]
            .iter()
            .find(|entry| entry.0 == written)
            .map(|entry| entry.1.clone());
        let name = name.unwrap_or_else(|| {
            let name = format!("__{}_{}", self.names.count(), binding.ident.unraw());
            self.names.locals.insert(name.clone(), self.names.count());
            self.scope.push((written, name.clone()));
            name
        });
        binding.ident = Ident::new(&name, generated(binding.ident.span()));
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token.get_or_insert_default();
        self.visit_pat_mut(&mut field.pat);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        self.visit_expr_mut(&mut field.expr);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.scoped(|this| {
            for stmt in &block.stmts {
                match stmt {
                    Stmt::Item(Item::Const(item)) => this.declare(&item.ident),
                    Stmt::Item(Item::Static(item)) => this.declare(&item.ident),
                    Stmt::Item(Item::Use(item)) => this.import(&item.tree),
                    _ => {}
                }
            }
            block.stmts.iter_mut().for_each(|stmt| this.visit_stmt_mut(stmt));
        });
    }

    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        match stmt {
            Stmt::Local(local) => {
                local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
                self.bind(
                    &mut local.pat,
                    local.init.as_ref().is_some_and(|init| init.diverge.is_some()),
                );
            }
            Stmt::Expr(expr, _) => self.visit_expr_mut(expr),
            _ => {}
        }
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| {
            this.bind(&mut arm.pat, true);
            arm.guard.iter_mut().for_each(|(_, guard)| this.visit_expr_mut(guard));
            this.visit_expr_mut(&mut arm.body);
        });
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(name) = plain_name(expr) {
            let written = spelling(name);
            if let Some((_, new)) = self.scope.iter().rfind(|entry| entry.0 == written)
                && self.names.locals.contains_key(new)
            {
                *expr = crate::tokens::variable(Ident::new(new, generated(name.span())));
            }
            return;
        }
        match expr {
            Expr::Const(_) => {}
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                self.bind(&mut test.pat, true);
            }
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                branch
                    .else_branch
                    .iter_mut()
                    .for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            }
            Expr::While(_) => self.scoped(|this| visit_mut::visit_expr_mut(this, expr)),
            Expr::ForLoop(each) => {
                self.visit_expr_mut(&mut each.expr);
                self.scoped(|this| {
                    this.bind(&mut each.pat, false);
                    this.visit_block_mut(&mut each.body);
                });
            }
            Expr::Closure(closure) => self.scoped(|this| {
                closure.inputs.iter_mut().for_each(|param| this.bind(param, false));
                this.visit_expr_mut(&mut closure.body);
            }),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        let (place, is_assigned) = match expr {
            Expr::Assign(assign) => (&*assign.left, true),
            Expr::Reference(borrow) if borrow.mutability.is_some() => (&*borrow.expr, false),
            _ => return,
        };
        if !is_indexed(place)
            && let Some(local) = plain_name(root(place)).and_then(|name| self.names.local(name))
        {
            *self.names.changed.entry(local).or_default() |= is_assigned;
        }
    }
}
