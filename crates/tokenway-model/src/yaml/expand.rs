//! Replaces aliases by their anchors, applies `<<` merges, and refuses repeated keys.

use std::collections::{HashMap, HashSet};
use std::mem;

use super::build::Anchor;
use super::{Content, Node, Scalar, Style};
use crate::report::{Report, shown};

pub(super) fn expand(node: &mut Node, anchors: &mut HashMap<u32, Anchor>, report: &mut Report) {
    match &mut node.content {
        Content::Scalar(Scalar { style: Style::Alias(id), .. }) => {
            let id = *id;
            let Some(mut anchor) = anchors.remove(&id) else { return };
            if !mem::replace(&mut anchor.expanded, true) {
                expand(&mut anchor.node, anchors, report);
            }
            // The last use takes the node itself, so anchors within anchors cost nothing.
            anchor.uses -= 1;
            if anchor.uses == 0 {
                *node = anchor.node;
            } else {
                *node = anchor.node.clone();
                anchors.insert(id, anchor);
            }
        }
        Content::Scalar(_) => {}
        Content::List(items) => items.iter_mut().for_each(|item| expand(item, anchors, report)),
        Content::Map(entries) => {
            for (key, value) in entries.iter_mut() {
                expand(key, anchors, report);
                expand(value, anchors, report);
            }
            drop_bad_keys(entries, report);
            merge(entries, report);
        }
    }
}

fn is_merge(key: &Node) -> bool {
    key.as_scalar().is_some_and(|scalar| scalar.typed && scalar.text() == "<<")
}

fn drop_bad_keys(entries: &mut Vec<(Node, Node)>, report: &mut Report) {
    let mut first_at = HashMap::with_capacity(entries.len());
    entries.retain(|(key, _)| {
        let Some(scalar) = key.as_scalar() else {
            let message = "a key must be text, not a list or map; if this is text, put it in quotes";
            report.error("invalid_key", key.span, message);
            return false;
        };
        let Some(&first) = first_at.get(&scalar.text) else {
            first_at.insert(scalar.text.clone(), key.span.start);
            return true;
        };
        let advice = if is_merge(key) { "; to merge several maps, write `<<: [*one, *two]`" } else { "" };
        let line = report.source.line_of(first);
        let message = format!("the key {} is repeated: it is first on line {line}{advice}", shown(scalar.text()));
        report.error("duplicate_key", key.span, message);
        false
    });
}

/// Merged entries take the place of `<<`. The map's own keys win, and then the earlier of merged maps.
fn merge(entries: &mut Vec<(Node, Node)>, report: &mut Report) {
    let Some(place) = entries.iter().position(|(key, _)| is_merge(key)) else { return };
    let (key, value) = entries.remove(place);
    let maps = match value.content {
        Content::List(maps) => maps,
        _ => vec![value],
    };
    let name = |key: &Node| key.as_scalar().map(|scalar| scalar.text.clone());
    let mut taken: HashSet<_> = entries.iter().map(|(key, _)| name(key)).collect();
    let mut merged = Vec::new();
    for map in maps {
        match map.content {
            Content::Map(more) => merged.extend(more.into_iter().filter(|(key, _)| taken.insert(name(key)))),
            _ => report.error("invalid_merge", key.span, "`<<` takes a map or a list of maps, such as `<<: *base`"),
        }
    }
    entries.splice(place..place, merged);
}
