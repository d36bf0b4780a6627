/* What a hub and its members say to each other: see docs/architecture/fleet.md. A packet is its
   kind and its size, in four bytes each, and then its body. */
#ifndef PTAP_RUNNER_LINK_PACKETS_H
#define PTAP_RUNNER_LINK_PACKETS_H

#include "support/byte_reader.h"
#include "support/text.h"

/* Raise it with any change to packets or their bodies that leaves the version of modules alone. */
#define LINK_VERSION "1"

enum packet_kind {
    /* From the hub. */
    PACKET_REQUEST = 1, /* what to run */
    PACKET_STOP,        /* a number: the signal that the hub was sent, or 0 */
    PACKET_QUESTION,    /* a number that asks for a summary, and says what for */
    PACKET_MODULE,      /* answers PACKET_SOURCE; empty if that did not compile */
    /* From a member. */
    PACKET_OUTPUT,  /* of the command of -c, or of a listing */
    PACKET_ERRORS,  /* all that went to standard error */
    PACKET_RECORDS, /* what the script gave: see runner/link/records.h */
    PACKET_SOURCE,  /* generated C */
    PACKET_END,     /* the run's status, as wait() gave it */
    /* From both, to show that they are there. */
    PACKET_PULSE,
    /* From a courier to its run, in answer to PACKET_RECORDS. */
    PACKET_TAKEN,
};

enum {
    PULSE_MILLISECONDS = 500,
    /* Either end gives up on the other after so many times its patience. */
    PATIENCES_OF_SILENCE = 3,
    LARGEST_PACKET = 1 << 30,
};

struct packet {
    enum packet_kind kind;
    const char *bytes;
    size_t size;
};

/* Bytes that have come, of which the first `taken` are done with. */
struct packet_stream {
    struct text bytes;
    size_t taken;
    bool is_garbled;
};

void packet_add(struct text *packets, enum packet_kind kind, const void *bytes, size_t size);
/* Reads once. False at the end of the input, or after an error. */
bool packet_stream_fill(struct packet_stream *stream, int descriptor);
/* False if no whole packet has come. The body lasts until the stream is next filled. */
bool packet_stream_take(struct packet_stream *stream, struct packet *packet);

/* For a run: sends a packet to its courier, and adds the body of the answer to `answer`, which may
   be NULL. Any thread may ask. */
bool packet_ask(int courier, enum packet_kind kind, const void *bytes, size_t size,
                struct text *answer);

/* The fields of a body. */
void packet_add_number(struct text *body, uint64_t number);
void packet_add_bytes(struct text *body, const void *bytes, size_t size);
/* The string may be NULL. */
void packet_add_string(struct text *body, const char *string);
uint64_t packet_read_number(struct byte_reader *reader);
/* The bytes are followed by a zero. They are none if the reader has failed. */
const char *packet_read_bytes(struct byte_reader *reader, size_t *size);
const char *packet_read_string(struct byte_reader *reader);
/* As that, but "" stands for NULL. */
const char *packet_read_word(struct byte_reader *reader);

static inline struct byte_reader packet_reader(const void *bytes, size_t size)
{
    return (struct byte_reader){bytes, (const uint8_t *)bytes + size, false};
}

#endif
