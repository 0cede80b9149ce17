//! The tree of tokens: subprocesses, items and calls are its branches.

use std::time::Duration;

use console::style;
use tokenway::{Timestamp, Token};

use super::{dim, listing, moment, short_styled};
use crate::Context;
use crate::output::inline;

struct Line<'a> {
    depth: usize,
    label: String,
    /// `None` for a branch.
    token: Option<&'a Token>,
}

pub fn tree(context: &Context, tokens: &[Token]) -> String {
    let now = context.now.unwrap_or_else(Timestamp::now);
    let lines = lines(tokens);
    let row = |(line, stem): (&Line, String)| {
        let stem = dim(stem);
        let Some(token) = line.token else {
            return [format!("{stem}{}", line.label), String::new(), String::new(), String::new()];
        };
        let (mark, handle) = match (token.incident, token.task) {
            (Some(incident), _) => (style("✗").red(), format!("incident {}", short_styled(incident))),
            (None, Some(task)) => (style("●").green(), format!("task {}", short_styled(task))),
            (None, None) => (style("○").yellow(), String::new()),
        };
        let since = format!("{} {}", moment(token.since), dim(format!("({})", age(now.duration_since(token.since)))));
        [format!("{stem}{mark} {}", style(&line.label).bold()), since, handle, inline(&token.reason)]
    };
    listing(["Where", "Since (UTC)", "Act on", "Why"], lines.iter().zip(stems(&lines)).map(row))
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

fn age(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m", seconds / 60),
        seconds @ 3600..86400 => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
        seconds => format!("{}d {}h", seconds / 86400, seconds % 86400 / 3600),
    }
}
