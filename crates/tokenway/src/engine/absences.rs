//! Who is away, and who stands in for them.

use tokenway_core::{Absence, AbsenceId, Absences, Error, ErrorCode, FieldError, check_named_user};
use tokenway_model::{FieldType, read_as};

use super::Engine;
use super::people::check_length;
use crate::errors::{Result, not_found};
use crate::request::NewAbsence;
use crate::store::DirectoryChange;

/// Every engine holds all absences in memory, and any user can add their own.
const MOST_FOR_ONE_USER: usize = 100;

fn refusal(field: &str, code: &str, message: impl Into<String>) -> Error {
    vec![FieldError::new(field, code, message)].into()
}

fn read_date(field: &str, text: &str) -> Result<String> {
    let date = read_as(FieldType::Date, &text.into()).map_err(|why| refusal(field, why.code, why.message))?;
    Ok(date.to_string())
}

/// At the limit, one of the user's absences that is over gives way.
fn make_room(absences: &mut Vec<Absence>, user: &str, today: &str) -> Result<()> {
    if absences.iter().filter(|absence| absence.user == user).count() < MOST_FOR_ONE_USER {
        return Ok(());
    }
    let Some(oldest) = absences.iter().position(|absence| absence.user == user && absence.to.as_str() < today) else {
        let message = format!("{user} has {MOST_FOR_ONE_USER} absences that are not over, which is the limit");
        return Err(Error::new(ErrorCode::Limit, message));
    };
    absences.remove(oldest);
    Ok(())
}

impl Engine {
    /// Lets a deputy also do a user's tasks, open or new, on some days. For that user or the operator.
    ///
    /// ```
    /// # let engine = tokenway::Engine::in_memory();
    /// let boris = engine.as_user("boris");
    /// let absence = boris.add_absence(tokenway::NewAbsence::new("boris", "2026-03-02", "2026-03-13", "vera"))?;
    /// assert_eq!(engine.as_user("vera").absences()?, [absence]);
    /// # Ok::<(), tokenway::Error>(())
    /// ```
    pub fn add_absence(&self, request: NewAbsence) -> Result<Absence> {
        let NewAbsence { user, deputy, .. } = &request;
        if self.known_viewer()? != Some(user) {
            self.require_operator("record another's absence")?;
        }
        let (from, to) = (read_date("from", &request.from)?, read_date("to", &request.to)?);
        if to < from {
            return Err(refusal("to", "min", format!("must be {from} or later")));
        }
        self.idempotent(&("add absence", &request), |id| {
            self.runtime.change_directory(id, |deployments| {
                let directory = self.runtime.directory(deployments);
                for (field, name) in [("user", user), ("deputy", deputy)] {
                    check_length(field, name)?;
                    check_named_user(directory, field, name)?;
                }
                if user == deputy {
                    return Err(refusal("deputy", "rule", "must be someone other than the user who is away"));
                }
                let mut absences = deployments.absences.all().to_vec();
                make_room(&mut absences, user, &Absences::today(directory, self.runtime.now()))?;
                let id = self.runtime.environment.new_id().into();
                let absence = Absence::new(id, user.clone(), from.clone(), to.clone(), deputy.clone());
                absences.push(absence.clone());
                Ok((DirectoryChange::Absences(absences), absence))
            })
        })
    }

    /// Absences, past ones too, in the order of their adding. A user gets their own, and those in which they are the deputy.
    pub fn absences(&self) -> Result<Vec<Absence>> {
        let viewer = self.known_viewer()?;
        let mut absences = self.runtime.deployments()?.absences.all().to_vec();
        absences.retain(|absence| viewer.is_none_or(|user| absence.user == user || absence.deputy == user));
        absences.sort_unstable_by_key(|absence| absence.id);
        Ok(absences)
    }

    /// Removes an absence, and with it the deputy's rights. For its user or the operator.
    pub fn remove_absence(&self, id: AbsenceId) -> Result<Absence> {
        let viewer = self.known_viewer()?;
        self.idempotent(&("remove absence", id), |request| {
            self.runtime.change_directory(request, |deployments| {
                let mut absences = deployments.absences.all().to_vec();
                let place = absences.iter().position(|absence| absence.id == id);
                let absence = absences.remove(place.ok_or_else(|| not_found("absence", id))?);
                if viewer != Some(&absence.user) {
                    self.require_operator("remove another's absence")?;
                }
                Ok((DirectoryChange::Absences(absences), absence))
            })
        })
    }
}
