//! Version 0.7 of the usbredir protocol, on the side that has the device. Integers are
//! little-endian, and each message starts with its type, its length and an id that the answer repeats.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use super::function::{Function, QueuedRead, Request};
use super::model::Model;

const HELLO: u32 = 0;
const DEVICE_CONNECT: u32 = 1;
const RESET: u32 = 3;
const INTERFACE_INFO: u32 = 4;
const ENDPOINT_INFO: u32 = 5;
const SET_CONFIGURATION: u32 = 6;
const GET_CONFIGURATION: u32 = 7;
const CONFIGURATION_STATUS: u32 = 8;
const SET_ALT_SETTING: u32 = 9;
const GET_ALT_SETTING: u32 = 10;
const ALT_SETTING_STATUS: u32 = 11;
const CANCEL: u32 = 21;
const CONTROL: u32 = 100;
const BULK: u32 = 101;

const SUCCESS: u8 = 0;
const CANCELLED: u8 = 1;
const STALLED: u8 = 4;

/// The device's release, and what xHCI needs: packet sizes, 64-bit ids and 32-bit lengths. Buffered
/// bulk input is left out, since with it QEMU would rewrite an FTDI chip's status bytes.
const CAPABILITIES: u32 = 1 << 1 | 1 << 4 | 1 << 5 | 1 << 6;

/// Control and bulk messages both have this many bytes before their data.
const TRANSFER_HEADER_BYTES: usize = 10;

/// How often a device looks at its latency timer, and for new bytes.
const TICK: Duration = Duration::from_millis(1);

/// Presents `function` to QEMU, until either end closes the socket.
pub fn serve(socket: &UnixStream, function: &Mutex<Function>) -> io::Result<()> {
    greet(socket)?;
    announce(socket, &function.lock().unwrap().model)?;
    thread::scope(|scope| {
        let requests = scope.spawn(|| -> io::Result<()> {
            let mut input = BufReader::new(socket);
            loop {
                let (kind, id, body) = receive::<8>(&mut input)?;
                let mut function = function.lock().unwrap();
                handle(socket, &mut function, kind, u64::from_le_bytes(id), &body)?;
                answer_reads(socket, &mut function)?;
            }
        });
        while !requests.is_finished() {
            answer_reads(socket, &mut function.lock().unwrap())?;
            thread::sleep(TICK);
        }
        requests.join().unwrap()
    })
}

/// A hello has a 32-bit id, as neither side knows yet what the other can do.
fn greet(mut socket: &UnixStream) -> io::Result<()> {
    let version = [0; 64];
    let header = [HELLO, 4 + version.len() as u32, 0].map(u32::to_le_bytes);
    socket.write_all(&[header.as_flattened(), &version, &CAPABILITIES.to_le_bytes()].concat())?;
    receive::<4>(&mut socket).map(drop)
}

fn announce(socket: &UnixStream, model: &Model) -> io::Result<()> {
    const CONTROL_TYPE: u8 = 0;
    const BULK_TYPE: u8 = 2;
    // The tables have the 16 OUT endpoints, then the 16 IN.
    let (mut types, mut owners, mut sizes) = ([0xFF; 32], [0; 32], [64_u16.to_le_bytes(); 32]);
    (types[0], types[16]) = (CONTROL_TYPE, CONTROL_TYPE);
    for (number, endpoints) in (0..).zip(&model.interfaces) {
        for address in endpoints {
            let place = usize::from(address >> 7 << 4 | address & 0x0F);
            (types[place], owners[place]) = (BULK_TYPE, number);
            sizes[place] = model.packet_bytes().to_le_bytes();
        }
    }
    let endpoints = [&types, &[0; 32], &owners, sizes.as_flattened()];
    send(socket, ENDPOINT_INFO, 0, &endpoints)?;

    let count = (model.interfaces.len() as u32).to_le_bytes();
    let (numbers, classes) = (Vec::from_iter(0..32), [0xFF; 3 * 32]);
    send(socket, INTERFACE_INFO, 0, &[&count, &numbers, &classes])?;

    let speed = if model.high_speed { 2 } else { 1 };
    send(
        socket,
        DEVICE_CONNECT,
        0,
        &[&[speed, 0, 0, 0], &model.ids()],
    )
}

