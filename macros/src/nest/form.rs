//! What sets the other constructs apart from a plain parallel loop. All are expanded as one.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

/// `acc`'s `Order`, or none.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Order {
    #[default]
    Parallel,
    Serial,
    Seq,
    Auto,
    IfParallel(usize),
    Between,
}

#[derive(Default)]
pub(crate) struct Form {
    pub(crate) order: Order,
    /// The user's own code, where that is not the loop.
    pub(crate) own: Option<TokenStream>,
}

impl Form {
    pub(crate) fn new(order: Order) -> Self {
        Self { order, ..Self::default() }
    }

    /// Whether it may run in order, and so may assign what it captures.
    pub(super) fn may_assign(&self) -> bool {
        self.order != Order::Parallel
    }

    /// Whether it never runs in parallel.
    pub(super) fn is_in_order(&self) -> bool {
        matches!(self.order, Order::Serial | Order::Seq | Order::Between)
    }

    /// The statement that runs it, given the arguments of `Launcher::run`.
    pub(super) fn run(&self, arguments: &TokenStream) -> TokenStream {
        let order = match self.order {
            Order::Parallel => {
                return quote_spanned!(Span::mixed_site()=> unsafe { launcher.run(#arguments) };);
            }
            Order::Serial => quote!(Serial),
            Order::Seq => quote!(Seq),
            Order::Auto => quote!(Auto),
            Order::IfParallel(found) => quote!(IfParallel(#found)),
            Order::Between => quote!(Between),
        };
        quote_spanned!(Span::mixed_site()=> unsafe { launcher.run_as(__acc::Order::#order, #arguments) };)
    }
}
