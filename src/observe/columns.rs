//! Text in columns.

/// Lines up the cells of a table. The first `left` columns are set to the left, and the rest right.
pub(crate) fn columns<const N: usize>(rows: &[[String; N]], left: usize) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let cell = |column: usize| match (&row[column], widths[column]) {
            (cell, width) if column < left => format!("{cell:width$}"),
            (cell, width) => format!("{cell:>width$}"),
        };
        (0..N).map(cell).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
