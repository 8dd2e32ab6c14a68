//! The benchmark's matrix: a weighted sum of the outer products of random sparse vectors.

use super::class::Class;
use super::matrix::Matrix;

/// The weights fall geometrically from 1 to this, which is also added to the diagonal.
const LEAST_WEIGHT: f64 = 0.1;

/// The NAS generator: `x = 5^13 x mod 2^46`, scaled to lie between 0 and 1.
struct Random(u64);

impl Random {
    const MODULUS: u64 = 1 << 46;

    /// The benchmark draws one number before it makes the matrix.
    fn new() -> Self {
        let mut random = Self(314_159_265);
        random.draw();
        random
    }

    fn draw(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(5_u64.pow(13)) % Self::MODULUS;
        self.0 as f64 / Self::MODULUS as f64
    }
}

/// The positions and values of vector `number`: random ones, and 0.5 at its own position.
fn sparse_vector(class: &Class, number: usize, random: &mut Random) -> Vec<(usize, f64)> {
    let span = class.order.next_power_of_two() as f64;
    let mut vector = Vec::new();
    while vector.len() < class.elements {
        let value = random.draw();
        let position = (random.draw() * span) as usize;
        if position < class.order && vector.iter().all(|&(taken, _)| taken != position) {
            vector.push((position, value));
        }
    }
    vector.retain(|&(position, _)| position != number);
    vector.push((number, 0.5));
    vector
}

/// The matrix of a class, with the shift already taken from its diagonal.
pub fn generate(class: &Class) -> Matrix {
    let diagonal = |row| vec![(row as u32, LEAST_WEIGHT - class.shift)];
    let mut rows: Vec<_> = (0..class.order).map(diagonal).collect();
    let (mut random, mut weight) = (Random::new(), 1.0);
    let ratio = LEAST_WEIGHT.powf(1.0 / class.order as f64);
    for number in 0..class.order {
        let vector = sparse_vector(class, number, &mut random);
        for &(row, left) in &vector {
            let term = |&(column, right): &(usize, f64)| (column as u32, weight * left * right);
            rows[row].extend(vector.iter().map(term));
        }
        weight *= ratio;
    }

    let mut matrix = Matrix { starts: vec![0], columns: Vec::new(), values: Vec::new() };
    for mut terms in rows {
        terms.sort_by_key(|&(column, _)| column);
        for element in terms.chunk_by(|a, b| a.0 == b.0) {
            matrix.columns.push(element[0].0);
            matrix.values.push(element.iter().map(|&(_, term)| term).sum());
        }
        matrix.starts.push(matrix.columns.len() as u32);
    }
    matrix
}
