//! The kinds of node and of trigger, and the questions that the other crates ask about them.
//!
//! No match here has a catch-all arm, so the compiler lists what a new kind must answer.

use tokenway_script::{Code, Name};

use crate::{Form, Mapping, NodeIx, RoleRef, Scope, Template};

#[derive(Debug)]
pub enum NodeKind {
    Start { role: Option<RoleRef>, form: Option<Form>, event: Option<Event> },
    End(Option<Throw>),
    Terminate,
    Task,
    UserTask { role: Option<RoleRef>, form: Option<Form>, due: Option<Template>, priority: Option<Template> },
    ScriptTask(Code),
    ServiceTask { job: Template, retries: u32, backoff: Template, on_failure: Option<Name> },
    Decision(Name),
    ExclusiveGateway,
    ParallelGateway,
    InclusiveGateway,
    EventGateway,
    Subprocess(Scope),
    Call(Name),
    Catch(Event),
    Throw(Option<Throw>),
    Boundary { host: NodeIx, event: Event },
}

/// The waiting side of a start, catch or boundary event.
#[derive(Debug)]
pub struct Event {
    pub trigger: Trigger,
    pub interrupt: bool,
    pub output: Option<Mapping>,
}

#[derive(Debug)]
pub enum Trigger {
    After(Template),
    At(Template),
    /// `every` or `cron`.
    Every(Box<Schedule>),
    /// A person's button.
    Action {
        name: Name,
        role: Option<RoleRef>,
        form: Option<Box<Form>>,
    },
    Message {
        name: Name,
        key: Option<Template>,
    },
    Signal(Name),
    /// `None` is `"*"`.
    Error(Option<Name>),
    /// `None` is `"*"`.
    Escalation(Option<Name>),
    Condition(Code),
    /// A cancel end inside the transaction that it is attached to.
    Cancel,
    /// The completed activity that it is attached to, or inside of, is to be undone.
    Compensation,
    /// That of a placeholder which names none.
    Placeholder,
}

/// A timer that repeats.
#[derive(Debug)]
pub struct Schedule {
    /// A period, or cron's fields.
    pub rhythm: Template,
    pub is_cron: bool,
    pub times: Option<Template>,
    pub from: Option<Template>,
    pub until: Option<Template>,
}

#[derive(Debug)]
pub enum Throw {
    Error(Name),
    Message {
        name: Name,
        key: Option<Template>,
        input: Mapping,
        ttl: Option<Template>,
    },
    Signal {
        name: Name,
        input: Mapping,
    },
    Escalation(Name),
    /// One activity, or with `None` the whole scope.
    Compensate(Option<NodeIx>),
    Cancel,
}

/// BPMN's three shapes: circle, diamond and box.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Category {
    Event,
    Gateway,
    Activity,
}

/// Where in a process an event stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Start,
    Intermediate,
    Boundary,
    End,
}

/// Which tokens a node waits for before one goes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Join {
    /// One on every incoming flow.
    Parallel,
    /// All that can still arrive.
    Inclusive,
}

/// Which outgoing flows a token takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Split {
    /// Every flow that has no condition or a true one.
    All,
    /// The first whose condition is true, or else the default.
    FirstTrue,
    /// The one whose event comes first.
    FirstEvent,
}

/// What an end does besides removing its token.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The other tokens go on.
    Plain,
    /// It removes the other tokens of its scope.
    Terminate,
    /// It throws an error.
    Error,
    /// It cancels its transaction.
    Cancel,
}

/// What a node of some kind may hold.
#[derive(Default)]
pub(crate) struct Parts<'a> {
    pub role: Option<&'a RoleRef>,
    pub form: Option<&'a Form>,
    pub event: Option<&'a Event>,
    throw: Option<&'a Throw>,
    script: Option<&'a Code>,
    inside: Option<&'a Scope>,
    called: Option<&'a Name>,
    decided: Option<&'a Name>,
    host: Option<NodeIx>,
}

