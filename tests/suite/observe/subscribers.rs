//! The profile beside the program's own `tracing` subscriber.

use super::{ADD_LINE, add};
use crate::support::{assert_has, isolated};
use tracing::Level;
use tracing::level_filters::LevelFilter;

fn launch() {
    acc::with_device(&acc::Device::host(), || add(&mut [0.0], &[1.0], acc::Queue::SYNC));
}

#[test]
fn the_programs_subscriber_and_the_profile_both_hear() {
    let subscriber = |level| tracing_subscriber::fmt().with_max_level(level);
    // Each launches twice, and its own subscriber hears of this many.
    let programs: [(&str, usize, &dyn Fn()); 4] = [
        ("before", 2, &|| {
            subscriber(Level::DEBUG).init();
            launch();
        }),
        ("after", 1, &|| {
            launch();
            assert_eq!(LevelFilter::current(), LevelFilter::OFF);
            subscriber(Level::DEBUG).init();
        }),
        ("scoped", 1, &|| {
            tracing::subscriber::with_default(subscriber(Level::DEBUG).finish(), launch)
        }),
        ("filtered", 0, &|| {
            subscriber(Level::ERROR).init();
            launch();
            assert_eq!(LevelFilter::current(), LevelFilter::ERROR);
        }),
    ];
    let outputs = programs.map(|(name, heard, program)| {
        let variables = [("ACC_PROFILE", "1"), ("PROGRAM", name)];
        (heard, isolated(&variables, || [program, &launch].iter().for_each(|part| part())))
    });
    for (heard, (stdout, stderr)) in outputs {
        assert_eq!(stdout.matches("acc: launch").count(), heard, "{stdout}");
        assert!(!stdout.contains("fingerprint"), "{stdout}");
        assert_has(&stderr, &[ADD_LINE]);
        let total = stderr.lines().find(|line| line.starts_with("total")).unwrap();
        assert_eq!(total.split_whitespace().nth(1), Some("2"), "{stderr}");
    }
}
