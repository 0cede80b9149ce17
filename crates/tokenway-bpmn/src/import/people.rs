//! Who does a task or starts a process. Only what the model says of that becomes a role; a lane does not.

use tokenway_model::yaml::Node;
use tokenway_script::{Value, is_variable_name};

use super::Importer;
use super::code::is_expression;
use super::keys::Keys;
use super::loops::MULTI_INSTANCE;
use super::xml::{Bpmn, Element};

#[derive(Default)]
struct People {
    assignee: Option<String>,
    users: Vec<String>,
    groups: Vec<String>,
}

/// The names in a FEEL expression that is only a text, or a list of texts.
fn constant(expression: &str) -> Option<Vec<String>> {
    let value = Value::from_json(expression.strip_prefix('=')?).ok()?;
    value
        .as_list()
        .unwrap_or(std::slice::from_ref(&value))
        .iter()
        .map(|name| name.as_str().map(str::to_owned))
        .collect()
}

fn split(list: Option<&str>) -> Vec<String> {
    match list {
        Some(list) if is_expression(list) => constant(list).unwrap_or_else(|| vec![list.to_owned()]),
        list => {
            list.unwrap_or_default().split(',').map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect()
        }
    }
}

impl<'a> Importer<'a> {
    pub(super) fn user_task(&mut self, task: Element<'a>, keys: &mut Keys) {
        keys.text("type", "user_task");
        if self.is_ours {
            return;
        }
        let file = self.file;
        let assignment = file.extension(task, "assignmentDefinition");
        let setting = |name: &'static str| file.setting(task, name).or(assignment.and_then(|it| it.filled(name)));
        let mut people = People {
            assignee: setting("assignee")
                .map(|it| constant(it).filter(|names| names.len() == 1).map_or(it.to_owned(), |names| names.concat())),
            users: split(setting("candidateUsers")),
            groups: split(setting("candidateGroups")),
        };
        if people.assignee.as_deref() == Some("$INITIATOR") {
            let starts = task.ancestors().filter(|it| it.is("process")).flat_map(|it| it.all("startEvent"));
            people.assignee = starts.filter_map(|start| self.initiator(start)).next();
            if people.assignee.is_none() {
                keys.refuse("assignee", "it is `$INITIATOR`, and no start names a variable for the initiator");
            }
        }
        for performer in task.all("humanPerformer").chain(task.all("potentialOwner")) {
            let expression = performer
                .first("resourceAssignmentExpression")
                .and_then(|it| it.first_element_child())
                .map(Bpmn::content);
            let resource = performer.first("resourceRef").and_then(|it| file.find(&it.content())?.filled("name"));
            for entry in split(expression.as_deref().map(str::trim)).into_iter().chain(resource.map(str::to_owned)) {
                let within = |opening: &str| {
                    entry.strip_prefix(opening).and_then(|rest| rest.strip_suffix(')')).map(str::to_owned)
                };
                match within("user(") {
                    _ if performer.is("humanPerformer") && resource.is_none() => people.assignee = Some(entry),
                    Some(user) => people.users.push(user),
                    None => people.groups.push(within("group(").unwrap_or(entry)),
                }
            }
        }
        if let Some(role) = self.role(task, people).transpose() {
            keys.or_refuse("role", "assignment", role);
        }
        if let Some(due) =
            file.setting(task, "dueDate").or(file.extension(task, "taskSchedule").and_then(|it| it.filled("dueDate")))
        {
            keys.or_refuse("due", "dueDate", self.template(due));
        }
        self.form(task, keys);
    }

    pub(super) fn starter(&mut self, start: Element<'a>, keys: &mut Keys) {
        let (Some(process), false) = (start.parent(), self.is_ours) else { return };
        let people = People {
            assignee: self.initiator(start),
            users: split(self.file.setting(process, "candidateStarterUsers")),
            groups: split(self.file.setting(process, "candidateStarterGroups")),
        };
        let role = if people.users.is_empty() {
            self.role(start, people)
        } else {
            Err("a start cannot be limited to named users".to_owned())
        };
        if let Some(role) = role.transpose() {
            keys.or_refuse("role", "candidateStarter", role);
        }
        self.form(start, keys);
    }

