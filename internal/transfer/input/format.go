package input

// This file tells the formats of text apart.

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
)

var (
	remarks    = regexp.MustCompile("^(((//|#|```).*[\r\n]|/\\*(?s:.*?)\\*/)\\s*)*") // what people put above JSON
	arkStart   = regexp.MustCompile(`^\{\s*"(World|Types|Components|Resources)"\s*:`)
	arrayStart = regexp.MustCompile(`^\[\s*([{\]]|null\s*[,\]]|/[/*])`)
	worldArray = regexp.MustCompile(`^\[\s*\{\s*"sqlecs"\s*:`)
	worldLater = regexp.MustCompile(`[\r\n]\{"(sqlecs|entity|component|relation|resource)":`) // as after a log line
	jsonName   = regexp.MustCompile(`(?i)\.json(\.gz)?$`)
	linesName  = regexp.MustCompile(`(?i)\.(ndjsonl?|jsonl)(\.gz)?$`)
)

// formatOf guesses a format from the start of the text. Broken JSON counts as JSON, whose errors then make more sense
// than CSV's would. Any text is valid CSV of one column, so in that case the file's name decides.
func formatOf(name, head string) Format {
	body := head[len(remarks.FindString(head)):]
	oneColumn := !strings.ContainsAny(firstLine(head), ",;|\t")
	switch {
	case arkStart.MatchString(head):
		return Ark
	case head == "", worldArray.MatchString(body):
		return JSONL
	case arrayStart.MatchString(body), jsonName.MatchString(name) && strings.HasPrefix(body, "["):
		return JSON
	case strings.HasPrefix(body, "{") && !linesName.MatchString(name) && isDocument(body):
		return JSON
	case strings.HasPrefix(body, "{"), worldLater.MatchString(head),
		oneColumn && (jsonName.MatchString(name) || linesName.MatchString(name)):
		return JSONL
	}
	return CSV
}

// The keys of a world's lines: those that say what a line is, and those that a table might have as well.
var (
	kindKeys  = []string{"sqlecs", "entity", "component", "relation", "resource", "components", "relations"}
	otherKeys = []string{"name", "next", "version", "fields", "value", "tree", "symmetric", "on_despawn", "tracked"}
)

// isDocument reports whether text that starts with an object is a single JSON document, and not the lines of a world.
// It is one if nothing follows the object, and the object has a key that no line of a world has. A misspelt line must not
// pass for a table, so on one line that key must hold an array or an object, and not be near a key of a world's.
//
// The text may be cut short or broken. The keys before that place then decide.
func isDocument(text string) bool {
	decoder := json.NewDecoder(strings.NewReader(text))
	_, _ = decoder.Token() // the opening brace
	document := false
	for keys := 0; ; keys++ {
		token, err := decoder.Token()
		key, isKey := token.(string)
		if err != nil {
			return document || keys == 0 && strings.TrimSpace(firstLine(text)) == "{"
		}
		read := text[:decoder.InputOffset()]
		rest := strings.TrimLeft(text[len(read):], " \t\r\n:")
		if !isKey {
			return document && !strings.HasPrefix(rest, "{")
		}
		spread := strings.ContainsAny(read, "\r\n")
		nested := strings.IndexAny(rest, "[{") == 0
		switch {
		case slices.Contains(kindKeys, key):
			if !document {
				return false
			}
		case slices.Contains(otherKeys, key):
		case spread, nested && fault.Hint(key, kindKeys) == "":
			document = true
		}
		if decoder.Decode(new(json.RawMessage)) != nil {
			return document
		}
	}
}
