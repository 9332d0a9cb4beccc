package terminal

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Diff shows a unified diff with line numbers, and marks what differs inside a changed line.
func (s Style) Diff(diff string) string {
	var out strings.Builder
	for _, file := range parseDiff(diff) {
		out.WriteString("\n")
		if file.path != "" {
			out.WriteString(s.line(bold, "%s", file.path))
		}
		for _, header := range file.headers {
			if file.path == "" || !strings.HasPrefix(header, "diff ") && !strings.HasPrefix(header, "index ") {
				out.WriteString(s.Note("%s", header))
			}
		}
		out.WriteString(s.rows(file.rows))
	}
	return out.String()
}

func (s Style) rows(rows []row) string {
	if len(rows) == 0 {
		return ""
	}
	var out strings.Builder
	last := rows[len(rows)-1]
	// With the space and the marker, six digits reach a tab stop, so indentation keeps its shape.
	width := max(6, len(fmt.Sprint(max(last.oldLine, last.newLine))))
	for i := 0; i < len(rows); {
		end := max(i+1, runEnd(rows, i))
		if rows[i].marker != gapMarker {
			s.writeRun(&out, rows[i:end], width)
		} else if i > 0 {
			out.WriteString(s.Note("%*s", width, "⋮"))
		}
		i = end
	}
	return out.String()
}

// writeRun shows one unchanged row, or the removed and then the added rows of one change.
func (s Style) writeRun(out *strings.Builder, run []row, width int) {
	half := len(run) / 2
	paired := len(run)%2 == 0 && run[half-1].marker == '-' && run[half].marker == '+'
	mixedEndings := slices.ContainsFunc(run, func(r row) bool { return r.crlf }) &&
		slices.ContainsFunc(run, func(r row) bool { return !r.crlf && !r.unended })
	for i, r := range run {
		number, tint := r.newLine, plain
		switch r.marker {
		case '-':
			number, tint = r.oldLine, red
		case '+':
			tint = green
		}
		start, end := 0, 0
		if paired {
			start, end = differingPart(r.text, run[(i+half)%len(run)].text)
		}
		if start == end {
			start, end = len(r.text), len(r.text)
		}
		out.WriteString(s.wrap(dim, fmt.Sprintf("%*d ", width, number)) + s.paintCode(tint, string(r.marker)+r.text[:start]) +
			s.paintCode(tint.reversed(), r.text[start:end]) + s.paintCode(tint, r.text[end:]))
		if r.crlf && mixedEndings {
			out.WriteString(s.wrap(dim, " (CRLF)"))
		}
		if r.unended && r.changed() {
			out.WriteString(s.wrap(dim, " (no newline at the end)"))
		}
		out.WriteString("\n")
	}
}

// differingPart gives the bytes of line, in whole words, between what it shares
// with other at both ends. It is empty if the two have too little in common for a mark to help.
func differingPart(line, other string) (start, end int) {
	shorter, tail := min(len(line), len(other)), 0
	for start < shorter && line[start] == other[start] {
		start++
	}
	for tail < shorter-start && line[len(line)-1-tail] == other[len(other)-1-tail] {
		tail++
	}
	for start > 0 && (splitsWord(line, start) || splitsWord(other, start)) {
		start--
	}
	for tail > 0 && (splitsWord(line, len(line)-tail) || splitsWord(other, len(other)-tail)) {
		tail--
	}
	if strings.TrimSpace(line[:start]+line[len(line)-tail:]) == "" && strings.TrimSpace(line) != "" {
		return 0, 0
	}
	return start, len(line) - tail
}

func splitsWord(line string, byteOffset int) bool {
	if byteOffset == len(line) {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(line[:byteOffset])
	after, _ := utf8.DecodeRuneInString(line[byteOffset:])
	inWord := func(r rune) bool { return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
	return !utf8.RuneStart(line[byteOffset]) || inWord(before) && inWord(after)
}
