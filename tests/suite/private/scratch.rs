//! Private `Vec`s, slices and large arrays.

use crate::oracle::agree;
use crate::support::{is_opencl, isolated, on_each_device, test_devices};
use acc::ErrorKind;

#[acc::routine]
fn running_sums(values: &mut [i64]) {
    for k in 1..values.len() {
        values[k] += values[k - 1];
    }
}

fn medians(x: &[i64], tmp: &mut [i64], (gangs, lanes): (usize, usize)) -> Vec<i64> {
    let (k, mut out) = (tmp.len(), vec![0; x.len() - tmp.len()]);
    acc::parallel_loop!(
        private(tmp[..k]),
        num_gangs(gangs),
        vector_length(lanes),
        for i in 0..out.len() {
            tmp.copy_from_slice(&x[i..i + k]);
            running_sums(&mut tmp[1..]);
            out[i] = tmp[k / 2] + tmp.iter().max().unwrap();
        }
    )
    .unwrap();
    out
}

#[test]
fn a_slice_is_scratch_at_any_length_and_any_sizes() {
    let x: Vec<i64> = (0..90).map(|i| i * 7919 % 101 - 50).collect();
    on_each_device(|| {
        for (k, sizes) in [(1, (1, 1)), (5, (3, 7)), (33, (1000, 1000))] {
            let expected = x.windows(k).take(90 - k).map(|window| {
                let mut tmp = window.to_vec();
                running_sums(&mut tmp[1..]);
                tmp[k / 2] + tmp.iter().max().unwrap()
            });
            let mut tmp = vec![-7; k];
            assert_eq!(medians(&x, &mut tmp, sizes), expected.collect::<Vec<_>>());
            assert_eq!(tmp, vec![-7; k]);
        }
    });
}

#[derive(Clone, Copy, Debug, PartialEq, acc::DeepCopy)]
struct Node {
    weight: f32,
    links: [u8; 2],
    seen: bool,
}

#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
struct Workspace {
    nodes: Vec<Node>,
    table: Vec<u16>,
    marks: Box<[u32]>,
    large: [u64; 130],
    steps: Box<u32>,
    #[acc(skip)]
    label: String,
}

#[acc::routine]
impl Workspace {
    fn visit(&mut self, i: usize) -> (u32, f32) {
        let n = self.nodes.len();
        *self.steps += 1;
        self.marks[i % 3] += u32::from(self.table[i % 2]);
        self.large[i % 130] += 2;
        let node = &mut self.nodes[i % n];
        (node.links[i % 2], node.seen) = (node.links[i % 2] + 5, !node.seen);
        let links: u32 =
            self.nodes.iter().filter(|node| node.seen).map(|node| u32::from(node.links[0])).sum();
        let rest = self.marks.iter().sum::<u32>() + self.large[..4].iter().sum::<u64>() as u32;
        (links + rest + *self.steps, self.nodes[i % n].weight)
    }
}

fn workspace() -> Workspace {
    let node = |k: u8| Node { weight: k.into(), links: [k, 1], seen: k.is_multiple_of(2) };
    let (nodes, marks) = ((0..5).map(node).collect(), [1, 2, 3].into());
    Workspace {
        nodes,
        table: vec![7, 9],
        marks,
        large: [1; 130],
        steps: Box::new(4),
        label: "w".into(),
    }
}

#[test]
fn firstprivate_starts_a_whole_workspace_afresh() {
    let expected: Vec<_> = (0..40).map(|i| workspace().visit(i)).collect();
    on_each_device(|| {
        let (mut work, mut out) = (workspace(), vec![(0, 0.0); 40]);
        acc::parallel_loop!(
            firstprivate(work),
            num_gangs(2),
            vector_length(4),
            for i in 0..40 {
                out[i] = work.visit(i);
            }
        )
        .unwrap();
        assert_eq!((out, work), (expected.clone(), workspace()));
    });
}

#[test]
fn firstprivate_takes_the_value_on_the_device() {
    on_each_device(|| {
        let mut row = acc::enter_data_copyin(vec![1_u32; 6]).unwrap();
        let mut out = acc::enter_data_create(vec![0; 20]).unwrap();
        let (absent, mut tmp) = (vec![100, 200], vec![0; 2]);
        acc::parallel_loop!(for k in 0..6 {
            row[k] += k as u32
        })
        .unwrap();
        acc::parallel_loop!(default(present), async(1), firstprivate(row, absent), private(tmp), for i in 0..20 {
            tmp[i % 2] = absent[i % 2];
            row[i % 6] += tmp[i % 2];
            out[i] = row.iter().sum::<u32>();
        })
        .unwrap();
        assert_eq!(out.exit_copyout().unwrap(), [121, 221].repeat(10));
        assert_eq!(row.exit_copyout().unwrap(), [1, 2, 3, 4, 5, 6]);
    });
}

#[test]
fn scratch_is_never_sent_and_its_indices_are_checked() {
    let run = |len: usize| {
        let (mut tmp, mut sum) = (vec![0_u64; len], 0);
        let before = acc::stats().bytes_to_device;
        acc::parallel_loop!(default(none), private(tmp), reduction(+: sum), for i in 0..6 {
            tmp[i] = i as u64;
            tmp[0] = tmp[i] + 1;
            sum += tmp[0];
        })
        .unwrap();
        (sum, acc::stats().bytes_to_device - before)
    };
    isolated(&[], || on_each_device(|| assert_eq!(run(2000), (21, 0))));
    agree!(panics { let (mut tmp, mut out) = (vec![0; 5], [0; 9]); } out, [private(tmp),] for i in 0..9 {
        tmp[i] = i;
        out[i] = tmp[i];
    });
}

#[test]
fn elements_with_heap_members_may_only_be_read() {
    on_each_device(|| {
        let (mut rows, mut out) = (vec![vec![1, 2], vec![3]], [0; 2]);
        let error = acc::parallel_loop!(
            private(rows),
            for i in 0..2 {
                rows[0][0] = i;
                out[i] = rows[0][0];
            }
        )
        .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains("use one flat `Vec`"), "{error}");
        acc::parallel_loop!(
            firstprivate(rows),
            for i in 0..2 {
                out[i] = rows[i].iter().sum()
            }
        )
        .unwrap();
        assert_eq!(out, [3, 3]);
    });
}

#[test]
fn a_box_cannot_leave_its_private_copy() {
    on_each_device(|| {
        let (mut own, mut boxes) = (Box::new(1), vec![Box::new(2); 3]);
        let result = acc::parallel_loop!(
            private(own),
            for i in 0..3 {
                std::mem::swap(&mut own, &mut boxes[i]);
            }
        );
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Unsupported);
    });
}

#[test]
fn scratch_that_does_not_fit_even_once_is_an_error() {
    // Its pages are never touched, so it takes no memory on the host.
    for device in test_devices().iter().filter(|device| is_opencl(device)) {
        let (mut huge, mut out) = (vec![0_u8; device.memory() as usize + 1], [0; 2]);
        let result = acc::with_device(device, || {
            acc::parallel_loop!(
                private(huge),
                for i in 0..2 {
                    huge[i] = 1;
                    out[i] = huge[i];
                }
            )
        });
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        assert!(error.to_string().contains("their own `huge`"), "{error}");
    }
}
