//! The ways in which logs write a time.

use jiff::Timestamp;

use crate::moment::Moment;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub moment: Moment,
    /// It has no fraction of a second.
    pub coarse: bool,
}

/// Remembers the last time read, which a busy log repeats.
#[derive(Default)]
pub struct Times {
    text: Vec<u8>,
    stamp: Option<Stamp>,
}

impl Times {
    /// `02/Jan/2027:10:00:00 +0000`, or RFC 3339.
    pub fn read(&mut self, text: &[u8]) -> Option<Stamp> {
        if text != self.text {
            text.clone_into(&mut self.text);
            self.stamp = match Timestamp::strptime("%d/%b/%Y:%H:%M:%S%.f %z", text) {
                Ok(time) => stamp(time, text),
                Err(_) => rfc_3339(str::from_utf8(text).unwrap_or_default()),
            };
        }
        self.stamp
    }
}

pub fn rfc_3339(text: &str) -> Option<Stamp> {
    stamp(text.parse().ok()?, text.as_bytes())
}

/// A number since 1970, whose size shows whether it counts seconds, milliseconds, microseconds or nanoseconds.
pub fn since_epoch(number: f64) -> Option<Stamp> {
    let unit = [1.0, 1e3, 1e6, 1e9].into_iter().find(|unit| (0.0..1e10).contains(&(number / unit)))?;
    let micros = (number * (1e6 / unit)).round() as u64;
    Some(Stamp { moment: Moment::from_nanos(micros * 1000), coarse: unit == 1.0 && number.fract() == 0.0 })
}

fn stamp(time: Timestamp, text: &[u8]) -> Option<Stamp> {
    let moment = Moment::from_nanos(time.as_nanosecond().try_into().ok()?);
    Some(Stamp { moment, coarse: !text.contains(&b'.') })
}
