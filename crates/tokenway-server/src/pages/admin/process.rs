//! One process: how its instances have fared, and where work waits.

use std::collections::HashMap;
use std::time::Duration;

use axum::extract::Path;
use axum::response::Response;
use maud::{Markup, PreEscaped, html};
use tokenway::{Durations, Stats, StatsQuery};

use super::{filter, page, parsed_filter, require_admin};
use crate::pages::parts::with_query;
use crate::pages::{PageResult, Visitor};

pub(super) async fn show(Path(key): Path<String>, visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    Ok(visitor.ask(move |visitor| render(visitor, &key)).await?)
}

fn render(visitor: &Visitor, key: &str) -> tokenway::Result<Response> {
    let process = visitor.engine.process(key)?;
    let query = parsed_filter(visitor, "since")?.into_iter().fold(StatsQuery::new(key), StatsQuery::since);
    let stats = visitor.engine.stats(query)?;
    let diagrams = visitor.engine.draw_heat(&stats)?;
    let nodes = diagrams.iter().flat_map(|diagram| &diagram.nodes);
    let labels: Labels = nodes.map(|node| (node.node.as_str(), node.label.as_str())).collect();
    let since = filter(visitor, "since");
    let mut list = with_query("/admin", "process", key);
    if let Some(since) = &since {
        list = with_query(&list, "since", since);
    }
    let content = html! {
        p.muted { code { (process.process) } ", version " (process.version) ". " a href=(list) { "Its instances" } " · " a href=(super::versions::address(&process.process)) { "Those on older versions" } }
        @if let Some(description) = &process.description { p { (description) } }
        form.row method="get" {
            label for="since" { "Started since (UTC)" }
            input #since type="date" name="since" value=[since];
            button.button { "Show" }
        }
        (overview(&stats, &labels, &list))
        @for diagram in &diagrams {
            section.card {
                h2 { (diagram.name) }
                div.diagram.scroll tabindex="0" { (PreEscaped(&diagram.svg)) }
                p.muted {
                    "The deeper a step's colour, the more time has been spent there. Its tag is its median time, "
                    "and its green badge counts what waits there now."
                }
            }
        }
        (steps(&stats, &labels))
    };
    Ok(page(visitor, &process.name, content))
}

/// What people call each node of the latest version, by its id.
type Labels<'a> = HashMap<&'a str, &'a str>;

fn label<'a>(labels: &Labels<'a>, node: &'a str) -> &'a str {
    labels.get(node).copied().unwrap_or(node)
}

fn time(duration: Option<Duration>) -> String {
    duration.map_or("–".to_owned(), Durations::in_words)
}

fn overview(stats: &Stats, labels: &Labels, list: &str) -> Markup {
    let counts = [("running", stats.running), ("completed", stats.completed), ("cancelled", stats.cancelled)];
    html! {
        .tiles {
            section.card {
                h2 { "Instances" }
                table.table { tbody {
                    @for (status, count) in counts {
                        tr { td { a href=(with_query(list, "status", status)) { (status) } } td { (count) } }
                    }
                } }
            }
            section.card {
                h2 { "Outcomes" }
                @if stats.outcomes.is_empty() { p.muted { "None has come to an end yet." } } @else {
                    table.table { tbody {
                        @for (node, count) in &stats.outcomes { tr { td { (label(labels, node)) } td { (count) } } }
                    } }
                }
            }
            section.card {
                h2 { "Time to complete" }
                table.table { tbody {
                    tr { td { "Half within" } td { (time(stats.duration.median)) } }
                    tr { td { "Nine in ten within" } td { (time(stats.duration.p90)) } }
                } }
            }
        }
    }
}

fn steps(stats: &Stats, labels: &Labels) -> Markup {
    let reached: Vec<_> = stats.nodes.iter().filter(|node| node.completed + node.waiting > 0).collect();
    html! {
        @if !reached.is_empty() {
            section.card {
                h2 { "Steps" }
                div.scroll tabindex="0" role="group" aria-label="Steps" {
                    table.table {
                        thead {
                            tr { @for heading in ["Step", "Completed", "Waiting", "Half within", "Nine in ten within"] { th { (heading) } } }
                        }
                        tbody {
                            @for node in reached {
                                tr {
                                    td { (label(labels, &node.node)) }
                                    td { (node.completed) } td { (node.waiting) }
                                    td { (time(node.median)) } td { (time(node.p90)) }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
