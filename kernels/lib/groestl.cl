// What every design of Grøstl-512 shares. A state is a matrix of 8 rows by 16 columns, and byte
// 8c + r of a block sits in row r of column c. For a message that fills one block, m:
//
//   h = P(m ^ iv) ^ Q(m) ^ iv          digest = columns 8 to 15 of P(h) ^ h
//
// A round of P or Q is AddRoundConstant, SubBytes, ShiftBytes and MixBytes. The last multiplies each
// column a by the circulant (2, 2, 3, 4, 5, 3, 5, 7), which takes two doublings a byte (+ is XOR):
//
//   x[i] = a[i] + a[i + 1] + a[i + 3] + a[i + 4]                 w[i]   = 2 x[i] + y[i + 4]
//   y[i] = a[i] + a[i + 1] + a[i + 2] + a[i + 3] + a[i + 6]      out[i] = 2 w[i + 3] + y[i + 4]

#include "lib/bits.cl"

#define GROESTL_ROUNDS 14

// The only byte of iv that is not zero: the high one of the number 512.
#define GROESTL_IV_BYTE 2
#define GROESTL_IV_ROW 6
#define GROESTL_IV_COLUMN 15

// The nonce of an 80-byte header is rows 4 to 7 of this column.
#define GROESTL_NONCE_COLUMN 9

// The loops around the largest pieces stay loops on a processor, which has too few registers to gain
// from unrolling them and would take long to compile it.
#if !ISA_PTX && (defined(__x86_64__) || defined(__aarch64__))
#define UNROLL_ON_GPU NO_UNROLL
#else
#define UNROLL_ON_GPU UNROLL
#endif

typedef enum { GROESTL_P, GROESTL_Q } groestl_permutation_t;

// The columns by which a row moves left, a hex digit for each row from 0 up.
INLINE uint groestl_shift(groestl_permutation_t perm, uint row)
{
    return (perm == GROESTL_P ? 0xb6543210u : 0x6420b531u) >> 4 * row & 15;
}

// The row to which a round adds 16 * column + round. Q also complements every byte.
INLINE uint groestl_constant_row(groestl_permutation_t perm)
{
    return perm == GROESTL_P ? 0 : 7;
}

// Pads a message of whole words, 29 at most, to a block.
INLINE void groestl_pad(uint block[32], const uint *message, int words)
{
    UNROLL
    for (int i = 0; i < 31; i++)
        block[i] = i < words ? message[i] : i == words ? 0x80 : 0;
    block[31] = swap_bytes(1);
}

// MixBytes' sums x and y in 18 gates, which an exhaustive search shows to be the fewest.
INLINE void groestl_sums(uint x[8], uint y[8], const uint a[8])
{
    uint h[2];
    UNROLL
    for (int i = 0; i < 8; i += 4) {
        h[i / 4] = GATE(96, a[i], a[i + 1], a[(i + 6) % 8]);
        x[(i + 5) % 8] = h[i / 4] ^ a[(i + 5) % 8];
        y[i] = GATE(96, h[i / 4], a[i + 2], a[i + 3]);
        y[(i + 6) % 8] = GATE(96, h[i / 4], a[(i + 4) % 8], a[(i + 7) % 8]);
    }
    UNROLL
    for (int i = 0; i < 8; i += 4) {
        x[i] = GATE(96, a[(i + 4) % 8], x[i + 1], y[i + 2]);
        x[i + 2] = GATE(96, a[(i + 6) % 8], x[(i + 5) % 8], y[i]);
        x[i + 3] = GATE(96, x[i + 1], y[i + 2], y[(i + 6) % 8]);
        y[i + 1] = GATE(96, a[i + 1], y[i], y[(i + 6) % 8]);
        y[i + 3] = GATE(96, a[i], h[1 - i / 4], y[i]);
    }
}

