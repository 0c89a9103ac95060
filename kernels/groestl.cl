// groestl: the first half of the Grøstl-512 of the Grøstl-512 of an 80-byte header. Its top 32 bits
// are word 7 of the second digest. lib/groestl_header.cl lists the designs of Grøstl.

#include "lib/groestl_header.cl"
#include "lib/scan.cl"

KERNEL(LOCAL_SIZE) search(global winners_t *winners, scan_t scan, groestl_header_t header)
{
    local groestl_memory_t memory;
    groestl_t g = groestl_start(&memory, scan.one);
    NO_UNROLL
    for (uint done = 0; done < NONCES_PER_ITEM; done += GROESTL_NONCES) {
        uint offset = groestl_offset(done), digests[GROESTL_NONCES][16];
        groestl_hash_header(&g, digests, &header, scan.first + offset, 2);
        UNROLL
        for (uint n = 0; n < GROESTL_NONCES; n++)
            report(winners, scan, offset + n, digests[n][7]);
    }
}
