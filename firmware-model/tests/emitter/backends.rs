use hwtrace_firmware::backend::{Blocking, Dma, DoubleBuffer, Ring};
use hwtrace_firmware::{Stream, Timeouts, trace};

use crate::rig::{self, Clock, at, le};

trace! {
    clock cpu = 1_000_000_000;
    stream main { event tick(n: u32); }
}

const DATA_MAGIC: u64 = 0xC1FC_1FC1;

/// The whole packets that `bytes` begin with.
fn split(mut bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut packets = Vec::new();
    while bytes.len() >= 32 && [DATA_MAGIC, 0x75D1_1D57].contains(&le(&bytes[..4])) {
        let len = le(&bytes[28..32]) as usize / 8;
        packets.push(bytes.split_off(..len).unwrap().to_vec());
    }
    packets
}

/// A link's metadata text, and what Babeltrace reads in its data packets.
fn read(link: &[u8]) -> (String, rig::Reading) {
    let packets = split(link);
    assert_eq!(packets.concat(), link);
    let (data, metadata): (Vec<_>, _) =
        packets.into_iter().partition(|p| le(&p[..4]) == DATA_MAGIC);
    let text = metadata
        .iter()
        .flat_map(|p| &p[37..le(&p[24..28]) as usize / 8]);
    let text = String::from_utf8(text.copied().collect()).unwrap();
    (text, rig::read(METADATA, &[&data]))
}

fn ticks(numbers: impl IntoIterator<Item = u32>) -> Vec<(u64, String)> {
    let tick = |n: u32| (n.into(), format!("tick {{ n = {n} }}"));
    numbers.into_iter().map(tick).collect()
}

#[test]
fn blocking_uart_loses_nothing_and_repeats_the_metadata() {
    let mut link = Vec::new();
    let uart = Blocking(|bytes: &[u8]| link.extend_from_slice(bytes));
    let mut stream = Stream::new(Clock(0), uart, [0; 128]);
    for n in 0..250 {
        at(&mut stream, n.into()).poll(Timeouts::new(50, 50).announce_every(100));
        stream.trace(main::tick(n));
    }
    assert!(stream.finish());
    let (text, reading) = read(&link);
    assert_eq!(text, METADATA.text().repeat(3));
    assert_eq!((reading.events, reading.discards), (ticks(0..250), vec![]));
}

/// Reads its buffer only as the transfer goes, so a stream that wrote there meanwhile would show.
#[derive(Default)]
struct Channel {
    transfer: Option<(Vec<u8>, std::ops::Range<usize>)>,
    /// How far a transfer moves each time that it is asked about, as it does while firmware spins.
    bytes_per_poll: usize,
    link: Vec<u8>,
}

impl Channel {
    fn run(&mut self, bytes: usize) {
        if let Some((buffer, unsent)) = &mut self.transfer {
            self.link.extend(unsent.take(bytes).map(|at| buffer[at]));
        }
    }
}

impl Dma for Channel {
    type Buffer = Vec<u8>;

    fn start(&mut self, buffer: Vec<u8>, len: usize) {
        assert!(self.transfer.replace((buffer, 0..len)).is_none());
    }

    fn take_finished(&mut self) -> Option<Vec<u8>> {
        self.run(self.bytes_per_poll);
        Some(
            self.transfer
                .take_if(|(_, unsent)| unsent.start == unsent.end)?
                .0,
        )
    }
}

/// Offers 2,000 events of 8 bytes, one a cycle. Gives the link, and how much the last event saw sent.
fn through_dma(bytes_per_cycle: usize) -> (Vec<u8>, usize) {
    let backend = DoubleBuffer::new(Channel::default(), vec![0xff; 512]);
    let mut stream = Stream::new(Clock(0), backend, vec![0xff; 512]);
    for n in 0..2000 {
        at(&mut stream, n.into()).poll(Timeouts::new(3, 50).announce_every(1 << 20));
        stream.trace(main::tick(n));
        stream.backend_mut().dma_mut().run(bytes_per_cycle);
    }
    let channel = stream.backend_mut().dma_mut();
    channel.bytes_per_poll = 1;
    let sent_before_finish = channel.link.len();
    assert!(stream.finish());
    (
        stream.backend_mut().dma_mut().link.clone(),
        sent_before_finish,
    )
}

