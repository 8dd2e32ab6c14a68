//! Rewrites sugar into the forms that later passes know, and refuses what a device cannot run.

use super::{directive, std_macros};
use crate::tokens::{FirstError, last_name, numbered, refuse, variable};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, ExprMacro, Item, Pat, Stmt, Type, parse_quote};

/// Removes the invisible groups around `macro_rules!` fragments. rustc ignores those that a
/// procedural macro passes on, whereas syn prints the parentheses that precedence needs.
pub(crate) fn ungroup(expr: &mut Expr) {
    struct Ungroup;

    impl VisitMut for Ungroup {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            while let Expr::Group(group) = expr {
                *expr = std::mem::replace(&mut group.expr, Expr::PLACEHOLDER);
            }
            visit_mut::visit_expr_mut(self, expr);
        }
    }

    Ungroup.visit_expr_mut(expr);
}

pub(super) fn desugar(code: &mut Expr) -> syn::Result<()> {
    let mut pass = Desugar(FirstError::default());
    pass.visit_expr_mut(code);
    pass.0.finish()
}

struct Desugar(FirstError);

impl VisitMut for Desugar {
    fn visit_attributes_mut(&mut self, attrs: &mut Vec<Attribute>) {
        const HARMLESS: [&str; 7] = ["allow", "expect", "warn", "deny", "doc", "rustfmt", "inline"];
        for attr in attrs.drain(..) {
            let name = attr.path().segments[0].ident.to_string();
            if directive::is_directive(&attr) {
                let help = "a level goes on a `for` loop, whose number of trips is known when it starts, and `atomic` on a block";
                self.0.note(refuse(attr, "this attribute cannot go on this statement", help));
            } else if !HARMLESS.contains(&&*name) {
                let help = if name == "cfg" { "write `if cfg!(..)`" } else { "remove it" };
                self.0.note(refuse(attr, "this attribute is not supported in device code", help));
            }
        }
    }

    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        match stmt {
            Stmt::Macro(mac) => {
                let expr =
                    ExprMacro { attrs: std::mem::take(&mut mac.attrs), mac: mac.mac.clone() };
                *stmt = Stmt::Expr(Expr::Macro(expr), mac.semi_token);
            }
            Stmt::Item(Item::Const(_) | Item::Static(_) | Item::Use(_) | Item::Type(_)) => return,
            Stmt::Item(item) => {
                return self.0.note(refuse(
                    item,
                    "this item cannot be declared in device code",
                    "move it outside",
                ));
            }
            _ => {}
        }
        visit_mut::visit_stmt_mut(self, stmt);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(directive::Directive { operands, code, .. }) = directive::Directive::of(expr) {
            return operands.into_iter().chain([code]).for_each(|part| self.visit_expr_mut(part));
        }
        match expr {
            Expr::Macro(mac) => {
                self.visit_attributes_mut(&mut mac.attrs);
                match std_macros::expand(&mac.mac) {
                    Ok(Some(expanded)) => *expr = expanded,
                    Ok(None) => return,
                    Err(error) => return self.0.note(error),
                }
                ungroup(expr);
            }
            Expr::Const(_) => return,
            Expr::ForLoop(each) if each.attrs.iter().any(directive::is_directive) => {
                let tokens = directive::take(&mut each.attrs).map(Option::unwrap_or_default);
                self.visit_expr_for_loop_mut(each);
                let each = std::mem::replace(expr, parse_quote!(()));
                return match tokens.and_then(|tokens| crate::levels::marker(&tokens, each)) {
                    Ok(marker) => *expr = marker,
                    Err(error) => self.0.note(error),
                };
            }
            Expr::Assign(assign) if destructures(&assign.left) => {
                self.visit_attributes_mut(&mut assign.attrs);
                let (mut targets, value) = (Vec::new(), &assign.right);
                let pattern = assignee_pattern((*assign.left).clone(), &mut targets);
                let parts = (0..targets.len()).map(|position| numbered("part", position));
                *expr = parse_quote!({ let #pattern = #value; #(#targets = #parts;)* });
            }
            _ => {}
        }
        if let Some((what, help)) = unsupported(expr) {
            return self.0.note(refuse(expr, what, help));
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        if matches!(pattern, Pat::Macro(_) | Pat::Const(_) | Pat::Verbatim(_)) {
            return self.0.note(refuse(
                pattern,
                "this pattern is not supported in device code",
                "write it out",
            ));
        }
        visit_mut::visit_pat_mut(self, pattern);
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::TraitObject(_) => self.0.note(refuse(
                ty,
                "`dyn` is not supported in device code",
                "use a type parameter or an enum",
            )),
            Type::BareFn(_) | Type::Ptr(_) => {
                self.0.note(refuse(
                    ty,
                    "pointers are not supported in device code",
                    "use a reference, or a closure",
                ));
            }
            Type::Array(array) => self.visit_type_mut(&mut array.elem),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

pub(super) const ALLOCATES: (&str, &str) =
    ("device code cannot allocate", "use an array such as `[0.0; 8]`, or allocate before the loop");

fn unsupported(expr: &Expr) -> Option<(&'static str, &'static str)> {
    const OWNERS: [&str; 5] = ["Vec", "Box", "String", "Rc", "Arc"];
    const CELLS: [&str; 3] = ["RefCell", "Mutex", "RwLock"];
    Some(match expr {
        Expr::Unsafe(_) | Expr::RawAddr(_) => (
            "`unsafe` code is not supported in device code",
            "index as usual: checks that can be proved are dropped",
        ),
        Expr::Async(_)
        | Expr::Await(_)
        | Expr::Yield(_)
        | Expr::TryBlock(_)
        | Expr::Verbatim(_) => {
            ("this expression is not supported in device code", "move it outside the loop")
        }
        Expr::Closure(closure) if closure.asyncness.is_some() => {
            ("`async` is not supported in device code", "use a plain closure")
        }
        Expr::MethodCall(call)
            if ["collect", "to_vec", "to_string"].iter().any(|name| call.method == name) =>
        {
            ALLOCATES
        }
        Expr::Call(call) if let Expr::Path(function) = &*call.func => {
            let owner = function.path.segments.iter().nth_back(1)?;
            match last_name(&function.path).as_str() {
                "new" | "with_capacity" | "from"
                    if OWNERS.iter().any(|name| owner.ident == name) =>
                {
                    ALLOCATES
                }
                "new" if CELLS.iter().any(|name| owner.ident == name) => (
                    "interior mutability is not supported in device code",
                    "use a `let mut` variable",
                ),
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn destructures(target: &Expr) -> bool {
    match target {
        Expr::Paren(paren) => destructures(&paren.expr),
        _ => matches!(
            target,
            Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::Infer(_)
        ),
    }
}

/// The left side of a destructuring assignment as a pattern, with a new variable for each target.
fn assignee_pattern(mut assignee: Expr, targets: &mut Vec<Expr>) -> proc_macro2::TokenStream {
    fn replace(part: &mut Expr, targets: &mut Vec<Expr>) {
        let parts: Vec<_> = match part {
            Expr::Infer(_) | Expr::Range(_) => return,
            Expr::Paren(paren) => vec![&mut *paren.expr],
            Expr::Tuple(tuple) => tuple.elems.iter_mut().collect(),
            Expr::Array(array) => array.elems.iter_mut().collect(),
            Expr::Call(call) => call.args.iter_mut().collect(),
            Expr::Struct(fields) => {
                fields
                    .fields
                    .iter_mut()
                    .for_each(|field| field.colon_token = Some(Default::default()));
                fields.fields.iter_mut().map(|field| &mut field.expr).collect()
            }
            _ => {
                let stand_in = variable(numbered("part", targets.len()));
                return targets.push(std::mem::replace(part, stand_in));
            }
        };
        parts.into_iter().for_each(|part| replace(part, targets));
    }
    replace(&mut assignee, targets);
    quote!(#assignee)
}
