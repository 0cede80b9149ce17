//! A root instance: the tree of its tokens, with indexes that keep each command's cost apart from the tree's size.
//!
//! Every change goes through `insert`, `update`, `remove` or `edit`, so that neither the indexes nor the journal can drift.

mod checkpoint;
mod recount;

use std::ops::Index;

use tokenway_model::FlowIx;
use tokenway_script::{Dice, Name, Tally};
use uuid::Uuid;

pub(crate) use self::checkpoint::Checkpoint;
use crate::conditions::ConditionWatch;
use crate::except::ExceptWatch;
use crate::sorted_set::SortedSet;
use crate::state::{Instance, Standing};
use crate::table::Table;
use crate::title::TitleWatch;
use crate::token::{NO_PARENT, ROOT_INSTANCE};
use crate::viewers::ViewersWatch;
use crate::{Catalog, InstanceId, InstanceRecord, State, Status, Token, TokenId, TokenIx, Wait, WaitKind, size};

#[derive(Debug, Clone)]
pub struct Root {
    pub id: InstanceId,
    /// The size of the catalog when it started.
    pub(crate) catalog_size: u32,
    pub(crate) dice: Dice,
    pub(crate) next_ix: TokenIx,
    tokens: Table<Token>,
    /// Parent, place and child.
    children: SortedSet<(TokenIx, Place, TokenIx)>,
    waits: SortedSet<WaitEntry>,
    innermost: usize,
    size: usize,
    /// Changes to `waits` since the command began.
    pub(crate) changed_waits: Vec<Wait>,
    /// Instances that may have become stuck since the command began.
    pub(crate) maybe_stuck: Vec<TokenIx>,
    /// The variables that a role's `except` names. `None` for most roots, which have none.
    pub(crate) except_watch: Option<Box<ExceptWatch>>,
    /// The variables that `viewers` reads, likewise.
    pub(crate) viewers_watch: Option<Box<ViewersWatch>>,
    /// The variables that `title` reads, likewise.
    pub(crate) title_watch: Option<Box<TitleWatch>>,
    /// The variables that armed conditions read, likewise.
    pub(crate) condition_watch: Option<Box<ConditionWatch>>,
    /// What has changed since it was last stored. `None` if it never has been.
    pub(crate) journal: Option<Vec<Change>>,
}

/// A part of the root that must be stored again.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    Token(TokenIx),
    /// Kept apart from its token, so that one write does not store all of a scope's variables again.
    Variable(TokenIx, Name),
    Result(TokenIx, u32),
}

/// Sorts the children of one token, so that each kind can be found without looking at the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Trigger,
    Record,
    Undoing,
    Free,
    /// At a join, on this flow.
    Waiting(FlowIx),
}

/// A wait's kind, its id as two numbers, which compare faster than bytes, and its token.
type WaitEntry = (WaitKind, (u64, u64), TokenIx);

fn wait_entry(wait: &Wait, ix: TokenIx) -> WaitEntry {
    (wait.topic.kind(), wait.id.as_u64_pair(), ix)
}

/// What the indexes know of a token.
#[derive(Default)]
struct IndexEntry {
    link: Option<(TokenIx, Place)>,
    wait: Option<Wait>,
    innermost: bool,
    can_advance: bool,
}

impl IndexEntry {
    fn of(token: &Token) -> Self {
        let place = match token.state.standing() {
            Standing::Trigger => Place::Trigger,
            Standing::Record => Place::Record,
            Standing::Undoing => Place::Undoing,
            Standing::Joining => token.via.map_or(Place::Free, Place::Waiting),
            Standing::Scope | Standing::Loop | Standing::Caller | Standing::Working | Standing::Compensating => {
                Place::Free
            }
        };
        Self {
            link: if token.parent == NO_PARENT { None } else { Some((token.parent, place)) },
            wait: token.wait(),
            innermost: token.is_innermost(),
            can_advance: token.can_advance(),
        }
    }

    fn is_at_join(&self) -> bool {
        matches!(self.link, Some((_, Place::Waiting(_))))
    }
}

