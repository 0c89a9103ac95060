// A stand-in for NVIDIA's library, with two cards. The second is a server's: it has no fan, and gives its memory's temperature.
#include <nvml.h>
#include <string.h>

#ifndef INIT
#define INIT NVML_SUCCESS
#endif

_Static_assert(sizeof(nvmlFieldValue_t) == FIELD_SIZE, "nvmlField");

static struct nvmlDevice_st { const char *pci; unsigned celsius, milliwatts, fan, memory_celsius; } cards[] = {
    {"0000:01:00.0", 64, 215500, 55, 0}, {"0000:c1:00.0", 41, 690250, 0, 58},
};

static nvmlReturn_t give(unsigned *to, unsigned value) {
    if (!value) return NVML_ERROR_NOT_SUPPORTED;
    *to = value;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlInit_v2(void) { return INIT; }

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *pci, nvmlDevice_t *card) {
    if (strcmp(pci, "crash") == 0) __builtin_trap();
    for (*card = cards; *card < cards + 2; ++*card)
        if (strcmp((*card)->pci, pci) == 0) return NVML_SUCCESS;
    return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t card, nvmlTemperatureSensors_t sensor, unsigned *to) {
    return give(to, sensor == NVML_TEMPERATURE_GPU ? card->celsius : 0);
}

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t card, nvmlTemperatureThresholds_t threshold, unsigned *to) {
    return give(to, threshold == NVML_TEMPERATURE_THRESHOLD_SLOWDOWN ? 93 : 98);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t card, nvmlClockType_t clock, unsigned *to) {
    return give(to, clock == NVML_CLOCK_GRAPHICS ? 1905 : clock == NVML_CLOCK_MEM ? 7000 : 1650);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t card, unsigned *to) { return give(to, card->milliwatts); }
nvmlReturn_t nvmlDeviceGetFanSpeed(nvmlDevice_t card, unsigned *to) { return give(to, card->fan); }

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t card, int count, nvmlFieldValue_t *fields) {
    for (nvmlFieldValue_t *field = fields; field < fields + count; field++) {
        field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT, field->value.uiVal = 77;
        field->nvmlReturn = give(&field->value.uiVal, field->fieldId == NVML_FI_DEV_MEMORY_TEMP ? card->memory_celsius : 0);
    }
    return NVML_SUCCESS;
}

// The first card drives a display, which takes 1 of its 8 GiB.
nvmlReturn_t nvmlDeviceGetDisplayActive(nvmlDevice_t card, nvmlEnableState_t *to) {
    *to = card == cards ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t card, nvmlMemory_t *to) {
    to->total = 8ull << 30, to->used = card == cards ? 1 << 30 : 0, to->free = to->total - to->used;
    return NVML_SUCCESS;
}
