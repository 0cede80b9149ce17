//! What all activities may have: `input`, `output`, `each` and `repeat`.

use super::Compiler;
use super::outline::{Draft, Outline};
use super::scopes::Sight;
use crate::keys::NodeType;
use crate::yaml::Node;
use crate::{Activity, Each, Repeat};

impl Compiler<'_> {
    pub(super) fn activity(&mut self, outline: &Outline, draft: &Draft) -> Activity {
        let keys = &draft.keys;
        if outline.is_event_subprocess(draft) {
            let reason = "an event subprocess runs once each time its trigger fires, outside the flow";
            self.refuse_keys(keys, &["each", "repeat", "boundary", "compensation", "transaction"], reason);
        } else if keys.get("each").is_some() {
            self.refuse_keys(keys, &["repeat"], "the node has `each`; to do both, put it in a subprocess");
        }
        let result = result_sight(outline, draft);
        let input = self.mapping(keys.get("input"), "input", Sight::of(draft.layers.item), |compiler, key| {
            if draft.kind.works_elsewhere() {
                compiler.report.key_name(key, "a value's name")
            } else {
                compiler.variable_key(key)
            }
        });
        Activity {
            except: self.task_exceptions(draft),
            input,
            output: self.output(keys, result, Sight::of(draft.layers.around)),
            local_fields: draft.local_fields.clone(),
            each: self.each(draft, result).map(Box::new),
            repeat: self.repeat(draft).map(Box::new),
            boundaries: draft.boundaries.clone(),
            imported: self.imported(draft),
            is_transaction: self.report.flag(keys, "transaction", false),
            // These two depend on other nodes.
            compensation: None,
            is_handler: false,
        }
    }

    fn each(&mut self, draft: &Draft, result: Sight) -> Option<Each> {
        let (keys, around) = (&draft.each, Sight::of(draft.layers.around));
        // The names were checked when they were declared.
        let name = |node: &Node| node.as_text().map(Into::into);
        let (item, index) = (keys.get("as").and_then(name), keys.get("index").and_then(name));
        if item.is_some() && item == index {
            self.refuse_keys(keys, &["index"], "`as` has the same name");
        }
        let collect = draft.collect.get("into").and_then(name).zip(self.expression(&draft.collect, "value", result));
        let until = self.expression(keys, "until", around);
        let sequential = self.report.flag(keys, "sequential", false);
        Some(Each { items: self.expression(keys, "in", around)?, item, index, sequential, collect, until })
    }

    fn repeat(&mut self, draft: &Draft) -> Option<Repeat> {
        let (keys, place) = (&draft.repeat, draft.keys.place("repeat")?);
        if keys.written("while").is_none() && keys.get("max").is_none() && !keys.damaged {
            self.report.error("missing_key", place, "`repeat` needs `while` or `max`, or it would never end");
        }
        Some(Repeat {
            condition: self.expression(keys, "while", Sight::of(draft.layers.item)),
            max: self.count(keys, "max", 0, Sight::of(draft.layers.around)),
            index: keys.get("index").and_then(|node| node.as_text()).map(Into::into),
            test_first: self.report.flag(keys, "test_first", false),
        })
    }
}

/// What an activity sees as it completes.
pub(super) fn result_sight(outline: &Outline, draft: &Draft) -> Sight {
    match draft.inside {
        Some(inside) => Sight::of(outline.scopes[inside].layer),
        // A subprocess has no inside here only if its `nodes` could not be read.
        None if draft.kind.works_elsewhere() || draft.kind == NodeType::Subprocess => {
            Sight::unchecked(draft.layers.inner)
        }
        None => Sight::of(draft.layers.inner),
    }
}
