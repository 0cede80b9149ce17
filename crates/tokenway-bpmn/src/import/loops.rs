//! Standard loops become `repeat`, and multi-instance activities `each`.

use tokenway_model::Dialect;

use super::Importer;
use super::code::{Purpose, is_expression};
use super::keys::Keys;
use super::xml::{Bpmn, Element};

pub(super) const MULTI_INSTANCE: &str = "multiInstanceLoopCharacteristics";
pub(super) const LOOP_COUNTER: &str = "loopCounter";

pub(super) fn has_word(text: &str, word: &str) -> bool {
    text.contains(word)
        && text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|found| found == word)
}

impl<'a> Importer<'a> {
    pub(super) fn repetition(&mut self, activity: Element<'a>, keys: &mut Keys) {
        if let Some(standard) = activity.first("standardLoopCharacteristics") {
            match self.repeat(standard, activity) {
                Ok(repeat) => keys.map("repeat", repeat),
                Err(why) => keys.refuse("standardLoopCharacteristics", &why),
            }
            self.file.sweep(standard, keys);
        } else if let Some(multiple) = activity.first(MULTI_INSTANCE) {
            match self.each(multiple, activity) {
                Ok(each) => keys.map("each", each),
                Err(why) => keys.refuse(MULTI_INSTANCE, &why),
            }
            self.file.sweep(multiple, keys);
        }
    }

    fn mentions(&self, activity: Element, name: &str) -> bool {
        has_word(&self.file.source.text()[self.file.offset..][activity.range()], name)
    }

    /// Zeebe's settings for a multi-instance activity.
    pub(super) fn zeebe_loop(&self, activity: Element<'a>) -> Option<Element<'a>> {
        self.file.extension(activity.first(MULTI_INSTANCE)?, "loopCharacteristics")
    }

    fn repeat(&mut self, standard: Element<'a>, activity: Element<'a>) -> Result<Keys, String> {
        let mut repeat = Keys::at(self.file.span(standard));
        repeat.optional(
            "while",
            self.expression(standard.first("loopCondition"), Purpose::Condition, &|_| None).transpose()?,
        );
        if let Some(max) = standard.filled("loopMaximum") {
            max.parse::<u32>().map_err(|_| format!("the loopMaximum `{max}` is not a whole number from 0 up"))?;
            repeat.plain("max", max);
        }
        if repeat.is_empty() {
            return Err("it has neither a condition nor a maximum".to_owned());
        }
        if standard.flag("testBefore") == Some(true) && repeat.has("while") {
            repeat.plain("test_first", "true");
        }
        repeat.optional("index", self.mentions(activity, LOOP_COUNTER).then_some(LOOP_COUNTER));
        Ok(repeat)
    }

    fn each(&mut self, multiple: Element<'a>, activity: Element<'a>) -> Result<Keys, String> {
        let (file, mut each) = (self.file, Keys::at(self.file.span(multiple)));
        let zeebe = self.zeebe_loop(activity);
        let named = |data: Element<'a>| data.filled("name").or(data.filled("id"));
        let referred = |name| {
            multiple
                .first(name)
                .map(Bpmn::content)
                .map(|it| file.find(&it).and_then(named).unwrap_or(it.trim()).to_owned())
        };
        let item = file
            .setting(multiple, "elementVariable")
            .or(zeebe.and_then(|it| it.filled("inputElement")))
            .or(multiple.first("inputDataItem").and_then(named));
        let index = file
            .setting(multiple, "elementIndexVariable")
            .or((file.dialect != Dialect::Bpmn || self.mentions(activity, LOOP_COUNTER)).then_some(LOOP_COUNTER));
        let collection = file
            .setting(multiple, "collection")
            .or(zeebe.and_then(|it| it.filled("inputCollection")))
            .map(str::to_owned);
        let variable = |name: &str| {
            tokenway_script::is_variable_name(name).map(|()| name.to_owned()).map_err(|error| error.to_string())
        };

        let collection = match collection.or_else(|| referred("loopDataInputRef")).filter(|it| !it.is_empty()) {
            Some(collection) if is_expression(&collection) => Some(self.value(&collection)?),
            Some(collection) => Some(variable(&collection)?),
            None => None,
        };
        // Zeebe has no count. In the other engines it wins over a collection.
        let cardinality = multiple.first("loopCardinality").filter(|_| zeebe.is_none());
        let count = self.expression(cardinality, Purpose::Value, &|_| None).transpose()?;
        let items = match (count, collection) {
            (None, collection) => collection.ok_or("it has neither a collection nor a count")?,
            (Some(count), _) if count.parse::<i64>().is_ok_and(|count| count < 0) => {
                return Err(format!("the loopCardinality {count} is negative"));
            }
            (Some(_), Some(collection)) if file.dialect == Dialect::Bpmn => collection,
            (Some(count), Some(collection)) if item.is_some() => {
                self.translated.push_str("first_items()\n");
                format!("first_items({collection}, {count})")
            }
            (Some(count), _) if count.chars().all(|letter| letter.is_alphanumeric() || letter == '_') => {
                format!("0..{count}")
            }
            (Some(count), _) => format!("0..({count}).to_int()"),
        };
        if let Some(behavior) = multiple.filled("behavior").filter(|behavior| *behavior != "All") {
            return Err(format!("the behavior {behavior} throws events as instances complete"));
        }
        if self.mentions(activity, "numberOfTerminatedInstances") {
            return Err("it reads `numberOfTerminatedInstances`, which is not counted".to_owned());
        }
        each.text("in", items);
        each.optional("as", item.map(variable).transpose()?);
        each.optional("index", index);
        if multiple.flag("isSequential") == Some(true) {
            each.plain("sequential", "true");
        }

        let mut collect = Keys::at(each.span);
        let into = zeebe
            .and_then(|it| it.filled("outputCollection"))
            .map(str::to_owned)
            .or_else(|| referred("loopDataOutputRef"));
        if let Some(into) = into.filter(|into| !into.is_empty()) {
            collect.text("into", variable(&into)?);
            let value = zeebe.and_then(|it| it.filled("outputElement")).map(|value| self.value(value));
            let value = value.or(multiple.first("outputDataItem").and_then(named).map(variable));
            collect.text("value", value.ok_or("it collects no value")??);
        }
        let until = self.expression(multiple.first("completionCondition"), self.deciding(), &|_| None).transpose()?;
        each.map("collect", collect);
        each.optional("until", until);
        Ok(each)
    }
}
