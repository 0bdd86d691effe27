//! Looks through a producer's metadata.

use hwtrace_ctf::{Field, FieldType, Role, StreamClass, Struct};

/// The entry of the environment that declares a CRC-32 in each packet's last four bytes.
pub(super) const TRAILER_KEY: &str = "hwtrace_packet_trailer";

/// Whether the stream's packet context has a member with this role.
pub(super) fn context_has(stream: &StreamClass, role: Role) -> bool {
    let context = stream.packet_context.as_ref();
    context.is_some_and(|context| context.field_with_role(role).is_some())
}

/// Calls `visit` on each field within `structure`, however deep, and on each option of a variant.
pub(super) fn each_field(structure: &Struct, visit: &mut impl FnMut(&Field)) {
    fn descend(field: &Field, visit: &mut impl FnMut(&Field)) {
        visit(field);
        let mut ty = &field.ty;
        while let FieldType::Array(array) = ty {
            ty = &array.element;
        }
        match ty {
            FieldType::Struct(inner) => each_field(inner, visit),
            FieldType::Variant(variant) => {
                for choice in &variant.choices {
                    descend(&choice.field, visit);
                }
            }
            _ => {}
        }
    }
    for field in structure.fields() {
        descend(field, visit);
    }
}
