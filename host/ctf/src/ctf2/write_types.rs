//! Writes a model's types as field classes.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use super::check::{Address, address};
use super::names::{self, word};
use super::write_json::{Object, Value};
use crate::{
    Array, Base, ByteOrder, Encoding, Field, FieldType, Float, Integer, Length, Location, Mapping,
    Metadata, Origin, Role, Struct, Variant,
};

pub(super) struct TypeWriter {
    /// The fragments of the aliases that were named since this was last emptied.
    pub new_aliases: Vec<Object>,
    byte_order: ByteOrder,
    has_uuid: bool,
    /// The types that are used more than once.
    shared: HashSet<Address>,
    aliases: HashMap<(Address, Option<Role>), String>,
}

impl TypeWriter {
    pub fn new(metadata: &Metadata) -> Self {
        let (mut seen, mut shared) = (HashSet::new(), HashSet::new());
        let roots = metadata.streams.iter().flat_map(|stream| stream.roots());
        for root in roots.chain(&metadata.packet_header) {
            find_shared(&root.clone().into(), &mut seen, &mut shared);
        }
        Self {
            new_aliases: Vec::new(),
            byte_order: metadata.byte_order,
            has_uuid: metadata.uuid.is_some(),
            shared,
            aliases: HashMap::new(),
        }
    }

    /// The class of a field, or the name of its alias.
    pub fn class(&mut self, ty: &FieldType, role: Option<Role>) -> Result<Value, String> {
        let Some(address) = address(ty).filter(|address| self.shared.contains(address)) else {
            return self.spell_out(ty, role).map(Value::from);
        };
        if let Some(name) = self.aliases.get(&(address, role)) {
            return Ok(name.into());
        }
        let class = self.spell_out(ty, role)?;
        let name = format!("shared-{}", self.aliases.len());
        let alias = Object::of_type("field-class-alias").with("name", &name);
        self.new_aliases.push(alias.with("field-class", class));
        self.aliases.insert((address, role), name.clone());
        Ok(Value::Text(name))
    }

    fn spell_out(&mut self, ty: &FieldType, role: Option<Role>) -> Result<Object, String> {
        let role = match role {
            Some(Role::TimestampBegin) => Some(Role::Timestamp),
            Some(Role::Uuid) if !self.has_uuid => None,
            role => role,
        };
        let class = match ty {
            FieldType::Integer(integer) | FieldType::WideInteger(integer) => self.integer(integer),
            FieldType::Enum(labelled) => {
                let class = self.integer(&labelled.integer);
                class.with_some("mappings", mappings(&labelled.mappings))
            }
            FieldType::Boolean(integer) => self.fixed_length("boolean", integer),
            FieldType::BitMap(map) => match mappings(&map.flags) {
                Some(flags) => self
                    .fixed_length("bit-map", &map.integer)
                    .with("flags", flags),
                None => self.fixed_length("bit-array", &map.integer),
            },
            FieldType::Float(float) => self.float(float)?,
            FieldType::String(encoding) => {
                text(Object::of_type("null-terminated-string"), *encoding)
            }
            FieldType::Struct(structure) => self.structure(structure)?,
            FieldType::Array(array) => self.array(array, role == Some(Role::Uuid))?,
            FieldType::Variant(variant) if variant.is_optional => self.optional(variant)?,
            FieldType::Variant(variant) => self.variant(variant)?,
        };
        let role = role.and_then(|role| word(&names::ROLES, role));
        Ok(class.with_some("roles", role.map(|role| Value::from_iter([role]))))
    }

    fn fixed_length(&self, kind: &str, bits: &Integer) -> Object {
        let order = bits.byte_order.unwrap_or(self.byte_order);
        let mut bit_orders = names::BIT_ORDERS.into_iter();
        let reversed = bit_orders.find(|(_, usual_for)| bits.reversed_bits && *usual_for != order);
        Object::of_type(&format!("fixed-length-{kind}"))
            .with("length", bits.bits)
            .with_some("byte-order", word(&names::BYTE_ORDERS, order))
            .with_some("bit-order", reversed.map(|(name, _)| name))
            .with_some("alignment", above_one(bits.alignment))
    }

    fn integer(&self, integer: &Integer) -> Object {
        let kind = if integer.signed {
            "signed-integer"
        } else {
            "unsigned-integer"
        };
        let class = if integer.variable_length {
            Object::of_type(&format!("variable-length-{kind}"))
        } else {
            self.fixed_length(kind, integer)
        };
        let base = (integer.base != Base::Decimal).then_some(integer.base as u8);
        class.with_some("preferred-display-base", base)
    }

    fn float(&self, float: &Float) -> Result<Object, String> {
        if !names::FLOATS.contains(&(float.exponent_bits, float.mantissa_bits)) {
            return Err("CTF 2 has only IEEE 754's formats of floating-point number".into());
        }
        let bits = Integer {
            alignment: float.alignment,
            byte_order: float.byte_order,
            reversed_bits: float.reversed_bits,
            ..Integer::unsigned(float.bits())
        };
        Ok(self.fixed_length("floating-point-number", &bits))
    }

