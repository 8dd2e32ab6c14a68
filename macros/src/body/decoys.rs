//! Decoy calls, which show up a method of the user's that hides a built-in: see `acc`'s `kernel::shadow`.

use crate::tokens::{generated, unparenthesised};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, ExprMethodCall, Ident};

/// Whether the standard library itself has a method of this name at the decoys' steps of lookup.
fn is_early_in_std(name: &str) -> bool {
    const NAMES: &str = "map as_slice as_mut_slice each_ref each_mut into_iter clone clone_from into try_into \
                         eq ne lt le gt ge cmp partial_cmp total_cmp min max clamp \
                         add sub mul div rem neg not shl shr bitand bitor bitxor";
    name.contains("ascii")
        || name.ends_with("_assign")
        || NAMES.split(' ').any(|known| known == name)
}

/// Methods of slices that `Vec` has itself.
const VEC_HAS: [&str; 2] = ["len", "is_empty"];

/// One call that may be shadowed.
pub(super) struct Decoy {
    method: Ident,
    arity: usize,
    call: Ident,
    receiver: Ident,
}

impl Decoy {
    /// Whether the call's receiver can be a sequence or a reference, and its name leaves room for a decoy.
    pub(super) fn is_needed(call: &ExprMethodCall) -> bool {
        let is_computed = matches!(
            unparenthesised(&call.receiver),
            Expr::Binary(_) | Expr::Cast(_) | Expr::Lit(_) | Expr::Range(_)
        );
        !is_computed && !is_early_in_std(&call.method.to_string())
    }

    pub(super) fn new(method: &ExprMethodCall, call: Ident, receiver: Ident) -> Self {
        Self { method: method.method.clone(), arity: method.args.len(), call, receiver }
    }
}

/// Dead code that tries a `&self` decoy and a `&mut self` decoy for each call.
pub(super) fn probes(decoys: &[Decoy]) -> TokenStream {
    let mut methods: Vec<&Decoy> = Vec::new();
    for decoy in decoys {
        if !methods.iter().any(|known| known.method == decoy.method) {
            methods.push(decoy);
        }
    }
    let probe = |this: TokenStream, choose: TokenStream| {
        let declarations = methods.iter().map(|Decoy { method, arity, .. }| {
            let params = (0..*arity).map(|_| quote!(_: ()));
            quote!(fn #method(#this #(, #params)*) -> __acc::shadow::Unshadowed { __acc::dead() })
        });
        let calls = decoys.iter().map(|Decoy { method, call, receiver, .. }| {
            let arity = methods.iter().find(|known| known.method == *method).map_or(0, |known| known.arity);
            let (args, at) = ((0..arity).map(|_| quote!(())), generated(method.span()));
            let vec_has_it = VEC_HAS.iter().any(|name| method == name);
            quote_spanned! {at=>
                __acc::shadow::unshadowed((&&&__acc::shadow::Suspect::<_, _, #vec_has_it>(#call, #receiver)).#choose().#method(#(#args),*));
            }
        });
        quote!({
            use __acc::shadow::{OnNumber as _, OnOther as _, OnSequence as _};
            trait BuiltInThatYourMethodHidesUnlessItIsAnAccRoutine { #(#declarations)* }
            impl<T: __acc::shadow::Early> BuiltInThatYourMethodHidesUnlessItIsAnAccRoutine for T {}
            #(#calls)*
        })
    };
    if decoys.is_empty() {
        return quote!();
    }
    let (shared, exclusive) =
        (probe(quote!(&self), quote!(shared)), probe(quote!(&mut self), quote!(exclusive)));
    quote!(#shared #exclusive)
}
