// The method RUNS of write.cl: a counting sort by bin, into the stage.

#include "equihash/stage.cl"

INLINE void write_runs(const step_t *step, record_t *records, uint sure, constant format_t *format, target_t target,
                       uint origin)
{
    local bins_t *bins = step->bins;
    uint bin_count = 1 << format->bin_bits;

    // Count the records of each bin.
    uint tickets[MAX_TURNS];
    FOR_TURNS(turn, format->most)
        tickets[turn] = exists(records, turn, sure) ? atomic_inc(&bins->ticket[records[turn].bin]) : NO_BIN;
    sync_group();

    // Reserve room for each run, in its bucket and in the stage.
    uint row = format->log_rows && me() == LOCAL_SIZE - 1 ? atomic_inc(target.counters + bin_count) : 0;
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
            bins->ticket[bin] = first_place[turn] - first_ticket(bin);
    }
    sync_group();

    // Fill the stage. The global atomics' answers are not needed until that is done.
    stage_t stage = stage_in(step->scratch, format);
    FOR_TURNS(turn, format->most) {
        uint ticket = tickets[turn];
        if ((turn + 1) * LOCAL_SIZE <= sure || ticket != NO_BIN)
            stage_record(stage, format, *issuer_of(bins->ticket, ticket) + ticket, &records[turn], ticket / first_ticket(1));
    }
    UNROLL
    for (uint turn = 0; turn < TURNS(MAX_BINS); turn++) {
        uint bin = entry_at(turn);
        if (bin < bin_count)
            stage.runs[bin] = describe_run(format, bin, first_place[turn], first_slot[turn], length[turn]);
    }
    if (format->log_rows && me() == LOCAL_SIZE - 1)
        target.log[bins->row = row] = origin;
    sync_group();

    copy_stage(stage, bins->staged, sure, format, target);
    UNROLL
    for (uint turn = 0; turn < TURNS(MAX_BINS); turn++)
        if (format->log_rows && reaches(turn, bin_count, bin_count))
            log_row(target.log, format->log_rows, format->bin_bits, bins->row)[entry_at(turn)] =
                logged_run(first_slot[turn], length[turn]);
}
