package paging

import "strconv"

// Index reads a cursor that counts the items already given. No cursor is 0.
func Index(cursor string) (int, error) {
	if cursor == "" {
		return 0, nil
	}
	index, err := strconv.Atoi(cursor)
	if err != nil || index < 0 {
		return 0, BadCursor(cursor)
	}
	return index, nil
}

// Slice returns up to limit items from start on, and the cursor for the rest if there are more.
func Slice[T any](items []T, start, limit int) (page []T, nextCursor string) {
	if page = items[min(start, len(items)):]; len(page) > limit {
		return page[:limit], strconv.Itoa(start + limit)
	}
	return page, ""
}
