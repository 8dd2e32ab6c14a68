//! The Jacobi example gives the residuals of the OpenACC Programming and Best Practices Guide.

#[path = "../../examples/jacobi.rs"]
#[allow(dead_code)]
mod example;

#[test]
fn the_published_residuals() {
    const PUBLISHED: [&str; 10] = [
        "0.250000", "0.002397", "0.001204", "0.000804", "0.000603", "0.000483", "0.000403",
        "0.000345", "0.000302", "0.000269",
    ];
    crate::support::on_each_device(|| {
        // 192 points a side give the same ten values as 4096. A simulator has time for the first only.
        let is_simulated = crate::support::is_simulated(&acc::current_device().unwrap());
        let (size, sweeps) = if is_simulated { (40, 1) } else { (192, 901) };
        let mut residuals = Vec::new();
        example::solve(size, sweeps, |_, change| residuals.push(format!("{change:.6}"))).unwrap();
        assert_eq!(residuals, PUBLISHED[..sweeps.div_ceil(100)]);
    });
}
