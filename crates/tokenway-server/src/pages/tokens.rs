//! The list of an instance's tokens: where each is, and what it waits for.

use maud::{Markup, html};
use tokenway::WaitingFor;

use super::diagram::Levels;
use super::parts::{moment, sentence};

const MOST_TOKENS: usize = 200;

pub(super) fn render(levels: &Levels) -> Markup {
    let number = |index: Option<u32>| index.map(|index| format!(" #{}", u64::from(index) + 1)).unwrap_or_default();
    html! {
        ul.tokens {
            @for token in levels.tokens.iter().take(MOST_TOKENS) {
                li.stopped[token.waiting_for == WaitingFor::Incident] data-token-node=(token.node) {
                    b { (token.label) (number(token.index)) }
                    @if let (Some(step), Some(level)) = (token.path.last(), levels.level_of(token)) {
                        span.muted { " in " a href=(levels.address(level)) { (levels.name(level)) (number(step.index)) } }
                    }
                    p { (sentence(&token.explanation)) }
                    p.muted {
                        "Since " (moment(token.since))
                        @if let Some(due) = token.due { " · due " (moment(due)) }
                    }
                }
            }
        }
        @if levels.tokens.len() > MOST_TOKENS { p.muted { "And " (levels.tokens.len() - MOST_TOKENS) " more." } }
    }
}
