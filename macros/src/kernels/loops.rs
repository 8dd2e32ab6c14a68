//! A loop in a `kernels` construct: parallel if a launch can prove that right, else driven by the
//! host if there are loops inside it, else serial.

use super::bounds::{self, Items};
use super::pieces::{checked, form};
use super::statements::holds_nest;
use super::{Splitter, found, names};
use crate::body::take_directive;
use crate::clauses::{Clauses, Construct, Mode};
use crate::nest::expand::expand;
use crate::nest::form::Order;
use crate::serial::{self, jumps, modes};
use crate::tokens::{generated, variable};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{
    Block, Expr, ExprForLoop, Label, Lifetime, LitInt, Pat, Stmt, parse_quote, parse_quote_spanned,
};

impl Splitter<'_> {
    pub(super) fn nest(&mut self, mut each: ExprForLoop) -> syn::Result<TokenStream> {
        let (as_written, at) = (each.clone(), each.for_token.span);
        let tokens = take_directive(&mut each.attrs)?.unwrap_or_default();
        let clauses = self.piece_clauses(&Clauses::parse(tokens, Construct::Loop)?);
        let items = bounds::in_head(&mut each.expr.clone(), &mut |_| {});
        let leaves = jumps::find_leaving(&each.body, |jump| !jumps::continues(jump, &each.label));
        let attempt = match (clauses.mode, items) {
            (Some(Mode::Seq), _) => Err("it is marked `seq`"),
            (_, None) => {
                Err("its head is not a range, or a slice's `iter`, `iter_mut` or `chunks`")
            }
            (Some(Mode::Auto) | None, _) if leaves.is_some() => Err("a `break` can end it early"),
            _ => self.attempt(&each, &clauses)?.ok_or("its body is not that of a parallel loop"),
        };

        let otherwise =
            if items == Some(Items::Addresses) && holds_nest(&each.body) && !clauses.has_privates()
            {
                self.driven(at, each.label, Some((*each.pat, *each.expr)), each.body)?
            } else {
                self.serial(at, vec![Stmt::Expr(Expr::ForLoop(as_written), None)], &[])?
            };
        Ok(match attempt {
            Ok(attempt) => {
                quote_spanned!(Span::mixed_site()=> { #attempt if kernels.declined() { #otherwise } })
            }
            Err(reason) => {
                let say = serial::say(at, reason);
                quote!({ #say #otherwise })
            }
        })
    }

    /// The launch that runs the nest if it is parallel, with as many loops joined as can be.
    fn attempt(
        &mut self,
        each: &ExprForLoop,
        clauses: &Clauses,
    ) -> syn::Result<Option<TokenStream>> {
        let is_insisted = clauses.mode == Some(Mode::Independent) || !clauses.reductions.is_empty();
        let deepest = match &clauses.collapse {
            Some((depth, _)) => *depth,
            None if clauses.mode == Some(Mode::Independent) || clauses.has_privates() => 1,
            None => usize::MAX,
        };
        let joined = || std::iter::successors(Some(each), |each| joinable(each));
        for depth in (1..=joined().take(deepest).count()).rev() {
            let mut clauses = clauses.clone();
            clauses.collapse = Some((depth, LitInt::new(&depth.to_string(), each.for_token.span)));
            clauses.tile.retain(|_| depth == deepest);
            match self.joined(each.clone(), clauses, depth) {
                Ok(attempt) => {
                    joined().take(depth).for_each(|each| self.host_calls.note(&each.expr));
                    return Ok(Some(attempt));
                }
                Err(error) if depth == 1 && is_insisted => return Err(error),
                Err(_) => {}
            }
        }
        Ok(None)
    }

    fn joined(
        &mut self,
        mut each: ExprForLoop,
        mut clauses: Clauses,
        depth: usize,
    ) -> syn::Result<TokenStream> {
        let at = each.for_token.span;
        let found = found::reductions(&mut each, depth, &mut clauses, &self.construct.reductions);
        let temporaries = found::temporaries(&mut each, depth, &clauses);
        for level in 1..=depth {
            let each = crate::levels::innermost(&mut each, level);
            bounds::in_head(&mut each.expr, &mut bounds::make_current);
        }
        let borrows = self.keep_last(&mut each, depth, &temporaries);
        modes::optional_unless_stated(&mut each.body)?;
        let piece = checked(&expand(&clauses, &each, &form(Order::IfParallel(found), at))?);
        if temporaries.is_empty() {
            return Ok(piece);
        }
        let say = serial::say(at, "it assigns an outer variable that is more than plain data");
        Ok(quote_spanned! {Span::mixed_site()=>
            if #(__acc::can_keep_last(&#temporaries))&&* {
                #borrows #piece
            } else {
                #say
                kernels.ran(::core::option::Option::None);
            }
        })
    }

    /// A loop whose trips the host starts. With no pattern and head, it is `loop`.
    pub(super) fn driven(
        &mut self,
        at: Span,
        label: Option<Label>,
        head: Option<(Pat, Expr)>,
        body: Block,
    ) -> syn::Result<TokenStream> {
        let span = generated(at);
        let (pattern, mut head) =
            head.unwrap_or_else(|| (parse_quote!(_), parse_quote_spanned!(span=> 0..usize::MAX)));
        self.host_calls.note(&head);
        // A batch computes the head again, after the body may have changed what that names.
        let mut frozen = TokenStream::new();
        bounds::in_head(&mut head, &mut |value| {
            if !bounds::is_literal(value) {
                let name = self.variable("bound");
                bounds::make_current(value);
                frozen.extend(quote!(let #name = #value;));
                *value = variable(name);
            }
        });

        let (done, trips, item) =
            (self.variable("done"), self.variable("trips"), self.variable("item"));
        let own = label.clone().unwrap_or_else(|| {
            let name = Lifetime::new(&format!("'__acc_driven{}", self.names), span);
            parse_quote_spanned!(span=> #name:)
        });
        let mut batch: ExprForLoop = parse_quote_spanned! {span=>
            '__acc_batch: for #pattern in (#head).into_iter().skip(#done).take(#trips) {}
        };
        batch.body = body.clone();
        let (own_name, batch_name) = (&own.name, batch.label.clone().map(|label| label.name));
        jumps::each_leaving(&mut batch.body, &mut |jump| match jump {
            _ if jumps::continues(jump, &label) => *jump = parse_quote!(continue #batch_name),
            Expr::Break(leave) => drop(leave.label.get_or_insert_with(|| own_name.clone())),
            _ => {}
        });
        let batch = self.serial(at, vec![Stmt::Expr(Expr::ForLoop(batch), None)], &[])?;
        let line = at.unwrap().line() as u32;

        let mut stmts = body.stmts;
        let binding = if names::reads_through(&pattern) {
            stmts.insert(0, parse_quote_spanned!(span=> let #pattern = #item;));
            quote!(#item)
        } else {
            quote!(#pattern)
        };
        let outer_calls = std::mem::take(&mut self.host_calls);
        let (trip, end) = (self.statements(&stmts)?, super::end());
        let calls = std::mem::replace(&mut self.host_calls, outer_calls);
        Ok(quote_spanned!(span=> {
            #frozen
            if !launcher.take(::core::result::Result::Ok(())) { break #end; }
            let mut items = ::core::iter::IntoIterator::into_iter(#head);
            let mut pace = kernels.pace(#calls);
            #own loop {
                if let ::core::option::Option::Some((#done, #trips)) = kernels.batch(&mut pace) {
                    __acc::in_sequence(#line, pace.reason());
                    #batch
                    ::core::iter::Iterator::nth(&mut items, #trips - 1);
                }
                let ::core::option::Option::Some(#binding) = ::core::iter::Iterator::next(&mut items) else { break };
                #trip
            }
        }))
    }
}

/// The loop that is the whole of this one's body, if the host can compute its head.
fn joinable(each: &ExprForLoop) -> Option<&ExprForLoop> {
    let [Stmt::Expr(Expr::ForLoop(inner), _)] = &each.body.stmts[..] else { return None };
    let mut are_plain = true;
    let items =
        bounds::in_head(&mut inner.expr.clone(), &mut |value| are_plain &= bounds::is_plain(value));
    (items.is_some() && are_plain && !inner.attrs.iter().any(crate::body::is_directive))
        .then_some(inner)
}
