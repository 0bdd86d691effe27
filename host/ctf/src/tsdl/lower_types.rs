//! Turns TSDL's types into the model's, at each place where they are used: only there is it known
//! what a name means and which field a reference finds.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::attributes::{Attributes, Value};
use super::bit_fields::{self, stored_as};
use super::names::{self, unescape};
use super::syntax::{Count, Kind, Member, Members, Reference, Type};
use crate::metadata_error::{Fault, Parsed};
use crate::model::walk::Budget;
use crate::{
    Array, Choice, Clock, Dialect, EnvValue, Field, FieldType, Integer, Length, Location, Origin,
    Role, Scope, StreamClass, Struct, Variant,
};

/// How many different meanings of one alias are remembered for sharing.
const REMEMBERED: usize = 4;

pub(super) struct Lowering<'a> {
    /// The clock of the stream being lowered, once a field has shown it.
    pub clock: Option<String>,
    pub dialect: Dialect,
    env: HashMap<&'a str, &'a EnvValue>,
    clocks: HashSet<&'a str>,
    scope: Scope,
    roots: [Option<Arc<Struct>>; Scope::ALL.len()],
    open: Vec<OpenStruct<'a>>,
    /// The identifiers of the members and options that lead to the type being lowered.
    trail: Vec<&'a str>,
    /// The body of each structure in which a member keeps its underscore, since the model does not
    /// tell how a name was spelled. Holding the structure keeps its address its own.
    spellings: HashMap<*const Struct, (Arc<Struct>, &'a Members<'a>)>,
    budget: Budget,
}

