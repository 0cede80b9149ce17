//! `tokenway graph`: the nodes, flows and roles of a deployed process.

use std::process::ExitCode;

use console::style;
use tokenway::{GraphFlow, GraphNode, GraphRole};

use super::Outcome;
use crate::Context;
use crate::output::inline;
use crate::views::{listing, sections};

#[derive(clap::Args)]
pub struct Arguments {
    /// A deployed process's key
    process: String,
}

pub fn run(context: &Context, arguments: Arguments) -> Outcome {
    let graph = context.open()?.engine.graph(&arguments.process)?;
    context.out.answer(&graph, || {
        sections([
            format!("{}, version {}", style(inline(&graph.name)).bold(), graph.version),
            listing(["Node", "Kind", "Name", "Role", "Inside", "Attached to", "Calls"], graph.nodes.iter().map(node)),
            listing(["From", "To", "Name", "When"], graph.flows.iter().map(flow)),
            listing(["Role", "Name", "Group", "Except"], graph.roles.iter().map(role)),
        ])
    });
    Ok(ExitCode::SUCCESS)
}

fn node(node: &GraphNode) -> [String; 7] {
    [
        style(inline(&node.id)).cyan().to_string(),
        node.kind.to_string(),
        inline(&node.name),
        cell(&node.role),
        cell(&node.parent),
        cell(&node.attached_to),
        cell(&node.calls),
    ]
}

fn flow(flow: &GraphFlow) -> [String; 4] {
    let when = if flow.default { "(default)".to_owned() } else { cell(&flow.condition) };
    [inline(&flow.from), inline(&flow.to), cell(&flow.name), when]
}

fn role(role: &GraphRole) -> [String; 4] {
    [inline(&role.id), inline(&role.name), cell(&role.group), inline(role.except.join(", "))]
}

fn cell(text: &Option<String>) -> String {
    text.as_ref().map(inline).unwrap_or_default()
}
