//! Triggers that nodes wait for, and the errors, messages and signals that they throw.

use super::Compiler;
use super::outline::Draft;
use super::scopes::Sight;
use crate::report::listed;
use crate::shape::Keys;
use crate::{Event, Throw, Trigger};

pub(super) const TRIGGERS: [&str; 6] = ["after", "at", "every", "message", "signal", "error"];
const ANY_ERROR: &str = "*";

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
    pub(super) fn event(&mut self, draft: &Draft, waiter: Waiter, armed: Sight) -> Option<Event> {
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
        self.needs(keys, &["times"], &["every"]);
        self.needs(keys, &["key"], &["message"]);
        self.needs(keys, &["output"], &["message", "signal"]);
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
            "every" => Trigger::Every {
                times: self.count(keys, "times", 1, armed),
                period: self.duration(keys, chosen, armed)?,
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
