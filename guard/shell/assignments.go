package shell

import (
	"iter"
	"os"
	"strings"

	"stet/guard/settings"
)

const maxConfigBytes = 1 << 20

// assignmentsIn gives the key = value lines of a config file of git, Go or npm, without quotes and comments.
func assignmentsIn(file string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxConfigBytes {
			return
		}
		text, _ := os.ReadFile(file)
		for line := range strings.Lines(string(text)) {
			key, value, _ := strings.Cut(line, "=")
			if value = strings.TrimSpace(value); strings.HasPrefix(value, `"`) {
				value, _, _ = strings.Cut(value[1:], `"`)
			} else {
				value, _, _ = strings.Cut(value, " #")
				value, _, _ = strings.Cut(value, " ;")
			}
			if value != "" && !yield(strings.TrimSpace(key), strings.TrimSpace(value)) {
				return
			}
		}
	}
}

func expandHome(path string) string {
	if strings.HasPrefix(path, "~/") {
		return settings.Home() + path[1:]
	}
	return path
}
