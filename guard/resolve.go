package guard

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"stet/guard/fault"
	"stet/guard/internal/exact"
	"stet/guard/settings"
)

const (
	maxPathBytes = 4096
	maxLinks     = 40
)

var errLinkLoop = errors.New("too many levels of symbolic links")

// PathOfURI returns the native path that a file: URI names on this machine.
func PathOfURI(uri string) (string, error) { return pathOfURI(uri, runtime.GOOS == "windows") }

func pathOfURI(uri string, windows bool) (string, error) {
	// Editors leave some characters unescaped, and a file: URI has no query or fragment.
	parsed, err := url.Parse(strings.NewReplacer("?", "%3F", "#", "%23").Replace(uri))
	if err != nil || parsed.Scheme != "file" || parsed.Path == "" {
		return "", badPath("%.300q is not a valid file: URI", uri)
	}
	remote := parsed.Host != "" && parsed.Host != "localhost"
	switch {
	case remote && windows:
		return `\\` + parsed.Host + strings.ReplaceAll(parsed.Path, "/", `\`), nil
	case remote:
		return "", badPath("%.300q names a file on another machine", uri)
	case windows:
		return strings.ReplaceAll(strings.TrimPrefix(parsed.Path, "/"), "/", `\`), nil
	}
	return parsed.Path, nil
}

// parseSpelling turns what a caller wrote into a native path.
func parseSpelling(spelled string) (native string, err error) {
	native = spelled
	if len(spelled) > 5 && strings.EqualFold(spelled[:6], "file:/") {
		if native, err = PathOfURI(spelled); err != nil {
			return "", err
		}
	} else if strings.HasPrefix(spelled, "~/") && settings.Home() != "" {
		native = settings.Home() + spelled[1:]
	}
	switch {
	case native == "":
		return "", badPath("the path is empty")
	case len(native) > maxPathBytes:
		return "", badPath("the path is longer than %d bytes", maxPathBytes)
	case strings.ContainsRune(native, 0):
		return "", badPath("the path has a NUL character in it")
	case runtime.GOOS == "windows":
		return filepath.FromSlash(native), checkWindowsSpelling(native)
	}
	return native, nil
}

// checkWindowsSpelling refuses names that Windows would read as another file or as a device.
func checkWindowsSpelling(native string) error {
	rest := strings.ReplaceAll(native, "/", `\`)
	switch {
	case strings.HasPrefix(rest, `\\?\`), strings.HasPrefix(rest, `\\.\`):
		return badPath("%s is a device path", native)
	case len(rest) >= 3 && rest[1:3] == `:\`:
		rest = rest[3:]
	case strings.HasPrefix(rest, `\`) && !strings.HasPrefix(rest, `\\`):
		return badPath("%s needs a drive letter", native)
	}
	for part := range strings.SplitSeq(rest, `\`) {
		stem, _, _ := strings.Cut(strings.ToUpper(part), ".")
		stem = strings.TrimRight(stem, " ")
		port := (strings.HasPrefix(stem, "COM") || strings.HasPrefix(stem, "LPT")) &&
			len([]rune(stem)) == 4 && strings.Contains("123456789¹²³", stem[3:])
		switch {
		case strings.ContainsAny(part, `:<>"|?*`):
			return badPath("%s has a character that Windows file names cannot hold", native)
		case part != "." && part != ".." && strings.TrimRight(part, ". ") != part:
			return badPath("%s has a name that ends in a dot or a space, which Windows drops", native)
		case port || slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem):
			return badPath("%s is a reserved device name on Windows", part)
		}
	}
	return nil
}

func badPath(format string, args ...any) error {
	return fault.New(fault.InvalidArgument, format, args...).WithHint("Give a path relative to the workspace root, such as src/main.go.")
}

// RealPath resolves the links in an absolute path whose end need not exist.
func RealPath(abs string) string {
	resolved, _ := followLinks(abs, false)
	return resolved
}

// followLinks resolves abs as the system would, and takes missing parts as
// written. On a loop it returns the link at which it gave up.
func followLinks(abs string, keepLast bool) (string, error) {
	if abs == filepath.Clean(abs) && exact.KnownLinkFree(abs) {
		return abs, nil
	}
	resolved, rest := splitVolume(abs)
	for links := 0; len(rest) > 0; {
		part := rest[0]
		rest = rest[1:]
		next := filepath.Join(resolved, part)
		info, err := os.Lstat(next)
		if errors.Is(err, fs.ErrNotExist) {
			next = filepath.Join(resolved, normalisedTwin(resolved, part))
			info, err = os.Lstat(next)
		}
		// Windows reports a junction as irregular.
		if err != nil || info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 || keepLast && len(rest) == 0 {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return next, errLinkLoop
		}
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		volume, parts := splitVolume(target)
		if filepath.IsAbs(target) {
			resolved = volume
		}
		rest = append(parts, rest...)
	}
	return storedEntrySpelling(resolved, keepLast), nil
}

// storedEntrySpelling leaves an entry's own name as given, unless it may be a short name, so that a rename can change its letter case.
func storedEntrySpelling(abs string, keepLast bool) string {
	if info, err := os.Lstat(abs); keepLast && err == nil && (info.Mode()&fs.ModeSymlink != 0 || !strings.Contains(filepath.Base(abs), "~")) {
		return filepath.Join(storedSpelling(filepath.Dir(abs)), filepath.Base(abs))
	}
	return storedSpelling(abs)
}

func splitVolume(path string) (volume string, parts []string) {
	volume = filepath.VolumeName(path)
	parts = strings.FieldsFunc(path[len(volume):], func(r rune) bool { return r == '/' || r == filepath.Separator })
	return volume + string(filepath.Separator), parts
}

// normalisedTwin returns the one entry of dir that differs from name only by
// Unicode normalisation, or name if there is not exactly one.
func normalisedTwin(dir, name string) string {
	composed := norm.NFC.String(name)
	if composed == norm.NFD.String(name) {
		return name
	}
	entries, _ := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return norm.NFC.String(entry.Name()) != composed })
	if len(entries) != 1 {
		return name
	}
	return entries[0].Name()
}
