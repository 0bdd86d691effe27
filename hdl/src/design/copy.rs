//! The files of an instrumented design, and the check that each probe in them has its own signal.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::error::DesignError;
use super::holder::{End, Holder, Join};
use super::model::Design;
use super::slang;
use super::taps::{CHECK_WIDTHS, Edit, Taps};
use crate::seal::{self, File};

/// The folder that has the design's own files, laid out as they were.
const FOLDER: &str = "design";

/// A design with an emitter in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Copy {
    pub design: Arc<Design>,
    pub joins: Vec<Join>,
}

/// What slang finds of one of the holder's wires.
#[derive(Deserialize)]
struct Wire {
    /// So many its value needs.
    bits: Option<u32>,
    /// For each bit of a probe, a signal's path and one of its bits.
    drivers: Vec<(String, u32)>,
    selects_nothing: bool,
}

impl Copy {
    fn holder<'a>(&'a self, emitter: &'a str) -> Holder<'a> {
        Holder {
            design: &self.design,
            joins: &self.joins,
            emitter,
        }
    }

    /// Where the copy of one of the design's files or folders lies.
    fn name_of(&self, path: &Path) -> String {
        let design = &self.design;
        let folders = design.contents.keys().filter_map(|file| file.parent());
        let folders = Vec::from_iter(folders.chain(design.includes.iter().map(AsRef::as_ref)));
        let root = folders[0]
            .ancestors()
            .find(|root| folders.iter().all(|it| it.starts_with(root)));
        let inner = root
            .and_then(|root| path.strip_prefix(root).ok())
            .unwrap_or(path);
        // Simulators agree on no way to list a space. What the design itself names keeps its name.
        let is_unit = design.units.iter().any(|&it| design.files[it] == path);
        let listed =
            inner.iter().count() - usize::from(!is_unit && design.contents.contains_key(path));
        let parts = inner
            .iter()
            .enumerate()
            .map(|(at, part)| match at < listed {
                true => part.to_string_lossy().replace(' ', "%20"),
                false => part.to_string_lossy().into(),
            });
        Vec::from_iter([FOLDER.into()].into_iter().chain(parts)).join("/")
    }

    /// The design's own files, each with its name in the output's folder.
    pub fn sources(&self, emitter: &str) -> Vec<(String, Vec<u8>)> {
        let (design, holder) = (&self.design, self.holder(emitter));
        let mut edits = Taps::new(design, holder.signals().into_iter()).edits();
        edits.extend(holder.edits());
        edits.sort();
        let copy = |(path, bytes): (&std::path::PathBuf, &Vec<u8>)| {
            let own = edits
                .iter()
                .filter(|edit| design.files[edit.point.0] == *path);
            (self.name_of(path), seal::sealed_copy(edited(bytes, own)))
        };
        design.contents.iter().map(copy).collect()
    }

    /// The holder, and the lists of all sources for simulators and for Yosys. `verilog` are the emitter's.
    pub fn files(&self, emitter: &str, verilog: &[&str]) -> [File; 3] {
        let holder = self.holder(emitter);
        let taps = Taps::new(&self.design, holder.signals().into_iter());
        let holder = File::sealed(format!("{}.v", holder.module()), &holder.text(&taps));
        let [includes, sources] = self.lists(&holder.name, verilog);
        let defines = &[&self.design.defines[..], &[CHECK_WIDTHS.into()]].concat();
        let lines = |flag: &str, items: &[String], end: &str| -> String {
            items
                .iter()
                .map(|it| format!("{}{end}", quoted(&format!("{flag}{it}"))))
                .collect()
        };
        let list = [
            lines("+incdir+", &includes, "\n"),
            lines("+define+", defines, "\n"),
            lines("", &sources, "\n"),
        ];
        let script = format!(
            "read_verilog -sv -defer \\\n    {}{}{}\n",
            lines("-I", &includes, " \\\n    "),
            lines("-D", defines, " \\\n    "),
            Vec::from_iter(sources.iter().map(|it| quoted(it))).join(" \\\n    "),
        );
        [
            holder,
            File::sealed("files.f", &list.concat()),
            File::sealed_tcl("files.ys".into(), &script),
        ]
    }

