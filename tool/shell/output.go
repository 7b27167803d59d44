package shell

import (
	"bytes"
	"fmt"
	"strings"
)

// An output keeps the start and the end of a stream, up to a limit on both together.
type output struct {
	limit      int
	head, tail []byte
	total      int64
}

func (o *output) Write(data []byte) (int, error) {
	o.total += int64(len(data))
	n := min(len(data), o.limit/2-len(o.head))
	o.head, o.tail = append(o.head, data[:n]...), append(o.tail, data[n:]...)
	if len(o.tail) > 2*o.limit { // seldom, so that copying stays linear
		o.tail = o.tail[:copy(o.tail, o.tail[len(o.tail)-o.limit:])]
	}
	return len(data), nil
}

// String returns the stream as UTF-8, and says so in it if the middle was cut.
func (o *output) String() string {
	if o.total <= int64(o.limit) {
		return strings.ToValidUTF8(string(o.head)+string(o.tail), "\uFFFD")
	}
	// The cuts fall between words, since half of a secret could not be redacted.
	const longestWord, spaces = 1024, " \t\n"
	head, tail := o.head, o.tail[len(o.tail)-(o.limit-len(o.head)):]
	head = head[:max(bytes.LastIndexAny(head, spaces)+1, len(head)-longestWord)]
	if space := bytes.IndexAny(tail, spaces); space >= 0 && space < longestWord {
		tail = tail[space+1:]
	} else {
		tail = tail[min(longestWord, len(tail)):]
	}
	cut := o.total - int64(len(head)+len(tail))
	text := fmt.Sprintf("%s\n[%d bytes were cut here; send long output to a file]\n%s", head, cut, tail)
	return strings.ToValidUTF8(text, "\uFFFD")
}
