//! Hand-written OpenCL C, launched on present data.

use crate::data::{Found, Number, Numbers, NumbersMut, Wanted};
use crate::device::{Argument, Entry, Queue, Source, current_device};
use crate::error::{Error, ErrorKind, Line, Result};
use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;

/// OpenCL C of your own, built for one device.
///
/// ```
/// let device = &acc::devices()[0];
/// if device.kind() == acc::DeviceKind::Host {
///     println!("there is no OpenCL device");
///     return Ok(());
/// }
/// acc::set_device(device);
///
/// let source = "kernel void scale(float a, global float *x) { x[get_global_id(0)] *= a; }";
/// let scale = acc::opencl::Program::build(source)?.kernel("scale")?;
/// let mut x = acc::enter_data_copyin(vec![1.0_f32; 1024])?;
/// // SAFETY: the arguments are the kernel's, and it has a work-item for each element.
/// unsafe { scale.call([x.len()]).value(2.0_f32).writes(&mut x).launch() }?;
/// assert_eq!(x.exit_copyout()?[0], 2.0);
/// # acc::Result::Ok(())
/// ```
pub struct Program(Arc<Source>);

impl Program {
    /// Builds `source` for the current device.
    ///
    /// # Errors
    ///
    /// `Unsupported` unless that is an OpenCL device, and `Driver`, with the compiler's log, if the
    /// source is wrong.
    #[track_caller]
    pub fn build(source: &str) -> Result<Self> {
        Self::build_with_options(source, "")
    }

    /// As [`build`](Self::build), with options for the compiler, such as `-DTILE=16`.
    #[track_caller]
    pub fn build_with_options(source: &str, options: &str) -> Result<Self> {
        let line = Location::caller().into();
        let built =
            current_device().and_then(|device| Source::build(device, line, source, options));
        built.map(Self).map_err(|error| error.at(line))
    }

    /// The kernel of that name, which may outlive the program.
    #[track_caller]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let line = Location::caller();
        let entry = self.0.entry(name).map_err(|error| error.at(line))?;
        Ok(Kernel { entry })
    }
}

/// One kernel of a [`Program`], which has an example. It runs on the device that it was built for,
/// and threads may share it.
pub struct Kernel {
    entry: Entry,
}

impl Kernel {
    /// Starts a launch over `global` work-items in one, two or three dimensions.
    #[track_caller]
    pub fn call<const N: usize>(&self, global: [usize; N]) -> Call<'_, N> {
        const { assert!(1 <= N && N <= 3, "a launch has one, two or three dimensions") };
        let (line, arguments) = (Location::caller().into(), Vec::new());
        Call {
            kernel: self,
            line,
            global,
            local: None,
            queue: Queue::SYNC,
            arguments,
            borrows: PhantomData,
        }
    }
}

/// A launch of a [`Kernel`] that is being put together. Arguments go in the kernel's order.
///
/// The pointer that the kernel gets for an array is that of its first element, for a sub-slice or a
/// member too. One that does not start its buffer is copied on the device for the launch, and back
/// if it is written. An empty array is a null pointer.
#[must_use = "nothing runs until `launch` is called"]
pub struct Call<'a, const N: usize> {
    kernel: &'a Kernel,
    line: Line,
    global: [usize; N],
    local: Option<[usize; N]>,
    queue: Queue,
    arguments: Vec<Given>,
    borrows: PhantomData<&'a mut ()>,
}

enum Given {
    Value(Vec<u8>),
    Local(usize),
    Global(Wanted),
    Constant(Wanted),
}

impl<'a, const N: usize> Call<'a, N> {
    /// The size of a work-group, which must divide the global size. Without it the driver chooses.
    pub fn local_size(self, local: [usize; N]) -> Self {
        Self { local: Some(local), ..self }
    }

    /// Puts the launch on `queue`.
    #[doc(alias = "async")]
    pub fn on_queue(self, queue: impl Into<Queue>) -> Self {
        Self { queue: queue.into(), ..self }
    }

    /// A scalar. `usize` is OpenCL's `ulong`.
    pub fn value<T: Number>(self, value: T) -> Self {
        // SAFETY: a number has no padding.
        self.bytes(unsafe { std::slice::from_raw_parts((&raw const value).cast(), size_of::<T>()) })
    }

