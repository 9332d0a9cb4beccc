package search

import (
	"encoding/base64"
	"strconv"
	"strings"

	"stet/guard/fault"
	"stet/handlers/search/walk"
)

// position is the first result that a page leaves out. It names a place, not a
// count, so the next page is right even if earlier files have changed.
type position struct {
	path string
	line int
}

func (p position) cursor(root *walk.Dir) string {
	return base64.RawURLEncoding.EncodeToString([]byte(strconv.Itoa(p.line) + ":" + strings.TrimPrefix(p.path, root.Prefix)))
}

func parseCursor(cursor string, root *walk.Dir) (position, error) {
	if cursor == "" {
		return position{}, nil
	}
	decoded, decodeErr := base64.RawURLEncoding.DecodeString(cursor)
	number, relative, _ := strings.Cut(string(decoded), ":")
	line, err := strconv.Atoi(number)
	if decodeErr != nil || err != nil || relative == "" {
		return position{}, fault.New(fault.InvalidArgument, "%.100q is not a cursor of this tool", cursor).
			WithHint("Repeat the call with the same arguments and its next_cursor, or leave cursor out.")
	}
	return position{root.Prefix + relative, line}, nil
}
