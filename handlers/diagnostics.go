package handlers

import (
	"cmp"
	"context"
	"slices"

	"stet/guard"
	"stet/handlers/paging"
	"stet/handlers/text"
)

const (
	maxDiagnostics     = 200
	maxDiagnosticBytes = 2000
)

var _ = declareReader(Tool{
	Name:        "diagnostics",
	Description: "Get the editor's current errors and warnings for a file or directory. Use it to check an edit.",
	Returns: "`{path, available, diagnostics: [{path, line, column, severity, message, source}], count, truncated, next_cursor}`. " +
		"`available` is false when no editor with the stet plugin is there. Secret files are left out.",
}, diagnostics)

type diagnosticsArguments struct {
	Path   string `arg:"path" default:"." doc:"A file or directory."`
	Cursor string `arg:"cursor" doc:"next_cursor from the previous call."`
}

// Diagnostic is one of the editor's findings. It comes with an absolute Path.
type Diagnostic struct {
	Path     string `json:"path"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
	Source   string `json:"source,omitzero"`
}

type diagnosticsResult struct {
	Path        string       `json:"path"`
	Available   bool         `json:"available"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	Count       int          `json:"count"`
	Truncated   bool         `json:"truncated"`
	NextCursor  string       `json:"next_cursor,omitzero"`
	Warning     string       `json:"warning,omitzero"`
}

func diagnostics(ctx context.Context, call *Call, args *diagnosticsArguments) (any, error) {
	root, err := call.Locate(args.Path)
	if err != nil {
		return nil, err
	}
	start, err := paging.Index(args.Cursor)
	if err != nil {
		return nil, err
	}
	result := diagnosticsResult{Path: root.String(), Available: call.Diagnostics != nil}
	if !result.Available {
		result.Warning = "No editor reports diagnostics here, so this says nothing about the code. Run the project's build or linter instead."
		return result, nil
	}
	reported, err := call.Diagnostics(ctx)
	for _, found := range reported {
		// A message often quotes its line, so those about a secret are left out.
		if path, err := call.Scope.Resolve(found.Path); err == nil && !path.Secret() && guard.Within(root.Abs(), path.Abs()) {
			found.Path, found.Message = path.String(), string(text.Prefix([]byte(found.Message), maxDiagnosticBytes))
			result.Diagnostics = append(result.Diagnostics, found)
		}
	}
	slices.SortStableFunc(result.Diagnostics, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line, a.Column-b.Column)
	})
	result.Diagnostics, result.NextCursor = paging.Slice(result.Diagnostics, start, maxDiagnostics)
	result.Count, result.Truncated = len(result.Diagnostics), result.NextCursor != ""
	return result, err
}
