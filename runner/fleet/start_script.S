/* start.sh as a C string. */
    .section .rodata
    .globl fleet_start_script
fleet_start_script:
    .incbin "runner/fleet/start.sh"
    .byte 0

    .section .note.GNU-stack, "", @progbits