struct OpenStruct<'a> {
    members: &'a Members<'a>,
    /// The members lowered so far.
    fields: Vec<Field>,
    /// How much of the trail leads to it.
    trail_length: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(dialect: Dialect, env: &'a [(String, EnvValue)], clocks: &'a [Clock]) -> Self {
        Self {
            clock: None,
            dialect,
            env: env
                .iter()
                .map(|(key, value)| (key.as_str(), value))
                .collect(),
            clocks: clocks.iter().map(|clock| clock.name.as_str()).collect(),
            scope: Scope::PacketHeader,
            roots: Default::default(),
            open: Vec::new(),
            trail: Vec::new(),
            spellings: HashMap::new(),
            budget: Budget::new(),
        }
    }

    pub fn begin_stream(&mut self, stream: &StreamClass) {
        self.clock.clone_from(&stream.clock);
        self.roots[Scope::PacketContext as usize].clone_from(&stream.packet_context);
        self.roots[Scope::EventHeader as usize].clone_from(&stream.event_header);
        self.roots[Scope::StreamEventContext as usize].clone_from(&stream.event_context);
    }

    /// The structure that `block` assigns to `scope`.
    pub fn scope(
        &mut self,
        scope: Scope,
        block: &'a Attributes<'a>,
    ) -> Parsed<Option<Arc<Struct>>> {
        self.scope = scope;
        let declared = block.get(
            names::scope_key(scope),
            "a structure",
            |value| match value {
                Value::Type(ty) if matches!(ty.kind, Kind::Struct { .. }) => Some(ty),
                _ => None,
            },
        )?;
        let lowered = declared.map(|ty| ty.check_weight().and_then(|()| self.lower(ty)));
        let root = match lowered.transpose()? {
            Some(FieldType::Struct(root)) => Some(root),
            _ => None,
        };
        self.roots[scope as usize].clone_from(&root);
        Ok(root)
    }

    fn pay(
        &mut self,
        at: usize,
        spend: impl FnOnce(&mut Budget) -> Result<(), String>,
    ) -> Parsed<()> {
        spend(&mut self.budget).map_err(|cause| Fault::new(at, cause))
    }

    fn lower(&mut self, ty: &'a Type<'a>) -> Parsed<FieldType> {
        let lowered = match &ty.kind {
            Kind::Scalar(scalar, _) => return Ok(scalar.clone()),
            Kind::Struct {
                members, alignment, ..
            } => self.structure(members, *alignment)?,
            Kind::Variant {
                options,
                tag: Some(tag),
            } => self.variant(options, tag)?,
            Kind::Variant { tag: None, .. } => {
                return Err(Fault::new(ty.at, "this variant has no tag"));
            }
            Kind::Array(element, count) => {
                self.pay(ty.at, |budget| budget.spend_field(""))?;
                let length = self.length(count)?;
                Array::new(self.lower(element)?, length).into()
            }
        };
        // Shared parts compare by address, so this is quick.
        let mut earlier = ty.lowered.borrow_mut();
        if let Some(equal) = earlier.iter().find(|earlier| **earlier == lowered) {
            return Ok(equal.clone());
        }
        if let (Kind::Struct { members, .. }, FieldType::Struct(structure)) = (&ty.kind, &lowered)
            && !members.keep_underscore().is_empty()
        {
            let spelling = (Arc::clone(structure), members);
            self.spellings.insert(Arc::as_ptr(structure), spelling);
        }
        earlier.truncate(REMEMBERED - 1);
        earlier.insert(0, lowered.clone());
        Ok(lowered)
    }

    fn structure(&mut self, members: &'a Members<'a>, alignment: u32) -> Parsed<FieldType> {
        let level = self.open.len();
        let fields = Vec::with_capacity(members.list.len());
        self.open.push(OpenStruct {
            members,
            fields,
            trail_length: self.trail.len(),
        });
        for (index, member) in members.list.iter().enumerate() {
            let mut field = self.field(members, member)?;
            if field.name.is_empty() && member.bit_field.is_none() {
                let sequence = members.name_of(members.list[index + 1].identifier);
                field.name = members.unused_name(format!("_{sequence}_length"));
                self.pay(member.at, |budget| budget.spend(2 * field.name.len()))?;
            }
            self.open[level].fields.push(field);
        }
        let fields = self.open.remove(level).fields;
        let declared = members.list.iter().map(|member| member.bit_field);
        if declared.clone().all(|bit_field| bit_field.is_none()) {
            return Ok(Struct::aligned(fields, alignment).into());
        }
        let (mut fields, alignment) =
            bit_fields::place(fields.into_iter().zip(declared).collect(), alignment);
        for (index, gap) in fields
            .iter_mut()
            .filter(|field| field.name.is_empty())
            .enumerate()
        {
            gap.name = members.unused_name(format!("_padding_{index}"));
        }
        Ok(Struct::aligned(fields, alignment).into())
    }

    fn field(&mut self, body: &Members, member: &'a Member<'a>) -> Parsed<Field> {
        let name = body.name_of(member.identifier);
        self.pay(member.at, |budget| budget.spend_field(name))?;
        self.trail.push(member.identifier);
        let mut ty = self.lower(&member.ty)?;
        if let Some(bits) = member.bit_field {
            self.pay(member.at, |budget| budget.spend_labels(&ty))?;
            ty = stored_as(
                &ty,
                Integer {
                    bits: bits.width,
                    ..bits.unit
                },
            );
        }
        self.pay(member.at, |budget| budget.spend_copy(&ty))?;
        let mapped = if let Kind::Scalar(_, clock) = member.ty.kind {
            clock
        } else {
            None
        };
        let by_mapping = mapped
            .filter(|_| self.scope >= Scope::EventHeader)
            .and(Some(Role::Timestamp));
        let early = names::early_role(self.scope, name, &ty)
            .filter(|_| self.dialect == Dialect::Proposal && self.trail.len() == 1);
        let role = names::implied_role(self.scope, self.trail.len(), name, &ty)
            .or(early)
            .or(by_mapping);
        self.trail.pop();
        if role.is_some() && matches!(ty, FieldType::WideInteger(_)) {
            let cause = format!("`{name}` must have at most 64 bits");
            return Err(Fault::new(member.at, cause));
        }
        if role.is_some_and(Role::is_time) {
            self.use_clock(mapped)
                .map_err(|cause| Fault::new(member.at, cause))?;
        }
        Ok(Field {
            name: name.to_owned(),
            ty,
            role,
        })
    }

    /// As in Babeltrace, a timestamp that names no clock counts the trace's only one.
    fn use_clock(&mut self, mapped: Option<&str>) -> Result<(), String> {
        let name = match (mapped, self.clocks.iter().next()) {
            (Some(name), _) if self.clocks.contains(name) => name,
            (Some(name), _) => return Err(format!("no clock is named `{name}`")),
            (None, None) => return Ok(()),
            (None, Some(only)) if self.clocks.len() == 1 => only,
            (None, Some(_)) => {
                return Err("this timestamp needs a `map` to one of the clocks".into());
            }
        };
        self.budget.spend(name.len())?;
        match self.clock.get_or_insert_with(|| name.to_owned()) {
            used if used == name => Ok(()),
            used => Err(format!(
                "one stream cannot use both clocks `{used}` and `{name}`"
            )),
        }
    }

    fn length(&mut self, count: &Count) -> Parsed<Length> {
        let reference = match count {
            Count::Fixed(length) => return Ok(Length::Fixed(*length)),
            Count::Field(reference) => reference,
            Count::Preceding => {
                let length = self.open.last().and_then(|open| open.fields.last());
                let name = &length.expect("the parser put it there").name;
                return Ok(Length::Field(Location::sibling(name)));
            }
        };
        let length = if let ["env", key @ ..] = &reference.path[..] {
            match self.env.get(&*key.join(".")) {
                Some(EnvValue::Integer(length)) => (*length).try_into().ok().map(Length::Fixed),
                _ => None,
            }
        } else {
            let (location, ty) = self.resolve(reference)?;
            ty.integer().and(Some(Length::Field(location)))
        };
        length.ok_or_else(|| {
            reference.fault("is not an integer of at most 64 bits, so it cannot be a length")
        })
    }

    fn variant(&mut self, options: &'a Members<'a>, tag: &Reference) -> Parsed<FieldType> {
        let (selector, FieldType::Enum(enumeration)) = self.resolve(tag)? else {
            return Err(tag.fault(
                "is not an enumeration of at most 64 bits, so it cannot be a variant's tag",
            ));
        };
        let mut labels = HashMap::new();
        for mapping in &enumeration.mappings {
            self.pay(tag.at, |budget| budget.spend_mapping(mapping))?;
            labels.insert(mapping.label.as_str(), &mapping.ranges);
        }
        let mut choices = Vec::new();
        for option in &options.list {
            // Some producers escape the option and not its label.
            let plain =
                Some(unescape(option.identifier)).filter(|plain| options.index_of(plain).is_none());
            let ranges = labels.get(option.identifier).or_else(|| labels.get(plain?));
            let ranges = ranges.map_or_else(Vec::new, |ranges| ranges.to_vec());
            choices.push(Choice {
                field: self.field(options, option)?,
                ranges,
            });
        }
        Ok(Variant::new(selector, choices).into())
    }

    /// The location and type of the field that `reference` names from here.
    fn resolve(&mut self, reference: &Reference) -> Parsed<(Location, FieldType)> {
        let path = reference.path.as_slice();
        self.pay(reference.at, |budget| {
            budget.spend(path.iter().map(|name| name.len() + 16).sum())
        })?;
        let absolute = Scope::ALL.into_iter().find_map(|scope| {
            let prefix: Vec<&str> = names::scope_path(scope).split('.').collect();
            Some((scope, path.strip_prefix(&prefix[..])?))
        });
        let found = match absolute {
            Some((scope, path)) if scope == self.scope => self.find_from_root(path),
            Some((scope, path)) => self.find_in_earlier_scope(scope, path),
            None => self.find_outward(reference),
        };
        // The proposal also calls the event header just that.
        let found = found.or_else(|| match path {
            ["header", path @ ..] => self.find_in_earlier_scope(Scope::EventHeader, path),
            _ => None,
        });
        found.ok_or_else(|| reference.fault("is not a field that comes before this one"))
    }

    fn find_from_root(&self, path: &[&str]) -> Option<(Location, FieldType)> {
        self.open
            .iter()
            .enumerate()
            .rev()
            .find_map(|(level, open)| {
                self.find_in_open(level, path.strip_prefix(&self.trail[..open.trail_length])?)
            })
    }

    fn find_outward(&self, reference: &Reference) -> Option<(Location, FieldType)> {
        let path = reference.path.as_slice();
        let declared_in = |open: &OpenStruct| Some(open.members.at) == reference.declared_in;
        let innermost = self
            .open
            .iter()
            .rposition(declared_in)
            .unwrap_or(self.open.len() - 1);
        let in_this_scope = (0..=innermost).rev().find_map(|level| {
            // The path may lead back down through members that are still open.
            let outer = &self.trail[..self.open[level].trail_length];
            self.find_in_open(level, path).or_else(|| {
                (path.len() > 1).then(|| self.find_from_root(&[outer, path].concat()))?
            })
        });
        let mut scopes = Scope::ALL.into_iter().rev();
        in_this_scope.or_else(|| scopes.find_map(|scope| self.find_in_earlier_scope(scope, path)))
    }

    fn find_in_open(&self, level: usize, path: &[&str]) -> Option<(Location, FieldType)> {
        let open = &self.open[level];
        let first = open.fields.get(open.members.index_of(path.first()?)?)?;
        self.descend(Origin::Enclosing(self.open.len() - 1 - level), first, path)
    }

    fn find_in_earlier_scope(&self, scope: Scope, path: &[&str]) -> Option<(Location, FieldType)> {
        let root = self.roots[scope as usize]
            .as_ref()
            .filter(|_| scope < self.scope)?;
        self.descend(
            Origin::Scope(scope),
            self.member(root, path.first()?)?,
            path,
        )
    }

    /// Follows `path` on from `first`, the field that it begins with.
    fn descend(
        &self,
        origin: Origin,
        first: &Field,
        path: &[&str],
    ) -> Option<(Location, FieldType)> {
        let (mut field, mut names) = (first, vec![first.name.clone()]);
        for identifier in &path[1..] {
            let FieldType::Struct(parent) = &field.ty else {
                return None;
            };
            field = self.member(parent, identifier)?;
            names.push(field.name.clone());
        }
        Some((
            Location {
                origin,
                path: names,
            },
            field.ty.clone(),
        ))
    }

    /// The field that `identifier` names in a structure that has been lowered.
    fn member<'s>(&self, parent: &'s Arc<Struct>, identifier: &str) -> Option<&'s Field> {
        parent.field(match self.spellings.get(&Arc::as_ptr(parent)) {
            Some((_, members)) => members.name_of(identifier),
            None => unescape(identifier),
        })
    }
}

impl Reference<'_> {
    fn fault(&self, predicate: &str) -> Fault {
        Fault::new(self.at, format!("`{}` {predicate}", self.path.join(".")))
    }
}
