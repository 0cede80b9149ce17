//! The work queue. A token does one node and goes to the back, until every token waits or is gone.
//!
//! Nothing recurses: a loop, scope or call only adds to the queue.

mod activity;
mod flows;
mod inclusive;
mod jobs;
mod joins;
mod loops;
mod retry;
mod scopes;
mod throws;
mod triggers;
mod user_task;

use std::collections::VecDeque;

use tokenway_model::{Definition, Mapping, Node, NodeIx, Template};
use tokenway_script::{Code, Fault, Setting, Value};

use crate::token::{NOBODY, Step};
use crate::{
    Context, Detail, Effects, Entry, EventKind, Incident, IncidentKind, Root, State, Token, TokenIx, Variables,
};

pub use flows::records_flows;
pub use jobs::job_values;
pub use joins::awaited;
pub(crate) use scopes::NewInstance;
pub use throws::TIME_TO_LIVE;

/// Steps between two looks at the clock, which costs as much as a light step.
const CLOCK_INTERVAL: u64 = 4;

pub(crate) struct Run<'a> {
    pub context: &'a Context<'a>,
    pub root: &'a mut Root,
    setting: Setting,
    effects: Effects,
    queue: VecDeque<(TokenIx, Step)>,
    /// Scopes whose inclusive joins must be looked at again, each with its subprocess.
    stirred: Vec<(TokenIx, Option<NodeIx>)>,
    /// Who completed the task, and with what, for the `node_completed` that comes next.
    pub submitted: Option<Box<Detail>>,
}

/// Why a step changed nothing. It becomes an incident.
pub(crate) struct Failure {
    kind: IncidentKind,
    message: String,
}

impl Failure {
    fn new(kind: IncidentKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// Says where, when that is not the stopped token's own node.
    fn at(self, place: &str) -> Self {
        Self::new(self.kind, format!("{place}: {}", self.message))
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Failed(message) => Self::new(IncidentKind::Script, message),
            Fault::Limit(message) => Self::new(IncidentKind::Limit, message),
            Fault::Raised(code) => Self::new(IncidentKind::Error, format!("nothing catches the error {code}")),
        }
    }
}

/// The step that the same token takes at once, or `None` if it now waits, is queued or is gone.
type Outcome = Result<Option<Step>, Failure>;

impl<'a> Run<'a> {
    pub fn new(context: &'a Context<'a>, root: &'a mut Root) -> Self {
        let (effects, queue) = (Effects { history: Vec::with_capacity(16), ..Effects::default() }, VecDeque::new());
        Self { context, root, setting: context.setting(), effects, queue, stirred: Vec::new(), submitted: None }
    }

    /// Runs until nothing can move.
    pub fn settle(mut self) -> Effects {
        let (mut steps, mut passed_limit) = (0, None);
        loop {
            self.look_at_inclusive_joins();
            let Some((key, step)) = self.queue.pop_front() else { break };
            if self.root.get(key).is_none() {
                continue;
            }
            steps += 1;
            passed_limit = passed_limit.or_else(|| self.passed_limit(steps));
            match &passed_limit {
                Some(message) => self.stop(key, step, Failure::new(IncidentKind::Limit, message)),
                None => self.drive(key, step),
            }
        }
        self.report_deadlocks();
        self.effects.waits = std::mem::take(&mut self.root.changed_waits);
        self.effects
    }

    fn passed_limit(&self, steps: u64) -> Option<String> {
        let limits = self.context.limits;
        if steps > limits.run_steps {
            return Some(format!("ran {} steps without waiting, which is the limit", limits.run_steps));
        }
        if self.context.ends_chain {
            let cause = "messages, signals or timers keep setting each other off without waiting";
            return Some(format!("{cause}, and have passed the limit"));
        }
        if steps % CLOCK_INTERVAL == 1 && (self.context.stopwatch)() > limits.run_time {
            return Some(format!("ran for {:?} without waiting, which is the limit", limits.run_time));
        }
        None
    }

