//! The part of the bench that drives a design's sources, and prints the events that they should make.

use std::fmt::Write;

use crate::design::{Design, SHORTEST_DESCRIBED_PERIOD, Source};

#[derive(Default)]
pub struct Stimulus {
    /// The emitter's inputs.
    pub ports: Vec<String>,
    declarations: String,
    /// What happens in each cycle.
    task: String,
}

impl Stimulus {
    pub fn of(design: &Design) -> Self {
        let mut stimulus = Self::default();
        let on_clk = |stream: &usize| !design.clocks.contains_key(stream);
        for (&stream, &hz) in &design.clocks {
            stimulus.stream(stream, &design.streams[stream]);
            stimulus.move_to_own_clock(stream, &design.streams[stream], hz);
        }
        for stream in (0..design.streams.len()).filter(on_clk) {
            stimulus.stream(stream, &design.streams[stream]);
        }
        stimulus
    }

    /// Declarations, and the task `offer`, which sets the inputs for one cycle.
    pub fn text(&self) -> String {
        let (declarations, task) = (&self.declarations, &self.task);
        format!("{declarations}task offer(input integer load); begin\n{task}end endtask\n")
    }

    fn stream(&mut self, stream: usize, sources: &[Source]) {
        for (id, source) in sources.iter().enumerate() {
            let name = format!("s{stream}_{id}");
            self.source(&name, source);
            if let Some(period @ ..SHORTEST_DESCRIBED_PERIOD) = source.period() {
                let is_state = matches!(source, Source::State { .. });
                let first = if is_state { 0 } else { period + 1 };
                self.declarations += &format!(
                    "defparam dut.{name}_timer.PERIOD = {period}, dut.{name}_timer.FIRST = {first};\n"
                );
            }
        }
    }

    /// Gives the task so far to a process with its own clock, reset and age. Its offers carry the time
    /// of the clock's edge in place of a cycle, and it prints when each has crossed to `clk`.
    fn move_to_own_clock(&mut self, stream: usize, sources: &[Source], hz: u64) {
        let (s, half) = (format!("s{stream}"), 500_000_000_000 / hz);
        self.input(&format!("{s}_clk"), 1);
        self.input(&format!("{s}_rst"), 1);
        let task = std::mem::take(&mut self.task);
        let restate = |(id, source): (usize, &Source)| match *source {
            Source::State { width, .. } => {
                let n = format!("{s}_{id}");
                format!("if (dut.{s}_restate) {}", offer(&n, &pieces(&n, width)))
            }
            _ => String::new(),
        };
        let restatements: String = sources.iter().enumerate().map(restate).collect();
        self.declarations += &format!(
            "task offer_{s}(input integer load, input rst, input [63:0] age);
                 reg [63:0] cycle;
                 begin
                     cycle = $time + {half};
                     {s}_rst = rst;
                     {task}
                     #{half} {s}_clk = 1;
                     #{half} {s}_clk = 0;
                     {restatements}
                 end
             endtask
             reg [63:0] {s}_age;
             initial begin
                 #(2 * HALF_CYCLE + 7) offer_{s}(1000, 1, 0);
                 for ({s}_age = 0; ~{s}_age; {s}_age = {s}_age + 1) offer_{s}(present_load, 0, {s}_age);
             end
             always @(posedge clk)
                 if (!rst && dut.{s}_row_fired !== 0)
                     $display(\"crossed {stream} %0d %0d %b\",
                              cycle - 1, $time - 2 * HALF_CYCLE, dut.{s}_row_fired);\n"
        );
    }

    /// Declares a register; a negative width is signed.
    fn register(&mut self, name: &str, width: i32) {
        let signed = if width < 0 { "signed" } else { "" };
        writeln!(
            self.declarations,
            "reg {signed} [{}:0] {name} = 0;",
            width.abs() - 1
        )
        .unwrap();
    }

    fn input(&mut self, name: &str, width: i32) {
        self.register(name, width);
        self.ports.push(name.into());
    }

    fn source(&mut self, n: &str, source: &Source) {
        match *source {
            Source::Event(ref widths) => {
                let fields = widths.iter().enumerate();
                let fields: Vec<_> = fields.map(|(i, &w)| (format!("{n}_f{i}"), w)).collect();
                self.event(n, &format!("{n}_valid"), &fields, None);
            }
            Source::Span { tag, full } => self.span(n, tag, full),
            Source::Counter { step, period } => self.counter(n, step, period),
            Source::Gauge { width, period } => self.gauge(n, width, period),
            Source::State { width, period } => self.state(n, width, period),
            Source::Handshake { period, timeout } => self.handshake(n, period, timeout),
        }
    }

    /// `last` is the value of a field that has no port.
    fn event(&mut self, name: &str, valid: &str, fields: &[(String, i32)], last: Option<String>) {
        self.input(valid, 1);
        self.task += &format!("{valid} = chance(load);\n");
        let mut values = Vec::new();
        for (field, width) in fields {
            self.input(field, *width);
            self.task += &format!(
                "if ({valid}) {field} = {}; else {field} = 'bx;\n",
                random(*width)
            );
            values.extend(pieces(field, *width));
        }
        values.extend(last);
        self.task += &format!("if ({valid}) {}", offer(name, &values));
    }

