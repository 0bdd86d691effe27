//! Systems that tell little about a device until it is opened.

use std::net::UdpSocket;

use super::NativePort;
use crate::obstacle::Obstacle;

pub fn has_usb() -> bool {
    true
}

pub fn can_list_ports() -> bool {
    true
}

pub fn usb_string(_port: &str, _name: &str) -> Option<String> {
    None
}

pub fn usb_obstacle(_address: (u8, u8), _port: &str, _interface: u8) -> Option<Obstacle> {
    None
}

pub fn port_obstacle(_port: &str) -> Option<Obstacle> {
    None
}

pub fn overruns(_port: &NativePort) -> Option<u32> {
    None
}

pub fn datagrams_dropped(_socket: &UdpSocket) -> Option<u32> {
    None
}
