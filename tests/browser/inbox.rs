//! The inbox: finding a task among many, and keeping one's place.

use serde_json::json;

use crate::site::{PASSWORD, Site};
use crate::visitor::Page;
use crate::webdriver::Browser;

/// Each invoice is an instance of its own, with one task. Every third is overdue, and every tenth is urgent.
const BATCH: &str = "
process: batch
variables: { count: 0, n: 0 }
nodes:
  start: { type: start, next: send }
  send: { type: throw, message: invoice, input: { number: n }, next: add }
  add: { type: script_task, script: n += 1, next: more }
  more: { type: exclusive_gateway, next: [{ to: send, when: n < count }, done] }
  done: { type: end }
";
const INVOICE: &str = r#"
process: invoice
name: Incoming invoice
title: Müller <&> no. ${number}
roles: { clerk: { group: managers } }
variables: { number: 0 }
nodes:
  start: { type: start, message: invoice, next: check }
  check:
    type: user_task
    name: Check invoice ${number}
    role: clerk
    due: ${if number % 3 == 2 { "2001-01-01T00:00:00Z" } else { "2999-01-01T00:00:00Z" }}
    priority: ${if number % 10 == 9 { 90 } else { 50 }}
    next: done
  done: { type: end }
"#;
const TWICE: &str = "
process: twice
nodes:
  start: { type: start, next: first }
  first: { type: user_task, next: second }
  second: { type: user_task, next: done }
  done: { type: end }
";

fn office(invoices: usize) -> Site {
    let site = Site::new(&["boris"]);
    for (name, text) in [("batch.yaml", BATCH), ("invoice.yaml", INVOICE), ("twice.yaml", TWICE)] {
        std::fs::write(site.sandbox.path(name), text).unwrap();
    }
    site.ask(&["deploy", "batch.yaml", "invoice.yaml", "twice.yaml"]);
    site.ask(&["start", "batch", "--set", &format!("count={invoices}")]);
    site
}

fn links(page: &Page, pattern: &str) -> Vec<String> {
    page.find(pattern).iter().map(|link| link.replace("&amp;", "&")).collect()
}

fn tasks(page: &Page) -> Vec<String> {
    links(page, r#"class="task title" href="([^"]*)""#)
}

fn next_page(page: &Page) -> String {
    links(page, r#"href="([^"]*)" rel="next""#).remove(0)
}

#[test]
fn the_inbox_filters_orders_counts_and_marks() {
    let site = office(60);
    site.ask(&["start", "twice", "--key", "PO-7"]);
    let boris = site.signed_in("boris");
    let all = boris.get("/");
    all.shows("61 tasks").shows("20 overdue").shows("Incoming invoice · Müller &lt;&amp;&gt; no. 0");
    all.shows("badge overdue").shows("high priority").shows(r#"<option value="twice">"#).never_shows("blotto");
    boris.submit(&tasks(&all)[0].replace('?', "/claim?"), &[]).is(303);

    let filters = [
        ("search=&process=&whose=&sort=created", "61 tasks"),
        ("search=M%C3%9CLLER+59", "1 task<"),
        ("search=po-7", "twice · PO-7"),
        ("process=invoice&overdue=1", "20 tasks"),
        ("whose=mine", "1 task<"),
        ("whose=groups", "60 tasks"),
        ("whose=behalf", "No task matches"),
        ("search=%22%3E%3Cb%3E", r#"value="&quot;&gt;&lt;b&gt;""#),
    ];
    for (filter, shown) in filters {
        boris.get(&format!("/?{filter}")).is(200).shows(shown).never_shows("Nothing is waiting");
    }
    for (order, first) in [("created", "0"), ("due", "2"), ("priority", "9")] {
        assert_eq!(boris.get(&format!("/?sort={order}")).find(r"Check invoice (\d+)")[0], first);
        let listed = site.ask(&["tasks", "--process", "invoice", "--search", "müller", "--sort", order]);
        assert_eq!(listed[0]["name"], format!("Check invoice {first}"));
    }
    for malformed in ["sort=size", "whose=theirs", "after=7"] {
        assert!((400..500).contains(&boris.get(&format!("/?{malformed}")).status));
    }
}

#[test]
fn a_task_leads_back_to_the_page_that_it_was_opened_from() {
    let site = office(101);
    let boris = site.signed_in("boris");
    let second = next_page(&boris.get("/?sort=priority&search=invoice"));
    let third = next_page(&boris.get(&second));
    let [task] = &tasks(&boris.get(&third))[..] else { panic!("the third page has one task") };
    assert_eq!(links(&boris.get(task), r#"class="crumb"><a href="([^"]*)""#), [third.as_str()]);
    for action in ["claim", "release"] {
        let address = links(&boris.get(task), &format!(r#"action="([^"]*/{action}[^"]*)""#)).remove(0);
        assert_eq!(boris.submit(&address, &[]).is(303).location, third);
    }
    assert_eq!(boris.submit(task, &[]).is(303).location, third);
    assert_eq!(tasks(boris.get(&third).shows("100 tasks")), tasks(&boris.get(&second)));

    let bare = |place: usize| tasks(&boris.get("/"))[place].split('?').next().unwrap().to_owned();
    boris.submit(&bare(0), &[]).leads_to("/instances/");
    assert_eq!(boris.submit(&format!("{}?back=//elsewhere.invalid", bare(0)), &[]).is(303).location, "/");
    site.ask(&["start", "twice"]);
    boris.submit(&tasks(&boris.get("/?process=twice"))[0], &[]).leads_to("/instances/");
    boris.submit(&tasks(&boris.get("/?process=twice"))[0], &[]).leads_to("/?process=twice");
}

#[test]
fn a_filtered_inbox_stays_live_and_fits_a_phone() {
    let Some(browser) = Browser::open() else { return };
    let site = office(60);
    browser.go(&format!("{}/sign-in", site.url));
    browser.fill("name", "boris");
    browser.fill("password", PASSWORD);
    browser.follow("form button");
    let phone = json!({ "width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": false });
    browser.devtools("Emulation.setDeviceMetricsOverride", phone);
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= 390"), true);

    browser.fill("search", "first");
    browser.follow("#filter");
    assert!(browser.text().contains("No task matches"));
    site.ask(&["start", "twice"]);
    browser.wait_until("document.querySelectorAll('a.task').length === 1");
    assert_eq!(browser.each("[name=search]", "value"), ["first"]);
}
