//! `kernels!`: a block, split into loop nests and the serial pieces between them, which the host
//! drives. `design/constructs.md` has the scheme.

mod bounds;
mod calls;
mod found;
mod loops;
mod names;
mod pieces;
mod statements;

pub(crate) use pieces::{exported, host_export};

use crate::clauses::{Clauses, Construct};
use crate::nest::form::{Form, Order, Role};
use crate::serial;
use crate::tokens::numbered;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Block, Expr, Ident, Lifetime, Stmt};

pub(crate) fn kernels(tokens: TokenStream) -> TokenStream {
    let parsed = serial::parse(tokens, Construct::Kernels);
    crate::nest::or_failure(parsed.and_then(|(clauses, block)| expand(&clauses, block)))
}

fn expand(clauses: &Clauses, mut block: Block) -> syn::Result<TokenStream> {
    let own = Some(serial::own_copy(&block, clauses));
    let mut whole = clauses.clone();
    if clauses.has_privates() {
        let [Stmt::Expr(Expr::ForLoop(each), _)] = &mut block.stmts[..] else {
            let reason = "`private` is on the construct, and not on one loop";
            let form = Form { own, ..Form::new(Order::Serial) };
            let at = block.brace_token.span.open();
            return Ok(serial::saying(at, reason, &serial::once(clauses, block, &form)?));
        };
        serial::move_privates(&mut whole, each);
    }
    let mut splitter = Splitter {
        construct: &whole,
        names: 0,
        slots: Vec::new(),
        launches: 0,
        host_calls: Default::default(),
    };
    let pieces = splitter.statements(&block.stmts);
    let driver = splitter.driver(pieces.clone().unwrap_or_default());
    let form = Form { own, role: Role::Whole(driver), ..Form::new(Order::Serial) };
    // The block's own mistakes are the plainer ones.
    serial::once(&whole, block, &form).and_then(|construct| pieces.map(|_| construct))
}

/// What stands in for the launch of the whole block.
pub(crate) struct Driver {
    /// The first argument of `Launcher::survey`, with the slots that it needs.
    pub(crate) slots: TokenStream,
    pub(crate) survey: TokenStream,
    pub(crate) pieces: TokenStream,
}

/// Writes the host code that runs a block's pieces.
struct Splitter<'a> {
    construct: &'a Clauses,
    /// How many variables it has made up.
    names: usize,
    /// One for the type of each variable that a piece hands on.
    slots: Vec<Ident>,
    /// How many pieces may run, where 2 stands for any more.
    launches: usize,
    /// Those since the start of the innermost loop that the host drives, or of the block.
    host_calls: calls::HostCalls,
}

impl Splitter<'_> {
    /// A variable of the host's, which pieces may capture and the user cannot name.
    fn variable(&mut self, role: &str) -> Ident {
        self.names += 1;
        Ident::new(&format!("_acc_{role}{}", self.names), Span::mixed_site())
    }

    /// An expression for the value that such a variable has until a piece assigns it.
    fn blank(&mut self, at: Span) -> TokenStream {
        let slot = numbered("kept", self.slots.len());
        let slot = Ident::new(&slot.to_string(), crate::tokens::generated(at));
        self.slots.push(slot.clone());
        quote_spanned!(slot.span()=> __acc::blank(#slot))
    }

    fn driver(&self, pieces: TokenStream) -> Driver {
        let (slots, several, end) = (&self.slots, self.launches > 1, end());
        let calls = &self.host_calls;
        let fresh = slots.iter().map(|_| quote!(__acc::Slot::NEW));
        let fits = slots.iter().map(|slot| quote_spanned!(slot.span()=> __acc::can_wait(#slot)));
        Driver {
            slots: quote!(let (#(#slots,)*) = (#(#fresh,)*);),
            survey: quote!((false #(|| !#fits)*, #several, #calls)),
            pieces: quote!(#end: { #pieces }),
        }
    }
}

/// The label that a failed piece breaks to.
fn end() -> Lifetime {
    Lifetime::new("'__acc_kernels", Span::mixed_site())
}
