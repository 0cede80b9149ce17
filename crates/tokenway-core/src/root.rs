//! A root instance: the tree of its tokens, with indexes that keep each command's cost apart from the tree's size.
//!
//! Every change goes through `insert`, `update`, `remove` or `edit`, so that neither the indexes nor the journal can drift.

mod recount;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, Index};

use tokenway_model::FlowIx;
use tokenway_script::{Dice, Name};
use uuid::Uuid;

use crate::table::Table;
use crate::token::{Instance, NOBODY, TOP};
use crate::{Catalog, InstanceId, InstanceRecord, State, Status, Token, TokenId, TokenIx, Wait, WaitKind};

#[derive(Debug)]
pub struct Root {
    pub id: InstanceId,
    /// The size of the catalog when it started.
    pub(crate) catalog_size: u32,
    pub(crate) dice: Dice,
    pub(crate) next_key: TokenIx,
    tokens: Table<Token>,
    /// Parent, place and child.
    children: BTreeSet<(TokenIx, Place, TokenIx)>,
    waits: BTreeMap<(WaitKind, Uuid), TokenIx>,
    innermost: usize,
    /// Changes to `waits` since the command began.
    pub(crate) changed_waits: Vec<Wait>,
    /// Instances that may have become stuck since the command began.
    pub(crate) maybe_stuck: Vec<TokenIx>,
    /// What has changed since it was last stored. `None` if it never has been.
    pub(crate) journal: Option<Vec<Touch>>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Touch {
    Token(TokenIx),
    /// Kept apart from its token, so that one write does not store all of a scope's variables again.
    Variable(TokenIx, Name),
    Result(TokenIx, u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Trigger,
    Free,
    /// At a join, on this flow.
    Waiting(FlowIx),
}

/// What the indexes know of a token.
#[derive(Default)]
struct Indexed {
    link: Option<(TokenIx, Place)>,
    wait: Option<Wait>,
    innermost: bool,
    hopeful: bool,
}

impl Indexed {
    fn of(token: &Token) -> Self {
        let place = match (&token.state, token.via) {
            (State::Armed(_), _) => Place::Trigger,
            (State::Join, Some(flow)) => Place::Waiting(flow),
            _ => Place::Free,
        };
        let link = Some((token.parent, place)).filter(|_| token.parent != NOBODY);
        Self { link, wait: token.wait(), innermost: token.is_innermost(), hopeful: token.is_hopeful() }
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
            next_key: TOP,
            tokens: Table::new(),
            children: BTreeSet::new(),
            waits: BTreeMap::new(),
            innermost: 0,
            changed_waits: Vec::new(),
            maybe_stuck: Vec::new(),
            journal: None,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.get(TOP).is_none()
    }

    pub fn get(&self, key: TokenIx) -> Option<&Token> {
        self.tokens.get(key)
    }

    /// All tokens, oldest first.
    pub fn tokens(&self) -> impl Iterator<Item = (TokenIx, &Token)> {
        self.tokens.iter()
    }

    pub(crate) fn token_count(&self) -> usize {
        self.innermost
    }

    pub fn token_id(&self, key: TokenIx) -> TokenId {
        token_id(self.id, key as u32)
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
        self.children.range(from..to).map(|link| link.2)
    }

    /// The tokens that this one holds directly.
    pub fn held(&self, parent: TokenIx) -> impl Iterator<Item = TokenIx> + '_ {
        self.between((parent, Place::Free, 0), (parent + 1, Place::Trigger, 0))
    }

    pub fn triggers(&self, owner: TokenIx) -> impl Iterator<Item = TokenIx> + '_ {
        self.between((owner, Place::Trigger, 0), (owner, Place::Free, 0))
    }

    /// A token of this scope that waits at a join on this flow.
    pub fn waiting_on(&self, scope: TokenIx, flow: FlowIx) -> Option<TokenIx> {
        self.between((scope, Place::Waiting(flow), 0), (scope, Place::Waiting(flow), TokenIx::MAX)).next()
    }

    /// A token and all below it, each before its children.
    pub fn subtree(&self, top: TokenIx) -> Vec<TokenIx> {
        let (mut found, mut stack) = (Vec::new(), vec![top]);
        while let Some(key) = stack.pop() {
            found.push(key);
            stack.extend(self.between((key, Place::Trigger, 0), (key + 1, Place::Trigger, 0)).rev());
        }
        found
    }

    /// A token and all above it, nearest first.
    pub fn lineage(&self, key: TokenIx) -> impl Iterator<Item = (TokenIx, &Token)> {
        let with_token = |key: TokenIx| Some((key, self.get(key)?));
        std::iter::successors(with_token(key), move |(_, token)| with_token(token.parent))
    }

    pub fn is_within(&self, key: TokenIx, ancestor: TokenIx) -> bool {
        ancestor == TOP || self.lineage(key).any(|(found, _)| found == ancestor)
    }

