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
/// or `#[acc(skip)]` (host only).
///
/// The runtime writes fields one by one, and `copyout` data may come back as zeros. So do not derive
/// it for a type whose own `unsafe` code relies on the values of its fields.
///
/// ```
/// #[derive(Clone, acc::DeepCopy)]
/// struct Cell {
///     y: Vec<f64>,
///     #[acc(copyin)]
///     rate: f64,
///     #[acc(skip)]
///     name: String,
/// }
///
/// let mut cells = vec![Cell { y: vec![8.0; 3], rate: 0.5, name: "air".into() }; 10];
/// acc::parallel_loop!(for cell in cells.iter_mut() { cell.y[0] *= cell.rate; })?;
/// assert_eq!(cells[9].y, [4.0, 8.0, 8.0]);
/// # acc::Result::Ok(())
/// ```
#[proc_macro_derive(DeepCopy, attributes(acc))]
pub fn derive_deep_copy(input: TokenStream) -> TokenStream {
    derive::deep_copy(&syn::parse_macro_input!(input)).into()
}

/// Runs a `for` loop on the current device, and evaluates to `acc::Result<()>`.
///
/// OpenACC's clauses come first, each followed by a comma. A loop needs none.
///
/// | for | clauses |
/// |---|---|
/// | loops inside it | `collapse(n)`, `tile(inner, outer)` |
/// | shared variables | `reduction(op: ..)`, `private(..)`, `firstprivate(..)` |
/// | data | `copy(..)`, `copyin(..)`, `copyout(..)`, `create(..)`, `present(..)`, `no_create(..)`, `default(present)`, `default(none)` |
/// | iterations that may meet | `independent`, `auto`, `seq` |
/// | where and when | `if(condition)`, `async(queue)`, `wait(queue, ..)` |
/// | tuning | `gang`, `worker`, `vector`, `num_gangs(n)`, `num_workers(n)`, `vector_length(n)`, `cache(..)`, `fast_math`, `name("..")` |
///
/// In the body, `#[acc(vector)]` or `#[acc(worker)]` makes an inner loop parallel too, and
/// `#[acc(atomic)]` makes an update indivisible. A function that it calls is a [`macro@routine`].
///
/// A loop whose iterations cannot be proved to keep apart is an `Err`, and nothing runs. A fault in
/// the body panics with Rust's message and line, at the latest when the host next sees its results.
///
/// ```
/// let (nx, ny) = (4, 3);
/// let (mut grid, mut largest) = (vec![0; nx * ny], 0);
/// acc::parallel_loop!(collapse(2), reduction(max: largest),
///     for j in 0..ny {
///         for i in 0..nx {
///             grid[j * nx + i] = i * j;
///             largest = largest.max(i * j);
///         }
///     }
/// )?;
/// assert_eq!((grid[7], largest), (3, 6));
/// # acc::Result::Ok(())
/// ```
#[proc_macro]
pub fn parallel_loop(input: TokenStream) -> TokenStream {
    nest::parallel_loop(input.into()).into()
}

/// Runs a block once on the current device, and evaluates to `acc::Result<()>`.
///
/// It takes the data clauses, `default`, `if`, `reduction`, `private`, `firstprivate`, `fast_math`,
/// `name`, `async` and `wait`, each followed by a comma. Its loops run in order, and a variable
/// that it assigns is back on the host when it returns.
///
/// ```
/// let (mut a, mut first_over) = (vec![3, 1, 4, 1, 5], None);
/// acc::serial!(copy(a), {
///     for i in 1..a.len() {
///         a[i] += a[i - 1];
///     }
///     first_over = a.iter().position(|&sum| sum > 5);
/// })?;
/// assert_eq!((a[4], first_over), (14, Some(2)));
/// # acc::Result::Ok(())
/// ```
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
///
/// ```
/// let (mut a, mut b, mut largest) = (vec![1_u64; 100], vec![0; 100], 0);
/// acc::kernels!({
///     // In sequence, since each iteration needs the one before.
///     for i in 1..a.len() {
///         a[i] += a[i - 1];
///     }
///     let total = a[99];
///     // In parallel, with a reduction.
///     for i in 0..b.len() {
///         b[i] = total - a[i];
///         largest = largest.max(b[i]);
///     }
/// })?;
/// assert_eq!((b[98], largest), (1, 99));
/// # acc::Result::Ok(())
/// ```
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
///
/// ```
/// #[acc::routine]
/// fn norm(v: &[f64]) -> f64 {
///     v.iter().map(|x| x * x).sum::<f64>().sqrt()
/// }
///
/// let (vectors, mut norms) = (vec![3.0, 4.0, 5.0, 12.0], [0.0; 2]);
/// acc::parallel_loop!(for (v, out) in vectors.chunks(2).zip(&mut norms) { *out = norm(v); })?;
/// assert_eq!(norms, [5.0, 13.0]);
/// # acc::Result::Ok(())
/// ```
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
///
/// ```
/// #[acc::directives]
/// fn relax(a: &mut [f64], next: &mut [f64], steps: usize) {
///     let n = a.len();
///     #[acc(data, copy(a), create(next))]
///     for _ in 0..steps {
///         #[acc(parallel_loop)]
///         for i in 1..n - 1 { next[i] = 0.5 * (a[i - 1] + a[i + 1]); }
///         #[acc(parallel_loop)]
///         for i in 1..n - 1 { a[i] = next[i]; }
///     }
/// }
///
/// let mut a = [4.0, 0.0, 0.0, 0.0];
/// relax(&mut a, &mut [0.0; 4], 2);
/// assert_eq!(a, [4.0, 2.0, 1.0, 0.0]);
/// ```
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