/// Packets that were closed on every timeout would need 30 bytes a cycle.
#[test]
fn dma_that_keeps_up_loses_nothing_to_metadata_or_to_a_short_timeout() {
    let (text, reading) = read(&through_dma(24).0);
    assert_eq!(text, METADATA.text());
    assert_eq!((reading.events, reading.discards), (ticks(0..2000), vec![]));
}

#[test]
fn overloaded_dma_counts_its_discards_and_still_announces() {
    let (link, sent_before_finish) = through_dma(4);
    let (text, reading) = read(&link);
    assert_eq!(text, METADATA.text());
    let last_piece = link.windows(4).rposition(|bytes| le(bytes) == 0x75D1_1D57);
    assert!(last_piece.unwrap() < sent_before_finish);

    let kept = reading.events.len();
    assert!((400..1000).contains(&kept), "{kept}");
    assert_eq!(reading.discards.iter().sum::<u64>(), 2000 - kept as u64);
    assert_eq!(
        reading.events,
        ticks(reading.events.iter().map(|event| event.0 as u32))
    );
}

#[test]
fn ring_holds_the_latest_packets_whole_and_in_a_row() {
    const RING_BYTES: usize = 1000;
    let mut random = fastrand::Rng::with_seed(2);
    for packets in 1..200 {
        let ring = Ring::new(vec![0xff; RING_BYTES], None);
        let (mut stream, mut all) = (Stream::new(Clock(0), ring, [0; 256]), rig::stream(256));
        for _ in 0..packets {
            for n in 0..random.u32(1..20) {
                stream.trace(main::tick(n));
                all.trace(main::tick(n));
            }
            stream.close_packet();
            all.close_packet();
        }
        let (all, ring) = (rig::finish(all), stream.backend_mut());
        let memory = ring.memory();
        let found = (0..RING_BYTES).filter_map(|at| split(&memory[at..]).into_iter().next());
        let mut found: Vec<_> = found.collect();
        found.sort_by_key(|packet| le(&packet[48..52]));
        let taken: Vec<_> = std::iter::from_fn(|| ring.take_oldest().map(Vec::from)).collect();

        assert_eq!(found, taken);
        assert!(all.ends_with(&taken));
        assert!(taken == all || taken.concat().len() > RING_BYTES - 2 * 256);
    }
}

#[test]
fn ring_keeps_its_metadata_however_often_it_wraps() {
    let ring = Ring::new([0xff; 4096], Some(METADATA));
    let mut stream = Stream::new(Clock(0), ring, [0; 256]);
    for n in 0..5000 {
        at(&mut stream, n.into()).trace(main::tick(n));
    }
    assert!(stream.finish());
    let ring = stream.backend_mut();
    let mut link = ring.memory()[..METADATA.packet_bytes()].to_vec();
    while let Some(packet) = ring.take_oldest() {
        link.extend(packet);
    }
    let (text, reading) = read(&link);
    assert_eq!(text, METADATA.text());
    assert!(reading.events.len() > 150 && ticks(0..5000).ends_with(&reading.events));
}

#[test]
#[should_panic(expected = "a ring must hold its metadata and one packet")]
fn ring_too_small_for_a_packet_is_refused_at_once() {
    Ring::<_, 256>::new([0; 1024], Some(METADATA));
}

#[test]
fn ring_that_outlives_a_reset_holds_only_the_new_boots_packets() {
    let boot = |ring, events| {
        let mut stream = Stream::new(Clock(0), ring, [0; 256]);
        (0..events).for_each(|n| stream.trace(main::tick(n)));
        assert!(stream.finish());
        std::mem::replace(stream.backend_mut(), Ring::<_, 256>::new([0; 4096], None))
    };
    let new = || Ring::new([0xff; 4096], Some(METADATA));
    assert_eq!(
        boot(boot(new(), 500), 30).memory(),
        boot(new(), 30).memory()
    );
}
