fn escapes(a: &mut [f64]) -> acc::Result<&mut [f64]> {
    acc::data(|r| r.copy(a)).run(|(a,)| Ok(a))
}

fn outlives_the_end(a: &mut [f64]) -> acc::Result<()> {
    let mut region = acc::data_region(|r| r.copy(a))?;
    let (a,) = region.vars();
    region.end()?;
    a[0] = 1.0;
    Ok(())
}

fn freed_while_mapped(a: Vec<f64>) -> acc::Result<()> {
    let _region = acc::data_region(|r| r.copyin(&a))?;
    drop(a);
    Ok(())
}

fn main() {}
