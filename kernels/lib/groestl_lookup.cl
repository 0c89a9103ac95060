// The tables of groestl_table.cl in local memory, and the vendors' instructions for using them.
//
// Each entry of a table is repeated across all 32 banks, and a lane reads only its own copy, so
// lookups never conflict. That makes a table 32 KiB. A state of packed and whole columns needs both.
//
//   spread   entry v at byte 128 v + 8 (lane mod 16)
//   sbox     entry v at byte 128 v + 4 (lane mod 32)

#include "lib/groestl.cl"

#define GROESTL_ENTRY_BYTES 128

typedef struct {
#if GROESTL_PACKED < 16
    uint2 spread[256][16]; // the column that a byte in row 0 becomes
#endif
#if GROESTL_PACKED > 0
    uint sbox[256][32]; // in the top byte, so that loads of 1, 2 and 4 bytes place it differently
#endif
} __attribute__((aligned(GROESTL_ENTRY_BYTES))) groestl_memory_t;

// A place in local memory. NVIDIA's pointers have 64 bits, of which its loads need only 32.
#if ISA_PTX
typedef uint local_address_t;
#else
typedef local const uchar *local_address_t;
#endif

// What a work-item needs for lookups: its own copy of entry 0 in each table.
typedef struct {
    local_address_t spread, sbox;
    uint one; // keeps multiplications on NVIDIA's second pipe: see multiply_add
} groestl_t;

// The address of memory that the work-group has just filled. Loads through it cannot move before this.
INLINE local_address_t address_of(local const void *memory)
{
#if ISA_PTX
    uint address;
    __asm__ volatile("cvt.u32.u64 %0, %1;" : "=r"(address) : "l"((ulong)memory) : "memory");
    return address;
#else
    return memory;
#endif
}

INLINE uint2 load_pair(local_address_t address)
{
#if ISA_PTX
    uint low, high;
    __asm__("ld.shared.v2.u32 {%0, %1}, [%2];" : "=r"(low), "=r"(high) : "r"(address));
    return (uint2)(low, high);
#else
    return *(local const uint2 *)address;
#endif
}

// The top 1, 2 or 4 bytes of a word.
INLINE uint load_top(local_address_t address, int bytes)
{
#if ISA_PTX
    uint value;
    if (bytes == 1)
        __asm__("ld.shared.u8 %0, [%1 + 3];" : "=r"(value) : "r"(address));
    else if (bytes == 2)
        __asm__("ld.shared.u16 %0, [%1 + 2];" : "=r"(value) : "r"(address));
    else
        __asm__("ld.shared.u32 %0, [%1];" : "=r"(value) : "r"(address));
    return value;
#else
    return bytes == 1 ? address[3] : bytes == 2 ? ((local const ushort *)address)[1] : *(local const uint *)address;
#endif
}

// Clang before 15 answers whatever the chip, and other compilers cannot even read the question.
#if ISA_AMDGCN && __clang_major__ >= 15
#define HAS_AMDGCN(name) __has_builtin(__builtin_amdgcn_##name)
#else
#define HAS_AMDGCN(name) 0
#endif

// Keeps the lookups that follow from being moved ahead. AMD's compiler would start so many at once that it spills.
INLINE void groestl_end_of_lookups(void)
{
#if HAS_AMDGCN(sched_barrier)
    __builtin_amdgcn_sched_barrier(0);
#endif
}

// The entry that one byte of a word selects. A dot product of bytes finds it in one instruction.
INLINE local_address_t groestl_entry(local_address_t table, uint word, uint byte)
{
    uint weights = (uint)GROESTL_ENTRY_BYTES << 8 * byte;
#if ISA_PTX && PTX_ARCH >= 61
    uint address;
    __asm__("dp4a.u32.u32 %0, %1, %2, %3;" : "=r"(address) : "r"(word), "r"(weights), "r"(table));
    return address;
#elif HAS_AMDGCN(udot4)
    return (local_address_t)(size_t)__builtin_amdgcn_udot4(word, weights, (uint)(size_t)table, false);
#else
    return table + (word >> 8 * byte & 0xff) * GROESTL_ENTRY_BYTES;
#endif
}

