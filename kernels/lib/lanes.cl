// Exchange between the lanes of a sub-group (a warp, a wavefront), without local memory.
//
// With LANES_LOCAL there is none, and a kernel goes through local memory. Otherwise every lane of
// the sub-group must reach each call together, and the work-group must be whole sub-groups.
// Nothing promises which work-items form a sub-group: use lane_id, never the local id, to name a lane.

#include "lib/base.cl"

#if LANES_SUBGROUP

#ifdef cl_intel_subgroups
#pragma OPENCL EXTENSION cl_intel_subgroups : enable
#elif defined(cl_khr_subgroups)
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

INLINE uint lane_id(void)
{
    return get_sub_group_local_id();
}

INLINE uint lane_count(void)
{
    return LANE_WIDTH ? LANE_WIDTH : get_sub_group_size();
}

// The work-item's number in its work-group, counted so that the lanes of a sub-group are neighbours.
INLINE uint lane_ordered_id(void)
{
    return get_sub_group_id() * (LANE_WIDTH ? LANE_WIDTH : get_max_sub_group_size()) + lane_id();
}

// The value that lane `from` passed.
INLINE uint lane_shuffle(uint value, uint from)
{
#ifdef cl_intel_subgroups
    return intel_sub_group_shuffle(value, from);
#else
    return sub_group_shuffle(value, from);
#endif
}

#else

// NVIDIA and AMD fill their warps and wavefronts in the order of local ids.
INLINE uint lane_ordered_id(void)
{
    return get_local_id(0);
}

#if !LANES_LOCAL

INLINE uint lane_id(void)
{
    return get_local_id(0) % LANE_WIDTH;
}

INLINE uint lane_count(void)
{
    return LANE_WIDTH;
}

INLINE uint lane_shuffle(uint value, uint from)
{
#if LANES_PTX
    uint result;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(result) : "r"(value), "r"(from));
    return result;
#else
    return __builtin_amdgcn_ds_bpermute(4 * from, value);
#endif
}

#endif
#endif
