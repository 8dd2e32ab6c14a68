//! Runs one launch.

use super::code::{Access, Code, Instruction, Quick};
use super::memory::{Image, Mark, Route, own_image};
use super::races::Watch;
use super::{Element, Outcome, Placed, Said, Stop, Sums, column_of};
use crate::kernel::ir::eval;
use crate::kernel::ir::{Arguments, Binary, Compare, Home, MessageId, Op, Operand, Reduction, Var};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::shape::Shape;

impl Code<'_> {
    /// Runs every iteration in order. Each sequence that it touches has an image and a layout.
    pub(crate) fn run(
        &self,
        arguments: Arguments<'_>,
        images: &mut Vec<Image>,
        sequences: &[Placed<'_>],
        sums: Sums,
    ) -> Outcome {
        let lent = images.len();
        let mut machine = Machine::new(self, arguments, images, sequences);
        let reductions = &self.kernel.reductions;
        let is_accurate = |reduction: &&Reduction| {
            sums == Sums::Accurate
                && reduction.op == Binary::Add
                && self.kernel.vars[reduction.var.index()].is_float()
        };
        let mut sums: Vec<_> =
            reductions.iter().filter(is_accurate).map(|sum| (sum.var, -0.0, 0.0)).collect();
        let stop = machine.iterations(arguments.trips, &mut sums).err().map(|stop| *stop);
        let total = |&Reduction { var, .. }: &Reduction| match sums.iter().find(|sum| sum.0 == var)
        {
            Some(&(_, sum, magnitude)) => {
                (Value::float(self.kernel.vars[var.index()], sum), magnitude)
            }
            None => (machine.value(Operand::Var(var)), 0.0),
        };
        let ((totals, magnitudes), prints) = (reductions.iter().map(total).unzip(), machine.prints);
        images.truncate(lent);
        Outcome { totals, magnitudes, prints, stop }
    }
}

/// Where an array's elements are.
#[derive(Default)]
struct Storage {
    route: Route,
    /// The byte offset of position 0.
    start: u64,
    size: usize,
    is_bool: bool,
    /// For a tag, the `start` and `size` of its variants' fields.
    fields: Vec<(u64, usize)>,
}

/// The length of an axis.
enum Length {
    Known(u64),
    Member(Route),
}

struct Machine<'a, 'k> {
    code: &'a Code<'k>,
    registers: Vec<u128>,
    images: &'a mut [Image],
    arrays: Vec<Storage>,
    lengths: Vec<Length>,
    /// The images that each iteration must write before it reads.
    scratch: Vec<usize>,
    iteration: u64,
    /// Where each call in progress goes back to.
    calls: Vec<usize>,
    /// Outermost first.
    watches: Vec<Watch<'a>>,
    prints: Vec<Said>,
}

