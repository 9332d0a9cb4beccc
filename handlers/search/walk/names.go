package walk

import (
	"bytes"
	"iter"

	"stet/guard"
	"stet/handlers/search/match"
)

// Names is a directory's entries, one a line, so that one pass of a pattern covers them all.
type Names []byte

// NamesOf lays out entries. A directory's line is empty.
func NamesOf(entries []guard.TreeEntry) Names {
	size := len(entries)
	for _, entry := range entries {
		size += len(entry.Name())
	}
	names := make(Names, 0, size)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, '\n')
		} else {
			names = names.with(entry.Name())
		}
	}
	return names
}

func (n Names) with(name string) Names {
	for i := range len(name) {
		if name[i] == '\n' {
			n = append(n, '\r') // No pattern has one.
		} else {
			n = append(n, name[i])
		}
	}
	return append(n, '\n')
}

// NameMatcher matches file names. It is not safe for concurrent use.
type NameMatcher struct {
	Pattern *match.Pattern
	scanner *match.Scanner
	scratch Names
}

// NewNameMatcher makes a matcher for a pattern with no line break in it.
func NewNameMatcher(pattern *match.Pattern) *NameMatcher {
	return &NameMatcher{Pattern: pattern, scanner: pattern.NewScanner()}
}

// Matches judges one name.
func (m *NameMatcher) Matches(name string) bool {
	m.scratch = m.scratch[:0].with(name)
	m.scanner.Reset(m.scratch)
	_, ok := m.scanner.Next(0)
	return ok
}

// AppendMatching appends the index of each line of names that matches.
func (m *NameMatcher) AppendMatching(indexes []int, names Names) []int {
	m.scanner.Reset(names)
	for from, index := 0, 0; ; index++ {
		hit, ok := m.scanner.Next(from)
		if !ok {
			return indexes
		}
		if hit.LineStart > from {
			index += bytes.Count(names[from:hit.LineStart], []byte{'\n'})
		}
		indexes, from = append(indexes, index), hit.Next
	}
}

// Among keeps the files whose name matches, and the directories that could not be listed.
func (m *NameMatcher) Among(files iter.Seq[File]) iter.Seq[File] {
	return func(yield func(File) bool) {
		for file := range files {
			if (file.Err != nil || m.Matches(file.Entry.Name())) && !yield(file) {
				return
			}
		}
	}
}
