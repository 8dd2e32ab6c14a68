//! Writes the programs that the runner includes.

mod generator;

use generator::Program;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

/// A kernel's build has a fixed cost, which the programs of one loop share.
const PROGRAMS_PER_LOOP: usize = 12;

fn setting(name: &str, default: u64) -> u64 {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).map_or(default, |text| {
        text.parse().unwrap_or_else(|_| panic!("{name} is `{text}`, which is no whole number"))
    })
}

fn main() {
    let (first, count) = (setting("ACC_RANDOM_FIRST", 0), setting("ACC_RANDOM_COUNT", 48));
    // Reductions and nested loops change how a whole kernel is built, so some loops must have none.
    let (spreading, flat): (Vec<_>, Vec<_>) =
        (first..first + count).map(Program::new).partition(|each| each.spreads);
    let (plain, reducing): (Vec<_>, Vec<_>) =
        flat.into_iter().partition(|each| each.reductions.is_empty());
    let kinds = [&plain, &reducing, &spreading];
    let batches = kinds.into_iter().flat_map(|programs| programs.chunks(PROGRAMS_PER_LOOP));
    let path = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("programs.rs");
    fs::write(path, batches.map(batch).collect::<String>()).expect("OUT_DIR is writable");
}

/// A module with one loop, in sequence and in parallel, and the test that compares the two.
fn batch(programs: &[Program]) -> String {
    let each = |text: fn(&Program) -> String| programs.iter().map(text).collect::<String>();
    let routines = each(|program| program.routines.clone());
    let arms = each(|program| format!("{} => {}\n", program.seed, program.body));
    let sources = each(|program| {
        format!("({}, {:?}),\n", program.seed, program.routines.clone() + &program.body)
    });
    let clauses: BTreeSet<_> = programs.iter().flat_map(|program| &program.reductions).collect();
    let clauses: String = clauses.iter().map(|clause| format!("reduction({clause}), ")).collect();
    let (first, inputs) = (programs[0].seed, generator::input_pattern());
    let code = format!(
        "for i in 0..inputs.len() {{\nlet {inputs} = inputs[i];\nmatch chosen[i] {{\n{arms}_ => {{}}\n}}\n}}"
    );
    let function = |name: &str, code: &str| {
        format!(
            "fn {name}(given: &Given, chosen: &[u64], results: &mut Results) -> acc::Result<()> {{
let (inputs, table, limit, offset) = (&given.inputs[..], &given.table[..], given.limit, given.offset);
let (out, cells, totals) = (&mut results.out[..], &mut results.cells[..], &mut results.totals);
{code}
}}"
        )
    };
    let plain: Vec<_> = code.lines().filter(|line| !line.starts_with("#[acc(")).collect();
    let sequential = function("sequential", &format!("{}\nOk(())", plain.join("\n")));
    let parallel = function("parallel", &format!("acc::parallel_loop!({clauses}{code})"));
    format!(
        "mod from_{first} {{
use crate::data::*;
{routines}{sequential}
{parallel}
#[test]
fn agrees() -> std::process::ExitCode {{
crate::compare::batch(sequential, parallel, &[{sources}])
}}
}}
"
    )
}
