//! The file that a derive stands in, for what rustc leaves out of the derive's input.

use crate::tokens::is_among;
use proc_macro::{Delimiter, Group, TokenStream, TokenTree};
use std::collections::BTreeMap;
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

    /// How many methods of each name the text seems to have.
    pub(super) fn method_names(&self) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        for rest in self.text.split("fn ").skip(1) {
            if let Some((name, signature)) = rest.split_once(['(', '<'])
                && signature.split('{').next().is_some_and(|signature| signature.contains("self"))
            {
                *counts.entry(name.trim()).or_default() += 1;
            }
        }
        counts
    }

    /// The impl blocks whose headers mention `name`, in the same module or block as the derive.
    /// Their functions' bodies are empty.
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
        blocks.filter_map(|item| syn::parse(without_bodies(item)?).ok()).collect()
    }
}

/// Whether an attribute of this name neither makes a routine nor changes or removes what it is on.
pub(super) fn is_inert(name: &str) -> bool {
    is_among(
        name,
        "allow cold deny deprecated directives doc expect inline must_use track_caller warn",
    )
}

/// An impl block with nothing in its functions' bodies, since parsing those would take most of the time.
fn without_bodies(block: &[TokenTree]) -> Option<TokenStream> {
    let (body, header) = block.split_last()?;
    let mut items = Vec::from_iter(braced(body)?);
    for at in 1..items.len() {
        let may_be_argument = "<,=".chars().any(|mark| is_mark(&items[at - 1], mark));
        if braced(&items[at]).is_some() && !may_be_argument {
            items[at] = Group::new(Delimiter::Brace, TokenStream::new()).into();
        }
    }
    let body = Group::new(Delimiter::Brace, items.into_iter().collect());
    Some(header.iter().cloned().chain([body.into()]).collect())
}

/// Whether the item is a macro, or has an attribute that may be one. rustc may then see other code than the file has.
fn may_be_rewritten(item: &[TokenTree]) -> bool {
    let is_unknown = |pair: &[TokenTree]| {
        let TokenTree::Group(attribute) = &pair[1] else { return false };
        let path = attribute.stream().into_iter().map_while(|token| match token {
            TokenTree::Ident(_) => Some(token.to_string()),
            _ => is_mark(&token, ':').then(String::new),
        });
        !path.last().is_some_and(|name| is_inert(&name) || is_among(name, "cfg test"))
    };
    item.iter().rev().take(3).any(|token| is_mark(token, '!'))
        || item.windows(2).any(|pair| is_mark(&pair[0], '#') && is_unknown(pair))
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

/// The tokens of the module or block that has [`HERE`], unless a macro may rewrite them.
fn scope(tokens: TokenStream) -> Option<Vec<TokenTree>> {
    let tokens = Vec::from_iter(tokens);
    if tokens.iter().any(|token| is_word(token, HERE)) {
        return Some(tokens);
    }
    let plain = |item: &&[TokenTree]| !may_be_rewritten(item);
    items(&tokens).filter(plain).find_map(|item| scope(braced(item.last()?)?))
}
