//! Records and tables of them, taken apart into plain fields.
//!
//! Each value inside is a field whose name is its place, as in `lines[4].amount`. A row's number there is a key, which
//! stays when other rows are removed. A table's own inputs hold the next free key, and then the key of each row.

use std::collections::{BTreeMap, BTreeSet};

use tokenway::{Field, FieldType, Value, Values};

use super::reader::{Reader, item_of};
use super::typed::is_blank;

/// A table that needs more rows than this begins with this many.
const MOST_EMPTY_ROWS: u64 = 10;

/// For each table that was sent, the keys of the rows that the engine was given.
pub(super) type SentRows = BTreeMap<String, Vec<String>>;

/// A record, or a table of them.
pub(super) fn has_records(field: &Field) -> bool {
    item_of(field).kind == FieldType::Record
}

/// A field of a record, under the name of its inputs. The record's default comes before its own.
pub(super) fn member(record: &Field, inner: &Field) -> Field {
    let mut member = inner.clone();
    member.name = format!("{}.{}", record.name, inner.name);
    member.secret |= record.secret;
    if let Some(default) = record.default.as_ref().and_then(|default| default.get(&inner.name)) {
        member.default = if default.is_null() { None } else { Some(default.clone()) };
    }
    member
}

/// The record in one row of a table.
pub(super) fn row(table: &Field, key: &str) -> Field {
    let mut row = item_of(table).clone();
    row.name = format!("{}[{key}]", table.name);
    row.secret |= table.secret;
    if let Some(default) = key.parse().ok().and_then(|place: usize| default_rows(table).get(place)) {
        row.default = Some(default.clone());
    }
    row
}

fn default_rows(table: &Field) -> &[Value] {
    table.default.as_ref().and_then(Value::as_list).unwrap_or_default()
}

/// Where the engine has a row, unless it was left out for being empty.
pub(super) fn place_of_row(sent: &SentRows, table: &Field, key: &str) -> Option<usize> {
    match sent.get(&table.name) {
        Some(keys) => keys.iter().position(|found| found == key),
        None => key.parse().ok(),
    }
}

impl Reader {
    /// The keys of a table's rows, and the next free one.
    pub fn rows(&self, table: &Field) -> (Vec<String>, usize) {
        let Some([next, sent @ ..]) = self.typed.get(&table.name) else {
            let fewest = if table.required { table.min_length.unwrap_or(1).clamp(1, MOST_EMPTY_ROWS) } else { 0 };
            let count = default_rows(table).len().max(fewest as usize);
            return ((0..count).map(|key| key.to_string()).collect(), count);
        };
        let mut next = next.parse::<u32>().unwrap_or_default() as usize;
        let (mut keys, mut seen) = (Vec::new(), BTreeSet::new());
        for key in sent {
            // A row that has just been added has no key yet.
            let key = key.parse().unwrap_or_else(|_| {
                next += 1;
                next - 1
            });
            if seen.insert(key) {
                keys.push(key.to_string());
            }
        }
        (keys, next)
    }

    /// `None` if nothing in it was sent.
    pub(super) fn records_value(&self, field: &Field, sent: &mut SentRows) -> Option<Value> {
        if !self.typed.has_inside(&field.name) {
            return None;
        }
        if field.kind == FieldType::Record {
            return Some(if !field.required && self.is_empty(field, None) {
                Value::Null
            } else {
                self.record(field, sent)
            });
        }
        let (mut keys, _) = self.rows(field);
        keys.retain(|key| !self.is_empty(&row(field, key), item_of(field).default.as_ref()));
        let items: Vec<Value> = keys.iter().map(|key| self.record(&row(field, key), sent)).collect();
        sent.insert(field.name.clone(), keys);
        Some(if items.is_empty() { Value::Null } else { items.into() })
    }

    fn record(&self, record: &Field, sent: &mut SentRows) -> Value {
        let mut entries = Values::new();
        for inner in &record.fields {
            let offered = || record.default.as_ref()?.get(&inner.name).cloned();
            entries
                .extend(self.value(&member(record, inner), sent).or_else(offered).map(|it| (inner.name.clone(), it)));
        }
        entries.into()
    }

    /// Whether a record is not meant: it is blank, or it holds only what a new one does, and that is not enough.
    fn is_empty(&self, record: &Field, usual: Option<&Value>) -> bool {
        let (mut is_all_blank, mut lacks_something) = (true, false);
        for inner in &record.fields {
            let member = member(record, inner);
            let is_blank = self.is_left_blank(&member);
            is_all_blank &= is_blank;
            lacks_something |= is_blank && inner.required && !inner.conditional;
            let mut fresh = member.clone();
            fresh.default = usual.and_then(|usual| usual.get(&inner.name)).or(inner.default.as_ref()).cloned();
            if !is_blank && (has_records(inner) || self.texts(&member) != self.default_texts(&fresh)) {
                return false;
            }
        }
        is_all_blank || lacks_something
    }

    fn is_left_blank(&self, field: &Field) -> bool {
        match field.kind {
            FieldType::Record => self.is_empty(field, None),
            _ if has_records(field) => self.rows(field).0.iter().all(|key| self.is_empty(&row(field, key), None)),
            _ => self.texts(field).iter().all(|text| is_blank(text)),
        }
    }

    /// The plain field inside this one whose inputs have the name, and the path at which the engine has its value.
    pub(super) fn find_inside(
        &self,
        field: &Field,
        path: String,
        name: &str,
        sent: &SentRows,
    ) -> Option<(Field, String)> {
        let rest = name.strip_prefix(&field.name)?;
        if !has_records(field) {
            return if rest.is_empty() { Some((field.clone(), path)) } else { None };
        }
        if field.kind == FieldType::Record {
            let inside =
                |inner: &Field| self.find_inside(&member(field, inner), format!("{path}.{}", inner.name), name, sent);
            return field.fields.iter().find_map(inside);
        }
        let (key, _) = rest.strip_prefix('[')?.split_once(']')?;
        self.find_inside(&row(field, key), format!("{path}[{}]", place_of_row(sent, field, key)?), name, sent)
    }
}
