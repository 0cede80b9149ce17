//! Bounds the size of a list, whose items may each be nearly as large as an instance.

use tokenway_core::{Error, ErrorCode, form_size, shown_size};
use tokenway_script::{Value, Values, byte_size};

use super::Engine;
use crate::errors::Result;
use crate::view::{Event, Incident, Instance, Job, Task};

/// What an item may show without counting, so that any number of ordinary ones can be listed.
const ORDINARY_BYTES: usize = 2048;
/// What a value and a map take in memory beside their text.
const VALUE_BYTES: usize = 32;
const MAP_BYTES: usize = 128;

pub(super) struct ListBudget {
    items: &'static str,
    limit: usize,
    used: usize,
}

impl Engine {
    /// `items` says in the refusal what is listed.
    pub(super) fn list_budget(&self, items: &'static str) -> ListBudget {
        ListBudget { items, limit: self.runtime.settings.limits.instance_bytes, used: 0 }
    }
}

impl ListBudget {
    /// Refuses an item once the list is full. The one that fills it is let in, so that any item can be listed.
    pub fn admit<T: Listed>(&mut self, item: T) -> Result<T> {
        if self.is_spent() {
            let (items, limit) = (self.items, byte_size(self.limit));
            let message =
                format!("the list of {items} would be larger than {limit}, which is the limit; ask for fewer");
            return Err(Error::new(ErrorCode::Limit, message));
        }
        self.count(&item);
        Ok(item)
    }

    pub fn count(&mut self, item: &impl Listed) {
        self.used += item.size().saturating_sub(ORDINARY_BYTES);
    }

    pub fn is_spent(&self) -> bool {
        self.used > self.limit
    }
}

pub(super) trait Listed {
    /// About how many bytes its parts of no fixed length take.
    fn size(&self) -> usize;
}

impl Listed for Task {
    fn size(&self) -> usize {
        let texts = [&self.description, &self.instance_title, &self.instance_key].into_iter().flatten();
        text_size(&self.name)
            + text_size(&self.process_name)
            + texts.map(|text| text_size(text)).sum::<usize>()
            + form_size(&self.form)
    }
}

impl Listed for Instance {
    fn size(&self) -> usize {
        let cells = self.summary.rows.iter().flatten().chain(&self.summary.columns).chain(&self.title);
        let cells: usize = cells.map(|cell| VALUE_BYTES + text_size(cell)).sum();
        let incidents: usize = self.incidents.iter().map(|incident| size_of::<Incident>() + incident.size()).sum();
        let texts = text_size(&self.summary.text) + self.key.as_deref().map_or(0, text_size);
        let shown: usize = self.summary.show.iter().map(shown_size).sum();
        values_size(&self.variables) + shown + cells + incidents + texts
    }
}

impl Listed for Incident {
    fn size(&self) -> usize {
        text_size(&self.message)
    }
}

impl Listed for Event {
    fn size(&self) -> usize {
        let texts = [
            &self.message,
            &self.reason,
            &self.note,
            &self.name,
            &self.user,
            &self.on_behalf_of,
            &self.assignee,
            &self.delegate,
        ]
        .into_iter()
        .flatten();
        values_size(&self.values) + texts.map(|text| text_size(text)).sum::<usize>()
    }
}

impl Listed for Job {
    fn size(&self) -> usize {
        values_size(&self.values) + text_size(&self.job)
    }
}

fn values_size(values: &Values) -> usize {
    values.iter().map(|(name, value)| name.len() + value_size(value)).sum()
}

fn value_size(value: &Value) -> usize {
    match value {
        Value::Text(text) => VALUE_BYTES + text_size(text),
        Value::List(items) => VALUE_BYTES + items.iter().map(value_size).sum::<usize>(),
        Value::Map(entries) => {
            MAP_BYTES + entries.iter().map(|(key, item)| key.len() + value_size(item)).sum::<usize>()
        }
        _ => VALUE_BYTES,
    }
}

/// In JSON a control character takes up to six bytes.
fn text_size(text: &str) -> usize {
    text.len() + 5 * text.bytes().filter(|&byte| byte < b' ').count()
}