    pub fn drive(&mut self, key: TokenIx, mut step: Step) {
        loop {
            let outcome = match step {
                Step::Enter => self.enter(key),
                Step::Open => self.open_loop(key),
                Step::Begin => self.begin(key),
                Step::Work => self.work(key),
                Step::Receive => self.receive(key),
                Step::Finish => self.finish(key),
                Step::Arm => self.arm_event_subprocesses(key),
                Step::Decide => self.decide(key),
                Step::Close => self.close_loop(key),
                Step::Leave => self.leave(key),
            };
            match outcome {
                Ok(Some(next)) => step = next,
                Ok(None) => return,
                Err(failure) => return self.stop(key, step, failure),
            }
        }
    }

    fn stop(&mut self, key: TokenIx, resume: Step, Failure { kind, message }: Failure) {
        let submitted = self.submitted.take().map(|detail| *detail).unwrap_or_default();
        self.record_with(
            key,
            EventKind::IncidentRaised,
            Detail { message: Some(message.as_str().into()), ..submitted },
        );
        let incident = Incident { id: (self.context.new_id)().into(), kind, message, resume };
        let now = self.context.now;
        self.root.update(key, |token| (token.incident, token.since) = (Some(Box::new(incident)), now));
    }

    fn definition(&self, key: TokenIx) -> &'a Definition {
        &self.context.catalog[self.root[key].definition]
    }

    fn node(&self, key: TokenIx) -> &'a Node {
        let token = &self.root[key];
        &self.context.catalog[token.definition][token.node]
    }

    /// A new token inside `parent`, not yet in the tree.
    fn token_in(&self, parent: TokenIx, node: NodeIx) -> Token {
        let Token { instance, definition, .. } = self.root[parent];
        Token::new(parent, instance, definition, node, self.context.now)
    }

    fn launch(&mut self, token: Token, step: Step) -> TokenIx {
        let key = self.root.insert(token);
        self.queue.push_back((key, step));
        key
    }

    pub fn set_state(&mut self, key: TokenIx, state: State) -> State {
        self.root.update(key, |token| std::mem::replace(&mut token.state, state))
    }

    /// Refuses to turn one token into more than the limit allows.
    fn make_room(&self, tokens: usize) -> Result<(), Failure> {
        let limit = self.context.limits.tokens;
        if tokens > 1 && self.root.token_count() + tokens - 1 > limit {
            return Err(Failure::new(
                IncidentKind::Limit,
                format!("would make more than {limit} live tokens, which is the limit"),
            ));
        }
        Ok(())
    }

    /// The variables as a token sees them.
    fn reader(&self, key: TokenIx) -> impl Fn(&str) -> Option<Value> {
        let (definition, root) = (self.definition(key), &*self.root);
        move |name| root.read(definition, key, name)
    }

    fn evaluate(&self, key: TokenIx, code: &Code) -> Result<Value, Fault> {
        code.evaluate(&self.setting, &self.reader(key))
    }

    fn fill_in(&self, key: TokenIx, template: &Template) -> Result<Value, Fault> {
        template.evaluate(&self.setting, &self.reader(key))
    }

    fn evaluate_all(&self, key: TokenIx, mapping: &Mapping) -> Result<Variables, Fault> {
        mapping.iter().map(|(name, code)| Ok((name.clone(), self.evaluate(key, code)?))).collect()
    }

    fn record(&mut self, key: TokenIx, event: EventKind, detail: Option<Box<Detail>>) {
        let (node, token) = match self.root[key].as_instance() {
            Some(_) => (None, NOBODY),
            None => (Some(self.node(key).id.clone()), key),
        };
        self.effects.history.push(Entry {
            at: self.context.now,
            instance: self.root.instance_of(key).id,
            version: self.context.catalog.deployed(self.root[key].definition).version,
            token: token as u32,
            event,
            node,
            detail,
        });
    }

    pub fn record_with(&mut self, key: TokenIx, event: EventKind, detail: Detail) {
        self.record(key, event, Some(Box::new(detail)));
    }
}
