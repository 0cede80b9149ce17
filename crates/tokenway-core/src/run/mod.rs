//! The work queue. A token does one node and goes to the back, until every token waits or is gone.
//!
//! Nothing recurses: a loop, scope or call only adds to the queue.

mod activity;
mod candidates;
mod compensation;
mod conditions;
mod deadlock;
mod decision_task;
mod dialect;
mod escalations;
mod files;
mod flows;
mod inclusive;
mod jobs;
mod joins;
mod loops;
mod migrate;
mod moves;
mod notes;
mod participants;
mod receive;
mod refresh;
mod retry;
mod room;
mod scopes;
mod throws;
mod transactions;
mod triggers;
mod user_task;

use std::collections::VecDeque;

use tokenway_model::{Definition, Node, NodeIx, Template};
use tokenway_script::{Code, Fault, Name, Setting, Value, byte_size};

use crate::token::{NO_PARENT, Step};
use crate::{
    Context, Detail, Effects, Entry, EventKind, Incident, IncidentKind, Root, State, Token, TokenIx, Variables, size,
};

pub use flows::records_flows;
pub use jobs::job_values;
pub use joins::awaited;
pub(crate) use refresh::Refreshed;
pub(crate) use scopes::NewInstance;
pub use throws::TIME_TO_LIVE;

/// Steps between two looks at the clock, which costs as much as a light step.
const CLOCK_INTERVAL: u64 = 4;
/// How many timers may fire in a row, each set by the one before and due at once.
const LONGEST_TIMER_CHAIN: u32 = 1000;

