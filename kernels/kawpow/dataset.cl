// The dataset: ROWS rows of 256 bytes. They are dealt round BUFFERS buffers by their low bits, since few
// drivers allow one buffer of that size.

#include "kawpow/item.cl"

// Those past BUFFERS are never used.
#define DATASET_BUFFERS                                                                                 \
    global uint4 *buffer0, global uint4 *buffer1, global uint4 *buffer2, global uint4 *buffer3, \
    global uint4 *buffer4, global uint4 *buffer5, global uint4 *buffer6, global uint4 *buffer7
#define DATASET {buffer0, buffer1, buffer2, buffer3, buffer4, buffer5, buffer6, buffer7}

typedef struct {
    global uint4 *b0, *b1, *b2, *b3, *b4, *b5, *b6, *b7;
} dataset_t;

INLINE global uint4 *buffer_of(dataset_t d, uint row)
{
    uint n = row % BUFFERS;
    global uint4 *low = n & 2 ? (n & 1 ? d.b3 : d.b2) : (n & 1 ? d.b1 : d.b0);
    global uint4 *high = n & 2 ? (n & 1 ? d.b7 : d.b6) : (n & 1 ? d.b5 : d.b4);
    return n & 4 ? high : low;
}

INLINE global uint4 *row_at(dataset_t dataset, uint row)
{
    return buffer_of(dataset, row) + (size_t)(row / BUFFERS) * (ROW_WORDS / 4);
}
