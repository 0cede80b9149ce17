//! Moving running instances to another version, each in a transaction of its own.

use tokenway_core::{Catalog, Command, Context, Effects, ErrorCode, FieldError, InstanceRecord, Root, Status};
use tokenway_core::{InstanceId, Migration, Repair, RepairKind};

use super::Engine;
use super::soundness::Verdicts;
use crate::errors::Result;
use crate::receipts;
use crate::request::{InstanceQuery, Migrate};
use crate::runtime::{Preconditions, is_unreadable};
use crate::view::{Migrated, RefusedInstance};

/// How many instances are listed at a time.
const PAGE: usize = 256;

struct Batch<'a> {
    request: &'a Migrate,
    to: u32,
    judge: Verdicts,
    outcome: Migrated,
}

impl Batch<'_> {
    /// A damaged record has the version 0. It is tried, so that it is not passed over in silence.
    fn includes(&self, record: &InstanceRecord) -> bool {
        let Migrate { from, to, .. } = *self.request;
        // "The latest" must not take back an instance of a version that was deployed meanwhile.
        let is_elsewhere = if to.is_some() { record.version != self.to } else { record.version < self.to };
        record.version == 0 || (is_elsewhere && from.is_none_or(|from| from == record.version))
    }

    fn refuse(&mut self, instance: InstanceId, reason: impl Into<String>) {
        self.outcome.refused.push(RefusedInstance { instance, reason: reason.into() });
    }
}

/// The version to go to. A slip in `map` is refused here, since it would otherwise count as no mapping.
fn check_request(catalog: &Catalog, request: &Migrate) -> Result<u32> {
    let Migrate { process, from, to, map, .. } = request;
    let latest = catalog.latest(process)?;
    let target = to.map_or(Ok(latest), |to| catalog.version(process, to))?;
    let from = from.map(|from| catalog.version(process, from)).transpose()?;
    let to = catalog.deployed(target).version;
    let was_a_node = |id: &str| match from {
        Some(from) => catalog[from].find(id).is_some(),
        None => catalog.versions(process).any(|definition| definition.find(id).is_some()),
    };
    let mut problems = Vec::new();
    for (old, new) in map {
        if !was_a_node(old) {
            problems.push(FieldError::new("map", "unknown", format!("no version to migrate from has a node `{old}`")));
        }
        if catalog[target].find(new).is_none() {
            problems.push(FieldError::new("map", "unknown", format!("version {to} has no node `{new}`")));
        }
    }
    if problems.is_empty() { Ok(to) } else { Err(problems.into()) }
}

impl Engine {
    /// Moves the running instances of a process to another version, the latest by default. For the operator.
    ///
    /// Each is migrated whole, or refused with a reason and left as it was. If the batch is stopped, running it again
    /// does the rest.
    ///
    /// ```
    /// # use tokenway::{Engine, Migrate, Start};
    /// # let engine = Engine::in_memory();
    /// engine.load_str("{process: p, nodes: {s: {type: start, next: a}, a: {type: user_task, next: e}, e: {type: end}}}")?;
    /// let instance = engine.start(Start::new("p"))?;
    /// engine.load_str("{process: p, nodes: {s: {type: start, next: b}, b: {type: user_task, next: e}, e: {type: end}}}")?;
    /// assert_eq!(engine.migrate(Migrate::new("p").map("a", "b"))?.migrated, [instance.id]);
    /// # Ok::<(), tokenway::Error>(())
    /// ```
    pub fn migrate(&self, request: Migrate) -> Result<Migrated> {
        self.migrate_with_progress(request, |_| {})
    }

