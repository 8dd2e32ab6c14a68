//! The manual: each of its Rust blocks is a doctest that runs, and each link leads somewhere.

use std::fs;
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Rustdoc runs the first two, and has the third fail to build. The rest are not Rust.
const LABELS: [&str; 6] = ["rust", "rust,should_panic", "rust,compile_fail", "sh", "text", "toml"];

struct Page {
    /// From the root.
    path: String,
    /// The lines outside code blocks.
    prose: Vec<String>,
    /// Each code block's label and lines.
    blocks: Vec<(String, Vec<String>)>,
}

impl Page {
    fn read(path: &str) -> Self {
        let text = fs::read_to_string(Path::new(ROOT).join(path)).unwrap();
        let (mut lines, mut prose, mut blocks) = (text.lines(), Vec::new(), Vec::new());
        while let Some(line) = lines.next() {
            match line.trim().strip_prefix("```") {
                Some(label) => {
                    let code = lines.by_ref().take_while(|line| line.trim() != "```");
                    blocks.push((label.to_owned(), code.map(str::to_owned).collect()));
                }
                None => prose.push(line.to_owned()),
            }
        }
        Self { path: path.to_owned(), prose, blocks }
    }

    fn all_in(folder: &str) -> impl Iterator<Item = Self> {
        let names = fs::read_dir(Path::new(ROOT).join(folder)).unwrap();
        let names = names.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names
            .filter(|name| name.ends_with(".md"))
            .map(move |n| Self::read(&format!("{folder}/{n}")))
    }

    /// Where its links lead, apart from other sites.
    fn links(&self) -> Vec<String> {
        let without_code = |line: &String| line.split('`').step_by(2).collect::<String>();
        let text = self.prose.iter().map(without_code).collect::<String>();
        let targets = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        targets.filter(|target| !target.contains("://")).map(str::to_owned).collect()
    }

    /// Whether a git host gives one of its headings this anchor.
    fn has_anchor(&self, anchor: &str) -> bool {
        self.prose.iter().filter(|line| line.starts_with('#')).any(|line| {
            let mut title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            title.retain(|c| c.is_alphanumeric() || "-_".contains(c));
            title == anchor
        })
    }
}

fn manual() -> impl Iterator<Item = Page> {
    Page::all_in("docs").chain([Page::read("README.md")])
}

#[test]
fn every_page_is_a_doctest() {
    let included = include_str!("../../src/manual.rs");
    for Page { path, .. } in manual() {
        let line = format!("#[doc = include_str!(\"../{path}\")]");
        assert!(included.contains(&line), "add a module with `{line}` to src/manual.rs");
    }
}

#[test]
fn every_rust_block_is_a_whole_program() {
    for Page { path, blocks, .. } in manual() {
        for (label, code) in blocks {
            assert!(LABELS.contains(&&*label), "{path}: a block's label is one of {LABELS:?}");
            if label.starts_with("rust") {
                let has = |start| code.iter().any(|line| line.starts_with(start));
                assert!(has("fn main()"), "{path}: a block has no `main`: {code:#?}");
                assert!(!has("# "), "{path}: a git host shows the lines that rustdoc hides");
            }
        }
    }
}

#[test]
fn every_page_is_in_a_table_of_contents() {
    for (contents, folder, prefix) in
        [("README.md", "docs", ""), ("design/README.md", "design", "design/")]
    {
        let links = Page::read(contents).links();
        for Page { path, .. } in Page::all_in(folder).filter(|page| page.path != contents) {
            let is_listed = links.iter().any(|link| format!("{prefix}{link}") == path);
            assert!(is_listed, "{contents} has no link to {path}");
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    for page in manual().chain(Page::all_in("design")) {
        for link in page.links() {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let here = Path::new(&page.path);
            let target = if file.is_empty() { here.to_owned() } else { here.with_file_name(file) };
            let is_there = Path::new(ROOT).join(&target).exists()
                && (anchor.is_empty() || Page::read(target.to_str().unwrap()).has_anchor(anchor));
            assert!(is_there, "{}: the link to `{link}` leads nowhere", page.path);
        }
    }
}
