//! Inner loops that a gang's workers and lanes share, at many sizes of team.

mod clauses;
mod effects;
mod faults;
mod nas_cg;
pub(crate) mod oracle;
mod reductions;
mod workers;

fn is_simulated() -> bool {
    crate::support::is_simulated(&acc::current_device().unwrap())
}

/// Requests for gangs, workers and lanes: parts of a warp, several warps, sizes that are no power of
/// two, and more than any device has. A simulated GPU has time for a few small ones.
fn sizes() -> Vec<(usize, usize, usize)> {
    if is_simulated() {
        return vec![(2, 1, 1), (3, 3, 1), (2, 2, 7)];
    }
    let each = |gangs| {
        let lanes = |workers| [1, 2, 7, 16, 32, 33, 128, 5000].map(|lanes| (gangs, workers, lanes));
        [1, 3, 8, 5000].map(lanes)
    };
    [1, 3, 5000].map(each).as_flattened().as_flattened().to_vec()
}

/// The starts of rows that are empty, or just short or just past the size of a team.
fn ragged() -> Vec<usize> {
    let lengths: &[usize] = match is_simulated() {
        true => &[0, 1, 9, 0, 17, 7, 8],
        false => &[0, 1, 31, 32, 33, 0, 2, 63, 65, 127, 300, 1025, 5],
    };
    let ends = lengths.iter().scan(0, |end, len| {
        *end += len;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}
