//! The file or pipe that the access log goes to.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::Context;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use crate::config::LogTarget;

/// A pipe never mixes a write of up to this size with another writer's.
const PIPE_BUF: usize = 4096;

pub struct Sink {
    file: File,
    /// `None` for standard output.
    path: Option<PathBuf>,
    /// A write ended in the middle of a line.
    is_torn: bool,
    warnings: DefaultDirectRateLimiter,
}

impl Sink {
    pub fn open(target: &LogTarget) -> anyhow::Result<Option<Self>> {
        let (file, path) = match target {
            LogTarget::Off => return Ok(None),
            // A descriptor of its own, so that a stalled write holds no lock that the rest of the process needs.
            LogTarget::Stdout => (io::stdout().as_fd().try_clone_to_owned()?.into(), None),
            LogTarget::File(path) => {
                let file = append_to(path).with_context(|| format!("cannot open the access log {}", path.display()))?;
                (file, Some(path.clone()))
            }
        };
        Ok(Some(Self { file, path, is_torn: false, warnings: RateLimiter::direct(Quota::per_minute(NonZeroU32::MIN)) }))
    }

    /// Returns how many of the lines were lost.
    pub fn write(&mut self, mut lines: &[u8]) -> usize {
        if let Err(error) = self.follow_rotation() {
            self.warn("cannot be opened again, so it goes on in the old file", &error);
        }
        if let Err(error) = self.write_some(&mut lines) {
            self.warn("is losing lines", &error);
        }
        memchr::memchr_iter(b'\n', lines).count()
    }

    fn follow_rotation(&mut self) -> io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let identity = |file: Metadata| (file.dev(), file.ino());
        if fs::metadata(path).ok().map(identity) != Some(identity(self.file.metadata()?)) {
            (self.file, self.is_torn) = (append_to(path)?, false);
        }
        Ok(())
    }

    /// Leaves in `lines` what has not been written.
    fn write_some(&mut self, lines: &mut &[u8]) -> io::Result<()> {
        if self.is_torn {
            self.file.write_all(b"\n")?;
            self.is_torn = false;
        }
        let most = if self.file.metadata()?.is_file() { usize::MAX } else { PIPE_BUF };
        while !lines.is_empty() {
            let whole_lines = memchr::memrchr(b'\n', &lines[..most.min(lines.len())]).or(memchr::memchr(b'\n', lines));
            match self.file.write(&lines[..whole_lines.map_or(lines.len(), |end| end + 1)]) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => (self.is_torn, *lines) = (lines[written - 1] != b'\n', &lines[written..]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn warn(&self, trouble: &str, error: &io::Error) {
        if self.warnings.check().is_ok() {
            let name = self.path.as_deref().unwrap_or(Path::new("on standard output"));
            tracing::warn!("the access log {} {trouble}: {error}", name.display());
        }
    }
}

/// Appending also survives a truncation. Other users cannot read a new file, as it holds visitors' addresses.
fn append_to(path: &Path) -> io::Result<File> {
    // Opening a named pipe only to write would wait for a reader.
    let is_pipe = fs::metadata(path).is_ok_and(|file| file.file_type().is_fifo());
    File::options().append(true).create(true).read(is_pipe).mode(0o640).open(path)
}
