//! The pages of an office: absences, handing over, actions, and an admin's pages for people.

use serde_json::json;
use tokenway_tests::{id, repository};

use crate::records::open_as;
use crate::site::{PASSWORD, Site};
use crate::webdriver::Browser;

fn office(users: &[&str]) -> Site {
    let site = Site::new(users);
    let files = ["leave", "expenses"].map(|name| repository(&format!("processes/{name}.yaml")).display().to_string());
    site.ask(&["deploy", &files[0], &files[1]]);
    site
}

/// Anna asks Boris. Gives the instance's page and his task's.
fn ask_for_leave(site: &Site) -> (String, String) {
    let days = ["--set", "first_day=2098-03-03", "--set", "last_day=2098-03-07"];
    let instance = id(&site.ask(&[&["--as", "anna", "start", "leave"], &days[..]].concat()));
    (format!("/instances/{instance}"), format!("/tasks/{}", site.task_of("boris")))
}

#[test]
fn a_claim_with_a_large_receipt_goes_through_a_deputy_to_payment() {
    let Some(browser) = Browser::open() else { return };
    let site = office(&["anna", "boris", "vera", "gleb"]);
    let away = [("command", "add"), ("from", "2020-01-01"), ("to", "2099-01-01"), ("deputy", "Vera")];
    site.signed_in("boris").submit("/absences", &away).is(303);

    open_as(&browser, "anna", &format!("{}/start/expenses", site.url));
    let lines = [("Train", "99.50", 1000), ("Hotel", "300", 20_000_000), ("Taxi", "12.25", 1000)];
    for (row, (purpose, amount, bytes)) in lines.into_iter().enumerate() {
        if row > 0 {
            browser.add_row("lines");
        }
        let receipt = site.sandbox.path(&format!("{purpose}.pdf"));
        std::fs::write(&receipt, vec![7; bytes]).unwrap();
        browser.type_into(&format!("[name='lines[{row}].day']"), "02022020");
        browser.fill(&format!("lines[{row}].purpose"), purpose);
        browser.fill(&format!("lines[{row}].amount"), amount);
        browser.attach(&format!("lines[{row}].receipt"), &receipt);
    }
    browser.wait_until("document.body.innerText.includes('411.75')");
    browser.follow("#submit");

    open_as(&browser, "vera", &site.url);
    assert!(browser.text().contains("on behalf of Boris"), "{}", browser.text());
    browser.follow("a.task");
    let hotel = browser.each(".form-show .file-link", "pathname").remove(1);
    assert_eq!(browser.fetch(&hotel), (200, 20_000_000));
    site.signed_in("gleb").get(&hotel).is(404);
    browser.follow("button[name=approved][value=true]");

    for job in ["booking", "payment"] {
        let job = &site.ask(&["jobs", "take", job])[0];
        assert_eq!(job["values"], json!({ "payee": "anna", "total": 411.75 }));
        site.ask(&["jobs", "finish", job["lease"].as_str().unwrap(), "--set", "reference=R-1"]);
    }
    open_as(&browser, "anna", &format!("{}/instances", site.url));
    assert_eq!(browser.each(".badge", "innerText"), ["completed: Paid"]);
}

