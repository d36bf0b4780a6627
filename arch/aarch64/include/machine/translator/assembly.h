/* The inline assembly in emitted C. */
#ifndef PTAP_MACHINE_TRANSLATOR_ASSEMBLY_H
#define PTAP_MACHINE_TRANSLATOR_ASSEMBLY_H

/* A line of C that puts an ELF note with no name and no contents in `section`. */
#define BLANK_NOTE_TEXT(section)                                                                   \
    "__asm__(\".pushsection " section ", \\\"\\\", @note; .balign 4; "                             \
    ".long 0, 0, 0; .popsection\");\n"

/* A line of C that defines a symbol for the bytes of a file. */
#define INCLUDED_FILE_TEXT(symbol, file)                                                           \
    "__asm__(\".pushsection .rodata; .balign 8; " symbol ": .incbin \\\"" file                     \
    "\\\"; .popsection\");\n"

#endif
