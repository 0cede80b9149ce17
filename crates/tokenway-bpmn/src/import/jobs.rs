//! What becomes a job: an engine's own job types, and the Java code that it would have run itself.

use tokenway_model::Dialect;
use tokenway_script::Period;
use tokenway_translate::{Language, literal};

use super::code::{Purpose, quoted, split_list, whole_juel};
use super::keys::Keys;
use super::xml::{Bpmn, Element};
use super::{File, Importer};

/// Unless a model says otherwise, those engines make this many attempts in all.
const ATTEMPTS: u32 = 3;

fn is_path(text: &str) -> bool {
    text.split('.')
        .all(|part| !part.is_empty() && part.chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter)))
}

/// `${mailer.send(a, b)}` is `mailer.send` and `a, b`.
fn bean_call(expression: &str) -> Option<(&str, &str)> {
    let (method, rest) = whole_juel(expression)?.split_once('(')?;
    let (bean, _) = method.split_once('.')?;
    (is_path(method.trim_end()) && bean != "execution").then_some((method.trim_end(), rest.strip_suffix(')')?))
}

impl<'a> Importer<'a> {
    /// Whether an engine's extension makes this a job for a worker, whatever its kind.
    pub(super) fn job(&mut self, element: Element<'a>, keys: &mut Keys) -> bool {
        let definition = self.file.extension(element, "taskDefinition");
        let mut attempts = None;
        if let Some(job) = definition.and_then(|it| it.filled("type")).or(self.file.setting(element, "topic")) {
            self.file.setting(element, "type");
            keys.text("job", job.replace("${", "$${"));
            keys.or_refuse("job", "topic", self.template(job));
        } else if let Some(job) = self.java_code(element, keys) {
            self.file.workers.borrow_mut().entry(job.to_owned()).or_insert(self.file.span(element));
            keys.text("job", job);
            attempts = Some(ATTEMPTS);
        } else {
            return false;
        }
        keys.text("type", "service_task");
        self.fields(element, keys);

        if let Some(definition) = definition {
            attempts = Some(ATTEMPTS);
            keys.text("backoff", "0s");
            if let Some(written) = definition.filled("retries") {
                attempts = attempts_in(written.trim_start_matches('=').trim(), keys);
            }
        }
        if let Some(cycle) = self.file.extension(element, "failedJobRetryTimeCycle").map(Bpmn::content) {
            let (count, pause) = cycle.trim().trim_start_matches('R').split_once('/').unwrap_or((&cycle, ""));
            attempts = attempts_in(count, keys);
            match pause.parse::<Period>() {
                Ok(_) => keys.text("backoff", pause),
                Err(_) => keys.refuse("failedJobRetryTimeCycle", &format!("`{cycle}` is not a cycle such as R3/PT1M")),
            }
        }
        // These engines count the first attempt too.
        attempts.into_iter().for_each(|attempts| keys.plain("retries", &attempts.saturating_sub(1).to_string()));
        true
    }

    /// The name of the class, delegate or method that the element runs.
    fn java_code(&mut self, element: Element<'a>, keys: &mut Keys) -> Option<&'a str> {
        let kinds = ["serviceTask", "sendTask", "businessRuleTask", "messageEventDefinition"];
        if !kinds.iter().any(|kind| element.is(kind)) || self.file.dialect == Dialect::Bpmn {
            return None;
        }
        if let Some(class) = self.file.setting(element, "class") {
            if !is_path(class) {
                keys.refuse("class", &format!("{} names no class", quoted(class)));
            }
            return Some(class).filter(|class| is_path(class));
        }
        if let Some(delegate) = self.file.setting(element, "delegateExpression") {
            let bean = whole_juel(delegate).filter(|bean| is_path(bean));
            if bean.is_none() {
                keys.refuse("delegateExpression", &format!("{} names no bean", quoted(delegate)));
            }
            return bean;
        }
        let expression = self.file.peek(element, "expression")?;
        let (method, arguments) = bean_call(expression)?;
        let result = self.result_variable(element);
        // `${items.size()}` only calculates, while a bean is as likely as a map to have `get`.
        let calculates = self.translate(Language::Juel, expression, Purpose::Value, &|_| None).is_ok();
        if calculates && result.is_some() && !method.ends_with(".get") {
            return None;
        }
        self.file.setting(element, "expression");
        let mut pass = keys.inner("pass");
        // A worker sees the variables anyway.
        let arguments = split_list(arguments).into_iter().filter(|argument| *argument != "execution");
        match arguments.map(|argument| self.value(&format!("${{{argument}}}"))).collect::<Result<Vec<_>, _>>() {
            Ok(arguments) if arguments.is_empty() => {}
            Ok(arguments) => pass.text("arguments", format!("[{}]", arguments.join(", "))),
            Err(why) => keys.refuse("expression", &format!("{}: {why}", quoted(expression))),
        }
        pass.optional("result_variable", result.map(literal));
        keys.map("pass", pass);
        Some(method)
    }

    fn result_variable(&self, element: Element<'a>) -> Option<&'a str> {
        ["resultVariable", "resultVariableName"]
            .map(|name| self.file.setting(element, name))
            .into_iter()
            .flatten()
            .next()
    }

    /// What would have been injected into a class is passed to its worker.
    fn fields(&mut self, element: Element<'a>, keys: &mut Keys) {
        let mut pass = keys.inner("pass");
        for field in self.file.extensions(element, "field") {
            let written = |attribute: &str, part: &'static str| {
                field.filled(attribute).map(str::to_owned).or_else(|| Some(field.parts(part).next()?.content()))
            };
            let code = match written("expression", "expression") {
                Some(expression) => self.juel(expression.trim()),
                None => Ok(literal(written("stringValue", "string").unwrap_or_default().trim())),
            };
            match (field.filled("name"), code) {
                (Some(name), Ok(code)) => pass.text(name, code),
                (None, _) => keys.refuse("field", "it has no name"),
                (_, Err(why)) => keys.refuse("field", &why),
            }
        }
        keys.map("pass", pass);
    }

    /// Whether the element only works an expression out, as a script can.
    pub(super) fn calculation(&mut self, element: Element<'a>, keys: &mut Keys) -> bool {
        let Some(expression) = self.file.setting(element, "expression") else { return false };
        let script = match self.result_variable(element) {
            Some(result) => self.assignment(result, Language::Juel, expression),
            None => self.juel_statement(expression),
        };
        keys.text("type", if script.is_ok() { "script_task" } else { "task" });
        keys.or_refuse("script", "expression", script);
        true
    }
}

fn attempts_in(text: &str, keys: &mut Keys) -> Option<u32> {
    let attempts = text.parse().ok();
    if attempts.is_none() {
        keys.refuse("retries", &format!("`{text}` is not a fixed number"));
    }
    attempts
}

impl File<'_> {
    /// One warning for the file, at its first such task.
    pub(super) fn list_workers(&self) {
        let workers = self.workers.take();
        let Some(span) = workers.values().min_by_key(|span| span.start) else { return };
        let names: Vec<String> = workers.keys().map(|name| format!("`{name}`")).collect();
        let message =
            format!("Java code does not run here; write a worker for each of these jobs: {}", names.join(", "));
        self.warn_at(*span, "needs_worker", &message);
    }
}
