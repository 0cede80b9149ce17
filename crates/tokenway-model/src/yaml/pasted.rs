//! What comes along when a file is copied from a page or a chat, and stops the parser with no useful word.

use crate::Span;
use crate::report::Report;

/// The parser may notice only some lines after the cause.
const LINES_BACK: usize = 3;

fn is_odd_space(character: char) -> bool {
    character.is_whitespace() && !character.is_ascii()
}

/// Advice on the first character of `text` that looks like a space, but is none to YAML.
pub(crate) fn odd_space(text: &str) -> Option<String> {
    let space = text.chars().find(|&character| is_odd_space(character))?;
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
            && let Some(advice) = odd_space(&text[at..])
        {
            report.error("yaml_syntax", Span::at(line.start + at), advice);
            return true;
        }
    }
    false
}

/// Where an odd space stands for one that YAML needs: in the indentation, after a dash, or after a key.
fn misplaced_space(line: &str) -> Option<usize> {
    for (at, _) in line.match_indices(is_odd_space).take(20) {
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
