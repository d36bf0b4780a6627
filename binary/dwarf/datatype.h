/* The target's types, as DWARF describes them. */
#ifndef PTAP_BINARY_DWARF_DATATYPE_H
#define PTAP_BINARY_DWARF_DATATYPE_H

#include "binary/dwarf/debuginfo.h"
#include "support/arena.h"

/* The attributes that Go adds. */
enum {
    DW_AT_GO_KIND = 0x2900,
    DW_AT_GO_EMBEDDED_FIELD = 0x2903,
};

/* A zeroed one is void. */
struct datatype {
    Dwarf_Die die;
    unsigned dimension; /* how many of an array's have been indexed already */
};

enum datatype_kind {
    DATATYPE_VOID,
    DATATYPE_INTEGER, /* also characters, truth values and enumerations */
    DATATYPE_FLOAT,
    DATATYPE_COMPLEX,
    DATATYPE_POINTER,
    DATATYPE_REFERENCE,
    DATATYPE_ARRAY,
    DATATYPE_RECORD, /* a struct, class or union */
    DATATYPE_FUNCTION,
    DATATYPE_OTHER,
};

/* Attributes, also those inherited from a declaration or an abstract origin. */
bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *target);
bool die_constant(Dwarf_Die *die, unsigned name, uint64_t *number);
bool die_flag(Dwarf_Die *die, unsigned name);
/* As dwarf_getlocation() or the attribute's form has it: negative only if the form is signed. */
bool attribute_number(Dwarf_Attribute *attribute, uint64_t *number);

/* The compiler and its options, or "". */
const char *unit_producer(Dwarf_Die *unit);

/* Declares `child`, a DIE. */
#define DIE_EACH_CHILD(child, parent)                                                              \
    for (Dwarf_Die child, *more_ = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL; more_;    \
         more_ = dwarf_siblingof(more_, more_) == 0 ? more_ : NULL)

/* The type of a variable or member, or what a function returns. */
struct datatype datatype_of(Dwarf_Die *die);
/* Without typedefs and qualifiers. All of the functions below see through them too. */
struct datatype datatype_strip(struct datatype type);
enum datatype_kind datatype_kind(struct datatype type);
/* False if the type is incomplete, or its size is known only at run time. */
bool datatype_size(struct datatype type, uint64_t *size);
uint64_t datatype_alignment(struct datatype type);
/* DW_ATE_*; that of an enumeration's underlying type; or 0. */
unsigned datatype_encoding(struct datatype type);
bool datatype_is_signed(struct datatype type);
bool datatype_is_character(struct datatype type);
/* C's long double, or its complex, as against a _Float128 of the same size. */
bool datatype_is_long_double(struct datatype type);
/* Whether it is declared and not defined. */
bool datatype_is_incomplete(struct datatype type);
/* What a pointer or reference points to, or an array's element. */
struct datatype datatype_target(struct datatype type);
/* The DW_TAG_subrange_type of an array's first dimension. */
bool datatype_range(struct datatype type, Dwarf_Die *range);
/* The number of an array's elements, if that is a constant. */
bool datatype_length(struct datatype type, uint64_t *length);

/* The name as SystemTap spells it: "char const*", "struct point", "int[]". */
const char *datatype_name(struct arena *arena, struct datatype type);

/* A part of a record. */
struct member {
    Dwarf_Die die;
    const char *name; /* NULL for a base class, or an anonymous struct or union */
    struct datatype type;
    uint64_t bit_offset;
    unsigned bit_size; /* 0 unless it is a bit field */
    bool is_base;
    bool is_static;
    bool is_computed; /* its DW_AT_data_member_location must be evaluated: a virtual base */
};

/* False if the DIE, a child of a record, is not a member: a method or a nested type, say. */
bool member_describe(Dwarf_Die *die, struct member *member);

#endif
