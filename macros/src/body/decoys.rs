//! Decoy calls, which show up a trait's method that hides a twin's: see `acc`'s `kernel::shadow`.

use crate::tokens::{generated, is_among, unparenthesised};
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
    let try_on = |choose: TokenStream, Decoy { method, call, receiver, .. }: &Decoy| {
        let known = methods.iter().find(|known| known.method == *method);
        let args = (0..known.map_or(0, |known| known.arity)).map(|_| quote!(()));
        let vec_has_it = VEC_HAS.iter().any(|name| method == name);
        quote_spanned! {generated(method.span())=>
            __acc::shadow::unshadowed(
                (&&&__acc::shadow::Suspect::<_, _, #vec_has_it>(#call, #receiver)).#choose(__AccHarmless).#method(#(#args),*)
            );
        }
    };
    let ahead_of_builtins = |this: TokenStream, choose: TokenStream| {
        let suspects = decoys.iter().filter(|decoy| decoy.may_hide_builtin);
        let (calls, methods) = (suspects.map(|decoy| try_on(choose.clone(), decoy)), declare(this));
        quote!({
            trait BuiltInThatYourMethodHidesUnlessItIsAnAccRoutine { #methods }
            impl<T: __acc::shadow::Early> BuiltInThatYourMethodHidesUnlessItIsAnAccRoutine for T {}
            #(#calls)*
        })
    };
    let shared = ahead_of_builtins(quote!(&self), quote!(__acc_shared));
    let exclusive = ahead_of_builtins(quote!(&mut self), quote!(__acc_exclusive));
    let by_value = declare(quote!(self));
    let calls = decoys.iter().flat_map(|decoy| {
        [quote!(__acc_first), quote!(__acc_second)].map(|choose| try_on(choose, decoy))
    });
    // Its methods are inherent, so that they win over those of a trait that every type has.
    quote!({
        use __acc::shadow::{OnNumber as _, OnOther as _, OnRoutine as _, OnSequence as _};
        struct __AccHarmless;
        impl __AccHarmless { #by_value }
        #shared
        #exclusive
        {
            trait RoutineThatYourMethodHidesUnlessItIsAnAccRoutine: ::core::marker::Sized { #by_value }
            impl<T> RoutineThatYourMethodHidesUnlessItIsAnAccRoutine for T {}
            #(#calls)*
        }
    })
}
