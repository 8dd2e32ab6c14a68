//! Tests of the proof, the passes and the schedules, against running every iteration.

mod builder;
mod checks;
mod deepen;
mod footprints;
mod generator;
mod interpreter;
mod jam;
mod levels;
mod locals;
mod order;
mod races;
mod random;
mod rewriting;
mod scale;
mod simplify;
mod variants;
mod versions;
