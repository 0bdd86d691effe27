//! The JSON that is written.

use serde::{Serialize, Serializer};

use crate::Identity;

/// JSON whose properties keep their order, as labels must.
pub(super) enum Value {
    Null,
    Number(i128),
    Text(String),
    Array(Vec<Value>),
    Object(Object),
}

#[derive(Default)]
pub(super) struct Object(Vec<(String, Value)>);

impl Object {
    pub fn of_type(name: &str) -> Self {
        Self::default().with("type", name)
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.push((key.to_owned(), value.into()));
        self
    }

    pub fn with_some(self, key: &str, value: Option<impl Into<Value>>) -> Self {
        value
            .into_iter()
            .fold(self, |object, value| object.with(key, value))
    }

    pub fn with_identity(self, identity: &Identity) -> Self {
        self.with_some("namespace", identity.namespace.as_ref())
            .with_some("name", identity.name.as_ref())
            .with_some("uid", identity.uid.as_ref())
    }

    pub fn unless_empty(self) -> Option<Self> {
        (!self.0.is_empty()).then_some(self)
    }
}

macro_rules! value_from {
    ($($variant:ident($source:ty)),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}
value_from!(
    Number(u8),
    Number(u32),
    Number(u64),
    Number(i64),
    Number(i128),
    Text(&str),
    Text(&String),
    Object(Object)
);

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self::Array(elements.into_iter().map(Into::into).collect())
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Number(number) => serializer.serialize_i128(*number),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Array(elements) => serializer.collect_seq(elements),
            Self::Object(object) => serializer.collect_map(object.0.iter().map(|(k, v)| (k, v))),
        }
    }
}
