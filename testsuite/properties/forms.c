/* Decodes at every byte of a file, and of random bytes, by the remembered forms and by Zydis alone.
   Prints the number of instructions, or the first on which the two differ.
   Usage: forms SEED FILE */
#include "arch/x86_64/binary/instruction.h"

#include <stdio.h>
#include <string.h>

#undef COUNT_OF
#include "random.h"

static uint8_t bytes[1 << 20];

static bool are_equal(const struct instruction *left, const struct instruction *right)
{
    return left->address == right->address && left->target == right->target &&
           left->flags == right->flags && left->length == right->length &&
           left->flow == right->flow &&
           memcmp(&left->encoding, &right->encoding, sizeof left->encoding) == 0;
}

static size_t compare(size_t size)
{
    size_t count = 0;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (size_t at = 0; at + INSTRUCTION_MOST_SIZE <= size; at++) {
        ZydisDecodedInstruction decoded;
        struct instruction got, expected = {0};
        size_t room = choose(8) ? INSTRUCTION_MOST_SIZE : choose(INSTRUCTION_MOST_SIZE);
        bool is_valid =
            ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes + at, room, &decoded));
        if (is_valid)
            expected = x86_summarize(&decoded, at);
        count += is_valid;
        if (x86_decode_known(bytes + at, room, at, &got) == is_valid &&
            (!is_valid || are_equal(&got, &expected)))
            continue;
        for (size_t index = 0; index < room; index++)
            printf("%02x ", bytes[at + index]);
        puts("differs");
        exit(1);
    }
    return count;
}

int main(int count, char **words)
{
    FILE *file = count == 3 ? fopen(words[2], "rb") : NULL;
    if (!file)
        return 2;
    random_state = strtoull(words[1], NULL, 10);
    size_t decoded = compare(fread(bytes, 1, sizeof bytes, file));
    fclose(file);
    for (size_t at = 0; at < sizeof bytes; at++)
        bytes[at] = choose(256);
    printf("%zu\n", decoded + compare(sizeof bytes));
    return 0;
}
