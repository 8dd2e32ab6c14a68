//! What sets the other constructs apart from a plain parallel loop. All are expanded as one.

use crate::kernels::Driver;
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

/// Its part in a `kernels` construct.
#[derive(Default)]
pub(crate) enum Role {
    #[default]
    None,
    /// The block, which is surveyed and then run as pieces.
    Whole(Driver),
    /// One of those, with its line.
    Piece(u32),
}

#[derive(Default)]
pub(crate) struct Form {
    pub(crate) order: Order,
    pub(crate) role: Role,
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

    pub(super) fn is_piece(&self) -> bool {
        matches!(self.role, Role::Piece(_))
    }

    /// Its `Launcher`.
    pub(super) fn launcher(&self, condition: &TokenStream) -> TokenStream {
        match self.role {
            Role::Piece(line) => quote_spanned!(Span::mixed_site()=> launcher.piece(#line)),
            _ => quote_spanned!(Span::mixed_site()=> __acc::Launcher::new(#condition)),
        }
    }

    /// The statements that run it, given the arguments of `Launcher::run`. `lent` borrows the
    /// captures, and `captures` is the argument that has them.
    pub(super) fn run(
        &self,
        arguments: &TokenStream,
        lent: &[TokenStream],
        captures: &TokenStream,
    ) -> TokenStream {
        let span = Span::mixed_site();
        if let Role::Whole(Driver { slots, survey, pieces }) = &self.role {
            return quote_spanned! {span=>
                #slots
                let mut kernels = unsafe { launcher.survey(#survey, #arguments) };
                if kernels.is_split() { #pieces }
                #(#lent)*
                unsafe { launcher.gather(kernels, #captures) };
            };
        }
        let order = match self.order {
            Order::Parallel => {
                return quote_spanned!(span=> unsafe { launcher.run(#arguments) };);
            }
            Order::Serial => quote!(Serial),
            Order::Seq => quote!(Seq),
            Order::Auto => quote!(Auto),
            Order::IfParallel(found) => quote!(IfParallel(#found)),
            Order::Between => quote!(Between),
        };
        let run =
            quote_spanned!(span=> unsafe { launcher.run_as(__acc::Order::#order, #arguments) });
        if self.is_piece() { quote_spanned!(span=> kernels.ran(#run);) } else { quote!(#run;) }
    }
}
