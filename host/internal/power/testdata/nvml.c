// A stand-in for NVIDIA's library, with one card. Its settings are files in the folder $CARD, so that they outlast a process.
#include <nvml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_file(const char *name, const char *mode) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("CARD"), name);
    return fopen(path, mode);
}

static unsigned get(const char *name) {
    unsigned value = 0;
    FILE *file = open_file(name, "r");
    if (file) fscanf(file, "%u", &value), fclose(file);
    return value;
}

static nvmlReturn_t put(const char *name, unsigned value) {
    if (get("unprivileged")) return NVML_ERROR_NO_PERMISSION;
    FILE *file = open_file(name, "w");
    return fprintf(file, "%u", value), fclose(file), NVML_SUCCESS;
}

nvmlReturn_t nvmlInit_v2(void) { return NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *pci, nvmlDevice_t *card) { return strcmp(pci, "0000:fe:00.0") ? NVML_ERROR_NOT_FOUND : NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetPowerManagementLimit(nvmlDevice_t card, unsigned *to) { return *to = get("milliwatts"), NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetPowerManagementLimitConstraints(nvmlDevice_t card, unsigned *least, unsigned *most) { return *least = 100000, *most = 350000, NVML_SUCCESS; }

nvmlReturn_t nvmlDeviceSetPowerManagementLimit(nvmlDevice_t card, unsigned limit) {
    return limit < 100000 || limit > 350000 ? NVML_ERROR_INVALID_ARGUMENT : put("milliwatts", limit);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t card, unsigned long long *to) {
    return *to = get("lock") ? nvmlClocksThrottleReasonUserDefinedClocks : nvmlClocksThrottleReasonGpuIdle, NVML_SUCCESS;
}

// The file "lock" has the highest clock, or 0.
nvmlReturn_t nvmlDeviceSetGpuLockedClocks(nvmlDevice_t card, unsigned least, unsigned most) {
    if (get("pascal")) return NVML_ERROR_NOT_SUPPORTED;
    if (least == NVML_CLOCK_LIMIT_ID_UNLIMITED && most == NVML_CLOCK_LIMIT_ID_UNLIMITED) return put("lock", 0);
    return least > most || most >= NVML_CLOCK_LIMIT_ID_RANGE_START ? NVML_ERROR_INVALID_ARGUMENT : put("lock", most);
}
