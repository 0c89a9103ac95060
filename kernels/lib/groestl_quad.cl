// The bit-sliced design in which four lanes, a quad, share two states: member m holds rows 2m and
// 2m + 1. Two passes give each member a digest of its own. groestl_planes.cl has the layout.
//
// The members of a quad are a quarter of a sub-group apart, so fetching from the next member turns
// the whole sub-group, which Intel does with plain moves. Without shuffles, the work-group takes
// the sub-group's place and rows pass through local memory.

#define GROESTL_NONCES 1
#define GROESTL_PASSES 2

#include "lib/groestl_planes.cl"
#include "lib/lanes.cl"

#if LANES_LOCAL
typedef uint4 groestl_memory_t[2 * GROESTL_ROWS][LOCAL_SIZE];
#else
typedef uint groestl_memory_t;
#endif

typedef struct {
    local groestl_memory_t *memory;
    uint lane, spacing, member;
} groestl_t;

INLINE groestl_t groestl_start(local groestl_memory_t *memory, uint one)
{
#if LANES_LOCAL
    uint lane = get_local_id(0), spacing = LOCAL_SIZE / 4;
#else
    uint lane = lane_id(), spacing = lane_count() / 4;
#endif
    return (groestl_t){memory, lane, spacing, lane / spacing};
}

INLINE uint groestl_first_row(const groestl_t *g)
{
    return 2 * g->member;
}

// Offers rows to the quad, until the next offer.
INLINE void quad_offer(const groestl_t *g, const groestl_row_t rows[], int count)
{
#if LANES_LOCAL
    sync_group();
    UNROLL
    for (int i = 0; i < 2 * count; i++) {
        const uint *planes = &rows[i / 2][i % 2 * 4];
        (*g->memory)[i][g->lane] = (uint4)(planes[0], planes[1], planes[2], planes[3]);
    }
    sync_group();
#endif
}

// Takes offered[row] from a lane.
INLINE void quad_take(const groestl_t *g, groestl_row_t out, const groestl_row_t offered[], int row, uint lane)
{
    UNROLL
    for (int bit = 0; bit < 8; bit++) {
#if LANES_LOCAL
        out[bit] = ((local const uint *)&(*g->memory)[2 * row + bit / 4][lane])[bit % 4];
#else
        out[bit] = lane_shuffle(offered[row][bit], lane);
#endif
    }
}

// Takes a row as if the offers of this member and the three after it stood in one list of eight.
INLINE void quad_take_ahead(const groestl_t *g, groestl_row_t out, const groestl_row_t offered[], int row)
{
    uint ahead = row / 2 * g->spacing;
#if LANES_SUBGROUP && defined(cl_intel_subgroups)
    UNROLL
    for (int bit = 0; bit < 8; bit++)
        out[bit] = intel_sub_group_shuffle_down(offered[row % 2][bit], offered[row % 2][bit], ahead);
#else
    quad_take(g, out, offered, row % 2, (g->lane + ahead) % (4 * g->spacing));
#endif
}

// One plane of 2 (t + u) + y.
INLINE uint quad_double_sum_add(const groestl_row_t t, const groestl_row_t u, const groestl_row_t y, int bit)
{
    uint carry = 0x1b >> bit & 1 ? t[7] ^ u[7] : 0;
    int below = (bit + 7) % 8;
    return carry ^ (bit == 0 ? y[0] : GATE(96, t[below], u[below], y[bit]));
}

// With t[i] = a[i] + a[i + 1], the sums are x[i] = t[i] + t[i + 3] and y[i] = t[i] + t[i + 2] + a[i + 6].
// Indices count from the lane's first row. Rows -2 and -1 of the result take seven rows from other
// members, where rows 0 and 1 would take ten; so each round moves the rows along by one member.
INLINE void groestl_mix_bytes(const groestl_t *g, groestl_row_t a[2], bool complement)
{
    groestl_row_t a2, t[6], y[7], w;
    quad_offer(g, a, 1);
    quad_take_ahead(g, a2, a, 2);
    groestl_add_rows(t[0], a[0], a[1]);
    groestl_add_rows(t[1], a[1], a2);

    quad_offer(g, t, 2);
    UNROLL
    for (int i = 2; i < 6; i++)
        quad_take_ahead(g, t[i], t, i);
    UNROLL
    for (int bit = 0; bit < 8; bit++) {
        y[2][bit] = GATE(96, t[2][bit], t[4][bit], a[0][bit]);
        y[3][bit] = GATE(96, t[3][bit], t[5][bit], a[1][bit]);
    }

    quad_offer(g, &y[2], 2);
    UNROLL
    for (int row = 0; row < 2; row++) {
        int i = row + 1;
        quad_take_ahead(g, y[i + 4], &y[2], i + 2);
        UNROLL
        for (int bit = 0; bit < 8; bit++)
            w[bit] = quad_double_sum_add(t[i], t[i + 3], y[i + 4], bit);
        UNROLL
        for (int bit = 0; bit < 8; bit++)
            a[row][bit] = groestl_double_add(w, y[i + 1], bit, complement);
    }
}

