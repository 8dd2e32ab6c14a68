#[derive(acc::DeepCopy)]
struct Named {
    mass: f64,
    label: String,
}

#[derive(acc::DeepCopy)]
enum Tree {
    Leaf(f64),
    Branch { children: Vec<Tree> },
}

#[derive(acc::DeepCopy)]
struct Policies {
    #[acc(copyout)]
    unknown: Vec<f64>,
    #[acc(copyin, skip)]
    both: Vec<f64>,
}

#[derive(acc::DeepCopy)]
#[acc(copyin)]
struct Misplaced(Vec<f64>);

#[derive(acc::DeepCopy)]
#[repr(C, packed)]
struct Packed(u8, f64);

#[derive(acc::DeepCopy)]
union Bits {
    int: u32,
    float: f32,
}

/// The derive finds another type by this name than the struct has, as it would if an attribute macro
/// had changed the field.
mod __acc {
    pub type Policy = u16;
}

#[derive(acc::DeepCopy)]
struct Changed([u8; size_of::<__acc::Policy>()]);

fn main() {}
