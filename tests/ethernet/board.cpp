// Joins the GMII of board.v to a TAP device named `board`. It says when that is there, and writes each event's run,
// cycle and value to truth.txt. It ends with its standard input, where any byte resets the emitter.

#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <zlib.h>

#include <cstdio>
#include <deque>
#include <string>

#include "Vboard.h"

constexpr int TURN_CYCLES = 1024, GAP_BYTES = 12, LEAST_BYTES = 60, IDLE = -1;
const std::string PREAMBLE = "\x55\x55\x55\x55\x55\x55\x55\xD5";

std::string on_wire(std::string frame) {
    if (frame.size() < LEAST_BYTES) frame.resize(LEAST_BYTES);
    uint32_t crc = crc32(0, (const Bytef *)frame.data(), frame.size());
    return PREAMBLE + frame + std::string((const char *)&crc, sizeof crc);
}

int main() {
    ifreq request = {"board"};
    request.ifr_flags = IFF_TAP | IFF_NO_PI;
    int tap = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
    if (ioctl(tap, TUNSETIFF, &request)) return perror("/dev/net/tun"), 2;
    fcntl(0, F_SETFL, O_NONBLOCK);
    puts("ready");
    fflush(stdout);

    Vboard pins;
    FILE *truth = fopen("truth.txt", "w");
    std::deque<int> to_device(100, IDLE);
    std::string sent;
    pins.rst = 1;
    for (long run = -1, cycle = 0;;) {
        char bytes[1 << 16];
        if (ssize_t count = read(tap, bytes, sizeof bytes); count > 0) {
            for (unsigned char byte : on_wire({bytes, size_t(count)})) to_device.push_back(byte);
            to_device.insert(to_device.end(), GAP_BYTES, IDLE);
        }
        for (int i = 0; i < TURN_CYCLES; i++, cycle++) {
            pins.rx_dv = !to_device.empty() && to_device.front() != IDLE;
            if (!to_device.empty()) pins.rxd = to_device.front(), to_device.pop_front();
            for (int level : {0, 1}) {
                if (level && pins.valid) fprintf(truth, "%ld %ld %u\n", run, cycle, pins.value);
                pins.clk = pins.phy_clk = pins.rx_clk = level;
                pins.eval();
            }
            if (pins.rst) pins.rst = 0, cycle = -1, run++;
            if (pins.tx_en) sent += pins.txd;
            if (pins.tx_en || sent.empty()) continue;
            std::string frame = sent.substr(PREAMBLE.size(), sent.size() - PREAMBLE.size() - 4);
            if (on_wire(frame) != sent) return 1;
            // It fails while the interface is down, as if the cable were out.
            write(tap, frame.data(), frame.size());
            sent.clear();
        }
        fflush(truth);
        ssize_t count = read(0, bytes, 1);
        if (count == 0) return 0;
        pins.rst = count > 0;
    }
}
