//go:build unix

// Package mcptest tests `stet mcp` through the real binary: on the wire from Go,
// and under the official TypeScript clients, which need `npm ci` here first.
package mcptest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stet/server/client"
	"stet/server/wire"
)

// patience only ends a test that would hang.
const patience = 30 * time.Second

var binary string

type object = map[string]any

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "stet-mcptest")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "stet")
	if output, err := exec.Command("go", "build", "-o", binary, "..").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building stet: %v\n%s", err, output))
	}
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case value, open := <-from:
		if open {
			return value
		}
	case <-time.After(patience):
	}
	t.Fatal("nothing more came")
	panic("unreachable")
}

// project is a workspace with a.txt in it, and a home directory.
type project struct {
	t          testing.TB
	home, root string
	// dir is where processes start.
	dir string
	env []string
}

const original = "one\ntwo\n"

var patch = object{"path": "a.txt", "old_text": "two", "new_text": "TWO"}

func newProject(t *testing.T) *project {
	t.Parallel()
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := &project{t: t, home: filepath.Join(base, "home"), root: filepath.Join(base, "ws"), dir: filepath.Join(base, "ws")}
	must(t, os.Mkdir(p.home, 0o700))
	p.write("a.txt", original)
	return p
}

func (p *project) write(name, content string) {
	must(p.t, os.MkdirAll(filepath.Dir(filepath.Join(p.root, name)), 0o755))
	must(p.t, os.WriteFile(filepath.Join(p.root, name), []byte(content), 0o644))
}

func (p *project) expectFile(want string) {
	p.t.Helper()
	if got, err := os.ReadFile(filepath.Join(p.root, "a.txt")); string(got) != want {
		p.t.Fatalf("a.txt holds %q (%v), want %q", got, err, want)
	}
}

type process struct {
	io.Reader
	io.WriteCloser
	command *exec.Cmd
}

// start gives the process only HOME and PATH, as MCP hosts do.
func (p *project) start(arguments ...string) process {
	command := exec.Command(binary, arguments...)
	command.Dir, command.Stderr = p.dir, os.Stderr
	command.Env = append([]string{"HOME=" + p.home, "PATH=" + os.Getenv("PATH")}, p.env...)
	input, err := command.StdinPipe()
	must(p.t, err)
	output, err := command.StdoutPipe()
	must(p.t, err)
	must(p.t, command.Start())
	p.t.Cleanup(func() {
		input.Close()
		defer time.AfterFunc(patience, func() { _ = command.Process.Kill(); p.t.Error("the process outlived its input") }).Stop()
		_ = command.Wait()
	})
	return process{output, input, command}
}

type editor struct {
	*client.Client
	process
	t        testing.TB
	proposed chan *wire.Proposal
	resolved chan wire.Resolution
}

func (p *project) editor(settings object) *editor {
	e := &editor{process: p.start("serve"), t: p.t, proposed: make(chan *wire.Proposal, 256), resolved: make(chan wire.Resolution, 256)}
	var err error
	e.Client, err = client.Own(p.t.Context(), e.process, client.Owner{
		Name: "test-editor", Folders: []string{p.root}, Capabilities: wire.Capabilities{Review: true}, Settings: settings,
		Handle: func(_ context.Context, method string, params []byte) (any, error) {
			var news struct {
				wire.Resolution
				Proposal *wire.Proposal
			}
			_ = json.Unmarshal(params, &news)
			switch method {
			case wire.Proposed:
				e.proposed <- news.Proposal
			case wire.Resolved:
				e.resolved <- news.Resolution
			}
			return nil, nil
		},
	})
	must(p.t, err)
	return e
}

func (e *editor) approve(proposal *wire.Proposal) {
	e.t.Helper()
	_, err := e.Commit(e.t.Context(), wire.CommitParams{ID: proposal.ID}, nil)
	must(e.t, err)
}

func (e *editor) expectResolved(status string) {
	e.t.Helper()
	if got := receive(e.t, e.resolved); got.Status != status {
		e.t.Fatalf("the proposal ended as %+v, want %s", got, status)
	}
}

