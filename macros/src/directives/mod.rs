//! `#[directives]`: turns `#[acc(..)]` on a function's statements into the macros and calls that
//! they stand for.

mod directive;
mod jumps;
mod region;

use crate::body::{Strip, is_directive};
use crate::tokens::{last_name, refuse};
use directive::{Directive, take_directives};
use proc_macro2::TokenStream;
use quote::quote;
use region::Region;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, ExprMacro, Item, Lifetime, Macro, Stmt, parse_quote};

/// The item comes even after an error, so one mistake gives one message.
pub(crate) fn directives(arguments: TokenStream, tokens: TokenStream) -> TokenStream {
    let Ok(mut item) = syn::parse2::<Item>(tokens.clone()) else { return tokens };
    let mut pass = Expansion::default();
    if !arguments.is_empty() {
        let help = "put the clauses in `#[acc(..)]` on a statement";
        pass.errors.push(refuse(arguments, "`#[acc::directives]` takes no arguments", help));
    }
    match item {
        Item::Fn(_) | Item::Impl(_) | Item::Trait(_) | Item::Mod(_) => {
            pass.visit_item_mut(&mut item)
        }
        _ => pass.errors.push(refuse(
            &item,
            "`#[acc::directives]` cannot go on this item",
            "put it on a function or an impl block",
        )),
    }
    let errors = pass.errors.into_iter().map(syn::Error::into_compile_error);
    quote!(#item #(#errors)*)
}

/// Something around the code at hand that a jump may go to, or through.
enum Frame {
    Loop(Option<Lifetime>),
    Block(Lifetime),
    Region(Region),
}

#[derive(Default)]
struct Expansion {
    /// Innermost last, back to the start of the function or closure.
    frames: Vec<Frame>,
    regions: usize,
    /// How many jumps have been rewritten.
    jumps: usize,
    errors: Vec<syn::Error>,
}

impl Expansion {
    fn inside(&mut self, frame: Frame, visit: impl FnOnce(&mut Self)) {
        self.frames.push(frame);
        visit(self);
        self.frames.pop();
    }

    /// Visits code that no jump can leave.
    fn apart(&mut self, visit: impl FnOnce(&mut Self)) {
        let frames = std::mem::take(&mut self.frames);
        visit(self);
        self.frames = frames;
    }

    /// Puts `directives`, outermost first, around `code`.
    fn apply(&mut self, directives: &[Attribute], code: &mut Expr) {
        let Some((attr, inner)) = directives.split_first() else {
            return self.visit_expr_mut(code);
        };
        match Directive::parse(attr) {
            Ok(Directive::Compute(construct)) => *code = construct.around(inner, code),
            Ok(Directive::Data(clauses)) => {
                let region = Region::new(self.regions, attr, &clauses);
                self.regions += 1;
                self.inside(Frame::Region(region.clone()), |pass| pass.apply(inner, code));
                *code = region.around(code);
            }
            Ok(Directive::Before(calls)) => {
                self.apply(inner, code);
                *code = parse_quote!({ #calls #code });
            }
            Err(error) => {
                self.errors.push(error);
                Strip.visit_expr_mut(code);
            }
        }
    }

    /// The directives on a `let` go around its value, or ahead of it.
    fn statement(&mut self, mut stmt: Stmt, out: &mut Vec<Stmt>) {
        match &mut stmt {
            Stmt::Macro(mac) if !self.frames.is_empty() || mac.attrs.iter().any(is_directive) => {
                let call = ExprMacro { attrs: mac.attrs.clone(), mac: mac.mac.clone() };
                let (mut code, jumps) = (Expr::Macro(call), self.jumps);
                self.visit_expr_mut(&mut code);
                if self.jumps > jumps || mac.attrs.iter().any(is_directive) {
                    stmt = Stmt::Expr(code, mac.semi_token);
                }
            }
            Stmt::Local(local) if local.attrs.iter().any(is_directive) => {
                let mut directives = take_directives(&mut local.attrs);
                while let Some(Ok(Directive::Before(calls))) =
                    directives.first().map(Directive::parse)
                {
                    let cfgs = local.attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
                    out.push(parse_quote!(#(#cfgs)* { #calls }));
                    directives.remove(0);
                }
                let is_compute =
                    |attr: &&Attribute| matches!(Directive::parse(attr), Ok(Directive::Compute(_)));
                let misplaced = if local.init.is_some() {
                    directives.iter().find(is_compute)
                } else {
                    directives.first()
                };
                if let Some(attr) = misplaced {
                    let help =
                        "declare the variable first, and assign it in a block under the directive";
                    self.errors.push(refuse(attr, "this directive cannot go on a `let`", help));
                } else if let Some(init) = &mut local.init {
                    self.apply(&directives, &mut init.expr);
                    init.diverge
                        .iter_mut()
                        .for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
                }
            }
            _ => self.visit_stmt_mut(&mut stmt),
        }
        out.push(stmt);
    }
}

/// A routine's attributes are those of device code.
fn is_routine(attrs: &[Attribute]) -> bool {
    attrs.iter().any(|attr| last_name(attr.path()) == "routine")
}

impl VisitMut for Expansion {
    fn visit_item_mut(&mut self, item: &mut Item) {
        match item {
            Item::Fn(syn::ItemFn { attrs, .. })
            | Item::Impl(syn::ItemImpl { attrs, .. })
            | Item::Trait(syn::ItemTrait { attrs, .. })
                if is_routine(attrs) => {}
            _ => self.apart(|pass| visit_mut::visit_item_mut(pass, item)),
        }
    }

    fn visit_impl_item_fn_mut(&mut self, method: &mut syn::ImplItemFn) {
        if !is_routine(&method.attrs) {
            self.visit_block_mut(&mut method.block);
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        for stmt in std::mem::take(&mut block.stmts) {
            self.statement(stmt, &mut block.stmts);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        crate::body::excuse_braces(expr);
        if let Some(attrs) = crate::tokens::attributes(expr).filter(|a| a.iter().any(is_directive))
        {
            let (directives, others) = (take_directives(attrs), std::mem::take(attrs));
            self.apply(&directives, expr);
            *expr = parse_quote!(#(#others)* { #expr });
            return;
        }
        let label = |label: &Option<syn::Label>| label.as_ref().map(|label| label.name.clone());
        match expr {
            Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) => {
                self.apart(|pass| visit_mut::visit_expr_mut(pass, expr));
            }
            Expr::ForLoop(each) => {
                self.visit_expr_mut(&mut each.expr);
                self.inside(Frame::Loop(label(&each.label)), |pass| {
                    pass.visit_block_mut(&mut each.body)
                });
            }
            Expr::While(syn::ExprWhile { label: name, .. })
            | Expr::Loop(syn::ExprLoop { label: name, .. }) => {
                self.inside(Frame::Loop(label(name)), |pass| visit_mut::visit_expr_mut(pass, expr));
            }
            Expr::Block(syn::ExprBlock { label: Some(label), block, .. }) => {
                self.inside(Frame::Block(label.name.clone()), |pass| pass.visit_block_mut(block));
            }
            _ => {
                visit_mut::visit_expr_mut(self, expr);
                self.jumps += usize::from(jumps::rewrite(expr, &self.frames));
            }
        }
    }

    /// Finds the jumps in arguments such as those of `println!`.
    fn visit_macro_mut(&mut self, mac: &mut Macro) {
        let is_construct = ["parallel_loop", "serial", "kernels"].contains(&&*last_name(&mac.path));
        if !is_construct && let Some(mut arguments) = jumps::arguments(mac) {
            let jumps = self.jumps;
            arguments.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            if self.jumps > jumps {
                mac.tokens = quote!(#arguments);
            }
        }
    }
}
