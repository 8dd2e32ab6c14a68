//! The one error type.

use std::fmt;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for a program that wants to react to it.
///
/// ```
/// let absent = acc::update_device(&vec![1.0; 8]);
/// assert_eq!(absent.unwrap_err().kind(), acc::ErrorKind::NotPresent);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Data that had to be on the device is not.
    NotPresent,
    /// A range is partly on the device and partly not.
    PartlyPresent,
    /// A member of a mapped value was reallocated or resized.
    Reallocated,
    /// Two iterations of a loop could not be proved to keep apart.
    MayRace,
    /// The newest values are somewhere other than where they were about to be used.
    Stale,
    /// An element that nothing wrote was read.
    Uninitialized,
    /// Two iterations collided under `independent`.
    Race,
    /// The device has no room, or no buffer that large.
    OutOfMemory,
    /// A device that was asked for does not exist.
    NoDevice,
    /// The code or the data cannot be translated exactly for this device.
    Unsupported,
    /// A setting or a clause has a value that makes no sense.
    Config,
    /// The OpenCL driver reported a failure.
    Driver,
    /// A device that was to be shut down still has data or work, or data that had to move is lent.
    InUse,
}

/// A failure, with a message that says what, where, and what to do about it.
///
/// A bug in a loop's body, such as an index out of bounds, is a panic instead.
///
/// ```
/// let mut a = [1, 2, 3, 4];
/// let error = acc::parallel_loop!(for i in 1..4 { a[i] += a[i - 1]; }).unwrap_err();
/// assert_eq!(error.kind(), acc::ErrorKind::MayRace);
/// assert!(error.to_string().contains("help: "));
/// assert_eq!(a, [1, 2, 3, 4]);
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    what: String,
    place: Option<Line>,
    help: Option<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, what: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, what: what.into(), place: None, help: None }))
    }

    /// Names the user's line, unless a more exact one is named already.
    pub(crate) fn at(mut self, line: impl Into<Line>) -> Self {
        self.0.place.get_or_insert(line.into());
        self
    }

    /// Says what was being done.
    pub(crate) fn context(mut self, doing: impl fmt::Display) -> Self {
        self.0.what = format!("{doing}: {}", self.0.what);
        self
    }

    /// Adds the way out.
    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// The class of this failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.what)?;
        if let Some(place) = &self.0.place {
            write!(f, " ({place})")?;
        }
        if let Some(help) = &self.0.help {
            write!(f, "\nhelp: {help}")?;
        }
        Ok(())
    }
}

// `unwrap` and a `main` that returns `Result` print this form, so it is the readable one too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {}

/// A line of the user's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    /// The file, as `file!()` gives it.
    pub file: &'static str,
    /// The line number, from 1.
    pub line: u32,
}

impl From<&'static std::panic::Location<'static>> for Line {
    fn from(location: &'static std::panic::Location<'static>) -> Self {
        Self { file: location.file(), line: location.line() }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
