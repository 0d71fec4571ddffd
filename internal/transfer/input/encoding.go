package input

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/sqlecs/sqlecs/internal/fault"
)

const byteOrderMark = "\ufeff"

// UTF8 as an option rules out guessing. Unlike x/text's, it replaces no bytes.
var UTF8 = encoding.Nop

// marks lists the byte-order marks, each before any that it starts with.
var marks = []struct {
	mark     string
	encoding encoding.Encoding
}{
	{byteOrderMark, UTF8},
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

// encodingByMark returns the encoding that a byte-order mark declares, or nil.
func encodingByMark(head string) encoding.Encoding {
	for _, m := range marks {
		if strings.HasPrefix(head, m.mark) {
			return m.encoding
		}
	}
	return nil
}

// encodingByZeros recognises UTF-16 without a byte-order mark by the zero byte in each of its first two characters.
// Otherwise it returns nil.
func encodingByZeros(head string) encoding.Encoding {
	switch {
	case len(head) < 4:
	case head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		return encodingByMark("\xff\xfe")
	case head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return encodingByMark("\xfe\xff")
	}
	return nil
}

// checkEncoding refuses text that does not decode. If guess is set, text that is not UTF-8 is read as Windows-1252,
// unless part of it is valid UTF-8 beyond ASCII or the result looks like another code page.
func (f *File) checkEncoding(guess bool) error {
	search := firstInvalid
	if f.encoding != nil && f.encoding != UTF8 {
		search = func(s string) int { return strings.IndexRune(s, utf8.RuneError) } // a decoder's mark for bad bytes
	}
	bad, err := f.findBadText(search)
	if err != nil || bad == nil || !guess {
		return cmp.Or(err, bad)
	}
	if mixed, err := f.findBadText(firstMultibyte); err != nil || mixed != nil {
		return cmp.Or(err, bad)
	}
	f.encoding = charmap.Windows1252
	f.Guessed = true
	if odd, err := f.findBadText(firstNonWestern); err != nil || odd != nil {
		return cmp.Or(err, bad)
	}
	return nil
}

// findBadText passes the text to search in pieces of whole characters, until search returns an index. found is then the
// error that describes that spot as badly encoded. It sets f.Size as it reads.
func (f *File) findBadText(search func(piece string) int) (found, err error) {
	w := f.Window()
	line := 1
	for f.Size = 0; !w.Last; {
		if err := w.Grow(); err != nil {
			return nil, err
		}
		piece := w.Rest
		if !w.Last { // the last character may be cut, or be half of a CRLF
			piece = strings.TrimSuffix(piece[:lastRuneStart(piece)], "\r")
		}
		if i := search(piece); i >= 0 {
			around := piece[max(strings.LastIndexAny(piece[:i], "\r\n")+1, i-20):min(i+8, len(piece))]
			return f.At(line+CountLines(piece[:i])).Errorf("%s is not valid %s; save the file as UTF-8, or name its "+
				"encoding with --encoding", fault.Brief(around), f.encodingName()), nil
		}
		line += CountLines(piece)
		f.Size += int64(len(piece))
		w.Rest = w.Rest[len(piece):]
	}
	return nil, nil
}

func (f *File) encodingName() string {
	if f.encoding == nil || f.encoding == UTF8 {
		return "UTF-8"
	}
	return "in the file's encoding"
}

// lastRuneStart returns the index at which the last character of s starts.
func lastRuneStart(s string) int {
	i := len(s) - 1
	for i > 0 && i > len(s)-utf8.UTFMax && !utf8.RuneStart(s[i]) {
		i--
	}
	return i
}

func firstInvalid(s string) int {
	if utf8.ValidString(s) {
		return -1
	}
	for i, r := range s {
		if r == utf8.RuneError && !strings.HasPrefix(s[i:], "\ufffd") {
			return i
		}
	}
	return -1
}

// firstMultibyte finds UTF-8 beyond ASCII, which a file in a one-byte encoding has only by rare chance.
func firstMultibyte(s string) int {
	return strings.IndexFunc(s, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError })
}

// firstNonWestern finds what other code pages look like when read as Windows-1252:
// unassigned bytes, words with no ASCII letter, and symbols inside a word.
func firstNonWestern(s string) int {
	run := 0 // characters beyond ASCII in a row, not counting repeats
	previous := ' '
	for i, r := range s {
		run++
		if r < utf8.RuneSelf || r != previous && strings.ContainsRune("\u00a0«»“”„‘’…–—", r) {
			run = 0
		} else if r == previous {
			run--
		}
		next, _ := utf8.DecodeRuneInString(s[i+utf8.RuneLen(r):])
		inside := isLetter(previous) && isLetter(next) && strings.ContainsRune("¡¢£¤¥¦§¨©¬¯±²³¶¸¹¼½¾¿ƒ†‡ˆ‰‚", r)
		if r == utf8.RuneError || run >= 4 || inside {
			return i
		}
		previous = r
	}
	return -1
}

func isLetter(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' || 'À' <= r && r <= 'ÿ' }
