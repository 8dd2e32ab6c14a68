//! The table names only tests that exist.

use std::collections::BTreeSet;
use std::process::Command;

#[test]
fn every_row_names_a_test_or_a_reason() {
    let list = Command::new(std::env::current_exe().unwrap()).arg("--list").output().unwrap();
    let list = String::from_utf8(list.stdout).unwrap();
    let ours: BTreeSet<_> = list.lines().filter_map(|line| line.strip_suffix(": test")).collect();

    let rows = include_str!("../../openacc-vv.tsv").lines().filter(|line| !line.starts_with('#'));
    let mut theirs = BTreeSet::new();
    for row in rows {
        let (name, account) = row.split_once('\t').unwrap_or_else(|| panic!("no tab in `{row}`"));
        assert!(theirs.insert(name), "`{name}` has two rows");
        match account.strip_prefix("none: ") {
            Some(reason) => assert!(reason.contains(' '), "`{name}` gives no reason"),
            None => account.split(' ').for_each(|test| {
                assert!(ours.contains(test), "`{name}` names `{test}`, which is no test");
            }),
        }
    }
    assert_eq!(theirs.len(), 441);
}
