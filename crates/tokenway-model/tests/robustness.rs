//! No file, however large, deep or mangled, gets anything worse than a diagnostic.

use std::fmt::Write;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokenway_model::{Compiled, FileLimits, Source, compile};

fn load(text: String) -> Compiled {
    compile(&Source::new("test.yaml", text), &FileLimits::default())
}

fn codes(text: String) -> Vec<String> {
    load(text).diagnostics.into_iter().map(|diagnostic| diagnostic.code).collect()
}

/// Each level holds `width` aliases of the one before.
fn bomb(first: &str, levels: usize, width: usize) -> String {
    (1..=levels).fold(format!("a0: &a0 {first}\n"), |text, level| {
        format!("{text}a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(width))
    })
}

#[test]
fn alias_bombs_are_refused() {
    for text in [bomb("lol", 9, 9), bomb("[]", 2, 3000), bomb(&"x".repeat(20_000), 1, 1000), bomb("''", 60, 2)] {
        assert_eq!(codes(text), ["file_too_large"]);
    }
}

#[test]
fn deep_nesting_is_refused() {
    let indented: String = (0..100).map(|depth| format!("{}a:\n", " ".repeat(depth))).collect();
    for text in
        ["[", "{", "{a: ", "- ", "? "].map(|open| open.repeat(200_000)).into_iter().chain([indented, bomb("x", 70, 1)])
    {
        assert_eq!(codes(text), ["nesting_too_deep"]);
    }
}

#[test]
fn the_deepest_process_that_any_limit_allows_fits_the_stack() {
    let nested = |levels: usize| {
        let scope = |level, inner: String| {
            let ends = format!("s{level}: {{ type: start, next: n{level} }}, e{level}: {{ type: end }}");
            format!("{{ {ends}, n{level}: {{ next: e{level}, {inner} }} }}")
        };
        let innermost = scope(0, "type: task".to_owned());
        let nodes =
            (1..levels).fold(innermost, |inner, level| scope(level, format!("type: subprocess, nodes: {inner}")));
        let limits = FileLimits { depth: usize::MAX, ..FileLimits::default() };
        compile(&Source::new("deep.yaml", format!("process: p\nnodes: {nodes}")), &limits).diagnostics
    };
    assert_eq!(nested(99), []);
    assert_eq!(nested(100)[0].code, "nesting_too_deep");
}

#[test]
fn files_are_read_within_the_limit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.yaml");
    let refusal = |path| Source::read(path, &FileLimits::default()).unwrap_err().code;
    assert_eq!(refusal(&path), "file_not_found");
    assert_eq!(refusal(folder.path()), "file_unreadable");
    std::fs::File::create(&path).unwrap().set_len((16 << 20) + 1).unwrap();
    assert_eq!(refusal(&path), "file_too_large");
    assert_eq!(codes("#".repeat((16 << 20) + 1)), ["file_too_large"]);
}

fn chain(length: usize, node: impl Fn(usize) -> String) -> String {
    let mut text = String::from("{ process: p, variables: { total: 0 }, nodes: { s: { type: start, next: n0 }, ");
    for place in 0..length {
        write!(text, "n{place}: {{ {} }}, ", node(place)).unwrap();
    }
    format!("{text}n{length}: {{ type: end }} }} }}")
}

#[test]
fn a_long_process_on_one_line_loads() {
    let compiled = load(chain(20_000, |place| format!("type: task, name: шаг, next: n{}", place + 1)));
    assert_eq!((compiled.diagnostics.len(), compiled.definition.unwrap().flows.len()), (0, 20_001));
}

#[test]
fn the_number_of_diagnostics_is_bounded() {
    let found = codes(chain(2000, |place| format!("type: task, next: m{place}")));
    assert_eq!((found.len(), found[100].as_str()), (101, "too_many_problems"));
}

#[test]
fn code_that_would_fill_memory_is_refused_before_it_is_compiled() {
    let node = format!("type: script_task, next: n1, script: {}", ";".repeat(3_100_000));
    assert_eq!(codes(chain(1, |_| node.clone())), ["file_too_large"]);
}

fn mutate(bytes: &mut Vec<u8>, random: &mut ChaCha8Rng) {
    const PIECES: [&str; 34] = [
        "{",
        "}",
        "[",
        "]",
        ",",
        ": ",
        ":",
        "- ",
        "? ",
        "\n",
        "\t",
        " ",
        " #",
        " #{",
        "${",
        "'",
        "\"",
        "\\",
        "!",
        "!!str ",
        "&a ",
        "*a",
        "<<: ",
        "|\n",
        ">",
        "---\n",
        "%",
        "я",
        "🎲",
        "\u{feff}",
        "null",
        "99999999999999999999",
        "()",
        "\\u00",
    ];
    let start = random.random_range(0..=bytes.len());
    let end = (start + random.random_range(0..40)).min(bytes.len());
    let pieces = |separator: u8| bytes.split(|&byte| byte == separator).map(<[u8]>::to_vec).collect::<Vec<_>>();
    match random.random_range(0..12) {
        0 => _ = bytes.drain(start..end),
        1 => bytes.insert(start, random.random()),
        2 => bytes.truncate(start),
        3..=5 => _ = bytes.splice(start..start, PIECES.choose(random).unwrap().bytes()),
        // Moving whole words and lines mostly keeps the YAML valid, and so reaches the compiler.
        choice => {
            let separator = if choice % 2 == 0 { b' ' } else { b'\n' };
            let mut pieces = pieces(separator);
            let (to, other) = (random.random_range(0..pieces.len()), pieces.choose(random).unwrap().clone());
            pieces[to] = if random.random_ratio(1, 3) { Vec::new() } else { other };
            *bytes = pieces.join(&separator);
        }
    }
}

#[test]
fn mutated_files_never_panic() {
    let broken = [
        include_str!("cases/yaml.txt"),
        include_str!("cases/structure.txt"),
        include_str!("cases/variables.txt"),
        include_str!("cases/forms.txt"),
    ];
    let unmarked = |case: &str| case.lines().skip(1).filter(|line| !line.contains("^ ")).collect::<Vec<_>>().join("\n");
    let mut seeds: Vec<String> = broken.iter().flat_map(|cases| cases.split("=== ")).map(unmarked).collect();
    seeds.retain(|seed| !seed.contains("{1000}"));
    seeds.extend(vec![include_str!("cases/everything.yaml").to_owned(); 20]);
    let rounds = std::env::var("TOKENWAY_MUTATIONS").map_or(2000, |rounds| rounds.parse().unwrap());
    let limits = FileLimits::default();
    let mut loaded = 0;
    for seed in 0..rounds {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut bytes = seeds.choose(&mut random).unwrap().clone().into_bytes();
        (0..random.random_range(1..4)).for_each(|_| mutate(&mut bytes, &mut random));
        let outcome = std::panic::catch_unwind(|| {
            let compiled = match Source::decode("mutant.yaml", &bytes, &limits) {
                Ok(source) => compile(&source, &limits),
                Err(refusal) => Compiled { definition: None, diagnostics: vec![refusal] },
            };
            assert!(compiled.definition.is_some() || compiled.has_errors(), "refused without an error");
            assert!(compiled.diagnostics.iter().all(|it| it.to_string().contains("mutant.yaml")));
            !compiled.has_errors()
        });
        loaded += usize::from(outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{}", String::from_utf8_lossy(&bytes))));
    }
    assert!(loaded > 0, "no mutant reached the end of the compiler");
}
