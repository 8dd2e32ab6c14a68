//! The file that a derive stands in, for what rustc leaves out of the derive's input.

use proc_macro::{Delimiter, TokenStream, TokenTree};
use syn::{Attribute, Ident, ItemImpl};

const START: &str = "#[derive(";
/// Stands for the derive among the file's tokens.
const HERE: &str = "__acc_derive_is_here";

pub(super) struct Source {
    text: String,
    is_rust: bool,
    /// Where the attribute that names this derive starts and ends.
    start: usize,
    end: usize,
}

impl Source {
    /// `None` if there is no file, or it has no plain `#[derive(..)]` at that place.
    pub(super) fn read() -> Option<Self> {
        let span = proc_macro::Span::call_site();
        let path = span.local_file()?;
        let text = std::fs::read_to_string(&path).ok()?;
        let line: usize =
            text.split_inclusive('\n').take(span.line().checked_sub(1)?).map(str::len).sum();
        let here = line + text[line..].char_indices().nth(span.column().checked_sub(1)?)?.0;
        let (start, end) = (text[..here].rfind(START)?, here + text[here..].find(")]")? + 2);
        let source =
            Self { text, is_rust: path.extension().is_some_and(|e| e == "rs"), start, end };
        (source.attributes_from(start)?.len() == 1).then_some(source)
    }

    fn attributes_from(&self, start: usize) -> Option<Vec<Attribute>> {
        syn::parse::Parser::parse_str(Attribute::parse_outer, &self.text[start..self.end]).ok()
    }

    /// The attribute that names this derive, and the `#[derive(..)]`s directly before it.
    pub(super) fn derives(&self) -> Vec<Attribute> {
        let (text, mut start) = (&self.text, self.start);
        while let Some(before) = text[..start].rfind(START)
            && text[..before].rsplit('\n').next().is_some_and(|indent| indent.trim().is_empty())
            && !text[before..start].contains("*/")
            && self.attributes_from(before).is_some()
        {
            start = before;
        }
        self.attributes_from(start).unwrap_or_default()
    }

    /// The impl blocks whose headers mention `name`, in the same module or block as the derive.
    pub(super) fn impls(&self, name: &Ident) -> Vec<ItemImpl> {
        let (name, (before, after)) = (name.to_string(), self.text.split_at(self.start));
        let mut headers = self.text.split("impl").skip(1).filter_map(|rest| rest.split('{').next());
        if !self.is_rust || !headers.any(|header| header.contains(&name)) {
            return Vec::new();
        }
        let file = format!("{before} {HERE} {after}").parse().ok();
        let tokens = file.and_then(scope).unwrap_or_default();
        let has = |item: &[TokenTree], word: &str| item.iter().any(|token| is_word(token, word));
        let blocks = items(&tokens).filter(|item| has(item, "impl") && has(item, &name));
        blocks.filter_map(|item| syn::parse(item.iter().cloned().collect()).ok()).collect()
    }
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident.to_string() == word)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if *punct == mark)
}

fn braced(token: &TokenTree) -> Option<TokenStream> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group.stream()),
        _ => None,
    }
}

fn items(tokens: &[TokenTree]) -> impl Iterator<Item = &[TokenTree]> {
    tokens.split_inclusive(|token| is_mark(token, ';') || braced(token).is_some())
}

/// The tokens of the module or block that has [`HERE`]. A macro's are not Rust yet, so it has none.
fn scope(tokens: TokenStream) -> Option<Vec<TokenTree>> {
    let tokens = Vec::from_iter(tokens);
    if tokens.iter().any(|token| is_word(token, HERE)) {
        return Some(tokens);
    }
    let is_macro = |item: &[TokenTree]| item.iter().rev().take(3).any(|token| is_mark(token, '!'));
    items(&tokens).filter(|item| !is_macro(item)).find_map(|item| scope(braced(item.last()?)?))
}
