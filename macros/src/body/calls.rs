//! Calls, whose witnesses reach the callee's twin by the route that the call itself takes.

use super::Translator;
use super::decoys::Decoy;
use crate::json::{Json, array, node};
use crate::tokens::{generated, is_among, is_capitalised, last_name, numbered, plain_name, twin};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprPath, Ident, PathArguments};

/// Free functions of the standard library that `acc`'s `builtins::functions` lowers.
const STD_FUNCTIONS: &[&str] = &[
    "swap",
    "replace",
    "take",
    "drop",
    "size_of",
    "align_of",
    "min",
    "max",
    "identity",
    "black_box",
    "on_device",
    "from_fn",
    "zip",
    "once",
    "empty",
    "repeat",
    "repeat_n",
    "repeat_with",
    "successors",
];

/// Standard traits that `acc`'s `builtins::traits` has a trait of twins for, under the same name.
const STD_TRAITS: &[&str] = &[
    "Clone",
    "Default",
    "From",
    "Into",
    "TryFrom",
    "TryInto",
    "PartialEq",
    "PartialOrd",
    "Ord",
    "Iterator",
    "IntoIterator",
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Rem",
    "BitAnd",
    "BitOr",
    "BitXor",
];

/// Functions of the standard traits, whose twins any type may have. A type's own function of the
/// same name would hide the real one and not the twin, so the call is noted with its item.
const STD_METHODS: &[&str] = &[
    "clone",
    "default",
    "from",
    "into",
    "try_from",
    "try_into",
    "eq",
    "ne",
    "partial_cmp",
    "lt",
    "le",
    "gt",
    "ge",
    "cmp",
    "min",
    "max",
    "clamp",
];

pub(crate) const PRIMITIVES: [&str; 16] = [
    "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128",
    "usize", "bool", "char",
];

/// Whether a trait of the user's for floats may well repeat one of their own methods by this name.
pub(crate) fn is_float_maths(name: &str) -> bool {
    const NAMES: &str = "abs sqrt cbrt exp exp2 exp_m1 ln ln_1p log log2 log10 powf powi sin cos tan sin_cos asin acos atan atan2 \
                         sinh cosh tanh asinh acosh atanh hypot mul_add floor ceil round trunc fract signum recip copysign \
                         min max clamp is_nan is_finite is_infinite";
    is_among(name, NAMES)
}

/// Whether the path names a function of a type or a trait, and not of a module.
fn is_associated(path: &ExprPath) -> bool {
    let owner = path.path.segments.iter().nth_back(1).map(|owner| owner.ident.to_string());
    path.qself.is_some()
        || owner.is_some_and(|owner| is_capitalised(&owner) || PRIMITIVES.contains(&&*owner))
}

fn is_owned_by(path: &ExprPath, traits: &[&str]) -> bool {
    let owner = path.path.segments.iter().nth_back(1);
    owner.is_some_and(|owner| traits.iter().any(|name| owner.ident == name))
}

