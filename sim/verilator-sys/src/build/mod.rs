//! For a build script: Verilog to a static library and its Rust declaration.
//!
//! ```no_run
//! use verilator_sys::build::{Design, compile};
//!
//! let narrow = Design::new("narrow", "adder").file("adder.v").parameter("WIDTH", 8);
//! compile(&[narrow])?;
//! # Ok::<(), verilator_sys::build::Error>(())
//! ```

mod shim;
mod tools;

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, io, thread};

pub use tools::Error;

/// A top module, its sources and its parameters.
#[derive(Clone, Debug)]
pub struct Design {
    name: String,
    options: Vec<String>,
    files: Vec<PathBuf>,
}

impl Design {
    /// A design with the top module `top`. `name` is a lower-case identifier that no other design
    /// in the same program has; variants of one top differ by it.
    pub fn new(name: &str, top: &str) -> Self {
        Self {
            name: name.to_owned(),
            options: vec!["--top-module".to_owned(), top.to_owned()],
            files: Vec::new(),
        }
    }

    /// Adds a Verilog source.
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        self.files([path])
    }

    /// Adds Verilog sources.
    pub fn files(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.files.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Sets a parameter of the top module to a Verilog literal, such as `8` or `64'hFFFF`.
    pub fn parameter(self, name: &str, value: impl Display) -> Self {
        self.option(&format!("-G{name}={value}"))
    }

    /// Passes an option to Verilator, such as `-Wall`.
    pub fn option(mut self, option: &str) -> Self {
        self.options.push(option.to_owned());
        self
    }

    /// Runs `verilator --lint-only -Wall`, to which any warning is an error.
    pub fn lint(&self) -> Result<(), Error> {
        self.verilate(&["--lint-only", "-Wall"])
    }

    fn verilate(&self, mode: &[&str]) -> Result<(), Error> {
        let options = mode
            .iter()
            .copied()
            .chain(self.options.iter().map(String::as_str));
        let files = self.files.iter().map(PathBuf::as_path);
        tools::verilator(&options.map(Path::new).chain(files).collect::<Vec<_>>()).map(drop)
    }

    /// The name of the library, and of the one symbol that Rust takes from it.
    fn symbol(&self) -> String {
        format!("verilated_{}", self.name)
    }

    /// Builds the library in `dir`, unless it was built there from the same C++.
    ///
    /// Verilator takes a moment and the compiler takes seconds. Judging by Verilator's output
    /// covers included files, parameters and versions without having to list them.
    fn compile(&self, dir: &Path, include: &Path) -> Result<(), Error> {
        let unit = self.write_cpp(&dir.join("cpp"))?;
        let mut compiler = tools::compiler(include);
        compiler.cargo_metadata(false).out_dir(dir).file(unit);
        let mut hasher = DefaultHasher::new();
        let tool = compiler.try_get_compiler()?;
        (tool.path(), tool.args(), tools::verilator(&["--version"])?).hash(&mut hasher);
        for source in files_in(&dir.join("cpp"), &["cpp", "h"])? {
            fs::read(source)?.hash(&mut hasher);
        }
        let (stamp, digest) = (dir.join("stamp"), hasher.finish().to_le_bytes());
        if fs::read(&stamp).is_ok_and(|last| last == digest) {
            return Ok(());
        }
        fs::write(&stamp, [])?;
        compiler.try_compile(&self.symbol())?;
        Ok(fs::write(stamp, digest)?)
    }

    /// Fills `dir` with the model's C++, and returns a file that holds all of it and the shim: one
    /// unit parses Verilator's headers once.
    fn write_cpp(&self, dir: &Path) -> Result<PathBuf, Error> {
        if dir.exists() {
            fs::remove_dir_all(dir)?;
        }
        fs::create_dir_all(dir)?;
        let class = format!("V{}", self.name);
        let output = ["--prefix", &class, "--Mdir", &dir.to_string_lossy()];
        let random = ["--x-initial", "unique", "--x-assign", "unique"];
        self.verilate(&[&["--cc", "-O3"][..], &output, &random].concat())?;
        let mut unit = String::new();
        for source in files_in(dir, &["cpp"])? {
            unit += &format!("#include {:?}\n", source.file_name().unwrap_or_default());
        }
        let header = fs::read_to_string(dir.join(format!("{class}.h")))?;
        unit += &shim::source(&self.symbol(), &class, &header);
        let path = dir.join("unit.cpp");
        fs::write(&path, unit)?;
        Ok(path)
    }
}

/// Compiles `designs` side by side, and tells Cargo to link them. Call it once, from a build script;
/// the crate then declares them with `verilator_sys::include_designs!()`.
pub fn compile(designs: &[Design]) -> Result<(), Error> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let root = out_dir.join("verilated");
    let include = tools::include_dir()?;
    println!("cargo::rerun-if-changed={}", include.display());
    in_parallel(designs, |design| {
        design.compile(&root.join(&design.name), &include)
    })?;

    let mut declarations = String::new();
    for design in designs {
        // A file that the script itself wrote is always newer than the script's last start.
        for file in design
            .files
            .iter()
            .filter(|file| !file.starts_with(&out_dir))
        {
            println!("cargo::rerun-if-changed={}", file.display());
        }
        let (name, symbol) = (&design.name, design.symbol());
        println!(
            "cargo::rustc-link-search=native={}",
            root.join(name).display()
        );
        println!("cargo::rustc-link-lib=static={symbol}");
        declarations += &format!(
            "#[allow(unsafe_code)]
unsafe extern \"C\" {{
    /// The design `{name}`, as Verilator compiled it.
    #[link_name = \"{symbol}\"]
    pub safe static {}: ::verilator_sys::Design;
}}
",
            name.to_uppercase()
        );
    }
    fs::create_dir_all(&root)?;
    Ok(fs::write(root.join("designs.rs"), declarations)?)
}

/// The files in `dir` that have one of `extensions`, in order of name.
pub fn files_in(dir: &Path, extensions: &[&str]) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        if path
            .extension()
            .is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
        {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

/// Runs `job` on every design, on as many threads as Cargo allows.
fn in_parallel(
    designs: &[Design],
    job: impl Fn(&Design) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    let threads = env::var("NUM_JOBS")
        .ok()
        .and_then(|jobs| jobs.parse().ok())
        .unwrap_or(1);
    let queue = Mutex::new(designs.iter());
    let next = || queue.lock().expect("the lock is not held by a job").next();
    thread::scope(|scope| {
        let work = || std::iter::from_fn(next).try_for_each(&job);
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().expect("a job panicked"))
    })
}
