package doctor

import (
	"os"
	"os/user"
	"strconv"

	"golang.org/x/sys/unix"
)

func thisMachine() machine {
	m := machine{root: os.DirFS("/"), getenv: os.Getenv, mayUse: mayUse}
	m.cards = m.readBus()
	return m
}

func mayUse(node string) (allowed bool, group string) {
	var status unix.Stat_t
	if unix.Stat(node, &status) == nil {
		group = strconv.FormatUint(uint64(status.Gid), 10)
		if named, err := user.LookupGroupId(group); err == nil {
			group = named.Name
		}
	}
	return unix.Access(node, unix.R_OK|unix.W_OK) == nil, group
}
