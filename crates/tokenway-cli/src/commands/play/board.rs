//! What everyone sees between moves: the notes, the summary, where the tokens are, and in the end the result.

use console::style;
use tokenway::{Engine, Error, HistoryQuery, Instance, InstanceId, Token};

use super::terminal::Terminal;
use crate::output::{inline, paragraph, table};
use crate::views;

#[derive(Default)]
pub struct Board {
    last_summary: String,
    /// The sequence number of the last event that was looked at for a note.
    last_event: u64,
}

impl Board {
    /// The notes that have been written since the last call.
    pub fn show_notes(&mut self, terminal: &Terminal, engine: &Engine, instance: InstanceId) -> Result<(), Error> {
        const PAGE: usize = 50;
        loop {
            let events = engine.history(HistoryQuery::new(instance).after(self.last_event).limit(PAGE))?;
            for note in events.iter().filter_map(|event| event.note.as_ref()) {
                terminal.line(paragraph(&format!("» {note}")));
            }
            let Some(last) = events.last() else { return Ok(()) };
            self.last_event = last.sequence;
        }
    }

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
        let (name, outcome) = (views::instance::name(instance), views::instance::named_outcome(instance));
        terminal.heading(&format!("{name}: {}{outcome}", instance.status));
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
