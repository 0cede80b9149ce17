//! Triggers that nodes wait for, and the errors, messages and signals that they throw.

use tokenway_script::Timestamp;

use super::Compiler;
use super::outline::Draft;
use super::scopes::Sight;
use crate::report::listed;
use crate::shape::Keys;
use crate::{Event, NodeIx, Schedule, Throw, Trigger};

pub(super) const TRIGGERS: [&str; 8] = ["after", "at", "every", "cron", "message", "signal", "action", "error"];
pub(super) const ANY_ERROR: &str = "*";

/// What a trigger sets going.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Waiter {
    Process,
    EventSubprocess,
    Catch,
    Boundary,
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
                let fitting = TRIGGERS.into_iter().filter(|&key| key != "error" || waiter != Waiter::Catch);
                let message = format!("{} needs a trigger: {}", draft.title, listed(fitting, "or"));
                self.report.error("missing_key", draft.span, message);
            }
            return None;
        };
        self.needs(keys, &["times", "from", "until"], &["every", "cron"]);
        self.needs(keys, &["key"], &["message"]);
        if self.dialect.is_none() {
            self.needs(keys, &["output"], &["message", "signal", "action", "error"]);
        }
        self.needs(keys, &["role", "form"], &["action"]);
        if chosen == "action" && waiter == Waiter::Process {
            self.refuse_keys(keys, &["action"], "an action belongs to a running instance; people use the plain start");
        }
        let interrupt = self.report.flag(keys, "interrupt", true);
        if waiter == Waiter::Process {
            self.refuse_keys(keys, &["interrupt"], "this start begins a new instance, with nothing to interrupt");
        }
        if chosen == "error" && matches!(waiter, Waiter::Process | Waiter::Catch) {
            self.refuse_keys(keys, &["error"], "errors are caught by boundary events and event subprocesses");
        } else if chosen == "error" && !interrupt {
            self.refuse_keys(keys, &["interrupt"], "an error always interrupts");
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
            _ => Trigger::Error(Some(self.report.optional_name(keys, chosen)?).filter(|code| &**code != ANY_ERROR)),
        };
        Some(Event { trigger, interrupt, output })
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

    pub(super) fn throw(&mut self, draft: &Draft) -> Option<Throw> {
        let (keys, sight) = (&draft.keys, Sight::of(draft.layers.around));
        self.needs(keys, &["key", "ttl"], &["message"]);
        self.needs(keys, &["input"], &["message", "signal"]);
        let chosen = self.only_trigger(keys)?;
        let input =
            self.mapping(keys.get("input"), "input", sight, |it, key| it.report.key_name(key, "a value's name"));
        let (key, ttl) = (self.text_template(keys, "key", sight), self.duration(keys, "ttl", sight));
        let name = self.report.optional_name(keys, chosen)?;
        Some(match chosen {
            "message" => Throw::Message { name, key, input, ttl },
            "signal" => Throw::Signal { name, input },
            _ => {
                if &*name == ANY_ERROR {
                    let message = "`*` catches any error but cannot be thrown; give this error a code";
                    self.report.error("invalid_name", keys.get(chosen)?.span, message);
                }
                Throw::Error(name)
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