    /// Any other value, such as a vector or a struct, as the device lays it out.
    pub fn bytes(self, value: &[u8]) -> Self {
        self.with(Given::Value(value.to_vec()))
    }

    /// A `__global` pointer to a present array that the kernel only reads.
    pub fn reads(self, array: &'a (impl Numbers + ?Sized)) -> Self {
        let wanted = Wanted::new(array, false, self.line);
        self.with(Given::Global(wanted))
    }

    /// A `__global` pointer to a present array that the kernel may read and write.
    pub fn writes(self, array: &'a mut (impl NumbersMut + ?Sized)) -> Self {
        let wanted = Wanted::new(array, true, self.line);
        self.with(Given::Global(wanted))
    }

    /// A `__constant` pointer to a present array.
    pub fn constant(self, array: &'a (impl Numbers + ?Sized)) -> Self {
        let wanted = Wanted::new(array, false, self.line);
        self.with(Given::Constant(wanted))
    }

    /// A `__local` pointer to `len` elements for each work-group.
    pub fn local<T: Number>(self, len: usize) -> Self {
        // OpenCL refuses a size of 0.
        self.with(Given::Local(len.max(1).saturating_mul(size_of::<T>())))
    }

    fn with(mut self, argument: Given) -> Self {
        self.arguments.push(argument);
        self
    }

    /// Queues the kernel, after all earlier work on its arrays and before all later work on them.
    /// With no work-items, nothing runs.
    ///
    /// # Errors
    ///
    /// `Config` for the wrong number of arguments or a local size that does not divide the global
    /// one, those of [`host_data`](crate::host_data) for an array, and `Driver` for whatever else
    /// the driver refuses.
    ///
    /// # Safety
    ///
    /// Each argument is of the kind that the kernel declares. At these sizes the kernel has no
    /// undefined behaviour: it stays within its arrays, and writes only to those given to
    /// [`writes`](Self::writes).
    pub unsafe fn launch(self) -> Result<()> {
        // SAFETY: the caller's.
        unsafe { self.try_launch() }.map_err(|error| {
            error.context(format_args!("cannot launch `{}`", self.kernel.entry.name)).at(self.line)
        })
    }

    /// # Safety
    ///
    /// As for `launch`.
    unsafe fn try_launch(&self) -> Result<()> {
        let Self { kernel: Kernel { entry }, global, local, .. } = self;
        let divides =
            |local: &[usize; N]| (0..N).all(|d| local[d] > 0 && global[d] % local[d] == 0);
        if let Some(local) = local.filter(|local| !divides(local)) {
            let what =
                format!("the local size {local:?} does not divide the global size {global:?}");
            let help = "round the global size up with `next_multiple_of`, and test the index in the kernel";
            return Err(Error::new(ErrorKind::Config, what).help(help));
        }
        let find = |given: &Given| match given {
            Given::Global(array) | Given::Constant(array) => array.find(entry.device()),
            _ => Ok(None),
        };
        let found = self.arguments.iter().map(find).collect::<Result<Vec<_>>>()?;
        let mut arguments = Vec::new();
        for (given, found) in self.arguments.iter().zip(&found) {
            let part = found.as_ref().map(Found::part).transpose()?;
            arguments.push(match given {
                Given::Value(bytes) => Argument::Value(bytes),
                Given::Local(bytes) => Argument::Local(*bytes),
                Given::Global(_) => Argument::Global(part),
                Given::Constant(_) => Argument::Constant(part),
            });
        }
        if global.contains(&0) {
            return Ok(());
        }
        let _stream = entry.device().stream(self.queue).enter();
        // SAFETY: the caller's.
        unsafe {
            entry.launch(self.line, &arguments, global, local.as_ref().map(|local| &local[..]))
        }?;
        found.iter().flatten().for_each(Found::note_write);
        Ok(())
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").finish_non_exhaustive()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({} on {})", self.entry.name, self.entry.device())
    }
}

impl<const N: usize> fmt::Debug for Call<'_, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Call({} over {:?})", self.kernel.entry.name, self.global)
    }
}
