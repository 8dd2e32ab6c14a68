//! The procedural macros of `acc`. They know syntax, never types: see `design/compiler.md`.
