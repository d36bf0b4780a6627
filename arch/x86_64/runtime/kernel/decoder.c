/* The length and kind of an x86-64 instruction, from the shape of its opcode alone. It uses nothing
   of the kernel's, so that a test can run it over whole libraries. */
#include "runtime/kernel/stepping/decoder.h"

/* What follows each opcode, sixteen to a row:
     .  nothing          m  a ModRM byte        p  it is a prefix
     b  1 byte           B  ModRM and 1 byte    r  it is a REX prefix
     z  2 or 4 bytes     Z  ModRM and 2 or 4    v  2, 4 or 8 bytes
     w  2 bytes          e  3 bytes             d  4 bytes
     a  an address       t  as m, but as B or Z for `test`
     c  a ModRM byte that always names registers */
static const char first_shapes[] = "mmmmbz..mmmmbz.."
                                   "mmmmbz..mmmmbz.."
                                   "mmmmbzp.mmmmbzp."
                                   "mmmmbzp.mmmmbzp."
                                   "rrrrrrrrrrrrrrrr"
                                   "................"
                                   "...mppppzZbB...."
                                   "bbbbbbbbbbbbbbbb"
                                   "BZBBmmmmmmmmmmmm"
                                   "................"
                                   "aaaa....bz......"
                                   "bbbbbbbbvvvvvvvv"
                                   "BBw...BZe.w..b.."
                                   "mmmm....mmmmmmmm"
                                   "bbbbbbbbdd.b...."
                                   "p.pp..tt......mm";

static const char second_shapes[] = "mmmm.........m.B"
                                    "mmmmmmmmmmmmmmmm"
                                    "cccc....mmmmmmmm"
                                    "................"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "BBBBmmm.mm..mmmm"
                                    "dddddddddddddddd"
                                    "mmmmmmmmmmmmmmmm"
                                    "...mBmmm...mBmmm"
                                    "mmmmmmmmmmBmmmmm"
                                    "mmBmBBBm........"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm";

struct decoding {
    const uint8_t *bytes;
    size_t size, at;
    bool has_short_operand, has_short_address, is_wide, is_vector;
    uint8_t map, opcode;
    uint8_t extension; /* the middle of the ModRM byte */
};

static uint8_t peek_byte(const struct decoding *decoding)
{
    return decoding->at < decoding->size ? decoding->bytes[decoding->at] : 0;
}

static uint8_t take_byte(struct decoding *decoding)
{
    uint8_t byte = peek_byte(decoding);
    decoding->at++;
    return byte;
}

static void take_prefixes(struct decoding *decoding)
{
    for (char shape; (shape = first_shapes[peek_byte(decoding)]) == 'p' || shape == 'r';) {
        uint8_t prefix = take_byte(decoding);
        decoding->has_short_operand |= prefix == 0x66;
        decoding->has_short_address |= prefix == 0x67;
        decoding->is_wide = shape == 'r' && prefix & 8;
    }
}

static void take_opcode(struct decoding *decoding)
{
    uint8_t first = take_byte(decoding), second = peek_byte(decoding);
    bool is_xop = first == 0x8f && (second & 0x1f) >= 8;
    decoding->is_vector = first == 0xc5 || first == 0xc4 || first == 0x62 || is_xop;
    if (first == 0x0f) {
        decoding->map = second == 0x38 ? 2 : second == 0x3a ? 3 : 1;
        decoding->at += decoding->map > 1;
    } else if (decoding->is_vector) {
        decoding->map = first == 0xc5 ? 1 : second & (first == 0x62 ? 7 : 0x1f);
        decoding->at += first == 0xc5 ? 1 : first == 0x62 ? 3 : 2;
    } else {
        decoding->at--;
    }
    decoding->opcode = take_byte(decoding);
}

static char shape_of(const struct decoding *decoding)
{
    switch (decoding->map) {
    case 0:
        return first_shapes[decoding->opcode];
    case 1:
        if (decoding->is_vector && decoding->opcode != 0x77 &&
            second_shapes[decoding->opcode] != 'B')
            return 'm';
        return second_shapes[decoding->opcode];
    case 3:
    case 8:
        return 'B';
    case 10:
        return 'Z';
    default:
        return 'm';
    }
}

static void take_operand(struct decoding *decoding)
{
    uint8_t byte = take_byte(decoding), mode = byte >> 6, base = byte & 7;
    decoding->extension = byte >> 3 & 7;
    if (mode != 3 && base == 4)
        base = take_byte(decoding) & 7;
    if (mode == 1)
        decoding->at += 1;
    else if (mode == 2 || (mode == 0 && base == 5))
        decoding->at += 4;
}

static unsigned immediate_size(const struct decoding *decoding, char shape)
{
    unsigned full = decoding->has_short_operand && !decoding->is_wide ? 2 : 4;
    switch (shape) {
    case 'b':
    case 'B':
    case 'c':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'z':
    case 'Z':
        return full;
    case 'v':
        return decoding->is_wide ? 8 : full;
    case 'a':
        return decoding->has_short_address ? 4 : 8;
    case 't':
        return decoding->extension > 1 ? 0 : decoding->opcode & 1 ? full : 1;
    default:
        return 0;
    }
}

static bool tests_flags(const struct decoding *decoding)
{
    return decoding->map <= 1 && decoding->opcode >> 4 == 7 + decoding->map;
}

static enum ptap_arrival arrival_after(const struct decoding *decoding)
{
    if (tests_flags(decoding))
        return PTAP_ARRIVAL_BRANCH;
    switch (decoding->map << 8 | decoding->opcode) {
    case 0xe0 ... 0xe3:
        return PTAP_ARRIVAL_BRANCH;
    case 0xe8:
        return PTAP_ARRIVAL_CALL;
    case 0xe9:
    case 0xeb:
        return PTAP_ARRIVAL_JUMP;
    case 0xc2:
    case 0xc3:
    case 0xca:
    case 0xcb:
    case 0xcf:
        return PTAP_ARRIVAL_RETURN;
    case 0xff:
        return decoding->extension / 2 == 1   ? PTAP_ARRIVAL_CALL
               : decoding->extension / 2 == 2 ? PTAP_ARRIVAL_INDIRECT_JUMP
                                              : PTAP_ARRIVAL_NONE;
    default:
        return PTAP_ARRIVAL_NONE;
    }
}

static enum ptap_effect effect_of(const struct decoding *decoding)
{
    switch (decoding->map << 8 | decoding->opcode) {
    case 0x105:
        return PTAP_EFFECT_SYSTEM_CALL;
    case 0x9c:
        return PTAP_EFFECT_REVEALS_TRAP;
    case 0x9d:
    case 0xcf:
        return PTAP_EFFECT_SETS_TRAP;
    default:
        return PTAP_EFFECT_NONE;
    }
}

struct ptap_decoded ptap_decode(const uint8_t *bytes, size_t size)
{
    struct decoding decoding = {.bytes = bytes, .size = size};
    struct ptap_decoded decoded = {.condition = PTAP_NO_CONDITION};
    take_prefixes(&decoding);
    take_opcode(&decoding);
    char shape = shape_of(&decoding);
    if (shape == 'm' || shape == 'B' || shape == 'Z' || shape == 't')
        take_operand(&decoding);
    decoding.at += immediate_size(&decoding, shape);
    if (decoding.at > size)
        return decoded;
    decoded.length = (uint8_t)decoding.at;
    if (decoding.is_vector)
        return decoded;
    decoded.arrival = arrival_after(&decoding);
    decoded.effect = effect_of(&decoding);
    if (tests_flags(&decoding))
        decoded.condition = decoding.opcode & 0xf;
    return decoded;
}
