//! Looking at instances and their tokens, and who may.

use std::collections::BTreeMap;

use tokenway_core::{
    Context, Directory, ErrorCode, InstanceId, InstanceRecord, Participant, Root, Status, TokenIx, Topic, WaitKind,
};

use super::Engine;
use super::list_budget::ListBudget;
use super::tasks::is_open_to;
use crate::errors::{Result, not_found};
use crate::request::{IncidentQuery, InstanceQuery};
use crate::runtime::is_unreadable;
use crate::store::{OpenWait, WaitQuery};
use crate::view::{self, Incident, Instance, Token};

/// An instance's root and its token there, unless it has ended.
pub(super) fn running(root: Option<&Root>, id: InstanceId) -> Option<(&Root, TokenIx)> {
    let root = root?;
    Some((root, root.find_instance(id)?))
}

/// Groups the rows of an index, so that a list reads each root once however their rows are mixed.
pub(super) fn by_root<T>(
    rows: impl IntoIterator<Item = T>,
    root_of: impl Fn(&T) -> InstanceId,
) -> BTreeMap<InstanceId, Vec<T>> {
    let mut groups: BTreeMap<InstanceId, Vec<T>> = BTreeMap::new();
    for row in rows {
        groups.entry(root_of(&row)).or_default().push(row);
    }
    groups
}

impl Engine {
    /// An instance as it stands. A participant gets no variables or incident texts; to others it is `not_found`.
    pub fn instance(&self, id: InstanceId) -> Result<Instance> {
        let sees_all = self.caller.privileged;
        match self.inspect(id, |context, root, top| view::running_instance(context, root, top, sees_all))? {
            Some(instance) => Ok(instance),
            None => self.ended(&self.record(id)?),
        }
    }

    /// The same without asking whether the caller is a participant, for the answer to their own command.
    pub(super) fn instance_for_any_caller(&self, id: InstanceId) -> Result<Instance> {
        let sees_all = self.caller.privileged;
        let found = self.runtime.read(self.root_of_instance(id)?, |context, root| {
            Ok(running(root, id).map(|(root, top)| view::running_instance(context, root, top, sees_all)))
        })?;
        match found {
            Some(instance) => Ok(instance),
            None => self.ended(&self.record(id)?),
        }
    }

    /// Instances, in order of starting.
    pub fn instances(&self, query: InstanceQuery) -> Result<Vec<Instance>> {
        let mut instances = Vec::new();
        let mut budget = self.list_budget("instances");
        let mut seen_by = None;
        if let Some(user) = self.viewer()? {
            let deployments = self.runtime.deployments()?;
            self.require_known(&deployments)?;
            let mut participants = groups_of(self.runtime.directory(&deployments), user);
            participants.push(Participant::User(user.into()));
            seen_by = Some(participants);
        }
        self.runtime.store.visit_instances(&query, seen_by.as_deref(), &mut |record| {
            instances.push(budget.admit(self.listed(&record)?)?);
            Ok(())
        })?;
        Ok(instances)
    }

    fn listed(&self, record: &InstanceRecord) -> Result<Instance> {
        if record.status != Status::Running {
            return self.ended(record);
        }
        match self.instance_for_any_caller(record.id) {
            // One that was purged meanwhile is shown as it was listed.
            Err(error) if error.code() == ErrorCode::NotFound => self.ended(record),
            Err(error) if is_unreadable(&error) => {
                Ok(view::unreadable_instance(record, &error, self.caller.privileged))
            }
            shown => shown,
        }
    }

    /// The open incidents of all instances, oldest first. For the operator.
    pub fn incidents(&self, query: IncidentQuery) -> Result<Vec<Incident>> {
        self.require_operator("list incidents")?;
        loop {
            let unreadable = self.runtime.unreadable.ids();
            let incidents = self.list_incidents(&query)?;
            // Listing may have come upon an unreadable root, whose own incident belongs earlier in the list.
            if self.runtime.unreadable.ids().iter().all(|root| unreadable.contains(root)) {
                return Ok(incidents);
            }
        }
    }

    fn list_incidents(&self, query: &IncidentQuery) -> Result<Vec<Incident>> {
        let limit = query.limit.unwrap_or(usize::MAX);
        let mut after = query.after.map(|after| (0, after.into()));
        let mut incidents = Vec::new();
        let mut budget = self.list_budget("incidents");
        // Some may be closed meanwhile, so a page can take more than one look.
        while incidents.len() < limit {
            let wanted = limit - incidents.len();
            let open = self.runtime.store.waits(&WaitQuery { after, ..WaitQuery::on(&Topic::Incident, wanted) })?;
            let is_last = open.len() < wanted;
            after = open.last().map(|last| (last.due, last.id));
            for (root, waits) in by_root(open, |wait| wait.root) {
                incidents.extend(self.incidents_of(root, &waits, &mut budget)?);
            }
            if is_last {
                break;
            }
        }
        incidents.sort_unstable_by_key(|incident| incident.id);
        Ok(incidents)
    }

