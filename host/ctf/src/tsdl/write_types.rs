//! Writes a model's field types as TSDL.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::rc::Rc;

use super::from_ctf2::{label_choices, unsayable};
use super::names::{self, quote};
use super::shapes::{Line, Shape, ShapeId, Shapes};
use crate::model::walk::{Member, Walk, check_alignment};
use crate::{
    Base, ByteOrder, Choice, Encoding, Enumeration, EnvValue, Field, FieldType, Float, Integer,
    Length, Location, Metadata, ModelError, Role, Scope, Struct, Variant,
};

pub(super) struct TypeWriter<'m> {
    pub walk: Walk<'m>,
    pub shapes: Shapes,
    /// The clock of the stream being written.
    pub clock: Option<&'m str>,
    /// Whether every field of an event gets an underscore, as LTTng's do. Babeltrace 1.5 finds
    /// their debugging information by those spellings.
    lttng_names: bool,
    /// The identifiers of the members and options that lead to the type being written.
    trail: Vec<String>,
    /// For each of `walk.open`, how much of `trail` leads to its structure.
    trail_lengths: Vec<usize>,
    enumerations: HashMap<(*const Enumeration, Option<&'m str>), ShapeId>,
    /// Labels that name an option and are no identifier as they stand.
    escaped_labels: HashMap<*const Enumeration, HashMap<usize, String>>,
    /// The enumerations that stand for selectors which have no labels.
    labelled_selectors: HashMap<*const Field, Rc<Enumeration>>,
    /// The lengths and tags that a closer field of the same name has been found to hide.
    hidden: HashSet<*const Field>,
    /// Those of the pass before. An underscore tells them apart, and readers do not show it.
    underscored: HashSet<*const Field>,
}

impl<'m> TypeWriter<'m> {
    pub fn new(metadata: &Metadata) -> Result<Self, ModelError> {
        let tracer = metadata.env("tracer_name");
        Ok(Self {
            walk: Walk::new(metadata)?,
            lttng_names: matches!(tracer, Some(EnvValue::Text(name)) if name.starts_with("lttng")),
            shapes: Shapes::default(),
            clock: None,
            trail: Vec::new(),
            trail_lengths: Vec::new(),
            enumerations: HashMap::new(),
            escaped_labels: HashMap::new(),
            labelled_selectors: HashMap::new(),
            hidden: HashSet::new(),
            underscored: HashSet::new(),
        })
    }

    /// Starts afresh if fields that were already written have turned out to need other labels or
    /// names.
    pub fn restart(&mut self, metadata: &Metadata) -> Result<bool, ModelError> {
        let escaped_labels = std::mem::take(&mut self.escaped_labels);
        let labelled_selectors = std::mem::take(&mut self.labelled_selectors);
        let underscored = std::mem::take(&mut self.hidden);
        let again = escaped_labels.len() + labelled_selectors.len() + underscored.len() > 0;
        if again {
            *self = Self {
                escaped_labels,
                labelled_selectors,
                underscored,
                ..Self::new(metadata)?
            };
        }
        Ok(again)
    }

    pub fn scope(
        &mut self,
        scope: Scope,
        root: Option<&'m Struct>,
    ) -> Result<Option<ShapeId>, ModelError> {
        self.walk.begin_scope(scope, root);
        let Some(root) = root else { return Ok(None) };
        check_alignment(root.alignment()).map_err(|cause| self.walk.error(cause))?;
        let shape = self.structure(root)?;
        self.shapes.note_use(shape);
        Ok(Some(shape))
    }

