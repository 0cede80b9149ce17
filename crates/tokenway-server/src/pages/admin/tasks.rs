//! Other people's tasks: all of them, one person's, one instance's, or those that nobody can do.

use axum::response::Response;
use maud::{Markup, html};
use tokenway::TaskQuery;

use super::{page, require_admin};
use crate::pages::parts::{parsed_query, person, query};
use crate::pages::task_listing::TaskListing;
use crate::pages::{PageResult, Visitor};

pub(super) async fn list(visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    Ok(visitor.ask(render).await?)
}

fn render(visitor: &Visitor) -> tokenway::Result<Response> {
    let (user, is_stranded) = (query(&visitor.address, "user"), query(&visitor.address, "stranded").is_some());
    let (title, base) = match (&user, parsed_query(&visitor.address, "instance")?) {
        (Some(user), _) => (format!("Tasks of {}", person(visitor, user)), TaskQuery::new()),
        (None, Some(instance)) => ("Tasks of one instance".to_owned(), TaskQuery::new().instance(instance)),
        (None, None) if is_stranded => ("Tasks that nobody can do".to_owned(), TaskQuery::new().stranded()),
        (None, None) => ("All tasks".to_owned(), TaskQuery::new()),
    };
    let listing = TaskListing::read(&visitor.engine, user.as_deref(), base, &visitor.address)?;
    let content = html! {
        @if is_stranded {
            p.muted { "Their holder has left or is ruled out, or their group has nobody who may. Open one to hand it over." }
        } @else if user.is_none() {
            (stranded_notice(visitor)?)
            p.muted { "For one person's tasks, find them under " a href="/admin/people" { "People" } "." }
        }
        (listing.render(visitor, html! { h2 { "There is no such task" } })?)
    };
    Ok(page(visitor, &title, content))
}

pub(super) fn stranded_notice(visitor: &Visitor) -> tokenway::Result<Markup> {
    let stranded = visitor.engine.tasks(TaskQuery::new().stranded().limit(1))?;
    Ok(html! {
        @if !stranded.is_empty() {
            p.error.summary { "There are " a href="/admin/tasks?stranded=1" { "tasks that nobody can do" } "." }
        }
    })
}
