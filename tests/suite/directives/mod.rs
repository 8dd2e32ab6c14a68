//! `#[acc::directives]`: the attribute form.

mod exits;
mod forms;
