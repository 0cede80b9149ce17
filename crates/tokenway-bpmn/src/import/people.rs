//! Who does a task or starts a process. Only what the model says of that counts; a lane does not.

use tokenway_script::{Period, Timestamp, Value, is_variable_name};
use tokenway_translate::literal;

use super::Importer;
use super::code::{is_expression, split_list};
use super::keys::Keys;
use super::xml::{Bpmn, Element};

/// Each is a name or an expression.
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
        Some(feel) if feel.starts_with('=') => constant(feel).unwrap_or_else(|| vec![feel.to_owned()]),
        list => split_list(list.unwrap_or_default()).into_iter().map(str::to_owned).collect(),
    }
}

impl<'a> Importer<'a> {
    pub(super) fn user_task(&mut self, task: Element<'a>, keys: &mut Keys) {
        keys.text("type", "user_task");
        if self.is_ours {
            return;
        }
        if let Err(why) = self.people(task).and_then(|people| self.assign(people, keys)) {
            keys.refuse("assignment", &why);
        }
        let schedule = self.file.extension(task, "taskSchedule").and_then(|it| it.filled("dueDate"));
        if let Some(due) = self.file.setting(task, "dueDate").or(schedule) {
            keys.or_refuse("due", "dueDate", self.time::<Timestamp>(due).or_else(|_| self.time::<Period>(due)));
        }
        self.form(task, keys);
    }

    fn people(&self, task: Element<'a>) -> Result<People, String> {
        let file = self.file;
        let assignment = file.extension(task, "assignmentDefinition");
        let setting = |name: &'static str| file.setting(task, name).or(assignment.and_then(|it| it.filled(name)));
        let mut people = People {
            assignee: setting("assignee").map(str::to_owned),
            users: split(setting("candidateUsers")),
            groups: split(setting("candidateGroups")),
        };
        for performer in task.all("humanPerformer").chain(task.all("potentialOwner")) {
            let expression = performer
                .first("resourceAssignmentExpression")
                .and_then(|it| it.first_element_child())
                .map(Bpmn::content);
            let resource = performer.first("resourceRef").and_then(|it| file.find(&it.content())?.filled("name"));
            for entry in split(expression.as_deref().map(str::trim)).into_iter().chain(resource.map(str::to_owned)) {
                let within = |opening: &str| {
                    entry.strip_prefix(opening).and_then(|rest| rest.strip_suffix(')')).map(|it| it.trim().to_owned())
                };
                match within("user(") {
                    _ if performer.is("humanPerformer") && resource.is_none() => people.assignee = Some(entry),
                    Some(user) => people.users.push(user),
                    None => people.groups.push(within("group(").unwrap_or(entry)),
                }
            }
        }
        for user in people.assignee.iter_mut().chain(&mut people.users).filter(|user| *user == "$INITIATOR") {
            let mut starts = task.ancestors().filter(|it| it.is("process")).flat_map(|it| it.all("startEvent"));
            let variable = starts.find_map(|start| file.setting(start, "initiator"));
            let variable = variable.ok_or("it is `$INITIATOR`, and no start names a variable for the initiator")?;
            *user = format!("${{{variable}}}");
        }
        people.groups.dedup();
        Ok(people)
    }

    fn assign(&mut self, people: People, keys: &mut Keys) -> Result<(), String> {
        if let (None, [], [group]) = (&people.assignee, &people.users[..], &people.groups[..])
            && !is_expression(group)
        {
            keys.text("role", self.group_role(group));
            return Ok(());
        }
        let mut assign = Keys::at(keys.span);
        assign.optional("user", people.assignee.map(|user| self.value(&user)).transpose()?);
        for (key, names) in [("users", people.users), ("groups", people.groups)] {
            let mut code = Vec::new();
            for name in &names {
                code.push(if is_expression(name) { self.value(name)? } else { literal(name) });
            }
            assign.optional(key, (!code.is_empty()).then(|| format!("[{}]", code.join(", "))));
        }
        keys.map("assign", assign);
        Ok(())
    }

    pub(super) fn starter(&mut self, start: Element<'a>, keys: &mut Keys) {
        let (Some(process), false) = (start.parent(), self.is_ours) else { return };
        let users = split(self.file.setting(process, "candidateStarterUsers"));
        let groups = split(self.file.setting(process, "candidateStarterGroups"));
        if !users.is_empty() || groups.len() > 1 || groups.iter().any(|group| is_expression(group)) {
            keys.refuse("candidateStarter", "a start can be limited only to one fixed group");
        }
        match (self.file.setting(start, "initiator"), groups.first()) {
            (Some(variable), _) if is_variable_name(variable).is_err() => {
                keys.refuse("initiator", &format!("`{variable}` cannot name a variable"))
            }
            (Some(variable), group) => {
                let mut role = Keys::at(keys.span);
                role.optional("group", group);
                self.roles.set(variable, role.finish());
                keys.text("role", variable);
            }
            (None, Some(group)) => keys.text("role", self.group_role(group)),
            (None, None) => {}
        }
        self.form(start, keys);
    }

    /// A role that offers each of its tasks to the whole group anew, as those engines do.
    fn group_role(&mut self, group: &str) -> String {
        let mut id = format!("group_{}", group.replace(|letter: char| !letter.is_alphanumeric(), "_"));
        while self.roles.get(&id).is_some_and(|role| role.get("name").and_then(|name| name.as_text()) != Some(group)) {
            id.push('_');
        }
        let mut role = Keys::at(self.roles.span);
        role.text("group", group);
        role.text("name", group);
        role.plain("sticky", "false");
        self.roles.set(&id, role.finish());
        id
    }
}
