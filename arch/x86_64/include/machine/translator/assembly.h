/* The inline assembly in emitted C. */
#ifndef PTAP_MACHINE_TRANSLATOR_ASSEMBLY_H
#define PTAP_MACHINE_TRANSLATOR_ASSEMBLY_H

/* A line of C that puts an ELF note with no name and no contents in `section`. */
#define BLANK_NOTE_TEXT(section)                                                                   \
    "__asm__(\".pushsection " section ", \\\"\\\", @note; .balign 4; "                             \
    ".long 0, 0, 0; .popsection\");\n"

#endif
