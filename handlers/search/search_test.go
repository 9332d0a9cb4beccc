package search

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"stet/guard"
	"stet/guard/settings"
)

func TestMain(m *testing.M) {
	if root := os.Getenv(mutatorVariable); root != "" {
		mutateOnRequest(root)
		return
	}
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "XDG_CONFIG_HOME": "", "XDG_STATE_HOME": ""} {
		os.Setenv(name, value)
	}
	m.Run()
}

const plentyOfMemory = 512 << 20

// modes are the ways an engine can run, which must all give the same answers.
var modes = map[string]Config{
	"scan":          {},
	"watch":         {Index: true, Watch: true, MemoryBytes: plentyOfMemory},
	"stamps":        {Index: true, MemoryBytes: plentyOfMemory},
	"little memory": {Index: true, Watch: true, MemoryBytes: 200 << 10},
}

type files map[string]string

// fixture is a workspace with an engine over it.
type fixture struct {
	testing.TB
	root   string
	scope  *guard.Scope
	engine *Engine
}

func newRoot(t testing.TB, contents files) string {
	root := filepath.Join(guard.RealPath(t.TempDir()), "ws")
	must(t, os.Mkdir(root, 0o755))
	for name, content := range contents {
		writeFile(t, filepath.Join(root, name), content)
	}
	return root
}

func writeFile(t testing.TB, abs, content string) {
	must(t, os.MkdirAll(filepath.Dir(abs), 0o755))
	must(t, os.WriteFile(abs, []byte(content), 0o644))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open starts an engine and waits for its index.
func open(t testing.TB, root string, config Config) *fixture {
	built := make(chan struct{}, 1)
	config.Scope = guard.NewScope([]string{root}, settings.Defaults())
	config.OnProgress = func(status Status) {
		if status.State != Building {
			select {
			case built <- struct{}{}:
			default:
			}
		}
	}
	f := &fixture{TB: t, root: root, scope: config.Scope, engine: New(config)}
	t.Cleanup(f.engine.Close)
	if f.engine.Warm(); config.Index {
		select {
		case <-built:
		case <-time.After(5 * time.Minute):
			t.Fatal("the index was never built")
		}
	}
	return f
}

func inEveryMode(t *testing.T, contents files, test func(*fixture)) {
	for name, config := range modes {
		t.Run(name, func(t *testing.T) { test(open(t, newRoot(t, contents), config)) })
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) write(name, content string) { writeFile(f, f.path(name), content) }

// at fills in the scope and path of where.
func (f *fixture) at(spelled string, where Where) Where {
	if where.Scope == nil {
		where.Scope = f.scope
	}
	var err error
	where.Path, err = where.Scope.Resolve(spelled)
	must(f, err)
	return where
}

func (f *fixture) text(query TextQuery) *TextResult {
	f.Helper()
	if query.Path.IsZero() {
		query.Where = f.at(".", query.Where)
	}
	if query.Limit == 0 {
		query.Limit = MaxMatches
	}
	result, err := f.engine.SearchText(f.Context(), query)
	must(f, err)
	return result
}

func (f *fixture) names(query NameQuery) *NameResult {
	f.Helper()
	if query.Path.IsZero() {
		query.Where = f.at(".", query.Where)
	}
	result, err := f.engine.SearchNames(f.Context(), query)
	must(f, err)
	return result
}

// expect checks the matches, written path:line:column:content.
func (f *fixture) expect(query TextQuery, want ...string) *TextResult {
	f.Helper()
	result := f.text(query)
	var got []string
	for _, m := range result.Matches {
		got = append(got, fmt.Sprintf("%s:%d:%d:%s", m.Path, m.Line, m.Column, m.Content))
	}
	f.same(got, want)
	return result
}

// expectFiles checks which files hold "needle", and that a search by name covers those too.
func (f *fixture) expectFiles(where Where, want string) {
	f.Helper()
	var got []string
	for _, m := range f.text(TextQuery{Where: where, Query: "needle", FilesOnly: true}).Matches {
		got = append(got, m.Path)
	}
	f.same(got, strings.Fields(want))
	named := pathsOf(f.names(NameQuery{Where: where, Recursive: true}))
	f.same(slices.DeleteFunc(named, func(path string) bool { return !slices.Contains(got, path) }), got)
}

func pathsOf(result *NameResult) (paths []string) {
	for _, file := range result.Results {
		paths = append(paths, file.Path)
	}
	return paths
}

func (f *fixture) same(got, want []string) {
	f.Helper()
	if !slices.Equal(got, want) {
		f.Fatalf("got  %.200q\nwant %.200q", got, want)
	}
}

// needles makes a file that holds "needle" for each name.
func needles(names string, others files) files {
	all := files{}
	for name := range strings.FieldsSeq(names) {
		all[name] = "needle\n"
	}
	for name, content := range others {
		all[name] = content
	}
	return all
}

func stress(usual, full int) int {
	if os.Getenv("STET_STRESS") != "" {
		return full
	}
	return usual
}
