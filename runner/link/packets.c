/* Both ends are of one architecture, so a header is in the machine's own order of bytes. */
#include "runner/link/packets.h"

#include "support/file.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum {
    READ_SIZE = 256 * 1024,
};

struct header {
    uint32_t kind, size;
};

void packet_add(struct text *packets, enum packet_kind kind, const void *bytes, size_t size)
{
    text_add_bytes(packets, &(struct header){kind, size}, sizeof(struct header));
    text_add_bytes(packets, bytes, size);
}

bool packet_stream_fill(struct packet_stream *stream, int descriptor)
{
    struct text *bytes = &stream->bytes;
    if (stream->taken)
        memmove(bytes->bytes, bytes->bytes + stream->taken, bytes->length - stream->taken);
    bytes->length -= stream->taken;
    stream->taken = 0;
    text_reserve(bytes, READ_SIZE);
    ssize_t size = read(descriptor, bytes->bytes + bytes->length, READ_SIZE);
    bytes->length += size > 0 ? size : 0;
    bytes->bytes[bytes->length] = 0;
    return size > 0 || (size < 0 && (errno == EINTR || errno == EAGAIN));
}

bool packet_stream_take(struct packet_stream *stream, struct packet *packet)
{
    struct header header;
    size_t left = stream->bytes.length - stream->taken;
    if (left < sizeof header)
        return false;
    const char *start = stream->bytes.bytes + stream->taken;
    memcpy(&header, start, sizeof header);
    stream->is_garbled |=
        header.kind < PACKET_REQUEST || header.kind > PACKET_TAKEN || header.size > LARGEST_PACKET;
    if (stream->is_garbled || header.size > left - sizeof header)
        return false;
    *packet = (struct packet){header.kind, start + sizeof header, header.size};
    stream->taken += sizeof header + header.size;
    return true;
}

bool packet_ask(int courier, enum packet_kind kind, const void *bytes, size_t size,
                struct text *answer)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    struct packet_stream stream = {0};
    struct packet packet = {0};
    pthread_mutex_lock(&turn);
    bool is_open =
        file_write_descriptor(courier, &(struct header){kind, size}, sizeof(struct header)) &&
        file_write_descriptor(courier, bytes, size);
    while (is_open && !packet_stream_take(&stream, &packet))
        is_open = packet_stream_fill(&stream, courier);
    pthread_mutex_unlock(&turn);
    if (answer)
        text_add_bytes(answer, packet.bytes, packet.size);
    text_release(&stream.bytes);
    return is_open;
}

void packet_add_number(struct text *body, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        text_add_character(body, (char)(number | 0x80));
    text_add_character(body, (char)number);
}

uint64_t packet_read_number(struct byte_reader *reader)
{
    return read_unsigned(reader);
}

/* The size counts the zero, so that 0 can stand for NULL. */
void packet_add_bytes(struct text *body, const void *bytes, size_t size)
{
    packet_add_number(body, size + 1);
    text_add_bytes(body, bytes, size);
    text_add_character(body, 0);
}

void packet_add_string(struct text *body, const char *string)
{
    if (string)
        packet_add_bytes(body, string, strlen(string));
    else
        packet_add_number(body, 0);
}

static const char *read_field(struct byte_reader *reader, size_t *size)
{
    uint64_t length = packet_read_number(reader);
    const char *bytes = length ? (const char *)read_block(reader, length) : NULL;
    reader->failed |= bytes && bytes[length - 1];
    *size = bytes && !reader->failed ? length - 1 : 0;
    return reader->failed ? NULL : bytes;
}

const char *packet_read_bytes(struct byte_reader *reader, size_t *size)
{
    return read_field(reader, size) ?: "";
}

const char *packet_read_string(struct byte_reader *reader)
{
    return read_field(reader, &(size_t){0});
}

const char *packet_read_word(struct byte_reader *reader)
{
    return packet_read_string(reader) ?: "";
}
