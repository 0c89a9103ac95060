// heavy: four hashes of one message, woven together bit by bit.
//
//   message = | 84 bytes of header | 32 bytes of HEFTY1(header) |
//
// The top 32 bits of the result weave byte 31 of SHA-256, Keccak-512, Grøstl-512 and BLAKE-512, in
// that order from the top. So each hash is a sieve: with zeros for the bits still unknown, a nonce
// must already meet the target. At a pool's difficulty one in 256 passes each.
//
//   hefty     every nonce    ->  candidates      lengths[0]
//   keccak    candidates     ->  after_keccak    lengths[1]
//   groestl   after_keccak   ->  after_groestl   lengths[2]
//   blake     after_groestl  ->  winners
//
// The two lists hold numbers of candidates. All three buffers have room for `slots` entries.

#include "lib/bits.cl"
#include "lib/scan.cl"

#define HEADER_WORDS 21
#define NONCE_WORD 19
#define MESSAGE_WORDS (HEADER_WORDS + 8)
#define KECCAK512_RATE_WORDS 18

typedef struct {
    uint words[HEADER_WORDS]; // little-endian
    uint hefty[8], sponge[4]; // after the words before the nonce
    uint sha256[8];           // after the first block
    uint keccak[25][2];       // after the first block, interleaved
} header_t;

typedef struct {
    uint offset;
    uint top;      // as much of it as is known
    uint hefty[8]; // big-endian
} candidate_t;

#define ARGUMENTS                                                                            \
    global winners_t *winners, scan_t scan, header_t header, global candidate_t *candidates, \
        global uint *after_keccak, global uint *after_groestl, global uint *lengths, uint slots

// Spreads byte 31 of the digest of hash 0, 1, 2 or 3 over its places among the top 32 bits.
INLINE uint weave(uint byte, int hash)
{
    uint bits = (byte | byte << 12) & 0x000f000f;
    bits = (bits | bits << 6) & 0x03030303;
    bits = (bits | bits << 3) & 0x11111111;
    return bits << (3 - hash);
}

// The last block of the header, without its padding. Both hashes of the first kernel begin with it.
INLINE void start_block(uint w[16], const header_t *header, uint nonce)
{
    UNROLL
    for (int i = 0; i < 16; i++)
        w[i] = swap_bytes(16 + i == NONCE_WORD ? nonce : 16 + i < HEADER_WORDS ? header->words[16 + i] : 0);
}

#if STAGE_HEFTY
#include "lib/hefty1.cl"

KERNEL(LOCAL_SIZE) hefty(ARGUMENTS)
{
    uint offset = get_global_id(0), w[16];
    adder_t adder = second_pipe_adder(scan.one);

    // The padding is written out because NVIDIA's compiler makes slower rounds around sha256_pad.
    uint hefty[8], sha256[8], sponge[4];
    sponge[0] = header.sponge[0], sponge[1] = header.sponge[1], sponge[2] = header.sponge[2], sponge[3] = header.sponge[3];
    UNROLL
    for (int i = 0; i < 8; i++) {
        hefty[i] = header.hefty[i];
        sha256[i] = header.sha256[i];
    }
    start_block(w, &header, scan.first + offset);
    w[HEADER_WORDS - 16] = SHA256_END;
    w[15] = 32 * HEADER_WORDS;
    hefty1_compress(hefty, sponge, w, NONCE_WORD - 16, adder);

    start_block(w, &header, scan.first + offset);
    UNROLL
    for (int i = 0; i < 8; i++)
        w[HEADER_WORDS - 16 + i] = hefty[i];
    w[MESSAGE_WORDS - 16] = SHA256_END;
    w[15] = 32 * MESSAGE_WORDS;
    sha256_rounds(sha256, w, 0, SHA256_ROUNDS_TO_TOP, adder, adder);

    uint top = weave((sha256[4] + header.sha256[7]) & 0xff, 0);
    if (top > scan.target || offset >= scan.count)
        return;
    uint slot = atomic_inc(&lengths[0]);
    if (slot >= slots) {
        atomic_or(&winners->out_of_room, 1);
        return;
    }
    global candidate_t *candidate = &candidates[slot];
    candidate->offset = offset;
    candidate->top = top;
    UNROLL
    for (int i = 0; i < 8; i++)
        candidate->hefty[i] = hefty[i];
}
#endif

