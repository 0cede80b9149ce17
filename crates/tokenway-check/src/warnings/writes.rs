//! Variables that parallel branches, or the parallel items of an `each`, may both write.

use std::collections::{BTreeMap, HashMap, HashSet};

use tokenway_model::{Definition, Node, NodeIx};
use tokenway_script::{Code, Name};

use super::Finding;
use crate::Concurrency;

/// Pairs of nodes compared for one file.
const COMPARISONS: usize = 20_000_000;

/// The top level, or the inside of a subprocess.
type Level = Option<NodeIx>;

/// One place where a node writes a name.
struct Write<'a> {
    name: &'a Name,
    /// Whether the node's own variables can take it, as they cannot take its `output`.
    is_inside: bool,
    /// Whether each item of an `each` would replace what the one before it wrote.
    replaces: bool,
}

/// All that write one variable.
#[derive(Default)]
struct Writers {
    /// For each level that the writes pass through: the node at that level, and the writer that it is or holds.
    levels: BTreeMap<Level, BTreeMap<NodeIx, NodeIx>>,
    /// A node with a parallel `each`, and the writer that it is or holds.
    items: Option<(NodeIx, NodeIx)>,
}

/// At most one finding for each variable.
pub(super) fn clashes(definition: &Definition) -> Vec<Finding> {
    let mut concurrency = HashMap::new();
    let mut comparisons_left = COMPARISONS;
    let mut findings = Vec::new();
    for ((_, name), writers) in writers(definition) {
        let mut levels = writers.levels.iter().filter(|(_, nodes)| nodes.len() > 1);
        let pair = levels.find_map(|(&level, nodes)| {
            let concurrency = concurrency.entry(level).or_insert_with(|| Concurrency::of(definition, level));
            nodes
                .iter()
                .flat_map(|later| nodes.range(..*later.0).map(move |earlier| (earlier, later)))
                .take_while(|_| comparisons_left.checked_sub(1).map(|left| comparisons_left = left).is_some())
                .find(|(earlier, later)| concurrency.may_overlap(*earlier.0, *later.0))
                .map(|(earlier, later)| (&definition[*earlier.1], &definition[*later.1]))
        });
        if let Some((one, other)) = pair {
            let message = format!(
                "`{}` and `{}` may run in parallel and both write `{name}`, so its value may depend on which is last",
                one.id, other.id
            );
            findings.push((other.span, message));
        } else if let Some((each, writer)) = writers.items {
            let through = if each == writer { String::new() } else { format!(" in `{}`", definition[writer].id) };
            let message = format!(
                "the items of `{}` run in parallel and each writes `{name}`{through}, so only the last value stays; \
                 `collect` keeps them all",
                definition[each].id
            );
            findings.push((definition[writer].span, message));
        }
    }
    findings
}

/// Follows each write outward to the variable that takes it, which is known by its scope and name.
fn writers(definition: &Definition) -> BTreeMap<(Level, &Name), Writers> {
    let all = || (0..).map(NodeIx).zip(&definition.nodes);
    let own: HashSet<(NodeIx, &Name)> = all().flat_map(|(ix, node)| own_names(node).map(move |it| (ix, it))).collect();
    let mut declared = HashSet::new();
    for (ix, node) in all() {
        if let Some(scope) = node.kind.inside() {
            declared.extend(scope.variables.iter().map(|(name, _)| (ix, name)));
        }
    }
    let mut variables = BTreeMap::<_, Writers>::new();
    for (writer, node) in all() {
        for Write { name, is_inside, replaces } in writes(node) {
            if is_inside && own.contains(&(writer, name)) {
                continue;
            }
            let mut path = vec![writer];
            let mut owner = node.parent;
            while let Some(holder) = owner.filter(|&it| !declared.contains(&(it, name)) && !own.contains(&(it, name))) {
                path.push(holder);
                owner = definition[holder].parent;
            }
            let writers = variables.entry((owner, name)).or_default();
            for ix in path {
                writers.levels.entry(definition[ix].parent).or_default().entry(ix).or_insert(writer);
                // `into` is written once by its own node, but anew by each item of an `each` around that.
                let is_once = ix == writer && !is_inside && collects_into(node) == Some(name);
                if replaces && !is_once && items_compete(&definition[ix], name) {
                    writers.items.get_or_insert((ix, writer));
                }
            }
        }
    }
    variables
}

fn writes(node: &Node) -> Vec<Write<'_>> {
    let mut writes = Vec::new();
    if let Some(script) = node.kind.script() {
        // A script runs in one piece, so items can safely add to one variable with it.
        let assigned = script.uses().iter().filter(|used| used.assigned);
        writes.extend(assigned.map(|used| Write { name: &used.name, is_inside: true, replaces: false }));
    }
    let fields = node.form().into_iter().flat_map(|form| &form.fields);
    writes.extend(fields.map(|field| Write { name: &field.name, is_inside: true, replaces: true }));
    let outputs = node.output().into_iter().flatten();
    writes.extend(outputs.map(|(name, value)| Write { name, is_inside: false, replaces: !reads(value, name) }));
    writes.extend(collects_into(node).map(|name| Write { name, is_inside: false, replaces: true }));
    writes
}

fn collects_into(node: &Node) -> Option<&Name> {
    node.activity.each.as_ref()?.collect.as_ref().map(|(into, _)| into)
}

/// The variables that exist only inside an activity.
fn own_names(node: &Node) -> impl Iterator<Item = &Name> {
    let activity = &node.activity;
    let of_each = activity.each.iter().flat_map(|each| each.item.iter().chain(&each.index));
    let of_repeat = activity.repeat.iter().flat_map(|repeat| &repeat.index);
    activity.input.iter().map(|(name, _)| name).chain(&activity.local_fields).chain(of_each).chain(of_repeat)
}

/// An `until` that reads the variable looks at each item's value in turn, so none is lost by mistake.
fn items_compete(node: &Node, name: &Name) -> bool {
    let each = node.activity.each.as_ref();
    each.is_some_and(|each| !each.sequential && !each.until.as_ref().is_some_and(|until| reads(until, name)))
}

fn reads(code: &Code, name: &Name) -> bool {
    code.uses().iter().any(|used| used.name == *name)
}
