//! The values of `async` and `wait`.

use super::Clauses;
use crate::tokens::{anchor, generated};
use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::Expr;

impl Clauses {
    /// Statements that define `queue: Queue` and `awaited: [Option<Queue>; _]`, in which `None`
    /// stands for all queues. The names have mixed-site hygiene. It is `None` without either clause.
    pub(crate) fn queues(&self) -> Option<TokenStream> {
        if self.queue.is_none() && self.wait.is_none() {
            return None;
        }
        let (krate, span) = (crate::krate(), Span::mixed_site());
        let named = |queue: &Expr| {
            let at = generated(anchor(queue));
            quote_spanned!(at=> ::core::convert::Into::<#krate::Queue>::into(#queue))
        };
        let queue = match &self.queue {
            None => quote_spanned!(span=> #krate::Queue::SYNC),
            Some(None) => quote_spanned!(span=> #krate::get_default_async()),
            Some(Some(queue)) => named(queue),
        };
        let awaited = match self.wait.as_deref() {
            Some([]) => quote_spanned!(span=> [::core::option::Option::None]),
            queues => {
                let queues = queues.unwrap_or_default().iter().map(named);
                quote_spanned!(span=> [#(::core::option::Option::Some(#queues)),*])
            }
        };
        // They are evaluated as written, as `wait(pool.current()), async(pool.next())` needs.
        Some(match self.waits_first {
            true => quote_spanned!(span=> let (awaited, queue) = (#awaited, #queue);),
            false => quote_spanned!(span=> let (queue, awaited) = (#queue, #awaited);),
        })
    }
}
