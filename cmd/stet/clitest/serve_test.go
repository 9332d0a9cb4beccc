//go:build unix

package clitest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"stet/cmd/stet/stettest"
)

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"capabilities":{"experimental":{"stet":true}}}}`

// serve returns a sidecar that has answered initialize.
func (w *world) serve(flags ...string) (sidecar *exec.Cmd, stdin io.WriteCloser, stdout io.ReadCloser) {
	w.Helper()
	sidecar = w.command(stettest.Binary, append([]string{"serve", "--lines"}, flags...)...)
	stdin, _ = sidecar.StdinPipe()
	stdout, _ = sidecar.StdoutPipe()
	stettest.Must(w, sidecar.Start())
	fmt.Fprintln(stdin, initialize)
	_, err := bufio.NewReader(stdout).ReadString('\n')
	stettest.Must(w, err)
	return sidecar, stdin, stdout
}

func TestServeSpeaksLSPFraming(t *testing.T) {
	w := newWorld(t)
	command := w.command(stettest.Binary, "serve", "--stdio")
	command.Stdin = strings.NewReader(fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(initialize), initialize))
	w.launch(command).exits(0).prints("Content-Length: ", `"version":"1.2.3"`)
}

func TestServeEndsCleanlyOnASignal(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorld(t)
			sidecar, _, _ := w.serve()
			stettest.Must(w, sidecar.Process.Signal(signal))
			stettest.Must(w, sidecar.Wait())
			if left, _ := filepath.Glob(filepath.Join(w.Home, ".local/state/stet/run/*.s*")); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestClosedStdoutDoesNotKillServe(t *testing.T) {
	w := newWorld(t)
	sidecar, stdin, stdout := w.serve("--auto-approve=edits")
	stdout.Close()
	var requests strings.Builder
	for i := range 20 {
		fmt.Fprintf(&requests, `{"jsonrpc":"2.0","id":%d,"method":"stet/write_file","params":{"path":"f%[1]d","content":"whole"}}`+"\n", i+1)
	}
	_, _ = io.WriteString(stdin, requests.String())
	stdin.Close()
	stettest.Must(w, sidecar.Wait())
	files, _ := os.ReadDir(w.Root)
	for _, file := range files {
		w.Expect(file.Name(), "whole")
	}
	if len(files) == 0 {
		t.Error("nothing was committed")
	}
}

func TestCommandsStillDieOfAClosedPipe(t *testing.T) {
	w := newWorld(t)
	sidecar, stdin, _ := w.serve("--auto-approve=all")
	w.stet(0, "call", "run_command", "command=yes | head -1").has("stdout", "y\n", "stderr", "")
	stdin.Close()
	stettest.Must(w, sidecar.Wait())
}
