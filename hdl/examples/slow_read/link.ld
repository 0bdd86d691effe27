ENTRY(start)

SECTIONS {
    .text 0 : { code_begin = .; *(.text.start) *(.text*) code_end = .; }
    .rodata : { *(.rodata* .srodata*) }

    /* This stays in the ELF file, and takes no memory. */
    .hwtrace_build 0 (INFO) : { KEEP(*(.hwtrace_build)) }
}
