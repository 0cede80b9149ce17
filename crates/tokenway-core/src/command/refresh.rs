//! Setting variables, and bringing what waits up to date with them.

use tokenway_script::Values;

use super::handover::set_assignee;
use super::{Actor, set};
use crate::root::Checkpoint;
use crate::run::{Refreshed, Run};
use crate::{Error, EventKind, TokenIx};

pub(super) fn set_and_refresh(run: &mut Run, instance: TokenIx, actor: &Actor, values: &Values) -> Result<(), Error> {
    let worked_out = run.worked_out_roles(instance);
    let mut checkpoint = Checkpoint::new(run.root);
    checkpoint.save(run.root, instance);
    set(run, instance, actor, values, EventKind::VariablesSet)?;
    let changes = match run.plan_refresh(instance, values, &worked_out, &mut checkpoint) {
        Ok(changes) => changes,
        Err(refusal) => {
            checkpoint.restore(run.root);
            return Err(refusal);
        }
    };
    for (ix, change) in changes {
        if let Refreshed::Task(task) = &change {
            let event = if task.assignee.is_some() { EventKind::TaskAssigned } else { EventKind::TaskReleased };
            set_assignee(run, ix, actor, task.assignee.clone(), event);
        }
        run.apply_refresh(ix, change);
    }
    Ok(())
}
