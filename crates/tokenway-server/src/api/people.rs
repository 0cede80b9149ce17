//! Absences, and single changes to the directory.

use schemars::JsonSchema;
use serde::Deserialize;
use tokenway::{Absence, AbsenceId, Engine, NewAbsence, Result};

use super::paging::{Count, Page};
use super::reply::{Created, Done};
use super::route::Route;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::new(
            "POST /absences",
            "add_absence",
            add_absence,
            "Name a deputy for some days: one's own, or anyone's (admin)",
        ),
        Route::new("GET /absences", "list_absences", list_absences, "List absences; for a user, those that name them"),
        Route::new(
            "DELETE /absences/{id}",
            "remove_absence",
            remove_absence,
            "Remove one's own absence, or anyone's (admin)",
        ),
        Route::new("PUT /groups/{group}/members/{user}", "add_member", add_member, "Put a user in a group (admin)"),
        Route::new(
            "DELETE /groups/{group}/members/{user}",
            "remove_member",
            remove_member,
            "Take a user out of a group (admin)",
        ),
    ]
}

fn add_absence(engine: &Engine, request: NewAbsence) -> Result<Created<Absence>> {
    engine.add_absence(request).map(Created)
}

#[derive(Deserialize, JsonSchema)]
struct AbsenceQuery {
    /// The most to give. 100 by default.
    limit: Option<Count>,
    /// The `next` of the page before.
    after: Option<AbsenceId>,
}

fn list_absences(engine: &Engine, AbsenceQuery { limit, after }: AbsenceQuery) -> Result<Page<Absence>> {
    let mut absences = engine.absences()?;
    absences.retain(|absence| after.is_none_or(|after| absence.id > after));
    Ok(Page::cut(absences, limit.into(), |absence| absence.id))
}

#[derive(Deserialize, JsonSchema)]
struct OneAbsence {
    /// The absence's id.
    id: AbsenceId,
}

fn remove_absence(engine: &Engine, OneAbsence { id }: OneAbsence) -> Result<Done> {
    engine.remove_absence(id)?;
    Ok(Done)
}

#[derive(Deserialize, JsonSchema)]
struct Membership {
    /// The group's name.
    group: String,
    /// The user's id.
    user: String,
}

fn add_member(engine: &Engine, Membership { group, user }: Membership) -> Result<Done> {
    engine.add_member(&group, &user).map(|_| Done)
}

fn remove_member(engine: &Engine, Membership { group, user }: Membership) -> Result<Done> {
    engine.remove_member(&group, &user).map(|_| Done)
}
