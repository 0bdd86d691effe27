//! The names in a trace, over all its runs and streams.

use std::sync::Arc;

use foldhash::HashMap;
use hwtrace_ctf::{EventClass, Metadata};
use hwtrace_query::{Field, Kind, Measured, Subject, SubjectId, Type};

use super::class::{Class, Count, Edge, Part, Role, SpanRule, StreamClasses};
use super::declared::{ClassIndex, Declared, DeclaredSpan, Order};
use super::fields::Layout;
use super::measured::{self, Meter, Report, Sends};
use super::row::Row;

/// The position of `duration` among a span's fields.
pub const DURATION: usize = 0;

/// A tag of more bits has too many values for the chip to count each.
const COUNTED_TAG_BITS: u32 = 16;

/// The field of a context that names the processor.
const CPU: &str = "cpu_id";

/// The position of the field that names a subject's processor, if it has one.
pub fn cpu_field(subject: &Subject) -> Option<usize> {
    (subject.fields.iter()).position(|field| field.is_context && field.name == CPU)
}

/// Orders for the spans of these names, in place of their own.
pub type Orders = Vec<(String, Order)>;

/// Every type of event and every span. Those of one name and kind are one subject, in whichever
/// run or stream of a device they lie. Subjects and their fields are only ever added, so positions stay valid.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    subjects: Vec<Subject>,
    /// By device, name, kind and span.
    ids: HashMap<(String, String, Kind, Option<SubjectId>), SubjectId>,
    field_positions: HashMap<(SubjectId, Field), usize>,
    /// By the address of the metadata, which they keep alive, and the device.
    classes: HashMap<(usize, String), Vec<Arc<StreamClasses>>>,
    class_count: usize,
    orders: Orders,
}

impl Catalog {
    /// One that knows nothing yet.
    pub fn new(orders: Orders) -> Self {
        Self {
            orders,
            ..Self::default()
        }
    }

    /// What conditions are checked against.
    #[inline]
    pub fn subjects(&self) -> &[Subject] {
        &self.subjects
    }

    /// Takes in all that a device's `metadata` declares. Only one of several devices has a name.
    pub fn learn(&mut self, metadata: &Arc<Metadata>, device: &str) {
        self.classes(metadata, device);
    }

    /// The name by which the host switches a subject's source on and off.
    pub fn source_of(&self, subject: SubjectId) -> &str {
        let mut classes = self.classes.values().flatten().flat_map(|it| &it.events);
        let class = classes.find(|it| it.subject == subject);
        class.map_or(&self.subjects[subject].name, |it| &it.source)
    }

    /// Lets go of all metadata, and keeps its subjects.
    pub(crate) fn forget_metadata(&mut self) {
        self.classes.clear();
    }

    /// For each of the metadata's classes of stream.
    pub(crate) fn classes(
        &mut self,
        metadata: &Arc<Metadata>,
        device: &str,
    ) -> &[Arc<StreamClasses>] {
        let key = (Arc::as_ptr(metadata).addr(), device.to_owned());
        if !self.classes.contains_key(&key) {
            let classes = self.bind(metadata, device);
            self.classes.insert(key.clone(), classes);
        }
        &self.classes[&key]
    }

    fn bind(&mut self, metadata: &Arc<Metadata>, device: &str) -> Vec<Arc<StreamClasses>> {
        let declared = Declared::new(metadata, device);
        let spans = declared.spans();
        let mut parts = HashMap::default();
        for span in &spans {
            let rule = Arc::new(self.rule(&declared, span));
            let ends = span.ends.iter().map(|&end| (end, Edge::End));
            let cancel = span.cancel.map(|cancel| (cancel, Edge::Cancel));
            for (index, edge) in ends.chain(cancel).chain([(span.begin, Edge::Begin)]) {
                parts.insert(index, (span, Arc::clone(&rule), edge));
            }
        }
        let streams = metadata.streams.iter().enumerate();
        let bind = |(index, stream): (usize, &hwtrace_ctf::StreamClass)| {
            let class =
                |event| self.class(&declared, (index, event), parts.remove(&(index, event)));
            let events: Vec<Class> = (0..stream.events.len()).map(class).collect();
            let is_status =
                |it: &Class| matches!(it.role, Role::Control { .. } | Role::Trigger { .. });
            Arc::new(StreamClasses {
                has_status: events.iter().any(is_status),
                has_lanes: events.iter().any(|it| it.lane.is_some()),
                metadata: Arc::clone(metadata),
                facts: declared.stream(stream),
                events,
            })
        };
        streams.map(bind).collect()
    }

