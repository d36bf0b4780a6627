/* flamegraph.js as a C string. */
    .section .rodata
    .globl flamegraph_script
flamegraph_script:
    .incbin "runner/front/views/flamegraph.js"
    .byte 0

    .section .note.GNU-stack, "", @progbits
