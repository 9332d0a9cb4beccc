package jobs

import (
	"sync"
	"unicode/utf8"
)

const tailBytes = 10 << 10

// tail keeps the end of a text.
type tail struct {
	text    []byte
	dropped bool
}

func (t *tail) add(text []byte) {
	t.text = append(t.text, text...)
	if len(t.text) > 2*tailBytes {
		t.trim()
	}
}

func (t *tail) trim() {
	start := len(t.text) - tailBytes
	if start <= 0 {
		return
	}
	for start < len(t.text) && !utf8.RuneStart(t.text[start]) {
		start++
	}
	t.text, t.dropped = append(t.text[:0], t.text[start:]...), true
}

// take empties t, and reports whether text was dropped since the last take.
func (t *tail) take() (text string, dropped bool) {
	t.trim()
	text, dropped = string(t.text), t.dropped
	*t = tail{}
	return text, dropped
}

// stream receives stdout or stderr. A write never waits for a reader.
type stream struct {
	name  string
	wrote chan<- struct{}

	mu      sync.Mutex
	cleaner cleaner
	cleaned []byte
	// unread is for the caller, and unsent for those who watch live.
	unread, unsent tail
}

func (s *stream) Write(raw []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleaned = s.cleaner.clean(s.cleaned[:0], raw)
	s.keep(s.cleaned)
	return len(raw), nil
}

func (s *stream) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keep(s.cleaner.end())
	s.cleaned = nil
}

func (s *stream) keep(text []byte) {
	s.unread.add(text)
	s.unsent.add(text)
	select {
	case s.wrote <- struct{}{}:
	default:
	}
}

func (s *stream) take(from *tail) (text string, dropped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return from.take()
}
