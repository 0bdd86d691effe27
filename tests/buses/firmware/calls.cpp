// Logs from where C++ makes several copies of a function, and keeps one.

#include <cinttypes>

#include "stores.h"

struct Uart {
    void put(int value) { FW_LOG("inline \"%d\"\n", value); }
};

template <typename Number> void put(Number value)
{
    FW_LOG("template %" PRIu32, value);
}

int main()
{
    CALL(Uart().put(1));
    CALL(put(2));
    CALL(put(3u));
}
