//! The clauses that tune a loop: `tile`, `cache`, `fast_math` and `name`.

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
