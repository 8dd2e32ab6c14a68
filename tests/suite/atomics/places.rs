//! The locations that an atomic can name, and how the race proof treats them.

use super::N;
use super::oracle::agree;
use crate::support::on_each_device;
use acc::ErrorKind;

#[derive(acc::DeepCopy, Clone, Debug, Default)]
struct Cell {
    mass: f64,
    visits: [u32; 2],
    spectrum: Vec<i64>,
    label: u8,
}

#[derive(Debug)]
struct Tally {
    hist: Vec<u32>,
    fixed: [[f32; 2]; 3],
}

#[test]
fn elements_fields_and_members_are_locations() {
    agree!({
        let mut cells: Vec<_> = (0..5).map(|c| Cell { spectrum: vec![0; c + 1], ..Cell::default() }).collect();
        let (mut grid, mut flat) = (vec![vec![0_u64; 4]; 3], vec![0_usize; 9]);
        let mut tally = Tally { hist: vec![0; 7], fixed: [[0.0; 2]; 3] };
        let (this, part, bin) = (&mut tally, &mut flat[2..], Vec::from_iter((0..N).map(|i| i * i % 7)));
    } (cells, grid, flat, tally.hist, tally.fixed), []
        for i in 0..N {
            let (c, k) = (i % 5, i % cells[i % 5].spectrum.len());
            #[acc(atomic)] { cells[c].mass += 0.5 + cells[c].label as f64; }
            #[acc(atomic)] { cells[c].visits[i % 2] += 1; }
            #[acc(atomic)] { cells[c].spectrum[k] -= i as i64; }
            #[acc(atomic)] { grid[i % 3][i % 4] |= 1 << (i % 61); }
            #[acc(atomic)] { this.hist[bin[i]] += 1; }
            #[acc(atomic)] { this.fixed[i % 3][i % 2] += 1.0; }
            #[acc(atomic)] { part[bin[i]] += i; }
        }
    );
}

#[acc::routine]
fn bump(hist: &mut [u32], bin: usize) -> u32 {
    #[acc(atomic)]
    {
        hist[bin] += 1;
        hist[bin]
    }
}

#[acc::routine]
fn raise<T: PartialOrd + Copy>(best: &mut T, candidate: T) {
    #[acc(atomic)]
    if candidate > *best {
        *best = candidate;
    }
}

#[acc::routine]
impl Cell {
    fn deposit(&mut self, mass: f64) {
        #[acc(atomic)]
        {
            self.mass += mass;
        }
    }
}

#[test]
fn routines_have_atomics() {
    agree!({
        let (mut hist, mut best, mut cells, mut sum) = (vec![0; 5], [0.0, 0.0], vec![Cell::default(); 3], 0);
    } (hist, best, cells, sum), [reduction(+: sum),]
        for i in 0..N {
            let place = bump(&mut hist, i % 5);
            sum += place;
            // A reference that may point to either of two arrays, or to a variable.
            let mut own = 0.0;
            let target = match i % 3 { 0 => &mut best[i % 2], 1 => &mut cells[0].mass, _ => &mut own };
            raise(target, -(i as f64));
            raise(&mut best[1], i as f64);
            cells[1 + i % 2].deposit(2.0);
        }
    );
}

#[derive(acc::DeepCopy, Debug, Default)]
struct Stats {
    hits: u64,
    peak: f32,
    scale: f32,
}

#[acc::routine]
impl Stats {
    fn hit(&mut self) {
        #[acc(atomic)]
        {
            self.hits += 1;
        }
    }

    fn scaled(&self, i: usize) -> f32 {
        self.scale * i as f32
    }
}

