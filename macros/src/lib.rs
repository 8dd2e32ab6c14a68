//! The procedural macros of `acc`. They know syntax, never types: see `design/compiler.md`.

mod atomic;
mod body;
mod builtins;
mod clauses;
mod derive;
mod directives;
mod json;
mod kernels;
mod levels;
mod library;
mod nest;
mod routine;
mod serial;
mod tokens;

use library::krate;
use proc_macro::TokenStream;

/// Lets a struct or an enum be mapped to a device, with everything that it owns.
///
/// A field may be marked `#[acc(copyin)]` (never copied back), `#[acc(create)]` (never copied)
/// or `#[acc(skip)]` (host only). The trait of this name has an example.
#[proc_macro_derive(DeepCopy, attributes(acc))]
pub fn derive_deep_copy(input: TokenStream) -> TokenStream {
    derive::deep_copy(&syn::parse_macro_input!(input)).into()
}

/// Runs a `for` loop on the current device, and evaluates to `acc::Result<()>`.
///
/// OpenACC's clauses come first, each followed by a comma: `gang`, `vector`, `num_gangs(n)`,
/// `vector_length(n)`, `collapse(n)`, `reduction(op: ..)`, `copy(..)`, `copyin(..)`, `copyout(..)`,
/// `create(..)`, `present(..)`, `no_create(..)`, `default(present)`, `default(none)` and `if(..)`.
///
/// A loop whose iterations cannot be proved to keep apart is an `Err`, and nothing runs. A fault in
/// the body panics with Rust's message and line, at the latest when the host next sees its results.
#[proc_macro]
pub fn parallel_loop(input: TokenStream) -> TokenStream {
    nest::parallel_loop(input.into()).into()
}

/// Runs a block once on the current device, and evaluates to `acc::Result<()>`.
///
/// It takes the data clauses, `default`, `if`, `reduction`, `private`, `firstprivate`, `fast_math`,
/// `name`, `async` and `wait`, each followed by a comma. Its loops run in order, and a variable
/// that it assigns is back on the host when it returns.
#[proc_macro]
pub fn serial(input: TokenStream) -> TokenStream {
    serial::serial(input.into()).into()
}

/// Runs a block on the current device, with each loop nest in parallel where that is proved to give
/// the sequential result. It evaluates to `acc::Result<()>`.
///
/// It takes the clauses of [`serial!`], and `num_gangs`, `num_workers` and `vector_length`. It finds
/// reductions itself, but reorders a float sum or product only under `fast_math` or a `reduction`
/// clause. What it decides, and why, goes to `tracing` at the debug level.
#[proc_macro]
pub fn kernels(input: TokenStream) -> TokenStream {
    kernels::kernels(input.into()).into()
}

/// Lets device code call a function, or the methods of an impl block or a trait.
///
/// One that holds `#[acc(gang)]`, `#[acc(worker)]` or `#[acc(vector)]` loops names the outermost of
/// those levels, as in `#[acc::routine(vector)]`. The default is `seq`.
///
/// The item stays sequential Rust on the host. A trait needs the attribute on its impls too. A recursive
/// routine needs a bound on the calls in progress at once, as in `#[acc::routine(max_depth = 16)]`.
#[proc_macro_attribute]
pub fn routine(arguments: TokenStream, item: TokenStream) -> TokenStream {
    routine::routine(arguments.into(), item.into()).into()
}

/// Lets the statements of a function, or of the methods of an impl block, carry OpenACC's
/// directives as attributes. Delete them, and the sequential program remains.
///
/// | attribute | is |
/// |---|---|
/// | `#[acc(parallel_loop, ..)]`, `#[acc(serial, ..)]`, `#[acc(kernels, ..)]` | the macro of that name |
/// | `#[acc(data, copy(a), ..)]` | a data region around the statement |
/// | `#[acc(update, self(a), device(b[..n]))]` | updates before the statement |
/// | `#[acc(wait(q))]` | a wait before the statement |
///
/// The signature stays as it is, so an `acc::Error` is a panic.
#[proc_macro_attribute]
pub fn directives(arguments: TokenStream, item: TokenStream) -> TokenStream {
    directives::directives(arguments.into(), item.into()).into()
}

/// Declares built-in methods. Only `acc` itself can use it.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn builtins(implementors: TokenStream, item: TokenStream) -> TokenStream {
    let implementors =
        syn::parse_macro_input!(implementors with syn::punctuated::Punctuated::parse_terminated);
    builtins::expand(&implementors, syn::parse_macro_input!(item)).into()
}