    /// Like [`migrate`](Self::migrate), and shows the answer so far to `progress` after each instance.
    #[tracing::instrument(level = "debug", skip_all, fields(process = ?request.process))]
    pub fn migrate_with_progress(&self, request: Migrate, mut progress: impl FnMut(&Migrated)) -> Result<Migrated> {
        self.require_operator("migrate instances")?;
        let engine = self.with_reason(request.reason.as_deref())?;
        if request.dry_run {
            return engine.migrate_all(&request, &mut progress);
        }
        engine.idempotent(&("migrate", &request), |id| {
            receipts::remember(&*self.runtime.store, id, engine.migrate_all(&request, &mut progress)?)
        })
    }

    fn migrate_all(&self, request: &Migrate, progress: &mut dyn FnMut(&Migrated)) -> Result<Migrated> {
        let to = check_request(&self.runtime.deployments()?.catalog, request)?;
        let mut batch = Batch { request, to, judge: Verdicts::default(), outcome: Migrated::default() };
        if let Some(instance) = request.instance {
            self.migrate_named(&mut batch, &self.record(instance)?)?;
            progress(&batch.outcome);
            return Ok(batch.outcome);
        }
        let mut query = InstanceQuery::new().process(&*request.process).status(Status::Running).limit(PAGE);
        loop {
            let page = self.runtime.store.instances(&query, None)?;
            let Some(last) = page.last() else { return Ok(batch.outcome) };
            query = query.after(last.id);
            for record in &page {
                if batch.includes(record) {
                    self.migrate_one(&mut batch, record)?;
                    progress(&batch.outcome);
                }
            }
        }
    }

    fn migrate_named(&self, batch: &mut Batch, record: &InstanceRecord) -> Result<()> {
        let Migrate { process, from, .. } = batch.request;
        if *record.process != **process {
            let message = format!("is an instance of `{}`, and not of `{process}`", record.process);
            return Err(vec![FieldError::new("instance", "rule", message)].into());
        }
        if record.status != Status::Running {
            batch.refuse(record.id, "it has already ended");
        } else if batch.includes(record) {
            self.migrate_one(batch, record)?;
        } else if let Some(from) = from
            && record.version != batch.to
        {
            batch.refuse(record.id, format!("it is on version {}, and not on {from}", record.version));
        }
        Ok(())
    }

    fn migrate_one(&self, batch: &mut Batch, record: &InstanceRecord) -> Result<()> {
        let Migrate { map, force, dry_run, .. } = batch.request;
        let kind = RepairKind::Migrate { to: batch.to, map };
        let repair = Repair { instance: record.id, kind, force: *force, judge: &batch.judge };
        let no_answer = |_: &Context, _: &Root, _: &Effects| Ok(());
        let result = if *dry_run {
            self.rehearse(record.root, repair, no_answer)
        } else {
            let command = Command::Repair(repair);
            let committed = self.runtime.step(record.root, &self.caller, command, &Preconditions::default(), no_answer);
            // A new subscription may find a message waiting.
            committed.map(|committed| drop(self.runtime.deliver(committed.follow_up)))
        };
        match result {
            Ok(()) => batch.outcome.migrated.push(record.id),
            Err(error) if error.code() == ErrorCode::Storage && !is_unreadable(&error) => return Err(error),
            Err(error) => {
                // It may have ended, or been migrated by someone else, since it was listed.
                let now = self.runtime.store.instance(record.id)?;
                if now.is_some_and(|now| now.status == Status::Running && now.version != batch.to) {
                    batch.refuse(record.id, error.message());
                }
            }
        }
        Ok(())
    }

    /// The versions that an instance has been migrated from, oldest first.
    pub(super) fn earlier_versions(&self, record: &InstanceRecord) -> Result<Vec<u32>> {
        let mut versions = Vec::new();
        if self.runtime.deployments()?.catalog.newest(&record.process).is_none_or(|newest| newest.version == 1) {
            return Ok(versions);
        }
        self.read_history(record.root, 0, |entry| {
            if entry.instance == record.id {
                versions.extend(Migration::of(entry).map(|migration| migration.from));
            }
            Ok(true)
        })?;
        Ok(versions)
    }
}
