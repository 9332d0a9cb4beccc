package shell

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"stet/guard/fault"
	"stet/guard/settings"
)

// scatter starts five processes that each leave the shell in another way. Their command lines name the workspace.
func scatter(f *fixture) string {
	f.write("linger", "#!/bin/bash\necho >>started\nexec -a \"$PWD/lingering\" sleep 600\n")
	return `./linger & (./linger &); setsid ./linger >/dev/null 2>&1 & (trap '' TERM HUP; ./linger &); (setsid env -i ./linger &)
		until [ "$(wc -l <started)" = 5 ]; do sleep 0.01; done 2>/dev/null; `
}

func lingering(f *fixture) (count int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.HasPrefix(string(line), f.path("lingering")) {
			count++
		}
	}
	return count
}

func TestACancelLeavesNoDescendant(t *testing.T) {
	eachSandbox(t, func(t *testing.T, f *fixture) {
		command := f.prepare(scatter(f) + `trap 'sleep 0.02; touch cleaned; exit' TERM; touch ready; wait`)
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan int)
		go func() {
			exitCode, _ := command.Run(ctx, io.Discard, io.Discard, func() {})
			ended <- exitCode
		}()
		waitFor(t, "all have started", func() bool { return lingering(f) == 5 && exists(f.path("ready")) })
		cancel()
		if exitCode, left := <-ended, lingering(f); exitCode <= 128 || left != 0 || !exists(f.path("cleaned")) {
			t.Errorf("exit code %d, %d processes left, cleaned up: %v", exitCode, left, exists(f.path("cleaned")))
		}
	}, settings.SandboxOff)
}

func TestChildrenEndWithTheCommand(t *testing.T) {
	eachSandbox(t, func(t *testing.T, f *fixture) {
		if output := f.succeeds(scatter(f) + "echo done"); output != "done\n" {
			t.Errorf("printed %q", output)
		}
		waitFor(t, "none is left", func() bool { return lingering(f) == 0 })
	}, settings.SandboxOff)
}

func TestKillingTheSidecarLeavesNoDescendant(t *testing.T) {
	eachSandbox(t, func(t *testing.T, f *fixture) {
		sidecar := exec.CommandContext(t.Context(), "/proc/self/exe", f.root, scatter(f)+"wait")
		sidecar.Env = append(os.Environ(), sidecarVariable+"="+f.settings.Sandbox)
		must(t, sidecar.Start())
		waitFor(t, "all have started", func() bool { return lingering(f) == 5 })
		must(t, sidecar.Process.Kill())
		_ = sidecar.Wait()
		waitFor(t, "none is left", func() bool { return lingering(f) == 0 })
	}, settings.SandboxOff)
}

func TestExitCodesAndSurroundings(t *testing.T) {
	eachSandbox(t, func(t *testing.T, f *fixture) {
		f.settings.Env = map[string]string{"ADDED": "a b\nc"}
		for text, want := range map[string]string{
			"exit 3":                       "3:",
			"kill -9 $$":                   "137:",
			"cat":                          "0:",
			"yes | head -1":                "0:y\n",
			"-x 2>/dev/null":               "127:",
			`echo "$PWD $ADDED $PAGER"`:    "0:" + f.root + " a b\nc cat\n",
			"{ : </dev/tty; } 2>/dev/null": "1:",
			"echo -n " + strings.Repeat(" ", maxCommandBytes-9) + "x": "0:x",
		} {
			if exitCode, output := f.execute(f.prepare(text)); fmt.Sprint(exitCode, ":", output) != want {
				t.Errorf("%.40s: got %d:%q, want %q", text, exitCode, output, want)
			}
		}
	}, settings.SandboxOff)
}

func TestAFailureToStartIsAnErrorAndNotAnExitCode(t *testing.T) {
	eachSandbox(t, func(t *testing.T, f *fixture) {
		f.write("file", "")
		command := f.prepare("true")
		command.Dir, _ = f.scope.Resolve("file")
		_, err := command.Run(t.Context(), io.Discard, io.Discard, func() { t.Error("it started") })
		if !fault.Is(err, fault.IO) || !strings.Contains(err.Error(), "ot a directory") {
			t.Errorf("got %v", err)
		}
	}, settings.SandboxOff)
}