fn handle(
    socket: &UnixStream,
    function: &mut Function,
    kind: u32,
    id: u64,
    body: &[u8],
) -> io::Result<()> {
    let word = |place: usize| u16::from_le_bytes([body[place], body[place + 1]]);
    match kind {
        RESET => Ok(()),
        SET_CONFIGURATION => send(socket, CONFIGURATION_STATUS, id, &[&[SUCCESS, body[0]]]),
        GET_CONFIGURATION => send(socket, CONFIGURATION_STATUS, id, &[&[SUCCESS, 1]]),
        SET_ALT_SETTING | GET_ALT_SETTING => {
            send(socket, ALT_SETTING_STATUS, id, &[&[SUCCESS, body[0], 0]])
        }
        CANCEL => match function.cancel(id) {
            Some(read) => answer_read(socket, read, CANCELLED, &[]),
            None => Ok(()),
        },
        CONTROL => {
            let answer = function.control(Request {
                request: body[1],
                request_type: body[2],
                value: word(4),
                index: word(6),
            });
            let status = answer.as_ref().map_or(STALLED, |_| SUCCESS);
            let mut data = answer.unwrap_or_default();
            data.truncate(word(8).into());
            let length = (data.len() as u16).to_le_bytes();
            let parts = [&body[..3], &[status], &body[4..8], &length, &data];
            send(socket, CONTROL, id, &parts)
        }
        BULK if body[0] & 0x80 != 0 => {
            function.queue(QueuedRead {
                id,
                endpoint: body[0],
                bytes: usize::from(word(2)) | usize::from(word(8)) << 16,
            });
            Ok(())
        }
        BULK => {
            let (header, data) = body.split_at(TRANSFER_HEADER_BYTES);
            function.write(data);
            send(socket, BULK, id, &[&[header[0], SUCCESS], &header[2..]])
        }
        _ => panic!("QEMU sent a usbredir message of type {kind}"),
    }
}

fn answer_reads(socket: &UnixStream, function: &mut Function) -> io::Result<()> {
    while let Some((read, data)) = function.next_answer() {
        match data {
            Some(data) => answer_read(socket, read, SUCCESS, &data)?,
            None => answer_read(socket, read, STALLED, &[])?,
        }
    }
    Ok(())
}

fn answer_read(socket: &UnixStream, read: QueuedRead, status: u8, data: &[u8]) -> io::Result<()> {
    let (length, stream) = ((data.len() as u32).to_le_bytes(), [0; 4]);
    let (low, high) = length.split_at(2);
    let parts = [&[read.endpoint, status], low, &stream, high, data];
    send(socket, BULK, read.id, &parts)
}

fn send(mut socket: &UnixStream, kind: u32, id: u64, parts: &[&[u8]]) -> io::Result<()> {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    let (header, id) = (
        [kind, length as u32].map(u32::to_le_bytes),
        id.to_le_bytes(),
    );
    socket.write_all(&[&[header.as_flattened(), &id], parts].concat().concat())
}

/// A message's type, id and body.
fn receive<const ID_BYTES: usize>(
    input: &mut impl Read,
) -> io::Result<(u32, [u8; ID_BYTES], Vec<u8>)> {
    let (mut kind, mut length, mut id) = ([0; 4], [0; 4], [0; ID_BYTES]);
    for field in [&mut kind[..], &mut length, &mut id] {
        input.read_exact(field)?;
    }
    let mut body = vec![0; u32::from_le_bytes(length) as usize];
    input.read_exact(&mut body)?;
    Ok((u32::from_le_bytes(kind), id, body))
}
