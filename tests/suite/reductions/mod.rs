//! Reductions into arrays, elements and fields, and all nine operators at each level.

mod arrays;
mod levels;
mod operators;
mod own_functions;
