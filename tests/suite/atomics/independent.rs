//! Loops that the proof cannot follow, and whose word is right or wrong.

use super::N;
use crate::oracle::agree;
use crate::support::{on_each_device, test_devices};
use std::sync::{Arc, Mutex};

fn shuffled(len: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..len);
    fastrand::Rng::with_seed(7).shuffle(&mut order);
    order
}

#[derive(acc::DeepCopy, Clone, Copy, Debug, Default)]
struct Node {
    load: f32,
    degree: u8,
    seen: bool,
    letter: char,
    wide: u128,
    parent: Option<u16>,
}

#[test]
fn scatters_segments_and_reductions_are_taken_on_trust() {
    agree!({
        let (perm, start) = (shuffled(N), Vec::from_iter((0..=N).map(|r| r + r / 3)));
        let (mut y, mut out, mut sum) = (vec![1.0_f64; N], vec![0_i16; start[N]], 0);
        let mut nodes = vec![Node::default(); N];
    } (y, out, nodes, sum), [independent, reduction(+: sum),]
        for i in 0..N {
            let p = perm[i];
            y[p] = i as f64 + y[p].sqrt();
            for k in start[i]..start[i + 1] {
                out[k] -= i as i16;
                sum += out[k] as i64;
            }
            nodes[p].load += y[p] as f32;
            nodes[p].degree |= if y[p] > 9.0 { 4 } else { 1 };
            (nodes[p].seen, nodes[p].letter) = (!nodes[p].seen, 'x');
        }
    );
}

#[test]
fn coloured_edges_and_swaps_are_taken_on_trust() {
    agree!({
        let (ends, mut flux, mut keys) = (shuffled(2 * N), vec![0.5; 2 * N], Vec::from_iter(0..2 * N as u32));
    } (flux, keys), [independent,]
        for edge in ends.chunks(2) {
            let (a, b) = (edge[0], edge[1]);
            let flow = flux[a] - a as f64 * flux[b];
            flux[a] -= flow;
            flux[b] += flow;
            keys.swap(a, b);
            keys.swap(b, b);
        }
    );
}

#[test]
fn a_red_black_sweep_is_taken_on_trust() {
    agree!({ let (n, mut u) = (24, Vec::from_iter((0..24 * 24).map(|k| (k * k % 11) as f64))); } u,
        [independent, collapse(2),]
        for j in 1..n - 1 {
            for i in 1..n - 1 {
                if (i ^ j) & 1 == 0 {
                    let k = j * n + i;
                    u[k] = 0.25 * (u[k - 1] + u[k + 1] + u[k - n] + u[k + n]);
                }
            }
        }
    );
}

#[test]
fn atomics_work_under_it() {
    on_each_device(|| {
        let (x, mut kept, mut count, mut sum) = (shuffled(N), vec![0; N / 4], 0, [0.0]);
        acc::parallel_loop!(
            independent,
            for i in 0..N {
                #[acc(atomic)]
                {
                    sum[0] += x[i] as f64;
                }
                #[acc(atomic, update)]
                {
                    sum[0] -= 0.5;
                }
                if x[i] < N / 4 {
                    let slot;
                    #[acc(atomic, capture)]
                    {
                        slot = count;
                        count += 1;
                    }
                    kept[slot] = x[i];
                }
            }
        )
        .unwrap();
        assert_eq!((count, sum[0]), (N / 4, (N * (N - 2) / 2) as f64));
        assert_eq!(super::sorted(&kept), Vec::from_iter(0..N / 4));
    });
}

#[test]
fn a_loop_in_kernels_is_taken_on_trust() {
    on_each_device(|| {
        let (perm, mut y, mut hist) = (shuffled(N), vec![0; N], [0; 2]);
        acc::kernels!({
            #[acc(independent)]
            for i in 0..N {
                y[perm[i]] = i;
                #[acc(atomic)]
                {
                    hist[i % 2] += 1;
                }
            }
        })
        .unwrap();
        assert!((0..N).all(|i| y[perm[i]] == i) && hist == [N / 2; 2]);
    });
}

#[test]
fn nested_loops_are_taken_on_trust() {
    on_each_device(|| {
        let (perm, mut y) = (shuffled(50), vec![0; 4 * 50]);
        acc::parallel_loop!(
            gang,
            for row in 0..4 {
                let mut own = [0; 50];
                #[acc(vector, independent)]
                for k in 0..50 {
                    own[perm[k]] = k;
                }
                #[acc(vector, independent)]
                for k in 0..50 {
                    y[row * 50 + perm[k] % 50] += row + own[perm[k]];
                }
            }
        )
        .unwrap();
        assert!((0..4).all(|row| (0..50).all(|k| y[row * 50 + perm[k]] == row + k)));
    });
}

