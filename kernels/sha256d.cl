// sha256d: SHA-256 of the SHA-256 of an 80-byte header.
//
//   first hash, block 1    the same for every nonce: the host gives its result, the midstate
//   first hash, block 2    | 3 words of header | nonce | padding |
//   second hash            | 8 words of the first digest | padding |

#include "lib/scan.cl"
#include "lib/sha256.cl"

typedef struct {
    uint midstate[8];
    uint tail[3];
} header_t;

INLINE uint sha256d_top(const header_t *header, uint nonce, adder_t fast)
{
    // Additions stay plain while constants take part, so that they fold or leave the nonce loop.
    adder_t plain = plain_adder();

    uint first[16], state[8];
    UNROLL
    for (int i = 0; i < 4; i++)
        first[i] = i < 3 ? header->tail[i] : swap_bytes(nonce);
    sha256_pad(first, 4, 80);
    UNROLL
    for (int i = 0; i < 8; i++)
        state[i] = header->midstate[i];
    sha256_rounds(state, first, 0, 7, plain, plain);
    sha256_rounds(state, first, 7, 32, fast, plain);
    sha256_rounds(state, first, 32, 64, fast, fast);

    uint second[16];
    UNROLL
    for (int i = 0; i < 8; i++)
        second[i] = add(fast, state[i], header->midstate[i]);
    sha256_pad(second, 8, 32);
    sha256_start(state);
    sha256_rounds(state, second, 0, 4, plain, plain);
    sha256_rounds(state, second, 4, 31, fast, plain);
    sha256_rounds(state, second, 31, SHA256_ROUNDS_TO_TOP, fast, fast);
    return swap_bytes(state[4] + SHA256_IV[7]);
}

KERNEL(LOCAL_SIZE) search(global winners_t *winners, scan_t scan, header_t header)
{
    NO_UNROLL
    for (uint i = 0; i < NONCES_PER_ITEM; i++) {
        uint offset = get_global_id(0) + i * get_global_size(0);
        report(winners, scan, offset, sha256d_top(&header, scan.first + offset, second_pipe_adder(scan.one)));
    }
}
