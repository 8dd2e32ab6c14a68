//! The wording of what the check device finds in a loop.

use crate::error::{Error, ErrorKind, Line};
use crate::kernel::interpret::{Element, Mark, Stop, Touch};
use crate::kernel::ir::{Home, Kernel};

/// `exchanged(sequence, offset)` says where an element was last mapped or updated.
pub(in crate::device) fn report(
    kernel: &Kernel,
    stop: Stop,
    exchanged: impl Fn(usize, usize) -> Option<Line>,
) -> Error {
    match stop {
        Stop::Marked { element, mark, offset, line } => {
            let exchanged = match kernel.arrays[element.array.index()].home {
                Home::Column { sequence, .. } => exchanged(sequence, offset),
                _ => None,
            };
            marked(kernel, &element, mark, line, exchanged)
        }
        Stop::Race { element, touches, nested } => race(kernel, &element, touches, nested),
        Stop::Fault(_) => unreachable!("a fault is a panic"),
    }
}

/// A load at `line` of an element that was last mapped or updated at `exchanged`.
fn marked(
    kernel: &Kernel,
    element: &Element,
    mark: Mark,
    line: Line,
    exchanged: Option<Line>,
) -> Error {
    let (name, since) = (element.name(kernel), exchanged.unwrap_or(kernel.line));
    let (kind, what, help) = match (mark, &kernel.arrays[element.array.index()].home) {
        (Mark::Outdated, _) => (
            ErrorKind::Stale,
            format!("the host has changed since it was mapped or updated at {since}"),
            "send the change with `acc::update_device` before this loop, or make it in a loop",
        ),
        (_, Home::Column { .. }) => (
            ErrorKind::Uninitialized,
            format!("nothing has written since it was created at {since}"),
            "write it in an earlier loop, or map it with `copy` or `copyin`",
        ),
        _ => (
            ErrorKind::Uninitialized,
            format!("is private to the loop at {since}, before this iteration has written it"),
            "write it first, or make it `firstprivate`",
        ),
    };
    Error::new(kind, format!("a loop reads {name}, which {what}")).at(line).help(help)
}

fn race(kernel: &Kernel, element: &Element, touches: [Touch; 2], nested: Option<Line>) -> Error {
    let [first, second] = touches.map(|Touch { trip, writes, is_atomic, line }| {
        let (manner, verb) =
            (if is_atomic { "atomically " } else { "" }, if writes { "writes" } else { "reads" });
        format!("iteration {trip} {manner}{verb} it at {line}")
    });
    let what = format!(
        "two iterations of an `independent` loop meet on {}: counting from 0, {first}, and {second}",
        element.name(kernel)
    );
    Error::new(ErrorKind::Race, what)
        .at(nested.unwrap_or(kernel.line))
        .help("make these accesses `atomic`, or split the loop so that each part keeps apart")
}
