//! What must not come through a page: another player's move, and markup.

use serde_json::json;
use tokenway_tests::id;

use crate::site::{PASSWORD, Site};

#[test]
fn a_player_cannot_learn_the_others_move() {
    let site = Site::new(&["host", "anna", "boris", "vera"]);
    let [host, anna, boris, vera] = ["host", "anna", "boris", "vera"].map(|user| site.signed_in(user));
    let game = format!("/instances/{}", site.start_blotto());
    host.submit(&format!("/tasks/{}", site.task_of("host")), &[("soldiers", "90000000000000")]).is(303);
    let [hers, his] = ["anna", "boris"].map(|user| format!("/tasks/{}", site.task_of(user)));

    // Too long to turn up in an id, a time or a drawing by chance.
    let army = [("field1", "31415926535897"), ("field2", "27182818284590"), ("field3", "31401255179513")];
    let stream = format!("{game}/events");
    let mut events = boris.events(&stream);
    let mut heard = events.next().unwrap();
    anna.submit(&hers, &army).is(303);
    heard += &events.next().unwrap();
    heard += &boris.events(&stream).next().unwrap();
    heard += &boris.events("/events").next().unwrap();

    let inside = format!("{game}?level=play_round");
    let paths = ["/", "/instances", "/start/blotto", "/admin", "/admin/incidents", &game, &inside, &hers, &his];
    let mut seen = vec![boris.submit(&his, &[("field1", "1"), ("field2", "1"), ("field3", "1")])];
    seen[0].is(422);
    seen.extend([&boris, &host, &vera].into_iter().flat_map(|visitor| paths.map(|path| visitor.get(path))));
    for (_, soldiers) in army {
        assert!(!heard.contains(soldiers), "{heard}");
        for page in &seen {
            page.never_shows(soldiers);
        }
    }

    let admin = site.signed_in("admin");
    admin.get(&format!("{game}?steps=all")).shows("Show the values").never_shows(army[0].1);
    admin.get(&format!("{game}?secrets=shown")).shows(army[0].1);

    boris.submit(&his, &[("field1", "1"), ("field2", "1"), ("field3", "89999999999998")]).is(303);
    boris.get(&game).shows(army[0].1);
}

/// Would break out of an attribute, a text area or a title, and open an element.
const MARKUP: &str = r#""'></textarea></title><xss a=b>"#;

const MARKED_UP: &str = r#"
process: marked
name: MARKUP
description: MARKUP
roles: { owner: { name: MARKUP } }
variables: { note: MARKUP, notes: [MARKUP] }
title: ${note}
summary:
  text: ${note} ${said}
  show: { MARKUP: note, table: "[#{ a: note }]" }
  table: { rows: notes, columns: { MARKUP: row } }
nodes:
  start:
    type: start
    name: MARKUP
    role: owner
    form: &form
      fields:
        said: { type: text, label: MARKUP, help: MARKUP }
        choice: { type: choice, label: MARKUP, options: [MARKUP, plain] }
        who: { type: user, label: MARKUP, group: MARKUP }
      rules: [{ check: choice == "plain", message: MARKUP, fields: [said] }]
    next: split
  split: { type: parallel_gateway, name: MARKUP, note: "${said}", next: [inner, fail] }
  fail: { type: script_task, name: MARKUP, script: throw note, next: choose }
  choose:
    type: exclusive_gateway
    next: [{ to: done, when: note == "", name: MARKUP }, { to: inner }]
  inner:
    type: subprocess
    name: MARKUP
    next: done
    nodes:
      begin: { type: start, next: ask }
      ask: { type: user_task, name: "${said}", description: MARKUP, role: owner, form: *form, next: over }
      over: { type: end, name: MARKUP }
  done: { type: end }
"#;

#[test]
fn markup_stays_text_on_every_page() {
    let site = Site::new(&[]);
    let name = r#""'><xss>"#;
    site.sandbox.pipe(PASSWORD, &["user", "add", name, "--password-stdin"]).exits(0);
    let directory = json!({ "groups": { MARKUP: [name] }, "users": { name: MARKUP } });
    std::fs::write(site.sandbox.path("directory.yaml"), directory.to_string()).unwrap();
    site.sandbox.run(&["directory", "load", "directory.yaml"]).exits(0);
    let (user, admin) = (site.signed_in(name), site.signed_in("admin"));

    let process = MARKED_UP.replace("MARKUP", &json!(MARKUP).to_string());
    let broken = process.replace("type: start", "type: <xss>");
    let answer = |choice| [("said", MARKUP), ("choice", choice), ("who", name)];
    let mut pages = Vec::new();
    let mut keep = |page: crate::visitor::Page, status| {
        page.is(status);
        pages.push(page);
    };
    keep(site.nobody().sign_in(MARKUP, "a wrong guess"), 401);
    keep(admin.upload(&admin.csrf(), &[("files\"; filename=\"<xss>.yaml", &broken), ("text", &broken)]), 422);
    keep(admin.upload(&admin.csrf(), &[("text", &process)]), 200);
    keep(user.submit("/start/marked", &answer(MARKUP)), 422);
    user.submit("/start/marked", &answer("plain")).is(303);

    let instance = &site.ask(&["instances"])[0];
    let (page, task) = (format!("/instances/{}", id(instance)), format!("/tasks/{}", site.task_of(name)));
    keep(user.submit(&task, &answer(MARKUP)), 422);
    for path in ["/", "/start", "/start/marked", "/start/%3Cxss%3E", "/instances", &page, &task] {
        keep(user.get(path), if path.contains('%') { 404 } else { 200 });
    }
    let steer = format!("/admin{page}");
    let cancel = format!("{steer}/cancel");
    for path in [
        "/admin",
        "/admin/incidents",
        "/admin/deploy",
        "/admin/processes/marked",
        "/admin/tasks",
        "/admin/people",
        "/admin/groups",
        "/admin/groups?group=%3Cxss%3E",
        "/admin/person?user=%3Cxss%3E",
        &page,
        &cancel,
    ] {
        keep(admin.get(path), 200);
    }
    keep(admin.get("/admin?status=%3Cxss%3E"), 422);
    keep(admin.submit(&format!("{steer}/variables"), &[("name", MARKUP), ("value", MARKUP)]), 422);
    let retry = format!("/admin/incidents/{}/retry", id(&instance["incidents"][0]));
    keep(admin.submit(&retry, &[("values", MARKUP)]), 422);

    for page in &pages {
        page.never_shows("<xss").shows("&lt;xss");
    }
    for visitor in [user, admin] {
        let event = visitor.events(&format!("{page}/events")).next().unwrap();
        assert!(!event.contains("<xss"), "{event}");
    }
}
