package secret

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/schema"
)

// IsName reports whether a setting or variable holds a secret, going by its name in any case. A nested setting is
// written with dots.
func IsName(name string) bool {
	name = strings.ToLower(name)
	for _, part := range []string{"secret", "token", "password", "passphrase", "private_key"} {
		if strings.Contains(name, part) {
			return true
		}
	}
	for step := range strings.SplitSeq(name, ".") {
		switch step {
		case "access_key", "credentials", "sse_customer_key", "encryption_key", "client_certificate", "conn_str",
			"headers", "http_auth", "customer_provided_key":
			return true
		}
	}
	return false
}

// IsVariable is IsName for a variable of the environment, whose name has a prefix, as in ARM_ACCESS_KEY.
func IsVariable(name string) bool {
	lastWord := strings.ToUpper(name[strings.LastIndex(name, "_")+1:])
	return IsName(name) || slices.Contains([]string{"KEY", "CREDENTIALS", "PASS", "PAT", "STR", "DSN"}, lastWord)
}

// InSettings returns the secrets in settings such as a backend's, at any depth: the values of those with a secret's
// name, and the passwords in URLs.
func InSettings(settings map[string]cty.Value) []string {
	var found []string
	for name, marked := range settings {
		value, _ := marked.UnmarkDeep()
		found = appendSetting(found, name, value)
	}
	return found
}

func appendSetting(found []string, name string, value cty.Value) []string {
	switch {
	case schema.IsMapping(value):
		for key, attribute := range value.AsValueMap() {
			found = appendSetting(found, name+"."+key, attribute)
		}
	case schema.IsSequence(value):
		for _, element := range value.AsValueSlice() {
			found = appendSetting(found, name, element)
		}
	default:
		if IsName(name) {
			found = append(found, Leaves(value)...)
		}
		if text := schema.Text(value); strings.Contains(text, "@") {
			findGroup(urlPassword(), text, func(start, end int) { found = append(found, text[start:end]) })
		}
	}
	return found
}

var (
	quotedSetting = pattern(`(?m)([\w-]+)"?\s*[=:]\s*"((?:[^"\\\n]|\\.)+)(?:"|$)`)
	shellSetting  = pattern(`([\w-]+)='([^'\n]+)'`)
	flagSetting   = pattern(`\s(--?[\w-]+) +("[^"\n]+"|'[^'\n]+'|[^\s"'|&;<>$-]\S*)`)
	// login is the password of curl's -u, and authorization the credentials in that header.
	login         = pattern(`\bcurl\s(?:[^\n|;]*\s)?(?:-u|--user) +["']?[^\s:"']+:([^\s"'$][^\s"']*)`)
	authorization = pattern(`(?i)authorization["']?: *(?:bearer|basic|token) +([^\s"'$][^\s"']*)`)
	// bareSetting also matches after other names, as in -backend-config=token=VALUE.
	bareSetting = pattern(`((?:[\w.-]+=)+)([^\s"'&=][^\s"'&]*)`)
)

// Settings returns the text of a value, such as generated code or an argument, with Sensitive for the literal value of
// each setting with a secret's name.
func Settings(text string) string {
	c := cover{text: text}
	c.hideSettings()
	c.hideFlagValues()
	return c.show(Sensitive)
}

// hideFlagValues marks the word after each flag with a secret's name in a shell's line, and the credentials of an HTTP
// request. It is not for messages, which speak of such flags.
func (c *cover) hideFlagValues() {
	c.hideAuthorization()
	if !strings.Contains(c.text, " -") {
		return
	}
	findGroup(login(), c.text, c.hide)
	for _, at := range flagSetting().FindAllStringSubmatchIndex(c.text, -1) {
		if IsFlag(c.text[at[2]:at[3]]) {
			c.hide(at[4], at[5])
		}
	}
}

func (c *cover) hideAuthorization() {
	if strings.Contains(c.text, "uthorization") || strings.Contains(c.text, "UTHORIZATION") {
		findGroup(authorization(), c.text, c.hide)
	}
}

// hideSettings marks the literal value of each setting with a secret's name, as HCL, JSON and command lines write it.
func (c *cover) hideSettings() {
	if !strings.ContainsAny(c.text, `"=`) {
		return
	}
	for _, at := range bareSetting().FindAllStringSubmatchIndex(c.text, -1) {
		start := at[2]
		for name := range strings.SplitSeq(c.text[at[2]:at[3]-1], "=") {
			start += len(name) + 1
			if IsName(name) && !strings.HasPrefix(c.text[start:], "${") {
				c.hide(start, at[5])
			}
		}
	}
	quoted := quotedSetting().FindAllStringSubmatchIndex(c.text, -1)
	for _, at := range append(quoted, shellSetting().FindAllStringSubmatchIndex(c.text, -1)...) {
		if IsName(c.text[at[2]:at[3]]) && !strings.HasPrefix(c.text[at[4]:], "${") {
			c.hide(at[4], at[5])
		}
	}
}

// Words returns a copy of a command line that is fit for a log. It hides the value of every -var, the secrets in every
// -backend-config, the value of a flag with a secret's name, and credentials in URLs.
func Words(words []string) []string {
	shown := slices.Clone(words)
	for i, word := range words {
		if flag, assignment, joined := strings.Cut(word, "="); joined && takesAssignment(flag) {
			word = flag + "=" + hideAssignment(flag, assignment)
		} else if i > 0 && takesAssignment(words[i-1]) {
			word = hideAssignment(words[i-1], word)
		} else if Follows(words[:i]) {
			word = Hidden
		} else if joined && IsFlag(flag) {
			word = flag + "=" + Hidden
		}
		line := cover{text: word}
		line.hideFlagValues()
		shown[i] = URL(line.show(Hidden))
	}
	return shown
}

// Follows reports whether a secret comes next after these words of a command line.
func Follows(words []string) bool {
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	return IsFlag(last) || filepath.Base(words[0]) == "curl" && (last == "-u" || last == "--user")
}

// IsFlag reports whether a word is a flag with a secret's name and without its value, such as --password.
func IsFlag(word string) bool {
	name := strings.ReplaceAll(strings.TrimLeft(word, "-"), "-", "_")
	return strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && IsName(name)
}

func takesAssignment(flag string) bool {
	return slices.Contains([]string{"-var", "--var", "-backend-config", "--backend-config"}, flag)
}

func hideAssignment(flag, assignment string) string {
	name, value, found := strings.Cut(assignment, "=")
	if found && (strings.HasSuffix(flag, "-var") || IsName(strings.TrimSpace(name)) || nestsSecret(name, value)) {
		return name + "=" + Hidden
	}
	return assignment
}

// nestsSecret reports whether source is an HCL collection that holds a secret, or that cannot be read to find out.
func nestsSecret(name, source string) bool {
	if !startsCollection(source) {
		return false
	}
	expression, diags := hclsyntax.ParseExpression([]byte(strings.TrimSpace(source)), name, hcl.InitialPos)
	if diags.HasErrors() {
		return true
	}
	value, diags := expression.Value(nil)
	return diags.HasErrors() || len(appendSetting(nil, name, value)) > 0
}
