//! Turns field classes into the model's types.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::check::{Address, address};
use super::json::{Json, Object};
use super::names;
use crate::metadata_error::Parsed;
use crate::model::walk::{Budget, check_alignment, check_type, too_deep};
use crate::{
    Array, Base, BitMap, ByteOrder, Choice, Encoding, Enumeration, Field, FieldType, Float,
    Integer, Length, Location, Mapping, Origin, Role, Scope, Struct, Variant, limits,
};

pub(super) struct TypeReader {
    /// That of the first number, which then stands for the trace's.
    pub byte_order: Option<ByteOrder>,
    aliases: HashMap<String, Alias>,
    /// Where each shared type was written. Holding the type keeps its address its own.
    places: HashMap<Address, (usize, FieldType)>,
    budget: Budget,
    /// How many field classes are open, and the most that there have been.
    depth: usize,
    deepest: usize,
}

/// A field class: a field that has no name yet.
#[derive(Clone)]
struct Class {
    ty: FieldType,
    role: Option<Role>,
}

struct Alias {
    class: Class,
    /// What each use adds to the depth, and takes from the budget.
    depth: usize,
    cost: usize,
}

impl TypeReader {
    pub fn new() -> Self {
        Self {
            byte_order: None,
            aliases: HashMap::new(),
            places: HashMap::new(),
            budget: Budget::new(),
            depth: 0,
            deepest: 0,
        }
    }

    /// Where the innermost of these types was written.
    pub fn place(&self, within: &[Address]) -> usize {
        let found = within.iter().rev().find_map(|ty| self.places.get(ty));
        found.map_or(0, |(at, _)| *at)
    }

    pub fn pay(
        &mut self,
        json: Json,
        spend: impl FnOnce(&mut Budget) -> Result<(), String>,
    ) -> Parsed<()> {
        spend(&mut self.budget).map_err(|cause| json.fault(cause))
    }

    pub fn define_alias(&mut self, fragment: &mut Object) -> Parsed<()> {
        let name = fragment.required("name")?;
        let before = self.budget.left();
        self.deepest = 0;
        let alias = Alias {
            class: self.class(fragment.required("field-class")?)?,
            depth: self.deepest,
            cost: before - self.budget.left(),
        };
        match self.aliases.insert(name.text()?, alias) {
            Some(_) => Err(name.fault("this alias is already defined")),
            None => Ok(()),
        }
    }

    pub fn root(&mut self, scope: Scope, json: Json) -> Parsed<Arc<Struct>> {
        let mut ty = self.class(json)?.ty;
        if scope == Scope::PacketContext {
            ty = self.in_packet_context(json, &ty)?;
        }
        match ty {
            FieldType::Struct(root) => Ok(root),
            _ => Err(json.fault("expected a structure")),
        }
    }

    /// The same, with the clock's value taken for the time of the packet's beginning.
    fn in_packet_context(&mut self, json: Json, ty: &FieldType) -> Parsed<FieldType> {
        let mut convert = |field: &mut Field| {
            self.pay(json, |budget| budget.spend_copy(&field.ty))?;
            field.ty = self.in_packet_context(json, &field.ty)?;
            if field.role == Some(Role::Timestamp) {
                field.role = Some(Role::TimestampBegin);
            }
            Ok(())
        };
        let converted = match ty {
            FieldType::Struct(structure) => {
                let mut fields = structure.fields().to_vec();
                fields.iter_mut().try_for_each(convert)?;
                Struct::aligned(fields, structure.alignment()).into()
            }
            FieldType::Variant(variant) => {
                let mut variant = Variant::clone(variant);
                variant
                    .choices
                    .iter_mut()
                    .try_for_each(|choice| convert(&mut choice.field))?;
                variant.into()
            }
            _ => return Ok(ty.clone()),
        };
        self.note_place(self.place(address(ty).as_slice()), &converted);
        Ok(converted)
    }

    fn note_place(&mut self, at: usize, ty: &FieldType) {
        self.places
            .extend(address(ty).map(|address| (address, (at, ty.clone()))));
    }

