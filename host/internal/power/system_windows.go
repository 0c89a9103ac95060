package power

import (
	"strconv"

	"golang.org/x/sys/windows/registry"
)

const howToGrant = "run Adit as administrator"

// bootID is Windows' count of its starts.
func bootID() string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters`, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer func() { _ = key.Close() }()
	count, _, _ := key.GetIntegerValue("BootId")
	return strconv.FormatUint(count, 10)
}
