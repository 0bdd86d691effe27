//! Stream events and counters out of running FPGAs and firmware.
