//! One launch of a `kernels` construct, with what the host does before and after it.

use super::{Splitter, end};
use crate::clauses::Clauses;
use crate::nest::form::{Form, Order, Role};
use crate::serial::{self, block_of, jumps};
use crate::tokens::{generated, number_of, numbered};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, Ident, Lifetime, Stmt, parse_quote};

impl Splitter<'_> {
    /// `own`, with the construct's clauses that a piece does not inherit from its launcher.
    pub(super) fn piece_clauses(&self, own: &Clauses) -> Clauses {
        let mut clauses = own.clone();
        (clauses.fast_math, clauses.name) = (self.construct.fast_math, self.construct.name.clone());
        clauses
    }

    /// Runs `stmts` as one serial piece. Of the variables that they declare, `kept` live on after it.
    pub(super) fn serial(
        &mut self,
        at: Span,
        mut stmts: Vec<Stmt>,
        kept: &[Ident],
    ) -> syn::Result<TokenStream> {
        if let Some(Stmt::Expr(_, semicolon)) = stmts.last_mut() {
            semicolon.get_or_insert_default();
        }
        let (mut before, mut after) = (TokenStream::new(), TokenStream::new());
        for name in kept {
            let (carrier, blank, marker) =
                (self.variable("kept"), self.blank(name.span()), numbered("export", 0));
            let carrier = Ident::new(&carrier.to_string(), generated(name.span()));
            before.extend(quote!(let mut #carrier = #blank;));
            stmts.push(parse_quote!(#carrier = #marker(#name);));
            after.extend(quote!(let mut #name = #carrier;));
        }

        // A jump out of the piece ends it, and the host makes the jump.
        let (taken, label) =
            (self.variable("jump"), Lifetime::new("'__acc_piece", Span::mixed_site()));
        let (mut block, mut leaving) = (block_of(at, stmts), Vec::new());
        jumps::each_leaving(&mut block, &mut |jump| {
            let number = leaving.len() as u32 + 1;
            let jump = std::mem::replace(jump, parse_quote!({ #taken = #number; break #label }));
            leaving.push(quote!(if #taken == #number { #jump }));
        });
        if !leaving.is_empty() {
            before.extend(quote!(let mut #taken = 0_u32;));
            let code = Expr::Block(syn::ExprBlock {
                attrs: Vec::new(),
                label: Some(parse_quote!(#label:)),
                block,
            });
            block = block_of(at, vec![Stmt::Expr(code, None)]);
        }
        let clauses = self.piece_clauses(&Clauses::default());
        let piece = checked(&serial::once(&clauses, block, &form(Order::Between, at))?);
        self.launches += 1;
        Ok(quote!(#before #piece #(#leaving)* #after))
    }
}

pub(super) fn form(order: Order, at: Span) -> Form {
    Form { order, own: Some(quote!({})), role: Role::Piece(at.unwrap().line() as u32) }
}

/// The statement that runs a piece, and ends the construct if that fails.
pub(super) fn checked(piece: &TokenStream) -> TokenStream {
    let end = end();
    quote_spanned!(Span::mixed_site()=> {
        let result = #piece;
        if !launcher.take(result) { break #end; }
    })
}

/// The variable, if `expr` is the marker for one that a piece hands on.
pub(crate) fn exported(expr: &Expr) -> Option<&Expr> {
    let Expr::Call(call) = expr else { return None };
    number_of("export", &call.func).and(call.args.first())
}

/// The marker in the host's copy. Dead code joins the two types, and is not borrow-checked.
pub(crate) fn host_export(expr: &Expr) -> Option<Expr> {
    let value = exported(expr)?;
    Some(Expr::Verbatim(quote!(if false { __acc::dead(); #value } else { __acc::detach(#value) })))
}