#[test]
fn a_deputy_is_named_and_decides_on_the_managers_behalf() {
    let site = office(&["boris", "vera"]);
    let (boris, vera) = (site.signed_in("boris"), site.signed_in("vera"));
    let (instance, task) = ask_for_leave(&site);
    let away = |to, deputy| [("command", "add"), ("from", "2020-01-01"), ("to", to), ("deputy", deputy)];
    boris.submit("/absences", &away("2019-01-01", "Vera")).is(422).shows(r#"value="2019-01-01""#);
    boris.submit("/absences", &away("2099-01-01", "Vra")).is(422).shows("names nobody");
    vera.submit(
        "/absences",
        &[&[("command", "add-for"), ("user", "boris")], &away("2099-01-01", "vera")[1..]].concat(),
    )
    .is(403);
    vera.get(&task).is(403);

    boris.submit("/absences", &away("2099-01-01", "Vera")).leads_to("/absences");
    vera.get("/absences").shows("Deputy: Vera").never_shows("Remove");
    vera.get(&task).shows("on behalf of Boris");
    vera.submit(&task, &[("decision", "approve")]).is(303);
    vera.get(&instance).shows("by Vera on behalf of Boris").shows("completed: Approved");

    let absence = id(&site.ask(&["away", "list"])[0]);
    boris.submit("/absences", &[("command", "remove"), ("id", &absence)]).is(303);
    assert_eq!(site.ask(&["away", "list"]), json!([]));
}

#[test]
fn a_task_is_delegated_and_taken_back_but_never_to_the_requester() {
    let site = office(&["boris"]);
    let (boris, admin) = (site.signed_in("boris"), site.signed_in("admin"));
    let (instance, task) = ask_for_leave(&site);
    let delegate = format!("{task}/delegate");
    admin.get(&instance).shows(&format!(r#"action="{delegate}""#));
    boris.submit(&delegate, &[("user", "Anna")]).is(403).shows(r#"value="Anna""#);
    boris.submit(&delegate, &[("form-pick", "user"), ("form-search", "nna")]).shows(">Inna<").never_shows(">Anna<");

    boris.submit(&delegate, &[("user", "Gleb")]).leads_to(&task);
    boris.get(&task).shows("Delegated to Gleb");
    boris.get(&instance).shows("delegated to Gleb by Boris");
    boris.submit(&delegate, &[("user", "boris")]).is(303);
    assert_eq!(site.ask(&["--as", "gleb", "tasks"]), json!([]));
}

#[test]
fn an_action_is_a_button_for_its_role_alone_and_is_safe_to_repeat() {
    let site = office(&["anna", "boris"]);
    let (anna, boris) = (site.signed_in("anna"), site.signed_in("boris"));
    let (instance, _) = ask_for_leave(&site);
    let withdraw = format!("{instance}/actions/withdraw");
    boris.get(&instance).never_shows(&withdraw);
    boris.submit(&withdraw, &[]).is(403);
    anna.get(&instance).shows(&withdraw);
    for _ in 0..2 {
        anna.submit(&withdraw, &[("form-nonce", "one")]).leads_to(&instance);
    }
    anna.get(&instance).shows("completed: Withdrawn").never_shows(&withdraw);
}

#[test]
fn an_admin_manages_an_account_its_keys_and_its_groups() {
    let site = Site::new(&[]);
    let admin = site.signed_in("admin");
    let account = |password| [("command", "add"), ("name", "zoe"), ("kind", "user"), ("password", password)];
    admin.submit("/admin/people", &account("short")).is(422).shows(r#"value="zoe""#).never_shows("short");
    let page = admin.submit("/admin/people", &account(PASSWORD)).is(303).location.clone();
    site.signed_in("zoe").get("/admin/people").is(403);
    admin.get("/admin/people?search=zo").shows(&page).never_shows("user=anna");

    let issue = [("command", "issue-key"), ("form-nonce", "one")];
    admin.submit(&page, &issue).shows("Copy the key now");
    admin.submit(&page, &issue).is(200);
    let keys = site.ask(&["user", "keys", "zoe"]);
    assert_eq!(keys.as_array().unwrap().len(), 1);
    admin.submit(&page, &[("command", "revoke-key"), ("id", &id(&keys[0]))]).is(303);
    assert_eq!(site.ask(&["user", "keys", "zoe"]), json!([]));

    let added = admin.submit("/admin/groups", &[("command", "add"), ("group", "a/b & c"), ("user", "zoe")]);
    admin.get(&page).shows("a/b &amp; c");
    admin.submit(&added.is(303).location, &[("command", "remove"), ("id", "zoe")]).is(303);
    admin.get(&page).shows("They are in none");

    admin.submit(&page, &[("command", "set-password"), ("password", "another password")]).is(200);
    site.nobody().sign_in("zoe", "another password").is(303);
    admin.submit(&page, &[("command", "remove-account")]).is(303);
    site.nobody().sign_in("zoe", "another password").is(401);
}

#[test]
fn an_admin_is_shown_a_leavers_tasks_and_passes_them_on() {
    let site = office(&[]);
    let admin = site.signed_in("admin");
    let (_, task) = ask_for_leave(&site);
    admin.get("/admin/tasks?user=boris").shows(&task);
    admin.get("/admin/tasks?user=vera").never_shows(&task);
    admin.get("/admin").never_shows("nobody can do");

    std::fs::write(site.sandbox.path("fewer.yaml"), "users: { anna: Anna, vera: Vera }").unwrap();
    site.ask(&["directory", "load", "fewer.yaml"]);
    admin.get("/admin").shows("nobody can do");
    admin.get("/admin/tasks?stranded=1").shows(&task);
    let reassign = |to| admin.submit("/admin/person?user=boris", &[("command", "reassign"), ("to", to)]);
    reassign("Anna").shows("assigned: 0. Refused: 1").shows(&task);
    reassign("Vera").shows("assigned: 1. Refused: 0");
    admin.get("/admin").never_shows("nobody can do");
}