    fn span(&mut self, n: &str, tag: Option<i32>, full: bool) {
        let counted_bits = tag.map(i32::abs).filter(|&bits| bits <= 6);
        let too_many = (1 << counted_bits.map_or(16, |bits| 10 - bits)) - 1;
        self.declarations += &format!("integer {n}_open [0:63], {n}_index;\n");
        let ends = [
            ("begin", Some(("first", 70))),
            ("end", Some(("last", -3))),
            ("cancel", None),
        ];
        let mut settle = String::new();
        for (end, own_field) in ends.into_iter().take(if full { 3 } else { 2 }) {
            let event = format!("{n}_{end}");
            let fields = tag.map(|width| ("tag", width)).into_iter();
            let fields = fields.chain(own_field.filter(|_| full));
            let fields = Vec::from_iter(fields.map(|(f, width)| (format!("{event}_{f}"), width)));
            let open = match counted_bits {
                Some(_) => format!("{n}_open[$unsigned({event}_tag)]"),
                None => format!("{n}_open[0]"),
            };
            let shown = (end == "begin").then(|| format!("{open} & {too_many}"));
            self.event(&event, &event, &fields, shown);
            let step = if end == "begin" { 1 } else { -1 };
            self.task += &format!("if ({event} && {open} < FULL) {open} = {open} + {step};\n");
            settle += &format!(
                "if ({event} && {open} < 0) {open} = 0;
                 if ({event} && {open} >= {too_many}) {open} = FULL;\n"
            );
        }
        self.task += &format!(
            "{settle}
             if (rst) for ({n}_index = 0; {n}_index < 64; {n}_index = {n}_index + 1)
                 {n}_open[{n}_index] = 0;\n"
        );
    }

    fn counter(&mut self, n: &str, step: u32, period: u64) {
        self.input(&format!("{n}_add"), step as i32);
        self.register(n, 64);
        self.task += &format!(
            "if (age != 0 && age % {period} == 0) {}
             {n}_add = {};
             {n} = rst ? TOTAL_AT_RESET : {n} + {n}_add;\n",
            offer(n, &[n.into()]),
            random(64)
        );
    }

    fn gauge(&mut self, n: &str, width: i32, period: u64) {
        let sample = [format!("{n}_min"), format!("{n}_max"), n.into()];
        self.register(&sample[0], width);
        self.register(&sample[1], width);
        self.input(n, width);
        self.task += &format!(
            "if (age != 0 && age % {period} == 0) {}
             {n} = {};
             if (age % {period} == 0 || {n} < {n}_min) {n}_min = {n};
             if (age % {period} == 0 || {n} > {n}_max) {n}_max = {n};\n",
            offer(n, &sample),
            random(width)
        );
    }

    fn state(&mut self, n: &str, width: i32, period: u64) {
        self.register(&format!("{n}_was"), width);
        self.input(n, width);
        self.task += &format!(
            "{n}_was = {n};
             if (chance(load)) {n} = {};
             if ({n} != {n}_was || age % {period} == 0) {}",
            random(width),
            offer(n, &pieces(n, width))
        );
    }

    fn handshake(&mut self, n: &str, period: u64, timeout: u64) {
        let counts = ["beats", "stalls", "longest", "stall"].map(|count| format!("{n}_{count}"));
        counts.iter().for_each(|count| self.register(count, 64));
        self.input(&format!("{n}_valid"), 1);
        self.input(&format!("{n}_ready"), 1);
        self.task += &format!(
            "if (age != 0 && age % {period} == 0) {}
             if (age % {period} == 0) {{{n}_beats, {n}_stalls, {n}_longest}} = 0;
             if (chance(20)) {n}_valid = load != 0 && chance(800);
             if (chance(60)) {n}_ready = !{n}_ready;
             {n}_stall = !rst && {n}_valid && !{n}_ready ? {n}_stall + 1 : 0;
             {n}_beats = {n}_beats + ({n}_valid && {n}_ready);
             {n}_stalls = {n}_stalls + ({n}_stall != 0);
             if ({n}_stall > {n}_longest) {n}_longest = {n}_stall;
             if ({n}_stall == {timeout}) {}",
            offer(n, &counts[..3]),
            offer(&format!("{n}_stuck"), &[])
        );
    }
}

fn random(width: i32) -> String {
    let words = vec!["$random(seed)"; width.unsigned_abs().div_ceil(32) as usize];
    format!("{{{}}}", words.join(", "))
}

/// The integers in which a value appears in the trace.
fn pieces(name: &str, width: i32) -> Vec<String> {
    if width <= 64 {
        return vec![name.into()];
    }
    let word = |low: i32| format!("{name}[{}:{low}]", (low + 31).min(width - 1));
    (0..width).step_by(32).map(word).collect()
}

fn offer(name: &str, values: &[String]) -> String {
    let values: String = values.iter().map(|v| format!(", \" \", {v}")).collect();
    format!("if (!rst) $display(\"offer {name} \", cycle{values});\n")
}
