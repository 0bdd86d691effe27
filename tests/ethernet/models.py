"""Runs in Icarus: cocotbext-eth is the PHY and judges the frames, and Scapy judges what is in them."""

import json
import logging
import os
import random
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, Timer, with_timeout
from cocotb.utils import get_sim_time
from cocotbext import eth
from scapy.layers.inet import ICMP, IP, UDP
from scapy.layers.l2 import ARP, Ether

PHY = os.environ["PHY"]
DEVICE, DEVICE_MAC, PORT = "192.168.1.50", "02:68:c0:a8:01:32", 27700
HOST, OTHER = ("02:00:00:00:00:01", "192.168.1.1"), ("02:00:00:00:00:02", "250.255.254.253")
CHALLENGE, ACCEPTED, REFUSED = range(3)
CYCLE_PS = {"mii": 40_000, "rmii": 20_000}.get(PHY, 8_000)
BYTE_NS = 8 if "g" in PHY else 80


def to_device(host=HOST, **fields):
    return Ether(src=host[0], dst=DEVICE_MAC) / IP(**{"src": host[1], "dst": DEVICE} | fields)


def message(cookie=bytes(4), wish=0, host=HOST, port=4000):
    return to_device(host) / UDP(sport=port, dport=PORT) / (b"hwt1" + cookie + bytes([wish]))


