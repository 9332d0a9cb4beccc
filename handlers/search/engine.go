// Package search finds text and file names in a workspace. A scan of the disk
// defines every answer. The index changes speed only: it names candidates, the
// real bytes decide, and doubt means scanning.
package search

import (
	"stet/guard"
	"stet/handlers/text"
)

// Config is fixed for an engine's life.
type Config struct {
	// Scope is the owner's.
	Scope *guard.Scope
	// Index is false for a process that answers one call and exits.
	Index       bool
	Watch       bool
	MemoryBytes int64
	// Encoding is that of files with no byte-order mark.
	Encoding string
	// OnProgress hears, from another goroutine, of the index's first build.
	OnProgress func(Status)
}

// The states of the index.
const (
	Idle     = "idle"
	Building = "building"
	Ready    = "ready"
	Off      = "off"
)

// Status says how far the index is.
type Status struct {
	State string `json:"state"`
	Files int    `json:"files"`
}

// Engine answers searches. It is safe for concurrent use.
type Engine struct {
	config   Config
	encoding text.Encoding
}

// New makes an engine. It does no I/O.
func New(config Config) *Engine {
	encoding, _ := text.LookupEncoding(config.Encoding) // The settings were checked; UTF-8 stands in.
	return &Engine{config: config, encoding: encoding}
}

// Warm starts building the index, and returns at once.
func (e *Engine) Warm() {}

// Status says how far the index is.
func (e *Engine) Status() Status { return Status{State: Off} }

// Close stops all background work.
func (e *Engine) Close() {}
