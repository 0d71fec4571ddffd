package input

import (
	"bytes"
	"crypto/sha256"
	"errors"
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

// encodingOf returns the encoding that a byte-order mark declares, or else the one that was given. If that is nil, it
// recognises UTF-16 by the zero byte in each of the first two characters.
//
// unicode.BOMOverride cannot do this: it takes UTF-32's mark for UTF-16's, and hides bad bytes in UTF-8.
func encodingOf(head string, given encoding.Encoding) encoding.Encoding {
	for _, e := range []encoding.Encoding{UTF8, utf32LE, utf32BE, utf16LE, utf16BE} {
		if mark, err := e.NewEncoder().String(byteOrderMark); err == nil && strings.HasPrefix(head, mark) {
			return e
		}
	}
	switch {
	case given != nil, len(head) < 4:
	case head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		return utf16LE
	case head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return utf16BE
	}
	return given
}

// checkEncoding refuses text that does not decode. If guess is set, text that is not UTF-8 is read as Windows-1252,
// unless part of it is valid UTF-8 beyond ASCII or the result looks like another code page.
func (f *File) checkEncoding(guess bool) error {
	if f.encoding != nil && f.encoding != UTF8 {
		// A decoder writes U+FFFD for bad bytes, but the text may hold that character in its own right.
		err := f.refuse("in the file's encoding", func(s string) int { return strings.IndexRune(s, utf8.RuneError) })
		if errors.Is(err, errEncoding) && f.encodesBack() {
			f.Size, err = io.Copy(io.Discard, f.Text())
		}
		return err
	}
	notUTF8 := f.refuse("UTF-8", firstInvalid)
	if !guess || !errors.Is(notUTF8, errEncoding) {
		return notUTF8
	}
	err := f.refuse("Windows-1252", firstMultibyte)
	if err == nil {
		f.encoding = charmap.Windows1252
		f.Guessed = true
		err = f.refuse("Windows-1252", firstNonWestern)
	}
	if errors.Is(err, errEncoding) {
		return notUTF8 // the user never asked for Windows-1252
	}
	return err
}

// encodesBack reports whether the decoded text gives the file's bytes again, and so has lost nothing.
func (f *File) encodesBack() bool {
	stored := sha256.New()
	again := sha256.New()
	roundTrip := transform.Chain(f.encoding.NewDecoder(), f.encoding.NewEncoder())
	_, err := io.Copy(again, transform.NewReader(io.TeeReader(f.unpacked(), stored), roundTrip))
	return err == nil && bytes.Equal(stored.Sum(nil), again.Sum(nil))
}

var errEncoding = errors.New("save the file as UTF-8, or name its encoding with --encoding")

// refuse passes the text to search in pieces of whole characters. If search returns an index, it returns an error that
// quotes the text there as not valid in the named encoding. Otherwise it sets f.Size.
func (f *File) refuse(name string, search func(piece string) int) error {
	w := f.Window()
	at := f.At(1)
	for f.Size = 0; !w.Last; {
		if err := w.Grow(); err != nil {
			return err
		}
		piece := w.Rest
		if !w.Last { // the last character may be cut, or be half of a CRLF
			piece = strings.TrimSuffix(strings.TrimRightFunc(piece, beyondASCII), "\r")
		}
		if i := search(piece); i >= 0 {
			at.Line += CountLines(piece[:i])
			around := piece[max(strings.LastIndexAny(piece[:i], "\r\n")+1, i-20):min(i+8, len(piece))]
			return at.Errorf("%s is not valid %s; %w", fault.Brief(around), name, errEncoding)
		}
		at.Line += CountLines(piece)
		f.Size += int64(len(piece))
		w.Rest = w.Rest[len(piece):]
	}
	return nil
}

func beyondASCII(r rune) bool { return r >= utf8.RuneSelf }

func firstInvalid(s string) int {
	if utf8.ValidString(s) {
		return -1
	}
	_, valid, _ := transform.String(encoding.UTF8Validator, s) // its error says only that s is not valid
	return valid
}

// firstMultibyte finds UTF-8 beyond ASCII, which a file in a one-byte encoding has only by rare chance.
func firstMultibyte(s string) int {
	return strings.IndexFunc(s, func(r rune) bool { return beyondASCII(r) && r != utf8.RuneError })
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
