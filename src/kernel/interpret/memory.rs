//! The bytes of a buffer, and the way to an array's elements in them.

use crate::kernel::ir::{Array, Home, Kernel};
use crate::kernel::layout::{AxisLayout, Form, Layout};
use crate::kernel::scalar::Value;
use smallvec::SmallVec;
use std::ops::Range;

/// Whether a loop may read an element. A store makes it `Good`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Good,
    /// Nothing has written it.
    Unwritten,
    /// The host has a newer value.
    Outdated,
}

/// One buffer. An element's mark is that of its first byte.
#[derive(Clone, Debug, Default)]
pub(crate) struct Image {
    pub(crate) bytes: Vec<u8>,
    pub(crate) marks: Vec<Mark>,
}

impl Image {
    pub(crate) fn new(bytes: Vec<u8>, mark: Mark) -> Self {
        Self { marks: vec![mark; bytes.len()], bytes }
    }

    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        Self { bytes: self.bytes[range.clone()].to_vec(), marks: self.marks[range].to_vec() }
    }

    pub(crate) fn paste(&mut self, offset: usize, part: &Self) {
        let range = offset..offset + part.bytes.len();
        self.bytes[range.clone()].copy_from_slice(&part.bytes);
        self.marks[range].copy_from_slice(&part.marks);
    }

    #[inline(always)]
    pub(crate) fn read(&self, offset: usize, size: usize) -> u128 {
        let bytes = &self.bytes[offset..offset + size];
        match *bytes {
            [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]) as u128,
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]) as u128,
            _ => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | byte as u128),
        }
    }

    #[inline(always)]
    pub(super) fn write(&mut self, offset: usize, size: usize, bits: u128) {
        match size {
            8 => self.bytes[offset..offset + 8].copy_from_slice(&(bits as u64).to_le_bytes()),
            _ => self.bytes[offset..offset + size].copy_from_slice(&bits.to_le_bytes()[..size]),
        }
        self.marks[offset] = Mark::Good;
    }
}

/// How indices lead to a position: the table in `kernel::layout`.
#[derive(Debug, Default)]
pub(super) struct Route {
    pub(super) image: usize,
    first: u64,
    /// Outermost first.
    axes: SmallVec<[AxisLayout; 2]>,
}

impl Route {
    /// The route to `axis` of a sequence.
    pub(super) fn to_axis(
        kernel: &Kernel,
        sequence: usize,
        axis: usize,
        image: usize,
        layout: &Layout,
    ) -> Self {
        let shape = &kernel.sequences[sequence].shape;
        let numbers = |axis: usize| {
            let mut numbers = layout.axes[axis];
            numbers.len = shape.axes[axis].fixed.unwrap_or(numbers.len);
            numbers
        };
        Self {
            image,
            first: layout.first,
            axes: shape.lineage(axis).into_iter().map(numbers).collect(),
        }
    }

    /// The position on the last axis that has an index.
    #[inline(always)]
    pub(super) fn position(&self, image: &Image, indices: &[u32], registers: &[u128]) -> u64 {
        let (mut position, mut depth) = (self.first, 0);
        while depth < indices.len() {
            let (axis, index) = (&self.axes[depth], registers[indices[depth] as usize] as u64);
            position = match axis.form {
                Form::Dense if depth == 0 => position.wrapping_add(index),
                Form::Dense => position.wrapping_mul(axis.len).wrapping_add(index),
                _ if depth == 0 => position.wrapping_add(index.wrapping_mul(axis.step)),
                Form::Ragged => entry(image, axis.starts, position) + index * axis.step,
                _ => position.wrapping_mul(axis.pitch).wrapping_add(index.wrapping_mul(axis.step)),
            };
            depth += 1;
        }
        position
    }

    /// The length of its last axis, under indices on those above.
    pub(super) fn len(&self, image: &Image, indices: &[u32], registers: &[u128]) -> u64 {
        match self.axes[self.axes.len() - 1] {
            AxisLayout { form: Form::Ragged, lens, .. } => {
                entry(image, lens, self.position(image, indices, registers))
            }
            AxisLayout { len, .. } => len,
        }
    }
}

fn entry(image: &Image, table: u64, position: u64) -> u64 {
    image.read((table + position * 8) as usize, 8) as u64
}

/// The image of an array that is in no sequence, and the route into it if it is number `image`.
pub(super) fn own_image(array: &Array, lens: &[u64], image: usize) -> Option<(Image, Route)> {
    let zeros = |extents: Vec<u64>| {
        let bytes = vec![0; extents.iter().product::<u64>() as usize * array.ty.bytes()];
        (extents, bytes)
    };
    let (extents, bytes) = match &array.home {
        Home::Column { .. } | Home::Total { .. } => return None,
        Home::Group { .. } => unreachable!("only a GPU runs a jammed kernel"),
        Home::Private { extents } => zeros(extents.clone()),
        Home::Scratch { sequence, extents } => zeros([&[lens[*sequence]], &extents[..]].concat()),
        Home::Constant { extents, values } => {
            let bytes =
                |value: &Value| value.bits().to_le_bytes().into_iter().take(array.ty.bytes());
            (extents.clone(), values.iter().flat_map(bytes).collect())
        }
    };
    let axes = extents.iter().map(|&len| AxisLayout { len, ..AxisLayout::default() }).collect();
    Some((Image::new(bytes, Mark::Good), Route { image, first: 0, axes }))
}
