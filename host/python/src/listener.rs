//! The events of a running capture.

use std::sync::{Mutex, PoisonError};

use hwtrace_analysis::Value;
use hwtrace_capture::listen::{self, ListenError, Next};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt};

pyo3::import_exception!(hwtrace._errors, UsageError);
pyo3::import_exception!(hwtrace._errors, FellBehind);

#[pyclass(frozen)]
pub struct Listener(Mutex<listen::Listener>);

impl Listener {
    pub fn new(listener: listen::Listener) -> Self {
        Self(listener.into())
    }
}

#[pymethods]
impl Listener {
    fn poll(&self, py: Python) -> PyResult<Py<PyAny>> {
        let next = py.detach(|| self.0.lock().unwrap_or_else(PoisonError::into_inner).poll());
        match next.map_err(raise)? {
            Next::Heard(it) => {
                let fields = PyDict::new(py);
                for (name, value) in &it.fields {
                    fields.set_item(name, object(py, value)?)?;
                }
                (it.name, it.time_ns, it.cycle, it.device, fields).into_py_any(py)
            }
            Next::Loss => "loss".into_py_any(py),
            Next::Busy => "busy".into_py_any(py),
            Next::Idle => "idle".into_py_any(py),
            Next::End => "end".into_py_any(py),
        }
    }
}

fn object(py: Python, value: &Value) -> PyResult<Py<PyAny>> {
    match value {
        Value::Absent => Ok(py.None()),
        Value::Unsigned(number) => number.into_py_any(py),
        Value::Signed(number) => number.into_py_any(py),
        Value::Wide(number) => Ok(py
            .get_type::<PyInt>()
            .call1((number.to_str_radix(16), 16))?
            .unbind()),
        Value::Float(number) => number.into_py_any(py),
        Value::Text(text) => text.into_py_any(py),
        Value::List(values) => (values
            .iter()
            .map(|it| object(py, it))
            .collect::<PyResult<Vec<_>>>()?)
        .into_py_any(py),
    }
}

pub fn raise(error: ListenError) -> PyErr {
    match error {
        ListenError::Query(error) => UsageError::new_err(error.to_string()),
        ListenError::FellBehind => FellBehind::new_err(format!(
            "{error}\nThey are in the trace. Ask for less, or give a later `since_ns`."
        )),
    }
}
