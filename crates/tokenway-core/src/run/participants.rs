//! Who may see an instance. Nobody loses that right once they have it.

use tokenway_script::{Name, Value};

use super::Run;
use crate::{Participant, TokenIx, may_do};

impl Run<'_> {
    /// Makes a user a participant of a token's instance, and of those that called it.
    pub fn add_participant(&mut self, ix: TokenIx, user: &Name) {
        let instances = self.root.lineage(ix).filter_map(|(_, token)| token.as_instance());
        self.effects.participants.extend(instances.map(|instance| (Participant::User(user.clone()), instance.id)));
    }

    /// Whoever loses a task that was theirs may still see how things went on.
    pub fn keep_assignee_as_participant(&mut self, ix: TokenIx) {
        let Some(task) = self.root[ix].task() else { return };
        let Some(user) = task.assignee.clone() else { return };
        if may_do(self.context, self.root, ix, task, &user).is_ok() {
            self.add_participant(ix, &user);
        }
    }

    pub(super) fn add_first_viewers(&mut self, instance: TokenIx) {
        let definition = self.definition(instance);
        self.root.watch_viewers(definition);
        for group in &definition.viewers.groups {
            self.effects.participants.push((Participant::Group(group.clone()), self.root.instance_of(instance).id));
        }
        self.add_named_viewers(instance);
    }

    pub(super) fn add_new_viewers(&mut self) {
        if self.root.viewers_watch.is_none() {
            return;
        }
        for instance in self.root.take_changed_viewers() {
            if self.root.get(instance).is_some() {
                self.add_named_viewers(instance);
            }
        }
    }

    /// Viewers see this instance, and not those that called it.
    pub(super) fn add_named_viewers(&mut self, instance: TokenIx) {
        let Some(users) = &self.definition(instance).viewers.users else { return };
        // It may read what is not there yet, such as a key of a map that is still null.
        let Ok(named) = self.evaluate(instance, users) else { return };
        let id = self.root.instance_of(instance).id;
        let mut values = vec![&named];
        while let Some(value) = values.pop() {
            match value {
                Value::List(items) => values.extend(items.iter()),
                Value::Text(user) if !user.trim().is_empty() => {
                    self.effect_bytes += user.len();
                    self.effects.participants.push((Participant::User(user.clone()), id));
                }
                _ => {}
            }
        }
    }
}