    fn initiator(&self, start: Element<'a>) -> Option<String> {
        self.file.setting(start, "initiator").map(|variable| format!("${{{variable}}}"))
    }

    fn role(
        &mut self,
        node: Element<'a>,
        People { assignee, mut users, mut groups }: People,
    ) -> Result<Option<String>, String> {
        groups.dedup();
        if assignee.as_deref().is_some_and(|user| !is_expression(user)) && users.len() + groups.len() > 0 {
            self.file.leave_out(node, "the candidates of a task that has a fixed assignee".to_owned());
            (users, groups) = (Vec::new(), Vec::new());
        }
        let assignee = assignee.or_else(|| users.pop_if(|_| groups.is_empty()));
        let group = match groups.as_slice() {
            _ if !users.is_empty() => {
                return Err("a role has one user or one group, and not a list of candidates".to_owned());
            }
            [] => None,
            [group] if !is_expression(group) => Some(group.as_str()),
            _ => return Err(format!("a role has one fixed group, and not `{}`", groups.join(", "))),
        };
        let mut role = Keys::at(self.file.span(node));
        role.optional("group", group);
        let id = match (assignee.as_deref(), group) {
            (None, None) => return Ok(None),
            (Some(expression), _) if is_expression(expression) => {
                let variable = self.value(expression)?;
                is_variable_name(&variable).map_err(|_| {
                    format!("the assignee `{expression}` is more than a variable; set one in a script first")
                })?;
                if self.is_loop_item(node, &variable) {
                    return Ok(Some(variable));
                }
                variable
            }
            (Some(user), _) => {
                role.text("name", user);
                let id = self.role_id("user", user);
                self.variables.text(&id, user);
                id
            }
            // There each such task is offered to the whole group anew.
            (None, Some(group)) => {
                role.text("name", group);
                role.plain("sticky", "false");
                self.role_id("group", group)
            }
        };
        self.declare_role(node, &id, role)?;
        Ok(Some(id))
    }

    /// Nodes with one assignee share a role, and so a group, though each has its own candidates there.
    fn declare_role(&mut self, node: Element<'a>, id: &str, mut role: Keys) -> Result<(), String> {
        let group_of = |group: Option<&Node>| group.and_then(Node::as_text).map(str::to_owned);
        let (earlier, group) =
            (self.roles.get(id).map(|earlier| group_of(earlier.get("group"))), group_of(role.get("group")));
        let limits_start = node.is("startEvent") && group.is_some();
        match (&earlier, &group) {
            (Some(Some(earlier)), Some(group)) if earlier != group => {
                return Err(format!("`{id}` is the assignee of tasks with different candidate groups"));
            }
            _ if limits_start => self.starting_role = Some(id.to_owned()),
            _ if self.starting_role.as_deref() == Some(id) => return Ok(()),
            (Some(earlier), group) if earlier != group => {
                // The group would keep the assignee from the nodes that have none.
                role.take("group");
                self.file.leave_out(
                    node,
                    format!(
                        "the candidate group of the tasks that go to `{id}`, as some have none; `{id}` must hold a user"
                    ),
                );
            }
            (None, Some(group)) if !role.has("sticky") => {
                let message = format!(
                    "while the role `{id}` has the group {group}, a task goes to the group unless `{id}` is in it"
                );
                self.file.warn(node, "assumed", &message);
            }
            _ => {}
        }
        self.roles.set(id, role.finish());
        Ok(())
    }

    /// A variable's name for a user or group, which differs from that of any other.
    fn role_id(&self, kind: &str, name: &str) -> String {
        let mut id = format!("{kind}_{}", name.replace(|letter: char| !letter.is_alphanumeric(), "_"));
        while self.roles.get(&id).is_some_and(|role| role.get("name").and_then(|found| found.as_text()) != Some(name)) {
            id.push('_');
        }
        id
    }

    fn is_loop_item(&self, node: Element<'a>, variable: &str) -> bool {
        node.ancestors().any(|around| {
            let Some(multiple) = around.first(MULTI_INSTANCE) else { return false };
            let zeebe = self.zeebe_loop(around).and_then(|it| it.filled("inputElement"));
            let standard = multiple.first("inputDataItem").and_then(|it| it.filled("name"));
            self.file.setting(multiple, "elementVariable").or(zeebe).or(standard) == Some(variable)
        })
    }
}
