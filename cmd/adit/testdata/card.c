// A stand-in for a card: as a layer of the OpenCL loader it passes PoCL's device off as an NVIDIA GPU, and
// as NVML it has that card's temperature and power limit. A test steers it through files in the folder $CARD.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *open_file(const char *name, const char *mode) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("CARD"), name);
    return fopen(path, mode);
}

static unsigned read_number(const char *name, unsigned otherwise) {
    FILE *file = open_file(name, "r");
    if (file) fscanf(file, "%u", &otherwise), fclose(file);
    return otherwise;
}

// The places of functions in cl_icd_dispatch, and the length of that table in OpenCL 3.0.
enum { GET_DEVICE_INFO = 3, CREATE_BUFFER = 14, ENQUEUE_KERNEL = 59, ENTRIES = 149 };
static void *driver[ENTRIES], *layer[ENTRIES];

#define ANSWER(...) do { \
    if (size_out) *size_out = sizeof(__VA_ARGS__); \
    if (value) memcpy(value, &(__VA_ARGS__), sizeof(__VA_ARGS__)); \
    return 0; \
} while (0)

static int get_device_info(void *device, unsigned key, size_t size, void *value, size_t *size_out) {
    switch (key) {
    case 0x1000: ANSWER((uint64_t){4});          // a GPU
    case 0x1001: ANSWER((uint32_t){0x10de});     // its vendor
    case 0x1030: ANSWER("cl_khr_pci_bus_info");  // its extensions
    case 0x1035: ANSWER((uint32_t){0});          // memory of its own
    case 0x410f: ANSWER((uint32_t[]){0, 1, 0, 0});
    }
    return ((__typeof__(get_device_info) *)driver[GET_DEVICE_INFO])(device, key, size, value, size_out);
}

static void *create_buffer(void *context, uint64_t flags, size_t size, void *host, int *status) {
    if (size >> 20 < read_number("refuses_mib", -1)) return ((__typeof__(create_buffer) *)driver[CREATE_BUFFER])(context, flags, size, host, status);
    *status = -4; // CL_MEM_OBJECT_ALLOCATION_FAILURE
    return NULL;
}

// Each launch takes a millisecond or more, and adds a byte to the file "launches".
static int enqueue_kernel(void *queue, void *kernel, unsigned axes, void *offset, void *global, void *local, unsigned waits, void *list, void *event) {
    char fault[4096];
    snprintf(fault, sizeof fault, "%s/faults_once", getenv("CARD"));
    if (unlink(fault) == 0) return -5; // CL_OUT_OF_RESOURCES
    FILE *launches = open_file("launches", "a");
    fputc('.', launches), fclose(launches), usleep(1000);
    return ((__typeof__(enqueue_kernel) *)driver[ENQUEUE_KERNEL])(queue, kernel, axes, offset, global, local, waits, list, event);
}

int clGetLayerInfo(unsigned key, size_t size, void *value, size_t *size_out) { ANSWER((uint32_t){100}); }

int clInitLayer(unsigned entries, void **next, unsigned *entries_out, void ***table) {
    memcpy(driver, next, sizeof driver);
    layer[GET_DEVICE_INFO] = get_device_info, layer[CREATE_BUFFER] = create_buffer, layer[ENQUEUE_KERNEL] = enqueue_kernel;
    *entries_out = ENTRIES, *table = layer;
    return 0;
}

enum { NVML_SUCCESS };

static int give(unsigned *to, unsigned value) { *to = value; return NVML_SUCCESS; }

int nvmlInit_v2(void) { return NVML_SUCCESS; }
int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, void **card) { return NVML_SUCCESS; }
int nvmlDeviceGetTemperature(void *card, int sensor, unsigned *to) { return give(to, read_number("celsius", 70)); }
int nvmlDeviceGetTemperatureThreshold(void *card, int threshold, unsigned *to) { return give(to, 93); }
int nvmlDeviceGetPowerManagementLimit(void *card, unsigned *to) { return give(to, read_number("milliwatts", 0)); }

int nvmlDeviceSetPowerManagementLimit(void *card, unsigned milliwatts) {
    FILE *file = open_file("milliwatts", "w");
    return fprintf(file, "%u", milliwatts), fclose(file);
}
