// Package secret decides what is a secret, and hides it in text. A Redactor knows secrets by their value; the
// functions know them by where they stand, as in a URL or after a name such as "password".
package secret

import (
	"bytes"
	"encoding/base64"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
)

const (
	// Hidden stands for a secret in a message.
	Hidden = "***"
	// Sensitive stands for a secret in a value, as it does in Terraform's plans.
	Sensitive = "(sensitive)"

	// minLength is the length from which a secret is looked for inside other text. A shorter one would be found
	// everywhere by chance, and the holes would give it away.
	minLength = 4
	// minLengthInWord is the length from which a secret is also hidden inside a longer word of a message.
	minLengthInWord = 8
)

// Redactor hides the secrets that it has been given. It is safe for concurrent use. The zero value knows none, and so
// does nil, to which none can be added.
type Redactor struct {
	mu sync.RWMutex
	// spellings has each way to write each secret, and whether byPrefix has it too.
	spellings map[string]bool
	// byPrefix has the spellings that are looked for inside text, by their first minLength bytes.
	byPrefix map[string][]string
	// folders has the names that KeepPath was given, and whether each is that of a unit.
	folders map[string]bool
	// documents has the key of each document that has been parsed, as many units read the same one.
	documents sync.Map
}

// Add makes secrets of values, in each of their spellings. The leaves of a value that holds JSON are secrets too, and
// so are the lines of a leaf, which YAML and templates indent.
func (r *Redactor) Add(values ...string) {
	var lines []string
	for _, value := range values {
		for _, leaf := range appendText(nil, value) {
			if strings.Contains(leaf, "\n") {
				lines = appendLines(lines, leaf)
			}
		}
	}
	r.AddWhole(slices.Concat(values, lines)...)
}

// AddWhole is Add without the lines, for text of which only some part may be secret.
func (r *Redactor) AddWhole(values ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.spellings == nil {
		r.spellings, r.byPrefix = map[string]bool{}, map[string][]string{}
	}
	for _, value := range values {
		for _, leaf := range appendText(nil, value) {
			r.add(leaf)
		}
	}
}

func (r *Redactor) add(secret string) {
	for _, spelling := range spellings(secret) {
		if spelling == "" || r.spellings[spelling] {
			continue
		}
		r.spellings[spelling] = isSearchable(strings.TrimSpace(secret)) && isSearchable(spelling)
		if r.spellings[spelling] {
			prefix := spelling[:minLength]
			r.byPrefix[prefix] = append(r.byPrefix[prefix], spelling)
		}
	}
}

// AddValue adds every string and number in a value.
func (r *Redactor) AddValue(value cty.Value) { r.Add(Leaves(value)...) }

// AddDecrypted adds the text of the sops file at path, and each of its leaves. The extension gives the format.
func (r *Redactor) AddDecrypted(path, text string) { r.addDocument(filepath.Ext(path), text) }

// AddPrinted adds what a program has printed, each of its lines, and its leaves if it is JSON or YAML.
func (r *Redactor) AddPrinted(text string) { r.addDocument("", text) }

func (r *Redactor) addDocument(extension, text string) {
	key := [2]string{extension, text}
	if _, parsed := r.documents.Load(key); !parsed {
		r.Add(documentLeaves(extension, text)...)
		r.documents.Store(key, true)
	}
}

// With returns a copy of r that also knows values.
func (r *Redactor) With(values ...string) *Redactor {
	both := &Redactor{}
	if r != nil {
		r.mu.RLock()
		both.spellings, both.byPrefix, both.folders = maps.Clone(r.spellings), maps.Clone(r.byPrefix), maps.Clone(r.folders)
		for prefix, list := range both.byPrefix {
			both.byPrefix[prefix] = slices.Clone(list)
		}
		r.mu.RUnlock()
	}
	both.Add(values...)
	return both
}

// isSearchable reports whether text is distinct enough to be looked for inside other text.
func isSearchable(text string) bool { return len(text) >= minLength && !isKeyword(text) }

func isKeyword(text string) bool { return text == "true" || text == "false" || text == "null" }

// Text returns a message with Hidden for known secrets, for credentials in URLs and for the values of secret settings.
// A short secret is hidden only where it is a whole word.
func (r *Redactor) Text(message string) string {
	c := r.inMessage(message, minLengthInWord)
	return c.show(Hidden)
}

var quotation = pattern(`"((?:[^"\\\n]|\\.)*)"`)

