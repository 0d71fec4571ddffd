package terminal

import "strings"

// around is how many characters [Caret] shows on each side of a place.
const around = 36

// Caret returns two lines: the part of text around a byte offset, escaped, and a mark beneath that place.
func Caret(text string, offset int) string {
	offset = min(offset, len(text))
	before := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	after, _, _ := strings.Cut(text[offset:], "\n")
	if runes := []rune(before); len(runes) > around {
		before = ellipsis + string(runes[len(runes)-around:])
	}
	if runes := []rune(after); len(runes) > around {
		after = string(runes[:around]) + ellipsis
	}
	lead := newCell(gap + before)
	return lead.text + Escape(strings.TrimSuffix(after, "\r")) + "\n" + strings.Repeat(" ", lead.width) + "^"
}
