package filter

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/terragrunt/terragrunt/internal/base/glob"
)

const (
	ellipsis   = "..."
	operators  = "!|={}[]^"
	maxNesting = 100
)

// Parse reads one query:
//
//	query  = term { "|" term }
//	term   = [ [limit] "..." ] [ "^" ] target [ "..." [limit] ]
//	limit  = DEPTH | "(" DIR ")"
//	target = "!" term | PATH | "{" PATH "}" | "[" REF [ "..." REF ] "]" | KEY "=" VALUE | NAME
//
// The boundary, which may be "", is for traversals that name none. The error quotes the query and points at the
// mistake.
func Parse(text, boundary string) (Query, error) {
	p := parser{text: text, boundary: boundary}
	q := Query{text: text}
	for {
		t, err := p.term(0)
		if err != nil {
			return Query{}, err
		}
		q.terms = append(q.terms, t)
		if p.rest() == "" {
			return q, nil
		}
		if !p.accept("|") {
			return Query{}, p.errorAt(p.offset, `expected "|" or the end of the query`)
		}
	}
}

// parser is a position in a query. Copying it is a way to look ahead.
type parser struct {
	text   string
	offset int
	// boundary is that of a traversal which names none, or "".
	boundary string
}

// rest skips space and returns what is left.
func (p *parser) rest() string {
	rest := strings.TrimLeftFunc(p.text[p.offset:], unicode.IsSpace)
	p.offset = len(p.text) - len(rest)
	return rest
}

func (p *parser) accept(token string) bool {
	found := strings.HasPrefix(p.rest(), token)
	if found {
		p.offset += len(token)
	}
	return found
}

// word consumes the text up to the next operator, and returns it with its offset.
func (p *parser) word() (string, int) {
	rest := p.rest()
	start, end := p.offset, 0
	for end < len(rest) && strings.IndexByte(operators, rest[end]) < 0 && !strings.HasPrefix(rest[end:], ellipsis) {
		end++
	}
	p.offset += end
	return strings.TrimSpace(rest[:end]), start
}

// depth consumes a number if one is next.
func (p *parser) depth() int {
	ahead := *p
	word, _ := ahead.word()
	if word == "" || strings.Trim(word, "0123456789") != "" {
		return 0
	}
	*p = ahead
	hops, _ := strconv.Atoi(word) // A number that is too large becomes the largest.
	return hops
}

// limit consumes a depth or a boundary if one is next, and returns the direction that it limits. Round brackets are
// those of a boundary only around all the text up to a "...", a "|" or the end.
func (p *parser) limit() direction {
	operand, _, _ := strings.Cut(p.rest(), "|")
	operand, _, _ = strings.Cut(operand, ellipsis)
	inside, opened := strings.CutPrefix(strings.TrimSpace(operand), "(")
	inside, closed := strings.CutSuffix(inside, ")")
	if dir := strings.TrimSpace(inside); opened && closed && dir != "" {
		p.offset += len(operand)
		return direction{follow: true, boundary: dir}
	}
	return direction{follow: true, hops: p.depth(), boundary: p.boundary}
}

func (p *parser) term(nesting int) (term, error) {
	var t traversal
	// "1..." with no target after it is the folder 1 and its dependencies.
	ahead := *p
	if limited := ahead.limit(); ahead.accept(ellipsis) && ahead.rest() != "" && ahead.rest()[0] != '|' {
		*p, t.dependents = ahead, limited
	}
	t.withoutStart = p.accept("^")
	start, err := p.target(nesting)
	if err != nil {
		return nil, err
	}
	if p.accept(ellipsis) {
		t.dependencies = p.limit()
	}
	if t == (traversal{}) {
		return start, nil
	}
	t.start = start
	return t, nil
}

