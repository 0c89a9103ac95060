package algo

import (
	"adit/host/internal/work"
)

// knownEquihashJob has a header in which no byte is zero, so that a kernel which ignores one fails.
func knownEquihashJob() *work.Job {
	header := make([]byte, work.ZcashHeaderSize)
	for i := range header {
		header[i] = byte(i + 101)
	}
	return &work.Job{Header: header, Personal: work.Personal([]byte("AditTest")), FreeBytes: 1, Target: work.EasiestTarget()}
}
