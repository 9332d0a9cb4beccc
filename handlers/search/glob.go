package search

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"stet/guard/fault"
)

// Brace groups multiply the work of a match.
const (
	maxGlobBytes     = 1024
	maxGlobSpellings = 256
)

// glob selects files by name or, if it has a slash, by path.
type glob struct {
	pattern  string
	byPath   bool
	excludes bool
	// suffix ends every path that matches.
	suffix string
}

func parseGlob(spelled string) (*glob, error) {
	if spelled == "" {
		return nil, nil
	}
	pattern, excludes := strings.CutPrefix(spelled, "!")
	if len(pattern) > maxGlobBytes || !doublestar.ValidatePattern(pattern) || spellings(pattern) > maxGlobSpellings {
		return nil, fault.New(fault.InvalidArgument, "the glob %.100q is malformed, or has too many alternatives", spelled).
			WithHint(`Use a glob such as "*.go", "*.{ts,tsx}", "src/**/*.c" or "!*_test.go".`)
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	g := &glob{byPath: strings.Contains(pattern, "/"), excludes: excludes}
	g.pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	g.suffix = g.pattern[strings.LastIndexAny(g.pattern, `*?]}/\`)+1:]
	return g, nil
}

// spellings is an upper bound on how many patterns the brace groups stand for.
func spellings(pattern string) int {
	total := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		total = min(total*(strings.Count(group, ",")+1), maxGlobSpellings+1)
	}
	return total
}

// admits judges a file. A path may start at any of the bases, because callers
// mean the searched directory as often as the workspace.
func (g *glob) admits(dir, name string, bases ...string) bool {
	if !strings.HasSuffix(name, g.suffix) {
		return g.excludes
	}
	if !g.byPath {
		return doublestar.MatchUnvalidated(g.pattern, name) != g.excludes
	}
	for _, base := range bases {
		if relative, ok := strings.CutPrefix(dir, base); ok && doublestar.MatchUnvalidated(g.pattern, relative+name) {
			return !g.excludes
		}
	}
	return g.excludes
}
