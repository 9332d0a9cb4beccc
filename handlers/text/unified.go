package text

import (
	"bytes"
	"fmt"
)

const contextLines = 3

// AppendUnified adds the body of a unified diff, the part after the file names.
func AppendUnified(out, before, after []byte, hunks []Hunk) []byte {
	for len(hunks) > 0 {
		count := 1
		for count < len(hunks) && hunks[count].Old.Line-hunks[count-1].Old.EndLine() <= 2*contextLines {
			count++
		}
		out, hunks = appendSection(out, before, after, hunks[:count]), hunks[count:]
	}
	return out
}

func appendSection(out, before, after []byte, hunks []Hunk) []byte {
	first, last := hunks[0], hunks[len(hunks)-1]
	start, end, leading, trailing := first.Old.Start, last.Old.End, 0, 0
	for ; leading < contextLines && start > 0; leading++ {
		start = LineStart(before, start-1)
	}
	for ; trailing < contextLines && end < len(before); trailing++ {
		end = LineEnd(before, end)
	}
	out = fmt.Appendf(out, "@@ -%s +%s @@\n",
		lineRange(first.Old.Line-leading, last.Old.EndLine()+trailing), lineRange(first.New.Line-leading, last.New.EndLine()+trailing))
	for _, hunk := range hunks {
		out = appendMarked(out, ' ', before[start:hunk.Old.Start])
		out = appendMarked(out, '-', hunk.Old.In(before))
		out = appendMarked(out, '+', hunk.New.In(after))
		start = hunk.Old.End
	}
	return appendMarked(out, ' ', before[start:end])
}

func lineRange(line, endLine int) string {
	switch count := endLine - line; count {
	case 0:
		return fmt.Sprintf("%d,0", line)
	case 1:
		return fmt.Sprint(line + 1)
	default:
		return fmt.Sprintf("%d,%d", line+1, count)
	}
}

func appendMarked(out []byte, marker byte, lines []byte) []byte {
	for line := range bytes.Lines(Shown(lines)) {
		out = append(append(out, marker), line...)
		if line[len(line)-1] != '\n' {
			out = append(out, "\n\\ No newline at end of file\n"...)
		}
	}
	return out
}
