//! Sorts any number of records in bounded memory, by merging sorted runs from one temporary file.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

/// All runs are read at once, and share this much memory for as long as each gets its least.
const MERGE_BUFFERS: usize = 4 << 20;
const LEAST_BUFFER: usize = 4096;

/// Records come out by key and then by their bytes, so the order in which they went in leaves no trace.
pub struct Sorter {
    memory: usize,
    bytes: Vec<u8>,
    index: Vec<Slot>,
    /// It has no name, so it is gone however the process ends.
    file: Option<File>,
    runs: Vec<Range<u64>>,
}

struct Slot {
    key: u64,
    start: u32,
    length: u32,
}

impl Slot {
    fn of<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[self.start as usize..][..self.length as usize]
    }
}

impl Sorter {
    pub fn new(memory: usize) -> Self {
        // Pages cost nothing until they are written to, while growing would leave old copies behind.
        let (bytes, index) = (Vec::with_capacity(memory), Vec::with_capacity(memory / size_of::<Slot>()));
        Self { memory, bytes, index, file: None, runs: Vec::new() }
    }

    /// `write` appends the record's bytes.
    pub fn push(&mut self, key: u64, write: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        let start = self.bytes.len();
        write(&mut self.bytes);
        self.index.push(Slot { key, start: start as u32, length: (self.bytes.len() - start) as u32 });
        if self.bytes.len() + size_of_val(&self.index[..]) >= self.memory { self.spill() } else { Ok(()) }
    }

    fn sort(&mut self) {
        let bytes = &self.bytes;
        self.index.sort_unstable_by(|a, b| a.key.cmp(&b.key).then_with(|| a.of(bytes).cmp(b.of(bytes))));
    }

    fn spill(&mut self) -> io::Result<()> {
        self.sort();
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        let mut out = BufWriter::with_capacity(1 << 16, &*self.file.insert(file));
        let start = self.runs.last().map_or(0, |run| run.end);
        self.runs.push(start..start + (self.bytes.len() + 12 * self.index.len()) as u64);
        for slot in self.index.drain(..) {
            out.write_all(&slot.key.to_le_bytes())?;
            out.write_all(&slot.length.to_le_bytes())?;
            out.write_all(slot.of(&self.bytes))?;
        }
        self.bytes.clear();
        out.flush()
    }

    pub fn drain(mut self, mut visit: impl FnMut(u64, &[u8]) -> io::Result<()>) -> io::Result<()> {
        if self.file.is_some() {
            self.spill()?;
        }
        let Some(file) = self.file.take() else {
            self.sort();
            return self.index.iter().try_for_each(|slot| visit(slot.key, slot.of(&self.bytes)));
        };
        drop((self.bytes, self.index));
        let buffer = (MERGE_BUFFERS / self.runs.len()).max(LEAST_BUFFER);
        let open = |range| BufReader::with_capacity(buffer, Run { file: &file, range });
        let mut runs: Vec<_> = self.runs.into_iter().map(open).collect();
        let mut heads = BinaryHeap::new();
        for (number, run) in runs.iter_mut().enumerate() {
            let mut record = Vec::new();
            heads.extend(next(run, &mut record)?.map(|key| Reverse((key, record, number))));
        }
        while let Some(mut head) = heads.peek_mut() {
            let Reverse((key, record, number)) = &mut *head;
            visit(*key, record)?;
            match next(&mut runs[*number], record)? {
                Some(next) => *key = next,
                None => drop(PeekMut::pop(head)),
            }
        }
        Ok(())
    }
}

/// The unread part of one run.
struct Run<'a> {
    file: &'a File,
    range: Range<u64>,
}

impl Read for Run<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.range.end - self.range.start).min(buffer.len() as u64) as usize;
        let read = self.file.read_at(&mut buffer[..wanted], self.range.start)?;
        self.range.start += read as u64;
        Ok(read)
    }
}

fn next(run: &mut BufReader<Run>, record: &mut Vec<u8>) -> io::Result<Option<u64>> {
    if run.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let (mut key, mut length) = ([0; 8], [0; 4]);
    run.read_exact(&mut key)?;
    run.read_exact(&mut length)?;
    record.resize(u32::from_le_bytes(length) as usize, 0);
    run.read_exact(record)?;
    Ok(Some(u64::from_le_bytes(key)))
}

/// Takes apart a record that was written field by field.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    pub fn number(&mut self) -> Option<u64> {
        self.array().map(u64::from_be_bytes)
    }

    pub fn text(&mut self) -> Option<&'a [u8]> {
        let length = u32::from_be_bytes(self.array()?);
        self.0.split_off(..length as usize)
    }
}

pub fn write_text(text: &[u8], record: &mut Vec<u8>) {
    record.extend((text.len() as u32).to_be_bytes());
    record.extend_from_slice(text);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_come_out_sorted_however_little_memory_there_is() {
        let mut random = fastrand::Rng::with_seed(1);
        let record = |_| (random.u64(..50), (0..random.usize(..9)).map(|_| random.u8(..3)).collect::<Vec<_>>());
        let mut records: Vec<_> = (0..2000).map(record).collect();
        let sorted = [1, 700, 1 << 20].map(|memory| {
            let (mut sorter, mut out) = (Sorter::new(memory), Vec::new());
            records.iter().for_each(|(key, bytes)| sorter.push(*key, |record| record.extend(bytes)).unwrap());
            assert_eq!(sorter.file.is_some(), memory < 1 << 20);
            let keep = |key, bytes: &[u8]| {
                out.push((key, bytes.to_vec()));
                Ok(())
            };
            sorter.drain(keep).unwrap();
            out
        });
        records.sort();
        assert!(sorted.iter().all(|out| *out == records));
    }
}
