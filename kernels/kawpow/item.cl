// An item of the dataset, worked out from the light cache. Four items make a row.

#include "lib/keccak.cl"

#define ITEM_WORDS 16
#define ROW_ITEMS 4
#define ROW_WORDS (ROW_ITEMS * ITEM_WORDS)
#define L1_WORDS 4096
#define PARENTS 512
#define FNV_PRIME 0x01000193u
#define FNV_BASIS 0x811c9dc5u

typedef struct {
    global const uint4 *words;
    size_t items; // so that there is no padding; see CLEAR
} cache_t;

INLINE void keccak512_of_item(uint item[ITEM_WORDS])
{
    uint2 state[25];
    UNROLL
    for (uint i = 0; i < 25; i++)
        state[i] = i < 8 ? keccak_lane(item[2 * i], item[2 * i + 1]) : i == 8 ? keccak_lane(1, 0x80000000u) : (uint2)0;
    keccak_permute(state);
    UNROLL
    for (uint i = 0; i < 8; i++)
        item[2 * i] = keccak_low(state[i]), item[2 * i + 1] = keccak_high(state[i]);
}

// FNV-1 of each word of the item with that of one in the cache.
INLINE void add_cache_item(uint item[ITEM_WORDS], cache_t cache, uint number)
{
    UNROLL
    for (uint i = 0; i < ITEM_WORDS; i += 4) {
        uint4 parent = cache.words[number % (uint)cache.items * (ITEM_WORDS / 4) + i / 4];
        item[i] = item[i] * FNV_PRIME ^ parent.x, item[i + 1] = item[i + 1] * FNV_PRIME ^ parent.y;
        item[i + 2] = item[i + 2] * FNV_PRIME ^ parent.z, item[i + 3] = item[i + 3] * FNV_PRIME ^ parent.w;
    }
}

// Item `number` is begun, takes each of its PARENTS in turn, and is hashed once more.
INLINE void begin_item(uint item[ITEM_WORDS], cache_t cache, uint number)
{
    UNROLL
    for (uint i = 0; i < ITEM_WORDS; i++)
        item[i] = 0;
    add_cache_item(item, cache, number);
    item[0] ^= number;
    keccak512_of_item(item);
}

// `word` is the item's at `parent` mod ITEM_WORDS.
INLINE void add_parent(uint item[ITEM_WORDS], cache_t cache, uint number, uint parent, uint word)
{
    add_cache_item(item, cache, (number ^ parent) * FNV_PRIME ^ word);
}
