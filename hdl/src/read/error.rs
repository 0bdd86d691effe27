//! Refusals that show the line at fault and say what to try.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Why a description was refused. It displays as the cause, the line and a suggestion.
#[derive(Clone)]
pub struct Error {
    fault: Box<Fault>,
    text: String,
    path: Option<String>,
}

impl Error {
    pub(crate) fn cause(&self) -> &str {
        &self.fault.cause
    }

    /// Names the file that the text came from.
    #[must_use]
    pub fn in_file(mut self, path: impl fmt::Display) -> Self {
        self.path = Some(path.to_string());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Fault { span, cause, help } = &*self.fault;
        let snippet = span.clone().map(|span| {
            Snippet::source(&self.text)
                .path(self.path.as_deref())
                .annotation(AnnotationKind::Primary.span(span))
        });
        if help.is_empty() {
            return f.write_str(cause);
        }
        let report = Level::ERROR
            .no_name()
            .primary_title(cause)
            .elements(snippet)
            .element(Level::HELP.message(help));
        f.write_str(&Renderer::plain().render(&[report]))
    }
}

/// As displayed, so that a build script's `unwrap` shows the line too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// An [`Error`] before it is joined to the text.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    span: Option<Range<usize>>,
    cause: String,
    help: String,
}

impl Fault {
    pub fn new(
        span: impl Into<Option<Range<usize>>>,
        cause: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self {
            span: span.into(),
            cause: cause.into(),
            help: help.into(),
        }
    }

    /// One that lies elsewhere than in the description, and whose cause says all.
    pub fn bare(cause: String) -> Self {
        Self::new(None, cause, "")
    }

    pub fn in_text(self, text: &str) -> Error {
        Error {
            fault: Box::new(self),
            text: text.to_owned(),
            path: None,
        }
    }
}

/// Suggests the choice that `typed` is closest to, or lists them all.
pub(super) fn suggest(typed: &str, choices: &[&str]) -> String {
    let typed = typed.to_lowercase();
    let scored = choices
        .iter()
        .map(|choice| (strsim::jaro_winkler(&typed, choice), choice));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, choice)) if likeness > 0.8 => format!("did you mean `{choice}`?"),
        _ => format!("the choices here are `{}`", choices.join("`, `")),
    }
}
