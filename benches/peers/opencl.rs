//! The least that a launch can cost: the arguments are set once, and no event is made.

use crate::Result;
use crate::table::{Contender, digest};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::ptr::{null, null_mut};

const SOURCE: &str = "kernel void scale(global const double *x, global double *y) {
    y[get_global_id(0)] = 2.0 * x[get_global_id(0)];
}";

pub struct Scale {
    queue: CommandQueue,
    kernel: Kernel,
    buffers: [Buffer<f64>; 2],
    len: usize,
    launches: usize,
}

impl Scale {
    pub fn new(device: &str, x: &[f64], launches: usize) -> Result<Self> {
        let mut devices = get_all_devices(CL_DEVICE_TYPE_ALL)?.into_iter().map(Device::new);
        let device = devices.find(|found| found.name().is_ok_and(|name| name.trim() == device));
        let context = Context::from_device(&device.ok_or("OpenCL does not list the device")?)?;
        #[allow(deprecated, reason = "its replacement needs OpenCL 2")]
        let queue = CommandQueue::create_default(&context, 0)?;
        let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
        let kernel = Kernel::create(&program, "scale")?;
        // SAFETY: no host memory is lent, the write blocks, and both arguments are buffers.
        let buffers = unsafe {
            let buffer = || Buffer::create(&context, CL_MEM_READ_WRITE, x.len(), null_mut());
            let mut buffers = [buffer()?, buffer()?];
            queue.enqueue_write_buffer(&mut buffers[0], CL_BLOCKING, 0, x, &[])?;
            kernel.set_arg(0, &buffers[0].get())?;
            kernel.set_arg(1, &buffers[1].get())?;
            buffers
        };
        Ok(Self { queue, kernel, buffers, len: x.len(), launches })
    }
}

impl Contender for Scale {
    fn run(&mut self, work: &str) -> Result<()> {
        let waits = work == "waited for";
        let library = cl3::load_library().as_ref().map_err(|_| "OpenCL is not loaded")?;
        let (queue, kernel, len) = (self.queue.get(), self.kernel.get(), &raw const self.len);
        for _ in 0..self.launches {
            let status = library.clEnqueueNDRangeKernel(
                queue,
                kernel,
                1,
                null(),
                len,
                len,
                0,
                null(),
                null_mut(),
            );
            if status != Some(0) {
                return Err(format!("clEnqueueNDRangeKernel returned {status:?}").into());
            }
            if waits {
                self.queue.finish()?;
            }
        }
        Ok(self.queue.finish()?)
    }

    fn digest(&mut self, _: &str) -> Result<u64> {
        let mut y = vec![0.0; self.len];
        // SAFETY: the read blocks, and the buffer is as long as `y`.
        unsafe { self.queue.enqueue_read_buffer(&self.buffers[1], CL_BLOCKING, 0, &mut y, &[]) }?;
        Ok(digest(y.len(), |i| y[i]))
    }
}
