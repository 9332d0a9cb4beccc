// Package stress runs the built binary under kills and contention.
// The runs are small unless STET_STRESS=1.
package stress

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"stet/guard"
	"stet/server/client"
	"stet/server/wire"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "stet-stress")
	if err == nil {
		binary = filepath.Join(dir, "stet.exe") // Windows needs the suffix, and others do not mind it
		build := exec.Command("go", "build", "-o", binary, "stet/cmd/stet")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, "cannot build stet:", err)
	}
	os.RemoveAll(dir)
	os.Exit(status)
}

func sized(small, full int) int {
	if os.Getenv("STET_STRESS") != "" {
		return full
	}
	return small
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// machine is a home directory with a workspace beside it.
type machine struct{ home, root string }

func newMachine(t *testing.T, files map[string]string) machine {
	base := guard.RealPath(t.TempDir())
	m := machine{home: filepath.Join(base, "home"), root: filepath.Join(base, "ws")}
	must(t, os.Mkdir(m.home, 0o700))
	for name, content := range files {
		path := filepath.Join(m.root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(content), 0o666))
	}
	t.Cleanup(func() {
		stderr, _ := os.ReadFile(m.stderrPath())
		for line := range strings.Lines(string(stderr)) {
			if !strings.Contains(line, "Took back the interrupted change") && !strings.Contains(line, "Completed the interrupted change") {
				t.Errorf("a sidecar said: %s", line)
			}
		}
	})
	return m
}

func (m machine) stderrPath() string { return filepath.Join(m.home, "stderr") }

type sidecar struct {
	io.ReadCloser
	input   io.WriteCloser
	process *exec.Cmd
}

func (s *sidecar) Write(data []byte) (int, error) { return s.input.Write(data) }

func (s *sidecar) Close() error { return s.input.Close() }

func (s *sidecar) kill() {
	_ = s.process.Process.Kill()
	_, _ = s.process.Process.Wait()
}

func (m machine) spawn(t *testing.T) *sidecar {
	s := &sidecar{process: exec.Command(binary, "serve", "--root", m.root)}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "XDG_") && !strings.HasPrefix(variable, "STET_") {
			s.process.Env = append(s.process.Env, variable)
		}
	}
	s.process.Env = append(s.process.Env, "HOME="+m.home, "USERPROFILE="+m.home)
	stderr, err := os.OpenFile(m.stderrPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	defer stderr.Close()
	s.process.Stderr = stderr
	s.input, err = s.process.StdinPipe()
	must(t, err)
	s.ReadCloser, err = s.process.StdoutPipe()
	must(t, err)
	must(t, s.process.Start())
	return s
}

func (s *sidecar) own(settings map[string]any) (*client.Client, error) {
	return client.Own(context.Background(), s, client.Owner{Name: "stress", Capabilities: wire.Capabilities{Review: true}, Settings: settings})
}

type call struct {
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments"`
}

func write(path, content string) call {
	return call{"write_file", map[string]any{"path": path, "content": content}}
}

func patch(path, oldText, newText string) call {
	return call{"patch_file", map[string]any{"path": path, "old_text": oldText, "new_text": newText}}
}

func appendTo(path, content string) call {
	return call{"append_file", map[string]any{"path": path, "content": content}}
}

func batch(calls ...call) call { return call{"apply_changes", map[string]any{"changes": calls}} }

// land makes a change, and approves it if it waits. It returns nil only if the sidecar said "committed".
func (c call) land(caller *client.Client) error {
	var result struct {
		Status   string
		Proposal struct{ ID string }
	}
	arguments, _ := json.Marshal(c.Arguments)
	answer, err := caller.Tool(context.Background(), c.Tool, arguments, nil)
	if err == nil && json.Unmarshal(answer, &result) == nil && result.Status == "pending" {
		if answer, err = caller.Commit(context.Background(), wire.CommitParams{ID: result.Proposal.ID}, nil); err == nil {
			err = json.Unmarshal(answer, &result)
		}
	}
	if err == nil && result.Status != "committed" {
		err = fmt.Errorf("%s answered %s", c.Tool, answer)
	}
	return err
}
