package search

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"stet/guard"
	"stet/handlers/text"
)

// realTree is STET_TREE if that is set, or else a part of Go's own source.
func realTree(t testing.TB, part string) string {
	if tree := os.Getenv("STET_TREE"); tree != "" {
		return guard.RealPath(tree)
	}
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	must(t, err)
	return guard.RealPath(filepath.Join(strings.TrimSpace(string(goroot)), "src", part))
}

func ripgrep(f *fixture, args ...string) []string {
	command := exec.Command("rg", append([]string{
		"--no-config", "--hidden", "--no-require-git", "--no-ignore-dot", "--no-ignore-global", "--path-separator=/",
		"-g!.git", "-g!node_modules/", "-g!.trash/",
	}, args...)...)
	command.Dir = f.root
	output, err := command.Output()
	if err != nil && command.ProcessState.ExitCode() != 1 {
		f.Fatalf("rg %q: %v", args, err)
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
}

// sampler draws queries from the text of a tree.
type sampler struct {
	*rand.Rand
	root  string
	paths []string
	words *regexp.Regexp
}

func newSampler(f *fixture, seed uint64) *sampler {
	s := &sampler{Rand: rand.New(rand.NewPCG(seed, seed)), root: f.root, words: regexp.MustCompile(`[A-Za-z_]\w{7,40}`)}
	query := NameQuery{Where: f.at(".", Where{}), Recursive: true}
	area, err := newArea(f.Context(), query.Where, false)
	must(f, err)
	for file := range area.scan() {
		s.paths = append(s.paths, area.name(file.Path()))
	}
	return s
}

func (s *sampler) line() string {
	for {
		content, _ := os.ReadFile(filepath.Join(s.root, s.paths[s.IntN(len(s.paths))]))
		all := bytes.Split(content, []byte("\n"))
		if line := bytes.TrimSpace(all[s.IntN(len(all))]); len(line) > 8 && utf8.Valid(line) && !bytes.ContainsAny(content, "\x00\r") {
			return string(line)
		}
	}
}

func (s *sampler) word() string {
	for {
		if words := s.words.FindAllString(s.line(), -1); len(words) > 0 {
			return words[s.IntN(len(words))]
		}
	}
}

// query avoids \w and \b, which ripgrep extends beyond ASCII.
func (s *sampler) query() TextQuery {
	query, word := TextQuery{CaseSensitive: s.IntN(2) == 0}, s.word()
	switch kind := s.IntN(9); kind {
	case 0, 1:
		query.Query = word
	case 2:
		query.Query = strings.ToUpper(word[1:])
	case 3, 4:
		line := []rune(s.line())
		start := s.IntN(len(line)/2 + 1)
		query.Query = string(line[start:min(len(line), start+5+s.IntN(30))])
	default:
		query.Regexp, query.Query = true, []string{
			word + "|" + s.word(), word[:4] + "[a-z_]*" + word[len(word)-3:] + `[^a-z]`,
			`^[ \t]*` + word + ".*[;{]$", word[:3] + "." + word[4:] + `[(\[]?`,
		}[kind-5]
	}
	return query
}

func TestAgreesWithRipgrep(t *testing.T) {
	if _, err := exec.LookPath("rg"); err != nil {
		t.Skip("ripgrep is not installed")
	}
	root := realTree(t, "net")
	indexed, scanned := open(t, root, modes["watch"]), open(t, root, Config{})
	draw := newSampler(scanned, 3)
	scanned.same(draw.paths, slices.Sorted(slices.Values(ripgrep(scanned, "--files"))))

	excluded := map[string]bool{}
	for _, path := range draw.paths {
		head, _ := os.ReadFile(filepath.Join(root, path))
		excluded[path] = text.IsBinary(head, text.Encoding{}) || scanned.at(path, Where{}).Path.Secret()
	}
	compared := 0
	for round := range stress(40, 300) {
		query := draw.query()
		args := []string{"--text", "--crlf", "--null", "-n", "--max-columns=1", map[bool]string{true: "-s", false: "-i"}[query.CaseSensitive]}
		if !query.Regexp {
			args = append(args, "-F")
		}
		var want []string
		for _, line := range ripgrep(scanned, append(args, "-e", query.Query, ".")...) {
			path, rest, _ := strings.Cut(strings.TrimPrefix(line, "./"), "\x00")
			if number, _, _ := strings.Cut(rest, ":"); !excluded[path] {
				want = append(want, path+":"+number)
			}
		}
		slices.Sort(want)
		fixtures := []*fixture{indexed, scanned}
		if round%4 > 0 {
			fixtures = fixtures[:1]
		}
		for _, f := range fixtures {
			if got := everyMatch(f, query); !slices.Equal(got, want) {
				t.Errorf("%q (regexp %v, case %v): %d matches, and ripgrep has %d", query.Query, query.Regexp, query.CaseSensitive, len(got), len(want))
			}
		}
		compared += len(want)
	}
	t.Logf("compared %d matches in %d files", compared, len(draw.paths))
}

func everyMatch(f *fixture, query TextQuery) (places []string) {
	for more := true; more; {
		page := f.text(query)
		for _, m := range page.Matches {
			places = append(places, fmt.Sprint(m.Path, ":", m.Line))
		}
		query.Cursor, more = page.NextCursor, page.Truncated
	}
	slices.Sort(places)
	return places
}