    fn subject(
        &mut self,
        (device, name): (&str, &str),
        kind: Kind,
        part_of: Option<SubjectId>,
    ) -> SubjectId {
        *self
            .ids
            .entry((device.to_owned(), name.to_owned(), kind, part_of))
            .or_insert_with(|| {
                self.subjects.push(Subject {
                    name: name.to_owned(),
                    device: device.to_owned(),
                    kind,
                    fields: Vec::new(),
                    part_of,
                    is_begin: false,
                    is_wave: false,
                    measured: None,
                });
                self.subjects.len() - 1
            })
    }

    fn field(&mut self, subject: SubjectId, field: Field) -> usize {
        let (fields, entry) = (
            &mut self.subjects[subject].fields,
            self.field_positions.entry((subject, field)),
        );
        *entry.or_insert_with_key(|(_, field)| {
            fields.push(field.clone());
            fields.len() - 1
        })
    }

    fn span(&mut self, declared: &Declared, name: &str) -> SubjectId {
        let subject = self.subject((declared.device, name), Kind::Span, None);
        let duration = Field {
            name: "duration".into(),
            ty: Type::Duration,
            is_list: false,
            is_context: false,
            lookup: None,
        };
        self.field(subject, duration);
        subject
    }

    fn rule(&mut self, declared: &Declared, span: &DeclaredSpan) -> SpanRule {
        let subject = self.span(declared, span.name);
        let begin = declared.class(span.begin);
        let tag_bits: u32 = span.tags.iter().filter_map(|tag| bits_of(begin, tag)).sum();
        let counts_each_tag =
            tag_bits == 0 || !span.counts_all_tags && tag_bits <= COUNTED_TAG_BITS;
        let is_counted = declared.is_hardware && (counts_each_tag || span.counts_all_tags);
        let has = |name| is_counted && !span.tags.contains(&name) && bits_of(begin, name).is_some();
        let count = match () {
            () if has("open") => Count::Open,
            () if has("serial") => Count::Serial,
            () => Count::None,
        };
        let facts = |(stream, _): ClassIndex| declared.stream(&declared.metadata.streams[stream]);
        let late = |class| facts(class).late_ns.unwrap_or_default();
        let (begin_late, end_late) = (late(span.begin), late(span.ends[0]));
        let full_name = self.subjects[subject].full_name();
        let chosen = self
            .orders
            .iter()
            .rfind(|(name, _)| name == span.name || *name == full_name);
        SpanRule {
            subject,
            order: chosen.map_or(span.order, |&(_, order)| order),
            context: span.context,
            is_hardware: declared.is_hardware,
            is_split: span.begin.0 != span.ends[0].0,
            shares_stamps: facts(span.begin).shares_stamps,
            count,
            counts_each_tag: counts_each_tag && count != Count::None,
            error_ns: (end_late.0 - begin_late.1, end_late.1 - begin_late.0),
        }
    }

