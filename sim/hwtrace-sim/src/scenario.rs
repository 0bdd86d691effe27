//! A session with the reference design, from power-up to the last byte.

use std::io::Write;

use anyhow::{Context, Result};

use crate::{Bench, Stalls, designs};

/// Output is passed on this often: every 2 ms or so of the host's time.
const BATCH_CYCLES: u64 = 1 << 14;

/// What happens to the reference design. Cycles here count from power-up, across resets.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Scenario {
    /// Stop the workload after N cycles, drain the emitter, and exit [default: run until stopped]
    #[arg(long, value_name = "N")]
    pub cycles: Option<u64>,
    /// Choose the workload, and the registers' values at power-up
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
    /// Make more events than the UART can carry
    #[arg(long)]
    pub overload: bool,
    /// Reset the design and its emitter after N cycles; may be repeated
    #[arg(long, value_name = "N")]
    pub reset_at: Vec<u64>,
    /// Let the first N cycles' bytes go nowhere, as if the cable were plugged in late
    #[arg(long, value_name = "N", default_value_t)]
    pub connect_at: u64,
}

impl Scenario {
    /// The reference design, just out of reset.
    pub fn start(&self) -> Result<Bench> {
        let mut bench = Bench::new(&designs::REFERENCE, Stalls::NEVER, self.seed)?;
        // Neighbouring seeds would give workloads that begin alike.
        bench
            .model()
            .pin("seed")
            .set(fastrand::Rng::with_seed(self.seed).u32(..));
        bench.model().pin("overload").set(self.overload);
        bench.reset()?;
        Ok(bench)
    }

    /// Plays the scenario, writing the UART's bytes to `link` and the record to `truth` as JSON
    /// lines. Each write to `truth` is whole lines, and comes before the bytes that they explain.
    pub fn play(&self, link: &mut dyn Write, truth: &mut dyn Write) -> Result<()> {
        let mut bench = self.start()?;
        let end = self.cycles.unwrap_or(u64::MAX);
        let mut now = 0;
        while now < end {
            if self.reset_at.contains(&now) {
                bench.reset()?;
            }
            let stops = self.reset_at.iter().chain([&self.connect_at]);
            let next = stops
                .filter(|&&stop| stop > now)
                .fold(end.min(now + BATCH_CYCLES), |a, &b| a.min(b));
            bench.run(next - now)?;
            if now < self.connect_at {
                bench.take_bytes();
            }
            pass_on(&mut bench, link, truth)?;
            now = next;
        }
        // The system's reset takes effect at the end of this cycle.
        bench.model().pin("halt").set(true);
        bench.run(1)?;
        bench.drain()?;
        pass_on(&mut bench, link, truth)
    }
}

fn pass_on(bench: &mut Bench, link: &mut dyn Write, truth: &mut dyn Write) -> Result<()> {
    let mut lines = Vec::new();
    for record in bench.take_truth() {
        serde_json::to_writer(&mut lines, &record)?;
        lines.push(b'\n');
    }
    truth.write_all(&lines).context("cannot write the truth")?;
    link.write_all(&bench.take_bytes())
        .context("cannot write the link's bytes")
}
