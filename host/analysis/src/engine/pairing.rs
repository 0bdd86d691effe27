//! Which begin an end closes.
//!
//! After a gap, spans may be open whose begins were not seen. Where spans nest, those lie beneath
//! all later ones and do no harm. Where they end in order, they take the next ends, so nothing is
//! paired until the chip has said how many are open.

// A begin is boxed, so that it moves as a pointer and its memory serves a later one.
#![allow(clippy::vec_box)]

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use hwtrace_ctf::bits;

use crate::catalog::{Count, Order, SpanRule};
use crate::observer::{Cut, Side};

/// The size of the filter that remembers the keys of forgotten spans: 16 MiB once it is all in use.
const FILTER_WORDS: usize = 1 << 21;

/// Up to this many keys keep their queue while it is empty, since they are likely to come again.
const IDLE_QUEUES: usize = 256;

/// What a span's ends agree in: their tags, and perhaps their thread or processor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key {
    pub context: u64,
    /// One tag as it is, or a hash of several.
    pub tags: u64,
}

/// The chip's count in an event, and its width.
pub type Reading = Option<(u64, u32)>;

/// What an end has closed.
pub enum Closed {
    /// The span with this begin.
    Span(Box<Side>),
    /// That one, or another.
    Either(Box<Side>),
    /// One whose begin was not seen.
    Unseen,
    /// None, for none was open.
    Nothing,
}

/// The open spans of one name.
#[derive(Clone)]
pub struct Pairing {
    pub rule: Arc<SpanRule>,
    queues: HashMap<Key, Queue>,
    /// That of all keys together or, if each has its own, the one that a new key starts with.
    tally: Tally,
    open: u64,
    /// Roughly the memory of the open spans.
    pub bytes: usize,
    /// Whether the chip's count has proved useless, as when an end had no begin.
    distrusts_count: bool,
    /// A bit for the hash of each key that has had a span forgotten.
    forgotten: Vec<u64>,
    /// The ids of nested begins that may have changed places, since stamps could not order them
    /// and an end.
    blurred: HashSet<u64>,
}

#[derive(Clone)]
struct Queue {
    /// The oldest first.
    begins: VecDeque<Box<Side>>,
    tally: Tally,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    /// How many spans are open beside those in the queues, if that is known. They are older.
    unseen: Option<u64>,
    /// The serial number of the next end.
    next_end: Option<u64>,
}

#[inline]
fn size(begin: &Side) -> usize {
    size_of::<Side>() + 2 * size_of::<(Key, Queue)>() + begin.bytes
}

impl Pairing {
    /// One that does not know which spans are open.
    pub fn new(rule: Arc<SpanRule>) -> Self {
        Self {
            rule,
            queues: HashMap::default(),
            tally: Tally::default(),
            open: 0,
            bytes: 0,
            distrusts_count: false,
            forgotten: Vec::new(),
            blurred: HashSet::default(),
        }
    }

    /// Roughly the memory that it holds with no span open.
    pub fn table_bytes(&self) -> usize {
        self.queues.capacity() * size_of::<(Key, Queue)>() + size_of_val(&self.forgotten[..])
    }

    /// It is known that no span is open.
    pub fn start(&mut self) {
        self.tally.unseen = Some(0);
    }

    /// The begins of the open spans, in no order.
    pub fn open(&self) -> impl Iterator<Item = &Side> {
        self.queues
            .values()
            .flat_map(|queue| &queue.begins)
            .map(Box::as_ref)
    }

    /// Gives up all that it knows, and gives the begins of the open spans, the oldest first.
    pub fn interrupt(&mut self) -> Vec<Box<Side>> {
        let queues = std::mem::take(&mut self.queues).into_values();
        let mut open: Vec<Box<Side>> = queues.flat_map(|queue| queue.begins).collect();
        open.sort_unstable_by_key(|begin| begin.id);
        (self.tally, self.open, self.bytes) = (Tally::default(), 0, 0);
        self.blurred.clear();
        open
    }

