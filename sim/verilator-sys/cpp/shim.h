// The C face of a Verilated class. `Port` and `Design` are mirrored in src/model.rs.
#include <cstddef>
#include <cstdint>

#include "verilated.h"

namespace shim {

struct Port {
    const char* name;
    uint32_t width_bits;
    bool writable;
};

struct Design {
    const Port* ports;
    size_t port_count;
    // Makes an instance, and fills `values` with the address of each port's value.
    void* (*create)(int seed, void** values);
    void (*eval)(void* instance);
    void (*destroy)(void* instance);
};

// Random values are drawn as the model is constructed, so the context is set up before that.
struct Context : VerilatedContext {
    explicit Context(int seed) {
        threads(1);
        randReset(2);
        randSeed(seed);
    }
};

template <class Model>
struct Instance {
    Context context;
    Model model;

    explicit Instance(int seed) : context{seed}, model{&context} {}

    // System tasks find their context through the thread, which may hold another instance's.
    static Instance& enter(void* pointer) {
        Instance& instance = *static_cast<Instance*>(pointer);
        if (Verilated::threadContextp() != &instance.context) {
            Verilated::threadContextp(&instance.context);
        }
        return instance;
    }

    static void eval(void* pointer) { enter(pointer).model.eval(); }

    static void destroy(void* pointer) {
        Instance& instance = enter(pointer);
        instance.model.final();
        delete &instance;
    }
};

}  // namespace shim
