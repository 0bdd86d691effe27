// Verilator's runtime as one unit, so that its headers are parsed once.
#include "verilated.cpp"
#include "verilated_threads.cpp"
