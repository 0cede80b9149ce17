//! A decision's table, with the rules that matched in some run.

use axum::extract::Path;
use axum::response::Response;
use maud::{Markup, html};
use tokenway::{AccountKind, Decision, DecisionVersion, Event};

use super::{filter, page, parsed_filter, require_admin};
use crate::pages::{PageResult, Visitor};

/// So that an address stays short.
const MOST_MARKED: usize = 200;

pub(super) async fn show(Path(key): Path<String>, visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    Ok(visitor.ask(move |visitor| render(visitor, &key)).await?)
}

fn address(key: &str) -> String {
    format!("/admin/decisions/{key}")
}

fn render(visitor: &Visitor, key: &str) -> tokenway::Result<Response> {
    let decision = visitor.engine.decision(key, parsed_filter(visitor, "version")?)?;
    let latest = visitor.engine.decision(key, None)?.version;
    let matched: Vec<u32> =
        filter(visitor, "rules").iter().flat_map(|rules| rules.split(',')).filter_map(|it| it.parse().ok()).collect();
    let content = html! {
        p.muted {
            code { (decision.decision) } ", version " (decision.version) "."
            @if latest != decision.version { " The latest is " a href=(address(key)) { "version " (latest) } "." }
            @if !decision.needs.is_empty() {
                " It needs "
                @for (place, needed) in decision.needs.iter().enumerate() {
                    @if place > 0 { ", " }
                    a href=(address(needed)) { (needed) }
                }
                "."
            }
        }
        @if let Some(description) = &decision.description { p { (description) } }
        @if let Some(hit) = &decision.hit {
            p { "Hit policy: " b { (hit.replace('_', " ")) } ". " (meaning(hit)) }
            (table(&decision, &matched))
        } @else if let Some(expression) = &decision.expression {
            div.card { pre tabindex="0" { (expression) } }
        } @else {
            p.card.empty { "This decision is a boxed expression, which only its DMN file shows." }
        }
    };
    Ok(page(visitor, &decision.name, content))
}

fn meaning(hit: &str) -> &'static str {
    match hit {
        "unique" => "At most one rule may match.",
        "first" => "The first rule that matches counts.",
        "priority" => "Of the rules that match, the one with the highest output counts.",
        "any" => "The rules that match must agree.",
        "collect" | "rule_order" | "output_order" => "Every rule that matches counts.",
        _ => "The outputs of the rules that match become one value.",
    }
}

fn table(decision: &Decision, matched: &[u32]) -> Markup {
    let has_notes = decision.rules.iter().any(|rule| rule.note.is_some());
    html! {
        div.card.scroll tabindex="0" {
            table.table.decision {
                thead {
                    tr {
                        th { "Rule" }
                        @for column in &decision.columns { th { span.muted { "If " } (column.label) } }
                        @for output in &decision.outputs { th.output { span.muted { "Then " } (output.name) } }
                        @if has_notes { th { "Note" } }
                    }
                }
                tbody {
                    @for (number, rule) in (1..).zip(&decision.rules) {
                        tr.highlight[matched.contains(&number)] {
                            td { (number) @if matched.contains(&number) { " " span.badge.running { "matched" } } }
                            @for test in &rule.tests { td { (test) } }
                            @for output in &rule.outputs { td.output { (output) } }
                            @if has_notes { td.muted { (rule.note.as_deref().unwrap_or_default()) } }
                        }
                    }
                }
            }
        }
    }
}

/// A history's line about a decision. Only an admin may follow it to the table.
pub(in crate::pages) fn matched_rules(visitor: &Visitor, event: &Event) -> Markup {
    let (Some(key), Some(version), Some(rules)) = (&event.decision, event.decision_version, &event.rules) else {
        return html! {};
    };
    let numbers: Vec<String> = rules.iter().take(MOST_MARKED).map(u32::to_string).collect();
    let more = if rules.len() > numbers.len() { " and more" } else { "" };
    let text = match &numbers[..] {
        [] => format!("{key}, version {version}"),
        [only] => format!("Rule {only} of {key}, version {version}"),
        _ => format!("Rules {}{more} of {key}, version {version}", numbers.join(", ")),
    };
    html! {
        p.muted {
            @if visitor.account.kind == AccountKind::Admin {
                a href={ (address(key)) "?version=" (version) "&rules=" (numbers.join(",")) } { (text) }
            } @else {
                (text)
            }
        }
    }
}

/// What the deploy page says of a decision that was among the files.
pub(super) fn notice(deployed: &DecisionVersion) -> Markup {
    html! {
        p.notice role="status" {
            "The decision " a href=(address(&deployed.decision)) { (deployed.decision) }
            " is at version " (deployed.version) "."
        }
    }
}

pub(super) fn list(decisions: &[Decision]) -> Markup {
    html! {
        h2 { "Deployed decisions" }
        div.card.scroll {
            table.table {
                thead { tr { th { "Decision" } th { "Key" } th { "Version" } } }
                tbody {
                    @for decision in decisions {
                        tr {
                            td { a href=(address(&decision.decision)) { (decision.name) } }
                            td { code { (decision.decision) } }
                            td { (decision.version) }
                        }
                    }
                }
            }
        }
    }
}
