//! The lane that each node is drawn in.

use std::collections::HashMap;

use super::xml::{Bpmn, Element};

/// The name of each node's lane, by the node's id.
pub(super) fn of_nodes<'a>(process: Element<'a>) -> HashMap<&'a str, String> {
    let mut names = HashMap::new();
    let mut number = 0;
    // An inner lane comes later, and wins.
    for set in process.descendants().filter(|it| it.is("laneSet") || it.is("childLaneSet")) {
        let is_divided = set.all("lane").count() > 1;
        for lane in set.all("lane") {
            number += 1;
            let name = match lane.filled("name") {
                Some(name) => name.split_whitespace().collect::<Vec<_>>().join(" "),
                None if is_divided => format!("Lane {number}"),
                // Some tools put one nameless lane into every pool.
                None => continue,
            };
            for member in lane.all("flowNodeRef").filter_map(|member| member.text()) {
                names.insert(member.trim(), name.clone());
            }
        }
    }
    names
}
