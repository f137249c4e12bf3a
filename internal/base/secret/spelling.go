package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/schema"
)

// spellings returns the ways in which a secret may stand in other text: as it is, quoted, in a URL, in base64, as
// a path, and as code.
func spellings(secret string) []string {
	// Terraform normalises every string that it reads.
	normal := cty.NormalizeString(secret)
	var forms []string
	// In a list or a map, it also takes the escape from a template's marker.
	unescaped := schema.Unescaped(normal)
	for _, text := range slices.Compact([]string{secret, unescaped, normal, strings.TrimSpace(normal)}) {
		inGo := strconv.Quote(text)
		encoded, _ := json.Marshal(text) // A string always encodes.
		inJSON := string(encoded[1 : len(encoded)-1])
		forms = append(forms, text, inGo[1:len(inGo)-1], inJSON,
			url.QueryEscape(text), base64.StdEncoding.EncodeToString([]byte(text)))
		if !isSearchable(strings.TrimSpace(text)) {
			continue
		}
		parts := append(insideBase64(text), asPath(text), asCode(text, ""), asCode(text, `"`))
		if inJSON != text {
			twice, _ := json.Marshal(inJSON) // As above.
			parts = append(append(parts, insideBase64(inJSON)...), string(twice[1:len(twice)-1]), url.QueryEscape(inJSON))
		}
		// YAML quotes as Go does, which differs from JSON in characters such as &.
		if quoted := inGo[1 : len(inGo)-1]; quoted != text && quoted != inJSON {
			parts = append(parts, insideBase64(quoted)...)
		}
		parts = append(parts, withEmojiEscaped(inGo[1:len(inGo)-1]), url.PathEscape(text),
			strings.ReplaceAll(url.QueryEscape(text), "+", "%20"))
		forms = append(forms, slices.DeleteFunc(parts, func(part string) bool { return !isSearchable(part) })...)
	}
	return slices.Compact(forms)
}

// withEmojiEscaped returns quoted text as yamlencode writes it, with the characters beyond 16 bits escaped.
func withEmojiEscaped(quoted string) string {
	var escaped strings.Builder
	for _, r := range quoted {
		if r > 0xFFFF {
			fmt.Fprintf(&escaped, `\U%08X`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// insideBase64 returns the characters that text alone decides when it is part of what is encoded. They depend on
// where it starts in a group of three bytes.
func insideBase64(text string) []string {
	const bitsInByte, bitsInCharacter = 8, 6
	var forms []string
	for offset := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, offset), text...))
		first := (offset*bitsInByte + bitsInCharacter - 1) / bitsInCharacter
		forms = append(forms, encoded[first:(offset+len(text))*bitsInByte/bitsInCharacter])
	}
	return forms
}

// asPath returns what is left of text in a clean absolute path, as the errors of functions such as file show it.
func asPath(text string) string {
	if !strings.ContainsAny(text, slashes) {
		return text
	}
	path := filepath.Clean(text)
	if path == text && !strings.ContainsAny(text[:1], ".~") {
		return text
	}
	return strings.TrimLeft(path, ".~"+slashes)
}

// asCode returns text as it stands in a generated file once that is formatted, between a pair of quotes or none.
// It then differs if its quotes were forgotten, or one of its own has ended them.
func asCode(text, quote string) string {
	start := "x = " + quote
	if strings.Contains(text, "\n") {
		return text
	}
	formatted := strings.TrimPrefix(string(hclwrite.Format([]byte(start+text+quote))), start)
	return strings.TrimSpace(strings.TrimSuffix(formatted, quote))
}
