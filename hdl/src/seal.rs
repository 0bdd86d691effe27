//! Each generated file ends with a seal: a comment that holds the checksum of the text before it.

const SEAL: &str = "Written by hwtrace gen: ";
/// What opens a comment and what closes it.
type Comment = [&'static str; 2];
const VERILOG: Comment = ["/* ", " */"];
const TCL: Comment = ["# ", ""];

/// One generated file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Its name, without a folder.
    pub name: String,
    /// Its content.
    pub text: String,
}

impl File {
    pub(crate) fn sealed(name: impl Into<String>, body: &str) -> Self {
        Self {
            name: name.into(),
            text: with_seal(body, VERILOG),
        }
    }

    pub(crate) fn sealed_tcl(name: String, body: &str) -> Self {
        let text = with_seal(body, TCL);
        Self { name, text }
    }
}

/// Version control on Windows changes line ends, in our sources and in our output alike.
fn with_seal(body: &str, comment: Comment) -> String {
    let body = body.replace("\r\n", "\n");
    let seal = seal_of(&body, comment);
    body + &seal
}

fn seal_of(body: &str, [open, close]: Comment) -> String {
    let checksum = crc32fast::hash(body.replace("\r\n", "\n").as_bytes());
    format!("\n{open}{SEAL}{checksum:08x}{close}\n")
}

/// A user's Verilog keeps its bytes, whatever their encoding.
pub fn sealed_copy(mut bytes: Vec<u8>) -> Vec<u8> {
    // Lest a carriage return at the end join the seal's own line break.
    bytes.extend((bytes.last() == Some(&b'\r')).then_some(b'\n'));
    let seal = seal_of(&String::from_utf8_lossy(&bytes), VERILOG);
    [bytes, seal.into()].concat()
}

pub fn is_sealed(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    [VERILOG, TCL].into_iter().any(|comment| {
        let parts = text.rsplit_once(&format!("\n{}{SEAL}", comment[0]));
        parts.is_some_and(|(body, _)| with_seal(body, comment) == text)
    })
}
