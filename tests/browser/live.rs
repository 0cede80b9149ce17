//! Event streams, and the pages of a long history.

use tokenway_tests::id;

use crate::site::Site;

/// Calls `short`, loops `n` times, and waits.
const LONG: &str = "
process: long
variables: { n: 0, count: 0 }
nodes:
  start: { type: start, next: first }
  first: { type: call, process: short, next: add }
  add: { type: script_task, script: count += 1, next: more }
  more: { type: exclusive_gateway, next: [{ to: add, when: count < n }, ask] }
  ask: { type: user_task, next: done }
  done: { type: end }
";
const SHORT: &str = "
process: short
nodes:
  start: { type: start, next: done }
  done: { type: end }
";

fn start_long(site: &Site, n: u32) -> String {
    for (name, text) in [("short.yaml", SHORT), ("long.yaml", LONG)] {
        std::fs::write(site.sandbox.path(name), text).unwrap();
    }
    site.ask(&["deploy", "short.yaml", "long.yaml"]);
    id(&site.ask(&["start", "long", "--values", &format!(r#"{{"n": {n}}}"#)]))
}

#[test]
fn every_tab_hears_of_each_change_from_the_command_line_until_its_session_ends() {
    let site = Site::new(&[]);
    let (admin, instance) = (site.signed_in("admin"), start_long(&site, 1));
    let mut tabs = Vec::new();
    for page in ["/".to_owned(), format!("/instances/{instance}")] {
        let address = admin.get(&page).find(r#"data-events="([^"]*)""#).remove(0);
        tabs.extend((0..3).map(|_| admin.events(&address)));
    }
    let task = site.task_of("admin");
    for command in ["claim", "release", "complete"] {
        site.ask(&["--as", "admin", command, &task]);
        for tab in &mut tabs {
            assert!(tab.next().unwrap().contains("changed"));
        }
    }
    admin.submit("/sign-out", &[]).is(303);
    for tab in &mut tabs {
        assert_eq!(tab.next(), None);
    }
}

#[test]
fn the_pages_of_a_history_show_each_event_once() {
    let site = Site::new(&[]);
    let (admin, root) = (site.signed_in("admin"), start_long(&site, 100));
    let child = id(&site.ask(&["instances", "--process", "short"])[0]);
    for instance in [root, child] {
        let history = site.ask(&["history", &instance]);
        let expected = history.as_array().unwrap().iter().filter(|event| event["event"] != "flow_taken").count();
        let (mut next, mut shown) = (Some(format!("/instances/{instance}?steps=all")), 0);
        while let Some(address) = next {
            let page = admin.get(&address);
            shown += page.find(r#"(?s)<ol class="history">(.*?)</ol>"#)[0].matches("<li>").count();
            next = page.find(r##"href="([^"#]*)#history">Earlier"##).pop().map(|address| address.replace("&amp;", "&"));
        }
        assert_eq!(shown, expected);
    }
}
