//! Looking at instances and their tokens, and who may.

use tokenway_core::{Context, InstanceRecord, Root, TokenIx, Topic, WaitKind};

use super::tasks::is_open_to;
use super::{Engine, not_found};
use crate::store::WaitQuery;
use crate::{ErrorCode, Incident, IncidentQuery, Instance, InstanceId, InstanceQuery, Result, Status, Token, view};

/// An instance's root and its token there, unless it has ended.
pub(super) fn running(root: Option<&Root>, id: InstanceId) -> Option<(&Root, TokenIx)> {
    root.and_then(|root| Some((root, root.find_instance(id)?)))
}

impl Engine {
    /// An instance as it stands. A participant gets no variables or incident texts; to others it is `not_found`.
    pub fn instance(&self, id: InstanceId) -> Result<Instance> {
        let running =
            self.inspect(id, |context, root, key| view::running_instance(context, root, key, self.caller.privileged))?;
        running.map_or_else(|| self.ended(&self.record(id)?), Ok)
    }

    /// Instances, in order of starting.
    pub fn instances(&self, query: InstanceQuery) -> Result<Vec<Instance>> {
        let records = self.shared.store.instances(&query, self.viewer()?)?;
        let show = |record: &InstanceRecord| {
            if record.status == Status::Running { self.instance(record.id) } else { self.ended(record) }
        };
        // One that was purged meanwhile is shown as it was listed.
        let or_as_listed = |record: &InstanceRecord| match show(record) {
            Err(error) if error.code() == ErrorCode::NotFound => self.ended(record),
            shown => shown,
        };
        records.iter().map(or_as_listed).collect()
    }

    /// The open incidents of all instances, oldest first. For the operator.
    pub fn incidents(&self, query: IncidentQuery) -> Result<Vec<Incident>> {
        self.require_operator("list incidents")?;
        let (mut incidents, limit) = (Vec::new(), query.limit.unwrap_or(usize::MAX));
        let mut waits =
            WaitQuery { after: query.after.map(|after| (0, after.into())), ..WaitQuery::on(&Topic::Incident, limit) };
        while waits.limit > 0 {
            let open = self.shared.store.waits(&waits)?;
            for found in &open {
                incidents.extend(self.read(found.root, |context, root| {
                    Ok(root.and_then(|root| {
                        view::incident(context, root, root.find_wait(WaitKind::Incident, found.id)?, true)
                    }))
                })?);
            }
            // Some may have been closed meanwhile.
            waits.limit = if open.len() < waits.limit { 0 } else { limit - incidents.len() };
            waits.after = open.last().map(|last| (last.due, last.id));
        }
        Ok(incidents)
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
        Ok(tokens.unwrap_or_default())
    }

    fn ended(&self, record: &InstanceRecord) -> Result<Instance> {
        let mut known = self.last_known();
        if known.catalog.version(&record.process, record.version).is_err() {
            known = self.known()?;
        }
        self.with_context(&known, |context| view::ended_instance(context, record, self.caller.privileged))
    }

    pub(super) fn record(&self, id: InstanceId) -> Result<InstanceRecord> {
        self.shared.store.instance(id)?.ok_or_else(|| not_found("instance", id))
    }

    pub(super) fn root_of_instance(&self, id: InstanceId) -> Result<InstanceId> {
        if self.shared.roots.holds(id) { Ok(id) } else { Ok(self.record(id)?.root) }
    }

    /// Looks at an instance if the caller is a participant. Gives `None` if it has ended.
    pub(super) fn inspect<T>(
        &self,
        id: InstanceId,
        look: impl FnOnce(&Context, &Root, TokenIx) -> T,
    ) -> Result<Option<T>> {
        let viewer = self.viewer()?;
        self.read(self.root_of_instance(id)?, |context, root| {
            let running = running(root, id);
            let has_task = |(root, top): (&Root, TokenIx)| {
                root.waits(WaitKind::Task, None)
                    .any(|key| root.is_within(key, top) && is_open_to(context, root, key, viewer))
            };
            match viewer {
                Some(user) if !self.shared.store.has_acted(user, id)? && !running.is_some_and(has_task) => {
                    Err(not_found("instance", id))
                }
                _ => Ok(running.map(|(root, key)| look(context, root, key))),
            }
        })
    }
}