func (p *parser) target(nesting int) (term, error) {
	switch {
	case p.accept("!"):
		return p.negation(nesting + 1)
	case p.accept("{"):
		return p.bracedPath()
	case p.accept("["):
		return p.gitRange()
	}
	word, start := p.word()
	switch {
	case word == "":
		return nil, p.errorAt(start, "expected a name, a path, KEY=VALUE or a git range")
	case p.accept("="):
		return p.attribute(word, start)
	case word == "." || strings.Contains(word, "/"):
		pattern, err := glob.CompilePath(word)
		return pathTerm{pattern}, p.wrapAt(start, err)
	}
	pattern, err := glob.Compile(word)
	return nameTerm{pattern}, p.wrapAt(start, err)
}

func (p *parser) negation(nesting int) (term, error) {
	if nesting > maxNesting {
		return nil, p.errorAt(p.offset-1, "negations are nested more than %d deep", maxNesting)
	}
	operand, err := p.term(nesting)
	if twice, ok := operand.(negation); ok {
		return twice.operand, err
	}
	return negation{operand}, err
}

// enclosed consumes the text up to and with the closing bracket, and returns it with its offset.
func (p *parser) enclosed(closing string) (string, int, error) {
	start := p.offset
	inside, _, closed := strings.Cut(p.text[start:], closing)
	if !closed {
		return "", 0, p.errorAt(start-1, "this bracket has no closing %q", closing)
	}
	p.offset += len(inside) + len(closing)
	return strings.TrimSpace(inside), start, nil
}

func (p *parser) bracedPath() (term, error) {
	inside, start, err := p.enclosed("}")
	if err != nil {
		return nil, err
	}
	pattern, err := glob.CompilePath(inside)
	return pathTerm{pattern}, p.wrapAt(start, err)
}

func (p *parser) gitRange() (term, error) {
	inside, start, err := p.enclosed("]")
	if err != nil {
		return nil, err
	}
	from, to, hasTo := strings.Cut(inside, ellipsis)
	if !hasTo {
		to = "HEAD"
	}
	r := rangeTerm{From: strings.TrimSpace(from), To: strings.TrimSpace(to)}
	if r.From == "" || r.To == "" || strings.Contains(r.To, ellipsis) {
		return nil, p.errorAt(start, "expected [REF] or [REF...REF]")
	}
	return r, nil
}

func (p *parser) attribute(key string, keyStart int) (term, error) {
	value, start := p.word()
	if value == "" {
		return nil, p.errorAt(start, "expected a value for %s", key)
	}
	switch key {
	case "name":
		pattern, err := glob.Compile(value)
		return nameTerm{pattern}, p.wrapAt(start, err)
	case "source":
		pattern, err := glob.Compile(value)
		return sourceTerm{pattern}, p.wrapAt(start, err)
	case "reading":
		pattern, err := glob.CompilePath(value)
		return readingTerm{pattern}, p.wrapAt(start, err)
	case "type":
		if value != "unit" && value != "stack" {
			return nil, p.errorAt(start, "type is unit or stack, not %q", value)
		}
		return typeTerm{stack: value == "stack"}, nil
	case "external":
		if value != "true" && value != "false" {
			return nil, p.errorAt(start, "external is true or false, not %q", value)
		}
		return externalTerm{external: value == "true"}, nil
	}
	return nil, p.errorAt(keyStart, "unknown key %q; use name, type, external, reading or source", key)
}

func (p *parser) errorAt(offset int, format string, args ...any) error {
	return p.wrapAt(offset, fmt.Errorf(format, args...))
}

// wrapAt adds the query and a mark under the offset to err, unless that is nil.
func (p *parser) wrapAt(offset int, err error) error {
	if err == nil {
		return nil
	}
	indent := strings.Repeat(" ", utf8.RuneCountInString(p.text[:offset]))
	return fmt.Errorf("invalid filter %q: %w\n  %s\n  %s^", p.text, err, p.text, indent)
}

// ForPath returns a query that selects just the folder at a relative path with forward slashes.
func ForPath(path string) string {
	if path != "." && path != ".." && !strings.HasPrefix(path, "../") {
		path = "./" + path
	}
	if !strings.ContainsAny(path, operators+`*?\`) && !strings.Contains(path, ellipsis) {
		return path
	}
	// No closing brace can stand between the braces, so any character takes its place.
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", "?")
	return "{" + escape.Replace(path) + "}"
}
