//! Timers: durations, dates, ISO 8601 cycles, and the cron of Quartz and Spring.

use tokenway_model::Dialect;
use tokenway_script::{Cron, Period, Timestamp};

use super::Importer;
use super::code::is_expression;
use super::keys::Keys;
use super::xml::{Bpmn, Element};

/// `=duration("PT5M")` is only a constant.
fn without_feel_constructor(text: &str) -> &str {
    let argument = |name: &str| {
        let call = text.strip_prefix('=')?.trim_start().strip_prefix(name)?.trim_start();
        call.strip_prefix("(\"")?.strip_suffix("\")").filter(|argument| !argument.contains('"'))
    };
    let quoted =
        || text.strip_prefix('=')?.trim_start().strip_prefix('"')?.strip_suffix('"').filter(|it| !it.contains('"'));
    ["duration", "date and time"].into_iter().find_map(argument).or_else(quoted).unwrap_or(text)
}

impl<'a> Importer<'a> {
    pub(super) fn timer(&mut self, definition: Element<'a>, keys: &mut Keys) {
        let written = ["timeDuration", "timeDate", "timeCycle"].into_iter().filter_map(|name| definition.first(name));
        let Some(element) = written.into_iter().find(|it| !it.content().trim().is_empty()) else {
            return keys.refuse("timerEventDefinition", "it gives no time");
        };
        let (name, content) = (element.tag_name().name(), element.content());
        let text = without_feel_constructor(content.trim());
        let mut timer = Keys::at(keys.span);
        let outcome = match name {
            "timeDuration" => self.time::<Period>(text).map(|after| timer.text("after", after)),
            "timeDate" => self.time::<Timestamp>(text).map(|at| timer.text("at", at)),
            _ => self.cycle(element, text, &mut timer),
        };
        match outcome {
            Ok(()) => keys.merge(timer),
            Err(why) => keys.refuse(name, &why),
        }
    }

    /// A template for what is either an expression or a `T`.
    pub(super) fn time<T: std::str::FromStr>(&mut self, text: &str) -> Result<String, String> {
        if is_expression(text) || text.parse::<T>().is_ok() { self.template(text) } else { Err(not_iso(text)) }
    }

    fn cycle(&mut self, element: Element<'a>, text: &str, timer: &mut Keys) -> Result<(), String> {
        if is_expression(text) {
            let code = self.value(text)?;
            self.translated.push_str("cycle_part()\n");
            for key in ["every", "times", "from", "until"] {
                timer.text(key, format!("${{cycle_part({code}, \"{key}\")}}"));
            }
        } else if text.starts_with('R') {
            iso_cycle(text, timer).ok_or_else(|| not_iso(text))?;
        } else {
            let sunday = if self.file.dialect == Dialect::Camunda8 { 0 } else { 1 };
            cron(text, sunday, timer)
                .ok_or_else(|| format!("`{text}` is no schedule that five fields of cron can say"))?;
        }
        if let Some(end) = self.file.setting(element, "endDate") {
            timer.text("until", self.time::<Timestamp>(end)?);
        }
        let fixed = |key: &str| timer.get(key)?.as_text()?.parse::<Timestamp>().ok();
        if fixed("from").zip(fixed("until")).is_some_and(|(from, until)| until < from) {
            return Err("it ends before it begins".to_owned());
        }
        Ok(())
    }
}

fn not_iso(text: &str) -> String {
    format!("`{text}` is not a plain ISO 8601 duration, time or cycle")
}

/// `R3/PT1H`, perhaps with a start before the period and an end after it.
fn iso_cycle(text: &str, timer: &mut Keys) -> Option<()> {
    // The name of a zone has slashes too.
    let mut is_in_zone = false;
    let mut parts = text[1..].split(|letter| {
        is_in_zone = (is_in_zone || letter == '[') && letter != ']';
        letter == '/' && !is_in_zone
    });
    let times = parts.next()?;
    for part in parts {
        let key = match part.parse::<Timestamp>() {
            Ok(_) if timer.has("every") => "until",
            Ok(_) => "from",
            Err(_) => part.parse::<Period>().ok().map(|_| "every")?,
        };
        if timer.has(key) {
            return None;
        }
        timer.text(key, part);
    }
    if !times.is_empty() {
        times.parse::<u32>().ok().filter(|&times| times > 0)?;
        timer.plain("times", times);
    }
    timer.has("every").then_some(())
}

/// Theirs begins with seconds, may end with a year, and numbers the weekdays from `sunday`.
fn cron(text: &str, sunday: u32, timer: &mut Keys) -> Option<()> {
    if text.starts_with('@') {
        text.parse::<Cron>().ok()?;
        timer.text("cron", text);
        return Some(());
    }
    let fields: Vec<&str> = text.split_whitespace().collect();
    let (&[second, minute, hour, day, month, weekday] | &[second, minute, hour, day, month, weekday, "*"]) =
        &fields[..]
    else {
        return None;
    };
    let fields = [field(minute, 0, 59), field(hour, 0, 23), field(day, 1, 31), field(month, 1, 12)];
    let weekday = weekdays(weekday, sunday)?;
    // There both days must match, and here either.
    if fields[2] != "*" && weekday != "*" {
        return None;
    }
    let classic = format!("{} {weekday}", fields.join(" "));
    if second.parse() == Ok(0) {
        classic.parse::<Cron>().ok()?;
        timer.text("cron", classic);
        return Some(());
    }
    let step = if second == "*" { 1 } else { second.strip_prefix("0/").or(second.strip_prefix("*/"))?.parse().ok()? };
    if classic != "* * * * *" || 60_u32.checked_rem(step) != Some(0) {
        return None;
    }
    timer.text("every", format!("{step}s"));
    Some(())
}

/// `5/10` goes on to the field's highest value.
fn field(text: &str, lowest: u32, highest: u32) -> String {
    let item = |item: &str| match item.split_once('/').map(|(first, step)| (first.parse::<u32>(), step)) {
        _ if item == "?" || item == "*/1" => "*".to_owned(),
        Some((Ok(first), "1")) if first == lowest => "*".to_owned(),
        Some((Ok(first), step)) if first == 0 && lowest == 0 => format!("*/{step}"),
        Some((Ok(first), step)) => format!("{first}-{highest}/{step}"),
        _ => item.to_owned(),
    };
    text.split(',').map(item).collect::<Vec<_>>().join(",")
}

fn weekdays(text: &str, sunday: u32) -> Option<String> {
    if text.contains('/') || text == "L" {
        return None;
    }
    // A day may have `L` or `#2` after it.
    let day = |day: &str| {
        let (number, rest) = day.split_at(day.bytes().take_while(u8::is_ascii_digit).count());
        match number.parse::<u32>() {
            Ok(number) => Some(format!("{}{rest}", number.checked_sub(sunday)?)),
            Err(_) => Some(day.replace('?', "*")),
        }
    };
    let range = |range: &str| Some(range.split('-').map(day).collect::<Option<Vec<_>>>()?.join("-"));
    Some(text.split(',').map(range).collect::<Option<Vec<_>>>()?.join(","))
}
