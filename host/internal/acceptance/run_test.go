//go:build linux

package acceptance

import (
	"fmt"
	"os"
	"testing"

	"adit/internal/testenv"
)

// The script runs beside a set-up that builds nothing, and finds the miner built.
func TestRunScriptAddsTheDemoOnlyToAFileWithoutAPool(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	check(t, os.Mkdir(root+"/build", 0o700))
	check(t, os.Symlink(builtMiner(t), root+"/build/adit"))
	check(t, os.Symlink(testenv.Root()+"/scripts/run", root+"/run"))
	for name, text := range map[string]string{
		"setup.sh":   `root=$(dirname "$0"); need_go() { :; }; go() { :; }; say() { :; }`,
		"knobs.toml": fmt.Sprintf("algo = %q", cheap),
		"rig.toml":   fmt.Sprintf("algo = %q\nurl = %q\nuser = 'WALLET'", cheap, talkativePool(t)),
	} {
		check(t, os.WriteFile(root+"/"+name, []byte(text), 0o600))
	}
	for file, user := range map[string]string{"rig.toml": "WALLET", "knobs.toml": "demo"} {
		command := outside(t, "bash", root+"/run", "-c", root+"/"+file, "--shares-limit", "1")
		command.Env = append(command.Env, usualCache(t))
		out, err := command.CombinedOutput()
		check(t, err)
		wantText(t, string(out), "logged in as "+user)
	}
}
