//! What the firmware traces.

use hwtrace_firmware::{Bits, Hex, labels, trace};

labels! {
    pub enum DriveState {
        Idle => "idle",
        Accelerating => "accelerating",
        Cruising => "cruising",
        Braking => "braking",
        Tripped => "tripped",
    }

    pub enum Level { Info => "info", Error => "error" }
}

type CanId = Hex<Bits<u16, 11>>;

trace! {
    clock cpu = super::CLOCK_HZ;

    pub stream motor {
        event current_loop_begin() as span(nested);
        event current_loop_end();
        event commutation(sector: Bits<u8, 3>, rpm: Bits<i32, 14>);
        event phase_current_ma(min: Bits<i32, 16>, max: Bits<i32, 16>, last: Bits<i32, 16>) as gauge;
        event drive_state(value: DriveState) as state;
        event overcurrent(current_ma: Bits<i32, 16>, limit_ma: Bits<i32, 16>, loop_late_us: u64);
        event hall_glitch(pins: Hex<Bits<u8, 3>>);
    }

    pub stream can {
        event can_rx(id: CanId, target_rpm: Bits<i32, 14>);
        event can_tx(id: CanId, data: [Hex<u8>; 4]);
        event can_frames(total: u64) as counter;
    }

    pub stream system {
        event flash_write_begin(address: Hex<u32>) as span(nested);
        event flash_write_end(address: Hex<u32>);
        event flash_erase_begin(address: Hex<u32>) as span(nested);
        event flash_erase_end(address: Hex<u32>);
        event logged_bytes(total: u64) as counter;
        event temperature(celsius: f32);
        event log(level: Level, message: str);
    }
}
