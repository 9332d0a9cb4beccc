package terminal

import (
	"fmt"
	"strconv"
	"strings"
)

// fileDiff is one file's part of a unified diff.
type fileDiff struct {
	// path is empty if the part has no "---" and "+++" lines, as for a rename.
	path    string
	headers []string
	rows    []row
}

// row is a line of a diff's body. The numbers are those of the next line on each side.
type row struct {
	marker           byte
	text             string
	oldLine, newLine int
	crlf             bool
	unended          bool
}

// gapMarker stands for the "@@" line that starts a section.
const gapMarker = '@'

func (r row) changed() bool { return r.marker == '-' || r.marker == '+' }

// parseDiff goes by each section's line counts, so a changed line that looks like a header stays a line.
func parseDiff(diff string) []*fileDiff {
	var files []*fileDiff
	var file *fileDiff
	var oldLine, oldLeft, newLine, newLeft int
	for line := range strings.Lines(diff) {
		text := trimEnding(line)
		switch inBody := oldLeft > 0 || newLeft > 0; {
		case line[0] == '\\' && file != nil && len(file.rows) > 0:
			last := &file.rows[len(file.rows)-1]
			if last.unended = true; last.crlf {
				last.text, last.crlf = last.text+"\r", false
			}
		case inBody && strings.IndexByte(" +-", line[0]) >= 0:
			file.rows = append(file.rows, row{marker: line[0], text: text[1:], oldLine: oldLine, newLine: newLine, crlf: strings.HasSuffix(line, "\r\n")})
			if line[0] != '+' {
				oldLine, oldLeft = oldLine+1, oldLeft-1
			}
			if line[0] != '-' {
				newLine, newLeft = newLine+1, newLeft-1
			}
		default:
			var oldRange, newRange string
			_, err := fmt.Sscanf(text, "@@ -%s +%s @@", &oldRange, &newRange)
			if file == nil || err != nil && (len(file.rows) > 0 || strings.HasPrefix(text, "diff ")) {
				file = &fileDiff{}
				files = append(files, file)
			}
			oldLine, oldLeft = parseRange(oldRange)
			newLine, newLeft = parseRange(newRange)
			if err == nil {
				file.rows = append(file.rows, row{marker: gapMarker})
			} else {
				file.addHeader(text)
			}
		}
	}
	return files
}

func parseRange(written string) (firstLine, lines int) {
	start, length, counted := strings.Cut(written, ",")
	firstLine, err := strconv.Atoi(start)
	if err != nil {
		return 0, 0
	}
	if !counted {
		return firstLine, 1
	}
	if lines, _ = strconv.Atoi(length); lines == 0 {
		firstLine++
	}
	return firstLine, lines
}

func (f *fileDiff) addHeader(line string) {
	if !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ ") {
		f.headers = append(f.headers, line)
		return
	}
	name := strings.TrimSuffix(line[4:], "\t")
	if strings.HasPrefix(name, `"`) {
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
	}
	if _, path, _ := strings.Cut(name, "/"); name != "/dev/null" {
		f.path = path
	}
}

// runEnd returns the index just past the changed rows that start at start.
func runEnd(rows []row, start int) int {
	for start < len(rows) && rows[start].changed() {
		start++
	}
	return start
}
