//! `parallel_loop!`: its heads, clauses, reductions, proofs and faults.

mod clauses;
mod faults;
mod fields;
mod heads;
mod inner;
mod output;
mod races;
mod reductions;
mod refusals;
mod schedules;
