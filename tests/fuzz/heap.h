/* Goes before lib/os/buffer.c, so that heap.c can replace these two. */
#pragma weak buffer_reserve
#pragma weak buffer_free
