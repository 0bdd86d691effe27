//! JSON values that know their place in the text, so that every error can show it.
//!
//! `serde_json` checks the syntax and decodes strings. What is added here is an index, at eight
//! bytes a value and with no recursion, however the text nests.

use serde::de::IgnoredAny;

use crate::metadata_error::{Fault, Parsed};

/// No object of fixed form has this many properties.
const MOST_PROPERTIES: usize = 32;

/// One JSON text.
pub(super) struct Document<'t> {
    text: &'t str,
    /// Each value and key, in the order written.
    nodes: Vec<Node>,
}

struct Node {
    /// Where it begins. The limit on metadata keeps this small.
    at: u32,
    /// The index of the first node that is no part of it.
    next: u32,
}

impl<'t> Document<'t> {
    /// The JSON text from `start` to the end of `text`.
    pub fn parse(text: &'t str, start: usize) -> Parsed<Self> {
        if let Err(error) = serde_json::from_str::<IgnoredAny>(&text[start..]) {
            return Err(syntax_fault(&error, &text[start..], start));
        }
        let (mut nodes, mut open) = (Vec::<Node>::new(), Vec::new());
        let (bytes, mut at) = (text.as_bytes(), start);
        while let Some(&byte) = bytes.get(at) {
            let next = nodes.len() as u32;
            if !b"]},: \t\r\n".contains(&byte) {
                nodes.push(Node {
                    at: at as u32,
                    next: next + 1,
                });
            }
            match byte {
                b'[' | b'{' => open.push(next),
                b']' | b'}' => nodes[open.pop().unwrap_or(0) as usize].next = next,
                _ => {}
            }
            at += token(&text[at..]).len();
        }
        Ok(Self { text, nodes })
    }

    pub fn root(&self) -> Json<'_> {
        Json {
            document: self,
            index: 0,
        }
    }
}

/// The token or blank that begins `text`, which is the rest of a valid JSON text.
fn token(text: &str) -> &str {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    let bytes = text.as_bytes();
    if bytes[0] != b'"' {
        return &text[..bytes.iter().take_while(|byte| is_word(byte)).count().max(1)];
    }
    let mut end = 1;
    while bytes[end] != b'"' {
        end += if bytes[end] == b'\\' { 2 } else { 1 };
    }
    &text[..=end]
}

fn syntax_fault(error: &serde_json::Error, text: &str, start: usize) -> Fault {
    let lines = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1));
    let at = start + lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let cut_in_number = at + 1 == start + text.len() && text.ends_with(['-', '+', '.', 'e', 'E']);
    if error.is_eof() || cut_in_number {
        return Fault::incomplete(at, "this fragment is not closed");
    }
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    Fault::new(at, format!("this is not JSON: {cause}"))
}

/// A value in a [`Document`].
#[derive(Clone, Copy)]
pub(super) struct Json<'d> {
    document: &'d Document<'d>,
    index: u32,
}

impl<'d> Json<'d> {
    pub fn at(self) -> usize {
        self.document.nodes[self.index as usize].at as usize
    }

    pub fn fault(self, message: impl Into<String>) -> Fault {
        Fault::new(self.at(), message)
    }

    fn token(self) -> &'d str {
        token(&self.document.text[self.at()..])
    }

    pub fn is_null(self) -> bool {
        self.token() == "null"
    }

    pub fn is_text(self) -> bool {
        self.token().starts_with('"')
    }

    pub fn text(self) -> Parsed<String> {
        serde_json::from_str(self.token()).map_err(|_| self.fault("expected a string"))
    }

    pub fn number<T: TryFrom<i128>>(self) -> Parsed<T> {
        let wide = self.token().parse::<i128>();
        let wide = wide.map_err(|_| self.fault("expected an integer"))?;
        T::try_from(wide).map_err(|_| self.fault("this number is out of range"))
    }

    /// The meaning of a string that is one of `words`.
    pub fn one_of<T: Copy>(self, words: &[(&str, T)]) -> Parsed<T> {
        let text = self.text()?;
        let found = words.iter().find(|(word, _)| *word == text);
        found.map(|(_, meaning)| *meaning).ok_or_else(|| {
            let words: Vec<&str> = words.iter().map(|(word, _)| *word).collect();
            self.fault(format!("expected one of `{}`", words.join("`, `")))
        })
    }

    fn parts(self, opening: &str, kind: &str) -> Parsed<impl Iterator<Item = Self> + use<'d>> {
        if self.token() != opening {
            return Err(self.fault(format!("expected {kind}")));
        }
        let after = move |index: u32| self.document.nodes[index as usize].next;
        let within = move |index: u32| (index < after(self.index)).then_some(index);
        let indices = std::iter::successors(within(self.index + 1), move |&i| within(after(i)));
        Ok(indices.map(move |index| Self { index, ..self }))
    }

    pub fn elements(self) -> Parsed<impl Iterator<Item = Self> + use<'d>> {
        self.parts("[", "an array")
    }

    /// The keys and values of an object of any form.
    pub fn entries(self) -> Parsed<impl Iterator<Item = (Self, Self)> + use<'d>> {
        let mut parts = self.parts("{", "an object")?;
        Ok(std::iter::from_fn(move || parts.next().zip(parts.next())))
    }

    /// Has `read` take the properties of an object of fixed form, and refuses any that it leaves.
    pub fn object<T>(self, read: impl FnOnce(&mut Object<'d>) -> Parsed<T>) -> Parsed<T> {
        let mut object = Object {
            json: self,
            left: Vec::new(),
        };
        for (key, value) in self.entries()?.take(MOST_PROPERTIES) {
            let name = key.text()?;
            if object.left.iter().any(|(earlier, ..)| *earlier == name) {
                return Err(key.fault(format!("`{name}` is given twice")));
            }
            object.left.push((name, key, value));
        }
        if let Some(extensions) = object.take("extensions")
            && let Some((namespace, _)) = extensions.entries()?.next()
        {
            return Err(namespace.fault("this trace needs an extension, and none is supported"));
        }
        let result = read(&mut object)?;
        object.take("attributes");
        match object.left.first() {
            Some((name, key, _)) => Err(key.fault(format!("unknown property `{name}`"))),
            None => Ok(result),
        }
    }
}

/// The properties of an object that are yet to be read.
pub(super) struct Object<'d> {
    pub json: Json<'d>,
    left: Vec<(String, Json<'d>, Json<'d>)>,
}

impl<'d> Object<'d> {
    pub fn take(&mut self, name: &str) -> Option<Json<'d>> {
        let index = self.left.iter().position(|(key, ..)| key == name)?;
        Some(self.left.remove(index).2)
    }

    pub fn required(&mut self, name: &str) -> Parsed<Json<'d>> {
        self.take(name)
            .ok_or_else(|| self.json.fault(format!("`{name}` is missing")))
    }

    /// Reads a property with `read`, if it is there.
    pub fn optional<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(Json<'d>) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.take(name).map(read).transpose()
    }
}
