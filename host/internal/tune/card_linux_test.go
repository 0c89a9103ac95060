package tune

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"adit/host/internal/worker"
)

// pidVariable names a file in which each worker of this test leaves its process id.
const pidVariable = "ADIT_TEST_PID_FILE"

func init() {
	if path := os.Getenv(pidVariable); path != "" {
		_ = os.WriteFile(path, []byte(strconv.Itoa(os.Getpid())), 0o600)
	}
}

func TestACrashAndAHangAreSurvived(t *testing.T) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	t.Setenv(pidVariable, pidFile)
	card, s, _ := openCard(t)
	signal := func(signal syscall.Signal) {
		if err := syscall.Kill(must(strconv.Atoi(string(must(os.ReadFile(pidFile))))), signal); err != nil {
			t.Error(err)
		}
	}
	must(card.measure(t.Context(), s, false, 0))
	signal(syscall.SIGKILL)
	if _, err := card.measure(t.Context(), s, false, 0); !errors.Is(err, worker.ErrDied) {
		t.Errorf("after a crash: %v", err)
	}

	launch, patience := card.launch, card.patience
	card.patience = time.Second
	card.launch = func(ctx context.Context, setup worker.Setup, watch worker.Watch) (*worker.Process, error) {
		progress := watch.Progress
		watch.Progress = func(p worker.Progress) {
			if progress(p); p.Testing {
				signal(syscall.SIGSTOP)
			}
		}
		return launch(ctx, setup, watch)
	}
	// A quick self-test may pass before the signal lands; then it is the run that freezes.
	if _, err := card.measure(t.Context(), s, false, 0); !errors.Is(err, worker.ErrFroze) {
		t.Errorf("after a hang: %v", err)
	}

	card.launch, card.patience = launch, patience
	must(card.measure(t.Context(), s, false, 0))
}