/// Made from the root's id, so that a token needs no id of its own.
pub(crate) fn token_id(root: InstanceId, number: u32) -> TokenId {
    let scattered = number.wrapping_mul(0x9E37_79B1);
    Uuid::from_u128(Uuid::from(root).as_u128() ^ u128::from(scattered)).into()
}

impl Root {
    pub(crate) fn new(id: InstanceId, catalog_size: u32, dice: Dice) -> Self {
        Self {
            id,
            catalog_size,
            dice,
            next_ix: ROOT_INSTANCE,
            tokens: Table::new(),
            children: SortedSet::new(),
            waits: SortedSet::new(),
            innermost: 0,
            size: 0,
            changed_waits: Vec::new(),
            maybe_stuck: Vec::new(),
            except_watch: None,
            viewers_watch: None,
            title_watch: None,
            condition_watch: None,
            journal: None,
        }
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.get(ROOT_INSTANCE).is_none()
    }

    #[inline]
    pub fn get(&self, ix: TokenIx) -> Option<&Token> {
        self.tokens.get(ix)
    }

    /// All tokens, oldest first.
    pub fn tokens(&self) -> impl Iterator<Item = (TokenIx, &Token)> {
        self.tokens.iter()
    }

    pub(crate) fn token_count(&self) -> usize {
        self.innermost
    }

