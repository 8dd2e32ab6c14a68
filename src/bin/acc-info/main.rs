//! Lists the devices, says which one acc would choose and why, tests each, and says what is missing
//! when no GPU is visible.

mod machine;
mod missing;
mod report;
mod self_test;
mod text;

use report::Report;
use std::io::{self, Write};
use std::process::ExitCode;

const USAGE: &str = "\
usage: acc-info [--json] [--no-self-test]

Lists the devices, the one that a program would use and why, and the settings in force.

  --json           print one JSON object
  --no-self-test   do not open the devices or run anything on them

It exits with 1 if no device can be chosen, or if the chosen one fails its self-test.";

fn main() -> ExitCode {
    run(std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()))
}

pub(crate) fn run(arguments: impl IntoIterator<Item = String>) -> ExitCode {
    let (mut json, mut self_test) = (false, true);
    for argument in arguments {
        match &*argument {
            "--json" => json = true,
            "--no-self-test" => self_test = false,
            "-h" | "--help" => return print(USAGE, true),
            "-V" | "--version" => {
                return print(concat!("acc-info ", env!("CARGO_PKG_VERSION")), true);
            }
            _ => {
                eprintln!("error: unknown argument `{argument}`\n\n{USAGE}");
                return ExitCode::from(2);
            }
        }
    }
    let report = Report::gather(self_test);
    let text = if json { format!("{:#}", serde_json::json!(report)) } else { report.to_string() };
    print(text.trim_end(), report.is_usable())
}

fn print(text: &str, succeeded: bool) -> ExitCode {
    match writeln!(io::stdout(), "{text}") {
        // A reader such as `head` may stop early.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the report: {error}");
            ExitCode::FAILURE
        }
        _ if succeeded => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
