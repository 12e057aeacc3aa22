/* The CRC-32 of zlib and PNG, eight bytes at a time. */
#include <pthread.h>
#include <string.h>

#include "format/format.h"

#define POLYNOMIAL 0xedb88320U

static uint32_t tables[8][256];

static void make_tables(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;

        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
        tables[0][byte] = crc;
    }
    for (size_t table = 1; table < COUNT_OF(tables); table++)
        for (uint32_t byte = 0; byte < 256; byte++)
            tables[table][byte] = tables[table - 1][byte] >> 8 ^ tables[0][tables[table - 1][byte] & 255];
}

uint32_t crc32_of(const void *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const unsigned char *next = bytes;
    uint32_t crc = UINT32_MAX;

    pthread_once(&once, make_tables);
    for (uint64_t word; length >= sizeof word; next += sizeof word, length -= sizeof word) {
        memcpy(&word, next, sizeof word);
        word ^= crc;
        crc = tables[7][word & 255] ^ tables[6][word >> 8 & 255] ^ tables[5][word >> 16 & 255] ^
              tables[4][word >> 24 & 255] ^ tables[3][word >> 32 & 255] ^ tables[2][word >> 40 & 255] ^
              tables[1][word >> 48 & 255] ^ tables[0][word >> 56];
    }
    for (; length > 0; length--)
        crc = crc >> 8 ^ tables[0][(crc ^ *next++) & 255];
    return ~crc;
}
