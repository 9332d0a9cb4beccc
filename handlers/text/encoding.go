package text

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"stet/guard/fault"
)

// Encoding is a character encoding. The zero value is UTF-8.
type Encoding struct {
	name  string
	codec encoding.Encoding
}

var (
	utf16LE = Encoding{"utf-16le", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	utf16BE = Encoding{"utf-16be", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
)

// editorSpellings turns the start of a name as Vim or VS Code write it, without punctuation, into a registered one.
var editorSpellings = [][2]string{
	{"shiftjis", "shift_jis"}, {"cp932", "shift_jis"}, {"cp936", "gbk"}, {"euccn", "gbk"}, {"cp949", "euc-kr"},
	{"cp950", "big5"}, {"big5hkscs", "big5"}, {"macroman", "macintosh"}, {"cp874", "windows-874"},
	{"iso8859", "iso-8859-"}, {"windows", "windows-"}, {"koi8", "koi8-"}, {"euc", "euc-"},
}

// LookupEncoding finds an encoding by its IANA, web or editor name. "" is UTF-8.
func LookupEncoding(name string) (Encoding, error) {
	squashed := strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name))
	switch squashed {
	case "", "utf8", "utf8bom":
		return Encoding{}, nil
	case "utf16", "utf16le", "ucs2le":
		return utf16LE, nil
	case "utf16be", "ucs2", "ucs2be":
		return utf16BE, nil
	}
	spellings := []string{name}
	for _, pair := range editorSpellings {
		if rest, ok := strings.CutPrefix(squashed, pair[0]); ok {
			spellings = append(spellings, pair[1]+rest)
		}
	}
	for _, spelling := range spellings {
		codec, _ := ianaindex.IANA.Encoding(spelling)
		if codec == nil {
			codec, _ = htmlindex.Get(spelling)
		}
		if registered, err := ianaindex.MIME.Name(codec); err == nil && codec != nil {
			return known(strings.ToLower(registered), codec), nil
		}
	}
	return Encoding{}, fault.New(fault.InvalidArgument, "%.100q is not a known encoding", name).
		WithHint(`Use a name such as "utf-8", "utf-16le", "windows-1252", "gbk" or "shift_jis".`)
}

func known(name string, codec encoding.Encoding) Encoding {
	switch name {
	case "utf-8":
		return Encoding{}
	case "utf-16", utf16LE.name:
		return utf16LE
	case utf16BE.name:
		return utf16BE
	}
	return Encoding{name, codec}
}

func (e Encoding) String() string {
	if e.IsUTF8() {
		return "utf-8"
	}
	return e.name
}

// IsUTF8 reports whether bytes in this encoding need no decoding.
func (e Encoding) IsUTF8() bool { return e.codec == nil }

// IsUTF16 reports whether a character takes two bytes or more.
func (e Encoding) IsUTF16() bool { return e.name == utf16LE.name || e.name == utf16BE.name }

// Same reports whether both name one encoding.
func (e Encoding) Same(other Encoding) bool { return e.name == other.name }

// NewDecoder decodes a stream, with U+FFFD for what is not valid. UTF-8 passes through untouched.
func (e Encoding) NewDecoder() *encoding.Decoder {
	if e.IsUTF8() {
		return encoding.Nop.NewDecoder()
	}
	return e.codec.NewDecoder()
}

// Mark is the encoding's byte-order mark, or nil if it has none.
func (e Encoding) Mark() []byte {
	if !e.IsUTF8() && !e.IsUTF16() {
		return nil
	}
	mark, _ := e.Encode([]byte("\uFEFF"))
	return mark
}

// Encode turns text into bytes, and fails on a character that the encoding lacks.
func (e Encoding) Encode(text []byte) ([]byte, error) {
	if e.IsUTF8() {
		return text, nil
	}
	encoded, err := e.codec.NewEncoder().Bytes(text)
	if err == nil {
		return encoded, nil
	}
	lacking := bytes.IndexFunc(text, func(r rune) bool {
		_, err := e.codec.NewEncoder().String(string(r))
		return err != nil
	})
	return nil, fault.New(fault.Encoding, "%s cannot hold the character %.1q", e, text[max(lacking, 0):]).
		WithHint(`Leave that character out, or convert the whole file with write_file and encoding "utf-8".`)
}

func (e Encoding) decode(raw []byte) []byte {
	if e.IsUTF8() {
		return raw
	}
	text, _ := e.NewDecoder().Bytes(raw)
	return text
}

// Sniff returns the encoding of a file that starts with head, which is its
// byte-order mark's or else the named one, and the length of the mark.
func Sniff(head []byte, named Encoding) (found Encoding, markBytes int) {
	switch {
	case bytes.HasPrefix(head, []byte("\xEF\xBB\xBF")):
		return Encoding{}, 3
	case bytes.HasPrefix(head, []byte("\xFF\xFE\x00\x00")): // UTF-32, which counts as binary
		return Encoding{}, 0
	case bytes.HasPrefix(head, []byte("\xFF\xFE")):
		return utf16LE, 2
	case bytes.HasPrefix(head, []byte("\xFE\xFF")):
		return utf16BE, 2
	}
	return named, 0
}

// HeadBytes is how much of a file decides whether it is binary.
const HeadBytes = 8 << 10

// IsBinary reports whether a file that starts with head has a NUL early on and is not UTF-16.
func IsBinary(head []byte, named Encoding) bool {
	found, _ := Sniff(head, named)
	return !found.IsUTF16() && bytes.IndexByte(head[:min(len(head), HeadBytes)], 0) >= 0
}

// CutMark removes a byte-order mark from the start of UTF-8 text.
func CutMark(text []byte) (rest []byte, marked bool) { return bytes.CutPrefix(text, []byte("\uFEFF")) }
