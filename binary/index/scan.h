/* A walk through folders that finds the binaries with markers. */
#ifndef PTAP_BINARY_INDEX_SCAN_H
#define PTAP_BINARY_INDEX_SCAN_H

#include "binary/index/index.h"

#include <stdint.h>
#include <sys/stat.h>

struct marker_name {
    const char *provider, *name;
};

/* A binary with markers, or a folder that has any binary in it or below. */
struct scanned {
    const char *path;
    uint64_t stamp;
    const char *identity; /* NULL for a folder */
    VECTOR(struct marker_name) markers;
};

/* Stamps of files that have no marker, with the lowest bit set for a binary. */
typedef VECTOR(uint64_t) stamp_list;

struct scan {
    struct arena *arena; /* for all that is found */
    stamp_list known;    /* from an earlier scan, sorted: these files are not opened */
    const char *skipped; /* a folder to leave out, or NULL */
    void (*progress)(const struct index_totals *totals);

    VECTOR(struct scanned) found;
    stamp_list plain; /* sorted */
    struct index_totals totals;
};

/* Links are not followed. What cannot be read is passed over. */
void scan_folders(struct scan *scan, const file_list *folders);

/* Differs after any change to the file or its permissions. It is even, and 0 if it is not there. */
uint64_t scan_stamp_of(const char *path);

#endif
