//! The clauses that tune a loop: `tile`, `cache`, `fast_math` and `name`.

mod cache;
mod examples;
mod nested_cache;
mod options;
mod tile;

use std::io::Write;
use std::sync::{Arc, Mutex};

/// All that is traced on this thread while `run` runs, the sources of kernels included.
fn traced(run: impl FnOnce()) -> String {
    #[derive(Clone, Default)]
    struct Text(Arc<Mutex<Vec<u8>>>);

    impl Write for Text {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    // While only one subscriber exists, `tracing` lets any thread without it switch an event off.
    let _other = tracing::Dispatch::new(tracing_subscriber::registry());
    let text = Text::default();
    let writer = text.clone();
    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE);
    tracing::subscriber::with_default(subscriber.with_writer(move || writer.clone()).finish(), run);
    String::from_utf8(text.0.lock().unwrap().clone()).unwrap()
}

/// Runs `test`. If that used a GPU, it must have said each of these things about `cache`.
#[track_caller]
fn on_a_gpu_says(reports: &[&str], test: impl FnOnce()) {
    let trace = traced(test);
    let said: Vec<_> = trace.lines().filter(|line| line.contains("`cache(")).collect();
    if crate::support::test_devices().iter().any(|device| device.kind() == acc::DeviceKind::Gpu) {
        for report in reports {
            assert!(said.iter().any(|line| line.contains(report)), "no {report:?} in {said:#?}");
        }
    }
}

/// Numbers that all differ, so that one from the wrong place shows.
fn numbers(len: usize) -> Vec<u64> {
    (0..len as u64).map(|k| k * k + 7 * k + 1).collect()
}