#[acc::routine]
fn count_up(part: &mut [u32], from: u32) {
    for (k, value) in part.iter_mut().enumerate() {
        *value = from + k as u32;
    }
}

#[test]
fn borrows_and_whole_values_are_right_too() {
    agree!({
        let (perm, mut y, mut nodes) = (shuffled(N), vec![0; 3 * N], vec![Node::default(); N]);
    } (y, nodes), [independent,]
        for i in 0..N {
            count_up(&mut y[3 * perm[i]..3 * perm[i] + 3], i as u32);
            let first = &y[3 * perm[i]];
            nodes[perm[i]] = Node { parent: Some(*first as u16), ..nodes[perm[i]] };
            nodes[perm[i]].wide = match nodes[perm[i]].parent { Some(ref p) => *p as u128, None => 1 } << 70;
        }
    );
}

/// What the host warns of while it runs `launch`.
fn host_warnings(launch: impl FnOnce() -> acc::Result<()>) -> String {
    struct Text(Arc<Mutex<Vec<u8>>>);

    impl std::io::Write for Text {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let text = Arc::new(Mutex::new(Vec::new()));
    let shared = text.clone();
    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::WARN);
    let subscriber = subscriber.with_writer(move || Text(shared.clone())).finish();
    tracing::subscriber::with_default(subscriber, || {
        acc::with_device(&acc::Device::host(), launch)
    })
    .unwrap();
    String::from_utf8(text.lock().unwrap().clone()).unwrap()
}

#[test]
fn the_host_keeps_its_threads_unless_trusted_data_is_borrowed() {
    let (perm, mut y, mut nodes) = (shuffled(N), vec![0_u32; N], vec![Node::default(); N]);
    crate::support::isolated(&[], || {
        let numbers = host_warnings(|| {
            acc::parallel_loop!(
                independent,
                for i in 0..N {
                    y[perm[i]] += y[perm[i]].max(1);
                    y.swap(perm[i], perm[i]);
                    nodes[perm[i]].seen = y.len() > 1;
                    count_up(&mut [0], 0);
                }
            )
        });
        let atomics = host_warnings(|| {
            acc::parallel_loop!(for i in 0..N {
                #[acc(atomic)]
                {
                    y[perm[i] / 2] += 1;
                }
            })
        });
        assert_eq!((numbers, atomics), Default::default());
        let borrowed = host_warnings(|| {
            acc::parallel_loop!(
                independent,
                for i in 0..N {
                    count_up(&mut y[perm[i]..=perm[i]], 1);
                }
            )
        });
        let whole = host_warnings(|| {
            acc::parallel_loop!(
                independent,
                for i in 0..N {
                    nodes[perm[i]].parent = Some(1);
                }
            )
        });
        assert!(borrowed.contains("one thread") && whole.contains("one thread"));
    });
}

#[test]
fn a_wrong_word_gives_only_values_that_were_stored() {
    // A simulator reports these races, as it should.
    for device in test_devices().iter().filter(|device| !crate::support::is_simulated(device)) {
        let (mut index, mut letters, mut out) = ([0_usize; 2], ['a'; 2], vec![(0, 'a'); 50 * N]);
        let table = [3, 5, 7];
        acc::with_device(device, || {
            acc::parallel_loop!(
                independent,
                for i in 0..out.len() {
                    index[i % 2] = if i % 3 == 0 { usize::MAX / 2 } else { i % 3 };
                    letters[i % 2] = if i % 3 == 0 { '\u{10ffff}' } else { '\u{d7ff}' };
                    let k = index[(i + 1) % 2];
                    out[i] = (if k < 3 { table[k] } else { 9 }, letters[i / 2 % 2]);
                }
            )
        })
        .unwrap();
        let is_stored =
            |(n, c): &(i32, char)| [3, 5, 7, 9].contains(n) && "a\u{10ffff}\u{d7ff}".contains(*c);
        assert!(out.iter().all(is_stored) && !letters.contains(&'a'));
    }
}

#[test]
fn one_loop_is_proved_at_one_launch_and_trusted_at_the_next() {
    on_each_device(|| {
        let offsets = [0, 3, 6, 1, 4, 7, 2, 5];
        for scattered in [false, true, false] {
            let mut y = [0; 8];
            acc::parallel_loop!(
                independent,
                for i in 0..8 {
                    y[if scattered { offsets[i] } else { i }] += i;
                }
            )
            .unwrap();
            assert_eq!(y, if scattered { offsets } else { [0, 1, 2, 3, 4, 5, 6, 7] });
        }
    });
}