fn associated_twin(path: &ExprPath) -> TokenStream {
    let owner = match &path.qself {
        Some(qself) => (qself.position == 0).then(|| qself.ty.to_token_stream()),
        None => path.path.segments.iter().nth_back(1).map(ToTokens::to_token_stream),
    };
    let float = owner.filter(|owner| {
        is_float_maths(&last_name(&path.path)) && matches!(&*owner.to_string(), "f32" | "f64")
    });
    let mut path = path.clone();
    let Some(last) = path.path.segments.last_mut() else { return quote!(#path) };
    last.ident = twin(&last.ident);
    let (last, owner) = (last.clone(), path.path.segments.iter().nth_back(1));
    let this = path.qself.as_ref().map_or(quote!(_), |qself| qself.ty.to_token_stream());
    if let Some(float) = float {
        quote!(<#float as __acc::Float>::#last)
    } else if is_owned_by(&path, STD_TRAITS) {
        match path.qself {
            Some(_) => quote!(<#this as __acc::traits::#owner>::#last),
            None => quote!(__acc::traits::#owner::#last),
        }
    } else {
        quote!(#path)
    }
}

/// `#[routine]` declares an enum of the function's name, so one `use` imports both. Where there
/// is none, the name falls through to the outer import.
fn free_twin(path: &ExprPath, at: Span) -> TokenStream {
    let (mut import, like_std) =
        (path.path.clone(), STD_FUNCTIONS.contains(&&*last_name(&path.path)));
    let arguments = import
        .segments
        .last_mut()
        .map(|last| std::mem::replace(&mut last.arguments, PathArguments::None));
    let (fallback, arguments) =
        if like_std { (quote!(MaybeStd), None) } else { (quote!(NotRoutine), arguments) };
    quote_spanned!(generated(at)=> {
        use __acc::#fallback as __AccTwin;
        { use #import as __AccTwin; <__AccTwin>::as_acc_routine #arguments }
    })
}

impl Translator<'_> {
    /// The slot of a call of `name`. A few built-ins need to know more of their result's type.
    fn call_slot(&mut self, at: Span, ask: &str, name: &str) -> (usize, Ident) {
        let question = match (name, ask) {
            ("default" | "unwrap_or_default", _) | ("take", "function") => {
                quote!(result().for_default())
            }
            ("size_of" | "align_of", "function") => quote!(size()),
            _ => return self.slot(at, ask),
        };
        let ask = Ident::new(ask, generated(at));
        self.slot_with(at, |slot| quote!(__acc::knowing(move || (#slot.#ask(), #slot.#question))))
    }

    pub(super) fn call(&mut self, expr: &mut Expr, at: Span) -> syn::Result<Json> {
        let Expr::Call(call) = expr else { unreachable!("the caller matched") };
        let is_local = plain_name(&call.func).is_some_and(|name| self.names.local(name).is_some());
        let path = match &*call.func {
            Expr::Path(path) if !is_local => path.clone(),
            _ => {
                return Ok(
                    node!(Invoke: self.expr(&mut call.func)?, self.coercibles(&mut call.args)?),
                );
            }
        };
        let name = last_name(&path.path);
        if is_capitalised(&name) {
            let fields: Vec<_> = self
                .coercibles(&mut call.args)?
                .iter()
                .enumerate()
                .map(|(position, arg)| array(&[&position.to_string(), arg]))
                .collect();
            let (position, slot) = self.slot(at, "adt");
            // The pattern makes sure that this is a constructor, and no function with a capital.
            // The value comes last, where the type that is expected of it guides its fields' coercions.
            *expr = Expr::Verbatim(
                quote_spanned!(generated(at)=> ({ if let #path(..) = #slot.get() {} #slot.is(#expr) })),
            );
            return Ok(node!(Construct: position, name, fields, None::<bool>));
        }
        let args = self.exprs(&mut call.args)?;
        let is_standard = STD_METHODS.contains(&&*name) || is_owned_by(&path, STD_TRAITS);
        if is_associated(&path) && !is_standard {
            self.calls_methods = true;
            let ((position, slot), twin, values) =
                (self.call_slot(at, "callee", &name), associated_twin(&path), &call.args);
            *expr = Expr::Verbatim(quote_spanned!(generated(at)=> #slot.call(#twin(#values))));
            return Ok(node!(Call: position, args));
        }
        Ok(node!(Call: self.paired(&mut call.func, &path, at), args))
    }

    pub(super) fn function_value(&mut self, expr: &mut Expr, at: Span) -> Json {
        let Expr::Path(path) = expr.clone() else { unreachable!("the caller matched") };
        node!(Function: self.paired(expr, &path, at))
    }

    fn paired(&mut self, function: &mut Expr, path: &ExprPath, at: Span) -> usize {
        self.calls_methods |= is_associated(path);
        let (ask, twin) = if is_associated(path) {
            ("associated", associated_twin(path))
        } else {
            ("function", free_twin(path, at))
        };
        let (position, slot) = self.call_slot(at, ask, &last_name(&path.path));
        *function = Expr::Verbatim(quote_spanned!(generated(at)=> #slot.pair(#path, #twin)));
        position
    }

    pub(super) fn method_call(&mut self, expr: &mut Expr, at: Span) -> syn::Result<Json> {
        let Expr::MethodCall(call) = expr else { unreachable!("the caller matched") };
        self.calls_methods = true;
        let (position, slot) = self.call_slot(at, "callee", &call.method.to_string());
        self.receivers.extend(self.root_local(&call.receiver).map(|local| (local, position)));
        if let Some(outside) = self.outside {
            outside.note_receiver(call, &slot);
        }
        let decoy = Decoy::is_needed(call)
            .then(|| Decoy::new(call, slot.clone(), numbered("receiver", position)));
        let (receiver, args) = (self.expr(&mut call.receiver)?, self.exprs(&mut call.args)?);
        if let Some(decoy) = decoy {
            let (noted, value) = (decoy.receiver(), &call.receiver);
            *call.receiver =
                Expr::Verbatim(quote_spanned!(generated(at)=> (*#noted.receiver(&(#value)))));
            self.decoys.push(decoy);
        }
        if is_float_maths(&call.method.to_string()) {
            let value = &call.receiver;
            *call.receiver =
                Expr::Verbatim(quote_spanned!(generated(at)=> __acc::shadow::Ahead::of(&(#value))));
        }
        call.method = twin(&call.method);
        *expr = Expr::Verbatim(quote_spanned!(generated(at)=> #slot.call(#expr)));
        Ok(node!(Method: position, receiver, args))
    }
}
