//! Reads buffers back as a kernel would, by the rules of `kernel::layout`, in both layouts.

use super::{Columns, Fill, Place, Placement, View};
use crate::data::describe::parts::{Part, Raw, Way};
use crate::data::{DeepCopy, Seq};
use crate::device::{Device, devices};
use crate::kernel::layout::{Form, Layout};
use crate::kernel::shape::Shape;
use fastrand::Rng;
use std::mem::swap;

#[derive(Clone, Debug, PartialEq, crate::DeepCopy)]
struct Cell {
    id: u16,
    u: Vec<f64>,
    v: Vec<f64>,
    matrix: [[u32; 3]; 2],
    rows: Vec<[i16; 2]>,
    parts: Vec<Piece>,
    spare: Vec<Piece>,
    boxed: Box<(bool, [u8; 4], Vec<u8>)>,
    maybe: Option<Vec<i64>>,
}

#[derive(Clone, Debug, PartialEq, crate::DeepCopy)]
enum Piece {
    Point(char, [u8; 2]),
    Line(Vec<u32>),
    Nothing,
}

/// Enough cells to be interleaved. `jitter` makes lengths differ.
fn cells(rng: &mut Rng, jitter: usize) -> Vec<Cell> {
    fn some<T>(rng: &mut Rng, jitter: usize, make: impl Fn(&mut Rng) -> T) -> Vec<T> {
        (0..4 + rng.usize(..=jitter)).map(|_| make(rng)).collect()
    }
    let piece = |rng: &mut Rng| match rng.u8(..8) {
        0 => Piece::Point(rng.char(..), [rng.u8(..), 7]),
        1 => Piece::Nothing,
        _ => Piece::Line(some(rng, jitter, |rng| rng.u32(..))),
    };
    let cell = |id| Cell {
        id,
        u: some(rng, jitter, Rng::f64),
        v: some(rng, 2 * jitter, Rng::f64),
        matrix: [(); 2].map(|()| [(); 3].map(|()| rng.u32(..))),
        rows: some(rng, jitter, |rng| [rng.i16(..), rng.i16(..)]),
        parts: some(rng, jitter, piece),
        spare: some(rng, jitter, piece),
        boxed: Box::new((rng.bool(), [rng.u8(..); 4], some(rng, 30 * jitter, |rng| rng.u8(..)))),
        maybe: (rng.u8(..9) > 0).then(|| some(rng, 0, |rng| rng.i64(..))),
    };
    (0..260).map(cell).collect()
}

fn seq_of<T: DeepCopy + ?Sized>(value: *const T) -> Seq {
    // SAFETY: every caller passes a live value.
    unsafe { Raw::new(value).target().0 }
}

struct Mapped {
    device: Device,
    placement: Placement,
}

impl Mapped {
    fn view(&self, seq: Seq) -> View {
        let place = self.placement.place_in_elements(seq).or(self.placement.place_in_members(seq));
        let Some(Place::Within(view)) = place else { panic!("{place:?}") };
        view
    }

    /// Asserts that the device has `value` from its element `skipped` on.
    fn assert_has<T: DeepCopy + ?Sized>(&self, value: &T, skipped: usize) {
        let mut bytes = vec![0; self.placement.bytes];
        self.placement.buffer().unwrap().read(0, &mut bytes).unwrap();
        let seq = seq_of(value);
        let layout = self.placement.layout_of(&self.view(seq.slice(skipped..seq.len)), skipped);
        let shape = Shape::of(&seq.element.ty());
        assert_eq!(
            (layout.axes.len(), layout.columns.len()),
            (shape.axes.len(), shape.columns.len())
        );
        let step = if layout.axes[0].form == Form::Strided { layout.axes[0].step } else { 1 };
        for k in skipped..seq.len {
            let position = layout.first.wrapping_add(k as u64 * step);
            compare(seq.slice(k..k + 1), position, 1, 0, &layout, &bytes);
        }
    }

