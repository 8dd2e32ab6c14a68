//! The barriers, held against paths through random kernels.

use super::{Level, Support, Teams};
use crate::error::Line;
use crate::kernel::ir::{Array, ArrayId, Block, Home, Kernel, Label, Op, Spread, Stmt, Var};
use crate::kernel::scalar::Scalar;
use fastrand::Rng;

const SUPPORT: Support = Support { warp: 32, local_bytes: 48 << 10 };

/// Two columns, an array of the gang's, and one of a worker's.
const GANGS: ArrayId = ArrayId(2);
const WORKERS: ArrayId = ArrayId(3);

fn line() -> Line {
    std::panic::Location::caller().into()
}

fn load(array: ArrayId) -> Stmt {
    Stmt::Set(
        Var(0),
        Op::Load { array, indices: [0_u64.into()].into_iter().collect(), line: line() },
    )
}

fn store(array: ArrayId) -> Stmt {
    let indices = [0_u64.into()].into_iter().collect();
    Stmt::Store { array, indices, value: 0_u64.into(), line: line() }
}

fn count(body: Block, shared: Option<&[ArrayId]>) -> Stmt {
    let spread = shared.map(|shared| {
        let (reductions, shared) = (Vec::new(), shared.to_vec());
        let (names, line) = (Vec::new(), line());
        let [workers, optional, independent] = [false; 3];
        Box::new(Spread {
            workers,
            reductions,
            shared,
            names,
            collapsed: 1,
            optional,
            independent,
            line,
        })
    });
    Stmt::For { var: Var(1), start: 0_u64.into(), end: 9_u64.into(), body, spread }
}

fn kernel(body: Block, procedures: Vec<Block>) -> Kernel {
    let column = |sequence| Home::Column { sequence, column: 0 };
    let private = || Home::Private { extents: vec![9] };
    let homes = [column(0), column(1), private(), private()];
    Kernel {
        line: line(),
        options: Default::default(),
        params: Vec::new(),
        sequences: Vec::new(),
        vars: vec![Scalar::U64; 2],
        arrays: homes.into_iter().map(|home| Array { ty: Scalar::U64, home }).collect(),
        counters: Vec::new(),
        reductions: Vec::new(),
        body,
        procedures,
        messages: Vec::new(),
    }
}

#[test]
fn a_sparse_product_has_no_barrier_and_a_loop_that_only_reads_has_one_ahead_of_it() {
    let (x, y) = (ArrayId(0), ArrayId(1));
    let product = kernel(vec![load(x), count(vec![load(x)], Some(&[])), store(y)], Vec::new());
    assert!(Teams::of(&product, SUPPORT).unwrap().barriers.is_empty());

    let body = vec![count(vec![store(x)], Some(&[])), count(vec![load(x), store(y)], None)];
    let scan = kernel(body, Vec::new());
    let teams = Teams::of(&scan, SUPPORT).unwrap();
    assert!(teams.barriers.len() == 1 && teams.has_barrier_before(&scan.body[1]));
}

struct Generator {
    random: Rng,
    labels: u32,
}

impl Generator {
    fn access(&mut self, level: Level) -> Stmt {
        let array = ArrayId(self.random.u32(..if level == Level::Worker { 4 } else { 3 }));
        if self.random.bool() { load(array) } else { store(array) }
    }

    fn lanes(&mut self, level: Level) -> Stmt {
        let shared = if level == Level::Worker { &[GANGS, WORKERS][..] } else { &[GANGS] };
        count(vec![self.access(level)], Some(shared))
    }

    fn block(&mut self, depth: u32, level: Level, exits: &[Label]) -> Block {
        (0..self.random.u32(1..4)).map(|_| self.stmt(depth, level, exits)).collect()
    }

