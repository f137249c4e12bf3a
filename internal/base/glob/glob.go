// Package glob matches names and paths against the patterns of filters, flags and mark_glob_as_read.
package glob

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terragrunt/terragrunt/util"
)

// Pattern is a compiled glob, which matches whole strings. It has *, **, ?, [a-z], [!a-z], {a,b} and \ to escape.
//
// It is translated to a regular expression, which matches in linear time. The libraries do not serve: doublestar gives
// ** another meaning, and gobwas/glob takes exponential time on a pattern with many stars.
type Pattern struct {
	// Text is the glob itself.
	Text       string
	expression *regexp.Regexp
}

// Compile returns the pattern of a glob, or an error if that is malformed.
func Compile(text string) (Pattern, error) {
	if !strings.ContainsAny(text, `*?[{\`) {
		return Pattern{Text: text}, nil
	}
	expression, err := translate(text)
	if err != nil {
		return Pattern{}, fmt.Errorf("glob %q: %w", text, err)
	}
	return Pattern{text, expression}, nil
}

// IsLiteral reports whether the pattern has no special character, and so matches only its own Text.
func (p Pattern) IsLiteral() bool { return p.expression == nil }

// Matches reports whether the whole text matches.
func (p Pattern) Matches(text string) bool {
	if p.IsLiteral() {
		return text == p.Text
	}
	return p.expression.MatchString(text)
}

func translate(text string) (*regexp.Regexp, error) {
	var source strings.Builder
	openBraces := 0
	for at := 0; at < len(text); {
		rest := text[at:]
		piece, width := regexp.QuoteMeta(rest[:1]), 1
		switch {
		case strings.HasPrefix(rest, "/**/") && betweenLiterals(text[:at], rest[len("/**/"):]):
			piece, width = `(?:/.*)?`, len("/**")
		case strings.HasPrefix(rest, "**"):
			piece, width = `.*`, 2
		case rest[0] == '*':
			piece = `[^/]*`
		case rest[0] == '?':
			piece = `[^/]`
		case rest[0] == '\\' && len(rest) > 1:
			piece, width = regexp.QuoteMeta(rest[1:2]), 2
		case rest[0] == '[':
			class, _, closed := strings.Cut(rest[1:], "]")
			members, negated := strings.CutPrefix(class, "!")
			if !closed || members == "" {
				return nil, errors.New(`expected characters and "]" after "["`)
			}
			piece, width = "["+regexp.QuoteMeta(members)+"]", len(class)+2
			if negated {
				piece = "[^" + piece[1:]
			}
		case rest[0] == '{':
			piece = `(?:`
			openBraces++
		case rest[0] == ',' && openBraces > 0:
			piece = `|`
		case rest[0] == '}' && openBraces > 0:
			piece = `)`
			openBraces--
		}
		source.WriteString(piece)
		at += width
	}
	if openBraces > 0 {
		return nil, errors.New(`"{" has no closing "}"`)
	}
	return regexp.Compile(`(?s)^` + source.String() + `$`)
}

// betweenLiterals reports whether the last segment of before and the first of after are free of wildcards. Only
// there may /**/ stand for a single slash.
func betweenLiterals(before, after string) bool {
	left := before[strings.LastIndexByte(before, '/')+1:]
	right, _, _ := strings.Cut(after, "/")
	return left != "" && right != "" && !strings.ContainsAny(left+right, "*?[")
}

// Path is a pattern for paths. It is clean, and has forward slashes.
type Path struct {
	Pattern
	absolute bool
}

// CompilePath is Compile for a path.
func CompilePath(text string) (Path, error) {
	if text == "" {
		return Path{}, errors.New("the path is empty")
	}
	pattern, err := Compile(path.Clean(filepath.ToSlash(text)))
	return Path{pattern, filepath.IsAbs(text)}, err
}

// MatchesFrom reports whether an absolute path matches. A relative pattern starts at the folder base.
func (p Path) MatchesFrom(base, absPath string) bool {
	switch {
	case p.IsLiteral():
		return util.Abs(base, p.Text) == absPath
	case p.absolute:
		return p.Matches(filepath.ToSlash(absPath))
	default:
		return p.Matches(util.Rel(base, absPath))
	}
}

// Join returns a pattern that starts at dir, whose own name is matched as it stands.
func Join(dir, pattern string) string {
	return path.Join(escape(filepath.ToSlash(dir), `*?[{`), pattern)
}

// Legacy matches folders as --terragrunt-include-dir and --terragrunt-exclude-dir do under run-all: **/ is any
// number of folders, a final ** is *, and ? and [ are plain characters. A malformed pattern matches nothing.
func Legacy(pattern, workingDir string) func(absDir string) bool {
	full := escape(filepath.ToSlash(pattern), `\?[]`)
	if !filepath.IsAbs(pattern) {
		full = escape(filepath.ToSlash(workingDir), `\?[]*{}`) + "/" + full
	}
	if full = path.Clean(full); strings.HasSuffix(full, "/**") {
		full = strings.TrimSuffix(full, "*")
	}
	return func(absDir string) bool {
		matched, err := doublestar.Match(full, filepath.ToSlash(absDir))
		return matched && err == nil
	}
}

// escape puts a backslash before each of the special characters in text.
func escape(text, special string) string {
	var pairs []string
	for _, character := range special {
		pairs = append(pairs, string(character), `\`+string(character))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
