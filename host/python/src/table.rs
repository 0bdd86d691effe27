//! A table as an Arrow stream. A thread of its own decodes the rows, a few batches ahead.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle, ThreadId};
use std::time::Duration;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, Schema, SchemaRef};
use hwtrace::embedded;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const BATCHES_AHEAD: usize = 4;
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

#[pyclass(frozen)]
pub struct Table(pub embedded::Table);

#[pymethods]
impl Table {
    fn columns(&self) -> PyResult<Vec<String>> {
        Ok(self
            .schema()?
            .fields()
            .iter()
            .map(|it| it.name().clone())
            .collect())
    }

    /// The schema's metadata gains the `notes`. Damage fails the stream, unless it is `known`.
    fn stream<'py>(
        &self,
        py: Python<'py>,
        notes: Vec<(String, String)>,
        known: Vec<String>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let mut schema = Schema::clone(self.schema()?);
        schema.metadata.extend(notes);
        let (table, (sender, batches)) = (self.0.clone(), mpsc::sync_channel(BATCHES_AHEAD));
        let decode = move || match table.read(|batch| sender.send(batch).is_ok()) {
            Ok(damage) => damage.into_iter().find(|it| !known.contains(it)),
            Err(error) => Some(format!("{error:#}")),
        };
        let reader = Reader {
            schema: Arc::new(schema),
            batches,
            decoder: Some(thread::Builder::new().spawn(decode)?),
            caller: thread::current().id(),
        };
        PyCapsule::new_with_value(
            py,
            FFI_ArrowArrayStream::new(Box::new(reader)),
            c"arrow_array_stream",
        )
    }
}

impl Table {
    fn schema(&self) -> PyResult<&SchemaRef> {
        (self.0.schema()).ok_or_else(|| PyRuntimeError::new_err("the table is not ready"))
    }
}

struct Reader {
    schema: SchemaRef,
    batches: Receiver<RecordBatch>,
    /// It gives its failure, if any.
    decoder: Option<JoinHandle<Option<String>>>,
    /// The thread that asked for the stream. Another is a library's worker, which must not wait for the GIL.
    caller: ThreadId,
}

impl Reader {
    /// Fails if a signal's handler has raised.
    fn receive(&mut self) -> PyResult<Result<RecordBatch, RecvTimeoutError>> {
        let batches = &mut self.batches;
        let receive = move || batches.recv_timeout(SIGNAL_INTERVAL);
        if thread::current().id() != self.caller {
            return Ok(receive());
        }
        Python::attach(|py| py.check_signals().map(|()| py.detach(receive)))
    }
}

impl Iterator for Reader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let failure = loop {
            match self.receive() {
                Ok(Ok(batch)) => return Some(Ok(batch)),
                Ok(Err(RecvTimeoutError::Timeout)) => {}
                Ok(Err(RecvTimeoutError::Disconnected)) => {
                    let ending = self.decoder.take()?.join();
                    break ending
                        .unwrap_or_else(|_| Some("hwtrace has a fault of its own".into()))?;
                }
                // A stream can pass on only a text, so Ctrl-C is raised again once the library returns.
                Err(error) => break Python::attach(|py| interrupt_again(py, &error)),
            }
        };
        Some(Err(ArrowError::ExternalError(
            failure.replace('\0', " ").into(),
        )))
    }
}

fn interrupt_again(py: Python, error: &PyErr) -> String {
    let name = error.get_type(py).name();
    let name = name.map_or_else(|_| "a signal".into(), |it| it.to_string());
    if error.is_instance_of::<pyo3::exceptions::PyKeyboardInterrupt>(py) {
        let _ = py
            .import("_thread")
            .and_then(|it| it.call_method0("interrupt_main"));
    }
    name
}

impl RecordBatchReader for Reader {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }
}
