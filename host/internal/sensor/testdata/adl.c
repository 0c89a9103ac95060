// A stand-in for AMD's Display Library, with an RX 7000 card on two outputs, an RX 6000 card, an RX 580 and a Ryzen's graphics.
#include <stdbool.h>
#include <stdlib.h>

// No registry has AMD's headers. With their folder in CPATH, they take the place of the lines that follow.
#if __has_include(<adl_structures.h>)
#define _WIN64 1
#include <adl_structures.h>
#else
typedef struct { int iSize, iAdapterIndex; char before[256]; int iBusNumber, iDeviceNumber, iFunctionNumber; char after[1296]; } AdapterInfo;
typedef struct { int size; struct { int supported, value; } sensors[256]; } ADLPMLogDataOutput;
enum { ADL_OK, ADL_ERR_INVALID_PARAM = -3, ADL_ERR_NOT_SUPPORTED = -8, ODN_GPU_TOTAL_POWER = 0 };
enum { ADL_PMLOG_CLK_GFXCLK = 1, ADL_PMLOG_CLK_MEMCLK, ADL_PMLOG_TEMPERATURE_EDGE = 8, ADL_PMLOG_TEMPERATURE_MEM, ADL_PMLOG_FAN_RPM = 14,
    ADL_PMLOG_FAN_PERCENTAGE, ADL_PMLOG_ASIC_POWER = 23, ADL_PMLOG_TEMPERATURE_HOTSPOT = 27, ADL_PMLOG_TEMPERATURE_GFX, ADL_PMLOG_BOARD_POWER = 73 };
#endif

_Static_assert(sizeof(AdapterInfo) == ADAPTER_SIZE, "adlAdapter");
_Static_assert(sizeof(ADLPMLogDataOutput) == LOG_SIZE, "adlSensorLog");

enum { RX_7000, RX_6000 = 2, RX_580, RYZEN, ADAPTERS };

int ADL2_Main_Control_Create(void *(*allocate)(int), int only_present, int **context) {
    *context = allocate(ADAPTERS * sizeof **context);
    (*context)[0] = (*context)[1] = 0x03, (*context)[RX_6000] = 0x0c, (*context)[RX_580] = 0x21, (*context)[RYZEN] = 0x30;
    return ADL_OK;
}

int ADL2_Adapter_NumberOfAdapters_Get(int *context, int *count) { return *count = ADAPTERS, ADL_OK; }

int ADL2_Adapter_AdapterInfo_Get(int *buses, AdapterInfo *to, int bytes) {
    if (bytes != ADAPTERS * sizeof *to) return ADL_ERR_INVALID_PARAM;
    for (int i = 0; i < ADAPTERS; i++) to[i] = (AdapterInfo){.iAdapterIndex = i, .iBusNumber = buses[i], .iFunctionNumber = i == RYZEN};
    return ADL_OK;
}

#define LOG(sensor, reading) log->sensors[ADL_PMLOG_##sensor].supported = 1, log->sensors[ADL_PMLOG_##sensor].value = reading

int ADL2_New_QueryPMLogData_Get(int *context, int adapter, ADLPMLogDataOutput *log) {
    if (adapter == RX_580) return ADL_ERR_NOT_SUPPORTED;
    if (adapter == RYZEN) return LOG(TEMPERATURE_GFX, 48), ADL_OK;
    LOG(TEMPERATURE_EDGE, 61), LOG(TEMPERATURE_MEM, 80), LOG(TEMPERATURE_HOTSPOT, 78), LOG(ASIC_POWER, 203);
    LOG(FAN_PERCENTAGE, 60), LOG(FAN_RPM, 1900), LOG(CLK_GFXCLK, 2250), LOG(CLK_MEMCLK, 2487);
    if (adapter != RX_6000) LOG(BOARD_POWER, 255);
    return ADL_OK;
}

int ADL2_OverdriveN_Temperature_Get(int *context, int adapter, int sensor, int *to) {
    return adapter == RX_580 && sensor == 1 ? *to = 71500, ADL_OK : ADL_ERR_NOT_SUPPORTED;
}

int ADL2_Overdrive6_CurrentPower_Get(int *context, int adapter, int kind, int *to) {
    return adapter == RX_580 && kind == ODN_GPU_TOTAL_POWER ? *to = 120 << 8 | 64, ADL_OK : ADL_ERR_NOT_SUPPORTED;
}
