// A stand-in for Level Zero, with an Arc card and a processor's graphics. The latter has one thermometer, and nothing else.
#include <level_zero/zes_api.h>

_Static_assert(sizeof(zes_pci_properties_t) == PCI_SIZE, "zesPCIProperties");
_Static_assert(sizeof(zes_temp_properties_t) == TEMP_SIZE, "zesTempProperties");
_Static_assert(sizeof(zes_freq_properties_t) == FREQ_SIZE, "zesFreqProperties");
_Static_assert(sizeof(zes_freq_state_t) == STATE_SIZE, "zesFreqState");

// Every handle points to a part.
typedef struct { int kind; double value; } Part;

static Part driver[1], devices[] = {{0, 0x0b}, {0, 0}};
static Part thermometers[] = {{ZES_TEMP_SENSORS_GLOBAL, 76}, {ZES_TEMP_SENSORS_MEMORY, 74}, {ZES_TEMP_SENSORS_GPU, 66.5}};
static Part clocks[] = {{ZES_FREQ_DOMAIN_GPU, 2400}, {ZES_FREQ_DOMAIN_MEMORY, -1}};
static Part fans[] = {{0, 0}, {0, 1480}};
// The kind is the joules from one reading to the next.
static Part power_domains[] = {{150}, {190}, {20}};

static ze_result_t list(Part *parts, uint32_t length, uint32_t *count, void *handles) {
    if (*count == 0 || *count > length) *count = length;
    for (uint32_t i = 0; handles && i < *count; i++) ((Part **)handles)[i] = parts + i;
    return ZE_RESULT_SUCCESS;
}

#define PART(handle) ((Part *)(handle))
#define ARC(device) (PART(device) == devices)
#define EXPECT(structure, type) if (structure->stype != ZES_STRUCTURE_TYPE_##type || structure->pNext) return ZE_RESULT_ERROR_INVALID_ARGUMENT

ze_result_t zesInit(uint32_t flags) { return ZE_RESULT_SUCCESS; }
ze_result_t zesDriverGet(uint32_t *count, zes_driver_handle_t *to) { return list(driver, 1, count, to); }
ze_result_t zesDeviceGet(zes_driver_handle_t of, uint32_t *count, zes_device_handle_t *to) { return list(devices, 2, count, to); }
ze_result_t zesDeviceEnumTemperatureSensors(zes_device_handle_t of, uint32_t *count, zes_temp_handle_t *to) { return list(thermometers, ARC(of) ? 3 : 1, count, to); }
ze_result_t zesDeviceEnumFrequencyDomains(zes_device_handle_t of, uint32_t *count, zes_freq_handle_t *to) { return list(clocks, 2 * ARC(of), count, to); }
ze_result_t zesDeviceEnumPowerDomains(zes_device_handle_t of, uint32_t *count, zes_pwr_handle_t *to) { return list(power_domains, 3 * ARC(of), count, to); }
ze_result_t zesDeviceEnumFans(zes_device_handle_t of, uint32_t *count, zes_fan_handle_t *to) {
    return ARC(of) ? list(fans, 2, count, to) : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

ze_result_t zesDevicePciGetProperties(zes_device_handle_t device, zes_pci_properties_t *to) {
    EXPECT(to, PCI_PROPERTIES);
    to->address = (zes_pci_address_t){.bus = PART(device)->value, .device = ARC(device) ? 0 : 2};
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesTemperatureGetProperties(zes_temp_handle_t thermometer, zes_temp_properties_t *to) {
    EXPECT(to, TEMP_PROPERTIES);
    to->type = PART(thermometer)->kind;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesFrequencyGetProperties(zes_freq_handle_t clock, zes_freq_properties_t *to) {
    EXPECT(to, FREQ_PROPERTIES);
    to->type = PART(clock)->kind;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesFrequencyGetState(zes_freq_handle_t clock, zes_freq_state_t *to) {
    EXPECT(to, FREQ_STATE);
    to->actual = PART(clock)->value;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesTemperatureGetState(zes_temp_handle_t thermometer, double *to) {
    *to = PART(thermometer)->value;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesPowerGetEnergyCounter(zes_pwr_handle_t domain, zes_power_energy_counter_t *to) {
    to->energy = PART(domain)->value += 1e6 * PART(domain)->kind;
    return ZE_RESULT_SUCCESS;
}

// Intel's driver for Windows gives no percentage.
ze_result_t zesFanGetState(zes_fan_handle_t fan, zes_fan_speed_units_t units, int32_t *to) {
    if (units != ZES_FAN_SPEED_UNITS_RPM) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    *to = PART(fan)->value;
    return ZE_RESULT_SUCCESS;
}
