//! Listing and firing actions.

use tokenway_core::{self as core, Command, Context, InstanceId, Preview, Root, TokenIx};

use super::Engine;
use super::instances::running;
use crate::errors::Result;
use crate::request::Act;
use crate::view::{Action, Instance};

impl Engine {
    /// The actions that the caller may fire now, in an instance and in all that it called. Each node is listed once.
    /// The operator gets all that are armed.
    pub fn actions(&self, instance: InstanceId) -> Result<Vec<Action>> {
        let actions = self.inspect(instance, |context, root, top| {
            let mut actions: Vec<Action> = Vec::new();
            for trigger in core::armed_actions(root, top) {
                let node = &context.catalog[root[trigger].definition][root[trigger].node];
                let Some(name) = node.action() else { continue };
                if actions.iter().any(|listed| listed.node == *node.id) {
                    continue;
                }
                if self.caller.user.is_none() || core::may_fire(context, root, trigger, &self.caller).is_ok() {
                    // A form that fails must not hide the other actions. Previewing or firing it says why.
                    let form = core::action_form(context, root, trigger, &self.caller).unwrap_or_default();
                    actions.push(Action { node: node.id.to_string(), name: name.to_string(), form });
                }
            }
            actions
        })?;
        Ok(actions.unwrap_or_default())
    }

    /// Fires an action, runs until every token waits, and returns the root instance.
    ///
    /// Another user's action is `forbidden`, and one that is not armed now is a `conflict`. Refused values change nothing.
    #[tracing::instrument(level = "debug", skip_all, fields(instance = %request.instance, user = ?self.caller.user))]
    pub fn act(&self, request: Act) -> Result<Instance> {
        let root = self.root_of_visible(request.instance)?;
        let values = request.values.checked()?;
        self.run_command(root, Command::Act { instance: request.instance, node: &request.node, values })
    }

    /// An action's form, and what these values would be refused for. Changes nothing.
    pub fn preview_action(&self, request: Act) -> Result<Preview> {
        let (instance, node, values) = (request.instance, &*request.node, request.values.checked()?);
        let root = self.root_of_visible(instance)?;
        self.preview_with_files(|actor| {
            self.runtime.read(root, |context, root| {
                let too_late = || Command::Act { instance, node, values }.too_late();
                let (root, top) = running(root, instance).ok_or_else(too_late)?;
                core::preview_action(context, root, top, node, actor, values)
            })
        })
    }

    pub(super) fn has_action_in(&self, context: &Context, root: &Root, top: TokenIx) -> bool {
        let mut armed = core::armed_actions(root, top).into_iter();
        armed.any(|trigger| core::may_fire(context, root, trigger, &self.caller).is_ok())
    }

    /// A stranger must not learn that the instance exists.
    fn root_of_visible(&self, instance: InstanceId) -> Result<InstanceId> {
        self.inspect(instance, |_, _, _| ())?;
        self.root_of_instance(instance)
    }
}
