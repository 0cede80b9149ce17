//! "My instances": those that the visitor takes part in.

use maud::html;
use tokenway::InstanceQuery;

use super::parts::{moment, pager, parsed_query, status, title_of};
use super::{PAGE, PageResult, Visitor};

pub(super) async fn list(visitor: Visitor) -> PageResult {
    let query = InstanceQuery::new().newest_first().limit(PAGE + 1);
    let query = parsed_query(&visitor.address, "after")?.into_iter().fold(query, InstanceQuery::after);
    let mut instances = visitor.ask(|visitor| visitor.personal().instances(query)).await?;
    let pages = pager(&visitor, &mut instances, |instance| instance.id.to_string());
    let content = html! {
        h1 { "My instances" }
        @if instances.is_empty() {
            .card.empty {
                h2 { "No instances yet" }
                p { "Whatever you start, take part in or may watch is listed here." }
                a.button.primary href="/start" { "Start a process" }
            }
        } @else {
            .card { ul.list {
                @for instance in &instances {
                    li {
                        div {
                            a.title href={ "/instances/" (instance.id) } { (title_of(instance)) }
                            @if !instance.summary.text.is_empty() { p.clipped { (instance.summary.text) } }
                            p.muted { "Started " (moment(instance.started_at)) }
                        }
                        span { (status(instance)) }
                    }
                }
            } }
        }
        (pages)
    };
    Ok(visitor.page("My instances", content))
}
