//! Heads that use one field of a struct, while the body writes another and calls its methods.

use crate::oracle::agree;
use crate::support::on_each_device;
use acc::ErrorKind;

#[derive(Debug, acc::DeepCopy)]
struct Grid {
    nx: usize,
    shape: Box<(usize, [usize; 2])>,
    points: Vec<usize>,
    corners: [usize; 3],
    cells: Vec<usize>,
    bins: [u32; 4],
}

#[acc::routine]
impl Grid {
    fn index(&self, i: usize, j: usize) -> usize {
        j * self.nx + i
    }

    fn shrink(&mut self) {
        #[acc(atomic)]
        {
            self.nx -= 1;
        }
    }
}

fn grid() -> Grid {
    let (shape, points) = (Box::new((1, [3, 2])), vec![2, 0, 2, 1]);
    Grid { nx: 3, shape, points, corners: [1, 1, 0], cells: vec![0; 12], bins: [0; 4] }
}

#[test]
fn a_collapsed_range_reads_fields_that_the_body_leaves_alone() {
    agree!({ let g = &mut grid(); } format!("{g:?}"), [collapse(3),]
        for k in 0..2 {
            for j in g.shape.0 - 1..g.shape.1[1] {
                for i in 0..g.nx {
                    let cell = g.index(i, 2 * k + j);
                    g.cells[cell] = 10 * i + j;
                }
            }
        }
    );
}

#[test]
fn a_collapsed_range_cannot_read_a_field_that_the_body_changes() {
    on_each_device(|| {
        let mut g = grid();
        let scalar = acc::parallel_loop!(
            collapse(2),
            for j in 0..2 {
                for i in 0..g.nx {
                    g.cells[3 * j + i] = 1;
                    g.shrink();
                }
            }
        );
        let element = acc::parallel_loop!(
            collapse(2),
            for j in 0..2 {
                for i in 0..g.points[0] {
                    g.points[2 * j + i] = g.index(0, 0);
                }
            }
        );
        for (error, name) in [(scalar.unwrap_err(), "g.nx"), (element.unwrap_err(), "g.points")] {
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.to_string().contains(&format!("cannot depend on `{name}`")), "{error}");
        }
        assert_eq!(format!("{g:?}"), format!("{:?}", grid()));
    });
}

#[test]
fn a_head_borrows_one_field_while_the_body_writes_others() {
    on_each_device(|| {
        let mut g = grid();
        acc::parallel_loop!(
            collapse(2),
            for (j, &p) in g.points.iter().enumerate() {
                for (i, &corner) in (0..3).zip(&g.corners) {
                    let cell = g.index(i, j);
                    g.cells[cell] = p + corner;
                    #[acc(atomic)]
                    {
                        g.bins[p + corner] += 1;
                    }
                }
            }
        )
        .unwrap();
        assert_eq!(g.cells, [3, 3, 2, 1, 1, 0, 3, 3, 2, 2, 2, 1]);
        assert_eq!(g.bins, [1, 3, 4, 4]);
    });
}

#[test]
fn both_ends_of_an_axis_are_proved_apart() {
    agree!({ let mut g = grid(); } g, []
        for j in 0..4 {
            let (mut first, last) = (g.index(0, j), g.index(g.nx - 1, j));
            let mut pair = [j, 7];
            for (end, mut values) in [(first, pair), (last, pair)] {
                (first, pair[0]) = (first + 1, 0);
                values[1] += values[0] + first;
                if j == 1 && end != last {
                    continue;
                }
                g.cells[end] = values[1] + pair[0];
                if j == 2 {
                    break;
                }
            }
        }
    );
}

#[derive(Debug, acc::DeepCopy)]
struct Conserved {
    fields: [Vec<f64>; 3],
}

#[acc::routine]
impl Conserved {
    fn total(&self, i: usize) -> f64 {
        self.fields.iter().map(|field| field[i]).sum()
    }
}

#[test]
fn an_array_of_vecs_is_not_taken_for_one_of_its_elements() {
    agree!({ let (mut q, mut one) = ([1.0, 2.0].map(|x| vec![x; 5]), [vec![0.0; 5]]); } (q, one), []
    for i in 0..5 {
        for field in &mut q {
            field[i] += i as f64;
        }
        one[0][i] = q[0][i] * q[1][i];
    });
    agree!({ let mut q = Conserved { fields: [1.0, 2.0, 4.0].map(|x| vec![x; 5]) }; } q, []
    for i in 0..5 {
        q.fields[1][i] = q.total(i) * i as f64;
    });
}
