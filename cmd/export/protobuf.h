/* Writing protocol buffers. */
#ifndef LAPSE_CMD_PROTOBUF_H
#define LAPSE_CMD_PROTOBUF_H

#include "os/buffer.h"

void proto_number(struct buffer *out, unsigned field, uint64_t number);
void proto_double(struct buffer *out, unsigned field, double value);

/* Bytes that are not UTF-8, which readers would refuse, are spelled out as on a terminal. */
void proto_text(struct buffer *out, unsigned field, const char *text);

/* One number of a packed list. */
void proto_packed_number(struct buffer *out, uint64_t number);

/* A message, or a packed list, is what is appended between these two. */
size_t proto_open(struct buffer *out, unsigned field);
void proto_close(struct buffer *out, size_t opened);

#endif
