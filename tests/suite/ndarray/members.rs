//! Arrays in structs, and in the elements of sequences.

use super::{assert_not_contiguous, numbered};
use crate::oracle::agree;
use crate::support::on_each_device;
use ndarray::{Array1, Array2, Axis, s};
use std::mem;

#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
struct Block {
    rate: f64,
    u: Array2<f64>,
    next: Array2<f64>,
    #[acc(copyin)]
    weights: Array1<f64>,
    #[acc(create)]
    work: Array1<f64>,
}

impl Block {
    fn new(rows: usize, columns: usize, is_f: bool) -> Self {
        let (u, weights) = (numbered(rows, columns, is_f), Array1::from_elem(rows, 0.5));
        Self { rate: rows as f64, next: u.clone(), u, work: Array1::zeros(rows), weights }
    }

    fn launch(&mut self) -> acc::Result<()> {
        acc::parallel_loop!(
            default(present),
            for j in 0..self.u.nrows() {
                self.work[j] = self.rate * self.weights[j];
                for i in 0..self.u.ncols() {
                    self.next[[j, i]] = self.work[j] * self.u[[j, i]] + i as f64;
                }
            }
        )
    }

    #[acc::routine]
    fn step(&mut self) {
        for j in 0..self.u.nrows() {
            self.work[j] = self.rate * self.weights[j];
            for i in 0..self.u.ncols() {
                self.next[[j, i]] = self.work[j] * self.u[[j, i]] + i as f64;
            }
        }
    }

    fn swap(&mut self) {
        mem::swap(&mut self.u, &mut self.next);
    }

    /// As it comes back from a device.
    fn without_work(mut self) -> Self {
        self.work.fill(0.0);
        self
    }
}

#[test]
fn members_are_mapped_swapped_and_present_in_their_own_right() {
    let alike = vec![Block::new(2, 3, false); 3];
    let ragged = vec![Block::new(2, 3, true), Block::new(0, 2, true), Block::new(4, 2, true)];
    let mut mixed = vec![Block::new(2, 3, true), Block::new(3, 2, false), Block::new(1, 4, false)];
    mixed[1].next.invert_axis(Axis(1));
    for start in [alike, ragged, mixed] {
        let mut expected = start.clone();
        for _ in 0..2 {
            expected.iter_mut().for_each(Block::step);
            expected.iter_mut().for_each(Block::swap);
        }
        expected[2].step();
        let expected: Vec<_> = expected.into_iter().map(Block::without_work).collect();
        on_each_device(|| {
            let mut blocks = start.clone();
            acc::data(|r| r.copy(&mut blocks))
                .run(|(blocks,)| {
                    for _ in 0..2 {
                        acc::parallel_loop!(
                            default(present),
                            for block in blocks.iter_mut() {
                                block.step();
                            }
                        )?;
                        blocks.iter_mut().for_each(Block::swap);
                    }
                    acc::update_self_member(blocks, |block| &mut block.u)?;
                    assert_eq!(blocks[0].u, expected[0].u);
                    // Its order would only cost another build.
                    if blocks[2].u.is_standard_layout() {
                        return blocks[2].launch();
                    }
                    acc::parallel_loop!(for block in blocks[2..].iter_mut() {
                        block.step();
                    })
                })
                .unwrap();
            assert_eq!(blocks.into_iter().map(Block::without_work).collect::<Vec<_>>(), expected);
        });
    }
}

#[test]
fn the_proof_sees_into_members() {
    agree!({ let mut blocks = vec![Block::new(2, 3, true); 2]; } blocks, [collapse(3),]
        for b in 0..2 {
            for j in 0..blocks[0].u.nrows() {
                for i in 0..3 {
                    blocks[b].next[[j, i]] += blocks[1 - b].u[[j, 2 - i]];
                }
            }
        }
    );
    on_each_device(|| {
        let shapes = [(2, 5), (3, 1), (4, 3)];
        let mut ragged = shapes.map(|(rows, columns)| numbered(rows, columns, false)).to_vec();
        acc::parallel_loop!(
            gang,
            for b in 0..3 {
                #[acc(vector)]
                for j in 0..ragged[b].nrows() {
                    for i in 0..ragged[b].ncols() {
                        ragged[b][[j, i]] *= 2.0;
                    }
                }
            }
        )
        .unwrap();
        assert_eq!(ragged, shapes.map(|(rows, columns)| 2.0 * numbered(rows, columns, false)));
    });
}

#[test]
fn arrays_lie_at_any_depth() {
    agree!({
        let some = |rows, is_f| Some(numbered(rows, 2, is_f));
        let nested = vec![vec![some(2, false)], vec![], vec![None, some(3, true), some(1, false)]];
        let of_arrays = Array1::from_iter([3, 1, 2].map(|len| Array1::from_iter(0..len)));
        let rows = [(4, 1), (3, 2), (5, 3)].map(|(count, len)| vec![Array1::from_iter(0..len); count]);
        let mut out = [0.0; 3];
    } out, [] for k in 0..3 {
        for slot in &nested[k] {
            let Some(a) = slot else { continue };
            out[k] += a[[a.nrows() - 1, 1]];
        }
        out[k] += f64::from(of_arrays[k][of_arrays[k].len() - 1]);
        out[k] += rows[k].iter().map(|row| f64::from(1000 * row[row.len() - 1])).sum::<f64>();
    });
}

#[test]
fn a_member_that_is_not_contiguous_is_named() {
    on_each_device(|| {
        let mut blocks = vec![Block::new(3, 3, false); 3];
        blocks[1].next.slice_collapse(s![.., 1..]);
        let held = acc::parallel_loop!(copy(blocks), for _ in 0..1 {});
        assert_not_contiguous(held, "member `[1].next` of `blocks`");
        assert_not_contiguous(
            acc::parallel_loop!(for b in 0..3 {
                blocks[b].step();
            }),
            "`blocks[..].next`",
        );
    });
}
