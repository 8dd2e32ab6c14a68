//! Decoy calls, which show up a trait's method that hides a twin's: see `acc`'s `kernel::shadow`.

use crate::tokens::{generated, is_among, numbered, unparenthesised};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, ExprMethodCall, Ident};

/// Whether the standard library itself has a method of this name ahead of a sequence's or a number's.
fn is_early_in_std(name: &str) -> bool {
    const NAMES: &str = "map as_slice as_mut_slice each_ref each_mut into_iter clone clone_from into try_into \
                         eq ne lt le gt ge cmp partial_cmp total_cmp min max clamp \
                         add sub mul div rem neg not shl shr bitand bitor bitxor";
    name.contains("ascii") || name.ends_with("_assign") || is_among(name, NAMES)
}

/// Methods of slices that `Vec` has itself.
const VEC_HAS: [&str; 2] = ["len", "is_empty"];

/// One call that may be shadowed.
pub(super) struct Decoy {
    method: Ident,
    arity: usize,
    call: Ident,
    receiver: Ident,
    /// Whether the receiver can be a sequence or a reference, and the name leaves room for a decoy there.
    may_hide_builtin: bool,
}

impl Decoy {
    /// Whether the call's receiver can be anything but a number or a range.
    pub(super) fn is_needed(call: &ExprMethodCall) -> bool {
        !matches!(unparenthesised(&call.receiver), Expr::Cast(_) | Expr::Lit(_) | Expr::Range(_))
    }

    /// `method` is not translated yet.
    pub(super) fn new(method: &ExprMethodCall, call: Ident, receiver: Ident) -> Self {
        let may_hide_builtin = !matches!(unparenthesised(&method.receiver), Expr::Binary(_))
            && !is_early_in_std(&method.method.to_string());
        let (arity, method) = (method.args.len(), method.method.clone());
        Self { method, arity, call, receiver, may_hide_builtin }
    }

    /// The variable that notes the receiver's type.
    pub(super) fn receiver(&self) -> &Ident {
        &self.receiver
    }
}

/// Dead code that tries each call on decoys that take `&self`, `&mut self` and `self`.
pub(super) fn probes(decoys: &[Decoy]) -> TokenStream {
    if decoys.is_empty() {
        return quote!();
    }
    let mut methods: Vec<&Decoy> = Vec::new();
    for decoy in decoys {
        if !methods.iter().any(|known| known.method == decoy.method) {
            methods.push(decoy);
        }
    }
    let declare = |this: TokenStream| {
        let each = methods.iter().map(|Decoy { method, arity, .. }| {
            let params = (0..*arity).map(|_| quote!(_: ()));
            quote!(fn #method(#this #(, #params)*) -> __acc::shadow::Unshadowed { __acc::dead() })
        });
        quote!(#(#each)*)
    };
    let choices = decoys.iter().map(|Decoy { method, call, receiver, .. }| {
        let vec_has_it = VEC_HAS.iter().any(|name| method == name);
        quote_spanned! {generated(method.span())=>
            (&&&__acc::shadow::Suspect::<_, _, #vec_has_it>(#call, #receiver)).__acc_receivers(__AccHarmless)
        }
    });
    // `which` is a position in what `__acc_receivers` gives.
    let try_on = |which: usize| {
        let each = decoys.iter().enumerate().filter(|each| which > 1 || each.1.may_hide_builtin);
        let calls = each.map(|(number, Decoy { method, .. })| {
            let known = methods.iter().find(|known| known.method == *method);
            let args = (0..known.map_or(0, |known| known.arity)).map(|_| quote!(()));
            let (mut chosen, at) = (numbered("chosen", number), generated(method.span()));
            chosen.set_span(at);
            let which = syn::Index { index: which as u32, span: at };
            quote_spanned!(at=> __acc::shadow::unshadowed(#chosen.#which.#method(#(#args),*));)
        });
        calls.collect::<TokenStream>()
    };
    let ahead_of_builtins = |this: TokenStream, calls: TokenStream| {
        let methods = declare(this);
        (!calls.is_empty()).then(|| quote!({
            trait BuiltInThatYourMethodHidesUnlessItIsAnAccRoutine { #methods }
            impl<T: __acc::shadow::Early> BuiltInThatYourMethodHidesUnlessItIsAnAccRoutine for T {}
            #calls
        }))
    };
    let shared = ahead_of_builtins(quote!(&self), try_on(0));
    let exclusive = ahead_of_builtins(quote!(&mut self), try_on(1));
    let (by_value, first, second) = (declare(quote!(self)), try_on(2), try_on(3));
    let chosen = (0..decoys.len()).map(|number| numbered("chosen", number));
    // Its methods are inherent, so that they win over those of a trait that every type has.
    quote!({
        use __acc::shadow::{OnNumber as _, OnOther as _, OnRoutine as _, OnSequence as _};
        struct __AccHarmless;
        impl __AccHarmless { #by_value }
        let (#(#chosen,)*) = (#(#choices,)*);
        #shared
        #exclusive
        {
            trait RoutineThatYourMethodHidesUnlessItIsAnAccRoutine: ::core::marker::Sized { #by_value }
            impl<T> RoutineThatYourMethodHidesUnlessItIsAnAccRoutine for T {}
            #first
            #second
        }
    })
}
