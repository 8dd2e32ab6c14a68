//! Structured data regions, as a block and as a guard.

use super::clauses::Clauses;
use super::exit::Exit;
use super::present::{Access, Ending};
use super::scope::Scope;
use super::variables::{Lend, Variables};
use crate::device::{Unended, current_device};
use crate::error::{Error, Line, Result};
use crate::observe::What;
use std::fmt;
use std::panic::Location;
use tracing::Span;

/// Keeps data on the current device for the length of a closure.
///
/// The closure gets the variables back as one tuple, in the order of the clauses. `Vec`s and boxed
/// slices come back as slices, and anything else as the same reference.
///
/// ```
/// let a = vec![1.0; 1000];
/// let mut b = vec![0.0; 1000];
/// acc::data(|r| r.copyin(&a).copy(&mut b)).run(|(a, b)| {
///     assert!(acc::is_present(a) && acc::is_present(&b[10..20]));
///     Ok(())
/// })?;
/// assert!(!acc::is_present(&a));
/// # Ok::<(), acc::Error>(())
/// ```
#[track_caller]
pub fn data<V: Variables>(clauses: impl FnOnce(Clauses<()>) -> Clauses<V>) -> Data<V> {
    Data { clauses: clauses(Clauses::new()), line: Location::caller().into() }
}

/// Keeps data on the current device until the guard that it returns is ended or dropped.
///
/// ```
/// let (mut field, mut scratch) = (vec![0.0_f32; 64], vec![0.0_f32; 64]);
/// let mut region = acc::data_region(|r| r.copy(&mut field).create(&mut scratch))?;
/// let (u, _scratch) = region.vars();
/// u[0] = 1.0;
/// acc::update_device(&u[..1])?;
/// region.end()?;
/// assert_eq!(field[0], 1.0);
/// # Ok::<(), acc::Error>(())
/// ```
///
/// # Errors
///
/// If a clause fails. The clauses before it are rolled back, and the host's data is untouched.
#[track_caller]
pub fn data_region<V: Variables>(
    clauses: impl FnOnce(Clauses<()>) -> Clauses<V>,
) -> Result<Region<V>> {
    let mut region = data(clauses).enter()?;
    region.unended =
        region.scope.as_ref().and_then(|scope| Unended::new(&scope.device, region.line));
    Ok(region)
}

/// A region that is yet to run. See [`data()`].
#[must_use = "nothing is mapped until `run` is called"]
pub struct Data<V> {
    clauses: Clauses<V>,
    line: Line,
}

impl<V: Variables> Data<V> {
    /// The same as [`Clauses::when`].
    pub fn when(self, condition: bool) -> Self {
        Self { clauses: self.clauses.when(condition), ..self }
    }

