//! The C header and the Rust module by which firmware writes a mailbox's events.
//!
//! What is the same for every mailbox is written by hand, in the templates beside this file. There
//! `@name@` and `@NAME@` stand for the mailbox's name, and other such marks for what is made here.

use crate::description::{Event, Field, Log, Mailbox, Source};
use crate::seal::File;

/// How one language spells things.
struct Language {
    extension: &'static str,
    template: &'static str,
    log_template: &'static str,
    function: fn(&str, &Event, &[Store]) -> String,
    log_calls: fn(&str, Log) -> String,
}

const LANGUAGES: [Language; 2] = [
    Language {
        extension: "h",
        template: include_str!("mailbox.h.in"),
        log_template: include_str!("log.h.in"),
        function: c_function,
        log_calls: c_log_calls,
    },
    Language {
        extension: "rs",
        template: include_str!("mailbox.rs.in"),
        log_template: include_str!("log.rs.in"),
        function: rust_function,
        log_calls: rust_log_calls,
    },
];

/// A word's number, and the field and the bit that it begins with, unless the event has none.
type Store<'a> = (u32, Option<(&'a Field, u32)>);

/// `<name>.h` and `<name>.rs`, if the source is a mailbox.
pub fn files(source: &Source) -> Vec<File> {
    let Some(mailbox) = &source.mailbox else {
        return Vec::new();
    };
    let name = &source.name;
    let file = |language: &Language| {
        let function = |&(event, first): &(usize, u32)| {
            let event = &source.events[event];
            (language.function)(name, event, &stores(event, first))
        };
        let log = |log| {
            language
                .log_template
                .replace("@calls@", &(language.log_calls)(name, log))
        };
        let marks = [
            ("@log@", mailbox.log.map(log).unwrap_or_default()),
            ("@functions@", mailbox.calls.iter().map(function).collect()),
            ("@bytes@", (1 << mailbox.address_bits()).to_string()),
            ("@word_bits@", mailbox.word_bits.to_string()),
            ("@build_word@", Mailbox::BUILD_WORD.to_string()),
            ("@name@", name.clone()),
            ("@NAME@", name.to_uppercase()),
        ];
        let text = (marks.iter()).fold(language.template.to_owned(), |text, (mark, with)| {
            text.replace(mark, with)
        });
        File::sealed(format!("{name}.{}", language.extension), &text)
    };
    LANGUAGES.iter().map(file).collect()
}

fn stores(event: &Event, first: u32) -> Vec<Store<'_>> {
    let parts = (event.fields.iter()).flat_map(|field| {
        (0..field.bits)
            .step_by(32)
            .map(move |low| Some((field, low)))
    });
    (first..)
        .zip(parts.chain(event.fields.is_empty().then_some(None)))
        .collect()
}

/// The width of the narrowest of the language's integers that holds a field.
fn type_bits(field: &Field) -> u32 {
    field.bits.next_power_of_two().max(8)
}

/// A field may have a keyword's name, so its parameter has an underscore after that.
fn c_function(name: &str, event: &Event, stores: &[Store]) -> String {
    let parameter = |it: &Field| {
        format!(
            "{}int{}_t {}_",
            if it.signed { "" } else { "u" },
            type_bits(it),
            it.name
        )
    };
    let parameters = match Vec::from_iter(event.fields.iter().map(parameter)).join(", ") {
        none if none.is_empty() => "void".to_owned(),
        some => some,
    };
    let window = if stores.len() > 1 {
        "@NAME@_OWN_WORDS_"
    } else {
        "@NAME@_WORDS_"
    };
    let store = |&(word, part): &Store| {
        let value = match part {
            None => "0".to_owned(),
            Some((field, 0)) => format!("(uint32_t){}_", field.name),
            Some((field, low)) => format!("(uint32_t)((uint64_t){}_ >> {low})", field.name),
        };
        format!("    words[{word}] = {value};\n")
    };
    let stores: String = stores.iter().map(store).collect();
    format!(
        "\nstatic inline void {name}_{}({parameters})\n{{\n    volatile uint32_t *words = {window};\n{stores}}}\n",
        event.name
    )
}

fn c_log_calls(name: &str, log: Log) -> String {
    let call = |count: u32| {
        let parameters: String = (0..count).map(|index| format!(", a{index}")).collect();
        let values: String = (0..count)
            .map(|index| format!("    uint32_t {name}_{index}_ = @NAME@_ARGUMENT_(a{index}); \\\n"))
            .collect();
        let store = |index| {
            format!(
                "    {name}_words_[{}] = {name}_{index}_; \\\n",
                log.first_argument_word + index
            )
        };
        let stores: String = (0..count).map(store).collect();
        let window = if count > 0 {
            "@NAME@_OWN_WORDS_"
        } else {
            "@NAME@_WORDS_"
        };
        format!(
            "#define @NAME@_LOG_{count}_(format{parameters}) do {{ \\\n    @NAME@_FORMAT_(format); \\\n{values}    \
             volatile uint32_t *{name}_words_ = {window}; \\\n{stores}    \
             {name}_words_[{}] = @NAME@_KEY_(format); \\\n}} while (0)\n",
            log.first_format_word + count
        )
    };
    let refusal = |count| {
        format!(
            "#define @NAME@_LOG_{count}_(...) {name}_log_takes_at_most_{}_arguments\n",
            log.most_arguments
        )
    };
    let calls = (0..=log.most_arguments).map(call);
    calls
        .chain((log.most_arguments + 1..=9).map(refusal))
        .collect()
}

fn rust_function(name: &str, event: &Event, stores: &[Store]) -> String {
    let parameter = |it: &Field| {
        format!(
            "{}_: {}{}",
            it.name,
            if it.signed { 'i' } else { 'u' },
            type_bits(it)
        )
    };
    let parameters = Vec::from_iter(event.fields.iter().map(parameter)).join(", ");
    let context = if stores.len() > 1 {
        "own_context()"
    } else {
        "0"
    };
    let store = |&(word, part): &Store| {
        let value = match part {
            None => "0".to_owned(),
            Some((field, 0)) => format!("{}_ as u32", field.name),
            Some((field, low)) => format!("({}_ >> {low}) as u32", field.name),
        };
        format!("    store(context, {word}, {value});\n")
    };
    let stores: String = stores.iter().map(store).collect();
    format!(
        "\n/// Traces the event `{0}`.\n#[inline(always)]\n\
         #[allow(dead_code, non_snake_case, clippy::unnecessary_cast, clippy::too_many_arguments)]\n\
         pub fn {name}_{0}({parameters}) {{\n    let context = {context};\n{stores}}}\n",
        event.name
    )
}

fn rust_log_calls(_: &str, log: Log) -> String {
    format!(
        "const MOST_ARGUMENTS: usize = {};\nconst FIRST_ARGUMENT_WORD: usize = {};\nconst FIRST_FORMAT_WORD: usize = {};\n",
        log.most_arguments, log.first_argument_word, log.first_format_word
    )
}
