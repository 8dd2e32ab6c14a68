//! Tests of the proof and of `simplify`, against running every iteration.

mod builder;
mod checks;
mod footprints;
mod generator;
mod interpreter;
mod jam;
mod levels;
mod order;
mod passes;
mod races;
mod random;
mod scale;
mod simplify;
mod variants;
