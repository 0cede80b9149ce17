//! Lets the player stand in for the outside world: time, workers, and senders of messages and signals.

use tokenway::{
    Act, AwaitedKind, Engine, Error, ErrorCode, FailJob, FinishJob, InstanceId, Message, Process, SetVariables, Signal,
    TakeJobs, Timestamp, Token, Value, Values,
};

use super::clock::Clock;
use super::form::{self, Filled, Subject};
use super::people::People;
use super::terminal::{Prompt, Stop, Terminal};
use crate::output::inline;
use crate::views::when;

/// Something that the player can make happen.
#[derive(PartialEq)]
pub enum Offer {
    Finish(String),
    Fail(String),
    Message {
        name: String,
        key: Option<String>,
    },
    Signal(String),
    Action {
        node: String,
        name: String,
    },
    /// Sets variables of this instance, for a condition that is awaited.
    Set {
        instance: InstanceId,
        condition: String,
    },
    Skip {
        to: Timestamp,
        node: String,
    },
}

/// What the tokens wait for. Time comes last, since a deadline is seldom the usual way on.
pub fn offers(engine: &Engine, tokens: &[Token], now: Timestamp) -> Vec<Offer> {
    const MOST: usize = 30;
    let events = || tokens.iter().flat_map(|token| &token.awaits);
    let (own, around): (Vec<_>, Vec<_>) = events().partition(|event| tokens.iter().any(|it| it.node == event.node));
    let mut offers = Vec::new();
    for event in own.into_iter().chain(around) {
        let name = event.name.clone().unwrap_or_default();
        let found = match event.kind {
            AwaitedKind::Job if event.due.is_none_or(|due| due <= now) => {
                vec![Offer::Finish(name.clone()), Offer::Fail(name)]
            }
            AwaitedKind::Message => vec![Offer::Message { name, key: event.key.clone() }],
            AwaitedKind::Signal => vec![Offer::Signal(name)],
            AwaitedKind::Action => vec![Offer::Action { node: event.node.clone(), name }],
            _ => Vec::new(),
        };
        if offers.len() < MOST && !found.iter().any(|offer| offers.contains(offer)) {
            offers.extend(found);
        }
    }
    for token in tokens {
        for event in token.awaits.iter().filter(|event| event.kind == AwaitedKind::Condition) {
            // A called instance also lists the conditions of its callers.
            let Some(instance) = instance_with(engine, token.instance, &event.node) else { continue };
            let offer = Offer::Set { instance, condition: event.name.clone().unwrap_or_default() };
            if offers.len() < MOST && !offers.contains(&offer) {
                offers.push(offer);
            }
        }
    }
    let times = events().filter_map(|event| {
        Some((event.due.filter(|due| event.kind == AwaitedKind::Timer || *due > now)?, &event.node))
    });
    offers.extend(times.min().map(|(to, node)| Offer::Skip { to, node: node.clone() }));
    offers
}

/// The nearest instance, from this one outward, whose process has this node.
fn instance_with(engine: &Engine, mut id: InstanceId, node: &str) -> Option<InstanceId> {
    loop {
        let instance = engine.instance(id).ok()?;
        let Some(caller) = instance.parent else { return Some(id) };
        if engine.graph(&instance.process).ok()?.nodes.iter().any(|it| it.id == node) {
            return Some(id);
        }
        id = caller;
    }
}

/// The ways to begin a process that cannot simply be started; `None` if it can, or if nothing starts it.
pub fn starts(process: &Process, next_timer: Option<Timestamp>) -> Option<Vec<Offer>> {
    let (mut offers, mut timers) = (Vec::new(), Vec::new());
    for trigger in &process.triggers {
        let name = trigger.name.clone().unwrap_or_default();
        match trigger.kind {
            AwaitedKind::Message => offers.push(Offer::Message { name, key: trigger.key.clone() }),
            AwaitedKind::Signal => offers.push(Offer::Signal(name)),
            _ => timers.push(trigger.node.as_str()),
        }
    }
    offers.extend(next_timer.filter(|_| !timers.is_empty()).map(|to| Offer::Skip { to, node: timers.join(" or ") }));
    (!process.startable && !process.triggers.is_empty()).then_some(offers)
}

pub struct Outside<'a> {
    pub engine: &'a Engine,
    pub terminal: &'a Terminal<'a>,
    pub clock: &'a Clock,
    pub instance: Option<InstanceId>,
    pub offers: &'a [Offer],
    pub people: &'a mut People,
}

