//! From a stream of bytes to lines.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use anyhow::{Context, bail};
use flate2::bufread::MultiGzDecoder;
use memchr::memchr2;

use super::log::{FORMATS, Parser};
use super::summary::Unreadable;
use super::{NO_ROOM, Replay};

/// A longer line is unreadable.
const LONGEST_LINE: usize = 1 << 20;
const LONGEST_QUOTE: usize = 300;
const BUFFER: usize = 1 << 17;
/// No line starts with this, the first byte of gzip's mark.
const GZIP: u8 = 0x1f;

impl Replay<'_> {
    /// Reads one log, plain or gzipped. `name` is for messages.
    pub fn read(&mut self, name: &str, log: impl Read) -> anyhow::Result<()> {
        let mut log = BufReader::with_capacity(BUFFER, log);
        match log.fill_buf().with_context(|| format!("cannot read {name}"))? {
            [GZIP, ..] => self.read_lines(name, &mut BufReader::with_capacity(BUFFER, MultiGzDecoder::new(log))),
            _ => self.read_lines(name, &mut log),
        }
    }

    fn read_lines(&mut self, name: &str, log: &mut dyn BufRead) -> anyhow::Result<()> {
        let (mut parser, mut buffer) = (Parser::default(), Vec::new());
        let (mut has_entries, mut is_damaged, mut first_unreadable) = (false, false, None);
        for number in 1.. {
            match next_line(log, &mut buffer) {
                Ok(true) => {}
                Ok(false) => break,
                // The decoder's own errors. The lines before them are good.
                Err(error) if matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::InvalidInput) => {
                    is_damaged = true;
                }
                Err(error) => return Err(error).context(format!("cannot read {name} past line {}", number - 1)),
            }
            let line = buffer.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&buffer).trim_ascii();
            if let Some(entry) = Some(line).filter(|_| buffer.len() <= LONGEST_LINE).and_then(|it| parser.parse(it)) {
                has_entries = true;
                self.see(&entry).context(NO_ROOM)?;
            } else if !line.is_empty() {
                self.ledger.summary.unreadable += 1;
                first_unreadable.get_or_insert_with(|| {
                    let text = String::from_utf8_lossy(&line[..line.len().min(LONGEST_QUOTE)]).into_owned();
                    Unreadable { file: name.into(), line: number, text }
                });
            }
            if is_damaged {
                self.ledger.summary.damaged.push(name.into());
                break;
            }
        }
        if let Some(first) = first_unreadable {
            if !has_entries && !is_damaged {
                bail!("no line of {name} can be read. A replay reads {FORMATS}. The first line is:\n{}", first.quote());
            }
            self.ledger.summary.first_unreadable.get_or_insert(first);
        }
        Ok(())
    }
}

/// Keeps only enough of a long line to show that it is too long. False at the end.
fn next_line(log: &mut dyn BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    loop {
        let bytes = log.fill_buf()?;
        if bytes.is_empty() {
            return Ok(!line.is_empty());
        }
        let end = memchr2(b'\n', b'\r', bytes);
        let may_be_crlf = end.is_some_and(|end| bytes[end] == b'\r');
        let length = end.unwrap_or(bytes.len());
        // Rotating with `copytruncate` can leave a hole before the first line.
        let hole = if line.is_empty() { bytes.iter().take_while(|&&byte| byte == 0).count() } else { 0 };
        if line.len() <= LONGEST_LINE {
            line.extend_from_slice(&bytes[hole..length]);
        }
        log.consume(length + usize::from(end.is_some()));
        if may_be_crlf && log.fill_buf()?.starts_with(b"\n") {
            log.consume(1);
        }
        if end.is_some() {
            return Ok(true);
        }
    }
}
