//! A field's limits, in words.

use tokenway::{Field, FieldType};

use super::reader::Reader;
use crate::pages::parts::sentence;

pub(super) fn hint(field: &Field, reader: &Reader) -> String {
    let own = limits(field, reader);
    let each = field.of.iter().flat_map(|item| limits(item, reader)).map(|limit| format!("each: {limit}"));
    own.into_iter().chain(each).map(|limit| sentence(&limit)).collect::<Vec<_>>().join(" ")
}

fn limits(field: &Field, reader: &Reader) -> Vec<String> {
    let is_time = matches!(field.kind, FieldType::Date | FieldType::Datetime);
    let [min, max] = [&field.min, &field.max].map(|limit| limit.as_ref().map(|limit| reader.limit(field, limit)));
    let range = match (min, max) {
        (Some(min), Some(max)) => Some(format!("from {min} to {max}")),
        (Some(min), None) => Some(if is_time { format!("{min} or later") } else { format!("at least {min}") }),
        (None, Some(max)) => Some(if is_time { format!("{max} or earlier") } else { format!("at most {max}") }),
        (None, None) => None,
    };
    let unit = if field.kind == FieldType::List { "item" } else { "character" };
    let count = |number: u64| format!("{number} {unit}{}", if number == 1 { "" } else { "s" });
    let length = match (field.min_length, field.max_length) {
        (Some(min), Some(max)) if min == max => Some(format!("exactly {}", count(max))),
        (Some(min), Some(max)) => Some(format!("{min} to {}", count(max))),
        (Some(min), None) => Some(format!("at least {}", count(min))),
        (None, Some(max)) => Some(format!("at most {}", count(max))),
        (None, None) => None,
    };
    // An author's own help says it better than a regular expression.
    let pattern = field.pattern.as_ref().filter(|_| field.help.is_none()).map(|text| format!("must match {text}"));
    let unique = field.unique.then(|| "no repeats".to_owned());
    let accept = (!field.accept.is_empty()).then(|| format!("takes {}", field.accept.join(", ")));
    [range, length, pattern, unique, accept].into_iter().flatten().collect()
}
