//! Whose rules for variables an imported process follows. `docs/bpmn.md` compares them.

use tokenway_script::Code;

/// Under a dialect, code reads every variable in sight as this map.
pub const ALL_VARIABLES: &str = "all_variables";
/// And the instance's business key as this, unless a variable has the name.
pub const BUSINESS_KEY: &str = "business_key";
/// Where a call's `output` finds the child's variables, if the dialect keeps them apart from the caller's.
pub const CALLED_PROCESS: &str = "called_process";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// A model that was made for no engine that we know.
    Bpmn,
    Camunda7,
    Camunda8,
    Flowable,
}

impl Dialect {
    /// Whether a decision task sets a variable for each output. For many hits it sets one, named as the decision.
    pub fn sets_outputs_of_decisions(self) -> bool {
        self == Dialect::Flowable
    }

    pub const NAMES: [&str; 4] = ["bpmn", "camunda7", "camunda8", "flowable"];
    const ALL: [Self; 4] = [Self::Bpmn, Self::Camunda7, Self::Camunda8, Self::Flowable];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dialect| dialect.name() == name)
    }

    /// Camunda 7 and Flowable both descend from Activiti, and have kept its rules.
    fn is_activiti(self) -> bool {
        matches!(self, Self::Camunda7 | Self::Flowable)
    }

    /// Whether reading a variable that was never set is an incident, and not null.
    pub fn stops_at_missing_variable(self) -> bool {
        self.is_activiti()
    }

    /// Whether what a person, worker or message brings is written even where the node has `output`.
    pub fn writes_results_beside_output(self) -> bool {
        self.is_activiti()
    }

    /// Whether a call's `output` reads the child's variables as [`CALLED_PROCESS`], and not by their own names.
    pub fn keeps_child_apart(self) -> bool {
        self.is_activiti()
    }

    /// Whether a receiver without a `key` also takes a message that has the instance's business key.
    pub fn correlates_by_business_key(self) -> bool {
        self.is_activiti()
    }

    /// Whether `a.b` in `output` is a part of `a`, and not a name with a dot in it.
    pub fn has_nested_targets(self) -> bool {
        self == Self::Camunda8
    }

    /// Whether a compensation handler runs once for all items of an `each`, and sees none of its activity's variables.
    pub fn undoes_activity_as_a_whole(self) -> bool {
        self == Self::Camunda8
    }

    /// Whether a call also hands back its results when an error or escalation comes out of it.
    pub fn returns_results_with_throws(self) -> bool {
        self == Self::Camunda7
    }

    /// Whether `error` and `escalation` are ordinary variables in a catcher's `output`.
    pub fn hides_what_is_caught(self) -> bool {
        self == Self::Camunda8
    }

    /// The counts of an `each` that workers and called processes get among the variables.
    pub fn count_variables(self) -> &'static [&'static str] {
        if self.is_activiti() { &["nrOfInstances", "nrOfActiveInstances", "nrOfCompletedInstances"] } else { &[] }
    }

    /// The `index` of an `each`'s first item.
    pub fn first_index(self) -> u32 {
        u32::from(self == Self::Camunda8)
    }
}

/// Whom a user task goes to, worked out each time one is created.
#[derive(Debug)]
pub struct Assignment {
    pub user: Option<Code>,
    pub users: Option<Code>,
    pub groups: Option<Code>,
}

/// The directions in which all variables cross a call.
#[derive(Debug, Clone, Copy, Default)]
pub struct PassAll {
    pub to_child: bool,
    pub from_child: bool,
}
