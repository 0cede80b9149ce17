//! The statements that store one command. It writes what it changed, and no more.

use std::collections::{BTreeMap, BTreeSet};

use tokenway_core::{Effects, InstanceRecord};

use super::encoding::{HISTORY_CHUNK, encode, encode_history, indexable, topic_text};
use super::{Cell, Row, Statement};
use crate::store::{Claim, Commit, Letter, Receipt, StateWrite, Written};
use crate::{InstanceId, Result, Status};

const INSERT_INSTANCES: &str =
    "INSERT INTO tokenway_instances (id, root, parent, process, status, business_key, ended_at, record) VALUES {rows}";

pub(super) fn statements(commit: Commit) -> Result<Vec<Statement>> {
    let Commit { root, at, revision, state, effects, letters, claim, receipt } = commit;
    let Effects { history, instances, waits, participants, sent: _ } = effects;
    let instances: BTreeMap<_, _> = instances.into_iter().map(|record| (record.id, record)).collect();
    let mut statements = begin(receipt, Some(root));
    if let Some(keyed) = instances.get(&root).filter(|record| revision == 0 && record.key.is_some()) {
        // Inserted as running even if it has already ended, because it still needs its key to be free.
        let row = instance_row(&InstanceRecord { status: Status::Running, ..keyed.clone() })?;
        let insert = Statement::for_rows(&format!("{INSERT_INSTANCES} ON CONFLICT DO NOTHING"), vec![row]);
        statements.extend(insert.into_iter().map(|statement| statement.or(Written::KeyInUse)));
    }
    if !history.is_empty() {
        write_state(&mut statements, root, revision, revision + history.len() as u64, state);
    }
    // After the root's row, so that every transaction takes its locks in the same order.
    statements.extend(claim.map(use_up).transpose()?);
    statements.extend(post(&letters)?);

    let update = "ON CONFLICT (id) DO UPDATE SET status = excluded.status, ended_at = excluded.ended_at, record = excluded.record";
    if !instances.is_empty() {
        let rows = instances.values().map(instance_row).collect::<Result<_>>()?;
        statements.extend(Statement::for_rows(&format!("{INSERT_INSTANCES} {update}"), rows));
    }

    let waits: BTreeMap<_, _> = waits.into_iter().map(|wait| (wait.id, wait)).collect();
    let rows = waits.values().map(|wait| {
        let topic = wait.open.then(|| topic_text(&wait.topic));
        vec![Cell::Id(wait.id), root.into(), wait.topic.kind().as_str().into(), topic.into(), wait.due.into()]
    });
    let sql = "INSERT INTO tokenway_waits (id, root, kind, topic, due) VALUES {rows}
        ON CONFLICT (id) DO UPDATE SET topic = excluded.topic, due = excluded.due";
    statements.extend(Statement::for_rows(sql, rows.collect()));

    let participants: BTreeSet<_> = participants.into_iter().collect();
    let rows = participants.into_iter().map(|(user, instance)| vec![indexable(&user), instance.into(), root.into()]);
    let sql = "INSERT INTO tokenway_participants (participant, instance, root) VALUES {rows} ON CONFLICT DO NOTHING";
    statements.extend(Statement::for_rows(sql, rows.collect()));

    let (mut entries, mut last, mut rows) = (history.into_iter(), revision as i64, Vec::new());
    while entries.len() > 0 {
        last += entries.len().min(HISTORY_CHUNK) as i64;
        rows.push(vec![root.into(), last.into(), encode_history(root, at, entries.by_ref().take(HISTORY_CHUNK))?]);
    }
    statements.extend(Statement::for_rows("INSERT INTO tokenway_history (root, last, entries) VALUES {rows}", rows));
    Ok(statements)
}

/// A transaction's first statements. The receipt comes first, so that a repeat is known as one before anything else.
pub(super) fn begin(receipt: Option<Receipt>, root: Option<InstanceId>) -> Vec<Statement> {
    let Some(Receipt { request, at, fingerprint, answer }) = receipt else { return Vec::new() };
    let sql = "INSERT INTO tokenway_requests (id, root, at, fingerprint, answer) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
    let [request, fingerprint, answer] = [request, fingerprint, answer].map(Cell::Text);
    vec![
        Statement::new(sql, [request, root.into(), at.unix_micros().into(), fingerprint, answer]).or(Written::Repeated),
    ]
}

pub(super) fn use_up(claim: Claim) -> Result<Statement> {
    let statement = match claim {
        Claim::Letter(id) => Statement::new("DELETE FROM tokenway_letters WHERE id = $1", [Cell::Id(id)]),
        Claim::Schedule(id, next) => {
            let sql = "INSERT INTO tokenway_schedules (id, fired, timer) VALUES ($1, $2, $3) ON CONFLICT (id)
                DO UPDATE SET fired = excluded.fired, timer = excluded.timer WHERE tokenway_schedules.fired = excluded.fired - 1";
            Statement::new(sql, [indexable(&id), next.fired.into(), encode(&next.timer)?])
        }
    };
    Ok(statement.or(Written::Taken))
}

pub(super) fn post(letters: &[Letter]) -> Result<Vec<Statement>> {
    let row = |letter: &Letter| {
        Ok(vec![
            Cell::Id(letter.id),
            topic_text(&letter.topic),
            encode(&letter.topic)?,
            letter.expires.unix_micros().into(),
            encode(letter)?,
        ])
    };
    let rows = letters.iter().map(row).collect::<Result<_>>()?;
    Ok(Statement::for_rows("INSERT INTO tokenway_letters (id, topic, address, expires, letter) VALUES {rows}", rows))
}

fn instance_row(record: &InstanceRecord) -> Result<Row> {
    Ok(vec![
        record.id.into(),
        record.root.into(),
        record.parent.into(),
        indexable(&record.process),
        record.status.as_str().into(),
        record.key.as_deref().map(indexable).into(),
        record.ended_at.map(|at| at.unix_micros()).into(),
        encode(record)?,
    ])
}

/// The revision is the guard: if another engine has committed since this one read, no row matches.
fn write_state(statements: &mut Vec<Statement>, root: InstanceId, before: u64, after: u64, state: StateWrite) {
    let StateWrite { inline, drop_patches, patch } = state;
    let is_running = inline.is_some() || patch.is_some();
    let (before, after, inline) = (before as i64, after as i64, inline.map(Cell::Text).into());
    statements.extend(match (before, is_running) {
        (0, false) => None,
        (0, true) => Some(Statement::new(
            "INSERT INTO tokenway_roots (id, revision, state) VALUES ($1, $2, $3)",
            [root.into(), after.into(), inline],
        )),
        (_, false) => Some(
            Statement::new("DELETE FROM tokenway_roots WHERE id = $1 AND revision = $2", [root.into(), before.into()])
                .or(Written::Stale),
        ),
        (_, true) => {
            let sql = "UPDATE tokenway_roots SET revision = $3, state = $4 WHERE id = $1 AND revision = $2";
            Some(Statement::new(sql, [root.into(), before.into(), after.into(), inline]).or(Written::Stale))
        }
    });
    if drop_patches {
        statements.push(Statement::new("DELETE FROM tokenway_patches WHERE root = $1", [root.into()]));
    }
    if let Some(patch) = patch {
        let sql = "INSERT INTO tokenway_patches (root, revision, state) VALUES ($1, $2, $3)";
        statements.push(Statement::new(sql, [root.into(), after.into(), Cell::Text(patch)]));
    }
}