    /// The specifier of `ty`. Its array lengths go to the end of `declarator`.
    fn specifier(
        &mut self,
        ty: &'m FieldType,
        field: Option<&Field>,
        declarator: &mut String,
    ) -> Result<ShapeId, ModelError> {
        self.walk.enter(ty, field)?;
        if let Some(feature) = unsayable(ty) {
            return Err(self.walk.error(format!("CTF 1.8 has no {feature}")));
        }
        let labelled =
            field.and_then(|field| self.labelled_selectors.get(&std::ptr::from_ref(field)));
        let is_time = field
            .and_then(|field| field.role)
            .is_some_and(Role::is_time);
        let clock = self.clock.filter(|_| is_time);
        let shape = match ty {
            _ if let Some(labelled) = labelled.cloned() => self.enumeration(&labelled, clock)?,
            FieldType::Integer(integer)
            | FieldType::WideInteger(integer)
            | FieldType::Boolean(integer) => self.one_line(integer_text(integer, clock)),
            FieldType::BitMap(map) => {
                self.one_line(integer_text(&map.integer.in_base(Base::Hexadecimal), None))
            }
            FieldType::Float(float) => self.one_line(float_text(float)),
            FieldType::String(Encoding::Ascii) => {
                self.one_line("string { encoding = ASCII; }".into())
            }
            FieldType::String(_) => self.one_line("string".into()),
            FieldType::Enum(enumeration) => self.enumeration(enumeration, clock)?,
            FieldType::Struct(structure) => self.structure(structure)?,
            FieldType::Variant(variant) => self.variant(variant)?,
            FieldType::Array(array) => {
                let length = match &array.length {
                    Length::Fixed(length) => length.to_string(),
                    Length::Field(location) => self.location(location, false)?.0,
                };
                declarator.extend(["[", &length, "]"]);
                self.specifier(&array.element, None, declarator)?
            }
        };
        self.walk.leave();
        Ok(shape)
    }

    fn one_line(&mut self, head: String) -> ShapeId {
        self.shapes.intern(Shape {
            head,
            ..Shape::default()
        })
    }

    /// The line that declares `field`. `taken` holds the names of those before it.
    fn declaration(
        &mut self,
        field: &'m Field,
        identifier: String,
        taken: &mut HashSet<String>,
    ) -> Result<Line, ModelError> {
        let name = names::unescape(&identifier);
        if !taken.insert(name.to_owned()) {
            return Err(self.walk.error(format!("two fields are named `{name}`")));
        }
        let implied = names::implied_role(self.walk.scope, self.trail.len() + 1, name, &field.ty);
        let mapped = field.role == Some(Role::Timestamp) && self.clock.is_some();
        if implied != field.role && !(mapped && implied.is_none()) {
            return Err(self
                .walk
                .error("in CTF 1.8 its name and place would give it another role"));
        }
        let mut text = identifier.clone();
        self.trail.push(identifier);
        let ty = self.specifier(&field.ty, Some(field), &mut text)?;
        self.trail.pop();
        Ok(Line {
            ty: Some(ty),
            text: text + ";",
        })
    }

    fn structure(&mut self, parent: &'m Struct) -> Result<ShapeId, ModelError> {
        let (mut lines, mut taken) = (Vec::new(), HashSet::new());
        self.trail_lengths.push(self.trail.len());
        for (index, field) in parent.fields().iter().enumerate() {
            let member = Member { parent, index };
            self.walk.open.push(member);
            let identifier = self.identifier(self.walk.scope, member)?;
            lines.push(self.declaration(field, identifier, &mut taken)?);
            self.walk.open.pop();
        }
        self.trail_lengths.pop();
        // Babeltrace 1.5 does not pass an array's alignment on to the structure around it.
        let plain = parent
            .fields()
            .iter()
            .filter(|field| !matches!(field.ty, FieldType::Array(_)));
        let implied = plain.map(|field| field.ty.alignment()).fold(1, u32::max);
        let tail = match parent.alignment() {
            alignment if alignment > implied => format!(" align({alignment})"),
            _ => String::new(),
        };
        Ok(self.shapes.intern(Shape {
            head: "struct".into(),
            body: Some(lines),
            tail,
        }))
    }

    fn identifier(&self, scope: Scope, member: Member<'m>) -> Result<String, ModelError> {
        let field = member.field();
        // A clock is mapped by an attribute; only Babeltrace 1.5 needs the name, on one field.
        let keeps_name = || {
            let earlier = &member.parent.fields()[..member.index];
            scope != Scope::EventHeader
                || member.parent.field(Role::Timestamp.name()).is_some()
                || earlier.iter().rev().any(|other| other.role == field.role)
        };
        let name = match field.role {
            Some(Role::Timestamp) if keeps_name() => &field.name,
            Some(role) => role.name(),
            None => &field.name,
        };
        let identifier = names::escape(name).map_err(|cause| self.walk.error(cause))?;
        let in_lttng_event = self.lttng_names && scope > Scope::EventHeader;
        Ok(
            if in_lttng_event || self.underscored.contains(&std::ptr::from_ref(field)) {
                format!("_{name}")
            } else {
                identifier
            },
        )
    }