    /// Maps the data, runs `body`, and ends the region.
    ///
    /// # Errors
    ///
    /// If a clause, the body or the end fails. If the body does, data that no loop wrote is left
    /// as it was.
    ///
    /// # Panics
    ///
    /// With the fault of a loop that nothing has waited for yet.
    pub fn run<R>(
        self,
        body: impl for<'r> FnOnce(<V as Lend<'r>>::Lent) -> Result<R>,
    ) -> Result<R> {
        self.try_run(body)
    }

    /// As [`run`](Self::run), for a body with an error type of its own.
    ///
    /// ```
    /// let mut a = [1, 2, 3];
    /// let first = acc::data(|r| r.copy(&mut a)).try_run(|(a,)| {
    ///     acc::update_self(a)?;
    ///     Ok::<_, Box<dyn std::error::Error>>(a[0] + "4".parse::<i32>()?)
    /// });
    /// assert_eq!(first.unwrap(), 5);
    /// ```
    pub fn try_run<R, E: From<Error>>(
        self,
        body: impl for<'r> FnOnce(<V as Lend<'r>>::Lent) -> Result<R, E>,
    ) -> Result<R, E> {
        let mut region = self.enter()?;
        let result = region.span.clone().in_scope(|| body(region.vars()));
        let ended = region.close(if result.is_ok() { Ending::Normal } else { Ending::Failed });
        let value = result?;
        ended?;
        Ok(value)
    }

    fn enter(self) -> Result<Region<V>> {
        let Self { clauses: Clauses { mut variables, list, is_enabled, queue, awaited }, line } =
            self;
        if !is_enabled {
            return Ok(Region { variables, scope: None, line, span: Span::none(), unended: None });
        }
        let device = current_device().map_err(|error| error.at(line))?;
        let span = tracing::debug_span!(target: "acc", "data region", %device, %line);
        let _call = device.call(What::Region, line);
        let stream = device.after(&awaited, queue).map_err(|error| error.at(line))?;
        let (mut scope, mut clauses, mut result) = (Scope::new(&device), list.into_iter(), Ok(()));
        scope.stream = stream;
        span.in_scope(|| {
            variables.each(&mut |value, is_exclusive| {
                if let (Ok(()), Some((clause, line))) = (&result, clauses.next()) {
                    let access = if is_exclusive { Access::Writable } else { Access::Frozen };
                    // SAFETY: `variables` borrows the value.
                    result = unsafe { scope.enter(clause, access, None, value, line) };
                }
            });
        });
        result.map(|()| Region { variables, scope: Some(scope), line, span, unended: None })
    }
}

/// The guard of a data region. See [`data_region`].
///
/// Dropping it ends the region as [`end`](Self::end) does, and panics on an error. While a panic
/// unwinds, it only unmaps.
///
/// ```
/// let (mut u, mut sum) = (vec![2; 8], 0);
/// let mut region = acc::data_region(|r| r.copy(&mut u))?;
/// let (held,) = region.vars();
/// acc::parallel_loop!(reduction(+: sum), for x in held.iter() { sum += x; })?;
/// region.end()?;
/// assert_eq!((sum, acc::is_present(&u)), (16, false));
/// # acc::Result::Ok(())
/// ```
#[must_use = "the region ends when this is dropped"]
pub struct Region<V: Variables> {
    variables: V,
    /// `None` under `when(false)`, and after the end.
    scope: Option<Scope>,
    line: Line,
    span: Span,
    unended: Option<Unended>,
}

impl<V: Variables> Region<V> {
    /// The variables as one tuple, in the order of the clauses.
    pub fn vars(&mut self) -> <V as Lend<'_>>::Lent {
        self.variables.lend()
    }

    /// Copies back what the clauses say, and unmaps what nothing else holds.
    ///
    /// # Errors
    ///
    /// If a member was reallocated, or a transfer fails. The region has ended all the same.
    ///
    /// # Panics
    ///
    /// With the fault of a loop that nothing has waited for yet.
    pub fn end(mut self) -> Result<()> {
        self.close(Ending::Normal)
    }

    fn close(&mut self, ending: Ending) -> Result<()> {
        let Some(mut scope) = self.scope.take() else { return Ok(()) };
        let _entered = self.span.enter();
        let _step = scope.device.region_end(self.line);
        let mut exit = Exit::new(ending);
        exit.look(&scope);
        self.variables.each(&mut |value, is_exclusive| match is_exclusive {
            // SAFETY: `variables` borrows the value exclusively.
            true => unsafe { exit.settle(&mut scope, value) },
            false => exit.skip(),
        });
        exit.finish(&mut scope).map_err(|error| error.at(self.line))
    }
}

impl<V: Variables> Drop for Region<V> {
    fn drop(&mut self) {
        if !std::thread::panicking()
            && let Err(error) = self.close(Ending::Dropped)
        {
            panic!("{error}");
        }
    }
}

impl<V> fmt::Debug for Data<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Data").field(&self.clauses).finish()
    }
}

impl<V: Variables> fmt::Debug for Region<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.scope.as_ref().map(|scope| &scope.device);
        f.debug_struct("Region").field("device", &device).finish_non_exhaustive()
    }
}
