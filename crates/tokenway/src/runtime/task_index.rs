//! Keeping the index of open tasks. `task_cursor` reads it.

use std::time::Duration;

use tokenway_core::{Context, Effects, EventKind, InstanceId, Root, Task, TokenIx, WaitKind, task_texts};

use super::Runtime;
use crate::errors::Result;
use crate::search::fold;
use crate::store::{Audience, IndexedTask, TaskRank, TaskRow, TitleRow};
use crate::view::own_title;

/// How many roots are indexed in one transaction after an upgrade.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
const REINDEX_BATCH: usize = 500;
/// The index holds up to this many users whom `except` rules out of one task.
const MOST_EXCEPTED: usize = 100;
/// It holds a task's texts up to this many bytes.
const LONGEST_TEXTS: usize = 8 << 10;
/// One command works out titles for this long. Searches leave the rest to the root.
const TIME_FOR_TITLES: Duration = Duration::from_secs(1);

fn audience(context: &Context, root: &Root, ix: TokenIx, task: &Task) -> Audience {
    let excepted = root.excepted_users(context.catalog, ix, MOST_EXCEPTED);
    Audience {
        assignee: task.assignee.clone(),
        delegate: task.delegate.clone(),
        group: task.group.clone(),
        // They do not matter while it has an assignee.
        offer: task.offer.clone().filter(|_| task.assignee.is_none()),
        excepts_many: excepted.is_none(),
        excepted: excepted.unwrap_or_default(),
    }
}

fn task_row(context: &Context, root: &Root, ix: TokenIx, with_words: bool) -> Option<TaskRow> {
    let task = root[ix].task()?;
    let (audience, rank) = (audience(context, root, ix, task), TaskRank::new(task.due, task.priority));
    let mut row = TaskRow {
        task: IndexedTask { id: task.id, root: root.id, audience, rank, is_unsure: false },
        process: context.catalog.deployed(root[ix].definition).key.clone(),
        titled: None,
        words: None,
    };
    if with_words {
        row.titled = titled_instance(context, root, ix);
        row.words = words(context, root, ix, task);
    }
    Some(row)
}

/// The nearest instance above a token whose process has a `title`.
fn titled_instance(context: &Context, root: &Root, mut ix: TokenIx) -> Option<InstanceId> {
    loop {
        let top = &root[root.get(ix)?.instance];
        if context.catalog[top.definition].instance_title.is_some() {
            return Some(root.instance_of(ix).id);
        }
        ix = top.parent;
    }
}

fn words(context: &Context, root: &Root, ix: TokenIx, task: &Task) -> Option<String> {
    let worked_out;
    let texts = match &task.texts {
        Some(stored) => &**stored,
        None => {
            worked_out = task_texts(context, root, ix, task).ok()?;
            &worked_out
        }
    };
    let key = root.instance_of(ix).key.as_deref().unwrap_or_default();
    let texts = [&texts.name, texts.description.as_deref().unwrap_or_default(), key];
    if texts.iter().map(|text| text.len()).sum::<usize>() > LONGEST_TEXTS {
        return None;
    }
    Some(fold(texts))
}

fn title_rows(context: &Context, root: &Root, tokens: impl IntoIterator<Item = TokenIx>) -> Vec<TitleRow> {
    let mut rows = Vec::new();
    let mut began = None;
    for token in tokens.into_iter().filter_map(|ix| root.get(ix)) {
        let Some(instance) = token.as_instance() else { continue };
        if context.catalog[token.definition].instance_title.is_none() {
            continue;
        }
        let mut words = None;
        let now = (context.stopwatch)();
        if now - *began.get_or_insert(now) < TIME_FOR_TITLES {
            words = match own_title(context, token) {
                Some(title) => Some(fold([title.as_str()])),
                // Its tasks show a caller's title, which only the root knows.
                None if instance.parent.is_some() => None,
                None => Some(String::new()),
            };
        }
        rows.push(TitleRow { instance: instance.id, words });
    }
    rows
}

/// The open tasks and the titles that a command has made or changed. `with_words` says whether the store searches.
pub(super) fn changes(
    context: &Context,
    root: &mut Root,
    effects: &Effects,
    with_words: bool,
) -> (Vec<TaskRow>, Vec<TitleRow>) {
    let mut tokens = root.take_changed_exclusions(context.catalog);
    for wait in effects.waits.iter().filter(|wait| wait.open) {
        tokens.extend(root.find_wait(WaitKind::Task, wait.id));
    }
    // Delegating leaves a task's wait as it is.
    for entry in effects.history.iter().filter(|entry| entry.event == EventKind::TaskDelegated) {
        tokens.extend(entry.detail.as_ref().and_then(|detail| root.find_wait(WaitKind::Task, detail.task?)));
    }
    tokens.sort_unstable();
    tokens.dedup();
    let retitled = root.take_changed_titles();
    let titles = if with_words { title_rows(context, root, retitled) } else { Vec::new() };
    let mut tasks = Vec::with_capacity(tokens.len());
    for ix in tokens {
        if let Some(row) = task_row(context, root, ix, with_words) {
            tasks.push(row);
        }
    }
    (tasks, titles)
}

impl Runtime {
    /// Finishes an upgrade of the database, by filling the index from the roots. Any number of engines may do so at
    /// once, and one that is stopped halfway leaves the rest to the next.
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    pub fn reindex_tasks(&self) -> Result<()> {
        loop {
            let roots = self.store.roots_to_reindex(REINDEX_BATCH)?;
            if roots.is_empty() {
                return Ok(());
            }
            let (mut tasks, mut titles) = (Vec::new(), Vec::new());
            for &root in &roots {
                // The tasks of one that cannot be read stay as the migration has listed them.
                let rows = super::unless_unreadable(self.all_rows(root))?.unwrap_or_default();
                tasks.extend(rows.0);
                titles.extend(rows.1);
            }
            self.store.reindex(&roots, tasks, titles)?;
        }
    }

    #[cfg_attr(not(any(feature = "sqlite", feature = "postgres")), allow(dead_code))]
    fn all_rows(&self, id: InstanceId) -> Result<(Vec<TaskRow>, Vec<TitleRow>)> {
        self.read(id, |context, root| {
            let Some(root) = root else { return Ok(Default::default()) };
            let tasks = root.waits(WaitKind::Task, None).filter_map(|ix| task_row(context, root, ix, true));
            Ok((tasks.collect(), title_rows(context, root, root.tokens().map(|(ix, _)| ix))))
        })
    }
}
