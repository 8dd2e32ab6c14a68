//! What happens when the driver fails, when memory runs out, at a limit, and in a long run.

mod driver;
mod endurance;
mod limits;
mod memory;
mod scenarios;
mod sweep;
