//! Whom a new task goes to.

use tokenway_model::{Assignment, Role, RoleRef};
use tokenway_script::{Code, Name, Value};

use super::{Failure, Run};
use crate::roles::{check_known, check_not_excepted, check_role};
use crate::{IncidentKind, Offer, TokenIx};

/// The index of tasks holds them all.
const MOST_CANDIDATES: usize = 100;

#[derive(Default)]
pub(super) struct Candidates {
    pub assignee: Option<Name>,
    pub group: Option<Name>,
    pub offer: Option<Box<Offer>>,
    /// The role whose `user` gave the assignee.
    fills: Option<Name>,
}

fn user_in(value: Option<Value>) -> Option<Name> {
    match value {
        Some(Value::Text(user)) if !user.trim().is_empty() => Some(user),
        _ => None,
    }
}

/// Candidates are a text with commas between them, or a list of such texts and lists.
fn ids_in(value: &Value) -> Result<Vec<Name>, Failure> {
    let mut ids = Vec::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            Value::Null => {}
            Value::List(items) => pending.extend(items.iter()),
            Value::Text(text) => ids.extend(text.split(',').map(str::trim).filter(|id| !id.is_empty()).map(Name::from)),
            other => return Err(nobody(format!("a candidate must be text, found {}", other.kind()))),
        }
    }
    ids.sort_unstable();
    ids.dedup();
    if ids.len() > MOST_CANDIDATES {
        return Err(Failure::new(IncidentKind::Limit, format!("the task has more than {MOST_CANDIDATES} candidates")));
    }
    Ok(ids)
}

fn nobody(why: String) -> Failure {
    Failure::new(IncidentKind::Role, format!("the task has nobody to go to: {why}"))
}

impl Run<'_> {
    pub(super) fn candidates(&self, ix: TokenIx, role: Option<&RoleRef>) -> Result<Candidates, Failure> {
        match role {
            None => match self.node(ix).assignment() {
                Some(assignment) => self.assigned(ix, assignment),
                None => Ok(Candidates::default()),
            },
            Some(RoleRef::Declared(place)) => self.candidates_of_role(ix, &self.definition(ix).roles[*place]),
            Some(RoleRef::Item(name)) => {
                let user = user_in(self.reader(ix)(name)).ok_or_else(|| nobody(format!("`{name}` holds no user")))?;
                check_known(self.context.directory, &user).map_err(nobody)?;
                check_not_excepted(self.context.catalog, self.root, ix, &user).map_err(nobody)?;
                Ok(Candidates { assignee: Some(user), ..Candidates::default() })
            }
        }
    }

    fn assigned(&self, ix: TokenIx, assignment: &Assignment) -> Result<Candidates, Failure> {
        let evaluate = |code: &Option<Code>| code.as_ref().map_or(Ok(Value::Null), |code| self.evaluate(ix, code));
        let assignee = match evaluate(&assignment.user)? {
            user @ (Value::Null | Value::Text(_)) => user_in(Some(user)),
            other => return Err(nobody(format!("its assignee must be a user id as text, found {}", other.kind()))),
        };
        let offer =
            Offer { users: ids_in(&evaluate(&assignment.users)?)?, groups: ids_in(&evaluate(&assignment.groups)?)? };
        let is_offered = offer != Offer::default();
        match &assignee {
            Some(user) => check_known(self.context.directory, user).map_err(nobody)?,
            None if is_offered => {}
            None => return Err(nobody("its `assign` gives no user and no group".to_owned())),
        }
        Ok(Candidates { assignee, offer: is_offered.then(|| Box::new(offer)), ..Candidates::default() })
    }

    fn candidates_of_role(&self, ix: TokenIx, role: &Role) -> Result<Candidates, Failure> {
        let mut user = None;
        if role.sticky || role.group.is_none() {
            user = user_in(self.reader(self.root[ix].instance)(&role.id));
        }
        let mut fills = None;
        if user.is_none() {
            user = self.work_out_user(ix, role)?;
            fills = Some(role.id.clone());
        }
        let why_not = match user {
            Some(user) => {
                let allowed = check_role(role, &user, self.context.directory, &|_| None)
                    .and_then(|()| check_not_excepted(self.context.catalog, self.root, ix, &user));
                match allowed {
                    Ok(()) => {
                        return Ok(Candidates { assignee: Some(user), group: role.group.clone(), offer: None, fills });
                    }
                    Err(why) => why,
                }
            }
            None if role.user.is_some() => format!("the `user` of `{}` gives nobody", role.id),
            None => format!("`{}` holds no user", role.id),
        };
        if role.group.is_none() {
            return Err(nobody(format!("{why_not}, and the role has no group")));
        }
        Ok(Candidates { group: role.group.clone(), ..Candidates::default() })
    }

    /// What a role's `user` gives. A slip there stops the token, even if the role has a group to fall back on.
    pub(super) fn work_out_user(&self, ix: TokenIx, role: &Role) -> Result<Option<Name>, Failure> {
        let Some(code) = &role.user else { return Ok(None) };
        let place = format!("the `user` of `{}`", role.id);
        let value = self.evaluate(self.root[ix].instance, code).map_err(|fault| Failure::from(fault).at(&place))?;
        if !matches!(value, Value::Null | Value::Text(_)) {
            return Err(nobody(format!("{place} must give a user id as text, found {}", value.kind())));
        }
        let user = user_in(Some(value));
        if let Some(user) = &user {
            check_known(self.context.directory, user).map_err(nobody)?;
        }
        Ok(user)
    }

    /// Stores a user who was worked out in their role's variable. Gives the role, and what it held.
    pub(super) fn fill_role(&mut self, ix: TokenIx, candidates: &Candidates) -> Option<(Name, Value)> {
        let (role, user) = (candidates.fills.clone()?, candidates.assignee.clone()?);
        let instance = self.root[ix].instance;
        let before = self.reader(instance)(&role).unwrap_or_default();
        self.root.declare(instance, &role, Value::Text(user));
        Some((role, before))
    }
}
