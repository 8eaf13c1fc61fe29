//! The folders keep the design that docs/architecture.md describes.

use std::{fs, path::Path};

/// A module may import only those before it.
const LAYERS: &str = "error numbers math kernels family words tally refine model text validate \
    input report classifier legacy";

fn code_in(path: &Path) -> String {
    if path.is_dir() {
        return path.read_dir().unwrap().map(|entry| code_in(&entry.unwrap().path())).collect();
    }
    if path.extension().is_some_and(|ending| ending != "rs") {
        return String::new();
    }
    let text = fs::read_to_string(path.with_extension("rs")).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    code.lines().filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// The first name of each path from the root, as `a` and `c` in `crate::{a::{b}, c}`.
fn imports(code: &str) -> Vec<String> {
    let is_letter = |letter: &char| letter.is_ascii_lowercase() || *letter == '_';
    let name = |path: &str| path.trim().chars().take_while(is_letter).collect();
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        names.push(name(path));
        let mut depth = 0;
        for (at, character) in path.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (0, _) => break,
                (1, '{' | ',') => names.push(name(&path[at + 1..])),
                _ => {}
            }
        }
    }
    names
}

#[test]
fn no_import_points_upward() {
    assert_eq!(imports("use crate::{a::{b, c}, d}; crate::e::f()"), ["", "a", "d", "e"]);
    let layers: Vec<&str> = LAYERS.split_whitespace().collect();
    for (rank, layer) in layers.iter().enumerate() {
        for import in imports(&code_in(&Path::new("src").join(layer))) {
            assert!(!layers[rank + 1..].contains(&&*import), "{layer} imports {import}");
        }
    }
}

/// The same for the modules of each folder of `input`.
const INPUT: [(&str, &str); 5] = [
    (
        "",
        "log bytes cell names format schema options batch source columns table mail record records ordering remarks reader open datasets",
    ),
    ("cell", "readings word number date"),
    ("columns", "faults stats survey codes label decide find binding bind"),
    (
        "table",
        "decode split json plain_row sample dialect margins header layout messages rows blocks parse reading file",
    ),
    ("mail", "folder disguise html head encoding part decode mailbox"),
];

#[test]
fn input_has_no_circle_of_imports() {
    for (folder, order) in INPUT {
        let folder = Path::new("src/input").join(folder);
        let order: Vec<&str> = order.split_whitespace().collect();
        assert_eq!(folder.read_dir().unwrap().count(), order.len() + 1, "{folder:?}");
        for (rank, module) in order.iter().enumerate() {
            let path = folder.join(module);
            // Within a folder, `super` is that folder.
            let parent = if path.is_dir() { "super::super::" } else { "super::" };
            let mut code = code_in(&path);
            if folder.ends_with("input") {
                code = code.replace("crate::", "").replace("input::", "crate::");
            } else {
                code = code.replace("crate::", "");
            }
            let own = if path.is_dir() { code_in(&path.join("mod")) } else { String::new() };
            let own = own.replace("crate::", "").replace("super::", "crate::");
            for import in imports(&(code.replace(parent, "crate::") + &own)) {
                assert!(!order[rank + 1..].contains(&&*import), "{module} imports {import}");
            }
        }
    }
}
