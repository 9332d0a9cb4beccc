package search

import (
	"context"
	"slices"
	"strings"

	"stet/guard/fault"
	"stet/handlers/search/match"
	"stet/handlers/search/walk"
)

// MaxNames is the most files that one page lists.
const MaxNames = 50

// NameQuery asks for the files whose name holds some text.
type NameQuery struct {
	Where
	// Pattern is literal. If it is empty, every name holds it.
	Pattern       string
	CaseSensitive bool
	Recursive     bool
}

// NamedFile is a file that was found by name.
type NamedFile struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
}

// NameResult is one page of files, in path order. Total counts all pages.
type NameResult struct {
	Results    []NamedFile `json:"results"`
	Total      int         `json:"total"`
	Truncated  bool        `json:"truncated"`
	NextCursor string      `json:"next_cursor,omitempty"`
	Skips
}

// SearchNames returns the first files, from the cursor on, whose name matches.
func (e *Engine) SearchNames(ctx context.Context, query NameQuery) (*NameResult, error) {
	if strings.ContainsAny(query.Pattern, "\r\n") {
		return nil, fault.New(fault.InvalidArgument, "the pattern has a line break in it").WithHint("Give a part of the file's name.")
	}
	pattern, err := match.Compile(query.Pattern, false, query.CaseSensitive)
	if err != nil {
		return nil, err
	}
	area, err := newArea(ctx, query.Where, !query.Recursive)
	if err != nil {
		return nil, err
	}
	// Earlier pages count towards the total, so the walk starts at the top.
	from := area.from.path
	area.from, area.filter.From = position{}, ""

	names := walk.NewNameMatcher(pattern)
	defer e.shared.BeginSearch()()
	files := e.filesNamed(area, names)
	buffers := slices.DeleteFunc(area.buffered(), func(buffer target) bool { return !names.Matches(buffer.Entry.Name()) })

	result := &NameResult{Results: []NamedFile{}, Skips: Skips{Skipped: []string{}}}
	var opener walk.Opener
	defer opener.Close()
	for found := range overlay(files, buffers) {
		if found.Err != nil {
			result.add(area.name(found.Path()), whyUnreadable(found.Err))
			continue
		}
		result.Total++
		switch {
		case result.Truncated || found.Path() < from:
		case len(result.Results) == MaxNames:
			result.Truncated, result.NextCursor = true, position{path: found.Path()}.cursor(area.root)
		case found.isBuffer:
			result.Results = append(result.Results, NamedFile{area.name(found.Path()), int64(len(found.buffer))})
		default:
			stamp, _ := opener.Stamp(found.File)
			result.Results = append(result.Results, NamedFile{area.name(found.Path()), stamp.Size})
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return result, nil
}
