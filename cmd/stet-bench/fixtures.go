package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The files of the sample workspace.
const (
	smallFile  = "src/small.go"
	mediumFile = "src/medium.go"
	largeFile  = "src/large.go"
	hugeLog    = "logs/huge.log"
	// narrowDir and wideDir are flat. deepDir has nine directories like narrowDir.
	narrowDir, narrowDirFiles = "narrow", 100
	wideDir, wideDirFiles     = "wide", 1000
	deepDir                   = "deep"
)

// Each sample text has markerLine once, in its middle, for a patch to replace.
const (
	markerLine  = "\tconst benchmarkMarker = 1\n"
	patchedLine = "\tconst benchmarkMarker = 2\n"
)

// samples are real Go source, so they have real line lengths, repeats and characters to escape.
type samples struct{ small, medium, large string }

func (b *bench) readSamples() (samples, error) {
	paths, err := filepath.Glob(filepath.Join(b.goSource, "net/http/*.go"))
	var source strings.Builder
	for _, path := range paths {
		content, readErr := os.ReadFile(path)
		source.Write(content)
		err = errors.Join(err, readErr)
	}
	const largeBytes = 900_000
	if err != nil || source.Len() < largeBytes {
		return samples{}, errors.Join(err, errors.New("the source of Go's net/http is incomplete"))
	}
	cut := func(size int) string {
		text := wholeLines(source.String()[:size])
		half := wholeLines(text[:size/2])
		return half + markerLine + text[len(half):]
	}
	return samples{small: cut(4000), medium: cut(130_000), large: cut(largeBytes)}, nil
}

func wholeLines(text string) string { return text[:strings.LastIndexByte(text, '\n')+1] }

func firstLines(text string, lines int) string {
	return strings.Join(strings.SplitAfterN(text, "\n", lines+1)[:lines], "")
}

func patched(text string) string { return strings.Replace(text, markerLine, patchedLine, 1) }

func patchArguments(path string) object {
	return object{"path": path, "old_text": markerLine, "new_text": patchedLine}
}

// files maps paths to contents. An empty content stands for no file.
type files map[string]string

// numbered names n files in dir, and gives each the content.
func numbered(dir string, n int, content string) files {
	all := files{}
	for i := range n {
		all[fmt.Sprintf("%s/file%04d.go", dir, i)] = content
	}
	return all
}

// put makes the disk agree with want. It syncs nothing.
func (at place) put(want files) error {
	return at.putWith(want, func(path, content string) error { return os.WriteFile(path, []byte(content), 0o644) })
}

// putSynced leaves nothing for a later fsync to pay for.
func (at place) putSynced(want files) error {
	return at.putWith(want, func(path, content string) error {
		return writeSynced(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, content)
	})
}

func (at place) putWith(want files, write func(path, content string) error) error {
	for name, content := range want {
		path := at.path(name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil && content == "" {
			err = os.RemoveAll(path)
		} else if err == nil {
			err = write(path, content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeSynced(path string, flags int, content string) error {
	file, err := os.OpenFile(path, flags, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Sync(), file.Close())
}

// verify fails unless the disk agrees with want.
func (at place) verify(want files) error {
	for name, content := range want {
		got, err := os.ReadFile(at.path(name))
		if content == "" && errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if content == "" || string(got) != content {
			return fmt.Errorf("wrong answer: %s does not hold what it should", name)
		}
	}
	return nil
}

const logLine = "2000-01-01T00:00:00Z INFO request served in 12 ms from the cache\n"

// putLog writes a log of about that size.
func (at place) putLog(name string, sizeBytes int) error {
	if err := at.put(files{name: logLine}); err != nil {
		return err
	}
	file, err := os.OpenFile(at.path(name), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	chunk := bytes.Repeat([]byte(logLine), min(sizeBytes, 1_000_000)/len(logLine))
	for written := 0; written < sizeBytes && err == nil; written += len(chunk) {
		_, err = file.Write(chunk)
	}
	return errors.Join(err, file.Close())
}

// newSampleWorkspace has the three sample files, and whatever else is given.
func (b *bench) newSampleWorkspace(texts samples, more ...files) (place, error) {
	at, err := b.newPlace("")
	for _, some := range append(more, files{smallFile: texts.small, mediumFile: texts.medium, largeFile: texts.large}) {
		if err == nil {
			err = at.put(some)
		}
	}
	return at, err
}

// goTree is a copy of Go's standard library, so that nothing runs in the real one.
func (b *bench) goTree() (string, error) {
	if b.goCopy != "" {
		return b.goCopy, nil
	}
	dir := filepath.Join(b.scratch, "go")
	if err := os.CopyFS(dir, os.DirFS(b.goSource)); err != nil {
		return "", err
	}
	b.goCopy = dir
	return dir, b.flush(dir)
}

// flush syncs the file system of dir, to keep the writing back of fixtures out of the timings.
func (b *bench) flush(dir string) error {
	_, _, err := timeCommand(exec.CommandContext(b.ctx, "sync", "-f", dir))
	return err
}
