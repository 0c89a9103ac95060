// The method RUNS of write.cl: a counting sort by bin, into the stage.

#include "equihash/stage.cl"

INLINE void write_runs(const step_t *step, record_t *records, uint min_count, constant format_t *format, target_t target,
                       uint origin)
{
    local bins_t *bins = step->bins;
    uint bin_count = 1 << format->bin_bits;

    // Count the records of each bin.
    uint tickets[MAX_ITEMS];
    FOR_ITEMS(item, format->most)
        tickets[item] = exists(records, item, min_count) ? atomic_inc(&bins->ticket[records[item].bin]) : NO_BIN;
    sync_group();

    // Reserve room for each run, in its bucket and in the stage.
    uint row = format->log_rows && local_index() == LOCAL_SIZE - 1 ? atomic_inc(target.counters + bin_count) : 0;
    uint length[ITEMS(MAX_BINS)], first_slot[ITEMS(MAX_BINS)], first_place[ITEMS(MAX_BINS)];
    UNROLL
    for (uint item = 0; item < ITEMS(MAX_BINS); item++) {
        uint bin = entry_at(item);
        length[item] = first_slot[item] = first_place[item] = 0;
        if (bin < bin_count) {
            length[item] = low_bits(bins->ticket[bin], 16);
            first_slot[item] = atomic_add(target.counters + bin, length[item]);
        }
        if (any_lane_below(bin, bin_count))
            first_place[item] = lane_atomic_add(&bins->staged, length[item]);
        if (bin < bin_count)
            bins->ticket[bin] = first_place[item] - first_ticket(bin);
    }
    sync_group();

    // Fill the stage. The global atomics' answers are not needed until that is done.
    stage_t stage = stage_in(step->scratch, format);
    FOR_ITEMS(item, format->most) {
        uint ticket = tickets[item];
        if ((item + 1) * LOCAL_SIZE <= min_count || ticket != NO_BIN)
            stage_record(stage, format, *issuer_of(bins->ticket, ticket) + ticket, &records[item], ticket / first_ticket(1));
    }
    UNROLL
    for (uint item = 0; item < ITEMS(MAX_BINS); item++) {
        uint bin = entry_at(item);
        if (bin < bin_count)
            stage.runs[bin] = describe_run(format, bin, first_place[item], first_slot[item], length[item]);
    }
    if (format->log_rows && local_index() == LOCAL_SIZE - 1)
        target.log[bins->row = row] = origin;
    sync_group();

    copy_stage(stage, bins->staged, min_count, format, target);
    UNROLL
    for (uint item = 0; item < ITEMS(MAX_BINS); item++)
        if (format->log_rows && has_item(item, bin_count, bin_count))
            log_row(target.log, format->log_rows, format->bin_bits, bins->row)[entry_at(item)] =
                logged_run(first_slot[item], length[item]);
}
