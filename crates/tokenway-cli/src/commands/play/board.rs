//! What everyone sees between moves: the summary, where the tokens are, and in the end the result.

use console::style;
use tokenway::{Instance, Token};

use super::terminal::Terminal;
use crate::output::{inline, table};
use crate::views;

#[derive(Default)]
pub struct Board {
    last_summary: String,
}

impl Board {
    /// Leaves the summary out while it stays the same.
    pub fn show(&mut self, terminal: &Terminal, instance: &Instance, tokens: &[Token]) {
        const SHOWN: usize = 8;
        terminal.line("");
        let summary = views::summary(&instance.summary);
        if summary != self.last_summary && !summary.is_empty() {
            terminal.line(&summary);
        }
        self.last_summary = summary;
        let mut places: Vec<(String, &Token, usize)> = Vec::new();
        let mut more = 0;
        for token in tokens {
            // An incident's text is shown in full when its retry is offered.
            let reason = if token.incident.is_some() { "stopped by an incident" } else { &token.reason };
            let text = format!("{}: {reason}", place(token));
            match places.iter().position(|(other, ..)| *other == text) {
                Some(same) => places[same].2 += 1,
                None if places.len() < SHOWN => places.push((text, token, 1)),
                None => more += 1,
            }
        }
        for (text, token, count) in places {
            let mark = if token.incident.is_some() { style("●").red() } else { style("●").green() };
            let count = if count > 1 { format!(" ({count} tokens)") } else { String::new() };
            terminal.line(format_args!("{mark} {}", style(inline(text) + count.as_str()).dim()));
        }
        if more > 0 {
            terminal.aside(&format!("  and {more} more"));
        }
    }

    pub fn show_result(&self, terminal: &Terminal, instance: &Instance) {
        terminal.heading(&format!("{}: {}", inline(&instance.name), instance.status));
        let summary = views::summary(&instance.summary);
        if !summary.is_empty() {
            terminal.line(summary);
        } else if terminal.heard_secret() {
            terminal.aside("The variables may hold secret answers, so they are not shown. A `summary` would be.");
        } else if !instance.variables.is_empty() {
            let rows: Vec<_> = instance.variables.iter().map(|(name, it)| vec![name.clone(), it.to_json()]).collect();
            terminal.line(table(&["Variable".to_owned(), "Value".to_owned()], &rows));
        }
    }
}

/// Such as `round › moves #2 › move`, with only the innermost steps of a deep path.
fn place(token: &Token) -> String {
    const DEEPEST: usize = 4;
    let skipped = token.path.len().saturating_sub(DEEPEST);
    let around = token.path[skipped..].iter().map(|step| match step.index {
        Some(index) => format!("{} #{}", step.node, index + 1),
        None => step.node.clone(),
    });
    let steps: Vec<_> =
        (skipped > 0).then(|| "…".to_owned()).into_iter().chain(around).chain([token.node.clone()]).collect();
    steps.join(" › ")
}
