// A decision's one hit, or null.
fn only_row(rows) { if rows.len() > 1 { throw "the decision has several hits, and one is needed here"; } rows.get(0) }

// The one output of a decision's hit.
fn only_entry(row) {
    if row == () { return (); }
    if row.len() > 1 { throw "the decision has several outputs, and one is needed here"; }
    row.values().get(0)
}

// Texts are the same only letter by letter, even if they spell one instant.
fn is_same_value(a, b) { a == b && (type_of(a) != "string" || (a.len() == b.len() && a.starts_with(b))) }

// Null counts as 0.
fn as_number(value) { if value == () { 0 } else { only_number(value) } }

// Null is no text at all.
fn as_text(value) {
    if type_of(value) in ["array", "map"] { throw "a list or map cannot be put into text"; }
    if value == () { "" } else { value.to_string() }
}

// The map with one part set. Whatever is in the way and is no map gives way to one.
fn with_part(whole, path, part) {
    let changed = if type_of(whole) == "map" { whole } else { #{} };
    let value = if path.len() == 1 { part } else { with_part(changed.get(path[0]), path.extract(1), part) };
    changed.set(path[0], value);
    changed
}

fn first_items(items, count) {
    if count < 0 || count > items.len() { throw "the list does not have that many items"; }
    if count == 0 { [] } else { items.extract(0, count.to_int()) }
}

// The `every`, `times`, `from` or `until` of a cycle such as R3/2026-01-05T09:00:00Z/PT1H.
fn cycle_part(cycle, wanted) {
    if type_of(cycle) != "string" || !cycle.starts_with("R") { throw "a cycle such as R3/PT1H is needed here"; }
    let parts = [];
    for part in cycle.split("/") {
        if part.ends_with("]") && !part.contains("[") { parts[-1] += "/" + part; } else { parts.push(part); }
    }
    let period = parts.index_of(|part| part.starts_with("P"));
    if period < 1 || period > 2 { throw "a cycle such as R3/PT1H is needed here"; }
    switch wanted {
        "every" => parts[period],
        "times" => if parts[0] == "R" { 9223372036854775807 } else { parse_int(parts[0].sub_string(1)) },
        "from" => if period == 2 { parts[1] } else { () },
        _ => parts.get(period + 1),
    }
}

fn trimmed_text(text) { let copy = only_text(text); if copy != () { copy.trim(); } copy }

// Text is not parsed.
fn only_json(value) { if type_of(value) in ["map", "array"] { value } else { throw "a map or a list is needed here"; } }

fn is_null_or_empty(value) { value == () || (type_of(value) in ["string", "array", "map"] && value.is_empty()) }

// Counts from 0. What is missing is null.
fn item_at(items, key) {
    if items == () || key == () { return (); }
    if type_of(items) == "map" { return items.get(key); }
    if key < 0 { () } else { only_list(items).get(key.to_int()) }
}

// What is missing is null. Of a list, it is that field of each item.
fn field_of(value, name) {
    if type_of(value) == "map" { return value.get(name); }
    if value == () { return (); }
    let fields = [];
    for item in only_list(value) { fields.push(field_of(item, name)); }
    fields
}

// Null if either is.
fn compare_values(a, operator, b) {
    if a == () || b == () { return (); }
    switch operator { "<" => a < b, "<=" => a <= b, ">" => a > b, _ => a >= b }
}

// Never integer division, and with no zeros at the end.
fn quotient_of(a, b) {
    let exact = a.to_decimal() / b;
    for places in 0..28 { if exact.round(places) == exact { return exact.round(places); } }
    exact
}

// True, false, or null if that is not known.
fn all_hold(answers) {
    if answers == () { return (); }
    if answers.some(|it| is_false(it)) { false } else if answers.all(|it| is_true(it)) { true } else { () }
}

// True, false, or null if that is not known.
fn any_holds(answers) {
    if answers == () { return (); }
    if answers.some(|it| is_true(it)) { true } else if answers.all(|it| is_false(it)) { false } else { () }
}

fn is_true(value) { type_of(value) == "bool" && value }

fn is_false(value) { type_of(value) == "bool" && !value }

fn only_number(value) { if type_of(value) in ["i64", "decimal"] { value } else { throw "a number is needed here"; } }

fn only_list(value) { if type_of(value) in ["array", "()"] { value } else { throw "a list is needed here"; } }

fn only_text(value) { if type_of(value) in ["string", "()"] { value } else { throw "text is needed here"; } }
