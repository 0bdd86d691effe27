//! The C++ that exposes a Verilated class, written from the port list in its header.

const SHIM_HEADER: &str = include_str!("../../cpp/shim.h");

struct Port<'a> {
    /// The member of the Verilated class.
    member: &'a str,
    width_bits: u32,
    writable: bool,
}

/// The source that defines `symbol`, a `shim::Design` for `class`, which `header` declares.
pub fn source(symbol: &str, class: &str, header: &str) -> String {
    let ports: Vec<Port> = header.lines().filter_map(parse_port).collect();
    let count = ports.len();
    let (mut table, mut addresses) = (String::new(), String::new());
    for Port {
        member,
        width_bits,
        writable,
    } in ports
    {
        table += &format!(
            "    {{{:?}, {width_bits}, {writable}}},\n",
            verilog_name(member)
        );
        addresses += &format!("    *values++ = &instance->model.{member};\n");
    }
    format!(
        "{SHIM_HEADER}
using Instance = shim::Instance<{class}>;

static const shim::Port ports[] = {{
{table}}};

static void* create(int seed, void** values) {{
    Instance* instance = new Instance{{seed}};
{addresses}    return instance;
}}

extern \"C\" const shim::Design {symbol} = {{ports, {count}, create, Instance::eval, Instance::destroy}};
"
    )
}

/// Parses `VL_IN8(&name,msb,lsb);` and its kin. An unpacked array, `VL_IN8((&name)[2],7,0);`, is
/// left out.
fn parse_port(line: &str) -> Option<Port<'_>> {
    let (kind, arguments) = line.trim().strip_suffix(");")?.split_once("(&")?;
    let writable = match kind.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'W') {
        "VL_IN" | "VL_INOUT" => true,
        "VL_OUT" => false,
        _ => return None,
    };
    let mut arguments = arguments.split(',');
    let member = arguments.next()?;
    let mut bound = || arguments.next()?.parse::<i32>().ok();
    let width_bits = bound()?.abs_diff(bound()?) + 1;
    Some(Port {
        member,
        width_bits,
        writable,
    })
}

/// Undoes Verilator's escapes: `__SYM__` before a C++ keyword, and `__0` with two hexadecimal digits
/// for a character.
fn verilog_name(member: &str) -> String {
    let mut pieces = member.trim_start_matches("__SYM__").split("__0");
    let mut name = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (digits, rest) = piece.split_at(2);
        name.push(u8::from_str_radix(digits, 16).expect("an escape").into());
        name += rest;
    }
    name
}