    fn incidents_of(&self, id: InstanceId, waits: &[OpenWait], budget: &mut ListBudget) -> Result<Vec<Incident>> {
        let found = self.runtime.read(id, |context, root| {
            let Some(root) = root else { return Ok(Vec::new()) };
            let tokens = waits.iter().filter_map(|wait| root.find_wait(WaitKind::Incident, wait.id));
            let incidents = tokens.filter_map(|token| view::incident(context, root, token, true));
            incidents.map(|incident| budget.admit(incident)).collect()
        });
        let is_listed_as_unreadable = waits.iter().any(|wait| InstanceId::from(wait.id) == id);
        match found {
            Err(error) if is_unreadable(&error) => {
                Ok(Vec::from_iter(is_listed_as_unreadable.then(|| view::unreadable_incident(id, &error, true))))
            }
            Ok(incidents) if is_listed_as_unreadable => {
                self.runtime.set_unreadable_incident(id, false);
                Ok(incidents)
            }
            found => found,
        }
    }

    /// The root instances that this engine has found it cannot read. It does not ask the database, so it suits a
    /// metric; [`incidents`](Self::incidents) lists those that any engine has found, with the cause. For the operator.
    pub fn unreadable_instances(&self) -> Result<Vec<InstanceId>> {
        self.require_operator("list unreadable instances")?;
        Ok(self.runtime.unreadable.ids())
    }

    /// Where the tokens of an instance and its children are, and why each waits.
    ///
    /// ```
    /// # let engine = tokenway::Engine::in_memory();
    /// engine.load_str("
    /// process: order
    /// nodes:
    ///   start: { type: start, next: split }
    ///   split: { type: parallel_gateway, next: [pay, join] }
    ///   pay: { type: user_task, next: join }
    ///   join: { type: parallel_gateway, next: done }
    ///   done: { type: end }
    /// ")?;
    /// let order = engine.start(tokenway::Start::new("order"))?;
    /// let tokens = engine.tokens(order.id)?;
    /// assert_eq!((&*tokens[1].node, &*tokens[1].reason), ("join", "waits for a token from pay"));
    /// # Ok::<(), tokenway::Error>(())
    /// ```
    pub fn tokens(&self, id: InstanceId) -> Result<Vec<Token>> {
        let tokens = self.inspect(id, |context, root, key| view::tokens(context, root, key, self.caller.privileged))?;
        tokens.unwrap_or(Ok(Vec::new()))
    }

    pub(super) fn ended(&self, record: &InstanceRecord) -> Result<Instance> {
        let mut deployments = self.runtime.cached_deployments();
        if deployments.catalog.version(&record.process, record.version).is_err() {
            deployments = self.runtime.deployments()?;
        }
        self.runtime.with_context(&deployments, |context| view::ended_instance(context, record, self.caller.privileged))
    }

    pub(super) fn record(&self, id: InstanceId) -> Result<InstanceRecord> {
        self.runtime.store.instance(id)?.ok_or_else(|| not_found("instance", id))
    }

    /// Looks at an instance if the caller is a participant. Gives `None` if it has ended.
    pub(super) fn inspect<T>(&self, id: InstanceId, look: impl Fn(&Context, &Root, TokenIx) -> T) -> Result<Option<T>> {
        let viewer = self.viewer()?;
        self.runtime.read(self.root_of_instance(id)?, |context, root| {
            let running = running(root, id);
            if let Some(user) = viewer
                && !self.may_see(context, user, id, running)?
            {
                return Err(not_found("instance", id));
            }
            Ok(running.map(|(root, top)| look(context, root, top)))
        })
    }

    fn may_see(
        &self,
        context: &Context,
        user: &str,
        id: InstanceId,
        running: Option<(&Root, TokenIx)>,
    ) -> Result<bool> {
        if !context.directory.allows_user(user) {
            return Ok(false);
        }
        Ok(self.runtime.store.is_participant(&Participant::User(user.into()), id)?
            || running.is_some_and(|(root, top)| has_task_in(context, root, top, user))
            || self.is_in_viewing_group(context, user, id)?
            || running.is_some_and(|(root, top)| self.has_action_in(context, root, top)))
    }

    fn is_in_viewing_group(&self, context: &Context, user: &str, instance: InstanceId) -> Result<bool> {
        for group in groups_of(context.directory, user) {
            if self.runtime.store.is_participant(&group, instance)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn groups_of(directory: &dyn Directory, user: &str) -> Vec<Participant> {
    directory.groups(user).into_iter().map(|group| Participant::Group(group.into())).collect()
}

fn has_task_in(context: &Context, root: &Root, instance: TokenIx, user: &str) -> bool {
    let mut tasks = root.waits(WaitKind::Task, None);
    tasks.any(|token| root.is_within(token, instance) && is_open_to(context, root, token, Some(user)))
}