#[test]
fn captured_scalars_are_back_on_the_host() {
    on_each_device(|| {
        let (mut count, mut sum, mut last, mut slots) = (5_usize, 0.5, 0, vec![0; N]);
        let (mut stats, total) = (Stats { scale: 2.0, ..Stats::default() }, &mut sum);
        for _ in 0..2 {
            acc::parallel_loop!(for i in 0..N {
                #[acc(atomic)]
                {
                    slots[i] = count;
                    count += 1;
                }
                #[acc(atomic)]
                {
                    *total += 0.25;
                }
                #[acc(atomic)]
                {
                    last = i;
                }
                #[acc(atomic)]
                {
                    stats.peak = stats.peak.max(stats.scale * i as f32);
                }
                let seen;
                #[acc(atomic, read)]
                {
                    seen = count;
                }
                assert!(seen > slots[i]);
            })
            .unwrap();
        }
        assert_eq!(
            (count, sum, stats.peak),
            (5 + 2 * N, 0.5 + N as f64 / 2.0, 2.0 * (N - 1) as f32)
        );
        assert_eq!(super::sorted(&slots), Vec::from_iter(5 + N..5 + 2 * N));
        assert!(last < N);

        let (this, mut best) = (&mut stats, 0.0);
        acc::parallel_loop!(for i in 0..N {
            this.hit();
            raise(&mut best, this.scaled(i));
        })
        .unwrap();
        assert_eq!((stats.hits, best), (N as u64, 2.0 * (N - 1) as f32));

        let plain_read = acc::parallel_loop!(for i in 0..N {
            #[acc(atomic)]
            {
                count += 1;
            }
            slots[i] = count;
        });
        assert_eq!(plain_read.unwrap_err().kind(), ErrorKind::MayRace);
    });
}

#[test]
fn a_method_cannot_update_a_scalar_that_the_loop_was_not_lent() {
    on_each_device(|| {
        let mut stats = Stats::default();
        let error = acc::parallel_loop!(for _ in 0..N {
            stats.hit();
        })
        .unwrap_err();
        assert_eq!((error.kind(), stats.hits), (ErrorKind::Unsupported, 0));
        assert!(error.to_string().contains("let x = &mut x;"), "{error}");
    });
}

#[test]
fn atomics_work_in_sequence_too() {
    on_each_device(|| {
        let (mut count, mut x) = (1_u32, [3_u32, 0]);
        acc::serial!({
            #[acc(atomic)]
            {
                x[1] = count;
                count *= x[0];
            }
            #[acc(atomic)]
            {
                x[0] += count + x[1];
            }
        })
        .unwrap();
        assert_eq!((count, x), (3, [7, 1]));
    });
}

#[test]
fn atomics_work_on_present_data_and_count_as_writes() {
    on_each_device(|| {
        let (mut hist, mut copy) = (vec![1_u32; 10], [0; 10]);
        acc::data(|r| r.copy(&mut hist))
            .run(|(hist,)| {
                for _ in 0..3 {
                    acc::parallel_loop!(
                        present(hist),
                        for i in 0..N {
                            #[acc(atomic)]
                            {
                                hist[2 + i % 4] += 1;
                            }
                        }
                    )?;
                }
                acc::parallel_loop!(for i in 0..10 {
                    #[acc(atomic, read)]
                    {
                        copy[i] = hist[i];
                    }
                })
            })
            .unwrap();
        let full = 1 + 3 * N as u32 / 4;
        assert_eq!((&hist[..], copy), (&copy[..], [1, 1, full, full, full, full, 1, 1, 1, 1]));
    });
}

#[test]
fn plain_accesses_must_keep_clear_of_atomic_ones() {
    on_each_device(|| {
        let run = |read: usize, written: usize, watched: usize| {
            let mut x = vec![1_u32; 100];
            let result = acc::parallel_loop!(for i in 0..10 {
                let v;
                #[acc(atomic)]
                {
                    x[i % 4] += 1;
                }
                #[acc(atomic, read)]
                {
                    v = x[watched];
                }
                x[written + i] = x[read] + v.min(1);
            });
            result.map(|()| x.iter().sum::<u32>()).map_err(|error| error.kind())
        };
        assert_eq!(run(4, 50, 0), Ok(120));
        assert_eq!(run(3, 50, 0), Err(ErrorKind::MayRace));
        assert_eq!(run(90, 3, 0), Err(ErrorKind::MayRace));
        assert_eq!(run(90, 50, 55), Err(ErrorKind::MayRace));
    });
}

#[test]
fn a_race_offers_the_ways_out() {
    let (mut hist, bin) = ([0; 2], [0, 1, 0]);
    let error = acc::parallel_loop!(for i in 0..3 {
        hist[bin[i]] += 1;
    })
    .unwrap_err()
    .to_string();
    assert!(
        ["#[acc(atomic)]", "`reduction`", "`independent`"].iter().all(|way| error.contains(way)),
        "{error}"
    );
}
