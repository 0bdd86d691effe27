//! The generated files, and the folder that they go into.

use std::fs;

use hwtrace_hdl::{Description, Generated, WriteError, generate};

const NIC: &str = include_str!("fixtures/nic.toml");

fn nic_with(from: &str, to: &str) -> Generated {
    generate(&Description::parse(&NIC.replace(from, to)).unwrap())
}

fn metadata(generated: &Generated) -> &str {
    &generated.files.last().unwrap().text
}

fn uuid(generated: &Generated) -> &str {
    &metadata(generated).split_once("uuid = \"").unwrap().1[..36]
}

/// The lines of `env` that `text` has beside those of `stored`. The names of all events must be the same.
fn added_to<'a>(stored: &str, text: &'a str) -> Vec<&'a str> {
    let is_content = |line: &&str| {
        line.trim().starts_with("hwtrace_") && !line.contains("wire_version")
            || line.contains("name = ")
    };
    let mut stored = stored.lines().filter(is_content).peekable();
    let lines = text.lines().filter(is_content);
    let added = lines.filter(|line| stored.next_if_eq(line).is_none());
    let added = added.map(str::trim).collect();
    assert_eq!(stored.next(), None);
    added
}

#[test]
fn the_metadata_keeps_all_that_it_ever_said_and_declares_each_kind() {
    let nic = nic_with("", "");
    assert_eq!(
        added_to(include_str!("fixtures/nic.metadata"), metadata(&nic)),
        [
            r#"hwtrace_kind_descriptor = "plain";"#,
            r#"hwtrace_kind_rx_bytes = "counter";"#
        ]
    );
    let steered = generate(&Description::parse(include_str!("fixtures/steered.toml")).unwrap());
    assert_eq!(
        added_to(
            include_str!("fixtures/steered.metadata"),
            metadata(&steered)
        ),
        [
            "hwtrace_stream_0_hz = 156250000;",
            r#"hwtrace_kind_descriptor = "plain";"#,
            r#"hwtrace_kind_bus = "handshake";"#
        ]
    );
}

#[test]
fn the_metadata_tells_a_wide_field_from_an_array() {
    let fields = r#""u96" }, { name = "words", type = "u32[3]", base = 16 },
        { name = "key", type = "u130""#;
    let generated = nic_with("\"i12\"", fields);
    assert!(metadata(&generated).contains(r#"hwtrace_wide_descriptor = "credit:96,key:130";"#));
}

#[test]
fn the_uuid_changes_with_the_meaning_of_the_bytes_and_nothing_else() {
    let nic = nic_with("", "");
    for (from, to) in [
        ("i12", "u12"),
        ("timeout", "late"),
        ("100MHz", "50MHz"),
        ("width = 8", "width = 32"),
    ] {
        assert_ne!(uuid(&nic_with(from, to)), uuid(&nic));
    }
    for (from, to) in [
        ("4KiB", "8KiB"),
        ("buffer =", "at_once = 1\nbuffer ="),
        ("width = 8", "max_packet = 512"),
    ] {
        assert_eq!(uuid(&nic_with(from, to)), uuid(&nic));
    }
}

#[test]
fn generating_again_replaces_our_own_files_whatever_their_line_ends() {
    let dir = tempfile::tempdir().unwrap();
    let (old, new) = (nic_with("", ""), nic_with("i12", "i13"));
    old.write_to(dir.path()).unwrap();
    let path = dir.path().join("metadata");
    fs::write(&path, metadata(&old).replace('\n', "\r\n")).unwrap();
    new.write_to(dir.path()).unwrap();
    for file in &new.files {
        assert_eq!(
            fs::read_to_string(dir.path().join(&file.name)).unwrap(),
            file.text
        );
    }
}

#[test]
fn a_foreign_or_edited_file_stops_all_writing() {
    let nic = nic_with("", "");
    let edited = metadata(&nic).replace("timeout", "late");
    for text in [
        "",
        "/* CTF 1.8 */\n",
        &edited,
        &format!("{}// mine\n", metadata(&nic)),
    ] {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("metadata");
        fs::write(&path, text).unwrap();
        let error = nic.write_to(dir.path()).unwrap_err();
        assert!(matches!(error, WriteError::Foreign(named) if named == path));
        assert_eq!(fs::read_to_string(path).unwrap(), text);
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    }
}

#[test]
fn another_emitters_metadata_is_not_replaced() {
    let dir = tempfile::tempdir().unwrap();
    nic_with("", "").write_to(dir.path()).unwrap();
    let error = nic_with("nic_trace", "other")
        .write_to(dir.path())
        .unwrap_err();
    assert!(matches!(error, WriteError::OtherEmitter { name, .. } if name == "nic_trace"));
    assert!(!dir.path().join("other.v").exists());
}

#[test]
fn the_budget_warns_when_the_metadata_takes_the_link_with_or_without_a_history() {
    for trigger in ["", "trigger = { when = 'e' }"] {
        let warns = |announce: &str| {
            let text = format!(
                "name = 't'\nclock = '12MHz'\nannounce = '{announce}'\n{trigger}\n\
                 link = {{ type = 'uart', baud = 115200 }}\n\
                 stream = {{ name = 's', event = {{ name = 'e' }} }}"
            );
            let budget = generate(&Description::parse(&text).unwrap()).budget;
            budget.to_string().contains("no room for events")
        };
        assert_eq!(["10ms", "1s"].map(warns), [true, false], "{trigger}");
    }
}

#[test]
fn the_budget_says_what_at_once_would_save_and_that_is_so() {
    let before = nic_with("", "").budget;
    let after = nic_with("buffer =", "at_once = 1\nbuffer =").budget;
    let text = before.to_string();
    let (_, advice) = text.split_once("With at_once = 1, `dma`").expect(&text);
    let numbers = advice.split([' ', '.']).filter_map(|it| it.parse().ok());
    let [then, now]: [u64; 2] = Vec::from_iter(numbers.take(2)).try_into().unwrap();
    assert_eq!(now - then, before.ram_blocks.ice40 - after.ram_blocks.ice40);
    assert!(!after.to_string().contains("at_once"));
}
