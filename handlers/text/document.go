// Package text turns bytes into text and back, and finds, compares and merges
// lines. It does no I/O. An edit never changes a byte outside itself: new bytes
// are spliced into the old ones, and an edit that cannot be is refused.
package text

import (
	"bytes"
	"encoding/hex"
	"slices"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"stet/guard/fault"
)

// Document is a file's content, as bytes and as text. It is immutable.
type Document struct {
	// Raw is what the disk holds, or would hold.
	Raw []byte
	// Text is UTF-8 with the file's own line endings and no byte-order mark.
	// In a UTF-8 file, bytes that are not valid stay as they are; see Shown.
	Text     []byte
	Encoding Encoding
	Marked   bool
	// Valid says that all of Raw is valid in Encoding.
	Valid bool
	// Binary documents have no Text.
	Binary bool
}

// Decode reads raw in its byte-order mark's encoding, or else in the named one.
func Decode(raw []byte, named Encoding) *Document {
	if IsBinary(raw, named) {
		return &Document{Raw: raw, Binary: true}
	}
	found, markBytes := Sniff(raw, named)
	doc := &Document{Raw: raw, Text: found.decode(raw[markBytes:]), Encoding: found, Marked: markBytes > 0}
	if found.IsUTF8() {
		doc.Valid = utf8.Valid(doc.Text)
	} else {
		doc.Valid = !bytes.ContainsRune(doc.Text, utf8.RuneError) || roundTrips(doc.Text, raw[markBytes:], found)
	}
	return doc
}

// Encode makes a document from text alone.
func Encode(text []byte, encoding Encoding, marked bool) (*Document, error) {
	raw, err := encoding.Encode(text)
	if err != nil {
		return nil, err
	}
	if marked {
		raw = slices.Concat(encoding.Mark(), raw)
	}
	return Decode(raw, encoding).AsText()
}

// AsText fails if text has made the document binary, which would hide it from the reviewer.
func (d *Document) AsText() (*Document, error) {
	if d.Binary {
		return nil, fault.New(fault.InvalidArgument, "the text has a NUL character, which would make the file binary").
			WithHint(`Leave it out, or write bytes with write_file and encoding "base64".`)
	}
	return d, nil
}

// Hash identifies content.
func Hash(raw []byte) string { return HashText(xxh3.Hash128(raw)) }

// HashText spells a sum as Hash does, for content that was streamed.
func HashText(sum xxh3.Uint128) string {
	digest := sum.Bytes()
	return hex.EncodeToString(digest[:8])
}

// Shown returns text as valid UTF-8, with U+FFFD for each byte that is not.
func Shown(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	return bytes.Map(func(r rune) rune { return r }, text)
}

// WithText returns the document edited to hold text. Only the lines that
// differ are encoded; all other bytes are copied.
func (d *Document) WithText(text []byte) (*Document, error) {
	if d.Encoding.IsUTF8() && d.Valid {
		return Encode(text, d.Encoding, d.Marked)
	}
	hunks := Diff(d.Text, text)
	if !d.Encoding.IsUTF8() {
		return d.spliceEncoded(text, hunks)
	}
	for _, hunk := range hunks {
		if !bytes.Equal(foreignBytes(hunk.Old.In(d.Text)), foreignBytes(hunk.New.In(text))) {
			return nil, d.damage(hunk)
		}
	}
	return Encode(text, d.Encoding, d.Marked)
}

// foreignBytes picks the bytes that may belong to characters of an unknown
// encoding: those past ASCII, and any that could be the second half of one.
func foreignBytes(text []byte) []byte {
	var foreign []byte
	for i, b := range text {
		afterLead := i > 0 && text[i-1] >= utf8.RuneSelf
		beforeLead := i+1 < len(text) && text[i+1] >= utf8.RuneSelf
		if b >= utf8.RuneSelf || afterLead && (b >= '@' || b >= '0' && b <= '9' && beforeLead) {
			foreign = append(foreign, b)
		}
	}
	return foreign
}

func (d *Document) spliceEncoded(text []byte, hunks []Hunk) (*Document, error) {
	newline, _ := d.Encoding.Encode([]byte{'\n'})
	offset, line := 0, 0
	if d.Marked {
		offset = len(d.Encoding.Mark())
	}
	seekLine := func(target int) int {
		for ; line < target && offset < len(d.Raw); offset = min(offset+len(newline), len(d.Raw)) {
			if bytes.HasPrefix(d.Raw[offset:], newline) {
				line++
			}
		}
		return offset
	}
	raw, copied := make([]byte, 0, len(d.Raw)), 0
	for _, hunk := range hunks {
		start := seekLine(hunk.Old.Line)
		end := seekLine(hunk.Old.EndLine())
		if !roundTrips(hunk.Old.In(d.Text), d.Raw[start:end], d.Encoding) {
			return nil, d.damage(hunk)
		}
		encoded, err := d.Encoding.Encode(hunk.New.In(text))
		if err != nil {
			return nil, err
		}
		raw, copied = append(append(raw, d.Raw[copied:start]...), encoded...), end
	}
	edited := Decode(append(raw, d.Raw[copied:]...), d.Encoding)
	if !bytes.Equal(edited.Text, text) {
		return nil, fault.New(fault.Encoding, "the new text would not read back the same in %s", d.Encoding)
	}
	return edited, nil
}

func (d *Document) damage(hunk Hunk) error {
	return fault.New(fault.Encoding, "the file is not valid %s, and the edit at line %d could damage its bytes", d.Encoding, hunk.Old.Line+1)
}

func roundTrips(text, raw []byte, encoding Encoding) bool {
	encoded, err := encoding.Encode(text)
	return err == nil && bytes.Equal(encoded, raw)
}
