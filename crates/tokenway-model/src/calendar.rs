//! The `calendar` of a directory file.

use tokenway_script::{Calendar, TimeError};

use crate::keys::CALENDAR;
use crate::report::Report;
use crate::shape::one_or_many;
use crate::yaml::Node;

type Setter = fn(Calendar, &str) -> Result<Calendar, TimeError>;

pub(crate) fn read_calendar(report: &mut Report, node: &Node) -> Calendar {
    let keys = report.keys(node, &CALENDAR, node.span);
    let mut calendar = Calendar::new();
    for (key, set) in [("zone", Calendar::zone as Setter), ("hours", Calendar::hours)] {
        if let Some(node) = keys.get(key) {
            calendar = apply(report, calendar, key, node, set);
        }
    }
    if let Some(days) = keys.get("days") {
        let names: Vec<&str> = one_or_many(Some(days)).iter().filter_map(|day| report.text(day, "a day")).collect();
        calendar = or_report(report, "days", days, calendar.days(names));
    }
    for (key, add) in [("holidays", Calendar::holiday as Setter), ("workdays", Calendar::workday)] {
        for date in one_or_many(keys.get(key)) {
            calendar = apply(report, calendar, key, date, add);
        }
    }
    calendar
}

fn apply(report: &mut Report, calendar: Calendar, key: &str, node: &Node, set: Setter) -> Calendar {
    let Some(text) = report.text(node, &format!("a value of `{key}`")) else { return calendar };
    or_report(report, key, node, set(calendar, text))
}

/// After an error, the rest is read only for its own mistakes.
fn or_report(report: &mut Report, key: &str, node: &Node, calendar: Result<Calendar, TimeError>) -> Calendar {
    calendar.unwrap_or_else(|why| {
        report.error("invalid_time", node.span, format!("`{key}`: {why}"));
        Calendar::new()
    })
}
