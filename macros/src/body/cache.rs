//! The `cache` clause. It becomes a statement of its own, which holds to the end of its block.

use super::{Directive, Translator, directive};
use crate::clauses::{Clauses, Construct};
use crate::json::{Json, array, node};
use crate::levels::{self, Enclosing};
use crate::nest::places::{base_mut, chain};
use crate::tokens::{FirstError, member_name, refuse, text};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Ident, Item, Meta, Stmt, parse_quote};

/// What follows the variable or field that a hint starts from.
enum Step {
    Index(Box<Expr>),
    Field(String),
}

/// A hint's parts. They are not put together as Rust would: `a[j..j + 2][i..i + 2]` is a box.
fn parts(place: &Expr) -> (Expr, Vec<Step>) {
    let (mut base, mut steps) = (place.clone(), Vec::new());
    while chain(&base).any(|part| matches!(part, Expr::Index(_))) {
        match &base {
            Expr::Index(index) => steps.insert(0, Step::Index(index.index.clone())),
            Expr::Field(field) => steps.insert(0, Step::Field(member_name(&field.member))),
            _ => {}
        }
        base = base_mut(&mut base).expect("there is an index below").clone();
    }
    (base, steps)
}

/// The statement for these places, if there are any. Its operands are each one's base and indices.
fn hint(places: &[Expr]) -> Option<Stmt> {
    let mut operands = Vec::new();
    for (base, steps) in places.iter().map(parts) {
        operands.push(base);
        operands.extend(steps.into_iter().filter_map(|step| match step {
            Step::Index(index) => Some(*index),
            Step::Field(_) => None,
        }));
    }
    let marker = || Directive::marker(&quote!(cache(#(#places),*)), &operands, parse_quote!(()));
    (!places.is_empty()).then(|| Stmt::Expr(marker(), Some(Default::default())))
}

/// Makes a statement of each `cache`. It goes ahead of its attribute's, or first in the body of a
/// loop whose variable it uses, or first in the construct that has it.
pub(super) fn separate(code: &mut Expr, enclosing: Enclosing<'_>) -> syn::Result<()> {
    let mut pass = Separate(FirstError::default());
    pass.visit_expr_mut(code);
    if let (Enclosing::Construct(clauses), Expr::Block(body)) = (enclosing, code) {
        body.block.stmts.splice(..0, hint(&clauses.cache));
    }
    pass.0.finish()
}

struct Separate(FirstError);

impl VisitMut for Separate {
    fn visit_block_mut(&mut self, block: &mut Block) {
        for mut stmt in std::mem::take(&mut block.stmts) {
            match take_hints(&mut stmt) {
                Ok(ahead) => block.stmts.extend(ahead),
                Err(error) => self.0.note(error),
            }
            visit_mut::visit_stmt_mut(self, &mut stmt);
            block.stmts.push(stmt);
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// The statement that goes ahead of `stmt`. A loop keeps its attribute, for the other clauses.
fn take_hints(stmt: &mut Stmt) -> syn::Result<Option<Stmt>> {
    let Stmt::Expr(Expr::ForLoop(each), _) = stmt else {
        let mut taken = Taken::default();
        taken.visit_stmt_mut(stmt);
        return taken.error.finish().map(|()| hint(&taken.places));
    };
    let tokens = directive::take(&mut each.attrs.clone()).ok().flatten();
    let Some(Ok(clauses)) = tokens.map(|tokens| Clauses::parse(tokens, Construct::Loop)) else {
        return Ok(None);
    };
    let (depth, mut own) = (levels::depth(&clauses), Vec::new());
    for level in 1..=depth {
        own.extend(names(levels::innermost(each, level).pat.to_token_stream()));
    }
    let uses_own = |place: &Expr| names(place.to_token_stream()).iter().any(|n| own.contains(n));
    let (inside, ahead): (Vec<_>, Vec<_>) = clauses.cache.into_iter().partition(uses_own);
    levels::innermost(each, depth).body.stmts.splice(..0, hint(&inside));
    Ok(hint(&ahead))
}

fn names(tokens: TokenStream) -> Vec<Ident> {
    let of_token = |token| match token {
        TokenTree::Ident(name) => vec![name],
        TokenTree::Group(group) => names(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(of_token).collect()
}

/// Takes the attributes that have `cache` off one statement that is not a `for` loop.
#[derive(Default)]
struct Taken {
    places: Vec<Expr>,
    error: FirstError,
}

impl Taken {
    fn places(attr: &Attribute) -> syn::Result<Vec<Expr>> {
        let tokens = directive::take(&mut vec![attr.clone()])?.unwrap_or_default();
        let clauses = Clauses::parse(tokens, Construct::Loop)?;
        match clauses.word_other_than(&["cache", "seq"]) {
            Some(word) => {
                let help = "only `cache` can go on this statement";
                Err(refuse(word, format!("`{word}` needs a `for` loop"), help))
            }
            None => Ok(clauses.cache),
        }
    }
}

impl VisitMut for Taken {
    fn visit_attributes_mut(&mut self, attrs: &mut Vec<Attribute>) {
        let has_cache = |attr: &mut Attribute| match &attr.meta {
            Meta::List(list) if directive::is_directive(attr) => (list.tokens.clone().into_iter())
                .any(|token| matches!(token, TokenTree::Ident(word) if word == "cache")),
            _ => false,
        };
        for attr in attrs.extract_if(.., has_cache) {
            match Self::places(&attr) {
                Ok(places) => self.places.extend(places),
                Err(error) => self.error.note(error),
            }
        }
    }

    // These have variables of their own, which a statement ahead of this one could not see.
    fn visit_block_mut(&mut self, _: &mut Block) {}

    fn visit_arm_mut(&mut self, _: &mut syn::Arm) {}

    fn visit_expr_closure_mut(&mut self, _: &mut syn::ExprClosure) {}

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

impl Translator<'_> {
    /// The syntax of `expr` if it is the marker of a [`hint`].
    pub(super) fn cache(&mut self, expr: &mut Expr) -> Option<syn::Result<Json>> {
        let Directive { tokens, mut operands, code: Expr::Tuple(_) } = Directive::of(expr)? else {
            return None;
        };
        let places = Clauses::parse(tokens, Construct::Loop).ok()?.cache;
        let syntax = self.exprs(operands.iter_mut().map(|operand| &mut **operand));
        *expr = Expr::Verbatim(quote!({ #(let _ = &(#operands);)* }));
        Some(syntax.map(|operands| {
            let mut operands = operands.into_iter();
            let cached = |place| {
                let base = operands.next();
                let step = |step| match step {
                    Step::Index(_) => node!(Index: operands.next()),
                    Step::Field(name) => node!(Field: name),
                };
                let steps: Vec<_> = parts(place).1.into_iter().map(step).collect();
                array(&[&text(place), &base, &steps])
            };
            node!(Cache: places.iter().map(cached).collect::<Vec<_>>())
        }))
    }
}