    /// Opens a span. If the chip's count shows that others are no longer open, `stale` gets those.
    #[inline]
    pub fn begin(
        &mut self,
        key: Key,
        begin: Box<Side>,
        count: Reading,
        stale: impl FnMut(&Side, Cut),
    ) {
        let (bytes, count) = (size(&begin), count.filter(|_| !self.distrusts_count));
        let is_counted_here = self.rule.counts_each_tag && self.rule.count == Count::Open;
        let queue = self.queue(key);
        let open = queue
            .tally
            .unseen
            .map(|unseen| unseen + queue.begins.len() as u64);
        match count.filter(|&(count, _)| !is_counted_here || open != Some(count)) {
            None => queue.begins.push_back(begin),
            Some(count) => {
                self.reconcile(key, count, stale);
                self.queue(key).begins.push_back(begin);
            }
        }
        (self.open, self.bytes) = (self.open + 1, self.bytes + bytes);
    }

    #[inline(always)]
    fn queue(&mut self, key: Key) -> &mut Queue {
        self.queues.entry(key).or_insert_with(|| Queue {
            begins: VecDeque::with_capacity(1),
            tally: self.tally,
        })
    }

    /// The tally that covers a key, and how many of the spans that it covers are in the queues.
    #[inline]
    fn tally(&mut self, key: Key) -> (&mut Tally, u64) {
        if self.rule.counts_each_tag {
            let queue = self.queue(key);
            (&mut queue.tally, queue.begins.len() as u64)
        } else {
            (&mut self.tally, self.open)
        }
    }

    /// Learns from a begin's count how many unseen spans are open.
    fn reconcile(
        &mut self,
        key: Key,
        (count, width): (u64, u32),
        mut stale: impl FnMut(&Side, Cut),
    ) {
        let (is_serial, all_ones) = (self.rule.count == Count::Serial, bits::mask(width));
        let (tally, seen) = self.tally(key);
        let open = match (is_serial, tally.next_end) {
            (true, Some(next_end)) => count.wrapping_sub(next_end) & all_ones,
            (false, _) if count != all_ones => count,
            _ => return,
        };
        match tally.unseen {
            Some(unseen) if (seen + unseen) & all_ones == open => return,
            // Half of a serial number's range means ends that are ahead of their begins.
            None if is_serial && open > all_ones / 2 => return,
            None if open >= seen => return tally.unseen = Some(open - seen),
            _ => {}
        }
        // The source was reset. If only one side of it was, the serial numbers mean nothing now.
        let unseen = (!is_serial).then_some(open);
        let mut begins = match self.rule.counts_each_tag {
            true => Vec::from(std::mem::take(&mut self.queue(key).begins)),
            false => self.interrupt(),
        };
        if self.rule.counts_each_tag {
            begins.iter().for_each(|begin| self.release(begin));
        }
        begins
            .drain(..)
            .for_each(|begin| stale(&begin, Cut::Ambiguous));
        self.tally(key).0.unseen = unseen;
        self.distrusts_count = is_serial;
    }

    #[inline]
    fn release(&mut self, begin: &Side) {
        (self.open, self.bytes) = (self.open - 1, self.bytes - size(begin));
        if !self.blurred.is_empty() {
            self.blurred.remove(&begin.id);
        }
    }

