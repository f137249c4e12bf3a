package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// pattern returns a regular expression that is compiled when it is first needed, and not at start-up.
func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	// An address that was taken for a path has lost one of its slashes.
	urlPassword = pattern(`://?[^/\s:]*:([^/\s]+)@`)
	// A password may hold slashes that its owner forgot to escape; a lone user name holds none.
	urlUser = pattern(`(?i)([a-z][a-z0-9+.-]*)://([^\s/?]+|[^\s/?:@]+:(?:[0-9]*[^\s0-9/?@])[^\s?@]*)@`)
	// What follows a colon and is no port is a password, whatever it holds, if an @ comes before the quotation ends.
	unescapedPassword = pattern(`://[^\s/?:@\[]*:((?:[^\s\d/@"]|\d+[^\s\d/?@"':,;.)])[^@\n"]*)@`)
	// The rest of a password with a question mark is taken for the query, and comes back encoded.
	queryPassword = pattern(`://[^/\s:]*:([^/\s]*\?[^/\s=&]*)%40`)
	// In text that is one address, no space ends a password.
	spacedPassword = pattern(`(?s)^[\w:+.-]+://[^/:@\[]*:(.*\s.*)@`)
	// The drivers of MySQL and Oracle have addresses of their own: user:PASSWORD@tcp(host) and user/PASSWORD@host.
	driverPassword = pattern(`\w:([^\s"']+)@(?:tcp[46]?|unix)\(`)
	oraclePassword = pattern(`(?i)jdbc:oracle:\w+:[^\s/@]+/([^\s@]+)@`)
	// A password may follow other settings, as in a connection string or Helm's --set.
	listedPassword = pattern(`(?i)[;,] *[\w.-]*(?:password|pwd)=["']?([^\s"';$][^\s"';]*)`)
	urlParameter   = pattern(
		`(?i)[?&](?:code|[\w.-]*(?:key|token|secret|pass|pw|sig|credential|auth|jwt)[\w.-]*)=([^\s&"']+)`)
)

// URL hides the passwords, keys and tokens of every address in text.
func URL(text string) string {
	c := cover{text: text}
	findInAddress(text, c.hide)
	return c.show(Hidden)
}

// URLPasswords hides only the passwords of the addresses in text, so that the rest still tells them apart.
func URLPasswords(text string) string {
	c := cover{text: text}
	findGroup(urlPassword(), text, c.hide)
	return c.show(Hidden)
}

func (c *cover) hideURLs() { findCredentials(c.text, c.hide) }

// findInAddress is findCredentials for text that may be one address and nothing else.
func findInAddress(text string, found func(start, end int)) {
	findCredentials(text, found)
	if strings.Contains(text, "@") && strings.Count(text, "://") == 1 {
		findGroup(spacedPassword(), text, found)
	}
}

// findCredentials calls found with the place of each password, key and token of the addresses in text.
func findCredentials(text string, found func(start, end int)) {
	if strings.ContainsAny(text, "?&") {
		findGroup(urlParameter(), text, found)
	}
	if strings.ContainsAny(text, ";,") {
		findGroup(listedPassword(), text, found)
	}
	if strings.Contains(text, "%40") {
		findGroup(queryPassword(), text, found)
	}
	if !strings.Contains(text, "@") {
		return
	}
	findGroup(urlPassword(), text, found)
	findGroup(unescapedPassword(), text, found)
	findGroup(driverPassword(), text, found)
	findGroup(oraclePassword(), text, found)
	for _, at := range urlUser().FindAllStringSubmatchIndex(text, -1) {
		scheme, start, end := strings.ToLower(text[at[2]:at[3]]), at[4], at[5]
		colon := strings.IndexByte(text[start:end], ':')
		switch {
		case strings.Contains(scheme, "http"), colon < 0 && !namesAccount(scheme):
			// A token may stand in the user's place: alone, and over HTTP also with a password.
			found(start, end)
		case colon >= 0:
			found(start+colon+1, end)
		}
	}
}

// namesAccount reports whether a lone name before the host is never a token: SSH's login, or Azure's container.
func namesAccount(scheme string) bool {
	return strings.Contains(scheme, "ssh") || slices.Contains([]string{"sftp", "abfs", "abfss", "wasb", "wasbs"}, scheme)
}

// findGroup calls found with the place of the first group of each match.
func findGroup(expression *regexp.Regexp, text string, found func(start, end int)) {
	for _, at := range expression.FindAllStringSubmatchIndex(text, -1) {
		found(at[2], at[3])
	}
}

// Error returns err with a message that hides the credentials of address, also where it quotes them outside a URL.
func Error(err error, address string) error {
	// A shorter one is likely a user's name, and would garble the message.
	const shortest = 6
	var credentials Redactor
	c := cover{text: err.Error()}
	findInAddress(address, func(start, end int) {
		credential := address[start:end]
		password := credential[strings.IndexByte(credential, ':')+1:]
		// A parser cuts a password at the characters that its owner forgot to escape.
		pieces := strings.FieldsFunc(password, func(r rune) bool { return strings.ContainsRune("/?#@", r) })
		for _, part := range append(pieces, credential, password) {
			if plain, _ := url.PathUnescape(part); len(part) >= shortest {
				credentials.Add(part, plain)
			}
		}
		// It also quotes the piece that it stumbles over, however short, as a bad port or escape.
		findGroup(quotation(), c.text, func(start, end int) {
			piece, _ := strconv.Unquote(c.text[start-1 : end+1])
			if piece = strings.TrimPrefix(piece, ":"); piece != "" && strings.Contains(password, piece) {
				c.hide(end-len(strings.TrimPrefix(c.text[start:end], ":")), end)
			}
		})
	})
	return &redactedError{message: credentials.Quoted(c.show(Hidden)), cause: err}
}

// redactedError has the message of its cause, less the secrets.
type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }
