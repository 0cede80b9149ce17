//! Forms in a real browser: typed slowly, in another language and zone, over a bad connection, and among many people.

use std::fmt::Write;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tokenway_tests::id;

use crate::site::{PASSWORD, Site};
use crate::webdriver::Browser;

const ORDER: &str = r#"
process: order
nodes:
  start:
    type: start
    form:
      submit: Order
      show: { Left: budget - amount }
      fields:
        budget: { type: integer }
        amount: { type: integer, max: "${budget}", secret: true }
        spare: { type: integer, default: "${budget * 2}" }
        gift: { type: boolean, default: false, labels: [A gift, For me] }
        card: { type: text, multiline: true, when: gift }
        sizes: { type: list, of: { type: integer }, max_length: 3, required: false }
    next: review
  review:
    type: user_task
    form:
      fields:
        verdict: { type: choice, options: [Approve, Reject], buttons: true }
        reason: { type: text, when: verdict == "Reject" }
    next: done
  done: { type: end }
"#;

const TRIP: &str = r#"
process: trip
summary: { text: "Back at ${returns}.", show: { Price: price, Leaves: leaves } }
nodes:
  start:
    type: start
    form:
      fields:
        price: { type: decimal, default: 2.125, max: 5000.5 }
        leaves: { type: datetime, default: "2026-12-25T13:00:00Z" }
        returns: { type: datetime }
    next: done
  done: { type: end }
"#;

const ENTER: &str = "\u{e007}";

/// Anna is signed in, at the start form of the process.
fn at_start(browser: &Browser, process: &str, text: &str) -> Site {
    let site = Site::new(&["anna"]);
    std::fs::write(site.sandbox.path("process.yaml"), text).unwrap();
    site.ask(&["deploy", "process.yaml"]);
    browser.go(&format!("{}/start/{process}", site.url));
    sign_in(browser, "anna");
    site
}

fn sign_in(browser: &Browser, user: &str) {
    browser.fill("name", user);
    browser.fill("password", PASSWORD);
    browser.follow("#submit");
}

#[track_caller]
fn comes_to_hold(browser: &Browser, name: &str, text: &str) {
    browser.wait_until(&format!("document.querySelector('[name={name}]')?.value === {}", json!(text)));
}

#[track_caller]
fn comes_to_show(browser: &Browser, text: &str) {
    browser.wait_until(&format!("document.body.innerText.includes({})", json!(text)));
}

fn set_network(browser: &Browser, latency: u32, offline: bool) {
    browser.devtools("Network.enable", json!({}));
    let conditions =
        json!({ "offline": offline, "latency": latency, "downloadThroughput": -1, "uploadThroughput": -1 });
    browser.devtools("Network.emulateNetworkConditions", conditions);
}

fn only_variables(site: &Site) -> Value {
    let instances = site.ask(&["instances"]);
    assert_eq!(instances.as_array().unwrap().len(), 1);
    site.ask(&["show", &id(&instances[0])])["variables"].take()
}

#[test]
fn fields_that_depend_on_each_other_keep_every_key() {
    let Some(browser) = Browser::open() else { return };
    let site = at_start(&browser, "order", ORDER);
    set_network(&browser, 120, false);
    browser.click("[name=budget]");
    // To whichever input has the focus, so that previews arrive between the keys.
    for key in "300\t250".chars() {
        browser.type_into(":focus", &key.to_string());
        thread::sleep(Duration::from_millis(130));
    }
    comes_to_hold(&browser, "spare", "600");
    browser.wait_until("document.querySelector('.form-show dd')?.innerText == '50'");
    assert_eq!(browser.each("[name=amount]", "value"), ["250"]);
    assert_eq!(browser.each("[name=amount]", "type"), ["text"]);

    browser.click("[name=gift][value=true]");
    browser.wait_until("document.querySelector('[name=card]').checkVisibility()");
    browser.type_into("[name=card]", "  Dear\n  Boris");
    for (answer, is_shown) in [(false, false), (true, true)] {
        browser.click(&format!("[name=gift][value={answer}]"));
        browser.wait_until(&format!("document.querySelector('[name=card]').checkVisibility() == {is_shown}"));
    }
    for size in ["4", "large"] {
        browser.click("[name=list-add]");
        browser.type_into(":focus", size);
    }
    assert_eq!(browser.each("[name=list-add]", "disabled + ''"), ["true"]);
    browser.click("#submit");
    comes_to_show(&browser, "Row 3 must be a whole number");
    assert_eq!(browser.each("[name=sizes]", "ariaInvalid + ''"), ["null", "null", "true"]);

    browser.type_into(":focus", "\u{e009}a\u{e000}5");
    browser.fill("budget", &format!("400{ENTER}"));
    browser.wait_until("location.pathname.startsWith('/instances/')");
    let stored = only_variables(&site);
    assert_eq!([&stored["amount"], &stored["spare"], &stored["sizes"]], [&json!(250), &json!(800), &json!([4, 5])]);
    assert_eq!(stored["card"], "  Dear\n  Boris");

    browser.go(&format!("{}/tasks/{}", site.url, site.task_of("anna")));
    browser.click("button[value=Reject]");
    comes_to_show(&browser, "reason is required");
    browser.type_into(":focus", &format!("too dear{ENTER}"));
    // A colleague holds the task for a while.
    let task = site.task_of("anna");
    site.ask(&["--as", "boris", "claim", &task]);
    browser.click("button[value=Reject]");
    comes_to_show(&browser, "The task is another user's. Your answers are still here.");
    site.ask(&["--as", "boris", "release", &task]);
    browser.go(&format!("{}/tasks/{task}", site.url));
    browser.wait_until("document.querySelector('[name=reason]').checkVisibility()");
    browser.follow("button[value=Reject]");
    let stored = only_variables(&site);
    assert_eq!([&stored["verdict"], &stored["reason"]], ["Reject", "too dear"]);
}

