// A stand-in for NVIDIA's library, with two cards. The second has no fan, like a server's.
#include <string.h>

enum { NVML_SUCCESS, NVML_ERROR_INVALID_ARGUMENT = 2, NVML_ERROR_NOT_SUPPORTED, NVML_ERROR_NOT_FOUND = 6, NVML_ERROR_DRIVER_NOT_LOADED = 9 };

#ifndef INIT
#define INIT NVML_SUCCESS
#endif

typedef struct { const char *pci; unsigned celsius, milliwatts, fan; } Card;

static Card cards[] = {{"0000:01:00.0", 64, 215500, 55}, {"0000:c1:00.0", 41, 690250, 0}};

static int give(unsigned *to, unsigned value) { *to = value; return NVML_SUCCESS; }

int nvmlInit_v2(void) { return INIT; }

int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, Card **card) {
    for (*card = cards; *card < cards + 2; ++*card)
        if (strcmp((*card)->pci, pci) == 0) return NVML_SUCCESS;
    return NVML_ERROR_NOT_FOUND;
}

int nvmlDeviceGetTemperature(Card *card, int sensor, unsigned *to) { return sensor ? NVML_ERROR_INVALID_ARGUMENT : give(to, card->celsius); }
int nvmlDeviceGetPowerUsage(Card *card, unsigned *to) { return give(to, card->milliwatts); }
int nvmlDeviceGetFanSpeed(Card *card, unsigned *to) { return card->fan ? give(to, card->fan) : NVML_ERROR_NOT_SUPPORTED; }

// The clocks are graphics, multiprocessor, memory and video.
int nvmlDeviceGetClockInfo(Card *card, int clock, unsigned *to) { return give(to, (unsigned[]){1905, 1900, 7000, 1650}[clock]); }

// The thresholds are shutdown and slowdown.
int nvmlDeviceGetTemperatureThreshold(Card *card, int threshold, unsigned *to) { return give(to, (unsigned[]){98, 93}[threshold]); }

// The first card drives a display, which takes 1 of its 8 GiB.
int nvmlDeviceGetDisplayActive(Card *card, unsigned *to) { return give(to, card == cards); }

int nvmlDeviceGetMemoryInfo(Card *card, struct { unsigned long long total, free, used; } *to) {
    to->total = 8ull << 30, to->used = card == cards ? 1 << 30 : 0, to->free = to->total - to->used;
    return NVML_SUCCESS;
}
