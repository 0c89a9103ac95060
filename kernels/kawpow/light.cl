// KawPow for a processor, which would take an hour to build the dataset. A work-item is all 16 lanes of one
// nonce, and works out each row from the light cache. Beside that, interpreting the period's program costs
// nothing, so this is compiled only once.

#include "kawpow/envelope.cl"
#include "kawpow/lane.cl"

enum { FROM_L1, FROM_OPERATION, FROM_ROW };

typedef struct {
    uchar source, operation, a, b;
    uint destination, selector;
} step_t;

typedef struct {
    uint cache_items, rows;
    step_t steps[STEP_COUNT];
} period_t;

// The items grow side by side, so that their waits for memory overlap.
INLINE void make_row(uint row[ROW_WORDS], cache_t cache, uint number)
{
    NO_UNROLL
    for (uint i = 0; i < ROW_ITEMS; i++)
        begin_item(row + i * ITEM_WORDS, cache, number * ROW_ITEMS + i);
    NO_UNROLL
    for (uint parent = 0; parent < PARENTS; parent++) {
        UNROLL
        for (uint i = 0; i < ROW_ITEMS; i++)
            add_parent(row + i * ITEM_WORDS, cache, number * ROW_ITEMS + i, parent, row[i * ITEM_WORDS + parent % ITEM_WORDS]);
    }
    NO_UNROLL
    for (uint i = 0; i < ROW_ITEMS; i++)
        keccak512_of_item(row + i * ITEM_WORDS);
}

INLINE void run_step(uint mix[REGISTERS], step_t step, global const uint *l1, const uint row_words[4])
{
    uint value = step.source == FROM_L1  ? l1[mix[step.a] % L1_WORDS]
               : step.source == FROM_ROW ? row_words[step.a]
                                         : operate(step.operation, mix[step.a], mix[step.b]);
    mix[step.destination] = merge(step.selector, mix[step.destination], value);
}

// The light cache follows L1 in one buffer.
KERNEL(1) search(global winners_t *winners, job_t job, period_t period, global const uint *l1)
{
    cache_t cache = {(global const uint4 *)(l1 + L1_WORDS), period.cache_items};
    uint offset = get_global_id(0), state[25], lanes[HASH_LANES][REGISTERS], row[ROW_WORDS], mix[MIX_WORDS];
    open_envelope(state, &job, offset);
    NO_UNROLL
    for (uint lane = 0; lane < HASH_LANES; lane++)
        fill_registers(lanes[lane], state[0], state[1], lane, false);

    NO_UNROLL
    for (uint round = 0; round < ROUNDS; round++) {
        make_row(row, cache, lanes[round % HASH_LANES][0] % period.rows);
        NO_UNROLL
        for (uint i = 0; i < STEP_COUNT * HASH_LANES; i++) {
            uint lane = i % HASH_LANES;
            run_step(lanes[lane], period.steps[i / HASH_LANES], l1, row + 4 * ((lane ^ round) % HASH_LANES));
        }
    }

    NO_UNROLL
    for (uint i = 0; i < MIX_WORDS; i++)
        state[SEED_WORDS + i] = mix[i] = mix_word(fold_registers(lanes[i]), fold_registers(lanes[i + MIX_WORDS]));
    if (close_envelope(state, &job))
        report(winners, offset, mix);
}
