/* Gives each file to the target, for a build without libFuzzer. */
#include "testsuite/fuzz/fuzz.h"

#include "support/file.h"

#include <stdio.h>

int main(int count, char **words)
{
    LLVMFuzzerInitialize(&count, &words);
    for (int i = 1; i < count; i++) {
        struct text input = {0};
        fprintf(stderr, "Running: %s\n", words[i]);
        DEMAND(file_read(words[i], &input, NULL));
        LLVMFuzzerTestOneInput((const uint8_t *)text_string(&input), input.length);
        text_release(&input);
    }
    return 0;
}
