// A split and the round after it, in one launch. The work comes in legs, and each work-group takes the
// next job of the list:
//
//   leg l: | the tiles of coarse bucket l | the buckets of coarse bucket l - LEAD |
//
// So the round reads what the split has only just written, much of it from the cache. A bucket waits
// for the tiles of its coarse bucket. Those are earlier jobs, whose work-groups are running already and
// wait for nothing, so the order in which a device starts work-groups does not matter.

#define COARSE_BUCKETS (BUCKETS >> SPLIT_BITS)
#define LEG (TILES + (1 << SPLIT_BITS))
#define NO_BUCKET 0xffffffffu

// Each count has a sector to itself.
typedef struct {
    uint value, padding[7];
} count_t;

typedef struct {
    count_t jobs_taken, tiles_done[COARSE_BUCKETS];
} relay_t;

// A work-group that sees a count raised also sees all that was written before it was. PTX promises that
// for the whole device. OpenCL C 1.2 does not, but a processor's caches agree in any case.
INLINE void raise_count(global count_t *count)
{
#if ISA_PTX
    __asm__ volatile("red.release.gpu.global.add.u32 [%0], 1;" : : "l"(&count->value) : "memory");
#else
    atomic_inc(&count->value);
#endif
}

INLINE uint read_count(global count_t *count)
{
#if ISA_PTX
    uint value;
    __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(&count->value) : "memory");
    return value;
#else
    return atomic_or(&count->value, 0);
#endif
}

// Gives the work-group the next job, once that can begin.
INLINE uint take_job(const step_t *step, global relay_t *relay)
{
    if (me() == 0) {
        uint job = atomic_inc(&relay->jobs_taken.value), leg = job / LEG;
        if (job % LEG >= TILES && leg >= LEAD)
            while (read_count(&relay->tiles_done[leg - LEAD]) < TILES)
                continue;
        step->bins->job = job;
    }
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    return step->bins->job;
}

// Does the next job if it is a tile. If it is a bucket, this gives its number.
INLINE uint split_or_take_bucket(const step_t *step)
{
    global relay_t *relay = (global relay_t *)array_at(step->memory, step->places.relay);
    uint job = take_job(step, relay), leg = job / LEG, part = job % LEG;
    if (part >= TILES)
        return leg < LEAD ? NO_BUCKET : ((leg - LEAD) << SPLIT_BITS) + part - TILES;
    if (leg < COARSE_BUCKETS) {
        split_tile(step, leg * TILES + part);
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (me() == 0)
            raise_count(&relay->tiles_done[leg]);
    }
    return NO_BUCKET;
}