    fn array(&mut self, array: &Array, is_uuid: bool) -> Result<Object, String> {
        let of_kind = |kind: &str| match &array.length {
            Length::Fixed(length) => {
                Object::of_type(&format!("static-length-{kind}")).with("length", *length)
            }
            Length::Field(source) => Object::of_type(&format!("dynamic-length-{kind}"))
                .with("length-field-location", location(source)),
        };
        let byte = array
            .element
            .integer()
            .filter(|byte| (byte.bits, byte.alignment) == (8, 8) && array.least_alignment <= 8);
        match byte.map(|byte| byte.encoding) {
            Some(_) if is_uuid || array.media_type.is_some() => {
                let media_type = array
                    .media_type
                    .as_ref()
                    .filter(|name| *name != names::PLAIN_BYTES);
                Ok(of_kind("blob").with_some("media-type", media_type))
            }
            Some(Some(encoding)) if array.is_text() => Ok(text(of_kind("string"), encoding)),
            _ if is_uuid => Err("in CTF 2 the UUID must be aligned to a byte".into()),
            _ => Ok(of_kind("array")
                .with_some("minimum-alignment", above_one(array.least_alignment))
                .with("element-field-class", self.class(&array.element, None)?)),
        }
    }

    /// `holder` with the class of `field`.
    fn field(&mut self, holder: Object, field: &Field) -> Result<Object, String> {
        let class = self.class(&field.ty, field.role);
        let class = class.map_err(|cause| format!("field `{}`: {cause}", field.name))?;
        Ok(holder.with("field-class", class))
    }

    fn structure(&mut self, structure: &Struct) -> Result<Object, String> {
        let fields = structure.fields().iter();
        let implied = fields
            .clone()
            .map(|field| field.ty.alignment())
            .fold(1, u32::max);
        let alignment = Some(structure.alignment()).filter(|&alignment| alignment > implied);
        let members =
            fields.map(|field| self.field(Object::default().with("name", &field.name), field));
        Ok(Object::of_type("structure")
            .with_some("minimum-alignment", alignment)
            .with("member-classes", members.collect::<Result<Value, _>>()?))
    }

    fn optional(&mut self, optional: &Variant) -> Result<Object, String> {
        let present = optional
            .choices
            .first()
            .ok_or("an optional needs a field")?;
        let ranges = (present.ranges != [Variant::TRUE]).then(|| range_set(&present.ranges));
        let class = Object::of_type("optional")
            .with("selector-field-location", location(&optional.selector))
            .with_some("selector-field-ranges", ranges);
        self.field(class, &present.field)
    }

    /// An option that no value chooses is left out, since CTF 2 allows none.
    fn variant(&mut self, variant: &Variant) -> Result<Object, String> {
        let mut options = Vec::new();
        for choice in variant
            .choices
            .iter()
            .filter(|choice| !choice.ranges.is_empty())
        {
            let name = Some(&choice.field.name).filter(|name| !name.is_empty());
            let option = Object::default()
                .with_some("name", name)
                .with("selector-field-ranges", range_set(&choice.ranges));
            options.push(self.field(option, &choice.field)?);
        }
        if options.is_empty() {
            return Err("no value chooses any of its options".into());
        }
        Ok(Object::of_type("variant")
            .with("selector-field-location", location(&variant.selector))
            .with("options", Value::from_iter(options)))
    }
}

fn find_shared(ty: &FieldType, seen: &mut HashSet<Address>, shared: &mut HashSet<Address>) {
    let Some(address) = address(ty) else { return };
    if seen.insert(address) {
        ty.parts()
            .for_each(|(part, _)| find_shared(part, seen, shared));
    } else {
        shared.insert(address);
    }
}

fn above_one(alignment: u32) -> Option<u32> {
    (alignment > 1).then_some(alignment)
}

fn text(class: Object, encoding: Encoding) -> Object {
    let wide = word(&names::ENCODINGS, encoding).filter(|_| encoding.unit_bytes() > 1);
    class.with_some("encoding", wide)
}

fn mappings(mappings: &[Mapping]) -> Option<Object> {
    let add =
        |object: Object, mapping: &Mapping| object.with(&mapping.label, range_set(&mapping.ranges));
    mappings.iter().fold(Object::default(), add).unless_empty()
}

fn range_set(ranges: &[RangeInclusive<i128>]) -> Value {
    let pair = |range: &RangeInclusive<i128>| Value::from_iter([*range.start(), *range.end()]);
    ranges.iter().map(pair).collect()
}

fn location(location: &Location) -> Object {
    let (origin, up) = match location.origin {
        Origin::Enclosing(up) => (None, up),
        Origin::Scope(scope) => (word(&names::ORIGINS, scope), 0),
    };
    let path = (0..up)
        .map(|_| Value::Null)
        .chain(location.path.iter().map(Value::from));
    Object::default()
        .with_some("origin", origin)
        .with("path", path.collect::<Value>())
}
