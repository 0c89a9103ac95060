// KawPow and its relatives. Start here; docs/developers/kernels-kawpow.md has the reasons.
//
// A work-item runs the two permutations for its own nonce. In between, it is one of 16 neighbours that
// serve as the lanes of each of their nonces in turn, HASHES nonces at a time. A lane has 32 registers,
// and in each of 64 rounds reads 16 bytes of a row of the dataset, and runs the period's program.
//
// Lanes spend their time waiting for rows, so as many as can be should wait at once. All that they do not
// need meanwhile lies in local memory.

#include "kawpow/dataset.cl"
#include "kawpow/draws.cl"
#include "kawpow/envelope.cl"
#include "kawpow/program.cl"
#include "lib/lanes.cl"

typedef struct {
    // The copies are woven together, word by word. Each has banks of its own, so fewer lookups collide.
    uint l1[L1_WORDS * L1_COPIES];
    // For each work-item's nonce, its seed and then its mix.
    uint state[SEED_WORDS + MIX_WORDS][LOCAL_SIZE];
#if DRAWN_AHEAD
    draws_t draws;
#endif
    // With ORIGINS: where buffer n would begin if its rows, like the dataset's, were numbered from 0 in steps of
    // BUFFERS. That is n / BUFFERS of a row before it does.
    global const uint4 *origin[BUFFERS];
} shared_t;

// What a lane works with. It has no padding; see CLEAR.
typedef struct {
    dataset_t dataset;
    local shared_t *shared;
    local uint *mailboxes, *l1;
    uint one, lane;
} lane_t;

// Where sub-groups are too narrow, or there are none, lanes meet at a barrier and use a mailbox.
INLINE bool lanes_can_shuffle(void)
{
    return max_lane_count() >= HASH_LANES;
}

// Gives the value that lane `from` mod 16 of this hash passed. Exchanges must be numbered in a row.
INLINE uint from_lane(const lane_t *self, uint value, uint from, uint exchange)
{
    if (lanes_can_shuffle())
        return lane_shuffle_in_16(value, from);
    local uint *mailbox = self->mailboxes + exchange % 2 * LOCAL_SIZE + lane_ordered_id() - self->lane;
    mailbox[self->lane] = value;
    sync_group();
    return mailbox[from % HASH_LANES];
}

// Makes what the lanes of a hash have written to local memory visible to them all. Left to themselves,
// sub-groups drift apart, and some wait for rows while others run their permutations.
INLINE void sync_lanes(void)
{
#if LANES_PTX
    __asm__ volatile("bar.warp.sync 0xffffffff;" : : : "memory");
#elif LANES_SUBGROUP && LANE_WIDTH >= HASH_LANES
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
#else
    sync_group();
#endif
}

// One of a row's 16 parts. A table gives its buffer in one load, and plain OpenCL C in a few selects.
INLINE uint4 read_row(const lane_t *self, uint row, uint part)
{
#if ORIGINS && BUFFERS > 1
    return self->shared->origin[row % BUFFERS][row * (HASH_LANES / BUFFERS) + part];
#else
    return buffer_of(self->dataset, row)[row / BUFFERS * HASH_LANES + part];
#endif
}

// A lane's part in one hash. Pointers to it say private, since from OpenCL C 2.0 on only such a one can pass its array.
typedef struct {
    uint mix[REGISTERS];
    uint4 row;
} hash_t;

// Asks for the lane's part of the round's row, and meanwhile runs the steps that do without it.
INLINE void begin_round(const lane_t *self, private hash_t *hash, uint round, uint which)
{
    uint row = from_lane(self, hash->mix[0], round, round * HASHES + which) % ROWS;
    hash->row = read_row(self, row, (self->lane ^ round) % HASH_LANES);
    run_steps(hash->mix, self->l1, self->one);
}

INLINE void begin_hash(const lane_t *self, private hash_t *hash, uint owner, uint which)
{
#if DRAWN_AHEAD
    load_draws(hash->mix, &self->shared->draws, owner + which);
#endif
    fill_registers(hash->mix, self->shared->state[0][owner + which], self->shared->state[1][owner + which], self->lane, DRAWN_AHEAD > 0);
    begin_round(self, hash, 0, which);
}

// A round ends just before its row is first used, so that no compiler moves that use ahead of the other steps.
INLINE void next_round(const lane_t *self, private hash_t *hash, uint round, uint which)
{
    merge_row(hash->mix, hash->row);
    begin_round(self, hash, round, which);
}