    fn class(&mut self, json: Json) -> Parsed<Class> {
        if json.is_text() {
            let name = json.text()?;
            let unknown = || json.fault(format!("no earlier alias is named `{name}`"));
            let alias = self.aliases.get(&name).ok_or_else(unknown)?;
            let (class, cost) = (alias.class.clone(), alias.cost);
            self.reach(json, self.depth + alias.depth)?;
            return self.pay(json, |budget| budget.spend(cost)).map(|()| class);
        }
        self.depth += 1;
        self.reach(json, self.depth)?;
        self.pay(json, |budget| budget.spend_field(""))?;
        let class = json.object(|object| {
            Ok(Class {
                ty: self.field_type(object)?,
                role: object.optional("roles", role)?.flatten(),
            })
        })?;
        self.depth -= 1;
        check_type(&class.ty).map_err(|cause| json.fault(cause))?;
        self.note_place(json.at(), &class.ty);
        Ok(class)
    }

    fn reach(&mut self, json: Json, depth: usize) -> Parsed<()> {
        self.deepest = self.deepest.max(depth);
        // The deepest structure's members are one level more.
        if depth > limits::NESTING + 1 {
            return Err(json.fault(too_deep()));
        }
        Ok(())
    }

    fn field_type(&mut self, class: &mut Object) -> Parsed<FieldType> {
        let kind = class.required("type")?;
        let name = kind.text()?;
        let unknown = || kind.fault(format!("unknown field class type `{name}`"));
        match name.split_once("-length-").unwrap_or(("", &name)) {
            ("fixed", kind) => self.fixed_length(kind, class)?.ok_or_else(unknown),
            ("variable", kind @ ("signed-integer" | "unsigned-integer")) => {
                self.integer(Integer::leb128(kind == "signed-integer"), class)
            }
            ("static", kind @ ("string" | "blob" | "array")) => {
                let length = class.required("length")?.number()?;
                self.array(kind, Length::Fixed(length), class)
            }
            ("dynamic", kind @ ("string" | "blob" | "array")) => {
                let length = self.location(class.required("length-field-location")?)?;
                self.array(kind, Length::Field(length), class)
            }
            ("", "null-terminated-string") => encoding(class).map(FieldType::String),
            ("", "structure") => self.structure(class),
            ("", "optional") => self.optional(class),
            ("", "variant") => self.variant(class),
            _ => Err(unknown()),
        }
    }

    fn fixed_length(&mut self, kind: &str, class: &mut Object) -> Parsed<Option<FieldType>> {
        let length = class.required("length")?;
        let order = class.required("byte-order")?.one_of(&names::BYTE_ORDERS)?;
        let bit_order = class.optional("bit-order", |json| json.one_of(&names::BIT_ORDERS))?;
        let integer = Integer {
            alignment: alignment(class, "alignment")?,
            signed: kind == "signed-integer",
            byte_order: (*self.byte_order.get_or_insert(order) != order).then_some(order),
            reversed_bits: bit_order.is_some_and(|usual_for| usual_for != order),
            ..Integer::unsigned(length.number()?)
        };
        let ty = match kind {
            "signed-integer" | "unsigned-integer" => return self.integer(integer, class).map(Some),
            "boolean" => FieldType::Boolean(integer),
            "bit-array" => BitMap::new(integer, Vec::new()).into(),
            "bit-map" => {
                let possible = 0..=i128::from(integer.bits) - 1;
                BitMap::new(integer, self.mappings(class.required("flags")?, &possible)?).into()
            }
            "floating-point-number" => float(integer, length)?,
            _ => return Ok(None),
        };
        Ok(Some(FieldType::opaque(integer).unwrap_or(ty)))
    }

    fn integer(&mut self, mut integer: Integer, class: &mut Object) -> Parsed<FieldType> {
        integer.base = class
            .optional("preferred-display-base", base)?
            .unwrap_or(Base::Decimal);
        let possible = if integer.signed {
            i64::MIN.into()..=i64::MAX.into()
        } else {
            0..=u64::MAX.into()
        };
        Ok(
            match class.optional("mappings", |json| self.mappings(json, &possible))? {
                // The model has labels only for 64 bits.
                Some(mappings) if !mappings.is_empty() && integer.bits <= 64 => {
                    Enumeration::new(integer, mappings).into()
                }
                _ => FieldType::of_integer(integer),
            },
        )
    }

