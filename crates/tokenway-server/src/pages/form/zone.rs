//! Dates with times in the browser's zone.

use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use tokenway::{FieldType, Value, read_as};

use super::typed::{Typed, ZONE};

pub(super) struct Zone(TimeZone);

/// A time that the clocks show twice, because they are put back.
pub(super) struct Doubled {
    /// The name of the input that says which is meant.
    pub input: String,
    pub offsets: [Offset; 2],
}

impl Zone {
    /// The zone that the script has named, or else UTC. The form says which it is.
    pub fn of(typed: &Typed) -> Self {
        Self(typed.first(ZONE).and_then(|name| TimeZone::get(name).ok()).unwrap_or(TimeZone::UTC))
    }

    pub fn name(&self) -> &str {
        self.0.iana_name().unwrap_or("UTC")
    }

    /// As an input holds it. Browsers throw away a time that has a zone, or too fine a fraction of a second.
    pub fn show(&self, value: &Value) -> String {
        let Some(moment) = moment(value) else { return value.to_string() };
        let local = self.0.to_datetime(moment);
        local.strftime(if local.second() == 0 { "%Y-%m-%dT%H:%M" } else { "%Y-%m-%dT%H:%M:%S" }).to_string()
    }

    /// A refusal continues the field's label.
    pub fn read(&self, text: &str, typed: &Typed) -> Result<Value, String> {
        // The engine reads, or refuses, all other text.
        let Some(local) = local_time(text) else { return Ok(text.into()) };
        let offset = match self.0.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset } => offset,
            AmbiguousOffset::Gap { .. } => {
                return Err(format!("is a time that the clocks skip in {}, when they are put forward", self.name()));
            }
            AmbiguousOffset::Fold { before, after } => {
                let chosen = typed.first(&offset_input(local));
                let offset = [before, after].into_iter().find(|offset| chosen == Some(&offset.to_string()));
                offset.ok_or_else(|| {
                    format!("is a time that the clocks show twice in {}. Choose which you mean", self.name())
                })?
            }
        };
        let moment = offset.to_timestamp(local).map_err(|_| "is too far in the future".to_owned())?;
        Ok(moment.to_string().into())
    }

    pub fn doubled(&self, text: &str) -> Option<Doubled> {
        let local = local_time(text)?;
        let AmbiguousOffset::Fold { before, after } = self.0.to_ambiguous_timestamp(local).offset() else {
            return None;
        };
        Some(Doubled { input: offset_input(local), offsets: [before, after] })
    }
}

fn offset_input(local: DateTime) -> String {
    format!("form-offset:{local}")
}

fn moment(value: &Value) -> Option<jiff::Timestamp> {
    read_as(FieldType::Datetime, value).ok()?.as_str()?.parse().ok()
}

/// `None` if the text is no time, or names its own zone.
fn local_time(text: &str) -> Option<DateTime> {
    let clock = text.split_once(':').map_or("", |(_, rest)| rest).to_ascii_uppercase();
    if ["+", "-", "Z", "UTC", "GMT"].iter().any(|zone| clock.contains(zone)) {
        return None;
    }
    // The engine takes a time without a zone for UTC.
    Some(TimeZone::UTC.to_datetime(moment(&text.into())?))
}