    fn class(
        &mut self,
        declared: &Declared,
        index: ClassIndex,
        part: Option<(&DeclaredSpan, Arc<SpanRule>, Edge)>,
    ) -> Class {
        let (stream, class) = (&declared.metadata.streams[index.0], declared.class(index));
        let kind = part
            .as_ref()
            .map_or_else(|| declared.kind(class), |_| Kind::Plain);
        let sends = measured::sends(declared, stream, class);
        let sent_of = sends.filter(|it| it.1 != Sends::Stuck);
        let part_of = (part.as_ref().map(|it| it.1.subject))
            .or_else(|| Some(self.span(declared, sent_of?.0)));
        let subject = self.subject((declared.device, &class.name), kind, part_of);
        self.subjects[subject].is_begin |= part.as_ref().is_some_and(|it| it.2 == Edge::Begin)
            || sends.is_some_and(|it| it.1 == Sends::End);
        self.subjects[subject].is_wave |=
            kind == Kind::State && declared.owner(&class.name).is_some();
        let is_histogram = sent_of.is_some_and(|it| it.1 != Sends::End);
        let count = part
            .as_ref()
            .and_then(|(_, rule, edge)| rule.count.field(*edge));
        let mut row = Row::default();
        let layout = Layout::new(declared, stream, class, |field| {
            // The chip's counts are there for the analysis, and say nothing as they stand.
            let is_context = field.is_context || count == Some(&field.name) || is_histogram;
            let position = self.field(
                subject,
                Field {
                    is_context,
                    ..field.clone()
                },
            );
            row.0.push((position, field));
            position
        });
        let source = match (declared.owner(&class.name), &part, sends) {
            (Some(owner), ..) => owner,
            (_, Some((span, ..)), _) => span.name,
            (.., Some((span, _))) => span,
            _ => declared.source(class),
        };
        let report = sends.and_then(|sends| self.report(declared, sends, &row));
        self.class_count += 1;
        Class {
            serial: self.class_count,
            subject,
            layout,
            fields: self.subjects[subject].fields.len(),
            source: source.into(),
            lane: declared.lane(&class.name).map(Box::from),
            keeps_lists: part.is_some() || report.is_some() || kind == Kind::State,
            cpu: row.context(CPU),
            thread: row.context("vtid").or(row.context("tid")),
            role: match (part, report) {
                (Some((span, rule, edge)), _) => {
                    Role::Span(self.part(span, rule, edge, &row).into())
                }
                (_, Some(report)) => Role::Measured(report.into()),
                _ => (row.role(class, kind, declared.is_hardware)).unwrap_or(Role::Plain),
            },
        }
    }

    /// `name` is that of a measured span or, for what is stuck, perhaps of its bus.
    fn report(
        &mut self,
        declared: &Declared,
        (name, sends): (&str, Sends),
        row: &Row,
    ) -> Option<Report> {
        let spans = measured::spans_of(name, sends, row);
        let meter = |(direction, name): (Option<i128>, String)| {
            let [delay_cycles, slow_cycles, timeout_cycles] = declared.measuring(&name)?;
            let subject = self.span(declared, &name);
            self.subjects[subject].measured = Some(Measured {
                is_sparse: slow_cycles > 0 || self.subjects[subject].is_sparse(),
                bus: declared.owner(&name).map(str::to_owned),
            });
            let fields = measured::span_fields(sends, row, direction.is_some());
            let fields =
                fields.map(|(position, field)| (*position, self.field(subject, field.clone())));
            Some(Meter {
                subject,
                direction,
                delay_cycles,
                slow_cycles,
                timeout_cycles,
                fields: fields.collect(),
            })
        };
        let meters = spans.into_iter().map(meter).collect::<Option<_>>()?;
        let is_of_bus = declared.owner(name).is_some();
        Some(Report {
            meters,
            figures: measured::figures(sends, row, is_of_bus)?,
        })
    }

    fn part(&mut self, span: &DeclaredSpan, rule: Arc<SpanRule>, edge: Edge, row: &Row) -> Part {
        let count = rule.count.field(edge).and_then(|name| row.integer(name));
        let is_data = |(position, _): &&(usize, Field)| count.is_none_or(|it| it.0 != *position);
        let fields = row.0.iter().filter(is_data);
        let fields =
            fields.map(|(position, field)| (*position, self.field(rule.subject, field.clone())));
        Part {
            fields: fields.collect(),
            tags: span.tags.iter().filter_map(|tag| row.find(tag)).collect(),
            rule,
            edge,
            count,
        }
    }
}

fn bits_of(class: &EventClass, field: &str) -> Option<u32> {
    Some(class.payload.as_ref()?.field(field)?.ty.integer()?.bits)
}