// The rotations of planes for each member's first or second row, a byte for each member.
INLINE uint quad_rotations(groestl_permutation_t perm, int row)
{
    uint rotations = 0;
    UNROLL
    for (int member = 0; member < 4; member++)
        rotations |= 2 * groestl_shift(perm, 2 * member + row) << 8 * member;
    return rotations;
}

// Each round of Q leaves the state complemented for the next.
INLINE void groestl_permute(const groestl_t *g, groestl_row_t s[], groestl_permutation_t perm)
{
    if (perm == GROESTL_Q)
        groestl_complement(s);
    uint constant_row = groestl_constant_row(perm);
    NO_UNROLL
    for (uint round = 0; round < GROESTL_ROUNDS; round++) {
        uint pair = (g->member - round) % 4;
        groestl_add_round_constant(s[constant_row % 2], round, -(pair == constant_row / 2));
        UNROLL_ON_GPU
        for (int row = 0; row < 2; row++) {
            groestl_substitute(s[row]);
            UNROLL
            for (int bit = 0; bit < 8; bit++)
                s[row][bit] = rotate_right_by(s[row][bit], quad_rotations(perm, row) >> 8 * pair);
        }
        groestl_mix_bytes(g, s, perm == GROESTL_Q);
    }
    quad_offer(g, s, 2);
    UNROLL
    for (int row = 0; row < 2; row++)
        quad_take_ahead(g, s[row], s, 2 * (GROESTL_ROUNDS % 4) + row);
    if (perm == GROESTL_Q)
        groestl_complement(s);
}

// How far it is, in lanes, to a member of the same quad.
INLINE uint quad_distance(const groestl_t *g, uint member)
{
    return (member - g->member) * g->spacing;
}

// This member's rows of the header's block, with the nonces of members 2 * pass and the next.
// The nonces of a sub-group's lanes must count up by one.
INLINE void groestl_load_header(const groestl_t *g, groestl_row_t s[2], const groestl_header_t *header,
                                uint nonce, uint pass)
{
    uint first = nonce + quad_distance(g, 2 * pass), second = first + g->spacing;
    uint mine[4];
    UNROLL
    for (int member = 0; member < 4; member++)
        mine[member] = -(g->member == member);
    UNROLL
    for (int row = 0; row < 2; row++) {
        UNROLL
        for (int bit = 0; bit < 8; bit++) {
            s[row][bit] = header->rows[row][bit];
            UNROLL
            for (int member = 1; member < 4; member++)
                s[row][bit] = bitselect(s[row][bit], header->rows[2 * member + row][bit], mine[member]);
        }
        uint shift = 8 * (groestl_first_row(g) % 4 + row), has_nonce = mine[2] | mine[3];
        groestl_add_nonce_bytes(s[row], first >> shift & has_nonce, second >> shift & has_nonce);
    }
}

// Every member gathers a digest in pass 0, and members 2 and 3 replace theirs in pass 1.
INLINE void groestl_store_digests(const groestl_t *g, uint digests[1][16], const groestl_row_t s[2], uint pass)
{
    groestl_row_t mine, columns[2];
    groestl_unslice(mine, s);
    quad_offer(g, &mine, 1);
    uint replace = -(pass <= g->member / 2);
    UNROLL
    for (int side = 0; side < 2; side++) {
        UNROLL
        for (int i = 0; i < 2; i++)
            quad_take(g, columns[i], &mine, 0, g->lane + quad_distance(g, 2 * side + i));
        UNROLL
        for (int c = 0; c < 8; c++) {
            uint word = groestl_digest_word(columns[0][c], columns[1][c], g->member % 2);
            digests[0][2 * c + side] = bitselect(digests[0][2 * c + side], word, replace);
        }
    }
}
