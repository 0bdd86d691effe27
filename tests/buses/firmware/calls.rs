//! The first calls of calls.c, through the generated Rust module.

mod fw;

const WORDS: usize = 64 * 32;
const UNTOUCHED: u32 = 0x5E_A1ED;

#[unsafe(export_name = "hwtrace_fw")]
static mut MAILBOX: [u32; WORDS] = [UNTOUCHED; WORDS];

unsafe extern "C" {
    static _start: u8;
    static etext: u8;
}

fn show_stores((): ()) {
    // SAFETY: there is only one thread.
    let words = unsafe { (&raw mut MAILBOX).replace([UNTOUCHED; WORDS]) };
    for (word, value) in words.into_iter().enumerate() {
        if value != UNTOUCHED {
            println!("{} {value}", 4 * word);
        }
    }
}

fn main() {
    // SAFETY: all between those symbols is code.
    show_stores(unsafe { fw::fw_start!(_start, etext) });
    show_stores(fw::fw_tick());
    show_stores(fw::fw_job(513));
    show_stores(fw::fw_copy_begin(3, -5));
    show_stores(fw::fw_wide(-2, 0xFEDC_BA98_7654_3210, 1));
    show_stores(fw::fw_copy_end(3));
    show_stores(fw::fw_log!("%d is %#x", -1, 255));
}
