//! Writes the syntax tree in the JSON form that `acc`'s `kernel::syntax` reads.

use std::fmt::Write;

/// JSON text.
#[derive(Clone)]
pub(crate) struct Json(pub(crate) String);

pub(crate) trait ToJson {
    fn write(&self, out: &mut String);

    fn json(&self) -> Json {
        let mut out = String::new();
        self.write(&mut out);
        Json(out)
    }
}

/// An enum's variant with its fields, as serde tags it.
macro_rules! node {
    ($tag:ident) => {
        $crate::json::ToJson::json(stringify!($tag))
    };
    ($tag:ident: $only:expr) => {
        $crate::json::object(&[(stringify!($tag), &$only)])
    };
    ($tag:ident: $($field:expr),+) => {
        $crate::json::object(&[(stringify!($tag), &$crate::json::array(&[$(&$field),+]))])
    };
}
pub(crate) use node;

pub(crate) fn array(items: &[&dyn ToJson]) -> Json {
    items.json()
}

pub(crate) fn object(fields: &[(&str, &dyn ToJson)]) -> Json {
    let mut out = String::new();
    for (name, value) in fields {
        out.push(if out.is_empty() { '{' } else { ',' });
        name.write(&mut out);
        out.push(':');
        value.write(&mut out);
    }
    Json(out + "}")
}

impl ToJson for Json {
    fn write(&self, out: &mut String) {
        out.push_str(&self.0);
    }
}

impl ToJson for str {
    fn write(&self, out: &mut String) {
        out.push('"');
        for c in self.chars() {
            match c {
                '"' | '\\' | ..' ' => _ = write!(out, "\\u{:04x}", c as u32),
                _ => out.push(c),
            }
        }
        out.push('"');
    }
}

impl ToJson for String {
    fn write(&self, out: &mut String) {
        self.as_str().write(out);
    }
}

impl ToJson for usize {
    fn write(&self, out: &mut String) {
        out.push_str(&self.to_string());
    }
}

impl ToJson for bool {
    fn write(&self, out: &mut String) {
        out.push_str(&self.to_string());
    }
}

impl<T: ToJson> ToJson for Option<T> {
    fn write(&self, out: &mut String) {
        match self {
            Some(value) => value.write(out),
            None => out.push_str("null"),
        }
    }
}

impl<T: ToJson> ToJson for [T] {
    fn write(&self, out: &mut String) {
        out.push('[');
        for (position, item) in self.iter().enumerate() {
            if position > 0 {
                out.push(',');
            }
            item.write(out);
        }
        out.push(']');
    }
}

impl<T: ToJson> ToJson for Vec<T> {
    fn write(&self, out: &mut String) {
        self[..].write(out);
    }
}

impl<T: ToJson + ?Sized> ToJson for &T {
    fn write(&self, out: &mut String) {
        T::write(self, out);
    }
}
