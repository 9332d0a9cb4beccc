package wire

import (
	"fmt"
	"strings"
	"unicode"
)

// Visible spells out the characters that could hide or reorder text on a
// screen. Tabs and newlines stay, and CRLF becomes a newline.
func Visible(text string) string {
	var shown strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&shown, "<U+%04X>", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// VisibleLine is Visible for a path or a title, where a line break would mislead too.
func VisibleLine(text string) string {
	return Visible(strings.NewReplacer("\n", "<U+000A>", "\t", "<U+0009>").Replace(text))
}