#if ISA_PTX
// 255 in each byte whose top bit is set, and 0 in the others: NVIDIA's meaning of selectors past 7.
INLINE uint top_bits_as_bytes(uint x)
{
    return permute_bytes(0, x, 0xba98);
}
#endif

// a + b + c, or its complement, in one instruction.
INLINE uint groestl_sum(uint a, uint b, uint c, bool complement)
{
    return complement ? GATE(69, a, b, c) : xor3(a, b, c);
}

// 2x + y in the field of AES, or its complement, for each of four bytes.
INLINE uint groestl_double_add(uint x, uint y, uint one, bool complement)
{
#if ISA_PTX
    // 2x - tops rotates every byte left, and tops / 255, an exact division, has a 1 in each byte
    // that needs the rest of the polynomial. Both run on the second pipe.
    uint inverse_of_255 = 0xfefefeffu;
    uint tops = top_bits_as_bytes(x);
    return groestl_sum(multiply_add(x, 2 * one, -tops), tops * (0x1a * inverse_of_255), y, complement);
#else
    uint tops = x & 0x80808080u;
    return groestl_sum((x ^ tops) << 1, (tops - (tops >> 7)) & 0x1b1b1b1bu, y, complement);
#endif
}

// The same. With no whole columns NVIDIA's second pipe is the busier one, and this takes a
// multiplication off it.
INLINE uint groestl_first_double_add(uint x, uint y, uint one)
{
#if ISA_PTX && GROESTL_PACKED == 16
    uint shifted = GATE(6a, multiply_add(x, 2 * one, 0), 0xfefefefeu, y); // a & b ^ c
    return GATE(6a, top_bits_as_bytes(x), 0x1b1b1b1bu, shifted);
#else
    return groestl_double_add(x, y, one, false);
#endif
}

// Moves each byte of a column down a row. Intel has no shift across two words.
INLINE uint2 groestl_rotate_column(uint2 column)
{
#if ISA_INTEL
    uint2 halves = rotate(column, (uint2)8);
    return bitselect(halves, halves.yx, (uint2)0xff);
#else
    return (uint2)(funnel_right(column.x, column.y, 24), funnel_right(column.y, column.x, 24));
#endif
}

// Fills the tables. The whole work-group must call it together. `one` is 1, from a kernel argument.
INLINE groestl_t groestl_start(local groestl_memory_t *tables, uint one)
{
    NO_UNROLL
    for (uint byte = get_local_id(0); byte < 256; byte += get_local_size(0)) {
        uint bits[8], s = 0;
        UNROLL
        for (int i = 0; i < 8; i++)
            bits[i] = byte >> i;
        groestl_substitute(bits);
        UNROLL
        for (int i = 0; i < 8; i++)
            s |= (bits[i] & 1) << i;

        // Neighbours start at different copies, so that the stores do not conflict either.
#if GROESTL_PACKED < 16
        // The matrix's first column is 2, 7, 5, 3, 5, 4, 3, 2.
        uint s2 = groestl_double_add(s, 0, 1, false), s4 = groestl_double_add(s2, 0, 1, false);
        uint2 column = s * (uint2)(0x01010100, 0x00010001) ^ s2 * (uint2)(0x01000101, 0x01010000) ^
                       s4 * (uint2)(0x00010100, 0x00000101);
        for (uint copy = 0; copy < 16; copy++)
            tables->spread[byte][(byte + copy) % 16] = column;
#endif
#if GROESTL_PACKED > 0
        for (uint copy = 0; copy < 32; copy++)
            tables->sbox[byte][(byte + copy) % 32] = s << 24;
#endif
    }
    sync_group();

    groestl_t g = {0, 0, one};
#if GROESTL_PACKED < 16
    g.spread = address_of(&tables->spread[0][get_local_id(0) % 16]);
#endif
#if GROESTL_PACKED > 0
    g.sbox = address_of(&tables->sbox[0][get_local_id(0) % 32]);
#endif
    return g;
}
