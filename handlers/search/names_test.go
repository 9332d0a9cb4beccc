package search

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestNamesMatchASubstringOfTheName(t *testing.T) {
	inEveryMode(t, files{"main.go": "12345", "sub/domain.c": "", "main/other": "", "MAIN.md": "", "[x].txt": "", ".env": "K=1"}, func(f *fixture) {
		for _, test := range []struct {
			query NameQuery
			want  string
		}{
			{NameQuery{Pattern: "main", CaseSensitive: true, Recursive: true}, "main.go sub/domain.c"},
			{NameQuery{Pattern: "main"}, "MAIN.md main.go"},
			{NameQuery{Pattern: "[x]"}, "[x].txt"},
			{NameQuery{Pattern: "*.go"}, ""},
			{NameQuery{Pattern: "env"}, ".env"},
			{NameQuery{Recursive: true, Where: Where{Glob: "*.{c,go}"}}, "main.go sub/domain.c"},
		} {
			f.same(pathsOf(f.names(test.query)), strings.Fields(test.want))
		}
		if got := f.names(NameQuery{Pattern: ".go"}).Results[0].Size; got != 5 {
			f.Errorf("size %d", got)
		}
	})
}

func TestNamePagesKeepAnExactTotal(t *testing.T) {
	contents := files{}
	var want []string
	for i := range 3 * MaxNames {
		want = append(want, fmt.Sprintf("d%d/hit%d", i%7, i))
		contents[want[i]], contents[fmt.Sprintf("d%d/miss%d", i%5, i)] = "", ""
	}
	slices.Sort(want)
	inEveryMode(t, contents, func(f *fixture) {
		query := NameQuery{Pattern: "hit", Recursive: true}
		for page := range 3 {
			result := f.names(query)
			if result.Total != len(want) || result.Truncated != (page < 2) {
				f.Fatalf("page %d: total %d, truncated %v", page, result.Total, result.Truncated)
			}
			f.same(pathsOf(result), want[page*MaxNames:][:MaxNames])
			query.Cursor = result.NextCursor
		}
	})
}
