//! Builds and launches OpenCL C that the user wrote.

use super::compiler::{Function, Module};
use super::context::Context;
use super::mem;
use crate::device::buffer::Part;
use crate::device::lease::Remade;
use crate::device::settings::SETTINGS;
use crate::device::{Buffer, Device, DeviceKind, Stream};
use crate::error::{Error, ErrorKind, Line, Result};
use crate::observe::What;
use parking_lot::Mutex;
use std::collections::HashSet;
use std::sync::Arc;

/// How many sizes of one kernel are remembered as having run.
const MOST_SIZES: usize = 1024;

/// A program, which is built again after a shutdown.
pub(crate) struct Source {
    device: Device,
    line: Line,
    text: String,
    options: String,
    module: Remade<Module>,
}

/// One kernel of a [`Source`].
pub(crate) struct Entry {
    source: Arc<Source>,
    pub(crate) name: String,
    arity: usize,
    /// Held from a launch's first argument until it is queued.
    state: Remade<Mutex<State>>,
}

struct State {
    function: Function,
    sizes_run: HashSet<Vec<usize>>,
}

/// One argument of an [`Entry`].
pub(crate) enum Argument<'a> {
    Value(&'a [u8]),
    /// This many bytes of local memory.
    Local(usize),
    /// `None` is an empty array, which is a null pointer.
    Global(Option<Part<'a>>),
    Constant(Option<Part<'a>>),
}

fn refuse_nul(what: &str, text: &str) -> Result<()> {
    match text.contains('\0') {
        true => Err(Error::new(ErrorKind::Config, format!("there is a NUL character in {what}"))),
        false => Ok(()),
    }
}

impl Source {
    pub(crate) fn build(
        device: Device,
        line: Line,
        text: &str,
        options: &str,
    ) -> Result<Arc<Self>> {
        refuse_nul("the source", text).and(refuse_nul("the options", options))?;
        // OpenCL takes a length of 0 to mean that the text ends in a NUL.
        let (text, options, module) = (format!("{text}\n"), options.to_owned(), device.remade());
        let _lease = device.lease();
        let source = Self { device, line, text, options, module };
        source.module()?;
        Ok(Arc::new(source))
    }

    fn context(&self) -> Result<Arc<Context>> {
        self.device.opencl("a hand-written kernel")?.context()
    }

    fn module(&self) -> Result<Arc<Module>> {
        self.module.get_or_make(|| {
            let context = self.context()?;
            let _step = self.device.building(self.line, (&self.text, &self.options));
            let module =
                Module::obtain(&self.device, &context, self.line, &self.text, &self.options);
            module.map_err(|error| match error.kind() {
                ErrorKind::Driver => error.help("correct the OpenCL C source, or the options"),
                _ => error,
            })
        })
    }

    pub(crate) fn entry(self: &Arc<Self>, name: &str) -> Result<Entry> {
        let _lease = self.device.lease();
        let names = self.module()?.names()?;
        if !names.iter().any(|known| known == name) {
            let what = format!("the program has no kernel `{name}`");
            return Err(
                Error::new(ErrorKind::Config, what).help(format!("its kernels are {names:?}"))
            );
        }
        let (source, name, state) = (self.clone(), name.to_owned(), self.device.remade());
        let mut entry = Entry { source, name, arity: 0, state };
        entry.arity = entry.state()?.lock().function.arity()?;
        Ok(entry)
    }
}

impl Entry {
    pub(crate) fn device(&self) -> &Device {
        &self.source.device
    }

    fn state(&self) -> Result<Arc<Mutex<State>>> {
        self.state.get_or_make(|| {
            let function = self.source.module()?.function(&self.name)?;
            Ok(Mutex::new(State { function, sizes_run: HashSet::new() }))
        })
    }

    /// Queues the kernel on the current stream. No size is 0.
    ///
    /// # Safety
    ///
    /// The arguments have the kinds that the kernel declares, and at these sizes it stays within
    /// them and writes only to the parts that say so.
    pub(crate) unsafe fn launch(
        &self,
        line: Line,
        arguments: &[Argument<'_>],
        global: &[usize],
        local: Option<&[usize]>,
    ) -> Result<()> {
        if arguments.len() != self.arity {
            let what =
                format!("it takes {} arguments, and was given {}", self.arity, arguments.len());
            return Err(Error::new(ErrorKind::Config, what));
        }
        let _lease = self.device().lease();
        let _call = self.device().named_call(What::Kernel, line, Some(&self.name));
        let copies = arguments.iter().map(Argument::copy).collect::<Result<Vec<_>>>()?;
        let passed: Vec<_> = (arguments.iter().zip(&copies))
            .map(|(argument, copy)| match (argument.part()?, copy) {
                (part, Some(buffer)) => Some(Part { buffer, offset: 0, ..part }),
                (part, None) => Some(part),
            })
            .collect();
        let parts: Vec<_> = passed.iter().flatten().copied().collect();
        let items = || global.iter().fold(1, |all: u64, &size| all.saturating_mul(size as u64));
        let _launch = self.device().launching(|| (items(), 0, true));
        // SAFETY: the caller's.
        let enqueue = || unsafe { self.enqueue(arguments, &passed, global, local) };
        self.device().ordered_parts(Stream::current(), &parts, enqueue)?;
        self.device().count_launch();
        for (argument, copy) in arguments.iter().zip(&copies) {
            if let (Some(part @ Part { writes: true, .. }), Some(copy)) = (argument.part(), copy) {
                part.buffer.copy_from(part.offset, copy, 0, part.len)?;
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for `launch`. `passed` has each argument's part, at the start of its buffer.
    unsafe fn enqueue(
        &self,
        arguments: &[Argument<'_>],
        passed: &[Option<Part<'_>>],
        global: &[usize],
        local: Option<&[usize]>,
    ) -> Result<()> {
        let (context, state) = (self.source.context()?, self.state()?);
        let queue = context.queue(Stream::current())?;
        let State { function, sizes_run } = &mut *state.lock();
        for (position, (argument, part)) in arguments.iter().zip(passed).enumerate() {
            let set = match argument {
                // SAFETY: the caller says that the kernel takes a value here.
                Argument::Value(bytes) => unsafe { function.set_value(position, bytes) },
                Argument::Local(bytes) => function.set_local(position, *bytes as u64),
                _ => function.set_buffer(position, part.map(|part| mem(part.buffer.memory()))),
            };
            set.map_err(|error| {
                let help = "give it the kind and the size that the kernel declares";
                error.context(format_args!("argument {position}, counting from 0")).help(help)
            })?;
        }
        // SAFETY: every buffer was just set from a live one, and the caller answers for the kernel.
        let event = self
            .device()
            .with_room(|| unsafe { queue.launch(function.handle(), global, local) })?;
        if let Some(event) = event {
            queue.time_launch([event]);
        }
        if sizes_run.len() == MOST_SIZES {
            sizes_run.clear();
        }
        // PoCL compiles for each new size on a thread of its own, and crashes if the process exits
        // meanwhile.
        let may_compile = self.device().kind() == DeviceKind::Cpu
            && sizes_run.insert([global, local.unwrap_or_default()].concat());
        if may_compile || SETTINGS.synchronous.clone()? { queue.finish() } else { Ok(()) }
    }
}

impl<'a> Argument<'a> {
    fn part(&self) -> Option<Part<'a>> {
        match *self {
            Self::Global(part) | Self::Constant(part) => part,
            _ => None,
        }
    }

    /// A buffer of its own, for a part that cannot be passed where it is. A kernel's pointer is the
    /// start of a buffer, and the limit on constant memory applies to all of that buffer.
    fn copy(&self) -> Result<Option<Buffer>> {
        let is_constant = matches!(self, Self::Constant(_));
        let must_move =
            |part: &Part<'_>| part.offset > 0 || (is_constant && part.len < part.buffer.len());
        let Some(Part { buffer, offset, len, .. }) = self.part().filter(must_move) else {
            return Ok(None);
        };
        let copy = buffer.device().alloc(len)?;
        copy.copy_from(0, buffer, offset, len)?;
        Ok(Some(copy))
    }
}