    fn follow_swaps<T: DeepCopy + ?Sized>(&mut self, value: &T) {
        let (seq, view) = (seq_of(value), self.view(seq_of(value)));
        // SAFETY: the value is borrowed.
        unsafe {
            assert!(!self.placement.is_in_step(&view, seq));
            self.placement = self.placement.relabelled(&view, seq).unwrap_or_else(|| {
                self.placement
                    .moved(&self.device, &self.placement.moves(&view, seq).unwrap())
                    .unwrap()
            });
            assert!(self.placement.is_in_step(&self.view(seq), seq));
        }
    }
}

fn compare(
    one: Seq,
    position: u64,
    mut axis: usize,
    mut column: usize,
    layout: &Layout,
    bytes: &[u8],
) {
    let load = |offset: u64, size: usize| {
        let mut bits = [0; 16];
        bits[..size].copy_from_slice(&bytes[offset as usize + position as usize * size..][..size]);
        u128::from_le_bytes(bits)
    };
    let mut each = |part: Part<'_>| match part {
        Part::Scalar(value, _) => {
            assert_eq!(load(layout.columns[column], value.ty().bytes()), value.bits());
            column += 1;
        }
        Part::Sequence(inner, _) => {
            let at = layout.axes[axis];
            let (len, start, step) = match at.form {
                Form::Dense => (at.len, position * at.len, 1),
                Form::Strided => (at.len, position * at.pitch, at.step),
                Form::Fixed { .. } => unreachable!("only programs have this form"),
                Form::Ragged => (load(at.lens, 8) as u64, load(at.starts, 8) as u64, at.step),
            };
            assert!(inner.start.is_null() || len == inner.len as u64);
            for k in 0..inner.len {
                compare(
                    inner.slice(k..k + 1),
                    start + k as u64 * step,
                    axis + 1,
                    column,
                    layout,
                    bytes,
                );
            }
            let shape = Shape::of(&inner.element.ty());
            (axis, column) = (axis + shape.axes.len(), column + shape.columns.len());
        }
    };
    // SAFETY: the element is part of a borrowed value.
    unsafe { Raw { at: one.start, len: 1, repr: one.element }.visit(Way::START, &mut each) }
}

fn in_every_layout(test: impl Fn(&mut Mapped, &mut [Cell])) {
    for device in devices().into_iter().filter(|device| !device.is_host()) {
        for (interleave, jitter) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
            let mut cells = cells(&mut Rng::with_seed(7), jitter);
            // SAFETY: the cells are live.
            let placement = unsafe {
                let mut placement = Placement::measure_with(seq_of(&cells), interleave);
                placement.fill(&device, seq_of(&cells), Fill::Values).unwrap();
                placement
            };
            let form = [[Form::Dense, Form::Ragged], [Form::Strided, Form::Ragged]];
            let u = placement.layout.axes[1];
            assert_eq!((u.form, u.step > 1), (form[usize::from(interleave)][jitter], interleave));
            test(&mut Mapped { device: device.clone(), placement }, &mut cells);
        }
    }
}

#[test]
fn every_part_is_where_its_layout_says() {
    in_every_layout(|mapped, cells| {
        let cell = &cells[77];
        mapped.assert_has(cells, 0);
        mapped.assert_has(&cells[100..130], 10);
        mapped.assert_has(&cell.id, 0);
        mapped.assert_has(&cell.u[1..], 1);
        mapped.assert_has(&cell.matrix, 1);
        mapped.assert_has(&cell.matrix[1], 0);
        mapped.assert_has(&cell.matrix.as_flattened()[1..], 2);
        mapped.assert_has(cell.matrix.as_flattened()[1..].as_chunks::<2>().0, 1);
        mapped.assert_has(&cell.rows[1..], 1);
        mapped.assert_has(cell.rows.as_flattened(), 3);
        mapped.assert_has(&cell.parts[1..], 1);
        mapped.assert_has(&cell.boxed, 0);
        mapped.assert_has(&cell.boxed.1, 2);
        mapped.assert_has(&cell.boxed.2, 0);
    });
}

