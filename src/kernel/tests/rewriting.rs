//! What the tests of the passes share: they run a kernel before and after, and compare.

use super::builder::{Case, E, emit};
use super::generator::{Sighting, generate};
use super::interpreter::{Effect, Element, Run, Stop, initial, run};
use crate::kernel::ir::{ArrayId, Home, Kernel, Stmt};
use crate::kernel::layout::dense_forms;
use crate::kernel::passes::{Setting, optimise};
use crate::kernel::schedule::Schedule;
use smallvec::smallvec;
use std::collections::{BTreeMap, BTreeSet};

/// Takes every eighth, since each case here is run several times.
pub(super) fn each_seed(mut test: impl FnMut(u64)) -> u64 {
    let some = |seed| {
        if seed % 8 == 0 {
            test(seed / 8)
        }
    };
    super::random::each_seed(some) / 8
}

/// What the runs leave in memory, and what they print and reduce.
pub(super) fn results(runs: &[Run]) -> (BTreeMap<Element, u128>, Vec<u64>) {
    let (mut memory, mut outputs) = (BTreeMap::new(), Vec::new());
    for effect in runs.iter().flat_map(|run| &run.effects) {
        match effect {
            Effect::Store(element, value) => _ = memory.insert(element.clone(), value.bits()),
            Effect::Output(value) => outputs.push(value.bits() as u64),
            Effect::Claim(..) => {}
        }
    }
    (memory, outputs)
}

pub(super) fn touched(runs: &[Run]) -> BTreeSet<Element> {
    let loads = runs.iter().flat_map(|run| run.loads.iter().cloned());
    loads.chain(results(runs).0.into_keys()).collect()
}

/// Rewrites `case` as its own launch would, and gives its runs before and after.
pub(super) fn rewrite(case: &mut Case, schedule: Schedule) -> (Vec<Run>, Vec<Run>) {
    let (before, omitted) = (run(case), case.prove().unwrap().proved.for_variant());
    let setting = Setting { omitted: &omitted, forms: &dense_forms(&case.kernel), schedule };
    case.kernel = optimise(&case.kernel, setting);
    let after = run(case);
    for (before, after) in before.chunks(1).zip(after.chunks(1)) {
        let [mut was, mut is] = [before, after].map(results);
        for memory in [&mut was.0, &mut is.0] {
            memory.retain(|(_, indices), value| *value != initial(indices).bits());
        }
        if before[0].stop != Some(Stop::OutOfFuel) {
            assert_eq!((before[0].stop, was.1), (after[0].stop, is.1));
            assert!(before[0].stop.is_some() || was.0 == is.0);
        }
    }
    (before, after)
}

pub(super) fn count(kernel: &Kernel, is_counted: impl Fn(&Stmt) -> bool) -> usize {
    let mut count = 0;
    kernel.visit(|stmt| count += usize::from(is_counted(stmt)));
    count
}

pub(super) fn print(value: E) {
    let message = crate::kernel::ir::MessageId(0);
    emit(Stmt::Print { message, operands: vec![value.0], to_stderr: false });
}

#[test]
fn all_the_passes_together_keep_results_and_faults() {
    let mut rewritten = 0;
    let cases = each_seed(|seed| {
        let mut case = generate(seed, Sighting::default());
        // Until it is stored to, the private array may hold other values in variables than in memory.
        let Kernel { arrays, body, line, .. } = &mut case.kernel;
        let private = arrays.iter().position(|array| matches!(array.home, Home::Private { .. }));
        let (array, line) = (ArrayId(private.unwrap() as u32), *line);
        let store =
            |k: u64| Stmt::Store { array, indices: smallvec![k.into()], value: k.into(), line };
        body.splice(..0, (0..4).map(store));
        if case.prove().is_ok() {
            rewrite(&mut case, Schedule::Lanes);
            rewritten += 1;
        }
    });
    assert!(rewritten > cases / 4, "{rewritten} were rewritten");
}