// quit returns once the sidecar has gone.
func (e *editor) quit() {
	e.WriteCloser.Close()
	<-e.Done()
	_ = e.command.Wait()
}

type message struct {
	ID     any
	Method string
	Params object
	Error  *struct{ Message string }
	Result struct {
		Content           []struct{ Text string }
		IsError           bool
		StructuredContent object
		InputRequests     map[string]struct{ Params struct{ Message string } }
		RequestState      string
		Instructions      string
		Tools             []struct{ Name string }
	}
}

func (m message) text() (all string) {
	for _, part := range m.Result.Content {
		all += part.Text + "\n"
	}
	if m.Error != nil {
		return "protocol error: " + m.Error.Message
	}
	return all
}

// host is an MCP host that sends whatever a test tells it to.
type host struct {
	process
	t            testing.TB
	lastID       int
	instructions string
	// meta goes with every request. The 2026 protocol has it in place of a handshake.
	meta                    object
	answers, asked, notices chan message
}

func (p *project) connect(flags ...string) *host {
	h := &host{process: p.start(append([]string{"mcp"}, flags...)...), t: p.t, meta: object{}}
	h.answers, h.asked, h.notices = make(chan message, 4096), make(chan message, 64), make(chan message, 4096)
	go func() {
		defer close(h.answers)
		lines := bufio.NewScanner(h)
		lines.Buffer(nil, 64<<20)
		for lines.Scan() {
			var m message
			switch err := json.Unmarshal(lines.Bytes(), &m); {
			case err != nil:
				p.t.Errorf("stdout has %q: %v", lines.Bytes(), err)
			case m.Method == "":
				h.answers <- m
			case m.ID != nil:
				h.asked <- m
			default:
				h.notices <- m
			}
		}
	}()
	return h
}

var identity, canAsk = object{"name": "test-assistant", "version": "1"}, object{"elicitation": object{"form": object{}}}

func (p *project) host(flags ...string) *host {
	h := p.connect(flags...)
	h.instructions = h.request("initialize", object{"protocolVersion": "2025-06-18", "clientInfo": identity, "capabilities": canAsk}).Result.Instructions
	h.send(object{"method": "notifications/initialized"})
	return h
}

func (p *project) host2026(flags ...string) *host {
	h := p.connect(flags...)
	const prefix = "io.modelcontextprotocol/"
	h.meta = object{prefix + "protocolVersion": "2026-07-28", prefix + "clientInfo": identity, prefix + "clientCapabilities": canAsk}
	return h
}

func (h *host) send(m object) {
	m["jsonrpc"] = "2.0"
	must(h.t, json.NewEncoder(h).Encode(m))
}

func (h *host) post(method string, params object) {
	h.lastID++
	params["_meta"] = h.meta
	h.send(object{"id": h.lastID, "method": method, "params": params})
}

func (h *host) request(method string, params object) message {
	h.t.Helper()
	h.post(method, params)
	answer := receive(h.t, h.answers)
	if answer.ID != float64(h.lastID) {
		h.t.Fatalf("request %d was followed by the answer %+v", h.lastID, answer)
	}
	return answer
}

func (h *host) begin(tool string, arguments object) {
	h.post("tools/call", object{"name": tool, "arguments": arguments})
}

func (h *host) call(tool string, arguments object) message {
	h.t.Helper()
	return h.request("tools/call", object{"name": tool, "arguments": arguments})
}

func (h *host) cancelLast() {
	h.send(object{"method": "notifications/cancelled", "params": object{"requestId": h.lastID}})
}

// notice returns the next notification of this method.
func (h *host) notice(method string) object {
	h.t.Helper()
	for {
		if m := receive(h.t, h.notices); m.Method == method {
			return m.Params
		}
	}
}

// expect checks that text has each part, and no part that is given with "!" before it.
func expect(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if bare, unwanted := strings.CutPrefix(part, "!"); strings.Contains(text, bare) == unwanted {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}