impl NodeKind {
    #[inline]
    pub fn category(&self) -> Category {
        use NodeKind::*;
        match self {
            Start { .. } | End(_) | Terminate | Catch(_) | Throw(_) | Boundary { .. } => Category::Event,
            ExclusiveGateway | ParallelGateway | InclusiveGateway | EventGateway => Category::Gateway,
            Task | UserTask { .. } | ScriptTask(_) | ServiceTask { .. } | Decision(_) | Subprocess(_) | Call(_) => {
                Category::Activity
            }
        }
    }

    /// `None` unless it is an event.
    #[inline]
    pub fn position(&self) -> Option<Position> {
        use NodeKind::*;
        match self {
            Start { .. } => Some(Position::Start),
            Catch(_) | Throw(_) => Some(Position::Intermediate),
            Boundary { .. } => Some(Position::Boundary),
            End(_) | Terminate => Some(Position::End),
            ExclusiveGateway | ParallelGateway | InclusiveGateway | EventGateway => None,
            Task | UserTask { .. } | ScriptTask(_) | ServiceTask { .. } | Decision(_) | Subprocess(_) | Call(_) => None,
        }
    }

    /// `None` if each token that arrives goes on by itself.
    #[inline]
    pub fn join(&self) -> Option<Join> {
        use NodeKind::*;
        match self {
            ParallelGateway => Some(Join::Parallel),
            InclusiveGateway => Some(Join::Inclusive),
            ExclusiveGateway | EventGateway => None,
            Start { .. } | End(_) | Terminate | Catch(_) | Throw(_) | Boundary { .. } => None,
            Task | UserTask { .. } | ScriptTask(_) | ServiceTask { .. } | Decision(_) | Subprocess(_) | Call(_) => None,
        }
    }

    #[inline]
    pub fn split(&self) -> Split {
        use NodeKind::*;
        match self {
            ExclusiveGateway => Split::FirstTrue,
            EventGateway => Split::FirstEvent,
            ParallelGateway | InclusiveGateway => Split::All,
            Start { .. } | End(_) | Terminate | Catch(_) | Throw(_) | Boundary { .. } => Split::All,
            Task | UserTask { .. } | ScriptTask(_) | ServiceTask { .. } | Decision(_) | Subprocess(_) | Call(_) => {
                Split::All
            }
        }
    }

    /// `None` unless it is an end.
    pub fn ending(&self) -> Option<Ending> {
        use NodeKind::*;
        match self {
            Terminate => Some(Ending::Terminate),
            End(Some(self::Throw::Error(_))) => Some(Ending::Error),
            End(Some(self::Throw::Message { .. } | self::Throw::Signal { .. }) | None) => Some(Ending::Plain),
            End(Some(self::Throw::Escalation(_) | self::Throw::Compensate(_))) => Some(Ending::Plain),
            End(Some(self::Throw::Cancel)) => Some(Ending::Cancel),
            Start { .. } | Catch(_) | Throw(_) | Boundary { .. } => None,
            ExclusiveGateway | ParallelGateway | InclusiveGateway | EventGateway => None,
            Task | UserTask { .. } | ScriptTask(_) | ServiceTask { .. } | Decision(_) | Subprocess(_) | Call(_) => None,
        }
    }

    /// Whether its work may throw an error whose code the file does not tell. The nodes inside a subprocess answer
    /// for themselves.
    pub fn may_raise(&self) -> bool {
        use NodeKind::*;
        match self {
            ScriptTask(_) | ServiceTask { .. } | Call(_) => true,
            Task | UserTask { .. } | Decision(_) | Subprocess(_) => false,
            Start { .. } | End(_) | Terminate | Catch(_) | Throw(_) | Boundary { .. } => false,
            ExclusiveGateway | ParallelGateway | InclusiveGateway | EventGateway => false,
        }
    }