#[test]
fn numbers_and_times_are_those_of_a_german_browser_in_berlin() {
    let Some(browser) = Browser::open() else { return };
    browser
        .devtools("Emulation.setUserAgentOverride", json!({ "userAgent": "Chromium", "acceptLanguage": "de-DE,de" }));
    browser.devtools("Emulation.setTimezoneOverride", json!({ "timezoneId": "Europe/Berlin" }));
    let site = at_start(&browser, "trip", TRIP);
    comes_to_show(&browser, "Time zone: Europe/Berlin");
    comes_to_show(&browser, "At most 5000,5");
    comes_to_hold(&browser, "price", "2,125");
    comes_to_hold(&browser, "leaves", "2026-12-25T14:00");
    // The order of a date input's keys depends on the machine's language.
    let send_return = |time: &str| {
        let input = format!("Object.assign(document.querySelector('[name=returns]'), {{ value: '{time}' }})");
        browser.evaluate(&format!("{input}.dispatchEvent(new Event('input', {{ bubbles: true }}))"));
        browser.click("#submit");
    };
    browser.fill("price", "1.250");
    send_return("2027-03-28T02:30");
    comes_to_show(&browser, "the point may mark thousands or a fraction");
    comes_to_show(&browser, "clocks skip in Europe/Berlin");
    browser.fill("price", "1.250,5");
    send_return("2027-10-31T02:30");
    comes_to_show(&browser, "clocks show twice in Europe/Berlin");
    browser.click(".offsets [value='+01']");
    browser.follow("#submit");
    let expected = json!({ "price": 1250.5, "leaves": "2026-12-25T13:00:00Z", "returns": "2027-10-31T01:30:00Z" });
    assert_eq!(only_variables(&site), expected);

    // They are shown as they were typed.
    comes_to_show(&browser, "1250,5");
    browser.wait_until("/2:00|14:00/.test(document.querySelector('.shown time')?.innerText)");
    browser.wait_until(r"/^Back at .*2:30.*\.$/.test(document.querySelector('.prose').innerText)");
}

#[test]
fn a_draft_outlasts_the_page_and_the_session_and_is_sent_once() {
    let Some(browser) = Browser::open() else { return };
    let site = at_start(&browser, "order", ORDER);
    browser.fill("budget", "30");
    browser.fill("amount", "20");
    browser.click("[name=list-add]");
    browser.type_into(":focus", "7");
    browser.follow(".crumb a");
    browser.evaluate("history.back()");
    comes_to_hold(&browser, "amount", "20");

    browser.set_cookies(&json!([]));
    browser.click("#submit");
    comes_to_show(&browser, "Your session has ended");
    browser.follow(".refusal a");
    sign_in(&browser, "admin");
    assert_eq!(browser.each("[name=amount]", "value"), [""]);
    browser.go(&format!("{}/sign-in?next=/start/order", site.url));
    sign_in(&browser, "anna");
    comes_to_hold(&browser, "spare", "60");
    assert_eq!(browser.each("[name=sizes]", "value"), ["", "7"]);

    set_network(&browser, 0, true);
    browser.click("#submit");
    comes_to_show(&browser, "The server did not answer");
    // The server gets this one, but its answer is lost.
    set_network(&browser, 300, false);
    browser.evaluate(
        "(real => window.fetch = (...all) => real(...all).then(() => { window.fetch = real; throw 0 }))(fetch), 0",
    );
    browser.evaluate("document.querySelector('.refusal').replaceChildren()");
    browser.click("#submit");
    comes_to_show(&browser, "The server did not answer");
    let first = id(&site.ask(&["instances"])[0]);

    // As after a change of password in another tab, the page's token is of another session.
    browser.evaluate("document.querySelector('.generated [name=csrf-token]').value = 'old'");
    browser.evaluate("[1, 2, 3].forEach(() => document.getElementById('submit').click())");
    browser.wait_until(&format!("location.pathname == '/instances/{first}'"));
    assert_eq!(only_variables(&site)["sizes"], json!([7]));
    browser.go(&format!("{}/start/order", site.url));
    assert_eq!(browser.each("[name=amount]", "value"), [""]);
}

