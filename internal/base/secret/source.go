package secret

import (
	"bytes"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Source is a configuration file whose parts can be quoted. A part alone would not do, as it can begin after the name
// of a secret setting or end in the middle of a URL.
type Source struct{ cover }

var interpolation = pattern(`\$\{[^{}\n]*\}`)

// Source finds in a file what Text hides, and each literal that is marked sensitive or given to a secret's name.
func (r *Redactor) Source(code []byte) Source {
	c := r.inMessage(string(code), minLengthInWord)
	c.hideLiterals(code)
	// The spaces in an interpolation would end a URL before its password.
	solid := interpolation().ReplaceAllStringFunc(c.text, func(found string) string {
		return strings.Repeat("x", len(found))
	})
	findCredentials(solid, c.hide)
	for i := range c.hidden {
		c.hidden[i] = c.hidden[i] && code[i] != '\n' && code[i] != '\r'
	}
	return Source{c}
}

// Between returns the bytes from start to end with Hidden for secrets. It keeps every line break.
func (s Source) Between(start, end int) string {
	part := cover{text: s.text[start:end]}
	if s.hidden != nil {
		part.hidden = s.hidden[start:end]
	}
	return part.show(Hidden)
}

// hideLiterals marks the secret strings, heredocs and numbers of code. It reads tokens, since code may not parse.
func (c *cover) hideLiterals(code []byte) {
	// A level is the inside of a bracket. All of it may be secret, or only the item that is being read.
	// Inside sensitive() it stays so at any depth.
	type level struct{ all, item, marked bool }
	levels := []level{{}}
	tokens, _ := hclsyntax.LexConfig(code, "", hcl.InitialPos)
	for i, token := range tokens {
		inner := &levels[len(levels)-1]
		if isMisquoted(tokens[:i+1]) && (inner.item || IsName(lastName(tokens[:i]))) {
			rest, _, _ := bytes.Cut(code[token.Range.Start.Byte:], []byte("\n"))
			c.hide(token.Range.Start.Byte, token.Range.Start.Byte+len(rest))
		}
		switch token.Type {
		case hclsyntax.TokenEqual, hclsyntax.TokenColon:
			inner.item = inner.item || IsName(lastName(tokens[:i]))
		case hclsyntax.TokenNewline, hclsyntax.TokenComma, hclsyntax.TokenComment:
			if isInlineComment := strings.HasPrefix(string(token.Bytes), "/*"); !isInlineComment {
				inner.item = inner.all
			}
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen,
			hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			isSecret, marked := inner.item, inner.marked
			// An argument or an index mostly says where a secret comes from, as in get_env("TOKEN").
			if i > 0 && tokens[i-1].Type == hclsyntax.TokenIdent {
				marked = marked || token.Type == hclsyntax.TokenOParen && lastName(tokens[:i]) == "sensitive"
				isSecret = marked
			}
			levels = append(levels, level{isSecret, isSecret, marked})
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			levels = levels[:max(1, len(levels)-1)]
		case hclsyntax.TokenIdent:
			if !inner.item {
				continue
			}
			if word := bareWord().Find(code[token.Range.Start.Byte:]); isBareValue(tokens[:i], word) {
				c.hide(token.Range.Start.Byte, token.Range.Start.Byte+len(word))
			}
		case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit, hclsyntax.TokenNumberLit:
			if inner.item {
				c.hide(token.Range.Start.Byte, token.Range.End.Byte)
			}
		}
	}
}

// isMisquoted reports whether tokens end with quotes that HCL does not have, or with text right after a string or a
// number. Nothing then tells where the value ends.
func isMisquoted(tokens hclsyntax.Tokens) bool {
	last := len(tokens) - 1
	switch tokens[last].Type {
	case hclsyntax.TokenApostrophe, hclsyntax.TokenBacktick, hclsyntax.TokenInvalid:
		return true
	case hclsyntax.TokenIdent, hclsyntax.TokenNumberLit, hclsyntax.TokenBang, hclsyntax.TokenMinus:
		return last > 0 && tokens[last-1].Range.End.Byte == tokens[last].Range.Start.Byte &&
			(tokens[last-1].Type == hclsyntax.TokenCQuote || tokens[last-1].Type == hclsyntax.TokenNumberLit)
	}
	return false
}

var bareWord = pattern(`^[^\s,}]+`)

// isBareValue reports whether a word after these tokens is a text whose quotes were forgotten. A reference or a call
// is none.
func isBareValue(before hclsyntax.Tokens, word []byte) bool {
	last := len(before) - 1
	isValue := last > 0 && (before[last].Type == hclsyntax.TokenEqual ||
		before[last].Type == hclsyntax.TokenColon && before[last-1].Type == hclsyntax.TokenCQuote)
	return isValue && !bytes.ContainsAny(word, ".([") && !isKeyword(string(word))
}

// lastName returns the name that tokens end with, in quotes or not.
func lastName(tokens hclsyntax.Tokens) string {
	last := len(tokens) - 1
	if last > 0 && tokens[last].Type == hclsyntax.TokenCQuote {
		last--
	}
	if last < 0 {
		return ""
	}
	return string(tokens[last].Bytes)
}
