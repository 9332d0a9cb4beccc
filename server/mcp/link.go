package mcp

import (
	"context"
	"sync"
	"sync/atomic"

	"stet/guard/fault"
	"stet/server"
	"stet/server/client"
	"stet/server/terminal"
	"stet/server/wire"
)

// sidecar is the editor's, or the one that this process hosts and so owns.
type sidecar struct {
	*client.Client
	hosted bool
	// users counts the calls and background jobs that need it.
	users atomic.Int64
}

func (s *sidecar) alive() bool {
	if s == nil {
		return false
	}
	select {
	case <-s.Done():
		return false
	default:
		return true
	}
}

// wentAway reports whether a call failed because the editor closed. If so, the sidecar is no longer alive.
func (s *sidecar) wentAway(ctx context.Context, failure error) bool {
	if s.hosted || fault.From(failure).Code != fault.IO {
		return false
	}
	err := s.Call(ctx, wire.Status, struct{}{}, &wire.StatusResult{})
	if err == nil || ctx.Err() != nil || fault.Is(err, fault.Busy) {
		return false
	}
	s.Close()
	return true
}

// link chooses the sidecar for each call: an editor's whenever there is one.
type link struct {
	options Options
	// changed runs when calls start going to another sidecar.
	changed func()
	// relaying hears whether another process now does the work.
	relaying func(bool)

	mu     sync.Mutex
	editor *sidecar
	// own outlives an editor's arrival for as long as it has users.
	own    *sidecar
	news   []string
	closed bool
}

// acquire returns the sidecar to call on behalf of the named assistant. Release it afterwards.
func (l *link) acquire(ctx context.Context, caller string) (*sidecar, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	chosen, err := l.choose(ctx, caller)
	if err != nil {
		return nil, err
	}
	if l.own != nil && l.own != chosen && l.own.users.Load() == 0 {
		l.own.Close() // its index and watcher would double the editor's
		l.own = nil
	}
	return chosen.retain(), nil
}

func (s *sidecar) retain() *sidecar {
	s.users.Add(1)
	return s
}

func (s *sidecar) release() { s.users.Add(-1) }

func (l *link) choose(ctx context.Context, caller string) (*sidecar, error) {
	if l.editor.alive() {
		return l.editor, nil
	}
	if l.closed {
		return nil, context.Canceled
	}
	if err := l.options.checkRoot(); err != nil {
		return nil, err
	}
	// What is set up here serves later calls too, so this call's cancel must not spoil it.
	ctx = context.WithoutCancel(ctx)
	found, err := l.findEditor(ctx, caller)
	if err != nil {
		return nil, err
	}
	lost := l.editor != nil
	if lost {
		l.editor.Close()
	}
	if l.editor = found; lost || found != nil && l.own != nil {
		l.news = append(l.news, describeSwitch(lost, found != nil))
		l.changed()
	}
	if lost || found != nil {
		l.relaying(found != nil)
	}
	if found != nil {
		return found, nil
	}
	if l.own == nil {
		own, err := server.Host(ctx,
			server.Options{Root: l.options.Root, Overrides: l.options.Settings, Version: l.options.Version, Index: true},
			client.Owner{Name: caller, Capabilities: wire.Capabilities{Review: true, Relay: true}})
		if err != nil {
			return nil, err
		}
		l.own = &sidecar{Client: own, hosted: true}
	}
	return l.own, nil
}

func describeSwitch(lost, found bool) string {
	switch {
	case lost && found:
		return "The editor closed, and stet is now attached to another. Unsaved text that you read earlier may be gone."
	case lost:
		return "The editor closed, so stet has lost its unsaved buffers and its review screen. Files now come from disk."
	}
	return "An editor opened and stet is now attached to it: you see its unsaved buffers, and changes are reviewed there."
}

// findEditor gives nil if no sidecar serves the root.
func (l *link) findEditor(ctx context.Context, caller string) (*sidecar, error) {
	attached, err := terminal.AttachToWorkspace(ctx, wire.AttachParams{Name: caller, Root: l.options.Root, Settings: l.options.Settings})
	if attached == nil {
		return nil, err
	}
	return &sidecar{Client: attached}, nil
}

// takeNews returns, once, what the assistant should know about editors that came and went.
func (l *link) takeNews() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	news := l.news
	l.news = nil
	return news
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	for _, open := range []*sidecar{l.editor, l.own} {
		if open != nil {
			open.Close()
		}
	}
}
