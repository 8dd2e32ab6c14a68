//! Reads variables as people type them: in any letter case, and with spaces around them.

use super::Given;
use crate::error::{Error, ErrorKind, Result};
use std::ffi::OsString;
use std::path::PathBuf;

const SWITCH: &[(&str, bool)] = &[
    ("1", true),
    ("0", false),
    ("true", true),
    ("false", false),
    ("on", true),
    ("off", false),
    ("yes", true),
    ("no", false),
];

#[derive(Default)]
pub(super) struct Reader {
    /// The variables that were asked for and are set.
    pub(super) given: Vec<(&'static str, String)>,
}

impl Reader {
    /// The variable without surrounding spaces, unless that leaves nothing.
    pub(super) fn raw(&mut self, name: &'static str) -> Option<OsString> {
        let raw = std::env::var_os(name)?;
        let raw = raw.to_str().map(|text| text.trim().into()).unwrap_or(raw);
        (!raw.is_empty()).then(|| {
            self.given.push((name, raw.to_string_lossy().into_owned()));
            raw
        })
    }

    /// A variable for which any text has a meaning.
    pub(super) fn any<T>(
        &mut self,
        name: &'static str,
        meaning: impl FnOnce(&str) -> T,
    ) -> Option<Given<T>> {
        let text = self.raw(name)?.to_string_lossy().into_owned();
        Some(Given { value: meaning(&text), setting: format!("{name}={text}") })
    }

    fn parse<T>(
        &mut self,
        name: &'static str,
        parse: impl FnOnce(&str) -> Option<T>,
        expected: impl FnOnce() -> String,
    ) -> Result<Option<Given<T>>> {
        let checked = |text: &str| {
            parse(text).ok_or_else(|| {
                Error::new(ErrorKind::Config, format!("`{text}` is not a valid value for {name}"))
                    .help(format!("use {}", expected()))
            })
        };
        let Some(Given { value, setting }) = self.any(name, checked) else { return Ok(None) };
        Ok(Some(Given { value: value?, setting }))
    }

    pub(super) fn word<T: Copy>(
        &mut self,
        name: &'static str,
        words: &[(&str, T)],
    ) -> Result<Option<Given<T>>> {
        let list = || words.iter().map(|&(word, _)| word).collect::<Vec<_>>().join(", ");
        self.parse(name, |text| look_up(words, text), || format!("one of {}", list()))
    }

    pub(super) fn switch(&mut self, name: &'static str) -> Result<Option<bool>> {
        Ok(self.word(name, SWITCH)?.map(|given| given.value))
    }

    pub(super) fn number(&mut self, name: &'static str) -> Result<Option<Given<usize>>> {
        self.parse(name, |text| text.parse().ok(), || "a whole number, counting from 0".into())
    }

    /// Any integer, as in DBCSR, or a switch for 1 or 0. It is 0 if unset.
    pub(super) fn level(&mut self, name: &'static str) -> Result<i32> {
        let parse = |text: &str| text.parse().ok().or(look_up(SWITCH, text).map(i32::from));
        let level = self.parse(name, parse, || "a whole number, where 0 is off".into())?;
        Ok(level.map_or(0, |given| given.value))
    }

    /// In bytes. It needs a unit, since tools disagree on what a bare number means.
    pub(super) fn size(&mut self, name: &'static str) -> Result<Option<u64>> {
        let parse = |text: &str| {
            let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
            let number: f64 = text.strip_suffix(unit)?.parse().ok()?;
            let shift = match &*unit.trim().to_lowercase() {
                "" if number == 0.0 => 0,
                "k" | "kb" | "kib" => 10,
                "m" | "mb" | "mib" => 20,
                "g" | "gb" | "gib" => 30,
                _ => return None,
            };
            Some((number * f64::from(1 << shift)) as u64)
        };
        let size = self.parse(name, parse, || "a number and K, M or G, as in 500M".into())?;
        Ok(size.map(|given| given.value))
    }

    /// It is made absolute, so that it stays put if the program changes its directory.
    pub(super) fn path(&mut self, name: &'static str) -> Option<PathBuf> {
        let path = PathBuf::from(self.raw(name)?);
        let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
        let path = in_home.map(|(rest, home)| home.join(rest)).unwrap_or(path);
        Some(std::path::absolute(&path).unwrap_or(path))
    }
}

fn look_up<T: Copy>(words: &[(&str, T)], text: &str) -> Option<T> {
    words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).map(|&(_, meaning)| meaning)
}
