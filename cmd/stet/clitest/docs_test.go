//go:build unix

package clitest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"stet/cmd/stet/stettest"
)

func (w *world) docPath(name string) string {
	path, err := filepath.Abs(filepath.Join("../../..", "docs", name))
	stettest.Must(w, err)
	return path
}

func (w *world) doc(name string) string {
	page, err := os.ReadFile(w.docPath(name))
	stettest.Must(w, err)
	return string(page)
}

func TestToolReferenceIsCurrent(t *testing.T) {
	w := newWorld(t)
	if w.stet(0, "tools", "--markdown").stdout.String() != w.doc("tools.md") {
		t.Error("docs/tools.md is stale: go run ./cmd/stet tools --markdown > docs/tools.md")
	}
}

// The page's console blocks run in order in one workspace. In their output "…" stands for any text.
func TestCommandLinePage(t *testing.T) {
	w := newWorld(t)
	blocks := regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(w.doc("cli.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, block := range blocks {
		for _, example := range strings.Split(block[1], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(example, "\n")
			output, _ := w.command("sh", "-c", command).CombinedOutput()
			squeezed := func(text string) string { return strings.Join(strings.Fields(text), " ") }
			if !regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(squeezed(shown)), "…", ".*") + "$").MatchString(squeezed(string(output))) {
				t.Errorf("$ %s\nprints:\n%sbut the page shows:\n%s", command, output, shown)
			}
		}
	}
}

func TestDemo(t *testing.T) {
	w := newWorld(t)
	const fixed = "on disk:\ndef with_tax(prices, percent):\n    total = sum(prices)\n    return total * (1 + percent / 100)\n"
	w.launch(w.command(w.docPath("examples/demo.sh"))).exits(0).prints("needs_review", "committed", fixed)
	w.sitAt(w.command(w.docPath("examples/demo.sh"), stettest.Binary)).answers(approval, "y").exits(0).sees("committed", fixed)
	if left, _ := os.ReadDir(w.Home); len(left) > 0 {
		t.Errorf("the demo left %v in the home directory", left)
	}
}

func TestPythonClient(t *testing.T) {
	// A version manager's shim may need the real home directory, so ask it for the interpreter.
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		t.Fatalf("this test needs python3: %v", err)
	}
	w := newWorld(t, "f", "a\n")
	client := w.docPath("examples/client.py")
	w.launch(w.command(string(python), client, ".", "f", "a", "b")).exits(0).prints("-a\n+b\n", "committed")
	w.Expect("f", "b\n")
	w.launch(w.command(string(python), client, ".", "missing", "a", "b")).exits(1).prints("does not exist")
}
