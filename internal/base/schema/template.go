package schema

import "strings"

// Unescaped returns text with the escapes taken from its template markers, as HCL does in a quoted string.
func Unescaped(text string) string { return unescaper.Replace(text) }

var unescaper = strings.NewReplacer("$${", "${", "%%{", "%{")
