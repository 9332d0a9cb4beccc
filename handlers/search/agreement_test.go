package search

import (
	"bufio"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	mutatorVariable = "STET_TEST_MUTATE"
	floodEvery      = 500
	// floodEvents is more than the system queues, and more paths than a watcher remembers.
	floodEvents = 32_000
)

func word(random *rand.Rand) string {
	return fmt.Sprint([]string{"alpha", "Bravo", "中文字", "ÉCHO"}[random.IntN(4)], random.IntN(12), "x")
}

// mutator changes a tree at random. A change that fails, such as a move of a missing file, is as good as any.
type mutator struct {
	*rand.Rand
	root string
}

func (m mutator) dir() string {
	dir := m.root
	for range m.IntN(4) {
		dir = filepath.Join(dir, []string{"a", "b", "a.d"}[m.IntN(3)])
	}
	return dir
}

func (m mutator) file() string {
	return filepath.Join(m.dir(), []string{"a", "f.c", "g.c", "h.log", "i.txt", ".env"}[m.IntN(6)])
}

func (m mutator) content() []byte {
	var content strings.Builder
	for range 1 + m.IntN(4) {
		if m.IntN(12) == 0 {
			content.WriteString(strings.Repeat("some filler\n", m.IntN(3000)))
		}
		content.WriteString(word(m.Rand) + []string{"\n", "\n", " ", "\r\n", "\xff\n"}[m.IntN(5)])
	}
	return []byte(content.String())
}

func (m mutator) change() error {
	file, dir := m.file(), m.dir()
	switch kind := m.IntN(20); {
	case kind < 8:
		_ = os.MkdirAll(filepath.Dir(file), 0o755)
		return os.WriteFile(file, m.content(), 0o644)
	case kind < 10:
		return m.overwriteKeepingSizeAndTime(file)
	case kind < 12:
		_ = os.WriteFile(file+"~", m.content(), 0o644)
		defer os.Remove(file + "~")
		return os.Rename(file+"~", file)
	case kind < 13:
		return os.Remove(file)
	case kind < 14:
		return os.Rename(file, m.file())
	case kind < 15:
		rules := []string{"", "*.log\n", "b/\n", "!b/\n!*.log\n", "/a\n.*\n", "*.c\n!f.c\n"}
		return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte(rules[m.IntN(len(rules))]), 0o644)
	case dir == m.root:
		return nil
	case kind < 16:
		return os.RemoveAll(dir)
	case kind < 17:
		// Out of the workspace, changed unseen, and back.
		away := m.root + ".away"
		_ = os.Rename(dir, away)
		_ = os.WriteFile(filepath.Join(away, "f.c"), m.content(), 0o644)
		defer os.RemoveAll(away)
		return os.Rename(away, dir)
	}
	to := m.dir()
	_ = os.MkdirAll(filepath.Dir(to), 0o755)
	return os.Rename(dir, to)
}

func (m mutator) overwriteKeepingSizeAndTime(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, _ := file.Stat()
	_, _ = file.WriteString(word(m.Rand))
	return os.Chtimes(path, info.ModTime(), info.ModTime())
}

func (m mutator) flood() {
	for i := range floodEvents {
		name := filepath.Join(m.root, fmt.Sprint("flood", i))
		if i == 0 {
			_ = os.WriteFile(name, nil, fs.ModePerm)
		}
		_ = os.Rename(name, filepath.Join(m.root, fmt.Sprint("flood", i+1)))
	}
	_ = os.Remove(filepath.Join(m.root, fmt.Sprint("flood", floodEvents)))
}

// mutateOnRequest is the other process: for each byte it reads, it changes the tree and answers.
func mutateOnRequest(root string) {
	m := mutator{rand.New(rand.NewPCG(7, 7)), root}
	for requests, round := bufio.NewReader(os.Stdin), 1; ; round++ {
		if _, err := requests.ReadByte(); err != nil {
			return
		}
		if round%floodEvery == 0 {
			m.flood()
		}
		for range 1 + m.IntN(6) {
			_ = m.change()
		}
		fmt.Print(".")
	}
}

