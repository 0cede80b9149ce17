//! `check`, `draw`, `import` and `export` give the same for a text as for a file that holds it.

use std::fmt::Debug;
use std::fs;

use tokenway::*;
use tokenway_tests::repository;

const SMALL: &str = "process: small\nname: Отпуск\nnodes:\n  go: { type: start, next: end }\n  end: { type: end }\n";

fn bundled(process: &str) -> String {
    fs::read_to_string(repository(&format!("processes/{process}.yaml"))).unwrap()
}

#[test]
fn a_text_gives_what_its_file_gives() {
    let xml = export([repository("processes/onboarding.yaml")]).unwrap().xml;
    let texts = [
        bundled("purchase"),
        bundled("greed"),
        bundled("onboarding"),
        bundled("purchase").replace("type: exclusive_gateway", "type: exclusive_gatway"),
        format!("\u{feff}{}", SMALL.replace('\n', "\r\n")),
        SMALL.replace("next: end", "next: ned"),
        xml.replace("userTask", "complexGateway"),
        format!("\u{feff}{xml}"),
        xml,
        "<?xml version=\"1.0\"?><unclosed>".to_owned(),
        "\0\0".to_owned(),
        String::new(),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    for text in texts {
        fs::write(&path, &text).unwrap();
        let same = |of_text: &dyn Debug, of_file: &dyn Debug| {
            assert_eq!(format!("{of_text:?}"), format!("{of_file:?}").replace(path.to_str().unwrap(), "<text>"));
        };
        same(&check_str(&text), &check(&path));
        same(&draw_str(&text), &draw(&path));
        same(&import_str(&text), &import(&path));
        same(&export_str([&text]), &export([&path]));
    }
}

#[test]
fn several_texts_are_exported_together_and_told_apart() {
    let exported = export_str([bundled("onboarding"), bundled("equipment")]).unwrap();
    assert_eq!(exported.xml, export([repository("processes/onboarding.yaml")]).unwrap().xml);

    let error = export_str([&bundled("equipment"), &SMALL.replace("next: end", "next: ned")]).unwrap_err();
    let found = &error.diagnostics()[0];
    assert_eq!((&*found.file, found.line), ("<text 2>", 4));
}

#[test]
fn a_text_is_not_decoded_again_by_its_xml_declaration() {
    let xml = export_str([SMALL]).unwrap().xml.replacen("UTF-8", "windows-1251", 1);
    assert!(xml.contains("windows-1251"));
    assert!(import_str(&xml).unwrap().files[0].yaml.contains("Отпуск"));
    assert_eq!(draw_str(&xml).unwrap()[0].name, "Отпуск");
    assert!(export_str([&xml]).unwrap().xml.contains("Отпуск"));
    let engine = Engine::in_memory();
    engine.load_str(&xml).unwrap();
    assert_eq!(engine.process("small").unwrap().name, "Отпуск");
}