    /// A type's uses share its labels, so only its declaration pays for them.
    fn mappings(&mut self, json: Json, possible: &RangeInclusive<i128>) -> Parsed<Vec<Mapping>> {
        let (mut mappings, mut labels) = (Vec::new(), HashSet::new());
        for (key, value) in json.entries()? {
            let label = key.text()?;
            if !labels.insert(label.clone()) {
                return Err(key.fault(format!("`{label}` is given twice")));
            }
            if labels.len() > limits::FIELDS {
                return Err(key.fault(format!("a type may have {} labels", limits::FIELDS)));
            }
            mappings.push(Mapping {
                label,
                ranges: ranges(value, possible)?,
            });
        }
        Ok(mappings)
    }

    fn array(&mut self, kind: &str, length: Length, class: &mut Object) -> Parsed<FieldType> {
        let mut array = Array::new(Integer::unsigned(8), length);
        match kind {
            "string" => {
                let encoding = Some(encoding(class)?);
                array.element = Integer {
                    encoding,
                    ..Integer::unsigned(8)
                }
                .into();
            }
            "blob" => {
                let media_type = class.optional("media-type", Json::text)?;
                array.media_type = media_type.or_else(|| Some(names::PLAIN_BYTES.into()));
            }
            _ => {
                let json = class.required("element-field-class")?;
                let Class { ty, role: None } = self.class(json)? else {
                    return Err(json.fault("an array's element cannot have a role"));
                };
                array.element = ty;
                array.least_alignment = alignment(class, "minimum-alignment")?;
            }
        }
        Ok(array.into())
    }

    /// The member or option that `holder` declares. `taken` has the names of those before it.
    fn field(
        &mut self,
        name: Option<Json>,
        holder: &mut Object,
        taken: &mut HashSet<String>,
    ) -> Parsed<Field> {
        let text = name.map(Json::text).transpose()?.unwrap_or_default();
        if let Some(name) = name.filter(|_| !taken.insert(text.clone())) {
            return Err(name.fault(format!("two fields are named `{text}`")));
        }
        let Class { ty, role } = self.class(holder.required("field-class")?)?;
        self.pay(holder.json, |budget| {
            budget.spend_long_name(&text)?;
            budget.spend_copy(&ty)
        })?;
        Ok(Field {
            name: text,
            ty,
            role,
        })
    }

    fn structure(&mut self, class: &mut Object) -> Parsed<FieldType> {
        let (mut fields, mut taken) = (Vec::new(), HashSet::new());
        for member in class
            .optional("member-classes", Json::elements)?
            .into_iter()
            .flatten()
        {
            fields.push(
                member.object(|member| {
                    self.field(Some(member.required("name")?), member, &mut taken)
                })?,
            );
        }
        Ok(Struct::aligned(fields, alignment(class, "minimum-alignment")?).into())
    }

    fn optional(&mut self, class: &mut Object) -> Parsed<FieldType> {
        let selector = self.location(class.required("selector-field-location")?)?;
        let ranges = class.optional("selector-field-ranges", |json| self.selector_ranges(json))?;
        let Field { ty, role, .. } = self.field(None, class, &mut HashSet::new())?;
        let ranges = ranges.unwrap_or_else(|| vec![Variant::TRUE]);
        let mut optional = Variant::optional(selector, ranges, ty);
        optional.choices[0].field.role = role;
        Ok(optional.into())
    }

    fn variant(&mut self, class: &mut Object) -> Parsed<FieldType> {
        let selector = self.location(class.required("selector-field-location")?)?;
        let (mut choices, mut taken) = (Vec::new(), HashSet::new());
        let options = class.required("options")?;
        for option in options.elements()? {
            choices.push(option.object(|option| {
                Ok(Choice {
                    field: self.field(option.take("name"), option, &mut taken)?,
                    ranges: self.selector_ranges(option.required("selector-field-ranges")?)?,
                })
            })?);
        }
        if choices.is_empty() {
            return Err(options.fault("a variant needs an option"));
        }
        Ok(Variant::new(selector, choices).into())
    }

