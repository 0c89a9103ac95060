// The method RUNS of write.cl: a counting sort by bin, into the stage.

#include "equihash/stage.cl"

INLINE void write_runs(const step_t *step, record_t *records, uint sure, constant format_t *format, target_t target)
{
    local bins_t *bins = step->bins;
    uint bin_count = 1 << format->bin_bits;

    // Count the records of each bin.
    uint tickets[MAX_TURNS];
    FOR_TURNS(turn, format->most)
        tickets[turn] = exists(records, turn, sure) ? atomic_inc(&bins->ticket[records[turn].bin]) : NO_BIN;
    sync_group();

    // Reserve room for each run, in its bucket and in the stage.
    uint length[TURNS(MAX_BINS)], first_slot[TURNS(MAX_BINS)], first_place[TURNS(MAX_BINS)];
    UNROLL
    for (uint turn = 0; turn < TURNS(MAX_BINS); turn++) {
        uint bin = entry_at(turn);
        length[turn] = first_slot[turn] = first_place[turn] = 0;
        if (bin < bin_count) {
            length[turn] = low_bits(bins->ticket[bin], 16);
            first_slot[turn] = atomic_add(target.counters + bin, length[turn]);
        }
        if (any_lane_below(bin, bin_count))
            first_place[turn] = lane_reserve(&bins->staged, length[turn]);
        if (bin < bin_count)
            bins->ticket[bin] = first_place[turn] - (bin << 16);
    }
    sync_group();

    // Fill the stage. The global atomics' answers are not needed until that is done.
    stage_t stage = stage_in(step->scratch, format);
    FOR_TURNS(turn, format->most) {
        uint ticket = tickets[turn], bin = ticket >> 16;
        if ((turn + 1) * LOCAL_SIZE <= sure || ticket != NO_BIN)
            stage_record(stage, format, bins->ticket[bin] + ticket, &records[turn], bin);
    }
    UNROLL
    for (uint turn = 0; turn < TURNS(MAX_BINS); turn++) {
        uint bin = entry_at(turn);
        if (bin < bin_count)
            bins->run[bin] = describe_run(format, bin, first_place[turn], first_slot[turn], length[turn]);
    }
    sync_group();

    copy_stage(stage, bins, sure, format, target);
}
