package input

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/sqlecs/sqlecs/internal/fault"
)

const byteOrderMark = "\ufeff"

// UTF8 as an option rules out guessing. Unlike x/text's, it replaces no bytes.
var UTF8 = encoding.Nop

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	utf32LE = utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	utf32BE = utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
)

// encodingByMark returns the encoding that a byte-order mark declares, or nil.
func encodingByMark(head string) encoding.Encoding {
	for _, e := range []encoding.Encoding{UTF8, utf32LE, utf32BE, utf16LE, utf16BE} { // UTF-32's mark starts with UTF-16's
		if mark, err := e.NewEncoder().String(byteOrderMark); err == nil && strings.HasPrefix(head, mark) {
			return e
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
		return utf16LE
	case head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return utf16BE
	}
	return nil
}

// checkEncoding refuses text that does not decode. If guess is set, text that is not UTF-8 is read as Windows-1252,
// unless part of it is valid UTF-8 beyond ASCII or the result looks like another code page.
func (f *File) checkEncoding(guess bool) error {
	if f.encoding != nil && f.encoding != UTF8 {
		// A decoder writes U+FFFD for bad bytes, but the text may hold that character in its own right.
		bad, err := f.find(func(s string) int { return strings.IndexRune(s, utf8.RuneError) })
		if err != nil || bad == nil {
			return err
		}
		if !f.encodesBack() {
			return bad.invalid("in the file's encoding")
		}
		f.Size, err = io.Copy(io.Discard, f.Text())
		return err
	}
	bad, err := f.find(firstInvalid)
	if err != nil || bad == nil {
		return err
	}
	if !guess {
		return bad.invalid("UTF-8")
	}
	if mixed, err := f.find(firstMultibyte); err != nil || mixed != nil {
		return cmp.Or(err, bad.invalid("UTF-8"))
	}
	f.encoding = charmap.Windows1252
	if first, err := f.find(firstMultibyte); err == nil && first != nil {
		f.Guessed = first.word()
	}
	if odd, err := f.find(firstNonWestern); err != nil || odd != nil {
		return cmp.Or(err, bad.invalid("UTF-8"))
	}
	return nil
}

// encodesBack reports whether the decoded text gives the file's bytes again, and so has lost nothing.
func (f *File) encodesBack() bool {
	stored := sha256.New()
	again := sha256.New()
	_, storedErr := io.Copy(stored, f.unpacked())
	roundTrip := transform.Chain(f.encoding.NewDecoder(), f.encoding.NewEncoder())
	_, againErr := io.Copy(again, transform.NewReader(f.unpacked(), roundTrip))
	return storedErr == nil && againErr == nil && bytes.Equal(stored.Sum(nil), again.Sum(nil))
}

// A spot is a place in the text, with what surrounds it on its line.
type spot struct {
	at            Position
	before, after string
}

func (s *spot) invalid(encoding string) error {
	around := s.before + s.after[:min(len(s.after), 8)]
	return s.at.Errorf("%s is not valid %s; save the file as UTF-8, or name its encoding with --encoding",
		fault.Brief(around), encoding)
}

// word returns the word that the spot is in.
func (s *spot) word() string {
	outside := func(r rune) bool { return r < utf8.RuneSelf && !isLetter(r) }
	start := strings.LastIndexFunc(s.before, outside) + 1
	end := strings.IndexFunc(s.after+" ", outside)
	return strings.ToValidUTF8(s.before[start:]+s.after[:end], "")
}

// find passes the text to search in pieces of whole characters, until search returns an index. It returns that spot, or
// nil once it has read all the text and set f.Size.
func (f *File) find(search func(piece string) int) (*spot, error) {
	const reach = 20 // bytes on each side of a spot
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
			start := max(strings.LastIndexAny(piece[:i], "\r\n")+1, i-reach)
			return &spot{f.At(line + CountLines(piece[:i])), piece[start:i], piece[i:min(i+reach, len(piece))]}, nil
		}
		line += CountLines(piece)
		f.Size += int64(len(piece))
		w.Rest = w.Rest[len(piece):]
	}
	return nil, nil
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
	_, valid, _ := transform.String(encoding.UTF8Validator, s) // its error says only that s is not valid
	return valid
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