impl Outside<'_> {
    /// Says that the offers can be taken at any prompt.
    pub fn hint(&self) {
        for (number, offer) in (1..).zip(self.offers) {
            self.terminal.aside(&format!("  Type /{number} to {}", self.describe(offer)));
        }
    }

    /// Asks until an offer is taken.
    pub fn ask(&mut self, heading: &str) -> Result<(), Stop> {
        self.terminal.heading(heading);
        for (number, offer) in (1..).zip(self.offers) {
            self.terminal.line(format_args!("  {number}) {}", self.describe(offer)));
        }
        let takes_values = self.offers.iter().any(|offer| !matches!(offer, Offer::Skip { .. }));
        let hint = if takes_values { "a number, then any name=value" } else { "" };
        let prompt = Prompt::new("What happens?").hint(hint).default(1);
        while !self.take(self.terminal.ask(&prompt)?.trim_start_matches('/'))? {}
        Ok(())
    }

    /// Whether an answer such as `2 amount=70` was carried out. If not, the player is told why.
    pub fn take(&mut self, answer: &str) -> Result<bool, Stop> {
        let (number, rest) = answer.split_once(char::is_whitespace).unwrap_or((answer, ""));
        let (number, rest) = if number.is_empty() || number.contains('=') { ("1", answer) } else { (number, rest) };
        let offer = number.parse::<usize>().ok().and_then(|number| self.offers.get(number.checked_sub(1)?));
        let offer = offer.ok_or_else(|| invalid(format!("Type a number from 1 to {}.", self.offers.len())));
        let outcome = match offer {
            Ok(Offer::Action { node, name }) if rest.trim().is_empty() => return self.act(node, name),
            offer => offer.and_then(|offer| self.carry_out(offer, &pairs(rest)?)),
        };
        Ok(outcome.inspect_err(|error| self.terminal.problem(error.message())).is_ok())
    }

    /// Asks who fires an action, and then for its form. Whether it was fired.
    fn act(&mut self, node: &str, name: &str) -> Result<bool, Stop> {
        let Some(instance) = self.instance else { return Ok(false) };
        let request = |values| Act::new(instance, node).values(values);
        self.terminal.heading(&inline(name));
        let mut caller = self.engine.clone();
        if caller.preview_action(request(Values::new())).is_err_and(|error| error.code() == ErrorCode::Forbidden) {
            let may_act = |user: &str| match self.engine.as_user(user).preview_action(request(Values::new())) {
                Err(error) if error.code() == ErrorCode::NotFound => Err(invalid(format!("{user} may not do this."))),
                outcome => outcome.map(drop),
            };
            let Some(user) = self.people.choose_anyone(self.terminal, "Who does this?", &may_act)? else {
                self.terminal.problem("Nobody may do this now.");
                return Ok(false);
            };
            caller = self.engine.as_user(user);
        }
        let subject = Subject {
            caller: &caller,
            preview: &|values| caller.preview_action(request(values)),
            submit: &|values| caller.act(request(values)),
        };
        match form::fill(self.terminal, self.people, &subject)? {
            Filled::Accepted(_) => Ok(true),
            Filled::Hopeless(error) => {
                self.terminal.problem(error.message());
                Ok(false)
            }
        }
    }

    fn describe(&self, offer: &Offer) -> String {
        inline(match offer {
            Offer::Finish(job) => format!("finish the job `{job}`"),
            Offer::Fail(job) => format!("fail the job `{job}` (add error=CODE to throw an error)"),
            Offer::Message { name, key: Some(key) } => format!("send the message `{name}` with key `{key}`"),
            Offer::Message { name, key: None } => format!("send the message `{name}`"),
            Offer::Signal(name) => format!("send the signal `{name}`"),
            Offer::Action { name, .. } => format!("choose the action `{name}`"),
            Offer::Set { condition, .. } => format!("set variables for the condition `{condition}` (add name=value)"),
            Offer::Skip { to, node } => format!("skip ahead to {node}, due {}", when(*to, self.clock.now())),
        })
    }

    fn carry_out(&self, offer: &Offer, pairs: &[(&str, &str)]) -> Result<(), Error> {
        let typed = |text: &str| Value::from_json(text).unwrap_or_else(|_| text.into());
        let values: Values = pairs.iter().map(|(name, text)| ((*name).to_owned(), typed(text))).collect();
        let lease = |job: &str| {
            let taken =
                self.engine.take_jobs(self.instance.into_iter().fold(TakeJobs::new(job), TakeJobs::instance))?.pop();
            taken.map(|job| job.lease).ok_or_else(|| Error::new(ErrorCode::NotFound, "That job is not due now."))
        };
        match offer {
            Offer::Finish(job) => self.engine.finish_job(FinishJob::new(lease(job)?).values(values)).map(drop),
            Offer::Fail(_) if pairs.iter().any(|(name, _)| !["error", "message"].contains(name)) => {
                Err(invalid("A failure takes only error=CODE and message=TEXT.".to_owned()))
            }
            Offer::Fail(job) => {
                let add = |failure: FailJob, &(name, text): &(&str, &str)| {
                    if name == "error" { failure.error(text) } else { failure.message(text) }
                };
                self.engine.fail_job(pairs.iter().fold(FailJob::new(lease(job)?), add)).map(drop)
            }
            Offer::Message { name, key } => {
                self.engine.message(key.iter().fold(Message::new(name).values(values), Message::key)).map(drop)
            }
            Offer::Signal(name) => self.engine.signal(Signal::new(name).values(values)).map(drop),
            Offer::Action { .. } => Err(invalid("Give the number alone; the action asks for its values.".to_owned())),
            Offer::Set { .. } if pairs.is_empty() => Err(invalid("Give values too, such as amount=70.".to_owned())),
            Offer::Set { instance, .. } => self.engine.set(SetVariables::new(*instance).values(values)).map(drop),
            Offer::Skip { .. } if !pairs.is_empty() => Err(invalid("Skipping ahead takes no values.".to_owned())),
            Offer::Skip { to, .. } => {
                self.clock.skip_to(*to);
                self.engine.tick().map(drop)
            }
        }
    }
}

/// Reads `a=1 note=two words`: a value runs up to the next name, unless that is inside double quotes.
fn pairs(text: &str) -> Result<Vec<(&str, &str)>, Error> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let text = text.trim();
    let (mut cuts, mut at, mut quoted) = (Vec::new(), 0, false);
    for word in text.split_inclusive(char::is_whitespace) {
        if !quoted && word.split_once('=').is_some_and(|(name, _)| is_name(name)) {
            cuts.push(at);
        }
        quoted ^= word.replace(r"\\", "").replace("\\\"", "").matches('"').count() % 2 == 1;
        at += word.len();
    }
    cuts.push(text.len());
    if cuts[0] != 0 {
        return Err(invalid("Give values as name=value, such as amount=70.".to_owned()));
    }
    Ok(cuts.windows(2).filter_map(|cut| text[cut[0]..cut[1]].trim_end().split_once('=')).collect())
}

fn invalid(message: String) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}
