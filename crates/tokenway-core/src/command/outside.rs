//! What comes from outside other than people's tasks: timers, messages, signals and workers.

use tokenway_model::NodeIx;
use tokenway_script::Dice;
use uuid::Uuid;

use super::{Command, conflict};
use crate::run::{NewInstance, Run};
use crate::token::NO_PARENT;
use crate::{Context, DefIx, Effects, Error, Job, LeaseId, Root, TokenIx, Variables, WaitKind, size};

/// Starts an instance at a start node whose trigger has fired.
pub fn start_at(
    context: &Context,
    definition: DefIx,
    start: NodeIx,
    received: &Variables,
    dice: Dice,
) -> (Root, Effects) {
    let mut root = Root::new((context.new_id)().into(), context.catalog.size(), dice);
    let mut run = Run::new(context, &mut root);
    let received = Some(received.clone());
    run.open_instance(NewInstance {
        caller: NO_PARENT,
        definition,
        start,
        key: None,
        user: None,
        values: Vec::new(),
        received,
    });
    let effects = run.run_until_waiting();
    (root, effects)
}

/// Fires those of these triggers that are still armed. One may disarm another.
pub(super) fn fire(run: &mut Run, triggers: &[Uuid], values: &Variables) -> Result<(), Error> {
    let mut fired = false;
    let bytes = size::of_variables(values);
    for &id in triggers {
        let kinds = [WaitKind::Timer, WaitKind::Message, WaitKind::Signal];
        if let Some(ix) = kinds.into_iter().find_map(|kind| run.root.find_wait(kind, id)) {
            run.fire(ix, values, bytes);
            fired = true;
        }
    }
    if fired { Ok(()) } else { Err(Command::Fire { triggers, values }.too_late()) }
}

/// The job that is listed under this lease id, whether or not a worker holds it.
pub fn find_job(root: &Root, lease: LeaseId) -> Result<(TokenIx, &Job), Error> {
    let found = root.find_wait(WaitKind::Job, lease).and_then(|ix| Some((ix, root[ix].job()?)));
    found.ok_or_else(|| lease_is_over(lease))
}

pub(super) fn find_leased(root: &Root, lease: LeaseId) -> Result<TokenIx, Error> {
    let (ix, job) = find_job(root, lease)?;
    if !job.is_leased {
        return Err(lease_is_over(lease));
    }
    Ok(ix)
}

pub(super) fn lease_is_over(lease: LeaseId) -> Error {
    conflict(format!("the lease {lease} is not held: the job is over, or has passed to another worker"))
}