    /// What a tool needs before the emitter's Verilog: the folders of included files, the macros, and the sources in order.
    pub fn inputs(&self) -> [Vec<String>; 3] {
        let design = &self.design;
        let includes = design.includes.iter().map(|it| self.name_of(it));
        let units = design
            .units
            .iter()
            .map(|&it| self.name_of(&design.files[it]));
        [includes.collect(), design.defines.clone(), units.collect()]
    }

    /// The folders of included files, and the sources. Ours come last, and so take the design's `timescale`.
    fn lists(&self, holder: &str, verilog: &[&str]) -> [Vec<String>; 2] {
        let [includes, _, mut sources] = self.inputs();
        sources.extend([holder].iter().chain(verilog).map(|&it| it.to_owned()));
        [includes, sources]
    }

    /// Elaborates `files`, which are all of the output. Each probe must have its signal, and each port the room for its value.
    pub fn check(&self, emitter: &str, files: &[(&str, &[u8])]) -> Result<(), DesignError> {
        let folder = tempfile::tempdir().map_err(DesignError::at(std::env::temp_dir()))?;
        for (name, bytes) in files {
            let path = folder.path().join(name);
            let written = path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(&path, bytes));
            written.map_err(DesignError::at(path))?;
        }
        let mut arguments = slang::view(self.design.is_simulated);
        arguments.extend(["--top", self.design.top(), "-f", "files.f"].map(OsString::from));
        let wires: HashMap<String, Wire> =
            slang::run("trace", &arguments, folder.path()).map_err(|error| match error {
                DesignError::Refused(words) => DesignError::Miswired(format!(
                    "slang cannot elaborate the instrumented copy:\n{words}"
                )),
                other => other,
            })?;

        let holder = self.holder(emitter);
        for id in holder.signals() {
            let signal = &self.design.signals[id];
            let wanted =
                (signal.low..signal.low + signal.bits).map(|bit| (signal.net.clone(), bit));
            if wires
                .get(&holder.name(id))
                .is_none_or(|it| it.drivers != Vec::from_iter(wanted))
            {
                let (path, place) = (&signal.path, &signal.place);
                return Err(DesignError::Miswired(format!(
                    "`{path}`, at {place}, does not reach its probe in the copy"
                )));
            }
        }
        for Join {
            port, bits, end, ..
        } in &self.joins
        {
            let (End::Value(value), Some(wire)) = (end, wires.get(port)) else {
                continue;
            };
            let fault = match wire.bits {
                _ if wire.selects_nothing => {
                    "selects a bit that its signal does not have".to_owned()
                }
                Some(needed) if needed > *bits => format!(
                    "has {needed} bits, and the port `{port}` has {bits}: select some, or widen its type"
                ),
                _ => continue,
            };
            let text = value.text(|id| self.design.signals[id].path.clone());
            return Err(DesignError::Miswired(format!("`{text}` {fault}")));
        }
        Ok(())
    }
}

/// `edits` are in order.
fn edited<'e>(bytes: &[u8], edits: impl Iterator<Item = &'e Edit>) -> Vec<u8> {
    let (mut result, mut done) = (Vec::new(), 0);
    for Edit {
        point: (_, at),
        length,
        text,
        ..
    } in edits
    {
        result.extend(bytes.get(done..*at).unwrap_or_default());
        result.extend(text.as_bytes());
        done = at + length;
    }
    result.extend(bytes.get(done..).unwrap_or_default());
    result
}

/// One word for a list of files.
fn quoted(word: &str) -> String {
    match word.contains(|c: char| c.is_whitespace() || "#;".contains(c)) {
        true => format!(
            "\"{}\"",
            word.replace(char::is_control, " ").replace('"', "\\\"")
        ),
        false => word.to_owned(),
    }
}
