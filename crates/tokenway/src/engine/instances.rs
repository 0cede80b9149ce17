//! Looking at instances and their tokens, and who may.

use std::collections::BTreeMap;

use tokenway_core::{
    Context, Directory, ErrorCode, InstanceId, InstanceRecord, Participant, Root, Status, TokenIx, WaitKind,
};

use super::Engine;
use super::tasks::is_open_to;
use crate::errors::{Result, not_found};
use crate::runtime::is_unreadable;
use crate::view::{self, Instance, Token};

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

    pub(super) fn listed(&self, record: &InstanceRecord) -> Result<Instance> {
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

pub(super) fn groups_of(directory: &dyn Directory, user: &str) -> Vec<Participant> {
    directory.groups(user).into_iter().map(|group| Participant::Group(group.into())).collect()
}

fn has_task_in(context: &Context, root: &Root, instance: TokenIx, user: &str) -> bool {
    let mut tasks = root.waits(WaitKind::Task, None);
    tasks.any(|token| root.is_within(token, instance) && is_open_to(context, root, token, Some(user)))
}
