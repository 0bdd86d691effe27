//! All that a pipeline is ever told.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use crate::control::Order;
use crate::notice::Notice;

/// One of those. `B` is the bytes themselves or, where they are kept apart, their length.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input<B> {
    /// The link's next bytes.
    Bytes(B),
    /// A datagram, and its sender.
    Datagram(B, SocketAddr),
    /// Something happened to the link.
    Notice(Notice),
    /// A quarter of a second has passed, and all that came in it has been given.
    Tick,
    /// The flight recorder is to save its history, for this cause.
    Trigger(String),
    /// The device is to do this.
    Order(Order),
    /// Nothing more will come.
    End(Ending),
}

/// How a link's bytes came to an end, which decides whether a packet cut short by it is corrupt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The file ended, or the device went away.
    Link,
    /// We stopped reading.
    Stopped,
}

impl<B> Input<B> {
    /// The same with its bytes in another form.
    pub fn map<C>(&self, convert: impl FnOnce(&B) -> C) -> Input<C> {
        match self {
            Self::Bytes(bytes) => Input::Bytes(convert(bytes)),
            Self::Datagram(bytes, sender) => Input::Datagram(convert(bytes), *sender),
            Self::Notice(notice) => Input::Notice(notice.clone()),
            Self::Tick => Input::Tick,
            Self::Trigger(cause) => Input::Trigger(cause.clone()),
            Self::Order(order) => Input::Order(order.clone()),
            Self::End(ending) => Input::End(*ending),
        }
    }

    /// Its bytes, if it has any.
    pub fn bytes(&self) -> Option<&B> {
        match self {
            Self::Bytes(bytes) | Self::Datagram(bytes, _) => Some(bytes),
            _ => None,
        }
    }
}
