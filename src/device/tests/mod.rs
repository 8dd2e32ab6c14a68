//! Kernels built by hand, run on every OpenCL device that is found.

mod arithmetic;
mod faults;
mod memory;
mod schedules;

use super::{Buffer, Device, Fault, Launch, Program, devices, opencl};
use crate::error::Line;
use crate::kernel::ir::message::Message;
use crate::kernel::ir::*;
use crate::kernel::layout::{AxisLayout, Form, Layout, dense_forms};
use crate::kernel::scalar::{Primitive, Scalar, Value};
use crate::kernel::shape::Shape;
use crate::kernel::types::Ty;
use std::sync::LazyLock;

const LINE: Line = Line { file: "by_hand.rs", line: 1 };

fn opencl_devices() -> Vec<Device> {
    let found: Vec<_> =
        devices().into_iter().filter(|device| !device.version().is_empty()).collect();
    let required = std::env::var("ACC_TEST_REQUIRE_OPENCL").is_ok_and(|text| !text.is_empty());
    assert!(!(required && found.is_empty()), "there is no OpenCL device");
    found
}

/// Each OpenCL device under each schedule.
fn scheduled_devices() -> Vec<Device> {
    static ALL: LazyLock<Vec<Device>> = LazyLock::new(|| {
        let mut all = opencl_devices();
        for (mut info, mut backend) in opencl::discover(&mut Vec::new()) {
            backend.swap_schedule();
            info.name += " with the other schedule";
            all.push(Device::new(all.len() + 1, info, Some(Box::leak(Box::new(backend)))));
        }
        all
    });
    ALL.clone()
}

fn constant(value: impl Into<Value>) -> Operand {
    Operand::Const(value.into())
}

/// Adds statements to a kernel's body.
struct Builder(Kernel);

impl Builder {
    /// Also gives the counters.
    fn new<const LOOPS: usize>() -> (Self, [Operand; LOOPS]) {
        let counters: [_; LOOPS] = std::array::from_fn(|level| Var(level as u32));
        let kernel = Kernel {
            line: LINE,
            params: Vec::new(),
            sequences: Vec::new(),
            vars: vec![Scalar::U64; LOOPS],
            arrays: Vec::new(),
            counters: counters.to_vec(),
            reductions: Vec::new(),
            body: Vec::new(),
            options: Default::default(),
            procedures: Vec::new(),
            messages: Vec::new(),
        };
        (Self(kernel), counters.map(Operand::Var))
    }

    fn push(&mut self, stmt: Stmt) {
        self.0.body.push(stmt);
    }

    fn block(&mut self, fill: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(&mut self.0.body);
        fill(self);
        std::mem::replace(&mut self.0.body, outer)
    }

    fn var(&mut self, ty: Scalar) -> Var {
        self.0.vars.push(ty);
        Var(self.0.vars.len() as u32 - 1)
    }

    fn set(&mut self, ty: Scalar, op: Op) -> Operand {
        let var = self.var(ty);
        self.push(Stmt::Set(var, op));
        Operand::Var(var)
    }

    fn binary(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        self.set(self.0.type_of(a), Op::Binary(op, a, b))
    }

    fn param(&mut self, ty: Scalar) -> Operand {
        self.0.params.push(ty);
        self.set(ty, Op::Param(self.0.params.len() - 1))
    }

    fn array(&mut self, ty: Scalar, home: Home) -> ArrayId {
        self.0.arrays.push(Array { ty, home });
        ArrayId(self.0.arrays.len() as u32 - 1)
    }

    /// Gives an array for each column.
    fn sequence(&mut self, element: &Ty) -> Vec<ArrayId> {
        let (sequence, shape) = (self.0.sequences.len(), Shape::of(element));
        let columns = shape.columns.iter().enumerate();
        let arrays = columns.map(|(column, c)| self.array(c.ty, Home::Column { sequence, column }));
        let arrays = arrays.collect();
        self.0.sequences.push(Sequence { name: "data".to_owned(), shape });
        arrays
    }

    fn load(&mut self, array: ArrayId, indices: &[Operand]) -> Operand {
        let ty = self.0.arrays[array.index()].ty;
        self.set(ty, Op::Load { array, indices: indices.into(), line: LINE })
    }

    fn store(&mut self, array: ArrayId, indices: &[Operand], value: Operand) {
        self.push(Stmt::Store { array, indices: indices.into(), value, line: LINE });
    }

    /// A message whose text is its operands.
    fn message(&mut self) -> MessageId {
        let wording = std::sync::Arc::new(|operands: &[Value]| format!("{operands:?}\n"));
        self.0.messages.push(Message { line: LINE, wording, raise: |_, text| panic!("{text}") });
        MessageId(self.0.messages.len() as u32 - 1)
    }

    fn reduce(&mut self, op: Binary, seed: Value, value: Operand) {
        let var = self.var(seed.ty());
        self.0.reductions.push(Reduction { var, op, seed: Op::Copy(constant(seed)) });
        self.push(Stmt::Set(var, Op::Binary(op, Operand::Var(var), value)));
    }

    fn finish(self) -> &'static Kernel {
        Box::leak(Box::new(self.0))
    }
}

fn build_dense(device: &Device, kernel: &'static Kernel, proved: &CheckSet) -> Program {
    device.build(kernel, &dense_forms(kernel), proved).unwrap()
}

fn dense(axes: usize, columns: impl IntoIterator<Item = u64>) -> Layout {
    let axes = std::iter::repeat_n(AxisLayout::default(), axes).collect();
    Layout { first: 0, axes, columns: columns.into_iter().collect() }
}

/// A launch with nothing proved and nothing requested.
fn plain<'a>(
    trips: &'a [u64],
    params: &'a [Value],
    sequences: &'a [Option<(&'a Buffer, &'a Layout)>],
) -> Launch<'a> {
    static NONE: LazyLock<CheckSet> = LazyLock::new(CheckSet::default);
    let arguments = Arguments { params, lens: &[], trips };
    Launch {
        arguments,
        sequences,
        footprints: &[],
        proved: &NONE,
        gangs: None,
        workers: None,
        vector_length: None,
        tile: None,
        serial: None,
    }
}

fn upload(device: &Device, words: &[u64]) -> Buffer {
    let buffer = device.alloc(words.len() * 8).unwrap();
    buffer.write(0, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>()).unwrap();
    buffer
}

fn download(buffer: &Buffer, words: usize) -> Vec<u64> {
    let mut bytes = vec![[0; 8]; words];
    buffer.read(0, bytes.as_flattened_mut()).unwrap();
    bytes.into_iter().map(u64::from_le_bytes).collect()
}

fn text_of(fault: Option<Fault>) -> Option<String> {
    let fault = std::panic::AssertUnwindSafe(fault?);
    let payload = std::panic::catch_unwind(move || { fault }.0.raise()).unwrap_err();
    Some(payload.downcast::<String>().unwrap().trim().to_owned())
}
