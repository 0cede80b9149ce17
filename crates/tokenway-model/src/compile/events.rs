//! Triggers that nodes wait for, and the errors, messages and signals that they throw.

use tokenway_script::{Name, Timestamp};

use super::Compiler;
use super::outline::{Draft, Outline};
use super::scopes::Sight;
use crate::report::listed;
use crate::shape::Keys;
use crate::{Event, NodeIx, Schedule, Throw, Trigger};

pub(super) const TRIGGERS: [&str; 12] = [
    "after",
    "at",
    "every",
    "cron",
    "message",
    "signal",
    "action",
    "condition",
    "error",
    "escalation",
    "cancel",
    "compensate",
];
pub(super) const ANY_ERROR: &str = "*";

/// What a trigger sets going.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Waiter {
    Process,
    EventSubprocess,
    Catch,
    Boundary,
}

impl Waiter {
    /// Why it cannot have this trigger, if it cannot.
    fn refuses(self, trigger: &str) -> Option<&'static str> {
        let is_inside = matches!(self, Self::Boundary | Self::EventSubprocess);
        Some(match trigger {
            "action" if self == Self::Process => "an action belongs to a running instance; people use the plain start",
            "condition" if self == Self::Process => "a condition reads the variables of a running instance",
            "error" if !is_inside => "errors are caught by boundary events and event subprocesses",
            "escalation" if !is_inside => "escalations are caught by boundary events and event subprocesses",
            "compensate" if !is_inside => "compensation is caught by boundary events and event subprocesses",
            "cancel" if self != Self::Boundary => "a cancellation is caught by a transaction's boundary event",
            _ => return None,
        })
    }
}

