package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"stet/server/wire"
)

// result is a tool's result. Each part that is shown is taken out, and what is
// left makes the last line, so a field that this file has never heard of still shows.
type result map[string]jsontext.Value

func take[T any](r result, name string) (value T) {
	if json.Unmarshal(r[name], &value, jsontext.AllowInvalidUTF8(true)) == nil {
		delete(r, name)
	}
	return value
}

// listed is an item of any list in a result.
type listed struct {
	Path       string   `json:"path"`
	OldPath    string   `json:"old_path"`
	Type       string   `json:"type"`
	Action     string   `json:"action"`
	Size       *int64   `json:"size"`
	BackupPath string   `json:"backup_path"`
	Line       int      `json:"line"`
	Column     int      `json:"column"`
	Content    string   `json:"content"`
	Before     []string `json:"before"`
	After      []string `json:"after"`
	Severity   string   `json:"severity"`
	Message    string   `json:"message"`
}

// Seen says what the person has already been shown of a result.
type Seen struct{ Diff, Output bool }

// Result shows a tool's result, which is a JSON object.
func (s Style) Result(encoded []byte, seen Seen) string {
	var r result
	if json.Unmarshal(encoded, &r, jsontext.AllowInvalidUTF8(true)) != nil {
		return s.block("", plain, string(encoded))
	}
	var out strings.Builder
	out.WriteString(s.block("", plain, take[string](r, "content")))
	for _, name := range []string{"entries", "results", "matches", "diagnostics", "files"} {
		out.WriteString(s.list(take[[]listed](r, name)))
	}
	if diff := take[string](r, "diff"); diff != "" && !seen.Diff {
		out.WriteString(strings.TrimPrefix(s.Diff(diff), "\n"))
	}
	if stdout, stderr := take[string](r, "stdout"), take[string](r, "stderr"); !seen.Output {
		out.WriteString(s.block("", plain, stdout) + s.block("", yellow, stderr))
	}
	for _, warning := range append(take[[]string](r, "warnings"), take[string](r, "warning"), take[string](r, "hint")) {
		out.WriteString(s.block("! ", yellow, warning))
	}
	cursor := take[string](r, "next_cursor")
	out.WriteString(s.summary(r))
	if cursor != "" {
		out.WriteString(s.line(yellow, "There is more: add cursor=%s", cursor))
	}
	return out.String()
}

func (s Style) list(items []listed) string {
	var out strings.Builder
	for _, item := range items {
		for i, line := range item.Before {
			out.WriteString(s.contextLine(item.Path, item.Line-len(item.Before)+i, line))
		}
		out.WriteString(s.item(item) + "\n")
		for i, line := range item.After {
			out.WriteString(s.contextLine(item.Path, item.Line+1+i, line))
		}
	}
	return out.String()
}

func (s Style) contextLine(path string, number int, line string) string {
	return s.paint(dim, fmt.Sprintf("%s-%d- ", path, number)) + s.paintCode(dim, line) + "\n"
}

func (s Style) item(item listed) string {
	if item.Line > 0 {
		place := s.wrap(green, fmt.Sprint(item.Line)) + ":"
		if item.Path != "" {
			place = s.paint(magenta, item.Path) + ":" + place
		}
		if item.Column > 0 {
			place += fmt.Sprintf("%d:", item.Column)
		}
		if item.Severity != "" {
			place += " " + s.paint(yellow, item.Severity+":")
		}
		return place + " " + s.paintCode(plain, cmp.Or(item.Message, item.Content))
	}
	switch {
	case item.Type == "directory":
		return fmt.Sprintf("%10s  %s", "", s.paint(blue, item.Path+"/"))
	case item.Type == "symlink":
		return s.wrap(dim, "      link  ") + s.paint(cyan, item.Path)
	case item.Action != "":
		return s.step(wire.File{Action: item.Action, Path: item.Path, OldPath: item.OldPath})
	case item.Size == nil:
		return s.paint(plain, item.Path)
	}
	line := s.wrap(dim, fmt.Sprintf("%10s  ", byteSize(*item.Size))) + s.paint(plain, item.Path)
	if item.BackupPath != "" {
		line += s.paint(dim, "  "+item.BackupPath)
	}
	return line
}

// summary puts the remaining fields on one line, without those that say nothing.
func (s Style) summary(r result) string {
	var parts []string
	if status := take[string](r, "status"); status != "" && r["exit_code"] == nil {
		parts = append(parts, s.paint(green, "✓ "+status))
	}
	if path := take[string](r, "path"); path != "" {
		parts = append(parts, s.paint(plain, path))
	}
	if modified := take[int64](r, "modified"); modified != 0 {
		parts = append(parts, s.paint(dim, "modified "+localTime(modified)))
	}
	for _, name := range slices.Sorted(maps.Keys(r)) {
		value, label := string(r[name]), strings.ReplaceAll(name, "_", " ")
		if r[name].Kind() == '"' {
			value = take[string](r, name)
		}
		switch {
		case value == "false" && slices.Contains([]string{"exists", "changed", "saved", "running"}, name):
			parts = append(parts, s.paint(yellow, label+": no"))
		case slices.Contains([]string{"", "null", "false", "[]", "{}"}, value):
		case name == "scope" && value != "outside_workspace", slices.Contains([]string{"hash", "command", "query", "pattern", "search", "changed", "returned_bytes"}, name):
		case name == "exit_code" && value != "0", name == "scope":
			parts = append(parts, s.paint(red, label+" "+value))
		case value == "true":
			parts = append(parts, s.paint(dim, label))
		default:
			parts = append(parts, s.paint(dim, label+" "+value))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, s.wrap(dim, " · ")) + "\n"
}

// VisibleJSON escapes, in compact JSON, the characters that wire.Visible would spell out. The value stays the same.
func VisibleJSON(encoded []byte) string {
	var out strings.Builder
	for _, r := range string(encoded) {
		if char := string(r); wire.Visible(char) == char {
			out.WriteString(char)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
