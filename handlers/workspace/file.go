package workspace

import (
	"bytes"
	"cmp"
	"io/fs"
	"unicode/utf8"

	"stet/guard"
	"stet/guard/fault"
	"stet/handlers/text"
)

// MaxFileBytes is the largest file that is held in memory, which an edit needs.
const MaxFileBytes = 64 << 20

// EncodingChoice is the encoding that a call names, and the one in the settings. Either may be "".
type EncodingChoice struct{ Named, Configured string }

func (c EncodingChoice) forBuffer(buffer *Buffer) (text.Encoding, error) {
	if c.Named != "" {
		return text.LookupEncoding(c.Named)
	}
	// An editor that failed to decode the file is no authority on its encoding.
	if buffer != nil && buffer.Encoding != "" && !buffer.Lossy {
		if encoding, err := text.LookupEncoding(buffer.Encoding); err == nil && (!encoding.IsUTF8() || !hasReplacement(buffer.Text)) {
			return encoding, nil
		}
	}
	return text.LookupEncoding(c.Configured)
}

func hasReplacement(content []byte) bool {
	return bytes.Contains(content, []byte(string(utf8.RuneError)))
}

// File is a whole file as tools see it.
type File struct {
	// Doc is nil if the file does not exist.
	Doc *text.Document
	// Info describes the disk's file, and is nil if there is none.
	Info fs.FileInfo
	// Buffer is set if the file is open. Doc is its text only if it is modified.
	Buffer *Buffer
	// Encoding is the one that a new file would get.
	Encoding text.Encoding
	// Lossy says that Doc is a buffer that lost some of the file's bytes.
	Lossy bool
}

// Load reads a whole file, which need not exist.
func (w *Workspace) Load(path guard.Path, choice EncodingChoice) (*File, error) {
	file := &File{Buffer: w.BufferOf(path.Abs())}
	var err error
	if file.Buffer.IsUnsaved() {
		if file.Buffer.Untracked {
			return nil, fault.New(fault.UnsavedChanges, "%s has unsaved changes that are too large for the editor to send", path)
		}
		choice.Named = cmp.Or(file.Buffer.Encoding, choice.Named)
	}
	if file.Encoding, err = choice.forBuffer(file.Buffer); err != nil && !file.Buffer.IsUnsaved() {
		return nil, err
	}
	file.Doc, file.Info, err = readDisk(path, file.Encoding)
	if !file.Buffer.IsUnsaved() {
		return file, err
	}
	disk, marked := file.Doc, false
	if disk != nil {
		file.Encoding, marked = disk.Encoding, disk.Marked
	}
	file.Lossy = file.Buffer.Lossy || file.Buffer.Garbled && hasReplacement(file.Buffer.Text) || !utf8.Valid(file.Buffer.Text) || disk != nil && !disk.Valid && hasReplacement(file.Buffer.Text)
	// The bytes that saving would write, so that a hash taken now still holds afterwards.
	if file.Doc, err = text.Encode(file.Buffer.Text, file.Encoding, marked); err != nil {
		file.Doc = text.Decode(file.Buffer.Text, text.Encoding{})
	}
	return file, nil
}

// readDisk returns a nil document for a file that does not exist.
func readDisk(path guard.Path, encoding text.Encoding) (*text.Document, fs.FileInfo, error) {
	file, info, err := path.Open()
	if fault.Is(err, fault.NotFound) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if info.Size() > MaxFileBytes {
		return nil, info, fault.New(fault.TooLarge, "%s has %d bytes; only files up to %d MiB can be edited", path, info.Size(), MaxFileBytes>>20).
			WithHint("append_file works at any size. Use run_command for other changes to it.")
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(file); err != nil {
		return nil, info, fault.About(path.String(), err)
	}
	return text.Decode(content.Bytes(), encoding), info, nil
}