    #[inline]
    pub(crate) fn parts(&self) -> Parts<'_> {
        use NodeKind::*;
        let none = Parts::default();
        match self {
            Start { event: Some(event), .. } | Catch(event) => event.parts(),
            Start { role, form, event: None } => Parts { role: role.as_ref(), form: form.as_ref(), ..none },
            End(throw) | Throw(throw) => Parts { throw: throw.as_ref(), ..none },
            UserTask { role, form, .. } => Parts { role: role.as_ref(), form: form.as_ref(), ..none },
            ScriptTask(script) => Parts { script: Some(script), ..none },
            Subprocess(scope) => Parts { inside: Some(scope), ..none },
            Call(process) => Parts { called: Some(process), ..none },
            Boundary { host, event } => Parts { host: Some(*host), ..event.parts() },
            Decision(key) => Parts { decided: Some(key), ..none },
            Terminate | Task | ServiceTask { .. } => none,
            ExclusiveGateway | ParallelGateway | InclusiveGateway | EventGateway => none,
        }
    }

    /// The event that it throws.
    pub fn thrown(&self) -> Option<&Throw> {
        self.parts().throw
    }

    /// The code of the error that it throws.
    pub fn thrown_error(&self) -> Option<&Name> {
        match self.thrown()? {
            Throw::Error(code) => Some(code),
            Throw::Message { .. } | Throw::Signal { .. } => None,
            Throw::Escalation(_) | Throw::Compensate(_) | Throw::Cancel => None,
        }
    }

    /// The code of the escalation that it throws.
    pub fn thrown_escalation(&self) -> Option<&Name> {
        let Throw::Escalation(code) = self.thrown()? else { return None };
        Some(code)
    }

    pub fn script(&self) -> Option<&Code> {
        self.parts().script
    }

    /// The nodes that it holds.
    #[inline]
    pub fn inside(&self) -> Option<&Scope> {
        self.parts().inside
    }

    /// The key of the process that it starts. Its `input` is then that process's, and no variable of its own.
    #[inline]
    pub fn called(&self) -> Option<&Name> {
        self.parts().called
    }

    /// The key of the decision that it runs. Its `input` is then that decision's.
    #[inline]
    pub fn decided(&self) -> Option<&Name> {
        self.parts().decided
    }

    /// The activity that it is attached to.
    #[inline]
    pub fn host(&self) -> Option<NodeIx> {
        self.parts().host
    }

    /// Whether a diagram shows it as one box that stands for more nodes.
    pub fn is_collapsed(&self) -> bool {
        self.inside().is_some() || self.called().is_some()
    }
}

impl Event {
    #[inline]
    fn parts(&self) -> Parts<'_> {
        let mut parts = Parts { event: Some(self), ..Parts::default() };
        if let Trigger::Action { role, form, .. } = &self.trigger {
            (parts.role, parts.form) = (role.as_ref(), form.as_deref());
        }
        parts
    }
}

impl Trigger {
    pub fn catches_errors(&self) -> bool {
        use Trigger::*;
        match self {
            Error(_) => true,
            After(_) | At(_) | Every(_) | Action { .. } | Message { .. } | Signal(_) | Placeholder => false,
            Escalation(_) | Condition(_) | Cancel | Compensation => false,
        }
    }

    /// The one code that it catches. `None` for `"*"`, and for a trigger that catches no errors.
    pub fn error_code(&self) -> Option<&Name> {
        use Trigger::*;
        match self {
            Error(code) => code.as_ref(),
            After(_) | At(_) | Every(_) | Action { .. } | Message { .. } | Signal(_) | Placeholder => None,
            Escalation(_) | Condition(_) | Cancel | Compensation => None,
        }
    }

    /// Whether only a node of its own instance, or of a called one, sets it off.
    pub fn is_thrown_inside(&self) -> bool {
        use Trigger::*;
        match self {
            Error(_) | Escalation(_) | Cancel | Compensation => true,
            After(_) | At(_) | Every(_) | Action { .. } | Message { .. } | Signal(_) | Placeholder => false,
            Condition(_) => false,
        }
    }

    pub fn catches(&self, code: &str) -> bool {
        self.catches_errors() && self.error_code().is_none_or(|caught| **caught == *code)
    }
}