impl Compiler<'_> {
    /// `armed` is what the trigger's `${...}` see.
    pub(super) fn event(&mut self, draft: &Draft, ix: NodeIx, waiter: Waiter, armed: Sight) -> Option<Event> {
        let keys = &draft.keys;
        let Some(chosen) = self.only_trigger(keys) else {
            if keys.get("placeholder").is_some() {
                return Some(Event {
                    trigger: Trigger::Placeholder,
                    interrupt: self.report.flag(keys, "interrupt", true),
                    output: None,
                });
            }
            if !keys.damaged {
                let fitting = TRIGGERS.into_iter().filter(|key| waiter.refuses(key).is_none());
                let message = format!("{} needs a trigger: {}", draft.title, listed(fitting, "or"));
                self.report.error("missing_key", draft.span, message);
            }
            return None;
        };
        self.needs(keys, &["times", "from", "until"], &["every", "cron"]);
        self.needs(keys, &["key"], &["message"]);
        if self.dialect.is_none() {
            self.needs(keys, &["output"], &["message", "signal", "action", "error", "escalation"]);
        }
        self.needs(keys, &["role", "form"], &["action"]);
        let interrupt = self.report.flag(keys, "interrupt", true) && chosen != "compensate";
        if waiter == Waiter::Process {
            self.refuse_keys(keys, &["interrupt"], "this start begins a new instance, with nothing to interrupt");
        }
        if let Some(reason) = waiter.refuses(chosen) {
            self.refuse_keys(keys, &[chosen], reason);
        } else if chosen == "error" && !interrupt {
            self.refuse_keys(keys, &["interrupt"], "an error always interrupts");
        } else if chosen == "cancel" && !interrupt {
            self.refuse_keys(keys, &["interrupt"], "a cancellation always interrupts");
        } else if chosen == "compensate" {
            self.refuse_keys(keys, &["interrupt"], "what is undone has completed, so there is nothing to interrupt");
        }
        let own = draft.layers.around;
        let output = self.output(keys, Sight::unchecked(own), Sight::of(own));
        let trigger = match chosen {
            "after" => Trigger::After(self.duration(keys, chosen, armed)?),
            "at" => Trigger::At(self.time(keys, chosen, armed)?),
            "every" | "cron" => Trigger::Every(Box::new(self.schedule(keys, chosen == "cron", armed)?)),
            "action" => Trigger::Action {
                role: self.role(draft),
                form: self.form(draft, ix).map(Box::new),
                name: self.report.optional_name(keys, chosen)?,
            },
            "message" => Trigger::Message {
                key: self.text_template(keys, "key", armed),
                name: self.report.optional_name(keys, chosen)?,
            },
            "signal" => Trigger::Signal(self.report.optional_name(keys, chosen)?),
            "condition" => Trigger::Condition(self.expression(keys, chosen, armed)?),
            "cancel" => self.only_true(keys, chosen).map(|()| Trigger::Cancel)?,
            "compensate" if keys.get("compensation").is_some() => Trigger::Compensation,
            "compensate" => self.only_true(keys, chosen).map(|()| Trigger::Compensation)?,
            "escalation" => Trigger::Escalation(self.caught_code(keys, chosen)?),
            _ => Trigger::Error(self.caught_code(keys, chosen)?),
        };
        Some(Event { trigger, interrupt, output })
    }

    /// `Some(None)` is any code.
    fn caught_code(&mut self, keys: &Keys, key: &str) -> Option<Option<Name>> {
        let code = self.report.optional_name(keys, key)?;
        Some(if &*code == ANY_ERROR { None } else { Some(code) })
    }

    /// For an event that has nothing to name.
    fn only_true(&mut self, keys: &Keys, key: &str) -> Option<()> {
        let node = keys.get(key)?;
        if node.as_scalar().and_then(|scalar| scalar.as_bool()) != Some(true) {
            self.report.expected(node, &format!("`{key}` to be `true` here"));
            return None;
        }
        Some(())
    }

    fn schedule(&mut self, keys: &Keys, is_cron: bool, armed: Sight) -> Option<Schedule> {
        let times = self.count(keys, "times", 1, armed);
        let (from, until) = (self.time(keys, "from", armed), self.time(keys, "until", armed));
        let fixed = |key: &str| keys.get(key)?.as_key().parse::<Timestamp>().ok();
        if let (Some(from), Some(until), Some(place)) = (fixed("from"), fixed("until"), keys.place("until"))
            && until < from
        {
            self.report.error("invalid_time", place, "`until` is before `from`, so the timer would never fire");
        }
        let rhythm = if is_cron { self.cron(keys, armed)? } else { self.duration(keys, "every", armed)? };
        Some(Schedule { rhythm, is_cron, times, from, until })
    }

    pub(super) fn throw(&mut self, outline: &Outline, draft: &Draft) -> Option<Throw> {
        let (keys, sight) = (&draft.keys, Sight::of(draft.layers.around));
        self.needs(keys, &["key", "ttl"], &["message"]);
        self.needs(keys, &["input"], &["message", "signal"]);
        let chosen = self.only_trigger(keys)?;
        match chosen {
            "compensate" => return self.compensate(outline, draft),
            "cancel" => return self.only_true(keys, chosen).map(|()| Throw::Cancel),
            _ => {}
        }
        let input =
            self.mapping(keys.get("input"), "input", sight, |it, key| it.report.key_name(key, "a value's name"));
        let (key, ttl) = (self.text_template(keys, "key", sight), self.duration(keys, "ttl", sight));
        let name = self.report.optional_name(keys, chosen)?;
        Some(match chosen {
            "message" => Throw::Message { name, key, input, ttl },
            "signal" => Throw::Signal { name, input },
            _ => {
                if &*name == ANY_ERROR {
                    let message = format!("`*` catches any {chosen} but cannot be thrown; give this {chosen} a code");
                    self.report.error("invalid_name", keys.get(chosen)?.span, message);
                }
                if chosen == "escalation" { Throw::Escalation(name) } else { Throw::Error(name) }
            }
        })
    }

    /// The first trigger key. Any others are reported.
    fn only_trigger(&mut self, keys: &Keys) -> Option<&'static str> {
        let given: Vec<&str> = keys.names().filter(|key| TRIGGERS.contains(key)).collect();
        let (first, others) = given.split_first()?;
        self.refuse_keys(keys, others, &format!("a node has one event, and this one has `{first}`"));
        Some(first)
    }

    /// Reports those of `dependants` that are there without one of `wanted`.
    fn needs(&mut self, keys: &Keys, dependants: &[&str], wanted: &[&str]) {
        if !keys.names().any(|key| wanted.contains(&key)) && !keys.damaged {
            self.refuse_keys(keys, dependants, &format!("it goes with {}", listed(wanted.iter().copied(), "or")));
        }
    }
}