#[test]
fn a_repeat_without_the_script_leads_to_the_same_page() {
    let site = Site::new(&["anna"]);
    std::fs::write(site.sandbox.path("order.yaml"), ORDER).unwrap();
    site.ask(&["deploy", "order.yaml"]);
    let anna = site.signed_in("anna");
    let form = anna.get("/start/order");
    let nonce = form.find(r#"name="form-nonce" value="([^"]*)""#).remove(0);
    let untouched = form.find(r#"name="form-offered" value="(spare:[^"]*)""#).remove(0);
    let refused = [("budget", "9"), ("amount", "10"), ("spare", ""), ("form-offered", &untouched)];
    anna.submit("/start/order", &refused).is(422).shows(r#"name="spare" value="18""#);

    let start = |amount| anna.submit("/start/order", &[("form-nonce", &nonce), ("budget", "9"), ("amount", amount)]);
    let page = start("1").is(303).location.clone();
    start("1").leads_to(&page);
    start("2").is(409).shows("already sent").shows(&page).never_shows(&nonce);

    let task = format!("/tasks/{}", site.task_of("anna"));
    let answer = |verdict| anna.submit(&task, &[("form-nonce", "1"), ("verdict", verdict), ("reason", "none")]);
    answer("Approve").leads_to(&page);
    answer("Approve").leads_to(&page);
    answer("Reject").is(409).shows("This task is closed").shows(&page);
    assert_eq!(only_variables(&site)["verdict"], "Approve");
}

const TEAM: &str = r#"
process: team
roles:
  owner: {}
  checker: { group: staff, except: [owner] }
nodes:
  start:
    type: start
    role: owner
    form:
      fields:
        lead: { type: user, label: Lead }
        title: { type: text }
      rules: [{ check: lead != owner, message: You cannot lead it yourself., fields: [lead] }]
    next: check
  check: { type: user_task, role: checker, next: done }
  done: { type: end }
"#;

#[test]
fn without_a_directory_the_accounts_are_the_people() {
    let site = Site::new(&["anna", "boris"]);
    std::fs::write(site.sandbox.path("nobody.yaml"), "groups: {}").unwrap();
    site.ask(&["directory", "load", "nobody.yaml"]);
    let anna = site.signed_in("anna");
    let start = |second| anna.submit("/start/greed", &[("players", "Anna"), ("players", second)]);
    start("Borys").is(422).shows("Row 2 names nobody");
    start("BORIS").is(303);
    assert_eq!(only_variables(&site)["players"], json!(["anna", "boris"]));
}

#[test]
fn a_picker_finds_among_20_000_people_those_whom_it_accepts() {
    let Some(browser) = Browser::open() else { return };
    let site = at_start(&browser, "team", TEAM);
    let mut directory = "users:\n  anna: Anna Ivanova\n  ap: Anna Müller\n  aq: Anna Müller\n".to_owned();
    for number in 0..20_000 {
        writeln!(directory, "  u{number}: Person {number}").unwrap();
    }
    directory += "groups:\n  staff: [anna, ap, aq, u19999]\n";
    std::fs::write(site.sandbox.path("people.yaml"), directory).unwrap();
    site.ask(&["directory", "load", "people.yaml"]);
    let comes_to_offer = |names: &str| {
        let offered = "[...document.querySelectorAll('.popup:not([hidden]) [role=option]')].map(it => it.innerText)";
        browser.wait_until(&format!("{offered}.join() == '{names}'"));
    };
    let namesakes = "Anna Müller (ap),Anna Müller (aq)";
    browser.fill("lead", "person");
    comes_to_show(&browser, "There are more");
    browser.fill("lead", "Anna");
    comes_to_offer(namesakes);
    for (typed, why) in [("Anna", "names nobody"), ("anna müller", "is the name of 2 people")] {
        site.signed_in("anna").submit("/start/team", &[("lead", typed), ("title", "x")]).is(422).shows(why);
    }
    browser.type_into(":focus", &format!("\u{e015}{ENTER}"));
    comes_to_hold(&browser, "lead", "Anna Müller (aq)");
    browser.fill("title", "x");
    browser.follow("#submit");
    assert_eq!(only_variables(&site)["lead"], "aq");

    let page = browser.evaluate("location.pathname");
    browser.go(&format!("{}/sign-in?next={}", site.url, page.as_str().unwrap()));
    sign_in(&browser, "admin");
    browser.fill("user", "anna");
    comes_to_offer(namesakes);
    browser.fill("user", "19999 pers");
    comes_to_offer("Person 19999");
    browser.click("[role=option]");
    browser.follow("form[action*='/assign'] button");
    assert_eq!(site.ask(&["tasks"])[0]["assignee"], "u19999");
}
