// Building the dataset from a light cache of CACHE_ITEMS: a work-item makes an item.

#include "kawpow/dataset.cl"

KERNEL(LOCAL_SIZE) build(uint first_item, global const uint4 *cache_words, DATASET_BUFFERS)
{
    dataset_t dataset = DATASET;
    cache_t cache = {cache_words, CACHE_ITEMS};
    uint number = first_item + get_global_id(0), item[ITEM_WORDS];
    if (number / ROW_ITEMS >= ROWS)
        return;

    begin_item(item, cache, number);
    NO_UNROLL
    for (uint first = 0; first < PARENTS; first += ITEM_WORDS) {
        UNROLL
        for (uint i = 0; i < ITEM_WORDS; i++)
            add_parent(item, cache, number, first + i, item[i]);
    }
    keccak512_of_item(item);

    global uint4 *place = row_at(dataset, number / ROW_ITEMS) + number % ROW_ITEMS * (ITEM_WORDS / 4);
    UNROLL
    for (uint i = 0; i < ITEM_WORDS; i += 4)
        place[i / 4] = (uint4)(item[i], item[i + 1], item[i + 2], item[i + 3]);
}
