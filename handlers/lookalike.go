package handlers

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"stet/guard"
	"stet/guard/fault"
)

const (
	maxLookAlikes     = 3
	maxMissingParents = 4
)

// suggestLookAlikes adds, to a not_found failure, the real names that resemble the missing part of a path.
func (c *Call) suggestLookAlikes(failure *fault.Error) {
	for _, path := range slices.Backward(c.paths) {
		if !strings.Contains(failure.Message, path.String()) {
			continue
		}
		if names := lookAlikes(c.Scope, path.Abs(), maxMissingParents); len(names) > 0 {
			failure.With("suggestions", names).Hint = "Did you mean " + strings.Join(names, " or ") + "?"
			if strings.ContainsFunc(failure.Hint, func(r rune) bool { return r != ' ' && unicode.IsSpace(r) }) {
				failure.Hint += " The real name has a special space in it, so copy it exactly."
			}
		}
		return
	}
}

func lookAlikes(scope *guard.Scope, missing string, parentsLeft int) []string {
	parent, err := scope.Resolve(filepath.Dir(missing))
	if err != nil || parent.Gated() || parent.Abs() == missing || parentsLeft < 0 {
		return nil
	}
	dir, err := parent.OpenDirectory()
	if err != nil {
		names := lookAlikes(scope, parent.Abs(), parentsLeft-1)
		for i, name := range names {
			if whole, err := scope.Resolve(name + "/" + filepath.Base(missing)); err == nil && !whole.Gated() {
				if _, err := whole.Lstat(); err == nil {
					names[i] = whole.String()
				}
			}
		}
		return names
	}
	defer dir.Close()
	wanted := plainName(filepath.Base(missing))
	var names []string
	bestDistance := min(2, len(wanted)/3)
	for _, entry := range dir.Entries {
		name := plainName(entry.Name)
		sameStem := strings.TrimSuffix(name, filepath.Ext(name)) == strings.TrimSuffix(wanted, filepath.Ext(wanted)) && wanted != filepath.Ext(wanted)
		distance := bestDistance + 1
		if max(len(name)-len(wanted), len(wanted)-len(name)) <= bestDistance {
			distance = editDistance(name, wanted)
		}
		if sameStem {
			distance = min(distance, 2, len(wanted)/3)
		}
		if distance < bestDistance {
			bestDistance, names = distance, nil
		}
		if distance == bestDistance && len(names) < maxLookAlikes {
			names = append(names, dir.Path(entry).String())
		}
	}
	return names
}

// plainName drops the differences that a person cannot see or would not mind.
func plainName(name string) string { return strings.ToLower(norm.NFKC.String(name)) }

// editDistance counts the characters to insert, delete or replace to turn a into b.
func editDistance(a, b string) int {
	target := []rune(b)
	row := make([]int, len(target)+1)
	for j := range row {
		row[j] = j
	}
	for _, r := range a {
		diagonal := row[0]
		row[0]++
		for j := range target {
			if r != target[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(target)]
}
