// What every kernel uses. The host defines, for every program:
//
//   ISA_PTX, ISA_AMDGCN, ISA_INTEL   1 if that vendor's GPU instructions may be used, else 0
//   PTX_ARCH                         NVIDIA's compute capability, such as 90, or 0
//   LANES_PTX, LANES_AMDGCN, LANES_SUBGROUP, LANES_LOCAL
//                                    exactly one is 1: how work-items exchange values (lib/lanes.cl)
//   LANE_WIDTH                       the width of a sub-group, or 0 if the driver chooses it

// Loops over private arrays are unrolled and their functions inlined, so that every index is a
// constant and the arrays stay in registers.
//
// Intel's GPU compiler drops the pragmas of a function's loops if it meets a call before it has read
// the callee. It reads static functions callers first, and others in the order of the source.
#ifdef cl_intel_subgroups
#define INLINE __attribute__((always_inline))
#else
#define INLINE static inline __attribute__((always_inline))
#endif
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define UNROLL_BY(n) PRAGMA(unroll n)
#define PRAGMA(text) _Pragma(#text)

#if LANES_SUBGROUP && LANE_WIDTH
#define SUB_GROUP_ATTRIBUTE __attribute__((intel_reqd_sub_group_size(LANE_WIDTH)))
#else
#define SUB_GROUP_ATTRIBUTE
#endif

// Declares a kernel that runs in work-groups of exactly `size`.
#define KERNEL(size) kernel __attribute__((reqd_work_group_size(size, 1, 1))) SUB_GROUP_ATTRIBUTE void

#define DIV_UP(x, y) (((x) + (y) - 1) / (y))

INLINE uint swap_bytes(uint x)
{
    return as_uint(as_uchar4(x).wzyx);
}

// Waits for the work-group, and makes its writes to local memory visible to all of it.
INLINE void sync_group(void)
{
    barrier(CLK_LOCAL_MEM_FENCE);
}
