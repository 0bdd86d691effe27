//! One link: its raw recording, and the devices that send over it.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use crate::amount::{Moment, SECOND};
use crate::input::Input;
use crate::options::DeviceOptions;
use crate::raw::Raw;
use crate::store::{Disk, StoreError};

/// At most so much is kept of a link that has given no packet.
const UNREAD_BYTES: u64 = 1 << 30;

/// The most senders that one port has pipelines for.
const SENDERS: usize = 32;

/// Past that, one that has been silent for so long makes way for another port of its address.
const GONE_NS: i64 = 2 * SECOND;

struct Sender {
    address: SocketAddr,
    pipeline: usize,
    heard: Moment,
}

/// Which pipeline a datagram is for.
pub enum Route {
    To(usize),
    /// That one, whose sender it replaces.
    Takeover(usize),
    /// None yet. It is from the link's sender of this number, counted from 1.
    New(usize),
    /// There are too many.
    Nowhere,
}

pub struct Inlet {
    raw: Option<Raw>,
    /// Its inputs until a packet has come, in case none can be read with this metadata.
    unread: Option<(Raw, u64)>,
    senders: Vec<Sender>,
}

impl Inlet {
    /// `dir` is its first device's folder.
    pub fn create(
        options: &DeviceOptions,
        dir: &Path,
        keep_bytes: Option<u64>,
    ) -> Result<Self, StoreError> {
        let raw = options
            .raw
            .as_deref()
            .map(|path| Raw::create(path, options.is_timed));
        let unread =
            (options.is_live && raw.is_none()).then(|| Raw::create(&dir.join(".unread"), true));
        let room_bytes = keep_bytes.map_or(UNREAD_BYTES, |it| UNREAD_BYTES.min(it / 4));
        Ok(Self {
            raw: raw.transpose()?,
            unread: unread.transpose()?.map(|raw| (raw, room_bytes)),
            senders: Vec::new(),
        })
    }

    pub fn record(&mut self, input: &Input<&[u8]>, time: Moment, disk: &mut Disk) {
        let unread = self
            .unread
            .as_mut()
            .filter(|(raw, room)| raw.bytes() < *room);
        let is_wanted = |(raw, _): &&mut (Raw, u64)| raw.bytes() > 0 || input.bytes().is_some();
        let files = self
            .raw
            .iter_mut()
            .chain(unread.filter(is_wanted).map(|(raw, _)| raw));
        files.for_each(|raw| raw.write(input, time, disk));
    }

    pub fn flush(&mut self, disk: &mut Disk) {
        let files = self
            .raw
            .iter_mut()
            .chain(self.unread.as_mut().map(|(raw, _)| raw));
        files.for_each(|raw| raw.flush(disk));
    }

    /// Its bytes can be read, or never will be.
    #[inline]
    pub fn forget_unread(&mut self, disk: &mut Disk) -> Result<(), StoreError> {
        if let Some((raw, _)) = self.unread.take() {
            disk.wait()?;
            raw.remove();
        }
        Ok(())
    }

    /// Moves them to the first of these names that is free, and gives that.
    pub fn keep_unread(&mut self, mut names: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
        let (raw, _) = self.unread.take()?;
        names.find(|name| raw.rename(name).is_ok())
    }

    /// Removes a raw recording that has no bytes. Nothing may be on its way to the disk.
    pub fn remove_if_empty(&mut self) {
        self.raw
            .take_if(|raw| raw.bytes() == 0)
            .into_iter()
            .for_each(Raw::remove);
    }

    /// The first sender gets the link's `own` pipeline. Any other sender gets one of its own, or one
    /// that `is_idle`: whose sender has sent nothing like a trace.
    pub fn route(
        &mut self,
        own: usize,
        address: SocketAddr,
        now: Moment,
        is_idle: impl Fn(usize) -> bool,
    ) -> Route {
        if self.senders.is_empty() {
            self.add(address, own, now);
        }
        if let Some(known) = self.senders.iter_mut().find(|it| it.address == address) {
            known.heard = now;
            return Route::To(known.pipeline);
        }
        let (count, is_full) = (self.senders.len(), self.senders.len() == SENDERS);
        let is_gone = |it: &Sender| it.address.ip() == address.ip() && now - it.heard >= GONE_NS;
        let senders = self.senders.iter_mut();
        let spare = senders.filter(|it| is_idle(it.pipeline) || is_full && is_gone(it));
        match spare.min_by_key(|it| (!is_idle(it.pipeline), it.heard)) {
            Some(former) => {
                (former.address, former.heard) = (address, now);
                Route::Takeover(former.pipeline)
            }
            None if is_full => Route::Nowhere,
            None => Route::New(count + 1),
        }
    }

    pub fn add(&mut self, address: SocketAddr, pipeline: usize, heard: Moment) {
        self.senders.push(Sender {
            address,
            pipeline,
            heard,
        });
    }
}
