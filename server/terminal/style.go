// Package terminal shows results and proposals to a person and takes their
// decisions. Text that came from a file, a command or an assistant reaches the
// screen only through wire.Visible, and a key decides only a proposal that was
// already on the screen when it was typed.
package terminal

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"stet/guard/fault"
	"stet/server/wire"
)

// Style renders text for a person. The zero value uses no colour.
type Style struct{ Coloured bool }

// IsTerminal reports whether file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// StyleFor uses colour if file can show it and the user has not set NO_COLOR.
func StyleFor(file *os.File) Style {
	return Style{Coloured: IsTerminal(file) && enableEscapes(file) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// colour is the parameter of an ANSI graphics sequence.
type colour string

const (
	plain   colour = ""
	bold    colour = "1"
	dim     colour = "2"
	red     colour = "31"
	green   colour = "32"
	yellow  colour = "33"
	blue    colour = "34"
	magenta colour = "35"
	cyan    colour = "36"
)

func (c colour) reversed() colour { return c + ";7" }

// paint makes any text safe to show as part of one line, and colours it.
func (s Style) paint(c colour, text string) string { return s.wrap(c, wire.VisibleLine(text)) }

// paintCode is paint for a line of a file or of output, whose tabs are indentation.
func (s Style) paintCode(c colour, line string) string {
	return s.wrap(c, strings.ReplaceAll(wire.Visible(line), "\n", "<U+000A>"))
}

func (s Style) wrap(c colour, safe string) string {
	if !s.Coloured || c == plain || safe == "" {
		return safe
	}
	return "\x1b[" + string(c) + "m" + safe + "\x1b[0m"
}

// line is one painted line.
func (s Style) line(c colour, format string, args ...any) string {
	return s.paint(c, fmt.Sprintf(format, args...)) + "\n"
}

// block shows text of many lines with a margin before each, so that none can pass for stet's own.
func (s Style) block(margin string, c colour, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(s.wrap(dim, margin) + s.paintCode(c, trimEnding(line)) + "\n")
	}
	return out.String()
}

func trimEnding(line string) string {
	if bare, ended := strings.CutSuffix(line, "\n"); ended {
		return strings.TrimSuffix(bare, "\r")
	}
	return line
}

// Note is a quiet remark on a line of its own.
func (s Style) Note(format string, args ...any) string { return s.line(dim, format, args...) }

// Failure shows an error with its code and hint.
func (s Style) Failure(err error) string {
	cause := fault.From(err)
	return s.paint(red, string(cause.Code)+": ") + s.paragraph(plain, cause.Message) + s.paragraph(dim, cause.Hint)
}

// paragraph shows a sentence, and the quoted lines that may follow it.
func (s Style) paragraph(c colour, text string) string {
	sentence, quoted, _ := strings.Cut(text, "\n")
	return s.block("", c, sentence) + s.block(outputMargin, plain, quoted)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func byteSize(bytes int64) string {
	size, unit := float64(bytes), ""
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if size >= 1024 {
			size, unit = size/1024, larger
		}
	}
	if unit == "" {
		return fmt.Sprintf("%d B", bytes)
	}
	return fmt.Sprintf("%.1f %s", size, unit)
}

func localTime(unixMilli int64) string { return time.UnixMilli(unixMilli).Format(time.DateTime) }
