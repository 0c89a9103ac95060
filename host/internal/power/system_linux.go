package power

import (
	"os"
	"strings"
)

const howToGrant = "run `sudo systemctl enable --now adit-limits.socket` and mine in the group video, as the service does, or run Adit as root"

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}
