//! Runs a form's code at the desk, where neither the variables nor the time are known, within one budget for a file.

use std::cell::Cell;
use std::collections::HashSet;

use tokenway_model::{Source, Template};
use tokenway_script::{Code, ScriptLimits, Setting, Timestamp, Value};

/// Runs of code for one file. Past them nothing more is known, and so nothing more is reported.
const RUNS: usize = 50_000;
const OPERATIONS_PER_RUN: u64 = 1_000;
const BYTES_PER_RUN: usize = 1 << 20;
/// These differ in every part, so a limit that follows the clock differs between them.
const TIMES: [&str; 2] = ["1971-02-03T04:05:06Z", "2999-11-28T21:47:38Z"];

pub(super) struct Constants<'a> {
    settings: Vec<Setting>,
    /// The functions that may read the clock.
    clocks: HashSet<&'a str>,
    runs_left: Cell<usize>,
}

impl<'a> Constants<'a> {
    pub fn new(source: &'a Source) -> Constants<'a> {
        let limits = ScriptLimits { operations: OPERATIONS_PER_RUN, memory: BYTES_PER_RUN, ..ScriptLimits::default() };
        let times = TIMES.iter().filter_map(|time| time.parse::<Timestamp>().ok());
        let (text, mut clocks) = (source.text(), HashSet::from(["now", "today"]));
        if words(text).any(|word| clocks.contains(word)) {
            let pairs = words(text).zip(words(text).skip(1));
            clocks.extend(pairs.filter(|(word, _)| *word == "fn").map(|(_, name)| name));
        }
        Constants { settings: times.map(|now| Setting::new(now, limits)).collect(), clocks, runs_left: Cell::new(RUNS) }
    }

    /// The value of a limit or a list of options, if it is the same for every task.
    pub fn value(&self, template: &Option<Template>) -> Option<Value> {
        let template = template.as_ref()?;
        if let Some(value) = template.literal() {
            return Some(value.clone());
        }
        let reads_a_variable = Cell::new(false);
        let read = |_: &str| {
            reads_a_variable.set(true);
            None
        };
        let mut values = self.settings.iter().map(|at| self.spend().and_then(|()| template.evaluate(at, &read).ok()));
        let first = values.next()??;
        (!reads_a_variable.get() && values.all(|other| other.as_ref() == Some(&first))).then_some(first)
    }

    pub fn may_read_the_clock(&self, code: &Code) -> bool {
        words(code.source()).any(|word| self.clocks.contains(word))
    }

    /// `None` if the condition fails to run, or the budget is spent.
    pub fn test(&self, condition: &Code, read: &dyn Fn(&str) -> Option<Value>) -> Option<bool> {
        self.spend()?;
        condition.test(self.settings.first()?, read).ok()
    }

    fn spend(&self) -> Option<()> {
        self.runs_left.get().checked_sub(1).map(|left| self.runs_left.set(left))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
