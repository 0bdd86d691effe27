//! From the names of a design's files to the design.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::error::DesignError;
use super::model::Design;
use super::slang;
use crate::seal::is_sealed;

/// The extensions of lists of files, and of the headers that an `ifdef` may have left out.
const LISTS: [&str; 3] = ["f", "flist", "vc"];
const HEADERS: [&str; 2] = ["vh", "svh"];

/// How to elaborate a design.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Project {
    /// The top module's name.
    pub top: String,
    /// Sources and lists of them, in their order. Each may be a pattern.
    pub files: Vec<String>,
    /// The folders of included files.
    pub includes: Vec<String>,
    /// Each as `NAME` or `NAME=TEXT`.
    pub defines: Vec<String>,
    /// The top's parameters, each with its value as Verilog.
    pub parameters: Vec<(String, String)>,
    /// Whether it is read as a simulator does: without `SYNTHESIS`, and with what `translate_off` hides.
    pub is_simulated: bool,
}

impl Project {
    /// Its names are relative to `folder`.
    pub fn elaborate(&self, folder: &Path) -> Result<Design, DesignError> {
        let folder = &std::path::absolute(folder.join(".")).map_err(DesignError::at(folder))?;
        let mut arguments = slang::view(self.is_simulated);
        arguments.push(format!("--top={}", self.top).into());
        let mut add = |flag: &str, value: OsString| arguments.extend([flag.into(), value]);
        self.includes
            .iter()
            .for_each(|it| add("-I", folder.join(it).into()));
        self.defines.iter().for_each(|it| add("-D", it.into()));
        for (name, value) in &self.parameters {
            add("-G", format!("{name}={value}").into());
        }
        let scratch = tempfile::tempdir().map_err(DesignError::at(std::env::temp_dir()))?;
        for name in &self.files {
            for path in matching(folder, name)? {
                match has_extension(&path, &LISTS) {
                    true => arguments.extend([
                        "-f".into(),
                        plain_list(path, scratch.path(), arguments.len())?.into(),
                    ]),
                    false => arguments.push(path.into()),
                }
            }
        }
        let mut design: Design = slang::run("describe", &arguments, folder)?;

        let entries = design
            .includes
            .iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten();
        let headers = entries
            .map(|it| it.path())
            .filter(|it| has_extension(it, &HEADERS) && it.is_file());
        for path in design
            .files
            .iter()
            .chain(&design.data_files)
            .cloned()
            .chain(headers)
        {
            let bytes = fs::read(&path).map_err(DesignError::at(&path))?;
            design.contents.insert(path, bytes);
        }
        design.is_simulated = self.is_simulated;
        design
            .defines
            .retain(|it| self.is_simulated || it != slang::SYNTHESIS);
        design.overrides.clone_from(&self.parameters);
        Ok(design)
    }
}

/// slang takes a list's byte order mark for part of a name, so such a list is copied without it.
fn plain_list(path: PathBuf, scratch: &Path, number: usize) -> Result<PathBuf, DesignError> {
    let bytes = fs::read(&path).map_err(DesignError::at(&path))?;
    let Some(plain) = bytes.strip_prefix("\u{feff}".as_bytes()) else {
        return Ok(path);
    };
    let copy = scratch.join(format!("{number}.f"));
    fs::write(&copy, plain).map_err(DesignError::at(&copy))?;
    Ok(copy)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// The file of that name or else, in order, those that it matches and that `gen` did not write.
fn matching(folder: &Path, name: &str) -> Result<Vec<PathBuf>, DesignError> {
    if folder.join(name).is_file() {
        return Ok(vec![folder.join(name)]);
    }
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(name);
    let paths = glob::glob(&pattern.to_string_lossy())
        .into_iter()
        .flatten()
        .flatten();
    let is_users =
        |path: &PathBuf| path.is_file() && fs::read(path).is_ok_and(|it| !is_sealed(&it));
    match Vec::from_iter(paths.filter(is_users)) {
        none if none.is_empty() => Err(DesignError::NoFile(name.to_owned())),
        paths => Ok(paths),
    }
}
