//! A running instance of a design, and its pins.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};
use std::{ptr, slice};

/// A compiled design. Only the generated shim defines one, as `shim::Design` of `cpp/shim.h`.
#[repr(C)]
pub struct Design {
    ports: *const Port,
    port_count: usize,
    create: unsafe extern "C" fn(seed: c_int, values: *mut *mut c_void) -> *mut c_void,
    eval: unsafe extern "C" fn(instance: *mut c_void),
    destroy: unsafe extern "C" fn(instance: *mut c_void),
}

// SAFETY: a design is constant, and points only at constants.
unsafe impl Sync for Design {}

#[repr(C)]
struct Port {
    name: *const c_char,
    width_bits: u32,
    writable: bool,
}

impl Design {
    fn ports(&self) -> &[Port] {
        // SAFETY: the shim points at a static array of this length.
        unsafe { slice::from_raw_parts(self.ports, self.port_count) }
    }
}

/// Owns the C++ object, which lives until the model and all its pins are gone.
struct Instance {
    design: &'static Design,
    pointer: *mut c_void,
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the pointer came from this design's `create`, and nothing else refers to it.
        unsafe { (self.design.destroy)(self.pointer) }
    }
}

/// An instance of a design. It has no notion of time: set inputs, call [`eval`](Self::eval), read
/// outputs.
pub struct Model {
    instance: Rc<Instance>,
    pins: Vec<Pin>,
}

impl Model {
    /// Powers up `design` with its inputs low. Each register and memory that has no initial value
    /// gets a random one, chosen by `seed`, so that a missing reset shows.
    pub fn new(design: &'static Design, seed: u64) -> Self {
        // Seeding one instance restarts the random numbers of every thread.
        static SEEDING: Mutex<()> = Mutex::new(());
        let _alone = SEEDING.lock().unwrap_or_else(PoisonError::into_inner);
        // To Verilator, seed 0 asks for an unrepeatable run.
        let seed = (seed % c_int::MAX as u64) as c_int + 1;
        let mut values = vec![ptr::null_mut(); design.port_count];
        // SAFETY: `values` has room for the one address per port that `create` writes.
        let pointer = unsafe { (design.create)(seed, values.as_mut_ptr()) };
        let instance = Rc::new(Instance { design, pointer });
        let pins = design.ports().iter().zip(values).map(|(port, value)| Pin {
            port,
            value,
            _instance: Rc::clone(&instance),
        });
        let model = Self {
            pins: pins.collect(),
            instance,
        };
        for input in model.pins.iter().filter(|pin| pin.is_writable()) {
            input.set_words(&[]);
        }
        model.eval();
        model
    }

    /// Propagates the inputs, acting on every clock edge among their changes.
    #[inline]
    pub fn eval(&self) {
        // SAFETY: the instance is alive, `Rc` keeps it on one thread, and pins hold no references
        // into it.
        unsafe { (self.instance.design.eval)(self.instance.pointer) }
    }

    /// Every port of the top module.
    pub fn pins(&self) -> &[Pin] {
        &self.pins
    }

    /// The port that has this name in the Verilog.
    ///
    /// # Panics
    /// If there is none.
    #[track_caller]
    pub fn pin(&self, name: &str) -> Pin {
        match self.pins.iter().find(|pin| pin.name() == name) {
            Some(pin) => pin.clone(),
            None => {
                let names: Vec<&str> = self.pins.iter().map(Pin::name).collect();
                panic!("no port is named {name}; there are {}", names.join(", "))
            }
        }
    }
}

/// A handle on one port of a [`Model`]. Like a `Cell`, it is read and written by value.
///
/// Verilator keeps a port in the smallest of `u8`, `u16`, `u32` and `u64` that holds it, or else in
/// an array of `u32`, and relies on the spare bits being zero.
#[derive(Clone)]
pub struct Pin {
    port: &'static Port,
    value: *mut c_void,
    _instance: Rc<Instance>,
}

impl Pin {
    /// The port's name in the Verilog.
    pub fn name(&self) -> &'static str {
        // SAFETY: the shim points at a string literal.
        let name = unsafe { CStr::from_ptr(self.port.name) };
        name.to_str().expect("Verilog names are ASCII")
    }

    /// How wide the port is.
    pub fn width_bits(&self) -> u32 {
        self.port.width_bits
    }

    /// Whether the port is an `input` or an `inout`.
    pub fn is_writable(&self) -> bool {
        self.port.writable
    }

    /// Whether any bit is set.
    #[inline]
    pub fn is_high(&self) -> bool {
        self.get() != 0
    }

    /// The port's value.
    ///
    /// # Panics
    /// If it is wider than 64 bits: use [`words`](Self::words).
    #[inline]
    pub fn get(&self) -> u64 {
        // SAFETY: the instance is alive, and each arm reads the type that holds such a width.
        unsafe {
            match self.port.width_bits {
                ..=8 => self.value.cast::<u8>().read().into(),
                9..=16 => self.value.cast::<u16>().read().into(),
                17..=32 => self.value.cast::<u32>().read().into(),
                33..=64 => self.value.cast::<u64>().read(),
                _ => self.misuse("is wider than 64 bits"),
            }
        }
    }

    /// Drives the port with as many of the low bits of `value` as it has.
    ///
    /// # Panics
    /// If it is an output, or wider than 64 bits: use [`set_words`](Self::set_words).
    #[inline]
    pub fn set(&self, value: impl Into<u64>) {
        self.assert_writable();
        let width = self.port.width_bits;
        let value = value.into() & (u64::MAX >> 64u32.saturating_sub(width));
        // SAFETY: the instance is alive, and each arm writes the type that holds such a width.
        unsafe {
            match width {
                ..=8 => self.value.cast::<u8>().write(value as u8),
                9..=16 => self.value.cast::<u16>().write(value as u16),
                17..=32 => self.value.cast::<u32>().write(value as u32),
                33..=64 => self.value.cast::<u64>().write(value),
                _ => self.misuse("is wider than 64 bits"),
            }
        }
    }

    /// The value of a port of any width, least significant word first.
    pub fn words(&self) -> Vec<u32> {
        let count = self.port.width_bits.div_ceil(32) as usize;
        if count <= 2 {
            let value = self.get();
            return [value as u32, (value >> 32) as u32][..count].to_vec();
        }
        // SAFETY: the instance is alive, and holds a wide port as this many words.
        unsafe { slice::from_raw_parts(self.value.cast::<u32>(), count) }.to_vec()
    }

    /// Drives a port of any width, least significant word first. Missing words are zero, and bits
    /// past the port's width are ignored.
    ///
    /// # Panics
    /// If it is an output.
    pub fn set_words(&self, words: &[u32]) {
        let word = |index: u32| words.get(index as usize).copied().unwrap_or(0);
        let width = self.port.width_bits;
        if width <= 64 {
            return self.set(u64::from(word(1)) << 32 | u64::from(word(0)));
        }
        self.assert_writable();
        for index in 0..width.div_ceil(32) {
            let value = word(index) & (u32::MAX >> (32 * (index + 1)).saturating_sub(width));
            // SAFETY: the instance is alive, and holds a wide port as this many words.
            unsafe { self.value.cast::<u32>().add(index as usize).write(value) }
        }
    }

    #[inline]
    fn assert_writable(&self) {
        if !self.port.writable {
            self.misuse("is an output");
        }
    }

    #[cold]
    fn misuse(&self, why: &str) -> ! {
        panic!("port {} {why}", self.name())
    }
}
