package secret

import (
	"encoding/base64"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"gopkg.in/ini.v1"
)

// documentLeaves returns a document's text, and each value that a configuration could take from it: by decoding it in
// the format that the extension names, or by cutting it into lines.
func documentLeaves(extension, text string) []string {
	var leaves []string
	switch extension {
	case ".env":
		leaves = dotenvLeaves(text)
	case ".ini":
		leaves = iniLeaves(text)
	case ".csv":
		leaves = csvLeaves(text)
	case ".json":
		leaves = appendText(nil, text)
	case ".tfvars", ".hcl":
		findGroup(quotation(), text, func(start, end int) { leaves = append(leaves, text[start:end]) })
	default:
		// What has no format of its own is often given to jsondecode or yamldecode.
		leaves = appendText(yamlLeaves(text), text)
	}
	for _, leaf := range leaves {
		// Keys and certificates are often kept in base64, for base64decode.
		decoded, err := base64.StdEncoding.DecodeString(leaf)
		if err == nil && utf8.Valid(decoded) && isSearchable(string(decoded)) {
			leaves = append(leaves, string(decoded))
		}
	}
	for _, leaf := range leaves {
		// A value of several lines is often a document of its own, as the values of a chart are.
		if leaf != text && strings.Contains(leaf, "\n") {
			leaves = append(leaves, yamlLeaves(leaf)...)
		}
	}
	return slices.DeleteFunc(append(appendLines(leaves, text), text), func(leaf string) bool {
		return isKeyword(strings.TrimSpace(leaf))
	})
}

// dotenvLeaves reads the lines NAME=VALUE of sops, which writes a line break in a value as \n and quotes nothing.
func dotenvLeaves(text string) []string {
	var leaves []string
	for line := range strings.SplitSeq(text, "\n") {
		_, value, _ := strings.Cut(line, "=")
		leaves = append(leaves, value, strings.ReplaceAll(value, `\n`, "\n"))
	}
	return leaves
}

// csvLeaves returns the cells below the header.
func csvLeaves(text string) []string {
	rows, _ := csv.NewReader(strings.NewReader(text)).ReadAll() // csvdecode refuses such a file too.
	return slices.Concat(rows[min(1, len(rows)):]...)
}

func iniLeaves(text string) []string {
	file, err := ini.LoadSources(ini.LoadOptions{AllowNonUniqueSections: true}, []byte(text))
	if err != nil {
		return nil // Its lines are hidden all the same.
	}
	var leaves []string
	for _, section := range file.Sections() {
		for _, key := range section.Keys() {
			leaves = append(leaves, key.Value())
		}
	}
	return leaves
}

// yamlLeaves returns the scalars, other than keys, of the documents in text that parse.
func yamlLeaves(text string) []string {
	var leaves []string
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return leaves
		}
		leaves = appendYAML(leaves, &document)
	}
}

func appendYAML(leaves []string, node *yaml.Node) []string {
	if node.Kind == yaml.ScalarNode {
		var number float64
		if node.Tag != "!!str" && node.Tag != "!!null" && node.Decode(&number) == nil {
			leaves = appendNumber(leaves, strconv.FormatFloat(number, 'g', -1, 64))
		}
		return append(leaves, node.Value)
	}
	for i, child := range node.Content {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; !isKey {
			leaves = appendYAML(leaves, child)
		}
	}
	return leaves
}

// appendLines appends each line of text, or each of its columns if it has tabs, whole and less any name before it.
// It leaves out those that are too short to look for.
func appendLines(pieces []string, text string) []string {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\t' }) {
		line = strings.TrimSpace(line)
		for _, piece := range []string{line, lineValue(line)} {
			if isKey := strings.HasSuffix(line, ":"); !isKey && isSearchable(piece) {
				pieces = append(pieces, piece)
			}
		}
	}
	return pieces
}

// lineValue returns what follows a line's colon or equals sign, without quotes, or else the line.
func lineValue(line string) string {
	value := strings.Trim(line[strings.IndexAny(line, ":=")+1:], " \t,")
	if isBase64 := strings.Trim(value, "=") == ""; isBase64 {
		value = line
	}
	value = strings.TrimPrefix(value, "- ")
	if unquoted, err := strconv.Unquote(value); err == nil {
		value = unquoted
	}
	return strings.Trim(value, "'")
}
