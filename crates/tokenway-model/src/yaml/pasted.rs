//! What comes along when a file is copied from a page or a chat, and YAML misreads or refuses with no useful word.

use super::{Node, Style};
use crate::Span;
use crate::report::Report;

pub(super) const SPECIAL_SPACE: &str = "special_space";

/// The parser may notice only some lines after the cause.
const LINES_BACK: usize = 3;

fn is_special_space(character: char) -> bool {
    character.is_whitespace() && !character.is_ascii()
}

/// Advice on the first character of `text` that looks like a space, but is none to YAML.
pub(crate) fn special_space(text: &str) -> Option<String> {
    let space = text.chars().find(|&character| is_special_space(character))?;
    let name = if matches!(space, '\u{a0}' | '\u{2007}' | '\u{202f}') { "no-break" } else { "special" };
    Some(format!(
        "YAML takes the {name} space U+{:04X} for a letter; replace it with an ordinary space",
        u32::from(space)
    ))
}

/// Reports what was pasted on or just before the line at which the parser stopped. False if there is nothing.
pub(super) fn explain(report: &mut Report, offset: usize) -> bool {
    let source = report.source;
    let lines = (1..=source.line_of(offset)).rev().map(|number| source.line(number));
    let is_content = |line: &Span| !matches!(source.slice(*line).trim_ascii().chars().next(), None | Some('#'));
    let nearby: Vec<Span> = lines.filter(is_content).take(LINES_BACK).collect();
    for &line in nearby.iter().rev() {
        let text = source.slice(line);
        if text.starts_with("```") || text.starts_with("~~~") {
            let message = "this is a Markdown code fence, not YAML; keep only the lines between the two fences";
            report.error("yaml_syntax", line, message);
            return true;
        }
        if let Some(at) = misplaced_space(text)
            && let Some(advice) = special_space(&text[at..])
        {
            report.error("yaml_syntax", Span::at(line.start + at), advice);
            return true;
        }
    }
    false
}

/// Warns of a plain scalar that took in a special space which was meant to part it from something.
pub(super) fn check_scalar(report: &mut Report, key: Option<&Node>, node: &Node) {
    let Some(scalar) = node.as_scalar().filter(|scalar| scalar.style == Style::Plain) else { return };
    if scalar.text().is_ascii() {
        return;
    }
    let source = report.source;
    let first_line = source.slice(node.span).lines().next().unwrap_or_default();
    let Some(at) = misplaced_space(first_line) else { return };
    // Beside its key, a value such as `Note: urgent` is prose.
    let is_beside_key = key.is_some_and(|key| source.line_of(key.span.start) == source.line_of(node.span.start));
    if (at == 0 || !is_beside_key)
        && let Some(advice) = special_space(&first_line[at..])
    {
        report.warning(SPECIAL_SPACE, Span::at(node.span.start + at), advice);
    }
}

/// Where an special space stands for one that YAML needs: in the indentation, after a dash, or after a key.
fn misplaced_space(line: &str) -> Option<usize> {
    for (at, _) in line.match_indices(is_special_space).take(20) {
        let before = &line[..at];
        let is_in_quotes = before.matches(['"', '\'']).count() % 2 == 1;
        let entry = before.rsplit(['{', ',']).next().unwrap_or(before);
        let follows_key = entry.strip_suffix(':').is_some_and(|key| !key.contains(": "));
        if before.trim_matches([' ', '-']).is_empty() || (follows_key && !is_in_quotes) {
            return Some(at);
        }
    }
    None
}