impl<'a, 'k> Machine<'a, 'k> {
    fn new(
        code: &'a Code<'k>,
        arguments: Arguments<'_>,
        images: &'a mut Vec<Image>,
        sequences: &[Placed<'_>],
    ) -> Self {
        let kernel = code.kernel;
        let (mut arrays, mut scratch) = (Vec::new(), Vec::new());
        for array in &kernel.arrays {
            let mut storage = Storage {
                size: array.ty.bytes(),
                is_bool: array.ty == Scalar::Bool,
                ..Storage::default()
            };
            if let Some((image, route)) = own_image(array, arguments.lens, images.len()) {
                // Copying an enum reads the fields of variants that it never had.
                if let Home::Scratch { sequence, .. } = array.home
                    && let shape = &kernel.sequences[sequence].shape
                    && (0..shape.columns.len())
                        .all(|column| fields_of(shape, column).next().is_none())
                {
                    scratch.push(images.len());
                }
                images.push(image);
                storage.route = route;
            } else if let Some((sequence, column)) = column_of(&array.home)
                && let Some((image, layout)) = sequences[sequence]
            {
                let shape = &kernel.sequences[sequence].shape;
                let is_beside =
                    |&field: &usize| shape.columns[field].axis == shape.columns[column].axis;
                let place = |field: usize| (layout.columns[field], shape.columns[field].ty.bytes());
                storage.route =
                    Route::to_axis(kernel, sequence, shape.columns[column].axis, image, layout);
                (storage.start, storage.fields) = (
                    layout.columns[column],
                    fields_of(shape, column).filter(is_beside).map(place).collect(),
                );
            }
            arrays.push(storage);
        }
        let length = |&(sequence, axis): &(usize, usize)| match (
            kernel.sequences[sequence].shape.axes[axis].fixed,
            sequences[sequence],
        ) {
            _ if axis == 0 => Length::Known(arguments.lens[sequence]),
            (None, Some((image, layout))) => {
                Length::Member(Route::to_axis(kernel, sequence, axis, image, layout))
            }
            (fixed, _) => Length::Known(fixed.unwrap_or(0)),
        };
        let (lengths, mut registers) =
            (code.axes.iter().map(length).collect(), code.registers.clone());
        for (register, param) in registers[kernel.vars.len()..].iter_mut().zip(arguments.params) {
            *register = param.bits();
        }
        for reduction in &kernel.reductions {
            registers[reduction.var.index()] = match reduction.seed {
                Op::Param(param) => arguments.params[param].bits(),
                Op::Copy(Operand::Const(seed)) => seed.bits(),
                _ => unreachable!("a seed is a parameter or a constant"),
            };
        }
        let is_vouched = kernel.options.independent && !code.watched.is_empty();
        let watches = is_vouched.then(|| Watch::new(&code.watched, None)).into_iter().collect();
        let (calls, prints) = Default::default();
        Self {
            code,
            registers,
            images,
            arrays,
            lengths,
            scratch,
            iteration: 0,
            calls,
            watches,
            prints,
        }
    }

    /// Each of `sums` takes its variable's value, and that value's size, after every iteration.
    fn iterations(&mut self, trips: &[u64], sums: &mut [(Var, f64, f64)]) -> Result<(), Box<Stop>> {
        let counters = &self.code.kernel.counters;
        for iteration in 0..trips.iter().product() {
            self.iteration = iteration;
            if let Some(watch) = self.watches.first_mut() {
                watch.trip = iteration;
            }
            for &image in &self.scratch {
                self.images[image].marks.fill(Mark::Unwritten);
            }
            self.body()?;
            for (var, sum, magnitude) in &mut *sums {
                let share = self.value(Operand::Var(*var));
                (*sum, *magnitude) = (*sum + share.as_f64(), *magnitude + share.as_f64().abs());
                self.registers[var.index()] = Value::neutral(share.ty(), Binary::Add).bits();
            }
            for (counter, &trips) in counters.iter().zip(trips).rev() {
                let counter = &mut self.registers[counter.index()];
                *counter = if *counter + 1 < trips.into() { *counter + 1 } else { 0 };
                if *counter != 0 {
                    break;
                }
            }
        }
        Ok(())
    }

    fn body(&mut self) -> Result<(), Box<Stop>> {
        let code = self.code;
        let (instructions, mut next) = (code.instructions.as_slice(), code.start);
        loop {
            let registers = self.registers.as_mut_slice();
            next += 1;
            match instructions[next - 1] {
                Instruction::Copy(to, from) => registers[to as usize] = registers[from as usize],
                Instruction::Quick(op, to, a, b) => {
                    registers[to as usize] =
                        quick(op, registers[a as usize], registers[b as usize]);
                }
                Instruction::Eval(var, op) => self.evaluate(var, op),
                Instruction::Load(to, ref access) => {
                    self.registers[to as usize] = self.load(access)?
                }
                Instruction::Store(from, ref access) => {
                    self.store(access, self.registers[from as usize])?
                }
                Instruction::Len(to, axis, ref indices) => {
                    registers[to as usize] = u128::from(match &self.lengths[axis] {
                        &Length::Known(len) => len,
                        Length::Member(route) => {
                            route.len(&self.images[route.image], indices, registers)
                        }
                    });
                }
                Instruction::Jump(to) => next = to,
                Instruction::JumpUnless(condition, to) if registers[condition as usize] == 0 => {
                    next = to
                }
                Instruction::Test(var, end, to) => {
                    let end =
                        Value::from_bits(code.kernel.vars[var.index()], registers[end as usize]);
                    if !eval::compare(Compare::Lt, self.value(Operand::Var(var)), end) {
                        next = to;
                    }
                }
                Instruction::Next(var, to) => {
                    let (ty, counter) =
                        (code.kernel.vars[var.index()], &mut registers[var.index()]);
                    (*counter, next) = (Value::from_bits(ty, counter.wrapping_add(1)).bits(), to);
                }
                Instruction::Check(holds, message, operands) if registers[holds as usize] == 0 => {
                    return Err(Box::new(Stop::Fault(self.say(message, operands))));
                }
                Instruction::JumpUnless(..) | Instruction::Check(..) => {}
                Instruction::Print(message, operands) => {
                    self.prints.push(self.say(message, operands))
                }
                Instruction::Call(procedure) => {
                    self.calls.push(std::mem::replace(&mut next, procedure))
                }
                Instruction::Return => match self.calls.pop() {
                    Some(caller) => next = caller,
                    None => return Ok(()),
                },
                Instruction::Watch(line) => {
                    self.watches.push(Watch::new(&code.watched, Some(line)))
                }
                Instruction::NextTrip => {
                    self.watches.last_mut().into_iter().for_each(|watch| watch.trip += 1)
                }
                Instruction::Unwatch => drop(self.watches.pop()),
            }
        }
    }

    fn value(&self, operand: Operand) -> Value {
        match operand {
            Operand::Var(var) => {
                Value::from_bits(self.code.kernel.vars[var.index()], self.registers[var.index()])
            }
            Operand::Const(value) => value,
        }
    }

    /// An operation whose precondition fails works on an unspecified value, and gives one.
    fn evaluate(&mut self, var: Var, op: &Op) {
        let value =
            eval::op(op, self.code.kernel.vars[var.index()], |operand| Some(self.value(operand)));
        self.registers[var.index()] = value.map_or(0, Value::bits);
    }

    fn say(&self, message: MessageId, operands: &[Operand]) -> Said {
        let operands = operands.iter().map(|&operand| self.value(operand)).collect();
        Said { iteration: self.iteration, message, operands }
    }

    #[inline(always)]
    fn load(&mut self, access: &Access) -> Result<u128, Box<Stop>> {
        let storage = &self.arrays[access.array.index()];
        let image = &self.images[storage.route.image];
        let offset = offset(
            storage.start,
            storage.size,
            storage.route.position(image, &access.indices, &self.registers),
        );
        let (mark, bits, is_bool) =
            (image.marks[offset], image.read(offset, storage.size), storage.is_bool);
        if !self.watches.is_empty() {
            self.watch(access, offset, false)?;
        }
        match mark {
            Mark::Good => Ok(if is_bool { u128::from(bits != 0) } else { bits }),
            _ => Err(Box::new(Stop::Marked {
                element: self.element(access),
                mark,
                offset,
                line: access.line,
            })),
        }
    }

    #[inline(always)]
    fn store(&mut self, access: &Access, bits: u128) -> Result<(), Box<Stop>> {
        let storage = &self.arrays[access.array.index()];
        let image = &mut self.images[storage.route.image];
        let position = storage.route.position(image, &access.indices, &self.registers);
        let at = offset(storage.start, storage.size, position);
        image.write(at, storage.size, bits);
        // A new variant replaces the whole value, though only its own fields are stored.
        for &(start, size) in &storage.fields {
            image.marks[offset(start, size, position)] = Mark::Good;
        }
        if self.watches.is_empty() { Ok(()) } else { self.watch(access, at, true) }
    }

    #[inline(never)]
    fn watch(&mut self, access: &Access, offset: usize, writes: bool) -> Result<(), Box<Stop>> {
        let met = self.watches.iter_mut().find_map(|watch| {
            Some((
                watch.note((access.array, offset), (writes, access.is_atomic), access.line)?,
                watch.nested,
            ))
        });
        met.map_or(Ok(()), |(touches, nested)| {
            Err(Box::new(Stop::Race { element: self.element(access), touches, nested }))
        })
    }

    fn element(&self, access: &Access) -> Element {
        let indices = access.indices.iter().map(|&index| self.registers[index as usize] as u64);
        Element { array: access.array, indices: indices.collect() }
    }
}

#[inline(always)]
fn offset(start: u64, size: usize, position: u64) -> usize {
    start.wrapping_add(position.wrapping_mul(size as u64)) as usize
}

/// If a column is a tag, the columns of its variants.
fn fields_of(shape: &Shape, tag: usize) -> impl Iterator<Item = usize> {
    let (columns, inside) = (&shape.columns, format!("{}.", shape.columns[tag].path));
    (tag + 1..columns.len()).take_while(move |&column| columns[column].path.starts_with(&inside))
}

#[inline(always)]
fn quick(op: Quick, wide_a: u128, wide_b: u128) -> u128 {
    macro_rules! float {
        ($op:ident, $ty:ty) => {{
            let (a, b) = (<$ty>::from_bits(wide_a as _), <$ty>::from_bits(wide_b as _));
            let result = match $op {
                Binary::Add => a + b,
                Binary::Sub => a - b,
                Binary::Mul => a * b,
                _ => a / b,
            };
            result.to_bits() as u128
        }};
    }
    let (a, b) = (wide_a as u64, wide_b as u64);
    match op {
        Quick::Add => a.wrapping_add(b) as u128,
        Quick::Sub => a.wrapping_sub(b) as u128,
        Quick::Mul => a.wrapping_mul(b) as u128,
        Quick::AddFits => !a.overflowing_add(b).1 as u128,
        Quick::SubFits => (b <= a) as u128,
        Quick::MulFits => !a.overflowing_mul(b).1 as u128,
        Quick::Less => (wide_a < wide_b) as u128,
        Quick::AtMost => (wide_a <= wide_b) as u128,
        Quick::Equal => (wide_a == wide_b) as u128,
        Quick::Float64(op) => float!(op, f64),
        Quick::Float32(op) => float!(op, f32),
    }
}
