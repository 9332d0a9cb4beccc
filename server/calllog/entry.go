package calllog

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	formatVersion = 1
	maxPaths      = 32
	maxFieldBytes = 1024
)

// Entry is one tool call.
type Entry struct {
	Time      time.Time `json:"time"`
	Workspace string    `json:"workspace"`
	Caller    string    `json:"caller"`
	Tool      string    `json:"tool"`
	Paths     []string  `json:"paths,omitempty"`
	// MorePaths counts the paths left out of a long list.
	MorePaths int    `json:"more_paths,omitzero"`
	Scope     string `json:"scope,omitzero"`
	Decision  string `json:"decision,omitzero"`
	DecidedBy string `json:"decided_by,omitzero"`
	// Code is the fault's code, if the call failed.
	Code     string        `json:"code,omitzero"`
	Duration time.Duration `json:"-"`
	// Bytes is the size of the result.
	Bytes int `json:"bytes"`
	// Dropped counts the calls after this one that came faster than the disk took them.
	Dropped int `json:"dropped,omitzero"`
}

// fields is Entry without its methods.
type fields Entry

type line struct {
	Version int `json:"version"`
	fields
	DurationMs float64 `json:"duration_ms"`
}

// MarshalJSON gives the entry as the log holds it.
func (e Entry) MarshalJSON() ([]byte, error) {
	e.Time = e.Time.UTC()
	return json.Marshal(line{formatVersion, fields(e), float64(e.Duration.Microseconds()) / 1000}, jsontext.AllowInvalidUTF8(true))
}

func (l line) entry() Entry {
	l.Duration = time.Duration(l.DurationMs * float64(time.Millisecond)).Round(time.Microsecond)
	return Entry(l.fields)
}

// bounded cuts what a caller chose, so that no call can make a huge line.
func (e Entry) bounded() Entry {
	paths := make([]string, min(len(e.Paths), maxPaths))
	for i := range paths {
		paths[i] = cut(e.Paths[i])
	}
	e.Paths, e.MorePaths = paths, e.MorePaths+len(e.Paths)-len(paths)
	e.Caller, e.Tool, e.DecidedBy = cut(e.Caller), cut(e.Tool), cut(e.DecidedBy)
	return e
}

func cut(text string) string {
	if len(text) > maxFieldBytes {
		return text[:maxFieldBytes] + "…"
	}
	return text
}