    /// The path that names `location` from here, and the field that it names.
    fn location(
        &mut self,
        location: &Location,
        is_tag: bool,
    ) -> Result<(String, &'m Field), ModelError> {
        let target =
            self.walk
                .resolve(location)
                .map_err(|error| match self.walk.resolve_all(location) {
                    Ok(_) => self
                        .walk
                        .error("in CTF 1.8 no length or selector can lie in a variant"),
                    Err(_) => error,
                })?;
        let steps = target
            .steps
            .iter()
            .map(|&step| self.identifier(target.scope, step));
        let mut path = steps.collect::<Result<Vec<_>, _>>()?;
        // A reader takes a relative path to begin in the closest structure that has such a name.
        let hides = |&Member { parent, .. }: &Member<'m>| {
            let namesake = parent.index_of(names::unescape(&path[0]));
            let spelled =
                namesake.map(|index| self.identifier(target.scope, Member { parent, index }));
            spelled.is_some_and(|spelled| spelled.as_ref() == Ok(&path[0]))
        };
        let is_hidden = |level: usize| self.walk.open[level + 1..].iter().any(hides);
        let is_beside = self.walk.open.len() == 1 && path.len() == 1;
        let is_absolute = match target.level {
            // Babeltrace 1.5 takes no other path to a length that is not beside its sequence.
            Some(0) if !is_tag && !is_beside => true,
            Some(level) if is_hidden(level) => {
                // Babeltrace takes only a bare name for a tag, and no path through an array.
                let first = target.steps[0].field();
                self.hidden
                    .extend(first.role.is_none().then_some(std::ptr::from_ref(first)));
                true
            }
            level => level.is_none(),
        };
        if is_absolute {
            let outer = &self.trail[..target.level.map_or(0, |level| self.trail_lengths[level])];
            let root = names::scope_path(target.scope).to_owned();
            path.splice(..0, std::iter::once(root).chain(outer.iter().cloned()));
        }
        let path = path.join(".");
        self.walk.budget.spend(path.len()).map_err(ModelError)?;
        Ok((path, target.field))
    }

    fn variant(&mut self, variant: &'m Variant) -> Result<ShapeId, ModelError> {
        let (path, selector) = self.location(&variant.selector, true)?;
        let identifiers = match (&selector.ty, selector.ty.integer()) {
            (FieldType::Enum(labelled), _) => self.identifiers_by_label(variant, labelled)?,
            (_, Some(&integer)) => self.label_selector(variant, selector, integer)?,
            _ => unreachable!("a location names an integer"),
        };
        let (mut lines, mut taken) = (Vec::new(), HashSet::new());
        // Babeltrace 2 aborts on an option that no label chooses.
        let has_ranges = |choice: &Choice| !choice.ranges.is_empty();
        let keeps_all = !variant.choices.iter().any(has_ranges);
        for (choice, identifier) in variant.choices.iter().zip(identifiers) {
            if keeps_all || has_ranges(choice) {
                lines.push(self.declaration(&choice.field, identifier, &mut taken)?);
            }
        }
        Ok(self.shapes.intern(Shape {
            head: format!("variant <{path}>"),
            body: Some(lines),
            tail: String::new(),
        }))
    }

    /// Gives a plain integer the labels that choose the options of `variant`, and returns them.
    fn label_selector(
        &mut self,
        variant: &Variant,
        selector: &Field,
        integer: Integer,
    ) -> Result<Vec<String>, ModelError> {
        let ranges = variant
            .choices
            .iter()
            .map(|choice| choice.ranges.len())
            .sum();
        self.walk.budget.spend_ranges(ranges).map_err(ModelError)?;
        let needed = Rc::new(label_choices(variant, integer));
        if *self
            .labelled_selectors
            .entry(selector)
            .or_insert(needed.clone())
            != needed
        {
            let cause = "in CTF 1.8 variants that share a selector need the same options";
            return Err(self.walk.error(cause));
        }
        Ok(needed
            .mappings
            .iter()
            .map(|mapping| mapping.label.clone())
            .collect())
    }

    fn identifiers_by_label(
        &mut self,
        variant: &Variant,
        selector: &Enumeration,
    ) -> Result<Vec<String>, ModelError> {
        let mut labels = HashMap::new();
        for (index, mapping) in selector.mappings.iter().enumerate() {
            self.walk
                .budget
                .spend_mapping(mapping)
                .map_err(ModelError)?;
            labels.insert(mapping.label.as_str(), index);
        }
        let choices = variant.choices.iter();
        choices
            .map(|choice| self.choice_identifier(choice, selector, &labels))
            .collect()
    }

    /// An option is chosen by the label that is spelled exactly like it.
    fn choice_identifier(
        &mut self,
        choice: &Choice,
        selector: &Enumeration,
        labels: &HashMap<&str, usize>,
    ) -> Result<String, ModelError> {
        let name = &choice.field.name;
        let escape = |name| names::escape(name).map_err(|cause| self.walk.error(cause));
        if choice.ranges.is_empty() {
            return escape(name);
        }
        let chooses = |index: &usize| selector.mappings[*index].ranges == choice.ranges;
        let by_name = [&format!("_{name}"), name].map(|label| labels.get(label.as_str()).copied());
        let mut candidates = by_name
            .into_iter()
            .flatten()
            .chain(0..selector.mappings.len());
        let Some(index) = candidates.find(chooses) else {
            return Err(self.walk.error(format!(
                "in CTF 1.8 option `{name}` needs a label with just its values"
            )));
        };
        let label = &selector.mappings[index].label;
        if names::is_identifier(label) && (label != name || names::unescape(label) == name) {
            return Ok(label.clone());
        }
        let identifier = escape(label)?;
        self.escaped_labels
            .entry(selector)
            .or_default()
            .insert(index, identifier.clone());
        Ok(identifier)
    }

    fn enumeration(
        &mut self,
        enumeration: &Enumeration,
        clock: Option<&'m str>,
    ) -> Result<ShapeId, ModelError> {
        let key = (std::ptr::from_ref(enumeration), clock);
        if let Some(&shape) = self.enumerations.get(&key) {
            return Ok(shape);
        }
        let escaped = self.escaped_labels.get(&key.0);
        let mut lines = Vec::new();
        for (index, mapping) in enumeration.mappings.iter().enumerate() {
            let label = quote(
                escaped
                    .and_then(|labels| labels.get(&index))
                    .unwrap_or(&mapping.label),
            );
            for range in &mapping.ranges {
                self.walk
                    .budget
                    .spend(label.len() + 64)
                    .map_err(ModelError)?;
                let text = match (range.start(), range.end()) {
                    (first, last) if first == last => format!("{label} = {first},"),
                    (first, last) => format!("{label} = {first} ... {last},"),
                };
                lines.push(Line { ty: None, text });
            }
        }
        if lines.is_empty() {
            return Err(self.walk.error("in CTF 1.8 an enumeration needs a label"));
        }
        let head = format!("enum : {}", integer_text(&enumeration.integer, clock));
        let shape = self.shapes.intern(Shape {
            head,
            body: Some(lines),
            tail: String::new(),
        });
        self.enumerations.insert(key, shape);
        Ok(shape)
    }
}

