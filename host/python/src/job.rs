//! A command on a thread of its own.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use hwtrace::embedded;
use pyo3::prelude::*;

use crate::listener::{self, Listener};
use crate::table::Table;

#[pyclass(frozen)]
pub struct Job(embedded::Job);

#[pymethods]
impl Job {
    #[staticmethod]
    fn command(words: Vec<OsString>) -> Self {
        Self(embedded::Job::command(words))
    }

    #[staticmethod]
    fn survey(words: Vec<OsString>) -> Self {
        Self(embedded::Job::survey(words))
    }

    #[staticmethod]
    fn table(words: Vec<OsString>) -> (Self, Table) {
        let (job, table) = embedded::Job::table(words);
        (Self(job), Table(table))
    }

    fn wait(&self, py: Python, milliseconds: u64) -> Option<u8> {
        let status = py.detach(|| self.0.wait(Duration::from_millis(milliseconds)));
        status.map(|it| it as u8)
    }

    fn stop(&self) {
        self.0.stop();
    }

    fn take_said(&self) -> (String, Vec<String>, Vec<String>) {
        let said = self.0.take_said();
        (said.output, said.warnings, said.errors)
    }

    fn folder(&self) -> Option<&Path> {
        self.0.folder()
    }

    fn trigger(&self) -> bool {
        self.0.trigger("Python")
    }

    fn listen(&self, condition: Option<&str>, since_ns: i64) -> PyResult<Option<Listener>> {
        let listener = self.0.listen(condition, since_ns).transpose();
        Ok(listener.map_err(listener::raise)?.map(Listener::new))
    }
}
