//! Where an `each` gives its users a task each, no handover lets one person answer for two of them.

use tokenway_model::RoleRef;
use tokenway_script::{Name, Value};

use crate::state::Loop;
use crate::{Catalog, Root, State, TokenIx};

/// The item of an `each` whose user a task is for.
pub(crate) struct ListedUser<'a> {
    root: &'a Root,
    catalog: &'a Catalog,
    loop_ix: TokenIx,
    list: &'a Loop,
    index: u32,
    item: &'a Value,
    /// What the `as` variable holds now, which code may have changed.
    current: Option<&'a str>,
}

impl<'a> ListedUser<'a> {
    /// `None` unless the role of the task at this token is the `as` variable of an `each`.
    pub fn of(catalog: &'a Catalog, root: &'a Root, ix: TokenIx) -> Option<Self> {
        let definition = &catalog[root[ix].definition];
        let RoleRef::Item(name) = definition[root[ix].at_node()?].role()? else { return None };
        for (_, token) in root.lineage(ix) {
            let each = definition[token.at_node()?].activity.each.as_ref();
            if let Some(index) = token.index
                && each.is_some_and(|each| each.item.as_ref() == Some(name))
            {
                let list = root[token.parent].as_loop()?;
                let item = list.items.get(index as usize)?;
                let current = root.lookup(ix, name).and_then(|(_, value)| value.as_str());
                return Some(Self { root, catalog, loop_ix: token.parent, list, index, item, current });
            }
        }
        None
    }

    fn is_own(&self, user: &str) -> bool {
        self.item.as_str() == Some(user) || self.current == Some(user)
    }

    /// Refuses someone who is in the list as another item, or has answered for another.
    pub fn check_answer(&self, user: &str) -> Result<(), String> {
        if self.is_own(user) {
            return Ok(());
        }
        if self.list.items.iter().any(|item| item.as_str() == Some(user)) {
            return Err(format!("{user} is asked too, and cannot also answer for someone else"));
        }
        for (stand_in, index) in &self.list.stand_ins {
            if **stand_in == *user && self.list.items.get(*index as usize) != Some(self.item) {
                return Err(format!("{user} has already answered for someone else, and cannot answer for two"));
            }
        }
        Ok(())
    }

    /// Refuses someone who has been handed another item's open task, since they could do only one of the two.
    pub fn check_unengaged(&self, user: &str) -> Result<(), String> {
        if self.is_own(user) {
            return Ok(());
        }
        for ix in self.root.subtree(self.loop_ix) {
            if let Some(task) = self.root[ix].task()
                && (task.assignee.as_deref() == Some(user) || task.delegate.as_deref() == Some(user))
                && let Some(other) = ListedUser::of(self.catalog, self.root, ix)
                && other.loop_ix == self.loop_ix
                && other.item != self.item
            {
                return Err(format!("{user} already has someone else's task here, and cannot answer for two"));
            }
        }
        Ok(())
    }
}

impl Root {
    /// Remembers that a user answers the task at this token, if it is another listed user's.
    pub(crate) fn note_answer(&mut self, catalog: &Catalog, ix: TokenIx, user: &Name) {
        let Some(ListedUser { loop_ix, list, index, item, .. }) = ListedUser::of(catalog, self, ix) else { return };
        let answer = (user.clone(), index);
        if item.as_str() == Some(user) || list.stand_ins.contains(&answer) {
            return;
        }
        self.update(loop_ix, |token| {
            if let State::Loop(list) = &mut token.state {
                list.stand_ins.push(answer);
            }
        });
    }
}
