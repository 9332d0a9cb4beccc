package mcp

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stet/guard/fault"
)

// render words a result for a model: one line of facts, notes that need its
// attention, and then the text that it asked for, as it is.
func render(tool string, encoded []byte) ([]sdk.Content, error) {
	var parts struct {
		Content jsontext.Value `json:"content"`
		Rest    map[string]any `json:",embed"` //nolint:staticcheck // it knows this option only by its former name
	}
	if err := json.Unmarshal(encoded, &parts, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, err
	}
	if parts.Content.Kind() != '"' || len(parts.Content) == len(`""`) {
		return text(describeResult(tool, parts.Rest)), nil
	}
	if image := takeImage(parts.Rest, parts.Content); image != nil {
		return append(text(describeResult(tool, parts.Rest)), image), nil
	}
	return []sdk.Content{&fileText{&sdk.TextContent{Text: describeResult(tool, parts.Rest) + "\n"}, parts.Content}}, nil
}

// fileText is text that goes on with a file's content. That stays the JSON
// string that the sidecar sent, and is not decoded only to be encoded again.
type fileText struct {
	*sdk.TextContent
	content jsontext.Value
}

func (f *fileText) MarshalJSON() ([]byte, error) {
	const start = `{"type":"text","text":`
	encoded, err := jsontext.AppendQuote(append(make([]byte, 0, 2*(len(start)+len(f.Text))+len(f.content)), start...), f.Text)
	return append(append(encoded[:len(encoded)-1], f.content[1:]...), '}'), err
}

func describeResult(tool string, result fields) string {
	status, path := result.text("status"), word(result.text("path"))
	notes := takeNotes(result)
	var body string
	switch tool {
	case "read_file":
		result.drop("returned_bytes", "search")
		if _, searched := result["matches"]; searched {
			body = takeMatches(result)
		}
	case "search_text":
		result.drop("query", "root")
		notes, body = notes+takeSkipped(result), takeMatches(result)
	case "search_files":
		result.drop("pattern")
		notes += takeSkipped(result)
		body = takeRows(result, "results", func(file fields) string { return fmt.Sprint(word(file["path"]), " ", word(file["size"])) })
	case "list_directory":
		body = takeRows(result, "entries", describeEntry)
	case "list_trash":
		body = takeRows(result, "entries", func(entry fields) string { return entry.facts(word(entry.text("path"))) })
	case "diagnostics":
		body = takeRows(result, "diagnostics", describeDiagnostic)
	case "apply_changes", "undo":
		body = takeRows(result, "files", func(file fields) string { return file.facts(file.text("action"), word(file.text("path"))) })
	case commandTool, jobTool:
		status = "" // "committed" would read as success, or as git's
		result.drop("command", "working_dir")
		body = section("stdout", result.text("stdout")) + section("stderr", result.text("stderr"))
	}
	return strings.TrimPrefix(result.facts(status, path)+notes+body, "\n")
}

func takeImage(result fields, content jsontext.Value) *sdk.ImageContent {
	if result["encoding"] != "base64" || result["truncated"] == true {
		return nil
	}
	var data []byte
	err := json.Unmarshal(content, &data)
	kind := http.DetectContentType(data)
	// A model's API fails the whole conversation over any other kind.
	if err != nil || !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		return nil
	}
	result.drop("encoding")
	return &sdk.ImageContent{Data: data, MIMEType: kind}
}

func takeNotes(result fields) (notes string) {
	warning, diff := result.text("warning"), result.text("diff")
	if warning != "" {
		notes += "\nWarning: " + warning
	}
	if hint := result.text("hint"); hint != "" {
		notes += "\nHint: " + hint
	}
	if result["saved"] == false {
		notes += "\nThe change is in the editor's unsaved buffer. Commands see the old text until the user saves."
	}
	if comment := result.text("comment"); comment != "" {
		notes += "\nThe reviewer's comment: " + comment
	}
	// The diff of an ordinary change would only repeat the call's own arguments.
	if result["amended"] == true {
		notes += "\nThe reviewer amended your change, so not all of it landed as you sent it." + section("Exactly this landed", diff)
	} else if warning != "" {
		notes += section("diff", diff)
	}
	return notes
}

// takeSkipped names a few files for each reason, because a tree of test keys would bury every search's matches.
func takeSkipped(result fields) (notes string) {
	const maxNamed = 5
	why := take[map[string]any](result, "skipped_why")
	byReason := map[string][]string{}
	for _, path := range take[[]any](result, "skipped") {
		reason, _ := why[fmt.Sprint(path)].(string)
		byReason[reason] = append(byReason[reason], word(path))
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		paths := byReason[reason]
		if more := len(paths) - maxNamed; more > 0 {
			paths = append(paths[:maxNamed], fmt.Sprintf("and %d more", more))
		}
		notes += fmt.Sprintf("\nSkipped (%s): %s", reason, strings.Join(paths, " "))
	}
	return notes
}

func takeRows(result fields, name string, describe func(fields) string) string {
	var rows strings.Builder
	for _, object := range result.objects(name) {
		rows.WriteString("\n" + describe(object))
	}
	if rows.Len() == 0 {
		return "\n(no " + name + ")"
	}
	return rows.String()
}

// takeMatches follows grep: a file's name once, then "line:text", and "line-text" for context.
func takeMatches(result fields) string {
	matches := result.objects("matches")
	var out strings.Builder
	var file string
	var lastLine int
	put := func(line int, mark string, content any) {
		fmt.Fprintf(&out, "\n%d%s%s", line, mark, content)
		lastLine = line
	}
	for i, match := range matches {
		if path := match.text("path"); path != file {
			file, lastLine = path, 0
			out.WriteString("\n" + word(path))
		}
		line, before := match.number("line"), take[[]any](match, "before")
		if line == 0 {
			continue
		}
		for j, content := range before {
			if at := line - len(before) + j; at > lastLine {
				put(at, "-", content)
			}
		}
		if start := match.number("content_column"); start > 0 {
			put(line, fmt.Sprintf(":(long line, from column %d)", start), match["content"])
		} else {
			put(line, ":", match["content"])
		}
		for j, content := range take[[]any](match, "after") {
			at := line + 1 + j
			if i+1 < len(matches) && matches[i+1]["path"] == file && matches[i+1]["line"] == float64(at) {
				break
			}
			put(at, "-", content)
		}
	}
	if out.Len() == 0 {
		return "\n(no matches)"
	}
	return out.String()
}

func describeEntry(entry fields) string {
	switch path := word(entry["path"]); entry["type"] {
	case "directory":
		return path + "/"
	case "symlink":
		return path + " (symlink)"
	default:
		return path + " " + word(entry["size"])
	}
}

func describeDiagnostic(found fields) string {
	said := fmt.Sprintf("%s:%d:%d: %s: %s", word(found.text("path")), found.number("line"), found.number("column"), found.text("severity"), found.text("message"))
	return found.facts(said)
}

func describeFailure(err error) string {
	cause := fault.From(err)
	details := fields{}
	maps.Copy(details, cause.Details)
	maps.DeleteFunc(details, func(_ string, value any) bool { return mentions(cause.Message+cause.Hint, value) })
	return strings.TrimSpace(fmt.Sprintf("%s: %s\n%s\n%s", cause.Code, cause.Message, cause.Hint, strings.TrimSpace(details.facts())))
}

func mentions(said string, value any) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(said, value)
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !mentions(said, item) })
	}
	return strings.Contains(said, word(value))
}
