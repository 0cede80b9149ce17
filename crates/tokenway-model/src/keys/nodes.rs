//! The node types, and the keys of nodes, flows, triggers and loops.

use super::Holds::{self, Code, Count, Flag, LiveCount, Text};
use super::{FORM, Key, MAPPING, Table, VALUES, Variant, key, required};
use crate::HIGHEST_PRIORITY;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NodeType {
    Start,
    End,
    Terminate,
    Task,
    UserTask,
    ScriptTask,
    ServiceTask,
    DecisionTask,
    ExclusiveGateway,
    ParallelGateway,
    InclusiveGateway,
    EventGateway,
    Subprocess,
    Call,
    Catch,
    Throw,
    Boundary,
    /// Its type is missing or unknown, which has been reported.
    Untyped,
}

/// What loading must know of a node before it has a `NodeKind`.
impl NodeType {
    pub fn is_activity(self) -> bool {
        use NodeType::*;
        match self {
            Task | UserTask | ScriptTask | ServiceTask | DecisionTask | Subprocess | Call => true,
            Start | End | Terminate | Catch | Throw | Boundary | Untyped => false,
            ExclusiveGateway | ParallelGateway | InclusiveGateway | EventGateway => false,
        }
    }

    pub fn needs_next(self) -> bool {
        use NodeType::*;
        match self {
            End | Terminate => false,
            Start | Catch | Throw | Boundary | Untyped => true,
            Task | UserTask | ScriptTask | ServiceTask | DecisionTask | Subprocess | Call => true,
            ExclusiveGateway | ParallelGateway | InclusiveGateway | EventGateway => true,
        }
    }

    /// Why its flows cannot have conditions, if they cannot.
    pub fn why_no_conditions(self) -> Option<&'static str> {
        use NodeType::*;
        match self {
            ExclusiveGateway | InclusiveGateway | Untyped => None,
            Task | UserTask | ScriptTask | ServiceTask | DecisionTask | Subprocess | Call => None,
            ParallelGateway => Some("a parallel gateway takes all its flows; an `inclusive_gateway` chooses"),
            EventGateway => Some("an event gateway takes the flow whose event comes first"),
            Start | End | Terminate | Catch | Throw | Boundary => {
                Some("an event takes all its flows; put an `exclusive_gateway` after it")
            }
        }
    }

    /// Whether its `input` goes to, and its results come from, something whose names the file does not declare.
    pub fn works_elsewhere(self) -> bool {
        use NodeType::*;
        match self {
            ServiceTask | DecisionTask | Call => true,
            Task | UserTask | ScriptTask | Subprocess => false,
            Start | End | Terminate | Catch | Throw | Boundary | Untyped => false,
            ExclusiveGateway | ParallelGateway | InclusiveGateway | EventGateway => false,
        }
    }
}

const TYPE: &[Key] = &[required("type", Text, "What kind of node it is.")];

const LABELS: &[Key] = &[
    key("name", Text, "Its title, for people. May use ${...}."),
    key("description", Text, "A longer explanation. May use ${...}."),
    key("note", Text, "What the history says when it completes. Participants see it. May use ${...}."),
    key("lane", Text, "The lane that it is drawn in, when that is not its role's."),
    PLACEHOLDER,
    key("stray_flows", super::NAMES, "On a placeholder: the targets of imported flows that no token could take."),
];

const PLACEHOLDER: Key =
    key("placeholder", Text, "Why this imported part cannot run. Deploying refuses it until it is replaced.");

const NEXT: &[Key] = &[key(
    "next",
    Holds::Either(&[Text, Holds::Table(&FLOW), Holds::List(&Holds::Either(&[Text, Holds::Table(&FLOW)]))]),
    "Where tokens go from here: a node's id, or a list of ids and flows.",
)];

const ACTIVITY: &[Key] = &[
    key("input", MAPPING, "Variables of this activity alone, each with an expression for its value."),
    key("output", MAPPING, "Outer variables to set as it completes, each with an expression. Nothing else is set."),
    key("each", Holds::Table(&EACH), "Runs it once for every item of a list."),
    key("repeat", Holds::Table(&REPEAT), "Runs it again and again."),
    key("boundary", Holds::Named(&Holds::Table(&BOUNDARY)), "Events to watch for while it runs, by id."),
    key("compensation", Text, "The id of the activity that undoes it, once it has completed."),
];

const PERSON: &[Key] = &[
    key("role", Text, "Who does it: a role, or the `as` variable of an `each` around it."),
    key("form", Holds::Table(&FORM), "What the person is asked."),
];

