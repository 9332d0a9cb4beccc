//go:build unix

package clitest

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"

	"stet/cmd/stet/stettest"
)

// person sits at a program's terminal.
type person struct {
	*world
	program  *exec.Cmd
	terminal *os.File
	news     chan struct{}

	mu     sync.Mutex
	output []byte
	// read is how much of the plain text earlier looks have used up.
	read int
}

var ownEscapes = regexp.MustCompile(`\x1b\[[0-9;]*[mK]|\r`)

func (w *world) atTerminal(words ...string) *person {
	return w.sitAt(w.command(stettest.Binary, words...))
}

func (w *world) sitAt(program *exec.Cmd) *person {
	w.Helper()
	terminal, err := pty.StartWithSize(program, &pty.Winsize{Rows: 40, Cols: 120})
	stettest.Must(w, err)
	p := &person{world: w, program: program, terminal: terminal, news: make(chan struct{}, 1)}
	w.Cleanup(func() {
		_ = program.Wait() // the test's end has killed it
		terminal.Close()
	})
	go func() {
		defer close(p.news)
		for buffer := make([]byte, 64<<10); ; {
			n, err := terminal.Read(buffer)
			if err != nil {
				return
			}
			p.mu.Lock()
			p.output = append(p.output, buffer[:n]...)
			p.mu.Unlock()
			select {
			case p.news <- struct{}{}:
			default:
			}
		}
	}()
	return p
}

func (w *world) reviewer(flags ...string) *person {
	w.Helper()
	return w.atTerminal(append([]string{"review"}, flags...)...).sees("Waiting for proposals")
}

func (p *person) raw() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.output)
}

func (p *person) text() string { return ownEscapes.ReplaceAllString(p.raw(), "") }

// sees waits for each text in turn, after whatever was seen before.
func (p *person) sees(texts ...string) *person {
	p.Helper()
	deadline := time.After(stettest.Patience)
	for open := true; len(texts) > 0; {
		shown := p.text()
		if at := strings.Index(shown[min(p.read, len(shown)):], texts[0]); at >= 0 {
			p.read, texts = p.read+at+len(texts[0]), texts[1:]
			continue
		}
		if !open {
			p.Fatalf("never saw %q in:\n%s", texts[0], shown)
		}
		select {
		case _, open = <-p.news:
		case <-deadline:
			open = false
		}
	}
	return p
}

func (p *person) types(keys string) *person {
	p.Helper()
	_, err := p.terminal.WriteString(keys)
	stettest.Must(p, err)
	return p
}

// answers waits for a question and types keys.
func (p *person) answers(question, keys string) *person {
	p.Helper()
	p.sees(question).types(keys)
	return p
}

// approval starts the question about a proposal. The newline tells it from the echo of an earlier answer.
const approval = "\nApprove"

func (p *person) exits(want int) *person {
	p.Helper()
	_ = p.program.Wait()
	for range p.news {
	}
	if got := p.program.ProcessState.ExitCode(); got != want {
		p.Fatalf("exit code %d, want %d\n%s", got, want, p.text())
	}
	return p
}
