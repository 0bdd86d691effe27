// Serves the module `board` of chain.v to one client after another on loopback, in OpenOCD's remote_bitbang.
// `clk` has a cycle for each of TCK, so time stands still between scans.
//
// It prints its port, and writes each event's run, cycle and value to truth.txt. It ends with its standard input,
// or with status 1 if a device is given a strange instruction. There, `r` resets the emitters, `b` makes the
// events come in every cycle, `s` sticks TDO or frees it, and `w` lets four seconds of `clk` pass.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "Vboard.h"

struct Board {
    Vboard pins;
    FILE *truth = fopen("truth.txt", "w");
    long run = -1, cycle = 0;
    bool is_stuck = false;

    void tick() {
        pins.clk = 0;
        pins.eval();
        if (pins.valid && !pins.is_busy) fprintf(truth, "%ld %ld %u\n", run, cycle, pins.value);
        cycle++;
        pins.clk = 1;
        pins.eval();
    }

    void obey(char order) {
        pins.is_busy |= order == 'b';
        is_stuck ^= order == 's';
        for (int left = order == 'w' ? 4000000 : 0; left; left--) tick();
        if (order != 'r') return;
        pins.rst = 1;
        tick();
        pins.rst = cycle = 0;
        run++;
    }

    bool serve(int client) {
        char actions[1 << 16];
        std::string answer;
        ssize_t count = recv(client, actions, sizeof actions, 0);
        for (ssize_t i = 0; i < count; i++) {
            char action = actions[i];
            if (action == 'R') answer += pins.tdo || is_stuck ? '1' : '0';
            if (action < '0' || action > '7') continue;
            bool rises = action & 4 && !pins.tck;
            pins.tck = action >> 2 & 1, pins.tms = action >> 1 & 1, pins.tdi = action & 1;
            pins.eval();
            if (rises) tick();
        }
        fflush(truth);
        send(client, answer.data(), answer.size(), MSG_NOSIGNAL);
        return count > 0;
    }
};

int main() {
    sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = -1, yes = 1;
    if (bind(listener, (sockaddr *)&address, size) || listen(listener, 1)) return 2;
    getsockname(listener, (sockaddr *)&address, &size);
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);

    Board board;
    board.obey('r');
    while (!board.pins.strange) {
        pollfd waits[] = {{0, POLLIN}, {client < 0 ? listener : client, POLLIN}};
        poll(waits, 2, -1);
        if (char order; waits[0].revents) {
            if (read(0, &order, 1) < 1) return 0;
            board.obey(order);
        } else if (client < 0) {
            client = accept(listener, nullptr, nullptr);
            setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
        } else if (!board.serve(client)) {
            close(client);
            client = -1;
        }
    }
    return 1;
}
