//! A form in a real browser stores what the API would, and loses nothing that was typed.

use serde_json::json;
use tokenway_tests::id;

use crate::site::{PASSWORD, Site};
use crate::webdriver::Browser;

const DEFAULTS: &str = r#"
process: defaults
nodes:
  start:
    type: start
    form:
      fields:
        moment: { type: datetime, default: "2026-12-25T12:00:30+03:00" }
        today: { type: datetime, default: "${now()}" }
        day: { type: date, default: 25.12.2026 }
        colour: { type: choice, options: [Red, Blue], default: red }
        sure: { type: boolean, default: "yes" }
        names: { type: list, of: { type: text }, default: "a, b" }
        pairs: { type: list, of: { type: list, of: { type: text } }, default: [["a, b", c]] }
        guests: { type: list, of: { type: text }, min_length: 2, required: false }
    next: note
  note:
    type: user_task
    form: { fields: { text: { type: text }, until: { type: date, required: false } } }
    next: done
  done: { type: end }
"#;

#[test]
fn defaults_and_typed_answers_survive() {
    let Some(browser) = Browser::open() else { return };
    let site = Site::new(&["anna"]);
    std::fs::write(site.sandbox.path("defaults.yaml"), DEFAULTS).unwrap();
    site.ask(&["deploy", "defaults.yaml"]);
    browser.go(&format!("{}/start/defaults", site.url));
    browser.fill("name", "anna");
    browser.fill("password", PASSWORD);
    browser.follow("#submit");
    browser.follow("#submit");

    let instance = id(&site.ask(&["instances"])[0]);
    let [mut by_page, mut by_default] = [site.ask(&["show", &instance]), site.ask(&["start", "defaults"])];
    assert!(
        [&mut by_page, &mut by_default].map(|shown| shown["variables"]["today"].take()).iter().all(|it| it.is_string())
    );
    assert_eq!(by_page["variables"], by_default["variables"]);

    browser.go(&format!("{}/tasks/{}", site.url, site.task_of("anna")));
    browser.fill("text", "half a thought");
    browser.click("#claim");
    browser.wait_until("!!document.getElementById('release') && document.readyState == 'complete'");
    assert_eq!(browser.each("input[name=text]", "value"), ["half a thought"]);

    browser.type_into("input[name=until]", "03");
    browser.click("#submit");
    assert_eq!(browser.evaluate("document.activeElement.name"), json!("until"));
    assert_eq!(site.ask(&["show", &instance])["status"], "running");
}
