ENTRY(start)

SECTIONS {
    .text 0 : { code_begin = .; *(.text.start) *(.text*) code_end = .; }
    .rodata : { *(.rodata* .srodata*) }

    /* These stay in the ELF file, and take no memory. */
    .hwtrace_log 0 (INFO) : { KEEP(*(.hwtrace_log)) }
    .hwtrace_build 0 (INFO) : { KEEP(*(.hwtrace_build)) }
}
