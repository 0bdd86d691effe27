//! Stages that hand packets on by `valid` and `ready`.

use super::module::{Body, Instance, concatenation, range};

/// The nets by which one stage hands packets to the next.
pub struct Pipe {
    /// One for each of [`Pipe::SIGNALS`].
    pub nets: [String; 4],
    pub bits: u32,
}

impl Pipe {
    const SIGNALS: [&str; 4] = ["valid", "ready", "data", "last"];

    pub fn declare(body: &mut Body, name: &str, bits: u32) -> Self {
        let nets = Self::SIGNALS.map(|signal| body.name(format!("{name}_{signal}")));
        let [valid, ready, data, last] = &nets;
        body.line(format_args!("wire {valid}, {ready}, {last};"));
        body.line(format_args!("wire {}{data};", range(bits)));
        Self { nets, bits }
    }

    /// Connections to the ports whose names begin with `side`.
    pub fn as_ports(&self, side: &str) -> [(String, String); 4] {
        std::array::from_fn(|i| (format!("{side}_{}", Self::SIGNALS[i]), self.nets[i].clone()))
    }
}

/// Puts `instance` after `input`, and returns its output.
pub fn stage(body: &mut Body, instance: Instance, input: &Pipe, output: &str, bits: u32) -> Pipe {
    let output = Pipe::declare(body, output, bits);
    let instance = instance.ports(&input.as_ports("in"));
    body.add(instance.ports(&output.as_ports("out")));
    output
}

/// Joins pipes of one width. The first has the first turn after reset.
pub fn merge(body: &mut Body, output: &str, mut inputs: Vec<Pipe>) -> Pipe {
    if inputs.len() == 1 {
        return inputs.remove(0);
    }
    let all = Pipe {
        nets: std::array::from_fn(|i| concatenation(inputs.iter().map(|pipe| &pipe.nets[i]))),
        bits: inputs[0].bits,
    };
    let arbiter = Instance::library("arbiter", format!("{output}_arbiter"))
        .parameter("INPUTS", inputs.len())
        .parameter("WIDTH", all.bits);
    stage(body, arbiter, &all, output, all.bits)
}

/// The nets by which a link hands over the host's bytes.
pub struct Bytes(pub [String; 3]);

impl Bytes {
    const SIGNALS: [(&str, u32); 3] = [("valid", 1), ("ready", 1), ("data", 8)];

    pub fn declare(body: &mut Body, name: &str) -> Self {
        Self(Self::SIGNALS.map(|(signal, bits)| body.wire(format!("{name}_{signal}"), bits)))
    }

    /// Connections to the ports whose names begin with `side`.
    pub fn as_ports(&self, side: &str) -> [(String, String); 3] {
        std::array::from_fn(|i| (format!("{side}_{}", Self::SIGNALS[i].0), self.0[i].clone()))
    }
}
