//! Loops over so many elements that a GPU starts them before the host has looked for swaps.

use crate::data::assert_fails;
use crate::oracle::outcome;
use crate::support::{is_opencl, isolated, on_each_device, traced};
use acc::ErrorKind;
use std::mem::{replace, swap};

/// The loop takes only a few, from end to end.
const COUNT: usize = 1 + (1 << 15);
const STEP: usize = 1 << 12;

#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
struct Cell {
    y: Vec<u8>,
    divisor: Vec<u8>,
    steps: u8,
    #[acc(skip)]
    _rest_of_a_cache_line: u64,
}

#[acc::routine]
fn advance(cell: &mut Cell, total: &mut u32) {
    cell.steps += 1;
    for k in 0..cell.y.len() {
        cell.y[k] += 12 / cell.divisor[0];
        *total += u32::from(cell.y[k]);
    }
}

#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
struct State {
    cells: Vec<Cell>,
    totals: Vec<u32>,
}

impl State {
    fn new() -> Self {
        let cell = |index| Cell {
            y: vec![index as u8 % 7 + 1; 2],
            divisor: vec![index as u8 % 3 + 1; 2],
            steps: 0,
            _rest_of_a_cache_line: 0,
        };
        Self { cells: (0..COUNT).map(|index| cell(index / 5)).collect(), totals: vec![0; 9] }
    }

    /// Gives what was traced.
    fn advance(&mut self) -> acc::Result<String> {
        let (Self { cells, totals }, mut result) = (self, Ok(()));
        let (before, last) = (acc::stats().launches, totals.len());
        let trace = traced(|| {
            result = acc::parallel_loop!(for i in 0..last {
                advance(&mut cells[i * STEP], &mut totals[i]);
            });
        });
        assert_eq!(acc::stats().launches - before, u64::from(result.is_ok()));
        result.and_then(|()| acc::wait_all()).map(|()| trace)
    }

    fn advance_in_sequence(&mut self) {
        let pairs = self.cells.iter_mut().step_by(STEP).zip(&mut self.totals);
        pairs.for_each(|(cell, total)| advance(cell, total));
    }
}

#[test]
fn a_launch_that_ran_ahead_of_a_swap_leaves_no_trace() {
    // The race detector keeps a record for each byte.
    isolated(&[("OCLGRIND_DATA_RACES", "0")], || {
        on_each_device(|| {
            let device = acc::current_device().unwrap();
            if is_opencl(&device) {
                let names = ["Oclgrind", "NVIDIA H"];
                scenarios(names.iter().any(|name| device.name().contains(name)));
            }
        });
    });
}

fn scenarios(must_run_ahead: bool) {
    let assert_ran_ahead = |trace: String, stands: bool| {
        assert!(!must_run_ahead || trace.contains(&format!("look for swaps stands={stands}")));
    };
    let among_cells = |state: &mut State| {
        let [first, last] = state.cells.get_disjoint_mut([0, COUNT - 1]).unwrap();
        swap(&mut first.y, &mut last.divisor);
    };
    let in_every_cell = |state: &mut State| {
        state.cells.iter_mut().for_each(|cell| swap(&mut cell.y, &mut cell.divisor));
    };
    for change in [among_cells, in_every_cell] {
        let (mut state, mut expected) =
            (acc::enter_data_copyin(State::new()).unwrap(), State::new());
        assert_ran_ahead(state.advance().unwrap(), true);
        change(&mut state);
        assert_ran_ahead(state.advance().unwrap(), false);
        assert!(!state.advance().unwrap().contains("ran ahead"));
        expected.advance_in_sequence();
        change(&mut expected);
        (0..2).for_each(|_| expected.advance_in_sequence());
        assert!(state.exit_copyout().unwrap() == expected);
    }

    // A reallocated member is an error, and nothing has run.
    let mut state = acc::enter_data_copyin(State::new()).unwrap();
    let original = replace(&mut state.cells[5].y, vec![1; 2]);
    assert_fails(state.advance(), ErrorKind::Reallocated, "`cells[5].y`");
    state.cells[5].y = original;
    assert!(state.exit_copyout().unwrap() == State::new());

    // Only the members that the loop really has decide whether it faults.
    for is_swapped_away in [true, false] {
        let mut expected = State::new();
        expected.cells[STEP].divisor[0] = 0;
        let mut state = acc::enter_data_copyin(expected.clone()).unwrap();
        for State { cells, .. } in
            [&mut *state, &mut expected].into_iter().filter(|_| is_swapped_away)
        {
            let Cell { y, divisor, .. } = &mut cells[STEP];
            swap(y, divisor);
        }
        let ran = outcome(|| assert_ran_ahead(state.advance().unwrap(), false));
        if is_swapped_away {
            expected.advance_in_sequence();
            assert!(ran.is_ok() && state.exit_copyout().unwrap() == expected);
        } else {
            assert!(ran.unwrap_err().contains("divide by zero"));
        }
    }
}
