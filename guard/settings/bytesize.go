package settings

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// ByteSize is a count of bytes, written as a number or as text such as "256MB".
type ByteSize int64

// UnmarshalJSON reads either form. Units are powers of 1024.
func (b *ByteSize) UnmarshalJSON(data []byte) error {
	written := strings.ToUpper(strings.Trim(string(data), `"`))
	digits := strings.TrimRight(written, "KMGIB ")
	unit := strings.TrimRight(strings.TrimSpace(written[len(digits):]), "IB")
	shift, known := map[string]int{"": 0, "K": 10, "M": 20, "G": 30}[unit]
	count, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || !known || count > math.MaxInt64>>shift {
		return fmt.Errorf("%s is not a size", data)
	}
	*b = ByteSize(count << shift)
	return nil
}
