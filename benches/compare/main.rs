//! Runs acc beside the same work written by hand, checks every result, and prints the ratios.
//!
//! `cargo bench --bench compare -- [section[=size]].. [--peers <folder>] [--rounds <count>]`
//!
//! Each section is a file here, and what it is compared with is in `benches/peers`.

mod burner;
mod check;
mod cubecl;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod endurance;
mod heap;
mod histogram;
mod host;
mod launch;
mod lu;
mod mapping;
mod matmul;
mod nbody;
mod peer;
mod pipeline;
mod solve;
mod spmv;
mod stencil;
mod stream;
mod sweeps;
mod table;
mod transfer;

use std::path::PathBuf;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Section {
    name: &'static str,
    /// What the size counts.
    unit: &'static str,
    default_size: usize,
    needs_opencl: bool,
    run: fn(&Options, usize) -> Result<()>,
}

const SECTIONS: &[Section] = &[
    stream::SECTION,
    stencil::SECTION,
    sweeps::SECTION,
    matmul::SECTION,
    nbody::SECTION,
    spmv::SECTION,
    solve::SECTION,
    histogram::SECTION,
    launch::SECTION,
    cubecl::SECTION,
    transfer::SECTION,
    pipeline::SECTION,
    host::SECTION,
    check::SECTION,
    lu::SECTION,
    mapping::SECTION,
    burner::SECTION,
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    endurance::SECTION,
];

struct Options {
    /// Where peers that are already built are kept.
    peers: Option<PathBuf>,
    /// How many times each contender is timed on each piece of work.
    rounds: usize,
    sections: Vec<(&'static Section, usize)>,
}

impl Options {
    fn parse(mut arguments: impl Iterator<Item = String>) -> Option<Self> {
        let count = |text: &str| text.parse().ok().filter(|&count: &usize| count > 0);
        let mut options = Self { peers: None, rounds: 25, sections: Vec::new() };
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "--bench" => {}
                "--peers" => options.peers = Some(std::path::absolute(arguments.next()?).ok()?),
                "--rounds" => options.rounds = count(&arguments.next()?)?,
                _ => {
                    let mut parts = argument.splitn(2, '=');
                    let name = parts.next()?;
                    let section = SECTIONS.iter().find(|section| section.name == name)?;
                    let size = parts.next().map_or(Some(section.default_size), count)?;
                    options.sections.push((section, size));
                }
            }
        }
        if options.sections.is_empty() {
            options.sections.extend(SECTIONS.iter().map(|section| (section, section.default_size)));
        }
        Some(options)
    }
}

fn print_usage() {
    eprintln!("usage: compare --bench [section[=size]].. [--peers <folder>] [--rounds <count>]");
    for Section { name, unit, default_size, .. } in SECTIONS {
        eprintln!("    {name}={default_size} ({unit})");
    }
}

fn run(section: &Section, options: &Options, size: usize) -> Result<()> {
    println!("\n## {}: {size} {}\n", section.name, section.unit);
    if section.needs_opencl && acc::current_device()? == acc::Device::host() {
        println!("Skipped: the current device is the host.");
        return Ok(());
    }
    (section.run)(options, size)
}

fn main() -> ExitCode {
    // `cargo bench` passes this, and `cargo test --all-targets` does not.
    if !std::env::args().any(|argument| argument == "--bench") {
        println!("compare: nothing is run without --bench");
        return ExitCode::SUCCESS;
    }
    let Some(options) = Options::parse(std::env::args().skip(1)) else {
        print_usage();
        return ExitCode::FAILURE;
    };
    let mut status = ExitCode::SUCCESS;
    for &(section, size) in &options.sections {
        if let Err(error) = run(section, &options, size) {
            eprintln!("error in {}: {error}", section.name);
            status = ExitCode::FAILURE;
        }
    }
    status
}
