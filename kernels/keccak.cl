// keccak and keccakc: Keccak-256 of an 80-byte header, which is a single permutation.
//
// The nonce is the high word of lane 9. The hash is lanes 0 to 3, so its top 32 bits are the high
// word of lane 3.

#include "lib/keccak.cl"
#include "lib/scan.cl"

#define NONCE_LANE 9

KERNEL(LOCAL_SIZE) search(global winners_t *winners, scan_t scan, keccak_start_t header)
{
    // Half of a winner's leading zeros are odd bits. Few hashes have those, and only they are put together.
    uint most_odd_bits = 0xffffffff >> (clz(scan.target) + 1) / 2;

    NO_UNROLL
    for (uint i = 0; i < NONCES_PER_ITEM; i++) {
        uint offset = get_global_id(0) + i * get_global_size(0);
        uint2 state[25];
        keccak_permute_from(state, &header, NONCE_LANE, scan.first + offset);
        if (state[3].y <= most_odd_bits)
            report(winners, scan, offset, keccak_high(state[3]));
    }
}
