//! `ACC_NOTIFY`, and the present table.

use super::{ADD_LINE, add, use_first_device};
use crate::support::{assert_has, first_device, has_memory, isolated, on_each_device};

#[test]
fn each_launch_and_transfer_is_a_line() {
    let first = line!() + 4;
    let (_, stderr) = isolated(&[("ACC_NOTIFY", "1")], || {
        use_first_device();
        let (x, mut y) = (vec![1.0; 100], vec![0.0; 100]);
        let mut region = acc::data_region(|r| r.no_create(&x).copy(&mut y)).unwrap();
        let (x, y) = region.vars();
        add(y, x, 100);
        acc::update_self(&mut y[..2]).unwrap();
    });
    let (device, queue) =
        (first_device(), if has_memory(&first_device()) { ", queue 100" } else { "" });
    let [region, update] = [first, first + 3].map(|line| format!("{}:{line}", file!()));
    let mut expected = vec![
        format!("{region}: upload `[f64]` of clause 2, 800 bytes, to {device}"),
        format!("{ADD_LINE}: upload `x`, 800 bytes, to {device}{queue}"),
        format!(r#"{ADD_LINE}: launch "y \"+=\" x\\\n", 100 iterations, on {device}{queue}"#),
        format!("{update}: download `[f64]` from {region}, 16 bytes, from {device}"),
        format!("{region}: download `[f64]` of clause 2, 800 bytes, from {device}"),
    ];
    expected.retain(|line| has_memory(&device) || line.contains("launch"));
    assert_eq!(stderr.lines().count(), expected.len(), "{stderr}");
    for (line, expected) in stderr.lines().zip(expected) {
        assert!(line.starts_with("acc: ") && line.ends_with(&expected), "{line}\n{expected}");
    }
}

#[test]
fn the_present_table_lists_what_is_held() {
    #[derive(acc::DeepCopy)]
    struct Mesh {
        cells: Vec<u16>,
    }

    #[acc::directives]
    fn listed(mesh: &Mesh) -> String {
        let text;
        #[acc(data, copyin(mesh))]
        {
            let _again = acc::data_region(|r| r.present(&mesh.cells[1..])).unwrap();
            text = acc::present_table().to_string();
        }
        text
    }

    let line = format!("{}:{}", file!(), line!() - 8);
    isolated(&[], || {
        on_each_device(|| {
            let mesh = Mesh { cells: vec![0; 64] };
            let (text, range) = (listed(&mesh), mesh.cells.as_ptr_range());
            let [title, _, row] = text.lines().collect::<Vec<_>>()[..] else { panic!("{text}") };
            assert_has(title, &[acc::current_device().unwrap().name()]);
            let range = format!("{:p}..{:p}", range.start, range.end);
            let cells: Vec<_> =
                row.split("  ").map(str::trim).filter(|it| !it.is_empty()).collect();
            assert_eq!(cells, ["member `cells` of `mesh`", "[u16; 64]", &line, &range, "128", "2"]);
            assert_eq!(acc::present_table().to_string(), "nothing is present on any device");
        })
    });
}