class Network:
    def __init__(self, dut):
        self.dut, self.packets, self.truth = dut, [], []
        dut.rst.value, dut.is_busy.value = 1, 0
        Clock(dut.clk, 8 * BYTE_NS // 8, "ns").start()
        Clock(dut.phy_clk, CYCLE_PS, "ps").start()
        # The far end's oscillator is a little faster.
        Clock(dut.rx_clk, CYCLE_PS - 2, "ps").start()
        if PHY == "rgmii":
            self.source = eth.RgmiiSource(dut.rxd, dut.rx_dv, dut.rx_clk)
            self.sink = eth.RgmiiSink(dut.txd, dut.tx_en, dut.tx_clk)
        else:
            source, sink = (
                (eth.GmiiSource, eth.GmiiSink) if PHY == "gmii" else (eth.MiiSource, eth.MiiSink)
            )
            self.source = source(
                dut.rxd, None, dut.rx_dv, dut.tx_clk if PHY == "rmii" else dut.rx_clk
            )
            self.sink = sink(dut.txd, None, dut.tx_en, dut.tx_clk)
        for end in [self.source, self.sink]:
            end.log.setLevel(logging.WARNING)
        self.source.ifg = 12 if "g" in PHY else 24
        self.last_end = 0

    async def reset(self):
        self.dut.rst.value = 1
        await ClockCycles(self.dut.clk, 4)
        self.dut.rst.value = 0
        self.truth.append([])

    async def record(self):
        while True:
            await RisingEdge(self.dut.clk)
            if self.dut.valid.value:
                self.truth[-1].append(int(self.dut.value.value))

    async def receive(self):
        frame = await with_timeout(self.sink.recv(), 8000 * BYTE_NS, "ns")
        payload = bytes(frame.get_payload())
        assert frame.check_fcs() and 60 <= len(payload) <= 1514
        assert frame.get_preamble().endswith(b"\x55" * 6 + b"\xd5")
        assert frame.sim_time_start - self.last_end >= 12_000 * BYTE_NS
        self.last_end, packet = frame.sim_time_end, Ether(payload)
        assert packet.src == DEVICE_MAC and packet.dst in (HOST[0], OTHER[0])
        if IP in packet:
            again = packet[IP].copy()
            del again.chksum
            assert IP(bytes(again)).chksum == packet[IP].chksum
            assert max(14 + packet[IP].len, 60) == len(payload) and packet[IP].src == DEVICE
        if UDP in packet:
            assert (packet[UDP].len, packet[UDP].sport) == (packet[IP].len - 20, PORT)
            data = payload[42 : 14 + packet[IP].len]
            if not data.startswith(b"hwt1"):
                assert (packet.dst, packet[IP].dst, packet[UDP].dport) == (*HOST, 4000)
                self.packets.append(data)
                return None
        return packet

    async def ask(self, *frames):
        """Gives the answer to the last. If another had one, that comes in its place."""
        for frame in frames:
            await self.source.send(
                frame
                if isinstance(frame, eth.GmiiFrame)
                else eth.GmiiFrame.from_payload(bytes(frame))
            )
        await self.source.wait()
        while (answer := await self.receive()) is None:
            pass
        return answer

    async def tell(self, *fields, **named):
        """Gives the cookie and the answer."""
        sent = message(*fields, **named)
        answer = await self.ask(sent)
        assert (answer[IP].dst, answer[UDP].dport) == (sent[IP].src, sent[UDP].sport)
        data = bytes(answer[UDP].payload)
        return data[4:8], data[8]

    async def assert_silence(self):
        await Timer(2500 * BYTE_NS, "ns")
        while not self.sink.empty():
            await self.receive()
        await Timer(2500 * BYTE_NS, "ns")
        assert self.sink.empty()

    async def subscribe(self):
        cookie, answer = await self.tell()
        assert answer == CHALLENGE and await self.tell(cookie) == (cookie, ACCEPTED)
        return cookie


async def started(dut):
    network = Network(dut)
    await network.reset()
    await ClockCycles(dut.phy_clk, 50)
    return network


def foreign_frames(dice):
    ping = to_device() / ICMP()
    good = eth.GmiiFrame.from_payload(bytes(ping))
    damaged = eth.GmiiFrame(good)
    damaged.data[dice.randrange(8, 72)] ^= 1 << dice.randrange(8)
    everyone = Ether(src=HOST[0], dst="ff:ff:ff:ff:ff:ff")
    return [
        damaged,
        eth.GmiiFrame(good.data[:40]),
        eth.GmiiFrame(good.data[:5]),
        eth.GmiiFrame.from_payload(bytes(ping), min_len=0),
        eth.GmiiFrame.from_payload(dice.randbytes(100)),
        ping / bytes(600),
        to_device(len=28) / ICMP() / bytes(1600),
        to_device(len=47) / ICMP(),
        to_device(len=27) / ICMP(),
        to_device(dst="192.168.1.51") / ICMP(),
        to_device(flags="MF") / ICMP(),
        to_device(frag=1, proto=1) / bytes(ICMP()),
        to_device() / ICMP(type=0),
        to_device(("03:00:00:00:00:01", HOST[1])) / ICMP(),
        to_device() / UDP(dport=PORT + 1) / (b"hwt1" + bytes(5)),
        to_device() / UDP(dport=PORT) / (b"hwt2" + bytes(5)),
        to_device() / UDP(dport=PORT) / (b"hwt1" + bytes(4)),
        everyone / message()[IP],
        everyone / ARP(hwsrc=HOST[0], psrc=HOST[1], pdst="192.168.1.51"),
        everyone / ARP(op=2, hwsrc=HOST[0], psrc=HOST[1], pdst=DEVICE),
    ]


@cocotb.test()
async def answers_what_is_for_it_and_nothing_else(dut):
    network, dice = await started(dut), random.Random(1)
    request = Ether(src=HOST[0], dst="ff:ff:ff:ff:ff:ff") / ARP(
        hwsrc=HOST[0], psrc=HOST[1], pdst=DEVICE
    )
    arp = (await network.ask(*foreign_frames(dice), request))[ARP]
    assert (arp.op, arp.hwsrc, arp.psrc, arp.hwdst, arp.pdst) == (2, DEVICE_MAC, DEVICE, *HOST)
    # The second's checksum carries round.
    for size, number in [(0, 1), (0, 0xFF00), (18, 2), (19, 3), (56, 4), (461, 5)]:
        data = dice.randbytes(size)
        reply = await network.ask(to_device(OTHER) / ICMP(id=7, seq=number) / data)
        expected = bytes(ICMP(type=0, id=7, seq=number) / data)
        assert bytes(reply[ICMP])[: len(expected)] == expected and reply[IP].dst == OTHER[1]
    await network.assert_silence()
    assert network.packets == []


@cocotb.test()
async def streams_only_to_a_host_that_has_shown_its_cookie(dut):
    network = await started(dut)
    assert (await network.tell(host=(HOST[0], "0.0.0.0"), port=0))[1] == CHALLENGE
    cookie, _ = await network.tell()
    assert await network.tell() == (cookie, CHALLENGE)
    for impostor in [{"host": OTHER}, {"port": 4001}]:
        cookie, answer = await network.tell(cookie, **impostor)
        assert answer == CHALLENGE
    await network.assert_silence()
    assert network.packets == []
    cookie = await network.subscribe()
    assert await network.tell(cookie, host=OTHER) == (bytes(4), REFUSED)
    assert await network.tell(cookie, wish=1) == (cookie, ACCEPTED)
    dut.is_busy.value = 1
    await network.assert_silence()
    await network.subscribe()
    await network.receive()
    age = dut.u.ethernet.subscription.age
    assert 2 <= (1 << len(age) - 1) * CYCLE_PS / 1e12 < 3
    age.value = (1 << len(age) - 1) - 100
    await ClockCycles(dut.phy_clk, 100)
    await network.assert_silence()


@cocotb.test()
async def streams_through_pings_and_a_reset(dut):
    network = await started(dut)
    # As after a glitch of the PHY's clock.
    dut.u.ethernet.packets.read.value = 2047
    await network.subscribe()
    cocotb.start_soon(network.record())
    for is_last in [False, True]:
        count = len(network.packets)
        while len(network.packets) < count + 6:
            await network.ask(to_device(OTHER) / ICMP())
        if not is_last:
            await network.reset()
    dut.is_busy.value = 1
    while len(network.packets[-1]) < 1000:
        await network.receive()
    began, count = get_sim_time("ns"), len(network.packets)
    for _ in range(4):
        await network.receive()
    rate = sum(map(len, network.packets[count:])) / (get_sim_time("ns") - began) * 1000
    record = {"packets": [it.hex() for it in network.packets], "truth": network.truth, "MB/s": rate}
    Path("record.json").write_text(json.dumps(record))