// A candidate's message, in little-endian words.
INLINE void read_message(uint message[MESSAGE_WORDS], const header_t *header, scan_t scan, global const candidate_t *candidate)
{
    UNROLL
    for (int i = 0; i < MESSAGE_WORDS; i++)
        message[i] = i < HEADER_WORDS ? header->words[i] : swap_bytes(candidate->hefty[i - HEADER_WORDS]);
    message[NONCE_WORD] = scan.first + candidate->offset;
}

// Weaves a further hash into a candidate, and says whether it may still win.
INLINE bool sieve(global candidate_t *candidate, scan_t scan, uint byte, int hash)
{
    candidate->top |= weave(byte, hash);
    return candidate->top <= scan.target;
}

#if STAGE_KECCAK
#include "lib/keccak.cl"

KERNEL(LOCAL_SIZE) keccak(ARGUMENTS)
{
    for (uint slot = get_global_id(0); slot < min(lengths[0], slots); slot += get_global_size(0)) {
        uint padded[2 * KECCAK512_RATE_WORDS];
        CLEAR(padded);
        padded[MESSAGE_WORDS] = 1;
        padded[2 * KECCAK512_RATE_WORDS - 1] = 0x80000000;
        read_message(padded, &header, scan, &candidates[slot]);
        uint2 state[25];
        UNROLL
        for (int i = 0; i < 25; i++) {
            state[i] = (uint2)(header.keccak[i][0], header.keccak[i][1]);
            if (2 * i < KECCAK512_RATE_WORDS)
                state[i] ^= keccak_lane(padded[KECCAK512_RATE_WORDS + 2 * i], padded[KECCAK512_RATE_WORDS + 2 * i + 1]);
        }
        keccak_permute(state);
        if (sieve(&candidates[slot], scan, keccak_high(state[3]) >> 24, 1))
            after_keccak[atomic_inc(&lengths[1])] = slot;
    }
}
#endif

#if STAGE_GROESTL
#include "lib/groestl_table.cl"

KERNEL(LOCAL_SIZE) groestl(ARGUMENTS)
{
    local groestl_memory_t memory;
    groestl_t tables = groestl_start(&memory, scan.one);
    for (uint i = get_global_id(0); i < lengths[1]; i += get_global_size(0)) {
        uint slot = after_keccak[i], message[MESSAGE_WORDS], digest[16];
        read_message(message, &header, scan, &candidates[slot]);
        groestl512(&tables, digest, message, MESSAGE_WORDS);
        if (sieve(&candidates[slot], scan, digest[7] >> 24, 2))
            after_groestl[atomic_inc(&lengths[2])] = slot;
    }
}
#endif

#if STAGE_BLAKE
#include "lib/blake512.cl"

KERNEL(LOCAL_SIZE) blake(ARGUMENTS)
{
    for (uint i = get_global_id(0); i < lengths[2]; i += get_global_size(0)) {
        global const candidate_t *candidate = &candidates[after_groestl[i]];
        uint padded[32];
        CLEAR(padded);
        padded[MESSAGE_WORDS] = 0x80;
        read_message(padded, &header, scan, candidate);
        ulong chain[8], block[16];
        UNROLL
        for (int j = 0; j < 16; j++)
            block[j] = blake512_word(padded[2 * j], padded[2 * j + 1]);
        blake512_start(chain);

        // The message leaves no room for its length, so a block of pure padding follows.
        NO_UNROLL
        for (int part = 0; part < 2; part++) {
            blake512_compress(chain, block, 16, part == 0 ? 32 * MESSAGE_WORDS : 0);
            UNROLL
            for (int j = 0; j < 16; j++)
                block[j] = j == 13 ? 1 : j == 15 ? 32 * MESSAGE_WORDS : 0;
        }
        report(winners, scan, candidate->offset, candidate->top | weave(chain[3] & 0xff, 3));
    }
}
#endif
