//! The statements that store one command. It writes what it changed, and no more.

use tokenway_core::{Effects, InstanceId};

use super::{Cell, Statement, files, history, instances, outbox, receipts, tasks, waits};
use crate::errors::Result;
use crate::store::{Claim, Commit, StateWrite, Written};

/// The guards come first, and always in this order, so that transactions take their locks in the same order.
pub(super) fn statements(commit: Commit) -> Result<Vec<Statement>> {
    let Commit {
        root,
        at,
        revision,
        history_length,
        state,
        closes_all_waits,
        effects,
        tasks,
        titles,
        outbox,
        claim,
        needed_files,
        receipt,
    } = commit;
    let Effects { history, instances, waits, participants, files, .. } = effects;

    let mut statements = receipts::begin(receipt, Some(root));
    // One that is ended by force has no revision either, if its row is lost.
    let is_new = revision == 0 && !closes_all_waits;
    if is_new && let Some(keyed) = instances.iter().find(|record| record.id == root && record.key.is_some()) {
        statements.push(instances::take_business_key(keyed)?);
    }
    if let Some(state) = state {
        statements.extend(write_state(root, revision, history_length + history.len() as u64, state));
    }
    match claim {
        None => {}
        Some(Claim::Message(id)) => statements.push(outbox::claim(id)),
        Some(Claim::Schedule(id, next)) => statements.push(waits::claim_schedule(&id, &next)?),
    }
    statements.extend(files::attach(root, &files, &needed_files));

    if closes_all_waits {
        // These scan their tables. That is rare, while an index by root would cost at every command.
        let sql = "UPDATE tokenway_waits SET topic = NULL WHERE topic IS NOT NULL AND root = $1";
        statements.push(Statement::new(sql, [root.into()]));
        statements.push(Statement::new("DELETE FROM tokenway_tasks WHERE root = $1", [root.into()]));
    }
    statements.extend(outbox::insert(&outbox)?);
    statements.extend(instances::upsert(&instances)?);
    statements.extend(waits::upsert(root, &waits, &tasks));
    statements.extend(tasks::delete_closed(&waits, &tasks));
    statements.extend(tasks::upsert(&tasks)?);
    statements.extend(tasks::write_titles(titles));
    statements.extend(instances::admit(root, participants));
    statements.extend(history::append(root, at, history_length, history)?);
    Ok(statements)
}

/// The revision is the guard: if another engine has committed since this one read, no row matches.
fn write_state(root: InstanceId, revision: u64, history_length: u64, state: StateWrite) -> Vec<Statement> {
    let has_ended = state.has_ended();
    let is_new = revision == 0;
    let mut statements = Vec::new();
    if has_ended && !is_new {
        let sql = "DELETE FROM tokenway_roots WHERE id = $1 AND revision = $2";
        statements.push(Statement::new(sql, [root.into(), Cell::count(revision)]).or(Written::Stale));
    }
    if !has_ended {
        let inline = state.inline.map(Cell::Text).into();
        let row =
            [root.into(), Cell::count(revision + 1), Cell::count(history_length), Cell::count(state.size), inline];
        if is_new {
            let sql =
                "INSERT INTO tokenway_roots (id, revision, history_length, size, state) VALUES ($1, $2, $3, $4, $5)";
            statements.push(Statement::new(sql, row));
        } else {
            let sql = "UPDATE tokenway_roots SET revision = $2, history_length = $3, size = $4, state = $5
                WHERE id = $1 AND revision + 1 = $2";
            statements.push(Statement::new(sql, row).or(Written::Stale));
        }
    }
    if state.drop_patches {
        statements.push(Statement::new("DELETE FROM tokenway_patches WHERE root = $1", [root.into()]));
    }
    if let Some(patch) = state.patch {
        let sql = "INSERT INTO tokenway_patches (root, revision, state) VALUES ($1, $2, $3)";
        statements.push(Statement::new(sql, [root.into(), Cell::count(revision + 1), Cell::Text(patch)]));
    }
    statements
}
