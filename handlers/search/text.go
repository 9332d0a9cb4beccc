package search

import (
	"context"

	"stet/guard/fault"
	"stet/handlers/search/match"
	"stet/handlers/text"
)

// The limits of a text search.
const (
	MaxMatches      = 2000
	MaxContextLines = 20
	maxResultBytes  = 900 << 10
)

// TextQuery asks for the lines that hold some text.
type TextQuery struct {
	Where
	Query         string
	Regexp        bool
	CaseSensitive bool
	ContextLines  int
	FilesOnly     bool
	Limit         int
}

// Match is a matching line. With FilesOnly it is just the path.
type Match struct {
	Path    string `json:"path"`
	Line    int    `json:"line,omitzero"`
	Column  int    `json:"column,omitzero"`
	Content string `json:"content"`
	// ContentColumn is where Content starts in a line that was too long to give whole.
	ContentColumn int      `json:"content_column,omitzero"`
	Before        []string `json:"before,omitempty"`
	After         []string `json:"after,omitempty"`
}

// TextResult is one page of matches, in path order.
type TextResult struct {
	Matches    []Match `json:"matches"`
	Count      int     `json:"count"`
	Truncated  bool    `json:"truncated"`
	NextCursor string  `json:"next_cursor,omitempty"`
	Skips
}

// textSearch is what the workers of one search share.
type textSearch struct {
	*area
	query    TextQuery
	pattern  *match.Pattern
	encoding text.Encoding
	// wanted is one more than the limit: the extra match is where the next page starts.
	wanted int
}

// SearchText returns the first lines, from the cursor on, that match.
func (e *Engine) SearchText(ctx context.Context, query TextQuery) (*TextResult, error) {
	if query.Query == "" {
		return nil, fault.New(fault.InvalidArgument, "the query is empty").WithHint("Give the text to look for.")
	}
	pattern, err := match.Compile(query.Query, query.Regexp, query.CaseSensitive)
	if err != nil {
		return nil, err
	}
	area, err := newArea(ctx, query.Where, false)
	if err != nil {
		return nil, err
	}
	query.Limit, query.ContextLines = max(1, min(query.Limit, MaxMatches)), min(query.ContextLines, MaxContextLines)
	search := &textSearch{area: area, query: query, pattern: pattern, encoding: e.shared.Encoding, wanted: query.Limit + 1}
	defer e.shared.BeginSearch()()
	files := e.filesHolding(area, pattern)

	page := page{search: search, result: &TextResult{Matches: []Match{}, Skips: Skips{Skipped: []string{}}}}
	if err := search.run(ctx, overlay(files, area.buffered()), page.add); err != nil {
		return nil, err
	}
	return page.result, nil
}

// page gathers findings, in order, until a limit is reached.
type page struct {
	search    *textSearch
	result    *TextResult
	usedBytes int
}

func (p *page) add(found finding) (more bool) {
	result, name := p.result, p.search.name(found.path)
	for _, match := range found.matches {
		p.usedBytes += len(name) + match.contentBytes()
		if result.Count == p.search.query.Limit || p.usedBytes > maxResultBytes {
			result.Truncated, result.NextCursor = true, position{found.path, match.Line}.cursor(p.search.root)
			return false
		}
		match.Path = name
		result.Matches = append(result.Matches, match)
		result.Count++
	}
	if found.whySkipped != "" {
		result.add(name, found.whySkipped)
	}
	return true
}

// contentBytes is about how much JSON a match takes.
func (m *Match) contentBytes() int {
	const fieldNamesBytes = 50
	size := fieldNamesBytes + quotedBytes(m.Content)
	for _, lines := range [][]string{m.Before, m.After} {
		for _, line := range lines {
			size += quotedBytes(line)
		}
	}
	return size
}

func quotedBytes(line string) int {
	size := len(`"",`) + len(line)
	for i := range len(line) {
		if b := line[i]; b == '\t' || b == '"' || b == '\\' {
			size++
		} else if b < ' ' {
			size += len(`\u0000`) - 1
		}
	}
	return size
}