pub(crate) struct Run<'a> {
    pub context: &'a Context<'a>,
    pub root: &'a mut Root,
    setting: Setting,
    effects: Effects,
    /// The size of the values and texts in `effects`.
    effect_bytes: usize,
    /// The size of the root before the command.
    first_size: usize,
    queue: VecDeque<(TokenIx, Step)>,
    /// Scopes whose inclusive joins must be looked at again, each with its subprocess.
    inclusive_scopes: Vec<(TokenIx, Option<NodeIx>)>,
    /// If a timer has set this run off: how many have fired in a row, with that one.
    timer_chain: Option<u32>,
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
        Self {
            context,
            first_size: root.size(),
            root,
            setting: context.setting(),
            effects: Effects { history: Vec::with_capacity(16), ..Effects::default() },
            effect_bytes: 0,
            queue: VecDeque::new(),
            inclusive_scopes: Vec::new(),
            timer_chain: None,
            submitted: None,
        }
    }

    /// Runs until nothing can move.
    pub fn run_until_waiting(mut self) -> Effects {
        let mut steps = 0;
        let mut exceeded_limit = None;
        loop {
            self.test_conditions();
            self.fire_inclusive_joins();
            let Some((ix, step)) = self.queue.pop_front() else { break };
            if self.root.get(ix).is_none() {
                continue;
            }
            steps += 1;
            self.announce_growth(0);
            if exceeded_limit.is_none() {
                exceeded_limit = self.exceeded_limit(steps);
            }
            match &exceeded_limit {
                Some(message) => self.raise_incident(ix, step, Failure::new(IncidentKind::Limit, message)),
                None if self.node(ix).is_immediate => self.advance_ahead_of_others(ix, step),
                None => self.advance(ix, step),
            }
        }
        self.report_deadlocks();
        self.add_new_viewers();
        self.effects.waits = std::mem::take(&mut self.root.changed_waits);
        self.effects
    }

    /// What the step adds to the queue goes to its front.
    fn advance_ahead_of_others(&mut self, ix: TokenIx, step: Step) {
        let others = self.queue.len();
        self.advance(ix, step);
        self.queue.rotate_right(self.queue.len().saturating_sub(others));
    }

    fn exceeded_limit(&self, steps: u64) -> Option<String> {
        let limits = self.context.limits;
        if steps > limits.run_steps {
            return Some(format!("ran {} steps without waiting, which is the limit", limits.run_steps));
        }
        if self.effect_bytes > limits.instance_bytes {
            let limit = byte_size(limits.instance_bytes);
            return Some(format!("recorded and sent more than {limit} without waiting, which is the limit"));
        }
        if self.context.ends_chain || self.timer_chain.is_some_and(|length| length > LONGEST_TIMER_CHAIN) {
            let cause = "messages, signals or timers keep setting each other off without waiting";
            return Some(format!("{cause}, and have passed the limit"));
        }
        if steps % CLOCK_INTERVAL == 1 && (self.context.stopwatch)() > limits.run_time {
            return Some(format!("ran for {:?} without waiting, which is the limit", limits.run_time));
        }
        None
    }

    /// Takes a token through its steps at one node, from this one on.
    pub fn advance(&mut self, ix: TokenIx, mut step: Step) {
        loop {
            let outcome = match step {
                Step::Enter => self.enter(ix),
                Step::Open => self.open_loop(ix),
                Step::Begin => self.begin(ix),
                Step::Work => self.work(ix),
                Step::Receive => self.receive(ix),
                Step::Finish => self.finish(ix),
                Step::Arm => self.arm_event_subprocesses(ix),
                Step::Decide => self.decide(ix),
                Step::Close => self.close_loop(ix),
                Step::Leave => self.leave(ix),
                Step::Test => self.test_condition(ix),
                Step::Undo => self.undo(ix),
            };
            match outcome {
                Ok(Some(next)) => step = next,
                Ok(None) => return,
                Err(failure) => return self.raise_incident(ix, step, failure),
            }
        }
    }

    fn raise_incident(&mut self, ix: TokenIx, resume: Step, Failure { kind, message }: Failure) {
        let message = self.fit_message(message);
        let submitted = self.submitted.take().map(|detail| *detail).unwrap_or_default();
        self.record_with(ix, EventKind::IncidentRaised, Detail { message: Some(message.as_str().into()), ..submitted });
        let incident = Incident { id: (self.context.new_id)().into(), kind, message, resume, input_times: None };
        let now = self.context.now;
        self.root.update(ix, |token| {
            token.incident = Some(Box::new(incident));
            token.since = now;
        });
    }

    #[inline]
    fn definition(&self, ix: TokenIx) -> &'a Definition {
        &self.context.catalog[self.root[ix].definition]
    }

    #[inline]
    fn node(&self, ix: TokenIx) -> &'a Node {
        let token = &self.root[ix];
        &self.context.catalog[token.definition][token.node]
    }

    /// A new token inside `parent`, not yet in the tree.
    fn new_token_in(&self, parent: TokenIx, node: NodeIx) -> Token {
        let Token { instance, definition, .. } = self.root[parent];
        Token::new(parent, instance, definition, node, self.context.now)
    }

    /// Adds a token to the tree and to the back of the queue.
    fn spawn(&mut self, token: Token, step: Step) -> TokenIx {
        let ix = self.root.insert(token);
        self.queue.push_back((ix, step));
        ix
    }

    pub fn set_state(&mut self, ix: TokenIx, state: State) -> State {
        self.root.update(ix, |token| std::mem::replace(&mut token.state, state))
    }

    /// Refuses to turn one token into more than the limit allows.
    fn check_token_limit(&self, tokens: usize) -> Result<(), Failure> {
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
    fn reader(&self, ix: TokenIx) -> impl Fn(&str) -> Option<Value> {
        let (definition, root) = (self.definition(ix), &*self.root);
        move |name| root.read(definition, ix, name)
    }

    fn evaluate(&self, ix: TokenIx, code: &Code) -> Result<Value, Fault> {
        code.evaluate(&self.setting, &self.reader(ix))
    }

    fn evaluate_template(&self, ix: TokenIx, template: &Template) -> Result<Value, Fault> {
        template.evaluate(&self.setting, &self.reader(ix))
    }

    fn evaluate_all(&self, ix: TokenIx, mapping: &[(Name, Code)]) -> Result<Variables, Fault> {
        self.evaluate_all_with(mapping, &self.reader(ix))
    }

    fn evaluate_all_with(
        &self,
        mapping: &[(Name, Code)],
        read: &dyn Fn(&str) -> Option<Value>,
    ) -> Result<Variables, Fault> {
        let mut values = Vec::with_capacity(mapping.len());
        let mut bytes = 0;
        for (name, code) in mapping {
            let value = code.evaluate(&self.setting, read)?;
            bytes += size::of_value(&value);
            if bytes > self.context.limits.instance_bytes {
                return Err(self.too_large());
            }
            self.announce_growth(bytes);
            values.push((name.clone(), value));
        }
        Ok(values)
    }

    fn record(&mut self, ix: TokenIx, event: EventKind, detail: Option<Box<Detail>>) {
        let (catalog, subject) = (self.context.catalog, &self.root[ix]);
        let (node, token) = match subject.at_node() {
            None => (None, NO_PARENT),
            Some(node) => (Some(catalog[subject.definition][node].id.clone()), ix),
        };
        self.effect_bytes += node.as_deref().map_or(0, size::of_name) + detail.as_deref().map_or(0, size::of_detail);
        self.effects.history.push(Entry {
            at: self.context.now,
            instance: self.root.instance_of(ix).id,
            version: catalog.deployed(subject.definition).version,
            token: token as u32,
            event,
            node,
            detail,
        });
    }

    #[inline]
    pub fn record_with(&mut self, ix: TokenIx, event: EventKind, detail: Detail) {
        self.record(ix, event, Some(Box::new(detail)));
    }
}