    /// Closes a span.
    #[inline(always)]
    pub fn end(&mut self, key: Key, end: &Side, count: Reading) -> Closed {
        let (is_forgotten, rule) = (self.is_forgotten(key), &*self.rule);
        let keeps_queue = rule.counts_each_tag || self.queues.len() <= IDLE_QUEUES;
        let mut entry = match self.queues.entry(key) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => entry.insert_entry(Queue {
                begins: VecDeque::new(),
                tally: self.tally,
            }),
        };
        let Queue { begins, tally } = entry.get_mut();
        let tally = if rule.counts_each_tag {
            tally
        } else {
            &mut self.tally
        };
        tally.next_end = count.map(|(serial, _)| serial.wrapping_add(1));
        // Whether an older span, whose begin is not in the queue, is open with this key.
        let has_unseen = match tally.unseen {
            _ if is_forgotten => None,
            Some(0) => Some(false),
            Some(_) if rule.counts_each_tag || begins.is_empty() => Some(true),
            _ => None,
        };
        let inner = match rule.order {
            Order::Nested if rule.is_hardware => {
                let Range { start, end } = doubtful(begins, end, rule);
                let inner = start.checked_sub(1);
                let has_older = inner.is_some() || has_unseen != Some(false);
                if end - start + usize::from(has_older) > 1 {
                    let rivals = begins.range(inner.unwrap_or(0)..end);
                    self.blurred.extend(rivals.map(|begin| begin.id));
                }
                inner
            }
            Order::Nested => begins.len().checked_sub(1),
            Order::InOrder => None,
        };
        let closed = match (inner, has_unseen) {
            (Some(inner), _) => begins.remove(inner).map_or(Closed::Nothing, Closed::Span),
            (None, Some(false)) => begins.pop_front().map_or(Closed::Nothing, Closed::Span),
            (None, None) => begins.pop_front().map_or(Closed::Unseen, Closed::Either),
            (None, Some(true)) => Closed::Unseen,
        };
        let closed = match closed {
            Closed::Span(begin) if self.blurred.contains(&begin.id) => Closed::Either(begin),
            closed => closed,
        };
        if matches!(closed, Closed::Unseen) {
            tally.unseen = tally.unseen.map(|unseen| unseen.saturating_sub(1));
        }
        if !keeps_queue && begins.is_empty() {
            entry.remove();
        }
        match &closed {
            Closed::Span(begin) | Closed::Either(begin) => self.release(begin),
            // Only a count of open spans for this very tag is right after that.
            Closed::Nothing => {
                self.distrusts_count |= rule.count == Count::Serial || !rule.counts_each_tag;
            }
            Closed::Unseen => {}
        }
        closed
    }

    /// Forgets the older half of the open spans, and gives their begins.
    pub fn forget_older_half(&mut self) -> Vec<Box<Side>> {
        let mut ids: Vec<u64> = self.open().map(|begin| begin.id).collect();
        let Some(middle) = ids.len().checked_sub(1).map(|last| last / 2) else {
            return Vec::new();
        };
        let median = *ids.select_nth_unstable(middle).1;
        let (mut older, mut keys) = (Vec::new(), Vec::new());
        self.queues.retain(|&key, queue| {
            let count = queue.begins.partition_point(|begin| begin.id <= median);
            older.extend(queue.begins.drain(..count));
            queue.begins.shrink_to_fit();
            if self.rule.counts_each_tag {
                queue.tally.unseen = queue.tally.unseen.map(|unseen| unseen + count as u64);
            } else if count > 0 {
                keys.push(key);
            }
            self.rule.counts_each_tag || !queue.begins.is_empty()
        });
        // The chip's count still has them.
        self.distrusts_count |= !keys.is_empty();
        if self.forgotten.is_empty() && !keys.is_empty() {
            self.forgotten = vec![0; FILTER_WORDS];
        }
        for (word, bit) in keys.into_iter().map(filter_place) {
            self.forgotten[word] |= bit;
        }
        older.iter().for_each(|begin| self.release(begin));
        older.sort_unstable_by_key(|begin| begin.id);
        older
    }

    /// Whether a span with this key may have been forgotten.
    #[inline]
    fn is_forgotten(&self, key: Key) -> bool {
        !self.forgotten.is_empty() && {
            let (word, bit) = filter_place(key);
            self.forgotten[word] & bit != 0
        }
    }

    /// Gives the open spans of one context to another.
    pub fn move_context(&mut self, from: u64, to: u64) {
        let moved: Vec<_> = self
            .queues
            .extract_if(|key, _| key.context == from)
            .collect();
        for (key, queue) in moved {
            let key = Key { context: to, ..key };
            self.queue(key).begins.extend(queue.begins);
        }
    }
}

/// In hardware an end closes a span from an earlier cycle rather than one that begins in its own.
/// The begins before this range are surely from an earlier cycle, and those in it may be.
#[inline]
fn doubtful(begins: &VecDeque<Box<Side>>, end: &Side, rule: &SpanRule) -> Range<usize> {
    let earlier_by = |error_ns: i64| {
        begins.partition_point(|begin| begin.time.saturating_add(error_ns) < end.time)
    };
    if rule.is_split {
        return earlier_by(rule.error_ns.1)..earlier_by(rule.error_ns.0);
    }
    let earlier = begins.iter().rposition(|begin| begin.cycle != end.cycle);
    let start = earlier.map_or(0, |last| last + 1);
    start..if rule.shares_stamps {
        begins.len()
    } else {
        start
    }
}

fn filter_place(key: Key) -> (usize, u64) {
    let hash = foldhash::quality::FixedState::default().hash_one(key);
    ((hash >> 6) as usize % FILTER_WORDS, 1 << (hash % 64))
}