    fn stmt(&mut self, depth: u32, level: Level, exits: &[Label]) -> Stmt {
        match self.random.u32(..if depth == 0 { 5 } else { 11 }) {
            0 => self.lanes(level),
            1 => Stmt::Call(0),
            2 if !exits.is_empty() => Stmt::Exit(exits[self.random.usize(..exits.len())]),
            5 | 6 => {
                let [then, otherwise] = [(); 2].map(|()| self.block(depth - 1, level, exits));
                Stmt::If { condition: true.into(), then, otherwise }
            }
            7 | 8 => {
                self.labels += 1;
                let label = Label(self.labels);
                Stmt::Block(label, self.block(depth - 1, level, &[exits, &[label]].concat()))
            }
            9 => count(self.block(depth - 1, level, exits), None),
            10 if level == Level::Gang => {
                let mut body = self.block(depth - 1, Level::Worker, &[]);
                body.insert(0, self.lanes(Level::Worker));
                count(body, Some(&[GANGS]))
            }
            _ => self.access(level),
        }
    }
}

/// An access since the last barrier. `None` is a store by the leader.
type Made = (ArrayId, Option<bool>);

/// Takes one path through a kernel, and panics if two members can meet on it.
struct Path<'a> {
    kernel: &'a Kernel,
    teams: &'a Teams,
    random: Rng,
    /// What the workers have left pending in their own array.
    in_workers: Vec<Made>,
}

impl Path<'_> {
    fn access(made: &mut Vec<Made>, new: &[Made]) {
        for &(array, stores) in new {
            let meets = |&(other, stored): &Made| {
                other == array && (stored != stores || stores == Some(true))
            };
            assert!(!made.iter().any(meets), "{new:?} after {made:?}");
        }
        made.extend(new);
    }

    fn in_lanes(&self, body: &[Stmt]) -> Vec<Made> {
        let mut made = Vec::new();
        super::effects::visit_reachable(self.kernel, body, |stmt| match *stmt {
            Stmt::Set(_, Op::Load { array, .. }) => made.push((array, Some(false))),
            Stmt::Store { array, .. } => made.push((array, Some(true))),
            _ => {}
        });
        made
    }

    fn block(&mut self, block: &[Stmt], made: &mut Vec<Made>) -> Result<(), Label> {
        for stmt in block {
            if self.teams.has_barrier_before(stmt) {
                made.clear();
            }
            match (stmt, self.teams.shared_loop(stmt)) {
                (Stmt::For { body, .. }, Some(shared)) => {
                    let mut all = self.in_lanes(body);
                    if shared.among_workers {
                        all.retain(|&(array, _)| array != WORKERS);
                        let mut own = std::mem::take(&mut self.in_workers);
                        for _ in 0..2 {
                            self.block(body, &mut own).unwrap();
                            own.retain(|&(array, _)| array == WORKERS);
                        }
                        self.in_workers = own;
                    }
                    Self::access(made, &all);
                }
                (Stmt::For { body, .. }, None) => {
                    (0..self.random.u32(..4)).try_for_each(|_| self.block(body, made))?
                }
                (Stmt::If { then, otherwise, .. }, _) => {
                    let arm = if self.random.bool() { then } else { otherwise };
                    self.block(arm, made)?
                }
                (Stmt::Block(label, body), _) => match self.block(body, made) {
                    Err(exit) if exit != *label => return Err(exit),
                    _ => {}
                },
                (&Stmt::Exit(label), _) => return Err(label),
                (&Stmt::Call(callee), _) => self.block(&self.kernel.procedures[callee], made)?,
                (&Stmt::Store { array, .. }, _) => Self::access(made, &[(array, None)]),
                (&Stmt::Set(_, Op::Load { array, .. }), _) => {
                    Self::access(made, &[(array, Some(false))])
                }
                _ => unreachable!("the generator makes nothing else"),
            }
        }
        Ok(())
    }
}

#[test]
fn no_two_members_meet_between_barriers() {
    for seed in 0..2000 {
        let mut generator = Generator { random: Rng::with_seed(seed), labels: 0 };
        let procedure = vec![generator.access(Level::Gang), generator.access(Level::Gang)];
        let mut body = generator.block(3, Level::Gang, &[]);
        body.push(generator.lanes(Level::Gang));
        let kernel = kernel(body, vec![procedure]);
        let teams = Teams::of(&kernel, SUPPORT).unwrap();
        let random = generator.random;
        let mut path = Path { kernel: &kernel, teams: &teams, random, in_workers: Vec::new() };
        let mut made = Vec::new();
        for _ in 0..8 {
            path.block(&kernel.body, &mut made).unwrap();
            made.retain(|&(array, _)| array == GANGS);
        }
    }
}