const TRIGGER: &[Key] = &[
    key("after", Text, "Fires after a duration, such as 2h, PT2H or 2 working days."),
    key("at", Text, "Fires at a time, such as 2026-01-05T09:00:00Z or 2026-03-30T09:00[Europe/Berlin]."),
    key("every", Text, "Fires each time this duration passes."),
    key("cron", Text, "Fires by a schedule in the calendar's zone, such as 0 9 * * mon."),
    key("times", LiveCount, "How often `every` or `cron` fires at most."),
    key("from", Text, "The time of the first firing of `every`, or the earliest of `cron`."),
    key("until", Text, "The latest time at which `every` or `cron` fires."),
    key("action", Text, "Fires when a person presses the button with this label."),
    key("message", Text, "Fires on the message of this name."),
    key("key", Text, "The key that the message must have. May use ${...}."),
    key("signal", Text, "Fires on the signal of this name."),
    key("error", Text, "Fires on the error with this code; \"*\" stands for any other."),
    key("escalation", Text, "Fires on the escalation with this code; \"*\" stands for any other."),
    key("condition", Code, "Fires when this becomes true, or at once if it is."),
    key("output", MAPPING, "Variables to set, each with an expression over the values that came, or over `error`."),
];

const CANCELLED: &[Key] = &[key("cancel", Flag, "Fires when a cancel end has cancelled this transaction.")];
const UNDONE: &[Key] = &[key("compensate", Flag, "Fires when the completed activity is to be undone.")];
const INTERRUPT: &[Key] = &[key("interrupt", Flag, "Whether firing cancels what was running. Default: true.")];

const SEND: &[Key] = &[
    key("message", Text, "Sends the message of this name to one receiver."),
    key("key", Text, "The message's key. May use ${...}."),
    key("ttl", Text, "How long the message waits for a receiver. Default: 1h."),
    key("signal", Text, "Sends the signal of this name to all who wait for it."),
    key("input", MAPPING, "The values to send, each with an expression."),
    key("escalation", Text, "Tells the nearest catcher of the escalation with this code."),
    key("compensate", Text, "Undoes the completed activity with this id; \"*\" undoes all in the scope."),
];

const RAISE: &[Key] = &[
    key("error", Text, "Throws the error with this code."),
    key("cancel", Flag, "Cancels the transaction around it, and undoes what has completed there."),
];
const EXCEPT: &[Key] = &[key("except", super::NAMES, "Variables that hold the users who may not do it.")];
const DUE: &[Key] = &[key("due", Text, "When it should be done: a duration from its creation, or a time.")];
const PRIORITY: &[Key] =
    &[key("priority", Holds::LiveCountUpTo(HIGHEST_PRIORITY), "How urgent it is, from 0 to 100. Default: 50.")];
const SCRIPT: &[Key] = &[required("script", Code, "The Rhai script to run.")];
const CALL: &[Key] = &[required("process", Text, "The key of the process to run.")];

const PASS: &[Key] = &[key("pass", MAPPING, "With a dialect: values for the worker or the called process alone.")];
pub(crate) const PASS_ALL: &[&str] = &["in", "out", "both"];
const ALL_VARIABLES: &[Key] =
    &[key("pass_all", Holds::Words(PASS_ALL), "With a dialect: the direction in which all variables cross the call.")];
const ASSIGNED: &[Key] = &[key("assign", Holds::Table(&ASSIGN), "With a dialect: who does it, in place of a role.")];

pub(crate) const ASSIGN: Table = Table {
    title: "`assign`",
    groups: &[&[
        key("user", Code, "An expression that gives the assignee, or null."),
        key("users", Code, "An expression that gives the users who may claim it."),
        key("groups", Code, "An expression that gives the groups whose members may claim it."),
    ]],
};

const JOB: &[Key] = &[
    required("job", Text, "The type of job that workers ask for."),
    key("retries", Count, "How many more attempts follow a failed one. Default: 3."),
    key("backoff", Text, "The wait before another attempt. Default: 10s."),
    key("on_failure", Text, "The code of an error to throw when no retries are left, in place of an incident."),
];

const DECISION: &[Key] = &[required("decision", Text, "The key of the decision to run.")];

const SCOPE: &[Key] = &[
    required("nodes", Holds::Named(&Holds::Node), "The nodes inside it, by id."),
    key("variables", VALUES, "Its own variables and their values each time it is entered."),
    key("transaction", Flag, "True lets an end with `cancel` cancel it. Default: false."),
    key("immediate", Flag, "True runs its inside ahead of other tokens, like a single node. Default: false."),
];

