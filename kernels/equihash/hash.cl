// Layer 0. Each work-item makes HASHES hashes. A record is a string without its last DROPPED_BITS,
// which expand.cl needs for only a few candidates. It hashes those again, unless the records lie in
// sectors, whose spare last word holds the string's end.

INLINE void hash_tile(const step_t *step, const blake2b_midstate_t *midstate, uint first, uint end)
{
    constant format_t *format = &HASHED;
    // The last tile may run past the last string. Among millions, rehash can be left to refuse those few.
    bool keeps_all = INDEX_BITS > 24 && format->log_rows > 0;
    record_t records[HASHES * STRINGS_PER_HASH];
    open_bins(step->bins, format);

    UNROLL
    for (uint item = 0; item < HASHES; item++) {
        uint number = first + entry_at(item);
        digest_t digest = digest_of(midstate, number);
        UNROLL
        for (uint string = 0; string < STRINGS_PER_HASH; string++) {
            record_t *record = &records[item * STRINGS_PER_HASH + string];
            uint index = number * STRINGS_PER_HASH + string;
            cut_string(record, &digest, string);
            address_record(record, index << (32 - INDEX_BITS), 0, format);
            if (!keeps_all && index >= min(end * STRINGS_PER_HASH, 1u << INDEX_BITS))
                record->bin = NO_BIN;
        }
    }

    if (USES(format, RUNS))
        sync_group();
    write_records(step, records, keeps_all ? format->most : 0, format, target_at(step, step->places->hashed), first);
}