    pub fn find_wait(&self, kind: WaitKind, id: impl Into<Uuid>) -> Option<TokenIx> {
        self.waits.get(&(kind, id.into())).copied()
    }

    /// The tokens with waits of one kind, oldest wait first.
    pub fn waits(&self, kind: WaitKind, after: Option<Uuid>) -> impl Iterator<Item = TokenIx> + '_ {
        let range = (Bound::Excluded((kind, after.unwrap_or_default())), Bound::Included((kind, Uuid::max())));
        self.waits.range(range).map(|(_, key)| *key)
    }

    /// The running instance with this id: the root or a child.
    pub fn find_instance(&self, id: InstanceId) -> Option<TokenIx> {
        self.tokens().find(|(_, token)| token.as_instance().is_some_and(|found| found.id == id)).map(|(key, _)| key)
    }

    /// The instance that a token is in.
    pub fn instance_of(&self, key: TokenIx) -> &Instance {
        self[self[key].instance].as_instance().expect("a token's instance outlives it")
    }

    /// The record of the running instance that a token is in.
    pub fn record(&self, catalog: &Catalog, key: TokenIx) -> InstanceRecord {
        let (instance, top) = (self.instance_of(key), &self[self[key].instance]);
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
            variables: Vec::new(),
        }
    }

    pub(crate) fn insert(&mut self, token: Token) -> TokenIx {
        let key = self.next_key;
        self.next_key += 1;
        let (parent, instance, indexed) = (token.parent, token.instance, Indexed::of(&token));
        let is_trigger = token.armed().is_some();
        self.tokens.push(key, token);
        self.note(|| Touch::Token(key));
        if let Some(parent) = self.tokens.get_mut(parent) {
            *(if is_trigger { &mut parent.armed } else { &mut parent.held }) += 1;
        }
        self.reindex(key, instance, Indexed::default(), indexed);
        key
    }

    pub(crate) fn update<T>(&mut self, key: TokenIx, change: impl FnOnce(&mut Token) -> T) -> T {
        let token = self.edit(key);
        let before = Indexed::of(token);
        let result = change(token);
        let (instance, after) = (token.instance, Indexed::of(token));
        self.reindex(key, instance, before, after);
        result
    }

    fn note(&mut self, touch: impl FnOnce() -> Touch) {
        if let Some(journal) = &mut self.journal {
            let touch = touch();
            if journal.last() != Some(&touch) {
                journal.push(touch);
            }
        }
    }

    /// For changes that no index cares about, such as the place of a moving token.
    pub(crate) fn edit(&mut self, key: TokenIx) -> &mut Token {
        self.edit_part(key, || Touch::Token(key))
    }

    pub(crate) fn edit_part(&mut self, key: TokenIx, part: impl FnOnce() -> Touch) -> &mut Token {
        self.note(part);
        self.tokens.get_mut(key).expect("only live tokens are changed")
    }

    /// Removes a token that holds no others.
    pub(crate) fn remove(&mut self, key: TokenIx) -> Token {
        self.note(|| Touch::Token(key));
        let token = self.tokens.remove(key).expect("only live tokens are removed");
        if let Some(parent) = self.tokens.get_mut(token.parent) {
            *(if token.armed().is_some() { &mut parent.armed } else { &mut parent.held }) -= 1;
        }
        self.reindex(key, token.instance, Indexed::of(&token), Indexed::default());
        token
    }

    fn reindex(&mut self, key: TokenIx, instance: TokenIx, before: Indexed, after: Indexed) {
        if before.link != after.link {
            if let Some((parent, place)) = before.link {
                self.children.remove(&(parent, place, key));
            }
            self.children.extend(after.link.map(|(parent, place)| (parent, place, key)));
        }
        if before.wait != after.wait {
            if let Some(wait) = before.wait {
                self.waits.remove(&(wait.topic.kind(), wait.id));
                self.changed_waits.push(Wait { open: false, ..wait });
            }
            if let Some(wait) = after.wait {
                self.waits.insert((wait.topic.kind(), wait.id), key);
                self.changed_waits.push(wait);
            }
        }
        self.innermost = self.innermost + usize::from(after.innermost) - usize::from(before.innermost);
        if let Some(Token { state: State::Instance(found), .. }) = self.tokens.get_mut(instance) {
            found.hopeful = found.hopeful + u32::from(after.hopeful) - u32::from(before.hopeful);
            if found.hopeful == 0 && (before.hopeful || after.innermost) && self.maybe_stuck.last() != Some(&instance) {
                self.maybe_stuck.push(instance);
            }
        }
    }
}

impl Index<TokenIx> for Root {
    type Output = Token;

    fn index(&self, key: TokenIx) -> &Token {
        self.get(key).expect("only live tokens are looked at")
    }
}
