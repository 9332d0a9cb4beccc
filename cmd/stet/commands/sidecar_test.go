//go:build linux

// Package commands tests run_command and job through the built binary.
package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"stet/guard"
	"stet/server/client"
	"stet/server/wire"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "stet-commands-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "stet")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "..").CombinedOutput(); err != nil {
		panic(string(output))
	}
	m.Run()
}

type object = map[string]any

// answer has the fields of every answer that these tests look at.
type answer struct {
	Status, Sandbox, Stdout, Stderr, Hint string
	Running, Truncated, Stopped           bool
	JobID                                 string   `json:"job_id"`
	WorkingDir                            string   `json:"working_dir"`
	ExitCode                              *int     `json:"exit_code"`
	TimedOut                              bool     `json:"timed_out"`
	FilesChanged                          []string `json:"files_changed"`
	UnsavedFiles                          []string `json:"unsaved_files"`
	Proposal                              struct {
		ID, Command, Sandbox, Risk string
		Warnings                   []string
		AlwaysAllow                string `json:"always_allow"`
	}
	Jobs []struct {
		ID string `json:"job_id"`
	}
}

// sidecar is a running `stet serve`, with the test as its owner.
type sidecar struct {
	*testing.T
	home, root string
	process    *exec.Cmd
	owner      *client.Client

	mu    sync.Mutex
	heard strings.Builder
}

func newSidecar(t *testing.T, settings object) *sidecar {
	base := guard.RealPath(t.TempDir())
	s := &sidecar{T: t, home: filepath.Join(base, "home"), root: filepath.Join(base, "ws")}
	s.must(os.Mkdir(s.home, 0o700))
	s.must(os.MkdirAll(filepath.Join(s.root, "sub"), 0o700))
	s.start(settings)
	return s
}

func (s *sidecar) start(settings object) {
	process := exec.Command(binary, "serve", "--root", s.root)
	process.Env, process.Stderr = []string{"HOME=" + s.home, "PATH=/usr/bin:/bin"}, os.Stderr
	input, err := process.StdinPipe()
	s.must(err)
	output, err := process.StdoutPipe()
	s.must(err)
	s.must(process.Start())
	s.Cleanup(func() { input.Close(); _ = process.Wait() })
	s.process = process
	s.owner, err = client.Own(context.Background(), struct {
		io.Reader
		io.WriteCloser
	}{output, input}, client.Owner{Name: "editor", Capabilities: wire.Capabilities{Review: true}, Settings: settings, Handle: s.hear})
	s.must(err)
}

func (s *sidecar) hear(_ context.Context, method string, params []byte) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintf(&s.heard, "%s %s\n", method, params)
	return nil, nil
}

func (s *sidecar) heardSoFar() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.heard.String()
}

func (s *sidecar) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *sidecar) expect(holds bool, got ...any) {
	s.Helper()
	if !holds {
		shown, _ := json.Marshal(got)
		s.Fatalf("got %.2000s", shown)
	}
}

func (s *sidecar) attach(name string) *client.Client {
	assistant, err := client.Attach(context.Background(), s.owner.Socket, wire.AttachParams{Protocol: wire.AttachProtocol, Name: name, Root: s.root})
	s.must(err)
	s.Cleanup(assistant.Close)
	return assistant
}

func try(ctx context.Context, caller *client.Client, name string, params object) (got answer, err error) {
	var raw json.RawMessage
	if err = caller.Call(ctx, "stet/"+name, params, &raw); err == nil {
		err = json.Unmarshal(raw, &got)
	}
	return got, err
}

func (s *sidecar) callAs(caller *client.Client, name string, params object) answer {
	s.Helper()
	got, err := try(s.Context(), caller, name, params)
	s.must(err)
	return got
}

func (s *sidecar) call(name string, params object) answer {
	s.Helper()
	return s.callAs(s.owner, name, params)
}

func (s *sidecar) run(command string) answer {
	s.Helper()
	return s.call("run_command", object{"command": command})
}

func (s *sidecar) needs(sandbox string) {
	if s.call("status", nil).Sandbox != sandbox {
		s.Skipf("%s does not work here", sandbox)
	}
}

func (s *sidecar) has(name string) bool {
	_, err := os.Stat(filepath.Join(s.root, name))
	return err == nil
}

// linger is a command whose two children can be found by name.
const linger = `for i in 1 2; do (exec -a "$PWD/lingering" sleep 600) & done; wait`

func (s *sidecar) lingering() (count int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.HasPrefix(string(line), s.root+"/lingering") {
			count++
		}
	}
	return count
}

func (s *sidecar) waitFor(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting until %s", what)
		}
	}
}