pub(super) fn byte_order_name(order: ByteOrder) -> &'static str {
    match order {
        ByteOrder::Little => "le",
        ByteOrder::Big => "be",
    }
}

fn placement(alignment: u32, order: Option<ByteOrder>) -> String {
    match order {
        Some(order) => format!(
            "align = {alignment}; byte_order = {};",
            byte_order_name(order)
        ),
        None => format!("align = {alignment};"),
    }
}

fn integer_text(integer: &Integer, clock: Option<&str>) -> String {
    let placement = placement(integer.alignment, integer.byte_order);
    let mut text = format!("integer {{ size = {}; {placement}", integer.bits);
    if integer.signed {
        text.push_str(" signed = true;");
    }
    if integer.base != Base::Decimal {
        let _ = write!(text, " base = {};", integer.base as u8);
    }
    text.push_str(match integer.encoding {
        Some(Encoding::Utf8) => " encoding = UTF8;",
        Some(Encoding::Ascii) => " encoding = ASCII;",
        _ => "",
    });
    if let Some(clock) = clock {
        let _ = write!(text, " map = clock.{clock}.value;");
    }
    text + " }"
}

fn float_text(float: &Float) -> String {
    format!(
        "floating_point {{ exp_dig = {}; mant_dig = {}; {} }}",
        float.exponent_bits,
        float.mantissa_bits,
        placement(float.alignment, float.byte_order)
    )
}