// Quoted is Text for a message that may quote values, such as an error of evaluation. It also hides short secrets
// inside words, and the shortest where they stand in quotes.
func (r *Redactor) Quoted(message string) string {
	c := r.inMessage(message, minLength)
	findGroup(quotation(), message, func(start, end int) {
		if r.knows(message[start:end]) && !r.isPath(message, start, end) {
			c.hide(start, end)
		}
	})
	return c.show(Hidden)
}

// inMessage marks what a message must not show. A known secret counts inside a word if it has at least inWord bytes.
func (r *Redactor) inMessage(text string, inWord int) cover {
	c := cover{text: text}
	for _, at := range r.find(text) {
		start, end := at[0], at[1]
		if (end-start >= inWord || !touchesWord(text[:start], text[end:])) && !r.isPath(text, start, end) {
			c.hide(start, end)
		}
	}
	c.hideURLs()
	c.hideSettings()
	c.hideAuthorization()
	return c
}

// Value returns the text of a value or a key with Sensitive for every known secret, and for credentials in URLs
// and settings. A secret that is too short to be looked for is hidden where it is the whole text.
func (r *Redactor) Value(text string) string {
	places := r.find(text)
	if r.knows(text) || places == nil && r.isWrappedInBase64(text) {
		return Sensitive
	}
	c := cover{text: text}
	for _, at := range places {
		c.hide(at[0], at[1])
	}
	c.hideURLs()
	c.hideCredentials()
	return c.show(Sensitive)
}

// isWrappedInBase64 reports whether text is the base64 of a document in which a secret is wrapped over several lines.
func (r *Redactor) isWrappedInBase64(text string) bool {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return err == nil && slices.ContainsFunc(r.find(string(decoded)), func(at [2]int) bool {
		return bytes.ContainsRune(decoded[at[0]:at[1]], '\n')
	})
}

// HasPart reports whether text is a part of a known secret, as an element of a list that was split from it would be.
// The name of a value in a document is not.
func (r *Redactor) HasPart(text string) bool {
	if r.isEmpty() || len(text) < minLengthInWord {
		return false
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for spelling := range r.spellings {
		_, rest, found := strings.Cut(spelling, text)
		if rest = strings.TrimLeft(rest, `\"' `); found && strings.IndexAny(rest, ":=%") != 0 {
			return true
		}
	}
	return false
}

// Count returns how many secrets Value finds in text. Each line of a secret counts as one.
func (r *Redactor) Count(text string) int {
	starts := map[int]bool{}
	if r.knows(text) {
		starts[0] = true
	}
	for _, at := range r.find(text) {
		starts[at[0]] = true
	}
	findCredentials(text, func(start, _ int) { starts[start] = true })
	return len(starts)
}

func (r *Redactor) isEmpty() bool {
	if r == nil {
		return true
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.spellings) == 0
}

func (r *Redactor) knows(text string) bool {
	if r == nil {
		return false
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	_, known := r.spellings[text]
	return known
}

// lineBreak matches the place at which YAML or Terraform has wrapped a line, with the frame around the latter's errors.
var lineBreak = pattern(` *\r?\n[ \t│]*`)

// find returns the start and the end of each known secret in text, also of one whose spaces have become line breaks.
func (r *Redactor) find(text string) [][2]int {
	if r.isEmpty() {
		return nil
	}
	places := r.findAsIs(text)
	if !strings.Contains(text, "\n") {
		return places
	}
	joined, breaks := unwrapped(text)
	inText := func(position int) int {
		for _, at := range breaks {
			if at[0] < position {
				position += at[1] - at[0] - 1
			}
		}
		return position
	}
	for _, at := range r.findAsIs(joined) {
		if place := [2]int{inText(at[0]), inText(at[1])}; strings.Contains(text[place[0]:place[1]], "\n") {
			places = append(places, place)
		}
	}
	return places
}

// unwrapped returns text with a space for each line break, and the start and the end of each of those in text.
func unwrapped(text string) (string, [][]int) {
	breaks := lineBreak().FindAllStringIndex(text, -1)
	var joined strings.Builder
	end := 0
	for _, at := range breaks {
		// YAML escapes a second space, which the break would swallow.
		if strings.HasPrefix(text[at[1]:], `\ `) {
			at[1]++
		}
		joined.WriteString(text[end:at[0]] + " ")
		end = at[1]
	}
	return joined.String() + text[end:], breaks
}

func (r *Redactor) findAsIs(text string) (places [][2]int) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for start := 0; start+minLength <= len(text); start++ {
		for _, spelling := range r.byPrefix[text[start:start+minLength]] {
			if strings.HasPrefix(text[start:], spelling) {
				places = append(places, [2]int{start, start + len(spelling)})
			}
		}
	}
	return places
}

func touchesWord(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return isWordRune(last) || isWordRune(next)
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_'
}
