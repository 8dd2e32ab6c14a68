//! Owned OpenCL programs and kernels.

use super::context::Context;
use super::driver::{DeviceId, Handle, Mem, attempt, call, failure, invoke};
use super::queue::Queue;
use super::timing::Timed;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::schedule::Grid;
use opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use opencl3::kernel::{
    CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_NUM_ARGS, CL_KERNEL_WORK_GROUP_SIZE, create_kernel,
    get_kernel_info, get_kernel_work_group_info,
};
use opencl3::program::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_KERNEL_NAMES, build_program,
    create_program_with_binary, create_program_with_source, get_program_build_info,
    get_program_info,
};
use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

fn c_string(text: &str) -> CString {
    CString::new(text).expect("generated text has no NUL")
}

/// A built program. Its kernels keep it alive.
pub(super) struct Module {
    device: DeviceId,
    handle: Handle,
}

impl Module {
    pub(super) fn build(context: &Context, source: &str, options: &str) -> Result<Self> {
        let create = || create_program_with_source(context.handle.0, &[source]);
        let handle = Handle(invoke("clCreateProgramWithSource", create)?);
        Self { device: context.device, handle }.finish(options)
    }

    /// # Safety
    ///
    /// `binary` is what [`Self::binary`] gave for a device and a driver like these. A driver checks
    /// little of it, and a CPU's runs it in this process.
    pub(super) unsafe fn load(context: &Context, binary: &[u8], options: &str) -> Result<Self> {
        // SAFETY: the context was made for this device, and the caller answers for the bytes.
        let create = || unsafe {
            create_program_with_binary(context.handle.0, &[context.device.0.0], &[binary])
        };
        let handle = Handle(invoke("clCreateProgramWithBinary", create)?);
        Self { device: context.device, handle }.finish(options)
    }

    fn finish(self, options: &str) -> Result<Self> {
        let (program, device) = (self.handle.0, self.device.0.0);
        let build = || build_program(program, &[device], &c_string(options), None, null_mut());
        match attempt(build) {
            Ok(()) => Ok(self),
            Err(code @ CL_BUILD_PROGRAM_FAILURE) => {
                let ask = || get_program_build_info(program, device, CL_PROGRAM_BUILD_LOG);
                let log = attempt(ask);
                let log = log.map(String::from).unwrap_or_default();
                let what = format!("{}:\n{}", failure("clBuildProgram", code), log.trim());
                Err(Error::new(ErrorKind::Driver, what).help(
                    "this is a bug in acc or in the driver; ACC_OPENCL_DUMP=1 writes the source to a file",
                ))
            }
            Err(code) => Err(failure("clBuildProgram", code)),
        }
    }

    /// The driver's own form of it, if the driver has one.
    pub(super) fn binary(&self) -> Option<Vec<u8>> {
        let ask = || get_program_info(self.handle.0, CL_PROGRAM_BINARIES);
        let binaries = attempt(ask).ok()?;
        Vec::<Vec<u8>>::from(binaries).into_iter().find(|binary| !binary.is_empty())
    }

    /// The names of its kernels.
    pub(super) fn names(&self) -> Result<Vec<String>> {
        let ask = || get_program_info(self.handle.0, CL_PROGRAM_KERNEL_NAMES);
        let names = String::from(invoke("clGetProgramInfo", ask)?);
        Ok(names.split_terminator(';').map(str::to_owned).collect())
    }

    pub(super) fn function(&self, name: &str) -> Result<Function> {
        let kernel = invoke("clCreateKernel", || create_kernel(self.handle.0, &c_string(name)))?;
        Ok(Function { device: self.device, handle: Handle(kernel), buffers: Vec::new() })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: this is our one reference. Kernels hold their own.
        let _ = unsafe { call!(clReleaseProgram(self.handle.0)) };
    }
}

/// An OpenCL kernel, which keeps its arguments from one launch to the next.
pub(super) struct Function {
    device: DeviceId,
    handle: Handle,
    /// By argument, the serial number of the buffer that it is known to hold; 0 for null.
    buffers: Vec<Option<u64>>,
}

impl Function {
    pub(super) fn handle(&self) -> Handle {
        self.handle
    }

    /// How many arguments it takes.
    pub(super) fn arity(&self) -> Result<usize> {
        let ask = || get_kernel_info(self.handle.0, CL_KERNEL_NUM_ARGS);
        invoke("clGetKernelInfo", ask).map(|count| u32::from(count) as usize)
    }

    /// The most work-items in one of its groups.
    pub(super) fn most_lanes(&self) -> Result<u64> {
        let (kernel, device) = (self.handle.0, self.device.0.0);
        let ask = || get_kernel_work_group_info(kernel, device, CL_KERNEL_WORK_GROUP_SIZE);
        invoke("clGetKernelWorkGroupInfo", ask).map(|lanes| usize::from(lanes) as u64)
    }

    /// The local memory that it takes, until an argument is given some.
    pub(super) fn local_bytes(&self) -> Result<u64> {
        let (kernel, device) = (self.handle.0, self.device.0.0);
        let ask = || get_kernel_work_group_info(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE);
        invoke("clGetKernelWorkGroupInfo", ask).map(u64::from)
    }

    /// # Safety
    ///
    /// The argument is not a buffer: the driver would take the bytes for a handle.
    pub(super) unsafe fn set_value(&mut self, argument: usize, bytes: &[u8]) -> Result<()> {
        let (len, value) = (bytes.len(), bytes.as_ptr().cast());
        // SAFETY: the driver copies `len` bytes, and `&mut self` keeps other threads out.
        unsafe { call!(clSetKernelArg(self.handle.0, argument as u32, len, value)) }
    }

    /// Gives each work-group this much local memory, through an argument that points to some.
    pub(super) fn set_local(&mut self, argument: usize, bytes: u64) -> Result<()> {
        // SAFETY: there is no value for the driver to read, and `&mut self` keeps other threads out.
        unsafe { call!(clSetKernelArg(self.handle.0, argument as u32, bytes as usize, null())) }
    }

    #[inline]
    pub(super) fn set_buffer(&mut self, argument: usize, mem: Option<&Mem>) -> Result<()> {
        let (serial, handle) = mem.map_or((0, null_mut()), |mem| (mem.serial, mem.handle.0));
        match self.buffers.get(argument) == Some(&Some(serial)) {
            true => Ok(()),
            false => self.replace_buffer(argument, serial, Handle(handle)),
        }
    }

    fn replace_buffer(&mut self, argument: usize, serial: u64, handle: Handle) -> Result<()> {
        if self.buffers.len() <= argument {
            self.buffers.resize(argument + 1, None);
        }
        self.buffers[argument] = None;
        let (len, value) = (size_of::<*mut c_void>(), (&raw const handle.0).cast());
        // SAFETY: the handle is live or null, and `&mut self` keeps other threads out.
        unsafe { call!(clSetKernelArg(self.handle.0, argument as u32, len, value)) }?;
        self.buffers[argument] = Some(serial);
        Ok(())
    }

    /// # Safety
    ///
    /// The buffers that were last set are live, and on this grid the kernel stays within them.
    pub(super) unsafe fn enqueue(&self, queue: &Queue, grid: &Grid) -> Result<Option<Timed>> {
        let local = grid.lanes.map(|lanes| lanes as usize);
        let global = [0, 1, 2].map(|d| grid.groups[d] as usize * local[d]);
        // SAFETY: the caller's.
        unsafe { queue.launch(self.handle, &global, Some(&local)) }
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: this is our one reference. Queued launches hold their own.
        let _ = unsafe { call!(clReleaseKernel(self.handle.0)) };
    }
}
