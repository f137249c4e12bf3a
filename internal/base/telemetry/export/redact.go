package export

import (
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/secret"
)

// minLength is the length from which a variable's name makes its value a secret. A shorter one, such as an emulator's
// "test", is more likely to be the name of a unit or a command too.
const minLength = 8

// redacting returns what hides secrets in all that is sent. Spans show more than logs do, such as a hook's arguments,
// so it also hides the values of variables that have a secret's name, and the collector's own headers.
func redacting(process Process) func(string) string {
	var own secret.Redactor
	for name, value := range process.Env {
		switch {
		case strings.HasPrefix(name, "OTEL_") && strings.HasSuffix(name, "_HEADERS"):
			for header := range strings.SplitSeq(value, ",") {
				_, content, _ := strings.Cut(header, "=")
				own.AddWhole(strings.TrimSpace(header), strings.TrimSpace(content))
			}
		case len(value) >= minLength && secret.IsVariable(name):
			own.Add(value)
		}
	}
	return func(text string) string { return own.Text(process.Redact(text)) }
}
