//! The tree of tokens: subprocesses, items and calls are its branches.

use std::collections::HashSet;

use console::style;
use tokenway::{Awaited, AwaitedKind, Timestamp, Token};

use super::{age, dim, from_now, listing, moment, sections, short, short_styled, when};
use crate::Context;
use crate::output::inline;

struct Line<'a> {
    depth: usize,
    label: String,
    /// `None` for a branch.
    token: Option<&'a Token>,
}

pub fn tree(context: &Context, tokens: &[Token]) -> String {
    let now = context.time();
    let lines = lines(tokens);
    let row = |(line, stem): (&Line, String)| {
        let stem = dim(stem);
        let Some(token) = line.token else {
            return [format!("{stem}{}", line.label), String::new(), String::new(), String::new(), String::new()];
        };
        let (mark, handle) = match (token.incident, token.task) {
            (Some(incident), _) => (style("✗").red(), format!("incident {}", short_styled(incident))),
            (None, Some(task)) => (style("●").green(), format!("task {}", short_styled(task))),
            (None, None) => {
                (style("○").yellow(), token.job.map(|job| format!("job {}", short(job))).unwrap_or_default())
            }
        };
        let since = format!("{} {}", moment(token.since), dim(format!("({})", age(now.duration_since(token.since)))));
        let due = token.due.map(|due| from_now(due, now)).unwrap_or_default();
        [format!("{stem}{mark} {}", style(&line.label).bold()), since, due, handle, inline(&token.reason)]
    };
    let tree = listing(["Where", "Since (UTC)", "Due", "Act on", "Why"], lines.iter().zip(stems(&lines)).map(row));
    sections([tree, armed(tokens, now)])
}

/// Tokens come depth first, so each shares the beginning of its path with the one before.
fn lines(tokens: &[Token]) -> Vec<Line<'_>> {
    let label = |node: &str, index: Option<u32>| match index {
        Some(index) => format!("{} #{}", inline(node), u64::from(index) + 1),
        None => inline(node),
    };
    let (mut lines, mut previous) = (Vec::new(), None::<&Token>);
    for token in tokens {
        let shared = previous.map_or(0, |previous| {
            let alike = previous.path.iter().zip(&token.path).take_while(|(a, b)| a == b).count();
            let is_second_call = previous.path == token.path && previous.instance != token.instance;
            alike.saturating_sub(is_second_call.into())
        });
        for (depth, step) in token.path.iter().enumerate().skip(shared) {
            lines.push(Line { depth, label: label(&step.node, step.index), token: None });
        }
        lines.push(Line { depth: token.path.len(), label: label(&token.node, token.index), token: Some(token) });
        previous = Some(token);
    }
    lines
}

/// What is drawn before each line. Worked out from the end, where it is known which branches go on.
fn stems(lines: &[Line]) -> Vec<String> {
    let (mut stems, mut goes_on) = (Vec::new(), Vec::new());
    for line in lines.iter().rev() {
        goes_on.resize(line.depth + 1, false);
        let mut stem: String = goes_on[..line.depth].iter().map(|&more| if more { "│  " } else { "   " }).collect();
        stem += if std::mem::replace(&mut goes_on[line.depth], true) { "├─ " } else { "└─ " };
        stems.push(stem);
    }
    stems.reverse();
    stems
}

/// Such as "message `paid` with key `A-1`".
fn awaited(event: &Awaited, now: Timestamp) -> String {
    let kind = match event.kind {
        AwaitedKind::Timer => "timer",
        AwaitedKind::Message => "message",
        AwaitedKind::Signal => "signal",
        AwaitedKind::Action => "action",
        AwaitedKind::Condition => "condition",
        _ => "job",
    };
    let name = event.name.as_ref().map(|name| format!(" `{name}`")).unwrap_or_default();
    let key = event.key.as_ref().map(|key| format!(" with key `{key}`")).unwrap_or_default();
    let due = event.due.map(|due| format!(" due {}", when(due, now))).unwrap_or_default();
    inline(format!("{kind}{name}{key}{due}"))
}

/// The events at other nodes that can move these tokens: boundaries, event subprocesses and a gateway's choices.
pub fn armed<'a>(tokens: impl IntoIterator<Item = &'a Token>, now: Timestamp) -> String {
    let mut seen = HashSet::new();
    let elsewhere = |token: &'a Token| token.awaits.iter().filter(|event| event.node != token.node);
    let rows = tokens.into_iter().flat_map(elsewhere).map(|event| [inline(&event.node), awaited(event, now)]);
    listing(["Armed", "On"], rows.filter(|row| seen.insert(row.clone())))
}
