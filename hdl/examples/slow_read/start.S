/* Where the processor begins. */

    .section .text.start
    .global start
    .type start, @function
start:
    li sp, 0x2000
    j main
    .size start, . - start