// The S-box of AES on 32 bytes at once: x[i] holds bit i of each. The 69 gates were found by a
// search that started from the circuit of Boyar and Peralta.
INLINE void groestl_substitute(uint x[8])
{
    uint g0 = GATE(96, x[5], x[6], x[0]);
    uint g1 = GATE(69, x[5], x[3], x[1]);
    uint g2 = GATE(69, x[2], g1, x[7]);
    uint g3 = GATE(69, g0, g2, x[1]);
    uint g4 = GATE(99, x[5], g3, g1);
    uint g5 = GATE(a5, x[1], g0, x[7]);
    uint g6 = GATE(69, g0, g4, x[4]);
    uint g7 = GATE(66, g4, g5, g6);
    uint g8 = GATE(96, x[2], g7, x[7]);
    uint g9 = GATE(69, g6, x[5], x[1]);
    uint g10 = GATE(d8, g7, g8, g9);
    uint g11 = GATE(2d, g1, g10, g9);
    uint g12 = GATE(96, x[2], g9, g1);
    uint g13 = GATE(66, x[2], g12, x[0]);
    uint g14 = GATE(66, x[1], g13, g0);
    uint g15 = GATE(e1, g11, g14, g7);
    uint g16 = GATE(36, g3, g15, g2);
    uint g17 = GATE(39, x[7], g16, x[1]);
    uint g18 = GATE(c9, g8, g10, g14);
    uint g19 = GATE(96, x[7], g18, g9);
    uint g20 = GATE(b4, g19, g6, g12);
    uint g21 = GATE(65, g4, g13, g20);
    uint g22 = GATE(96, x[6], g15, g8);
    uint g23 = GATE(63, x[0], g22, g4);
    uint g24 = GATE(6c, g6, g23, g13);
    uint g25 = GATE(78, g21, g17, g24);
    uint g26 = GATE(6a, g5, g3, g18);
    uint g27 = GATE(78, g26, g0, x[7]);
    uint g28 = GATE(6a, g25, g27, g24);
    uint g29 = GATE(6a, g17, g28, g27);
    uint g30 = GATE(9a, g27, g28, g17);
    uint g31 = GATE(9c, g17, g27, g24);
    uint g32 = GATE(b4, g24, g21, g31);
    uint g33 = GATE(6a, g25, g30, g28);
    uint g34 = GATE(99, g30, g32, g33);
    uint g35 = GATE(3c, g29, g34, x[5]);
    uint g36 = GATE(99, g0, g32, g30);
    uint g37 = GATE(99, g0, g36, g35);
    uint g38 = GATE(ee, x[7], g37, g8);
    uint g39 = GATE(56, g7, g35, g38);
    uint g40 = GATE(78, g39, g32, x[1]);
    uint g41 = GATE(99, x[5], g14, g9);
    uint g42 = GATE(28, g36, g35, x[0]);
    uint g43 = GATE(6c, g41, g42, g33);
    uint g44 = GATE(e1, g43, g34, g5);
    uint g45 = GATE(12, x[7], g35, g2);
    uint g46 = GATE(c6, g9, g45, g29);
    uint g47 = GATE(6c, g32, g46, g0);
    uint g48 = GATE(69, g40, g44, g47);
    uint g49 = GATE(d2, g44, g36, g14);
    uint g50 = GATE(c9, g9, g49, g35);
    uint g51 = GATE(6c, x[0], g50, g33);
    uint g52 = GATE(69, g40, g51, g42);
    uint g53 = GATE(78, g47, g29, g6);
    uint g54 = GATE(7b, g13, g30, g4);
    uint g55 = GATE(69, g53, g54, g39);
    uint g56 = GATE(6c, g12, g49, g29);
    uint g57 = GATE(9c, g41, g56, g37);
    uint g58 = GATE(96, g50, g55, g57);
    uint g59 = GATE(78, g58, g30, g13);
    uint g60 = GATE(6a, g30, g6, g59);
    uint g61 = GATE(96, g60, g30, g29);
    uint g62 = GATE(8b, g61, g4, g60);
    uint g63 = GATE(78, g57, g33, g2);
    uint g64 = GATE(69, g4, g62, g63);
    uint g65 = GATE(96, g55, g46, g43);
    uint g66 = GATE(c9, g7, g63, g36);
    uint g67 = GATE(36, g8, g66, g35);
    uint g68 = GATE(c3, g58, g47, g39);
    x[0] = g48;
    x[1] = g52;
    x[2] = g64;
    x[3] = g65;
    x[4] = g55;
    x[5] = g67;
    x[6] = g68;
    x[7] = g59;
}
