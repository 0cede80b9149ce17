//! Moving the tokens of one instance.

use std::collections::BTreeSet;

use tokenway_core::{self as core, Command, Context, Effects, ErrorCode, EventKind, FieldError, InstanceId, Root};
use tokenway_core::{Repair, RepairKind};
use tokenway_model::Category;

use super::Engine;
use super::soundness::Verdicts;
use crate::errors::Result;
use crate::request::Move;
use crate::view::{self, Instance, Token};

/// How many nodes `from` and `to` may each name.
const MOST_NODES: usize = 1000;

fn repair<'a>(request: &'a Move, judge: &'a Verdicts) -> Result<Repair<'a>> {
    let Move { instance, from, to, force, .. } = request;
    if to.is_empty() {
        return Err(vec![FieldError::new("to", "required", "is required")].into());
    }
    for (field, nodes) in [("from", from), ("to", to)] {
        if nodes.len() > MOST_NODES {
            return Err(
                vec![FieldError::new(field, "max_length", format!("may name {MOST_NODES} nodes at most"))].into()
            );
        }
    }
    Ok(Repair { instance: *instance, kind: RepairKind::Move { from, to }, force: *force, judge })
}

impl Engine {
    /// Withdraws tokens and puts new ones before other nodes, to send an instance back or to skip a step. For the
    /// operator.
    ///
    /// It is a `conflict` if the instance could then deadlock or double up, and could not before.
    ///
    /// ```
    /// # use tokenway::{Engine, Move, Start};
    /// # let engine = Engine::in_memory();
    /// engine.load_str("
    /// process: order
    /// nodes:
    ///   start: { type: start, next: check }
    ///   check: { type: user_task, next: ship }
    ///   ship: { type: user_task, next: done }
    ///   done: { type: end }
    /// ")?;
    /// let order = engine.start(Start::new("order"))?;
    /// engine.move_tokens(Move::new(order.id).to("ship").reason("checked by phone"))?;
    /// assert_eq!(engine.tokens(order.id)?[0].node, "ship");
    /// # Ok::<(), tokenway::Error>(())
    /// ```
    #[tracing::instrument(level = "debug", skip_all, fields(instance = %request.instance))]
    pub fn move_tokens(&self, request: Move) -> Result<Instance> {
        self.require_operator("move tokens")?;
        let engine = self.with_reason(request.reason.as_deref())?;
        let (id, judge) = (request.instance, Verdicts::default());
        let (repair, root) = (repair(&request, &judge)?, self.root_of_instance(id)?);
        if request.dry_run {
            return engine
                .rehearse(root, repair, |context, root, effects| self.instance_after(context, root, effects, id));
        }
        engine.run_command_showing(root, Command::Repair(repair), id)
    }

    /// The tokens that [`move_tokens`](Self::move_tokens) would leave, or its refusal. Changes nothing.
    pub fn preview_move(&self, request: Move) -> Result<Vec<Token>> {
        self.require_operator("move tokens")?;
        let engine = self.with_reason(request.reason.as_deref())?;
        let (id, judge) = (request.instance, Verdicts::default());
        engine.rehearse(self.root_of_instance(id)?, repair(&request, &judge)?, |context, root, _| {
            root.find_instance(id).map_or(Ok(Vec::new()), |top| view::tokens(context, root, top, true))
        })
    }

    /// The ids of the activities that an instance has completed and can safely be sent back to, with a move that has
    /// no `from`. They are in the order of the file. For the operator.
    pub fn places_to_send_back(&self, instance: InstanceId) -> Result<Vec<String>> {
        self.require_operator("move tokens")?;
        let record = self.record(instance)?;
        let mut completed = BTreeSet::new();
        self.read_history(record.root, 0, |entry| {
            if entry.instance == instance && entry.event == EventKind::NodeCompleted {
                completed.extend(entry.node.as_deref().map(str::to_owned));
            } else if entry.instance == instance
                && let Some(migration) = core::Migration::of(entry)
            {
                completed = completed.iter().map(|id| migration.new_id(id).to_owned()).collect();
            }
            Ok(true)
        })?;
        let catalog = &self.runtime.deployments()?.catalog;
        let (judge, mut places) = (Verdicts::default(), Vec::new());
        for node in &catalog[catalog.version(&record.process, record.version)?].nodes {
            if node.kind.category() != Category::Activity || !completed.contains(&*node.id) {
                continue;
            }
            let request = Move::new(instance).to(&*node.id);
            match self.rehearse(record.root, repair(&request, &judge)?, |_, _, _| Ok(())) {
                Ok(()) => places.push(node.id.to_string()),
                Err(error) if matches!(error.code(), ErrorCode::Conflict | ErrorCode::InvalidInput) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(places)
    }

    /// Runs a repair on a copy of a root, and shows the result to `look`.
    pub(super) fn rehearse<T>(
        &self,
        root: InstanceId,
        repair: Repair,
        look: impl Fn(&Context, &Root, &Effects) -> Result<T>,
    ) -> Result<T> {
        self.runtime.read(root, |context, root| {
            let root = root.ok_or_else(|| Command::Repair(repair).too_late())?;
            // The application's own random numbers cannot be copied, and must not be used up.
            let context = &Context { random: None, ..*context };
            let (copy, effects) = core::repaired(context, root, &self.caller, repair)?;
            look(context, &copy, &effects)
        })
    }
}
