package attach

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"stet/guard"
	"stet/guard/settings"
)

const (
	formatVersion = 1
	recordSuffix  = ".sidecar.json"
	socketSuffix  = ".sock"
)

// entry is the path, without a suffix, of one sidecar's files in the run directory.
type entry string

// record is what a sidecar says about itself. The file's modification time is when it was last focused.
type record struct {
	Version int      `json:"version"`
	Socket  string   `json:"socket"`
	Folders []string `json:"folders"`
}

func (r record) holdsAny(paths ...string) bool {
	return slices.ContainsFunc(r.Folders, func(folder string) bool {
		return folder != "" && slices.ContainsFunc(paths, func(path string) bool { return guard.Within(folder, path) })
	})
}

func entries() []entry {
	dir := settings.RunDir()
	files, _ := os.ReadDir(dir)
	var found []entry
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), recordSuffix); ok {
			found = append(found, entry(filepath.Join(dir, id)))
		}
	}
	return found
}

func (e entry) recordPath() string { return string(e) + recordSuffix }

func (e entry) lockPath() string { return string(e) + ".sidecar.lock" }

func (e entry) write(socket string, folders []string, focused time.Time) error {
	data, err := json.Marshal(record{formatVersion, socket, folders}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	if err := settings.ReplaceFile(e.recordPath(), data); err != nil {
		return err
	}
	return e.stamp(focused)
}

// stamp sets the time itself, because the file system's own clock ticks too coarsely to order two editors.
func (e entry) stamp(focused time.Time) error { return os.Chtimes(e.recordPath(), focused, focused) }

func (e entry) focused() time.Time {
	info, err := os.Stat(e.recordPath())
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (e entry) read() (r record, ok bool) {
	data, err := os.ReadFile(e.recordPath())
	return r, err == nil && json.Unmarshal(data, &r) == nil && r.Version == formatVersion
}

// sweep removes the files of a sidecar that died, and reports whether it did.
func (e entry) sweep() bool {
	// A shared lock, so that two processes that look at once do not take each other for the sidecar.
	lock := flock.New(e.lockPath(), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Close()
	dead := free || errors.Is(err, fs.ErrNotExist)
	if dead {
		e.remove()
	}
	return dead
}

// remove derives every path from the entry's name, and none from what the record says.
func (e entry) remove() {
	short := filepath.Join(settings.ShortSocketDir(), filepath.Base(string(e)))
	for _, path := range []string{string(e) + socketSuffix, short + socketSuffix, e.recordPath(), e.lockPath()} {
		_ = os.Remove(path)
	}
}
