//! Runs a scenario again and again, with each of its OpenCL calls failing in turn.

use super::driver::Controls;
use acc::ErrorKind;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};

const OUT_OF_RESOURCES: i64 = -5;
const OUT_OF_HOST_MEMORY: i64 = -6;

/// The message of the one fault that a scenario may have.
pub const PLANTED: &str = "planted";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Failing {
    /// One call fails.
    Once,
    /// One call finds no memory, which may be tried again.
    OnceForMemory,
    /// So does every later call, until the scenario is over.
    FromThenOn,
}

thread_local!(static PANICS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

/// The result, or the message of the one panic.
fn outcome(run: impl FnOnce() -> acc::Result<()>) -> Result<acc::Result<()>, String> {
    let result = catch_unwind(AssertUnwindSafe(run));
    let mut panics = PANICS.take();
    assert!(result.is_ok() || panics.len() == 1, "{panics:?}");
    result.map_err(|_| panics.remove(0))
}

/// A scenario checks its own data, whatever it returns. `wanted` are entry points that it must reach.
pub fn sweep(driver: &Controls, wanted: &[&str], scenario: impl Fn() -> acc::Result<()>) {
    let show = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let message = panic.payload_as_str().unwrap_or_default();
        let is_acc = message.contains(" failed with CL_") && !message.contains("call ");
        if !(is_acc || message == PLANTED) {
            show(panic);
        }
        PANICS.with_borrow_mut(|panics| panics.push(message.to_owned()));
    }));
    driver.is_slow.set(1);
    let mut failed = BTreeSet::new();
    for how in [Failing::Once, Failing::OnceForMemory, Failing::FromThenOn] {
        let names = (0..).map_while(|call| inject(driver, call, how, &scenario));
        println!("{how:?}: {} calls", names.map(|name| failed.insert(name)).count());
    }
    drop(std::panic::take_hook());
    for name in wanted {
        assert!(failed.contains(name), "{name} is not among {failed:?}");
    }
}

/// Starts and ends with the device shut down. It gives the entry point that failed, if there are
/// that many calls.
fn inject(
    driver: &Controls,
    call: u64,
    how: Failing,
    scenario: &impl Fn() -> acc::Result<()>,
) -> Option<&'static str> {
    driver.calls.set(0);
    driver.first_failure.set(std::ptr::null());
    driver.fail_from.set(call);
    driver.fail_to.set(if how == Failing::FromThenOn { u64::MAX } else { call + 1 });
    let is_memory = how == Failing::OnceForMemory;
    driver.status.set(if is_memory { OUT_OF_HOST_MEMORY } else { OUT_OF_RESOURCES });
    let result = outcome(scenario);
    driver.fail_to.set(0);

    let name = Some(driver.first_failure.get()).filter(|name| !name.is_null());
    // SAFETY: it is a string constant of a library that stays loaded.
    let name = name.map(|name| unsafe { CStr::from_ptr(name) }.to_str().unwrap());
    let case = format!("call {call}, {name:?}, {how:?}: {result:?}");
    let message = match &result {
        Ok(Ok(())) => None,
        Ok(Err(error)) => {
            assert!(matches!(error.kind(), ErrorKind::Driver | ErrorKind::OutOfMemory), "{case}");
            Some(error.to_string())
        }
        Err(panic) => Some(panic.clone()),
    };
    let is_clear = |message: &String| name.is_some() && message.contains(" failed with CL_OUT_OF");
    assert!(message.as_ref().is_none_or(is_clear), "{case}");
    assert_eq!((acc::stats().mappings, acc::stats().bytes_mapped), (0, 0), "{case}");

    // A fault that could not be read is still to come.
    let waited = outcome(acc::wait_all);
    let is_late_fault = message.is_some() && waited.as_ref().is_err_and(|panic| panic == PLANTED);
    assert!(matches!(waited, Ok(Ok(()))) || is_late_fault, "after {case}: {waited:?}");
    if how != Failing::OnceForMemory {
        let again = outcome(scenario);
        assert!(matches!(again, Ok(Ok(()))), "after {case}: {again:?}");
    }
    assert_eq!(bytes_in_use(driver), 0, "{case}");
    acc::shutdown().expect(&case);
    assert_eq!(driver.objects.get(), 0, "{case}");
    name
}

/// What the pool says that buffers have, when it is refused more.
pub fn bytes_in_use(driver: &Controls) -> u64 {
    let (room, late) = (driver.room.replace(0), driver.allocates_late.replace(0));
    let refusal = acc::enter_data_create(vec![0_u8; 3333]).unwrap_err().to_string();
    driver.room.set(room);
    driver.allocates_late.set(late);
    let used = refusal.split_once(" of its ").and_then(|(start, _)| start.rsplit(' ').next());
    used.and_then(|used| used.parse().ok()).expect(&refusal)
}