macro_rules! node_types {
    ($($kind:ident, $article:literal $name:literal, [$($group:expr),*], $about:literal;)*) => {
        [$(Variant {
            name: $name,
            kind: NodeType::$kind,
            about: $about,
            table: Table { title: concat!($article, " `", $name, "` node"), groups: &[TYPE, LABELS, $($group),*] },
        }),*]
    };
}

pub(crate) static NODE_TYPES: [Variant<NodeType>; 16] = node_types! {
    Start, "a" "start", [PERSON, TRIGGER, UNDONE, INTERRUPT, NEXT], "Where a process or subprocess begins.";
    End, "an" "end", [RAISE, SEND], "Consumes one token.";
    Terminate, "a" "terminate", [], "Ends its scope, with all the tokens in it.";
    Task, "a" "task", [ACTIVITY, NEXT], "A step that the engine only passes through.";
    UserTask, "a" "user_task", [PERSON, ASSIGNED, EXCEPT, DUE, PRIORITY, ACTIVITY, NEXT], "Waits for a person.";
    ScriptTask, "a" "script_task", [SCRIPT, ACTIVITY, NEXT], "Runs a script.";
    ServiceTask, "a" "service_task", [JOB, PASS, ACTIVITY, NEXT], "Waits for a worker to finish a job.";
    DecisionTask, "a" "decision_task", [DECISION, ACTIVITY, NEXT], "Runs a decision.";
    ExclusiveGateway, "an" "exclusive_gateway", [NEXT], "Chooses one flow.";
    ParallelGateway, "a" "parallel_gateway", [NEXT], "Waits for all incoming flows, then takes all outgoing ones.";
    InclusiveGateway, "an" "inclusive_gateway", [NEXT], "Waits for all that can arrive, then takes all true flows.";
    EventGateway, "an" "event_gateway", [NEXT], "Waits for the first of the catch nodes after it.";
    Subprocess, "a" "subprocess", [SCOPE, ACTIVITY, NEXT], "Runs the nodes inside it.";
    Call, "a" "call", [CALL, PASS, ALL_VARIABLES, ACTIVITY, NEXT], "Runs another process and waits for it.";
    Catch, "a" "catch", [TRIGGER, PERSON, NEXT], "Waits for a time, a message, a signal, an action or a condition.";
    Throw, "a" "throw", [SEND, NEXT], "Sends a message or a signal, escalates or compensates, and goes on.";
};

/// What is let through on a node whose type is not known.
pub(crate) const UNTYPED_NODE: Table = Table {
    title: "a node",
    groups: &[
        TYPE,
        LABELS,
        NEXT,
        ACTIVITY,
        PERSON,
        TRIGGER,
        CANCELLED,
        INTERRUPT,
        SEND,
        EXCEPT,
        DUE,
        PRIORITY,
        SCRIPT,
        CALL,
        JOB,
        SCOPE,
        PASS,
        ALL_VARIABLES,
        ASSIGNED,
        DECISION,
    ],
};

pub(crate) const BOUNDARY: Table =
    Table { title: "a boundary event", groups: &[LABELS, TRIGGER, CANCELLED, UNDONE, PERSON, INTERRUPT, NEXT] };

pub(crate) const FLOW: Table = Table {
    title: "a flow",
    groups: &[&[
        required("to", Text, "The id of a node in the same scope."),
        key("when", Code, "The condition for taking it."),
        key("default", Flag, "True if it is taken only when no condition holds."),
        key("name", Text, "Its label in diagrams."),
        PLACEHOLDER,
    ]],
};

pub(crate) const EACH: Table = Table {
    title: "`each`",
    groups: &[&[
        required("in", Code, "An expression that gives a list or a range."),
        key("as", Text, "The variable that holds the item."),
        key("index", Text, "The variable that holds the item's place, from 0."),
        key("sequential", Flag, "True runs one item at a time. Default: false."),
        key("collect", Holds::Table(&COLLECT), "Gathers a result from each item."),
        key("until", Code, "Tested after each item; when true, the rest are cancelled."),
    ]],
};

pub(crate) const COLLECT: Table = Table {
    title: "`collect`",
    groups: &[&[
        required("into", Text, "The variable that gets the list of results."),
        required("value", Code, "An expression for one item's result."),
    ]],
};

pub(crate) const REPEAT: Table = Table {
    title: "`repeat`",
    groups: &[&[
        key("while", Code, "Another pass runs while this is true."),
        key("max", LiveCount, "The greatest number of passes."),
        key("index", Text, "The variable that holds the number of the pass, from 0."),
        key("test_first", Flag, "True tests `while` before the first pass too. Default: false."),
    ]],
};