func TestIndexAgreesWithScanWhileAnotherProcessWrites(t *testing.T) {
	root := newRoot(t, nil)
	fixtures := map[string]*fixture{}
	for name, config := range modes {
		fixtures[name] = open(t, root, config)
	}
	other := exec.Command(os.Args[0])
	other.Env = append(os.Environ(), mutatorVariable+"="+root)
	requests, err := other.StdinPipe()
	must(t, err)
	answers, err := other.StdoutPipe()
	must(t, err)
	must(t, other.Start())
	defer func() { requests.Close(); _ = other.Wait() }()

	random, matches, rounds := rand.New(rand.NewPCG(8, 8)), 0, stress(floodEvery+100, 10_000)
	for round := range rounds {
		_, err = requests.Write([]byte{0})
		must(t, err)
		_, err = answers.Read([]byte{0})
		must(t, err)

		query := TextQuery{Query: word(random), CaseSensitive: random.IntN(2) == 0, Regexp: true}
		for range random.IntN(8) {
			query.Query += "|" + word(random)
		}
		under := "."
		if info, err := os.Stat(filepath.Join(root, "a")); err == nil && info.IsDir() && random.IntN(4) == 0 {
			under = "a"
		}
		ask := func(f *fixture) []any {
			query.Where = f.at(under, Where{})
			return []any{*f.text(query), *f.names(NameQuery{Where: query.Where, Pattern: ".", Recursive: true})}
		}
		// The watcher goes first, to leave its events the least time.
		got := map[string][]any{"watch": ask(fixtures["watch"]), "little memory": ask(fixtures["little memory"]), "stamps": ask(fixtures["stamps"])}
		want := ask(fixtures["scan"])
		for name, answer := range got {
			if !reflect.DeepEqual(answer, want) {
				t.Fatalf("round %d, %s, %q in %s:\ngot  %+v\nwant %+v", round, name, query.Query, under, answer, want)
			}
		}
		matches += want[0].(TextResult).Count
	}
	if state := fixtures["watch"].engine.Status().State; matches < rounds || state != Ready {
		t.Fatalf("the rounds proved little: %d matches, and the index is %s", matches, state)
	}
}

func TestChangesDuringSearchesLeaveTheIndexRight(t *testing.T) {
	root := newRoot(t, nil)
	scanned, indexed := open(t, root, modes["scan"]), []*fixture{open(t, root, modes["watch"]), open(t, root, modes["stamps"])}
	m := mutator{rand.New(rand.NewPCG(9, 9)), root}
	query := TextQuery{Where: scanned.at(".", Where{}), Query: "alpha|bravo|écho", Regexp: true, Limit: MaxMatches}
	for round := range stress(60, 1500) {
		var searchers sync.WaitGroup
		writing, stop := context.WithCancel(t.Context())
		for _, f := range slices.Concat(indexed, indexed[:1]) {
			searchers.Go(func() {
				for writing.Err() == nil {
					_, _ = f.engine.SearchText(writing, query)
					runtime.Gosched()
				}
			})
		}
		for range 30 {
			_ = m.change()
		}
		stop()
		searchers.Wait()
		for _, f := range indexed {
			if got, want := f.text(query), scanned.text(query); !reflect.DeepEqual(got, want) {
				t.Fatalf("round %d, watch %v:\ngot  %+v\nwant %+v", round, f.engine.config.Watch, got, want)
			}
		}
	}
}

func TestLifeCycle(t *testing.T) {
	f := open(t, newRoot(t, needles("a b/c", nil)), Config{})
	config := modes["watch"]
	config.Scope = f.scope
	if oneShot, unasked := f.engine.Status(), New(config).Status(); oneShot.State != Off || unasked.State != Idle {
		t.Fatalf("got %v and %v", oneShot, unasked)
	}
	if status := open(t, f.root, config).engine.Status(); status != (Status{Ready, 2}) {
		t.Fatalf("got %v", status)
	}
	// A search is complete at any moment of the build, and of closing.
	for searches := range 40 {
		f.engine = New(config)
		for range searches % 8 {
			f.expectFiles(Where{}, "a b/c")
		}
		var closing sync.WaitGroup
		closing.Go(f.engine.Close)
		f.expectFiles(Where{}, "a b/c")
		if closing.Wait(); f.engine.Status().State != Off {
			t.Fatalf("closed, but %v", f.engine.Status())
		}
	}
}
