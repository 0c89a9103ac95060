// myr-gr: SHA-256 of the Grøstl-512 of an 80-byte header. The 64-byte digest fills SHA-256's first
// block, so the second is pure padding. lib/groestl_header.cl lists the designs of Grøstl.

#include "lib/groestl_header.cl"
#include "lib/scan.cl"
#include "lib/sha256.cl"

KERNEL(LOCAL_SIZE) search(global winners_t *winners, scan_t scan, groestl_header_t header)
{
    local groestl_memory_t memory;
    groestl_t g = groestl_start(&memory, scan.one);
    NO_UNROLL
    for (uint done = 0; done < NONCES_PER_ITEM; done += GROESTL_NONCES) {
        uint offset = groestl_offset(done), digests[GROESTL_NONCES][16];
        groestl_hash_header(&g, digests, &header, scan.first + offset, 1);
        NO_UNROLL
        for (uint n = 0; n < GROESTL_NONCES; n++) {
            uint block[16];
            UNROLL
            for (int i = 0; i < 16; i++)
                block[i] = swap_bytes(n ? digests[GROESTL_NONCES - 1][i] : digests[0][i]);
            report(winners, scan, offset + n, sha256_top_of_block(block, second_pipe_adder(scan.one)));
        }
    }
}
