//! `dialect`, and the keys that only a process with one has.

use super::Compiler;
use super::outline::Draft;
use super::scopes::Sight;
use crate::keys::{ASSIGN, NodeType, PASS_ALL};
use crate::report::listed;
use crate::shape::Keys;
use crate::{Activity, Assignment, Dialect, Imported, PassAll};

impl Compiler<'_> {
    pub(super) fn read_dialect(&mut self, keys: &Keys) -> Option<Dialect> {
        let dialect = Dialect::named(self.word(keys, "dialect", &Dialect::NAMES)?);
        if self.strict {
            self.refuse_keys(keys, &["dialect"], "other engines declare no variables, so it needs `strict: false`");
        }
        dialect
    }

    pub(super) fn imported(&mut self, draft: &Draft) -> Option<Box<Imported>> {
        let (keys, sight) = (&draft.keys, Sight::of(draft.layers.inner));
        if self.dialect.is_none() {
            self.refuse_keys(keys, &["pass", "pass_all", "assign"], "it goes with the file's `dialect`");
            return None;
        }
        let pass = self.mapping(keys.get("pass"), "pass", sight, |it, key| it.report.key_name(key, "a value's name"));
        let direction = self.word(keys, "pass_all", PASS_ALL);
        let pass_all = PassAll {
            to_child: matches!(direction, Some("in" | "both")),
            from_child: matches!(direction, Some("out" | "both")),
        };
        Some(Box::new(Imported { pass, pass_all, assign: self.assignment(keys, sight) }))
    }

    /// With a dialect, the `output` of a start without a trigger.
    pub(super) fn plain_start_output(&mut self, draft: &Draft) -> Activity {
        if self.dialect.is_none() || draft.kind != NodeType::Start || draft.has_trigger() {
            return Activity::default();
        }
        let sight = Sight::of(draft.layers.around);
        Activity { output: self.output(&draft.keys, sight, sight), ..Activity::default() }
    }

    fn assignment(&mut self, keys: &Keys, sight: Sight) -> Option<Assignment> {
        let node = keys.get("assign")?;
        self.refuse_keys(keys, &["role"], "the task has `assign`");
        let keys = self.report.keys(node, &ASSIGN, node.span);
        let [user, users, groups] = ["user", "users", "groups"].map(|key| self.expression(&keys, key, sight));
        Some(Assignment { user, users, groups })
    }

    fn word(&mut self, keys: &Keys, key: &str, words: &[&'static str]) -> Option<&'static str> {
        let node = keys.get(key)?;
        let word = words.iter().copied().find(|&word| node.as_text() == Some(word));
        if word.is_none() {
            self.report.expected(node, &format!("`{key}` to be {}", listed(words.iter().copied(), "or")));
        }
        word
    }
}