    /// In bytes, as [`Limits::instance_bytes`](crate::Limits::instance_bytes) counts them.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn token_id(&self, ix: TokenIx) -> TokenId {
        token_id(self.id, ix as u32)
    }

    /// Whether anything has changed since it was last stored. Always so for a root that never was.
    pub fn has_unstored_changes(&self) -> bool {
        self.journal.as_ref().is_none_or(|journal| !journal.is_empty())
    }

    fn between(
        &self,
        from: (TokenIx, Place, TokenIx),
        to: (TokenIx, Place, TokenIx),
    ) -> impl DoubleEndedIterator<Item = TokenIx> + '_ {
        self.children.range(from, to).map(|link| link.2)
    }

    /// The tokens that this one holds directly.
    pub fn held(&self, parent: TokenIx) -> impl Iterator<Item = TokenIx> + '_ {
        self.between((parent, Place::Undoing, 0), (parent + 1, Place::Trigger, 0))
    }

    /// Those of them that are not waiting at a join.
    pub(crate) fn held_outside_joins(&self, parent: TokenIx) -> impl Iterator<Item = TokenIx> + '_ {
        self.between((parent, Place::Undoing, 0), (parent, Place::Free, TokenIx::MAX))
    }

    pub fn triggers(&self, owner: TokenIx) -> impl Iterator<Item = TokenIx> + '_ {
        self.between((owner, Place::Trigger, 0), (owner, Place::Record, 0))
    }

    /// The records of what has completed directly in this token, oldest first.
    pub(crate) fn records(&self, scope: TokenIx) -> impl DoubleEndedIterator<Item = TokenIx> + '_ {
        self.records_before(scope, TokenIx::MAX)
    }

    pub(crate) fn records_before(
        &self,
        scope: TokenIx,
        before: TokenIx,
    ) -> impl DoubleEndedIterator<Item = TokenIx> + '_ {
        self.between((scope, Place::Record, 0), (scope, Place::Record, before))
    }

    /// The record in this token that is being undone.
    pub(crate) fn being_undone(&self, scope: TokenIx) -> Option<TokenIx> {
        self.between((scope, Place::Undoing, 0), (scope, Place::Free, 0)).next()
    }

    /// A token of this scope that waits at a join on this flow.
    pub fn waiting_on(&self, scope: TokenIx, flow: FlowIx) -> Option<TokenIx> {
        self.between((scope, Place::Waiting(flow), 0), (scope, Place::Waiting(flow), TokenIx::MAX)).next()
    }

    /// A token and all below it, each before its children.
    pub fn subtree(&self, top: TokenIx) -> Vec<TokenIx> {
        let mut found = Vec::new();
        let mut stack = vec![top];
        while let Some(ix) = stack.pop() {
            found.push(ix);
            stack.extend(self.between((ix, Place::Trigger, 0), (ix + 1, Place::Trigger, 0)).rev());
        }
        found
    }

    /// The tokens of an instance without those of its children, each before those that it holds.
    pub(crate) fn own_tokens(&self, instance: TokenIx) -> Vec<TokenIx> {
        let mut tokens = self.subtree(instance);
        tokens.retain(|&ix| self[ix].instance == instance);
        tokens
    }

    /// A token and all above it, nearest first.
    pub fn lineage(&self, ix: TokenIx) -> impl Iterator<Item = (TokenIx, &Token)> {
        let with_token = |ix: TokenIx| Some((ix, self.get(ix)?));
        std::iter::successors(with_token(ix), move |(_, token)| with_token(token.parent))
    }

    pub fn is_within(&self, ix: TokenIx, ancestor: TokenIx) -> bool {
        ancestor == ROOT_INSTANCE || self.lineage(ix).any(|(found, _)| found == ancestor)
    }

    pub fn find_wait(&self, kind: WaitKind, id: impl Into<Uuid>) -> Option<TokenIx> {
        let id = id.into().as_u64_pair();
        self.waits.range((kind, id, 0), (kind, id, TokenIx::MAX)).next().map(|entry| entry.2)
    }

    /// The tokens with waits of one kind, oldest wait first.
    pub fn waits(&self, kind: WaitKind, after: Option<Uuid>) -> impl Iterator<Item = TokenIx> + '_ {
        let (after, last) = (after.unwrap_or_default().as_u64_pair(), Uuid::max().as_u64_pair());
        self.waits.range((kind, after, TokenIx::MAX), (kind, last, TokenIx::MAX)).map(|entry| entry.2)
    }

    /// The running instance with this id: the root or a child.
    pub fn find_instance(&self, id: InstanceId) -> Option<TokenIx> {
        self.tokens().find(|(_, token)| token.as_instance().is_some_and(|found| found.id == id)).map(|(ix, _)| ix)
    }

    /// The instance that a token is in.
    #[inline]
    pub fn instance_of(&self, ix: TokenIx) -> &Instance {
        self[self[ix].instance].as_instance().expect("a token's instance outlives it")
    }

    /// The record of the running instance that a token is in.
    pub fn record(&self, catalog: &Catalog, ix: TokenIx) -> InstanceRecord {
        let instance = self.instance_of(ix);
        let top = &self[self[ix].instance];
        let deployed = catalog.deployed(top.definition);
        InstanceRecord {
            id: instance.id,
            root: self.id,
            parent: instance.parent,
            process: deployed.key.clone(),
            version: deployed.version,
            status: Status::Running,
            key: instance.key.clone(),
            started_by: instance.started_by.clone(),
            started_at: top.since,
            ended_at: None,
            outcome: None,
            variables: Vec::new(),
        }
    }

    pub(crate) fn insert(&mut self, mut token: Token) -> TokenIx {
        token.size = size::of_token(&token);
        self.size += token.size;
        let ix = self.next_ix;
        self.next_ix += 1;
        if let Some(parent) = self.tokens.get_mut(token.parent) {
            if token.armed().is_some() {
                parent.armed += 1;
            } else if token.state.standing() != Standing::Record {
                parent.held += 1;
            }
        }
        let instance = token.instance;
        let entry = IndexEntry::of(&token);
        self.tokens.push(ix, token);
        self.add_to_journal(|| Change::Token(ix));
        self.reindex(ix, instance, IndexEntry::default(), entry);
        ix
    }

    /// For any change but to its variables.
    pub(crate) fn update<T>(&mut self, ix: TokenIx, change: impl FnOnce(&mut Token) -> T) -> T {
        let token = self.edit(ix);
        let before = IndexEntry::of(token);
        let freed = size::of_bare_token(token);
        let result = change(token);
        let added = size::of_bare_token(token);
        token.size = token.size + added - freed;
        let instance = token.instance;
        let after = IndexEntry::of(token);
        self.size = self.size + added - freed;
        // A record counts as held only while it is being undone.
        match (before.link, after.link) {
            (Some((parent, Place::Record)), Some((_, Place::Undoing))) => self.count_held(parent, 1),
            (Some((parent, Place::Undoing)), Some((_, Place::Record))) => self.count_held(parent, -1),
            _ => {}
        }
        self.reindex(ix, instance, before, after);
        result
    }

    fn count_held(&mut self, parent: TokenIx, change: i32) {
        if let Some(parent) = self.tokens.get_mut(parent) {
            parent.held = parent.held.saturating_add_signed(change);
        }
    }

    /// A root that is never stored has no journal, and does not pay for making the entry.
    fn add_to_journal(&mut self, change: impl FnOnce() -> Change) {
        if let Some(journal) = &mut self.journal {
            let change = change();
            if journal.last() != Some(&change) {
                journal.push(change);
            }
        }
    }

    /// For changes that no index cares about, such as the place of a moving token.
    #[inline]
    pub(crate) fn edit(&mut self, ix: TokenIx) -> &mut Token {
        self.add_to_journal(|| Change::Token(ix));
        self.tokens.get_mut(ix).expect("only live tokens are changed")
    }

    /// Changes variables or results. `change` gives the size of what it has replaced with `added` bytes.
    pub(crate) fn edit_part(
        &mut self,
        ix: TokenIx,
        part: impl FnOnce() -> Change,
        added: usize,
        change: impl FnOnce(&mut Token) -> usize,
    ) {
        self.add_to_journal(part);
        let token = self.tokens.get_mut(ix).expect("only live tokens are changed");
        let freed = change(token);
        token.size = token.size + added - freed;
        self.size = self.size + added - freed;
    }

    /// Removes a token that holds no others.
    pub(crate) fn remove(&mut self, ix: TokenIx) -> Token {
        self.add_to_journal(|| Change::Token(ix));
        let token = self.tokens.remove(ix).expect("only live tokens are removed");
        self.size -= token.size;
        if token.armed().is_some() {
            self.unwatch_condition(ix);
        }
        if let Some(parent) = self.tokens.get_mut(token.parent) {
            if token.armed().is_some() {
                parent.armed -= 1;
            } else if token.state.standing() != Standing::Record {
                parent.held -= 1;
            }
        }
        self.reindex(ix, token.instance, IndexEntry::of(&token), IndexEntry::default());
        token
    }

    pub(crate) fn set_joins_changed(&mut self, instance: TokenIx, changed: bool) {
        if let Some(Token { state: State::Instance(state), .. }) = self.tokens.get_mut(instance) {
            state.joins_changed = changed;
        }
    }

    /// A loop's tally, made when it is first asked for. It is a cache, so nothing goes into the journal.
    pub(crate) fn tally(&mut self, ix: TokenIx) -> Option<Tally> {
        let Some(Token { state: State::Loop(state), .. }) = self.tokens.get_mut(ix) else { return None };
        Some(state.tally.get_or_insert_with(|| Tally::new(&state.results)).clone())
    }

    fn count_advancing(&mut self, instance: TokenIx, before: &IndexEntry, after: &IndexEntry) {
        let Some(Token { state: State::Instance(state), .. }) = self.tokens.get_mut(instance) else { return };
        state.advancing = state.advancing + u32::from(after.can_advance) - u32::from(before.can_advance);
        state.joins_changed |= before.is_at_join() || after.is_at_join();
        if state.advancing == 0 && state.joins_changed && self.maybe_stuck.last() != Some(&instance) {
            self.maybe_stuck.push(instance);
        }
    }

    fn reindex(&mut self, ix: TokenIx, instance: TokenIx, before: IndexEntry, after: IndexEntry) {
        self.count_advancing(instance, &before, &after);
        if before.link != after.link {
            if let Some((parent, place)) = before.link {
                self.children.remove(&(parent, place, ix));
            }
            if let Some((parent, place)) = after.link {
                self.children.insert((parent, place, ix));
            }
        }
        if before.wait != after.wait {
            if let Some(wait) = before.wait {
                self.waits.remove(&wait_entry(&wait, ix));
                self.changed_waits.push(Wait { open: false, ..wait });
            }
            if let Some(wait) = after.wait {
                self.waits.insert(wait_entry(&wait, ix));
                self.changed_waits.push(wait);
            }
        }
        self.innermost = self.innermost + usize::from(after.innermost) - usize::from(before.innermost);
    }
}

impl Index<TokenIx> for Root {
    type Output = Token;

    #[inline]
    fn index(&self, ix: TokenIx) -> &Token {
        self.get(ix).expect("only live tokens are looked at")
    }
}
