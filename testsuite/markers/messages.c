/* Prints with printf what each trace site must say. It is C and C++. */
#include <inttypes.h>
#include <math.h>
#include <ptap/trace.h>
#include <stdio.h>
#include <string.h>

#define BOTH(...)                                                                                  \
    do {                                                                                           \
        PTAP_TRACE(__VA_ARGS__);                                                                   \
        printf(__VA_ARGS__);                                                                       \
        putchar('\n');                                                                             \
    } while (0)

static void integers(long value)
{
    int narrow = (int)value;
    unsigned plain = (unsigned)value;
    BOTH("%d|%5d|%-5d|%05d|%+d|% d|%.3d|%8.3i|%.0d", narrow, narrow, narrow, narrow, narrow, narrow,
         narrow, narrow, narrow);
    BOTH("%u %x %#x %#X %o %#o %#.0o %#08x %hhu %hd", plain, plain, plain, plain, plain, plain,
         plain, plain, (unsigned char)value, (short)value);
    BOTH("%ld %lld %zu %" PRIx64 " %p %20p %*d %.*d", value, (long long)value, (size_t)value,
         (uint64_t)value, (void *)value, (void *)value, -6, narrow, 4, narrow);
}

static void real(double value)
{
    BOTH("%f %.0f %#.0f %12.3f|%-12.1F|%+012.2f %.20f", value, value, value, value, value, value,
         value);
    BOTH("%e %.0E %.16e %g %#.3g %.17G %.0g %a %.2A %.0a", value, value, value, value, value, value,
         value, value, value, value);
    BOTH("%g %d", (float)value, 1);
}

int main(int count, char **words)
{
    static const long longs[] = {0, 1, -1, 255, 123456, INT32_MIN, INT64_MIN, INT64_MAX};
    static const double doubles[] = {0,       -0.0,      0.5,    1.5,      2.5,
                                     0.125,   9.9999999, 1e-5,   1e-4,     123456,
                                     1234567, 1e300,     5e-324, INFINITY, NAN};
    struct {
        unsigned field : 3;
        char text[4];
    } odd = {5, {'f', 'u', 'l', 'l'}};
    BOTH("no arguments, 100%% \"quoted\" \\ \t{a|b} \xc3\xa9");
    BOTH("%s|%8s|%-8s|%.2s|%.*s|%.0s|%c%3c", words[0], "ab", "cd", "efg", 4, odd.text, "x", 'y',
         'z');
    BOTH("%d %d", odd.field, count > 0);
    BOTH("%d %d %d %d %d %d %d %d %d %d %d %d", count, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, count + 11);
    for (size_t i = 0; i < sizeof longs / sizeof *longs; i++)
        integers(longs[i]);
    for (size_t i = 0; i < sizeof doubles / sizeof *doubles; i++)
        real(doubles[i]);
    uint64_t bits = 1;
    for (int i = 0; i < 2000; i++) {
        double value;
        bits = bits * 6364136223846793005U + 1442695040888963407U;
        memcpy(&value, &bits, sizeof value);
        real(i % 2 ? value : (double)(bits >> 44) / 64);
    }
    return 0;
}
