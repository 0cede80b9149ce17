//! What people are shown for a node that has no name.

use tokenway_model::{Category, Definition, Join, Node, NodeIx, Position};

/// Its name without values. Failing that, its id as words, or what kind of node it is.
pub(crate) fn readable_name(definition: &Definition, ix: NodeIx) -> String {
    let node = &definition[ix];
    if node.name.is_some() {
        return node.label();
    }
    if let Some(host) = node.kind.host().filter(|_| node.awaits_compensation()) {
        return format!("Request to undo “{}”", readable_name(definition, host));
    }
    match node.kind.category() {
        Category::Gateway => gateway(node).to_owned(),
        // A tool has made up the ids of an imported file.
        Category::Event if !definition.strict => event(node).to_owned(),
        Category::Event | Category::Activity => as_words(&node.id),
    }
}

fn gateway(node: &Node) -> &'static str {
    match (node.kind.join(), node.incoming.len() > 1) {
        (Some(Join::Parallel), true) => "Parallel join",
        (Some(Join::Parallel), false) => "Parallel split",
        (Some(Join::Inclusive), true) => "Inclusive join",
        (Some(Join::Inclusive), false) => "Inclusive split",
        (None, _) if node.outgoing.len() > 1 => "Choice of path",
        (None, _) => "Merge",
    }
}

fn event(node: &Node) -> &'static str {
    match node.kind.position() {
        Some(Position::Start) => "Start",
        Some(Position::End) => "End",
        Some(Position::Intermediate | Position::Boundary) | None => "Event",
    }
}

/// `check_stock` is "Check stock".
fn as_words(id: &str) -> String {
    let words = id.replace(['_', '-'], " ");
    let mut letters = words.trim().chars();
    let Some(first) = letters.next() else { return id.to_owned() };
    first.to_uppercase().chain(letters).collect()
}