    fn selector_ranges(&mut self, json: Json) -> Parsed<Vec<RangeInclusive<i128>>> {
        let count = json.elements()?.count();
        self.pay(json, |budget| budget.spend_ranges(count))?;
        ranges(json, &(i64::MIN.into()..=u64::MAX.into()))
    }

    /// In a path, `null` steps out to the enclosing structure.
    fn location(&mut self, json: Json) -> Parsed<Location> {
        json.object(|location| {
            let scope = location.optional("origin", |json| json.one_of(&names::ORIGINS))?;
            let (mut origin, mut path) = (
                scope.map_or(Origin::Enclosing(0), Origin::Scope),
                Vec::new(),
            );
            let mut ends_in_name = false;
            for step in location.required("path")?.elements()? {
                ends_in_name = !step.is_null();
                if ends_in_name {
                    let name = step.text()?;
                    self.pay(step, |budget| budget.spend(name.len() + 64))?;
                    path.push(name);
                } else if path.pop().is_none() {
                    let Origin::Enclosing(up) = &mut origin else {
                        return Err(step.fault("this steps out of the origin"));
                    };
                    *up += 1;
                }
            }
            if !ends_in_name {
                return Err(json.fault("a path must end with a name"));
            }
            Ok(Location { origin, path })
        })
    }
}

fn role(json: Json) -> Parsed<Option<Role>> {
    json.elements()?.try_fold(None, |earlier, json| {
        match (earlier, json.one_of(&names::ROLES)?) {
            // A packet whose size is that of its content needs only the one.
            (Some(Role::PacketSize), Role::ContentSize)
            | (Some(Role::ContentSize), Role::PacketSize) => Ok(Some(Role::PacketSize)),
            (_, role) if earlier.is_none_or(|earlier| earlier == role) => Ok(Some(role)),
            _ => Err(json.fault("these two roles on one field are not supported")),
        }
    })
}

fn alignment(class: &mut Object, property: &str) -> Parsed<u32> {
    let Some(json) = class.take(property) else {
        return Ok(1);
    };
    let alignment = json.number()?;
    check_alignment(alignment).map_err(|cause| json.fault(cause))?;
    Ok(alignment)
}

fn encoding(class: &mut Object) -> Parsed<Encoding> {
    let encoding = class.optional("encoding", |json| json.one_of(&names::ENCODINGS))?;
    Ok(encoding.unwrap_or(Encoding::Utf8))
}

fn base(json: Json) -> Parsed<Base> {
    let number: u64 = json.number()?;
    let mut bases = [Base::Binary, Base::Octal, Base::Decimal, Base::Hexadecimal].into_iter();
    let found = bases.find(|&base| base as u64 == number);
    found.ok_or_else(|| json.fault("expected 2, 8, 10 or 16"))
}

/// The number that is stored as `bits` is.
fn float(bits: Integer, length: Json) -> Parsed<FieldType> {
    let mut formats = names::FLOATS
        .into_iter()
        .map(|(exponent, mantissa)| Float::new(exponent, mantissa));
    let float = formats
        .find(|float| float.bits() == bits.bits)
        .map(|float| Float {
            alignment: bits.alignment,
            byte_order: bits.byte_order,
            reversed_bits: bits.reversed_bits,
            ..float
        });
    let ty = float
        .map(FieldType::Float)
        .or_else(|| FieldType::opaque(bits));
    ty.ok_or_else(|| length.fault("expected 16, 32, 64 or more"))
}

fn ranges(json: Json, possible: &RangeInclusive<i128>) -> Parsed<Vec<RangeInclusive<i128>>> {
    let range = |json: Json| {
        let bounds = json.elements()?.take(3).map(Json::number);
        match bounds.collect::<Parsed<Vec<i128>>>()?[..] {
            [first, last] if first > last => Err(json.fault("this range runs backward")),
            [first, last] if possible.contains(&first) && possible.contains(&last) => {
                Ok(first..=last)
            }
            [_, _] => Err(json.fault("its field cannot hold this range")),
            _ => Err(json.fault("a range must have two bounds")),
        }
    };
    let mut ranges = json.elements()?.map(range).collect::<Parsed<Vec<_>>>()?;
    if ranges.is_empty() {
        return Err(json.fault("expected a range or more"));
    }
    ranges.shrink_to_fit();
    Ok(ranges)
}
