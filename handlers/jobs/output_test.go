package jobs

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func cleaned(pieces ...string) string {
	var c cleaner
	var out []byte
	for _, piece := range pieces {
		out = c.clean(out, []byte(piece))
	}
	return string(append(out, c.end()...))
}

func TestOutputBecomesPlainText(t *testing.T) {
	for raw, want := range map[string]string{
		"a\tb\n日本\n":                               "a\tb\n日本\n",
		"\x1b[1;31mred\x1b[0m":                     "red",
		"\x1b[?25l\x1b[2 qa":                       "a",
		"\x1b]0;title\aa":                          "a",
		"\x1b]8;;file:///\x1b\\link\x1b]8;;\x1b\\": "link",
		"\x1bPq\x1b\\\x1b(B\x1b7a":                 "a",
		"\x1b]never ends\nnext":                    "\nnext",
		"\x1b[é":                                   "é",
		"a\r\nb\r\r\n1%\r2%\n":                     "a\nb\n1%\n2%\n",
		"a\x00\b\a\x7f\u009bb":                     "ab",
		"a\xffb\xe6\x97":                           "a\ufffdb\ufffd",
	} {
		if got := cleaned(raw); got != want {
			t.Errorf("%q became %q, want %q", raw, got, want)
		}
	}
}

func TestCleaningDoesNotDependOnHowOutputIsCut(t *testing.T) {
	const alphabet = "a0;m \x1b\x1b[]\\\a\r\n\x00\xff日é"
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var pieces []string
		for range random.IntN(12) {
			start := random.IntN(len(alphabet) - 1)
			pieces = append(pieces, alphabet[start:start+1+random.IntN(2)])
		}
		whole := cleaned(strings.Join(pieces, ""))
		isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' }
		if cut := cleaned(pieces...); cut != whole || !utf8.ValidString(whole) || strings.ContainsFunc(whole, isControl) {
			t.Fatalf("%q became %q in pieces and %q whole", pieces, cut, whole)
		}
	}
}

func TestATailKeepsWholeCharacters(t *testing.T) {
	var kept tail
	kept.add(make([]byte, tailBytes))
	if text, dropped := kept.take(); len(text) != tailBytes || dropped {
		t.Errorf("at the limit: kept %d bytes, dropped: %v", len(text), dropped)
	}
	for range tailBytes {
		kept.add([]byte("日"))
	}
	if text, dropped := kept.take(); text != strings.Repeat("日", tailBytes/3) || !dropped {
		t.Errorf("past the limit: kept %d bytes, dropped: %v", len(text), dropped)
	}
}