INLINE void end_hash(const lane_t *self, private hash_t *hash, uint owner, uint which)
{
    merge_row(hash->mix, hash->row);
    uint folded = fold_registers(hash->mix), other = from_lane(self, folded, self->lane + MIX_WORDS, which);
    if (self->lane < MIX_WORDS)
        self->shared->state[SEED_WORDS + self->lane][owner + which] = mix_word(folded, other);
}

// At every few turns, the first lanes draw for one of the next nonces each.
INLINE void draw_ahead(const lane_t *self, uint first_owner)
{
#if DRAWN_AHEAD
    uint owner = first_owner + self->lane;
    if (first_owner % DRAWN_AHEAD == 0 && self->lane < DRAWN_AHEAD)
        store_draws(&self->shared->draws, owner, self->shared->state[0][owner], self->shared->state[1][owner]);
    sync_lanes();
#endif
}

// Serves the nonces of the work-items from `owner` on. Rusticl would not unroll a loop over the two.
INLINE void run_hashes(const lane_t *self, uint owner)
{
    hash_t first, second;
    draw_ahead(self, owner);
    begin_hash(self, &first, owner, 0);
    if (HASHES > 1)
        begin_hash(self, &second, owner, 1);
    UNROLL_BY(UNROLLED_ROUNDS)
    for (uint round = 1; round < ROUNDS; round++) {
        next_round(self, &first, round, 0);
        if (HASHES > 1)
            next_round(self, &second, round, 1);
    }
    end_hash(self, &first, owner, 0);
    if (HASHES > 1)
        end_hash(self, &second, owner, 1);
    sync_lanes();
}

INLINE void fill_shared(local shared_t *shared, dataset_t dataset)
{
    uint me = lane_ordered_id();
    UNROLL_BY(4)
    for (uint i = me; i < L1_WORDS * L1_COPIES; i += LOCAL_SIZE)
        shared->l1[i] = ((global const uint *)row_at(dataset, i / L1_COPIES / ROW_WORDS))[i / L1_COPIES % ROW_WORDS];
#if ORIGINS && BUFFERS > 1
    if (me < BUFFERS)
        shared->origin[me] = row_at(dataset, me) - me * (HASH_LANES / BUFFERS);
#endif
    sync_group();
}

// Many copies of L1 take long to fill. So RESIDENT work-groups stay, and each sub-group takes further
// nonces whenever it is done. Compute units differ in speed, so fixed parts would leave some idle.
INLINE bool take_nonces(uint *offset, const job_t *job, global winners_t *winners)
{
    uint taken = lane_id() == 0 ? atomic_add(&winners->taken, lane_count()) : 0;
    uint first = get_global_size(0) + lane_shuffle(taken, 0);
    *offset = first + lane_id();
    return first < job->count;
}

// The mix is read again, and would otherwise hold eight registers throughout the last permutation.
INLINE void report_mine(volatile local shared_t *shared, global winners_t *winners, uint offset)
{
    uint mix[MIX_WORDS];
    UNROLL
    for (uint i = 0; i < MIX_WORDS; i++)
        mix[i] = shared->state[SEED_WORDS + i][lane_ordered_id()];
    report(winners, offset, mix);
}

// NVIDIA's compiler heeds a limit on registers only in a kernel that leaves its size open.
#if MAX_REGISTERS
kernel void
#else
KERNEL(LOCAL_SIZE)
#endif
search(global winners_t *winners, job_t job, DATASET_BUFFERS)
{
    local shared_t shared;
    local uint mailboxes[LANE_WIDTH >= HASH_LANES ? 1 : 2 * LOCAL_SIZE];
    // Where a sub-group is one hash, the compiler can see that its lanes share a seed, and keeps one copy.
    uint me = lane_ordered_id(), lane = LANE_WIDTH == HASH_LANES ? lane_id() : me % HASH_LANES;
    lane_t self = {DATASET, &shared, mailboxes, shared.l1 + me % L1_COPIES, job.one, lane};
    fill_shared(&shared, self.dataset);

    uint offset = get_group_id(0) * LOCAL_SIZE + me;
    do {
        uint state[25];
        open_envelope(state, &job, offset);
        UNROLL
        for (uint i = 0; i < SEED_WORDS; i++) // Undisguised, the addresses would be kept for the reads below.
            shared.state[i][disguise(me)] = state[i];
        sync_lanes();

        NO_UNROLL
        for (uint turn = 0; turn < HASH_LANES; turn += HASHES)
            run_hashes(&self, me - self.lane + turn);

        UNROLL
        for (uint i = 0; i < SEED_WORDS + MIX_WORDS; i++)
            state[i] = shared.state[i][me];
        if (close_envelope(state, &job) && offset < job.count)
            report_mine(&shared, winners, offset);
    } while (RESIDENT && take_nonces(&offset, &job, winners));
}
