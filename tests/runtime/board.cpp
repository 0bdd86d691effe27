// Runs the module `board`, whose UART's pins it joins to one connection after another on loopback.
// It prints its port, writes `truth` of every cycle to truth.bin, and ends with its standard input.
// Time stands still between connections, once the last one's bytes have gone in.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <deque>
#include <string>

#include "Vboard.h"

constexpr int BIT_CYCLES = 8, TURN_CYCLES = 1024;

struct Board {
    Vboard pins;
    FILE *truth = fopen("truth.bin", "wb");
    std::deque<bool> to_device;
    std::string to_host;
    long cycle = 0;
    int received_cycles = -1, received = 0;

    void tick() {
        pins.clk = 0;
        pins.eval();
        if (!pins.rst) fwrite(&pins.truth, sizeof pins.truth, 1, truth);
        pins.clk = 1;
        pins.eval();
    }

    void step() {
        if (cycle++ % BIT_CYCLES == 0) {
            pins.uart_rx = to_device.empty() || to_device.front();
            if (!to_device.empty()) to_device.pop_front();
        }
        tick();
        if (received_cycles >= 0 || !pins.uart_tx) received_cycles++;
        if (received_cycles % BIT_CYCLES == BIT_CYCLES / 2) received = received >> 1 | pins.uart_tx << 9;
        if (received_cycles == 9 * BIT_CYCLES + BIT_CYCLES / 2) {
            to_host += char(received >> 1);
            received_cycles = -1;
        }
    }

    void serve(int host) {
        for (bool is_open = true; is_open || !to_device.empty();) {
            unsigned char bytes[256];
            ssize_t count = is_open ? recv(host, bytes, sizeof bytes, MSG_DONTWAIT) : 0;
            is_open = count > 0 || (count < 0 && errno == EAGAIN);
            for (ssize_t i = 0; i < count; i++)
                for (int bit = 0; bit < 10; bit++) to_device.push_back((0x200 | bytes[i] << 1) >> bit & 1);
            for (int i = 0; i < TURN_CYCLES; i++) step();
            fflush(truth);
            if (!to_host.empty()) send(host, to_host.data(), to_host.size(), MSG_NOSIGNAL);
            to_host.clear();
        }
    }
};

int main() {
    sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), yes = 1;
    if (bind(listener, (sockaddr *)&address, size) || listen(listener, 1)) return 1;
    getsockname(listener, (sockaddr *)&address, &size);
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);

    Board board;
    board.pins.uart_rx = board.pins.rst = 1;
    board.tick();
    board.pins.rst = 0;
    for (pollfd waits[] = {{0, POLLIN}, {listener, POLLIN}}; poll(waits, 2, -1) > 0 && !waits[0].revents;) {
        int host = accept(listener, nullptr, nullptr);
        setsockopt(host, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
        board.serve(host);
        close(host);
    }
}
