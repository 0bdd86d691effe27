//! The example's designs, run through the public interface.

use verilator_sys::{Design, Model, build};
use verilator_sys_example::{NARROW, WIDE};

fn tick(model: &Model) {
    for level in [true, false] {
        model.pin("clk").set(level);
        model.eval();
    }
}

fn after_reset(design: &'static Design) -> Model {
    let model = Model::new(design, 1);
    model.pin("rst").set(true);
    tick(&model);
    model.pin("rst").set(false);
    model
}

#[test]
fn ports_keep_their_verilog_names_widths_and_directions() {
    let model = Model::new(&WIDE, 1);
    let mut ports: Vec<_> = model
        .pins()
        .iter()
        .map(|pin| (pin.name(), pin.width_bits(), pin.is_writable()))
        .collect();
    ports.sort();
    let expected = [
        ("add", 100, true),
        ("clk", 1, true),
        ("register", 20, false),
        ("rst", 1, true),
        ("sum", 100, false),
        ("sum__middle", 12, false),
    ];
    assert_eq!(ports, expected);
}

#[test]
fn values_are_cut_to_the_width_of_the_port() {
    let model = after_reset(&NARROW);
    model.pin("add").set(0xFF12_3456_789A_u64);
    assert_eq!(model.pin("add").words(), [0x3456_789A, 0x12]);
    tick(&model);
    let read = ["sum", "register", "sum__middle"].map(|name| model.pin(name).get());
    assert_eq!(read, [0x12_3456_789A, 0x6_789A, 0x678]);
}

#[test]
fn wide_ports_carry_between_words() {
    let model = after_reset(&WIDE);
    model
        .pin("add")
        .set_words(&[u32::MAX, u32::MAX, u32::MAX, 0xF1]);
    assert_eq!(model.pin("add").words()[3], 1);
    tick(&model);
    model.pin("add").set_words(&[1]);
    tick(&model);
    assert_eq!(model.pin("sum").words(), [0, 0, 0, 2]);
}

#[test]
fn registers_power_up_with_values_that_the_seed_chooses() {
    let power_up = |seed| Model::new(&WIDE, seed).pin("sum").words();
    let first: Vec<_> = (0..200).map(power_up).collect();
    assert!(first.windows(2).all(|pair| pair[0] != pair[1]));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!((0..200).map(power_up).collect::<Vec<_>>(), first));
        }
    });
}

#[test]
fn instances_are_independent_and_pins_outlive_their_model() {
    let (first, second) = (after_reset(&NARROW), after_reset(&NARROW));
    let sums = [first.pin("sum"), second.pin("sum")];
    drop(second);
    first.pin("add").set(7u8);
    tick(&first);
    drop(first);
    assert_eq!(sums.map(|sum| sum.get()), [7, 0]);
}

#[test]
#[should_panic(expected = "port sum is an output")]
fn an_output_cannot_be_driven() {
    Model::new(&WIDE, 1).pin("sum").set_words(&[1]);
}

#[test]
fn lint_fails_on_a_warning_and_shows_it() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("idle.v");
    std::fs::write(&file, "module idle (input wire spare);\nendmodule\n").unwrap();
    let error = build::Design::new("idle", "idle")
        .file(file)
        .lint()
        .unwrap_err();
    assert!(
        error.to_string().contains("Signal is not used: 'spare'"),
        "{error}"
    );
}