#[test]
fn parts_move_without_their_neighbours() {
    fn scramble(cell: &mut Cell) {
        cell.id ^= 0x5555;
        cell.u.reverse();
        cell.matrix.reverse();
        cell.rows.reverse();
        cell.boxed.0 ^= true;
        cell.boxed.2.reverse();
        for part in &mut cell.parts {
            match part {
                Piece::Point(..) => *part = Piece::Nothing,
                Piece::Line(line) => line.reverse(),
                Piece::Nothing => *part = Piece::Point('x', [1, 2]),
            }
        }
    }
    in_every_layout(|mapped, cells| {
        let transfer = |seq, is_upload| {
            let (view, placement) = (mapped.view(seq), &mapped.placement);
            let columns = Columns::inward(view.plan);
            // SAFETY: each sequence comes from an exclusive borrow.
            unsafe {
                if is_upload {
                    placement.upload(&view, seq, &columns)
                } else {
                    placement.download(&view, seq, &columns)
                }
            }
        };
        cells[30..90].iter_mut().for_each(scramble);
        transfer(seq_of(&raw mut cells[30..90]), true).unwrap();
        cells[5].rows[1..3].reverse();
        transfer(seq_of(&raw mut cells[5].rows[1..3]), true).unwrap();
        mapped.assert_has(cells, 0);

        let mut expected = cells.to_vec();
        cells.iter_mut().for_each(scramble);
        expected[..20].iter_mut().for_each(scramble);
        expected[200..].iter_mut().for_each(scramble);
        transfer(seq_of(&raw mut cells[20..200]), false).unwrap();
        assert!(cells == expected);
    });
}

#[test]
fn data_follows_swapped_members() {
    in_every_layout(|mapped, cells| {
        let buffer = mapped.placement.buffer.clone().unwrap();
        for cell in &mut *cells {
            swap(&mut cell.u, &mut cell.v);
            swap(&mut cell.parts, &mut cell.spare);
        }
        mapped.follow_swaps(cells);
        assert!(std::ptr::eq(mapped.placement.buffer().unwrap(), &*buffer));
        mapped.assert_has(cells, 0);

        let [a, b, c] = cells.get_disjoint_mut([3, 4, 250]).unwrap();
        swap(&mut a.u, &mut a.v);
        swap(&mut b.u, &mut c.v);
        swap(&mut a.parts, &mut c.spare);
        swap(&mut a.boxed, &mut b.boxed);
        swap(&mut a.boxed.2, &mut c.boxed.2);
        mapped.follow_swaps(&cells[..10]);
        mapped.assert_has(&cells[..10], 0);
        let seq = seq_of(cells);
        // SAFETY: the cells are live.
        if !unsafe { mapped.placement.is_in_step(&mapped.view(seq), seq) } {
            mapped.follow_swaps(cells);
        }
        mapped.assert_has(cells, 0);
    });
}

#[test]
fn only_valid_values_come_back() {
    for device in devices().into_iter().filter(|device| !device.is_host()) {
        let mut values = vec![(false, 'a', Some(1_u8)); 3];
        let seq = seq_of(&raw mut values[..]);
        // SAFETY: the values are live, and not otherwise borrowed.
        let result = unsafe {
            let mut placement = Placement::measure(&device, seq);
            placement.fill(&device, seq, Fill::Zeros).unwrap();
            placement.buffer().unwrap().write(0, &vec![0xdd; placement.bytes]).unwrap();
            placement.download(&placement.whole(), seq, &Columns::outward(placement.plan))
        };
        assert!(result.is_err());
        assert_eq!(values, [(true, char::REPLACEMENT_CHARACTER, Some(0xdd)); 3]);
    }
}

#[test]
fn constant_tables_are_row_major_with_zeros_for_other_variants() {
    let table = [(1_u8, Some([2_u8, 3])), (4, None)];
    // SAFETY: the table is live.
    let columns = unsafe { seq_of(&table).columns() }.unwrap();
    let bits =
        |column: Vec<_>| column.into_iter().map(crate::kernel::scalar::Value::bits).collect();
    let columns: Vec<Vec<_>> = columns.into_iter().map(bits).collect();
    assert_eq!(columns, [vec![1, 4], vec![1, 0], vec![2, 3, 0, 0]]);
}
