//! `migrate` and `move`. Whether they are safe shows only in their result, so unlike other commands they work on a
//! copy of the root, which is dropped after a refusal or a dry run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::rc::Rc;

use serde::Serialize;
use tokenway_model::{Mark, Marking, NodeIx, Risk, RiskKind};
use tokenway_script::{Value, Values, byte_size};

use crate::run::Run;
use crate::state::Standing;
use crate::token::Step;
use crate::{Actor, Catalog, Command, Context, DefIx, Detail, Effects, Entry, Error, ErrorCode, EventKind};
use crate::{InstanceId, Root, State, TokenIx, Variables, find};

/// The soundness search, which is not the core's own.
pub trait Judge: Debug {
    fn risks(&self, catalog: &Catalog, definition: DefIx, marking: &Marking) -> Rc<[Risk]>;
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Repair<'a> {
    pub instance: InstanceId,
    pub kind: RepairKind<'a>,
    /// Skips the soundness search.
    pub force: bool,
    #[serde(skip)]
    pub judge: &'a dyn Judge,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub enum RepairKind<'a> {
    /// To this version, with the new ids of renamed nodes.
    Migrate {
        to: u32,
        map: &'a BTreeMap<String, String>,
    },
    Move {
        from: &'a [String],
        to: &'a [String],
    },
}

/// What the values of an `instance_migrated` event say. They are a released format.
pub struct Migration {
    pub from: u32,
    pub to: u32,
    pub map: BTreeMap<String, String>,
}

impl Migration {
    pub fn of(entry: &Entry) -> Option<Self> {
        if entry.event != EventKind::InstanceMigrated {
            return None;
        }
        let values = &entry.detail.as_ref()?.values;
        let version = |name: &str| u32::try_from(find(values, name)?.as_i64()?).ok();
        let mut map = BTreeMap::new();
        if let Some(Value::Map(renamed)) = find(values, "map") {
            map.extend(renamed.iter().map(|(old, new)| (old.to_string(), new.to_string())));
        }
        Some(Self { from: version("from")?, to: version("to")?, map })
    }

    pub(crate) fn values(&self) -> Variables {
        let mut values: Variables = vec![("from".into(), self.from.into()), ("to".into(), self.to.into())];
        if !self.map.is_empty() {
            let map: Values = self.map.iter().map(|(old, new)| (old.clone(), Value::from(new.as_str()))).collect();
            values.push(("map".into(), map.into()));
        }
        values
    }

    /// The id that a node has afterwards.
    pub fn new_id<'a>(&'a self, old: &'a str) -> &'a str {
        self.map.get(old).map_or(old, String::as_str)
    }
}

/// The root as a repair would leave it, once every token waits.
pub fn repaired(context: &Context, root: &Root, actor: &Actor, repair: Repair) -> Result<(Root, Effects), Error> {
    let top = root.find_instance(repair.instance).ok_or_else(|| Command::Repair(repair).too_late())?;
    let mut copy = root.clone();
    let mut run = Run::new(context, &mut copy);
    let mut detail = Detail { user: actor.user.clone(), reason: actor.reason.clone(), ..Detail::default() };
    if repair.force {
        detail.values.push(("forced".into(), Value::Bool(true)));
    }
    let old = root[top].definition;
    let mut migration = None;
    match repair.kind {
        RepairKind::Migrate { to, map } => {
            let from = context.catalog.deployed(old).version;
            run.migrate(top, migration.insert(Migration { from, to, map: map.clone() }), detail, repair.force)?;
        }
        RepairKind::Move { from, to } => run.move_tokens(top, from, to, &detail)?,
    }
    if run.root.size() > root.size().max(context.limits.instance_bytes) {
        let limit = byte_size(context.limits.instance_bytes);
        return Err(Error::new(
            ErrorCode::Limit,
            format!("the instance would be larger than {limit}, which is the limit"),
        ));
    }
    if run.root.token_count() > root.token_count().max(context.limits.tokens) {
        let message = format!("it would make more than {} live tokens, which is the limit", context.limits.tokens);
        return Err(Error::new(ErrorCode::Limit, message));
    }
    if !repair.force
        && let Some(risk) = new_risk(context.catalog, repair.judge, (root, run.root), top, migration.as_ref())
    {
        return Err(Error::new(ErrorCode::Conflict, format!("it is not safe, unless forced: {}", risk.message)));
    }
    let effects = run.run_until_waiting();
    Ok((copy, effects))
}

/// A risk that the instance has afterwards, and did not have at that level before.
fn new_risk(
    catalog: &Catalog,
    judge: &dyn Judge,
    (before, after): (&Root, &Root),
    top: TokenIx,
    migration: Option<&Migration>,
) -> Option<Risk> {
    let risks_of = |root: &Root| -> Vec<Risk> {
        let markings = markings(catalog, root, top);
        markings.iter().flat_map(|marking| judge.risks(catalog, root[top].definition, marking).to_vec()).collect()
    };
    let risks = risks_of(after);
    if risks.is_empty() {
        return None;
    }
    let (old, new) = (&catalog[before[top].definition], &catalog[after[top].definition]);
    let level_now = |level: NodeIx| migration.map_or(&*old[level].id, |migration| migration.new_id(&old[level].id));
    let known = risks_of(before);
    risks.into_iter().find(|risk| {
        let level = risk.subprocess.map(|level| &*new[level].id);
        let is_known = known.iter().any(|known| known.kind == risk.kind && known.subprocess.map(level_now) == level);
        risk.kind == RiskKind::Unknown || !is_known
    })
}

/// One for each running scope of an instance, without repeats.
fn markings(catalog: &Catalog, root: &Root, top: TokenIx) -> BTreeSet<Marking> {
    let definition = &catalog[root[top].definition];
    let mut markings = BTreeSet::new();
    for scope in root.own_tokens(top) {
        if root[scope].state.standing() != Standing::Scope {
            continue;
        }
        let mut tokens = Vec::new();
        for token in root.held(scope).map(|ix| &root[ix]) {
            // A compensation handler gives no token to its scope.
            if token.as_record().is_some() {
                continue;
            }
            let via = token.via.filter(|_| definition[token.node].join().is_some());
            let is_over = matches!(token.stopped_at(), Some(Step::Finish | Step::Leave));
            let is_inside = match token.state {
                State::Loop(_) => definition[token.node].activity.each.as_ref().is_some_and(|each| !each.sequential),
                State::Scope => true,
                _ => is_over,
            };
            tokens.push(Mark { node: token.node, via, is_inside });
        }
        tokens.sort_unstable();
        markings.insert(Marking { subprocess: root[scope].at_node(), tokens });
    }
    markings
}
