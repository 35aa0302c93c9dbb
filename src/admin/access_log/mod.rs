//! The access log. Workers format lines into buffers of their own, and one thread writes those out.

mod line;
mod sink;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use parking_lot::Mutex;

use self::sink::Sink;
use crate::config::LogTarget;
use crate::moment::Moment;
use crate::record::Record;

const WRITE_EVERY: Duration = Duration::from_millis(100);
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);
/// A worker drops its lines while this much is unwritten.
const MAX_PENDING: usize = 4 << 20;
/// The memory that the writer keeps after a burst.
const KEPT_CAPACITY: usize = 512 << 10;

type Lines = Arc<Mutex<Batch>>;
/// Asks the writer to write now, and to say when it has.
type Flush = Sender<()>;

#[derive(Default)]
pub struct AccessLog {
    shared: Arc<Shared>,
    /// The thread ends when its sender is dropped.
    writer: Mutex<Option<(LogTarget, Sender<Flush>)>>,
}

#[derive(Default)]
struct Shared {
    is_on: AtomicBool,
    buffers: Mutex<Vec<Lines>>,
    dropped: AtomicU64,
    /// Lines have been dropped since the last write that succeeded.
    is_losing: AtomicBool,
}

#[derive(Default)]
struct Batch {
    text: Vec<u8>,
    /// When each line's request ended, and where the line is.
    lines: Vec<(Moment, Range<usize>)>,
}

/// One worker's unwritten lines.
pub struct Buffer {
    lines: Lines,
    shared: Arc<Shared>,
}

impl AccessLog {
    pub fn buffer(&self) -> Buffer {
        let lines = Lines::default();
        self.shared.buffers.lock().push(lines.clone());
        Buffer { lines, shared: self.shared.clone() }
    }

    /// A new target gets a new thread, as the old one may be stuck. A writer follows a rotation by itself.
    pub fn set(&self, target: &LogTarget) -> anyhow::Result<()> {
        let mut writer = self.writer.lock();
        match Sink::open(target)? {
            Some(_) if writer.as_ref().is_some_and(|(current, _)| current == target) => {}
            Some(sink) => {
                let ((sender, flushes), shared) = (mpsc::channel(), self.shared.clone());
                std::thread::Builder::new().name("access-log".into()).spawn(move || shared.write(sink, &flushes))?;
                *writer = Some((target.clone(), sender));
            }
            None => {
                if let Some((_, last)) = writer.take() {
                    last.send(mpsc::channel().0).ok();
                }
                self.shared.is_losing.store(false, Relaxed);
            }
        }
        self.shared.is_on.store(writer.is_some(), Relaxed);
        Ok(())
    }

    pub fn flush(&self) {
        let (flush, done) = mpsc::channel();
        if self.writer.lock().as_ref().is_some_and(|(_, writer)| writer.send(flush).is_ok()) {
            done.recv_timeout(FLUSH_PATIENCE).ok();
        }
    }

    pub fn dropped(&self) -> u64 {
        self.shared.dropped.load(Relaxed)
    }

    pub fn is_losing_lines(&self) -> bool {
        self.shared.is_losing.load(Relaxed)
    }
}

impl Shared {
    fn write(&self, mut sink: Sink, flushes: &Receiver<Flush>) {
        let mut taken = Vec::new();
        loop {
            let flush = match flushes.recv_timeout(WRITE_EVERY) {
                Err(RecvTimeoutError::Disconnected) => return,
                flush => flush.ok(),
            };
            self.take_lines(&mut taken);
            if !taken.is_empty() {
                self.note_lost(sink.write(&taken));
                taken.clear();
                taken.shrink_to(KEPT_CAPACITY);
            }
            if let Some(done) = flush {
                done.send(()).ok();
            }
        }
    }

    /// Merges the workers' lines, in the order in which their requests ended.
    fn take_lines(&self, text: &mut Vec<u8>) {
        let batches: Vec<Batch> = self.buffers.lock().iter().map(|lines| std::mem::take(&mut *lines.lock())).collect();
        let lines =
            batches.iter().flat_map(|it| it.lines.iter().map(|(ended, place)| (ended, &it.text[place.clone()])));
        let mut lines: Vec<_> = lines.collect();
        lines.sort_by_key(|(ended, _)| *ended);
        lines.into_iter().for_each(|(_, line)| text.extend_from_slice(line));
    }

    fn note_lost(&self, lines: usize) {
        self.dropped.fetch_add(lines as u64, Relaxed);
        self.is_losing.store(lines > 0, Relaxed);
    }
}

impl Buffer {
    pub fn append(&self, record: &Record) {
        if !self.shared.is_on.load(Relaxed) {
            return;
        }
        let Batch { text, lines } = &mut *self.lines.lock();
        let start = text.len();
        if start >= MAX_PENDING {
            return self.shared.note_lost(1);
        }
        line::write(record, text);
        lines.push((record.ended, start..text.len()));
    }
}
