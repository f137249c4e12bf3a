package secret

import "strings"

// This file finds passwords and tokens in the values of a plan. A reviewer has to see those values, so it goes by
// fewer names than IsName, under which most say only where a secret is kept.

// credentialEnd is how the name of a credential ends.
const credentialEnd = `(?:passw(?:or)?d|[_-]pass|passphrase|token|secret|` +
	`(?:secret|secret[_-]?access|api|private|account|shared[_-]?access|license)[_-]?key)`

var (
	credentialName = pattern(`(?i)(?:` + credentialEnd + `|^authorization)$`)
	harmlessName   = pattern(`(?i)existing|pull|proxy_pass|creation_token`)
	// assignedCredential finds the name, with = or with the colon of YAML and JSON. The value follows.
	assignedCredential = pattern(`(?i)([\w-]*` + credentialEnd + `)(?:["']?[ \t]*=[ \t]*|["']:[ \t]*|:[ \t]+)`)
	// assignedValue is quoted, or else a word. One that starts with $ is a variable of the shell.
	assignedValue = pattern(`^(?:"([^"\n$][^"\n]*)"|'([^'\n]+)'|([^\s"';$|>={[][^\s"';]*))`)
	nextSetting   = pattern(`,[\w.-]+=`)
)

// IsCredential reports whether a text is one by the name that it stands under. A switch is none, nor is an ARN.
func IsCredential(name, text string) bool {
	return text != "" && !isKeyword(text) && !strings.HasPrefix(text, "arn:") &&
		credentialName().MatchString(name) && !harmlessName().MatchString(name)
}

// hideCredentials marks those that a script, a connection string or a file of settings assigns or sends.
func (c *cover) hideCredentials() {
	c.hideFlagValues()
	if !strings.ContainsAny(c.text, "=:") {
		return
	}
	for _, at := range assignedCredential().FindAllStringSubmatchIndex(c.text, -1) {
		name, rest := c.text[at[2]:at[3]], c.text[at[1]:]
		groups := assignedValue().FindStringSubmatchIndex(rest)
		for group := 2; group < len(groups); group += 2 {
			start, end := groups[group], groups[group+1]
			if start < 0 {
				continue
			}
			if next := nextSetting().FindStringIndex(rest[start:end]); next != nil && start == 0 {
				end = next[0]
			}
			if IsCredential(name, rest[start:end]) {
				c.hide(at[1]+start, at[1]+end)
			}
		}
	}
}
