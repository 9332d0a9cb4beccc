package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

const (
	// quietPeriod is how long the keyboard must rest before a new proposal takes a key.
	quietPeriod = 300 * time.Millisecond
	// repeatDelay outlasts the pause before a held key starts to repeat.
	repeatDelay = 750 * time.Millisecond
	// noticeDelay is how long a person may take to see that the proposal they were about to decide has gone.
	noticeDelay = 2 * time.Second

	eraseLine    = "\r\x1b[K"
	interruptKey = "\x03"
	endKey       = "\x04"
)

// Screen is a person's terminal. One goroutine uses it, but any may call wake.
type Screen struct {
	Style
	keyboard, display *os.File
	cooked            *term.State
	// reading is set while a read is under way. Reads start on demand, so none
	// is left to take a key from an editor that the last key started.
	reading bool
	typed   chan string
	woken   chan struct{}
	// distrustUntil is the earliest time at which a new proposal takes a key.
	distrustUntil time.Time
	question      string
}

// FindScreen returns the terminal at which a person can answer, or nil. One of stdout
// and stderr may be redirected. If stdin carried data, keys come from the terminal itself.
func FindScreen(stdinUsed bool) *Screen {
	keyboard, display := os.Stdin, os.Stderr
	if !IsTerminal(display) {
		display = os.Stdout
	}
	if stdinUsed && IsTerminal(os.Stdout) {
		keyboard, _ = os.OpenFile(keyboardDevice, os.O_RDWR, 0)
	}
	if keyboard == nil || !IsTerminal(keyboard) || !IsTerminal(display) {
		return nil
	}
	return &Screen{
		Style: StyleFor(display), keyboard: keyboard, display: display,
		typed: make(chan string, 1), woken: make(chan struct{}, 1),
	}
}

func (s *Screen) width() int {
	if columns, _, err := term.GetSize(int(s.display.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

// takeKeys makes each key arrive at once, unechoed, until releaseKeys.
func (s *Screen) takeKeys() (err error) {
	s.cooked, err = term.MakeRaw(int(s.keyboard.Fd()))
	return err
}

func (s *Screen) releaseKeys() {
	s.ask("")
	if s.cooked != nil {
		_ = term.Restore(int(s.keyboard.Fd()), s.cooked)
		s.cooked = nil
	}
}

// print writes whole lines, in place of the question.
func (s *Screen) print(lines string) {
	if lines == "" {
		return
	}
	s.ask("")
	if s.cooked != nil {
		lines = strings.ReplaceAll(lines, "\n", "\r\n")
	}
	_, _ = io.WriteString(s.display, lines)
}

// ask replaces the last line, which is short enough not to wrap.
func (s *Screen) ask(question string) {
	if question != s.question {
		s.question = question
		_, _ = io.WriteString(s.display, eraseLine+question)
	}
}

// wake makes key return with no key, so that its caller can draw what is new.
func (s *Screen) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

// next waits for what the keyboard sends in one piece, and gives "" if until comes first.
func next[T any](ctx context.Context, s *Screen, until <-chan T) (string, error) {
	if !s.reading {
		s.reading = true
		go func() {
			buffer := make([]byte, 4096)
			n, _ := s.keyboard.Read(buffer)
			s.typed <- string(buffer[:n])
		}()
	}
	select {
	case typed := <-s.typed:
		s.reading = false
		if typed == "" || strings.Contains(typed, interruptKey) {
			return "", errQuit
		}
		return typed, nil
	case <-until:
		return "", nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// errQuit is the person's wish to stop, or the loss of their terminal.
var errQuit = errors.Join(errors.New("interrupted"), context.Canceled)

// key waits for one key. A paste or an arrow key arrives as several
// characters, and so never equals a key that means something.
func (s *Screen) key(ctx context.Context) (string, error) {
	typed, err := next(ctx, s, s.woken)
	if typed == endKey {
		return "", errQuit
	}
	if typed != "" {
		s.distrustKeys(repeatDelay)
	}
	return strings.TrimRight(typed, "\r\n"), err
}

// distrustKeys makes the next settle last at least until period from now.
func (s *Screen) distrustKeys(period time.Duration) {
	if until := time.Now().Add(period); until.After(s.distrustUntil) {
		s.distrustUntil = until
	}
}

// settle throws away keys until the person has stopped typing. Whatever they
// typed ahead, are still typing or are holding down was meant for something else.
func (s *Screen) settle(ctx context.Context) error {
	for {
		rest := max(quietPeriod, time.Until(s.distrustUntil))
		if typed, err := next(ctx, s, time.After(rest)); typed == "" {
			return err
		}
	}
}

// readLine lets the person type a line, and reports false if they leave with Escape or Ctrl-C.
func (s *Screen) readLine(ctx context.Context, prompt string) (string, bool) {
	s.ask("")
	editor := term.NewTerminal(&lineKeys{ctx: ctx, screen: s}, s.wrap(bold, prompt))
	_ = editor.SetSize(s.width(), 1)
	line, err := editor.ReadLine()
	if err != nil {
		s.print("\n")
	}
	return strings.TrimSpace(strings.ToValidUTF8(line, "\uFFFD")), err == nil
}

// lineKeys gives the line editor the screen's keys, until ctx ends.
type lineKeys struct {
	ctx    context.Context
	screen *Screen
	unread string
}

func (l *lineKeys) Write(data []byte) (int, error) { return l.screen.display.Write(data) }

func (l *lineKeys) Read(into []byte) (n int, err error) {
	if l.unread == "" {
		if l.unread, err = next[struct{}](l.ctx, l.screen, nil); err != nil || l.unread == "\x1b" {
			return 0, io.EOF
		}
	}
	n = copy(into, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}
