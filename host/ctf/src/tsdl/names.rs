//! How TSDL spells names and text, and which names carry a meaning.

use std::collections::HashSet;
use std::fmt::Write;

use crate::{FieldType, Role, Scope};

/// The writer's own aliases are this and a number.
pub(super) const ALIAS_PREFIX: &str = "shared_type_";

const KEYWORDS: [&str; 28] = [
    "align",
    "callsite",
    "char",
    "clock",
    "const",
    "double",
    "enum",
    "env",
    "event",
    "float",
    "floating_point",
    "int",
    "integer",
    "long",
    "short",
    "signed",
    "stream",
    "string",
    "struct",
    "trace",
    "typealias",
    "typedef",
    "unsigned",
    "variant",
    "void",
    "_Bool",
    "_Complex",
    "_Imaginary",
];

/// Whether `name` can stand as it is where TSDL expects a name.
pub(super) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !KEYWORDS.contains(&name)
        && !name.starts_with(ALIAS_PREFIX)
}

/// The name that readers show for an identifier: they drop one leading underscore.
pub(super) fn unescape(identifier: &str) -> &str {
    identifier
        .strip_prefix('_')
        .filter(|rest| !rest.is_empty())
        .unwrap_or(identifier)
}

/// Those among the identifiers of one body that keep their underscore, because another member has
/// the name that they would get: `_a` beside `a`, and then `__a` beside both.
pub(super) fn keep_underscore<'t>(identifiers: impl Iterator<Item = &'t str>) -> HashSet<&'t str> {
    let (mut escaped, plain): (Vec<_>, Vec<_>) = identifiers.partition(|&it| unescape(it) != it);
    let (plain, mut kept) = (HashSet::<&str>::from_iter(plain), HashSet::new());
    escaped.sort_unstable_by_key(|identifier| identifier.len());
    for identifier in escaped {
        let name = unescape(identifier);
        if plain.contains(name) || kept.contains(name) {
            kept.insert(identifier);
        }
    }
    kept
}

/// The identifier that readers show as `name`.
pub(super) fn escape(name: &str) -> Result<String, String> {
    if is_identifier(name) && !name.starts_with('_') {
        return Ok(name.to_owned());
    }
    Some(format!("_{name}"))
        .filter(|escaped| !name.is_empty() && is_identifier(escaped))
        .ok_or_else(|| not_a_name(name))
}

pub(super) fn not_a_name(name: &str) -> String {
    format!("{name:?} cannot be a name in CTF 1.8, which allows letters, digits and `_`")
}

/// `text` as a string literal.
pub(super) fn quote(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => literal.extend(['\\', character]),
            '\n' => literal.push_str("\\n"),
            '\t' => literal.push_str("\\t"),
            _ if character.is_ascii_control() => {
                let _ = write!(literal, "\\{:03o}", character as u8);
            }
            _ => literal.push(character),
        }
    }
    literal + "\""
}

/// The path by which a location names a scope's root.
pub(super) fn scope_path(scope: Scope) -> &'static str {
    match scope {
        Scope::PacketHeader => "trace.packet.header",
        Scope::PacketContext => "stream.packet.context",
        Scope::EventHeader => "stream.event.header",
        Scope::StreamEventContext => "stream.event.context",
        Scope::EventContext => "event.context",
        Scope::Payload => "event.fields",
    }
}

/// The key to which a scope's root is assigned in its block.
pub(super) fn scope_key(scope: Scope) -> &'static str {
    scope_path(scope)
        .split_once('.')
        .map_or("", |(_block, key)| key)
}

/// The role that a member of a packet's header or context has by a name from before CTF 1.7.
pub(super) fn early_role(scope: Scope, name: &str, ty: &FieldType) -> Option<Role> {
    let role = match (scope, name) {
        (Scope::PacketHeader, "trace_uuid") => Role::Uuid,
        (Scope::PacketContext, "stream_packet_count") => Role::PacketSeqNum,
        (Scope::PacketContext, "stream_packet_count_bits") => Role::PacketSeqNumBits,
        _ => return None,
    };
    role.suits(ty).then_some(role)
}

/// The role that a field has by its name alone. `depth` is 1 for a member of the scope's root.
pub(super) fn implied_role(scope: Scope, depth: usize, name: &str, ty: &FieldType) -> Option<Role> {
    let named_here = scope == Scope::EventHeader || scope < Scope::EventHeader && depth == 1;
    // A size or an id that is too wide must be refused: as plain data it would change the layout.
    let suits = |role: Role| match ty {
        FieldType::WideInteger(_) => !matches!(role, Role::Uuid | Role::Checksum),
        _ => role.suits(ty),
    };
    let mut roles = scope.roles().iter().copied();
    roles.find(|role| {
        named_here && *role != Role::PacketSeqNumBits && role.name() == name && suits(*role)
    })
}
