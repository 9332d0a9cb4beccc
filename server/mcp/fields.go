package mcp

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// fields is a JSON object from which a renderer takes what it words itself.
// The rest is printed by name, so a field that a tool gains is never lost.
type fields map[string]any

func parseFields(object []byte) (parsed fields, err error) {
	err = json.Unmarshal(object, (*map[string]any)(&parsed), jsontext.AllowInvalidUTF8(true))
	return parsed, err
}

func take[T any](f fields, name string) T {
	value, ok := f[name].(T)
	if ok {
		delete(f, name)
	}
	return value
}

func (f fields) text(name string) string { return take[string](f, name) }

func (f fields) number(name string) int { return int(take[float64](f, name)) }

func (f fields) objects(name string) []fields {
	var objects []fields
	for _, item := range take[[]any](f, name) {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

func (f fields) drop(names ...string) {
	for _, name := range names {
		delete(f, name)
	}
}

// isUsual reports whether a value goes without saying.
func isUsual(name string, value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case bool:
		switch name {
		case "changed", "renamed", "deleted", "restored", "backed_up":
			return value
		case "exists", "saved", "running":
			return false
		}
		return !value
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	case string:
		switch name {
		case "scope":
			return value != "outside_workspace"
		case "encoding":
			return strings.EqualFold(value, "utf-8")
		case "line_endings":
			return strings.EqualFold(value, "lf") || value == "none"
		}
		return value == ""
	}
	return false
}

// facts words the remaining fields: short ones as name=value after the
// heading, and then each text of several lines under its name.
func (f fields) facts(heading ...string) string {
	words := slices.DeleteFunc(heading, func(word string) bool { return word == "" })
	var blocks string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		switch said, isText := f[name].(string); {
		case isUsual(name, f[name]):
		case isText && strings.Contains(said, "\n"):
			blocks += section(name, said)
		default:
			words = append(words, name+"="+word(f[name]))
		}
	}
	return strings.Join(words, " ") + blocks
}

func section(name, body string) string {
	if body == "" {
		return ""
	}
	return "\n" + name + ":\n" + strings.TrimSuffix(body, "\n")
}

// word quotes text only if it could be taken for several words or lines.
func word(value any) string {
	switch value := value.(type) {
	case string:
		if !strings.ContainsFunc(value, func(r rune) bool { return r == ' ' || r == '"' || !unicode.IsPrint(r) }) {
			return value
		}
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	encoded, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return string(encoded)
}
