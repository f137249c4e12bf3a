package secret_test

import (
	"encoding/base64"
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/stretchr/testify/assert"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/base/testtools"
)

func knowing(values ...string) *secret.Redactor { return new(secret.Redactor).With(values...) }

func TestText(t *testing.T) {
	secrets := knowing("", "ab", "true", "abcdefgh", "efghijkl", "test", "two\n\"lines\"\n", "https", "token")
	for text, want := range map[string]string{
		"xabcdefghijklx":           "x***x",
		"key=test in test-bucket":  "key=*** in test-bucket",
		"ab is true":               "ab is true",
		`"two\n\"lines\""`:         `"***"`,
		"https://me@h/?token=a":    "***://***@h/?***=***",
		`password = "a\"b", c="d"`: `password = "***", c="d"`,
		`{"access_key": "a`:        `{"access_key": "***`,
		`password = "${local.a}"`:  `password = "${local.a}"`,
	} {
		assert.Equal(t, want, secrets.Text(text))
	}
	assert.Equal(t, "***-bucket", secrets.Quoted("test-bucket"))
}

func TestSettingsOnACommandLine(t *testing.T) {
	for text, want := range map[string]string{
		"sh -c 'API_TOKEN=a=b deploy --password=c --env=d'": "sh -c 'API_TOKEN=*** deploy --password=*** --env=d'",
		"-backend-config=secret_key=a prefix=secrets/db":    "-backend-config=secret_key=*** prefix=secrets/db",
		"token=${local.a} token= token==":                   "token=${local.a} token= token==",
	} {
		assert.Equal(t, want, knowing().Text(text))
	}
}

func TestPathsStayWhole(t *testing.T) {
	secrets := knowing("payments", "production", "admin", "/home/admin/live", "terragrunt", "db", "x7", "payments:1")
	secrets.KeepPath("/home/admin/live/production-eu/payments")
	secrets.KeepPath("/home/admin/live/db")
	for _, text := range []string{
		"payments is not applied, nor is payments.",
		`dependency "db" is at ../production-eu/payments/.terragrunt-cache`,
		"on /home/admin/live/terragrunt.hcl line 2",
		`C:\live\production-eu`,
	} {
		assert.Equal(t, text, secrets.Text(text))
		assert.Equal(t, text, secrets.Quoted(text))
	}
	for text, want := range map[string]string{
		`cannot convert "admin" or "x7"`:       `cannot convert "***" or "***"`,
		"user terragrunt, payments:1":          "user ***, ***",
		"https://payments.example/production/": "https://***.example/***/",
	} {
		assert.Equal(t, want, secrets.Quoted(text))
	}
	assert.Equal(t, secret.Sensitive, secrets.Value("payments"))
}

func TestSource(t *testing.T) {
	for code, want := range map[string]string{
		`token = "${local.a}b" # "c"`:                         `token = "${local.a}***" # "c"`,
		"\ufeffa = { password = 4711, user = \"me\" }":        "\ufeffa = { password = ***, user = \"me\" }",
		"private_key = <<A\r\nb\r\nc\r\nA\r\nd = \"e\"":       "private_key = <<A\r\n***\r\n***\r\nA\r\nd = \"e\"",
		"headers = {\n A = \"b\"\n C = [\"d\"]\n}\ne = 1":     "headers = {\n A = \"***\"\n C = [\"***\"]\n}\ne = 1",
		`{"secret_key": ["a"], "b": "c"}`:                     `{"secret_key": ["***"], "b": "c"}`,
		"password = hunter2!\ntoken = local.a\nsecret = null": "password = ***\ntoken = local.a\nsecret = null",
		`a = sensitive({ b = "c" })`:                          `a = sensitive({ b = "***" })`,
		`token = f("A") ? local.b["c"] : "d"`:                 `token = f("A") ? local.b["c"] : "***"`,
		`a = "https://${f("A", "b")}:pw@host"`:                `a = "https://***@host"`,
		`a = ["known-value", "-var=token=b"] }}`:              `a = ["***", "-var=token=***"] }}`,
	} {
		assert.Equal(t, want, knowing("known-value").Source([]byte(code)).Between(0, len(code)))
	}
}

func TestSourceKeepsTheLinesOfAnyFile(t *testing.T) {
	pieces := []string{"token", "=", `"`, "${", "}", "(", "]", "<<A\n", "A\n", "\n", "\ufeff", "\xff", "a://b", "@", "#"}
	rapid.Check(t, func(t *rapid.T) {
		code := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		shown := knowing("A\nA\n").Source([]byte(code)).Between(0, len(code))
		assert.Equal(t, strings.Count(code, "\n"), strings.Count(shown, "\n"))
	})
}

func TestValue(t *testing.T) {
	secrets := knowing("", "ab", "admin", "minute", "p<\"w\n${d}", "line-end\n", `{"key":"inner","pin":47e3}`)
	for text, want := range map[string]string{
		"":                       "",
		"ab":                     "(sensitive)",
		"table":                  "table",
		"an adminute, admin":     "an (sensitive), (sensitive)",
		`=p\u003c\"w\n${d}`:      "=(sensitive)",
		"=p%3C%22w%0A%24%7Bd%7D": "=(sensitive)",
		"Basic YWRtaW4=":         "Basic (sensitive)",
		"line-end!":              "(sensitive)!",
		"amqp://me:pw@host/q":    "amqp://me:(sensitive)@host/q",
		"the inner key 47000":    "the (sensitive) key (sensitive)",
	} {
		assert.Equal(t, want, secrets.Value(text))
	}
}

func TestNoSecretSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[xy]{4,6}`), 1, 4).Draw(t, "secrets")
		shown := knowing(values...).Value(rapid.StringMatching(`[xy]{0,40}`).Draw(t, "text"))
		for _, value := range values {
			assert.NotContains(t, shown, value)
		}
	})
}

func TestLinesOfASecret(t *testing.T) {
	const key = "-BEGIN-\r\nfirst\nuser: second\nfi\n"
	for _, secrets := range []*secret.Redactor{knowing(key), knowing(`{"key":` + strconv.Quote(key) + "}")} {
		assert.Equal(t, "a: |\n  ***\n  *** fi", secrets.Text("a: |\n  first\n  second fi"))
		assert.Equal(t, 2, secrets.Count("-BEGIN- first third"))
	}
	var whole secret.Redactor
	whole.AddWhole(key)
	assert.Equal(t, "first ***", whole.Text("first "+key))
}

func TestSecretInsideBase64(t *testing.T) {
	for value, written := range map[string]string{
		"hunter2hunter2": "hunter2hunter2", "hunter2hunter": "hunter2hunter", "hunter2hunte": "hunter2hunte",
		`hunter2"<hunter2`: `hunter2\"\u003chunter2`,
		`hunter2"&hunter2`: `hunter2\"&hunter2`,
	} {
		for _, before := range []string{"PW=", "PWD=", "PASS="} {
			encoded := base64.StdEncoding.EncodeToString([]byte(before + written + " ./start"))
			start, end, found := strings.Cut(knowing(value).Value(encoded), secret.Sensitive)
			assert.True(t, found, "%s%s", before, value)
			// Only a character that a neighbour shares may stay at either end.
			assert.GreaterOrEqual(t, len(encoded)-len(start)-len(end), len(written)*8/6-1)
		}
	}
	assert.Equal(t, "YW", knowing("ab").Value("YW"))
}

func TestSecretTakenForAPath(t *testing.T) {
	for _, value := range []string{"hush//hush", "hush/./hush", "hushhush/", "../hush/hush", "a/../hushhush", "//hush"} {
		assert.NotContains(t, knowing(value).Quoted(filepath.Join("top", "unit", value)+": missing"), "hush", value)
	}
	assert.Equal(t, "/unit/https:/me:***@host", knowing().Text("/unit/https:/me:pw@host"))
}

func TestCopiesKeepApart(t *testing.T) {
	base := knowing("same-a", "same-b", "same-c")
	var copies sync.WaitGroup
	for _, own := range []string{"same-x", "same-y"} {
		copies.Go(func() {
			assert.Equal(t, "*** ***", base.With(own).Text("same-a "+own))
			base.Add("same-z")
		})
	}
	copies.Wait()
	assert.Equal(t, "same-x ***", base.Text("same-x same-z"))
}

func TestNilKnowsNoValue(t *testing.T) {
	var none *secret.Redactor
	assert.Equal(t, "word ftp://a:***@h", none.Text("word ftp://a:b@h"))
	assert.Equal(t, "word", none.Value("word"))
	assert.Equal(t, "***", none.With("word").Text("word"))
}

func TestAddValue(t *testing.T) {
	var secrets secret.Redactor
	secrets.AddValue(cty.TupleVal([]cty.Value{
		testtools.Value(t, `{name = "first", list = [4711, true, null]}`).Mark("any"), cty.DynamicVal,
	}))
	assert.Equal(t, "name *** *** true", secrets.Text("name first 4711 true"))
}

func TestAddDecrypted(t *testing.T) {
	for path, text := range map[string]string{
		"a.yaml": "name: 'hush''one'\nlist:\n  - hush:two\non: true\n",
		"a.json": `{"name": "hush'one", "list": ["hush:two"], "on": true}`,
		"a.env":  "name=hush'one\nlist=hush:two\non=true\n",
		"a.ini":  "[main]\nname = hush'one\nlist = hush:two\n",
	} {
		var secrets secret.Redactor
		secrets.AddDecrypted(path, text)
		assert.Equal(t, "name *** list *** true", secrets.Text("name hush'one list hush:two true"), path)
	}
}

func TestLeavesOfEveryShape(t *testing.T) {
	for _, c := range []struct {
		path, text string
		leaves     []string
	}{
		{"a.yml", "a: >-\n  one\n  two\nb: [x, 0x1F, 1e4]\n---\nc: \"\\e[\"",
			[]string{"one two", "x", "31", "10000", "\x1b["}},
		{"a.yaml", "a: |\n  user=first\n  second\n", []string{"user=first\nsecond\n", "user=first", "first", "second"}},
		{"a.json", `{"a": [{"b": "\ud83d\ude00\/x"}], "c": "{\"d\": \"inner\"}"}`, []string{"😀/x", "inner"}},
		{"a.env", "A=ab\nB=first\\nsecond\nC=\"comma\",\n", []string{"ab", "first\nsecond", "second", `"comma",`}},
		{"a.ini", "[s]\na = `semi;colon`\nb = \"\"\"first\nsecond\"\"\"\n", []string{"semi;colon", "first\nsecond"}},
		{"a.enc", "-----BEGIN-----\nQUJDREU=\n", []string{"QUJDREU="}},
		{"c.yaml", "a: one%%{two\n", []string{"one%{two"}},
		{"a.csv", "a,b\nfirst,\"sec,ond\"\n", []string{"first", "sec,ond"}},
		{"b.yaml", "a: ZGVjb2RlZC1rZXk=\n", []string{"decoded-key"}},
		{"a.yaml.enc", "a: [b, 'c''d']", []string{"b", "c'd"}},
	} {
		var secrets secret.Redactor
		secrets.AddDecrypted(c.path, c.text)
		for _, leaf := range c.leaves {
			assert.Equal(t, secret.Sensitive, secrets.Value(leaf), "%s: %q", c.path, leaf)
		}
		assert.Equal(t, "a", secrets.Value("a"), c.path)
	}
}

func TestAddPrinted(t *testing.T) {
	var secrets secret.Redactor
	for _, text := range []string{`{"data":{"pin":4711,"list":["first"]}}`, "second\tthird\nKEY=fourth\n", "true\n", ""} {
		secrets.AddPrinted(text)
	}
	assert.Equal(t, "data *** *** *** *** *** true", secrets.Text("data 4711 first second third fourth true"))
	assert.Equal(t, "true", secrets.Value("true"))
}

func TestURL(t *testing.T) {
	for text, want := range map[string]string{
		"git::https://me:p@ss@example.com/r?ref=v1":        "git::https://***@example.com/r?ref=v1",
		"https://ghp_token@example.com/r":                  "https://***@example.com/r",
		"nats://t0ken@h git+https://a:b@h abfss://logs@h":  "nats://***@h git+https://***@h abfss://logs@h",
		"https://me:a/b@example.com/r":                     "https://***@example.com/r",
		"postgres://me@corp:pw@host/db":                    "postgres://me@corp:***@host/db",
		"redis://:p?w@host":                                "redis://:***@host",
		"ssh://git:pw@example.com/r?sshkey=AAA%3D&ref=v1":  "ssh://git:***@example.com/r?sshkey=***&ref=v1",
		"s3::https://h/b?aws_access_key_secret=s&region=r": "s3::https://h/b?aws_access_key_secret=***&region=r",
		`Get "https://h/m.zip?X-Amz-Signature=abc": no`:    `Get "https://h/m.zip?X-Amz-Signature=***": no`,
		"ssh://git@example.com:22/r@2":                     "ssh://git@example.com:22/r@2",
		"https://example.com:8443/r@2":                     "https://example.com:8443/r@2",
	} {
		assert.Equal(t, want, secret.URL(text))
	}
	assert.Equal(t, "https://me:***@h/?key=a", secret.URLPasswords("https://me:pw@h/?key=a"))
}

func TestUnescapedPasswords(t *testing.T) {
	for text, want := range map[string]string{
		`at "ftp://ci:two words@host" or me@host`: `at "ftp://ci:***@host" or me@host`,
		"at ftp://ci:a/b?c#d e@host":              "at ftp://ci:***@host",
		"at ftp://ci:1st word@host":               "at ftp://ci:***@host",
		"at ftp://ci:12?ab%40host%2Fr=":           "at ftp://ci:***%40host%2Fr=",
		"at http://h/?user=ci&pwd=a&db_pass=b":    "at http://h/?user=ci&pwd=***&db_pass=***",
	} {
		assert.Equal(t, want, knowing().Text(text))
	}
	for _, text := range []string{
		"http://h:80 is down, ask me@host", "http://h:80: refused for git@host", "http://h: refused for git@host",
		"http://[::1]:80/a is down, ask me@host", `["http://h:port", "me@host"]`,
	} {
		assert.Equal(t, text, knowing().Text(text))
	}
	for _, password := range []string{"12 words", "a@b c", "a\tb", `a" b`} {
		assert.Equal(t, "git::ftp://ci:***@host/r", secret.URL("git::ftp://ci:"+password+"@host/r"))
	}
}

func TestErrorHidesPiecesOfAPassword(t *testing.T) {
	for _, c := range []struct{ password, message, want string }{
		{"Tr0ub4dor#3", `invalid port ":Tr0ub4dor" after host`, `invalid port ":***" after host`},
		{"abc?def", `invalid port ":abc" after host`, `invalid port ":***" after host`},
		{`a"c/def`, `invalid port ":a\"c" in "r"`, `invalid port ":***" in "r"`},
		{"ab%zzcd", `invalid URL escape "%zz"`, `invalid URL escape "***"`},
		{"a@Tr0ub4dor#3", "cannot resolve Tr0ub4dor", "cannot resolve ***"},
	} {
		assert.EqualError(t, secret.Error(errors.New(c.message), "git::http://ci:"+c.password+"@host/r"), c.want)
	}
}

func TestError(t *testing.T) {
	cause := errors.Join(errors.New(`port ":hunter2", key a+b/c=d, user me`), io.EOF)
	err := secret.Error(cause, "https://me:hunter2/more@h/?sshkey=a%2Bb%2Fc%3Dd")
	assert.EqualError(t, err, "port \":***\", key ***, user me\nEOF")
	assert.ErrorIs(t, err, io.EOF)
}

func TestInSettings(t *testing.T) {
	settings := testtools.Value(t, `{address = "https://ci:in-url@host", username = "user", password = "given",
		use_token = true, headers = {Key = "in-header"}, role = [{web_identity_token = "nested", name = "plain"}]}`)
	values := settings.AsValueMap()
	values["passphrase"] = cty.StringVal("phrase").Mark("sensitive")
	assert.Subset(t, secret.InSettings(values), []string{"given", "in-header", "in-url", "nested", "phrase"})
	assert.Equal(t, "user plain", knowing(secret.InSettings(values)...).Text("user plain"))
}

func TestWords(t *testing.T) {
	for line, want := range map[string]string{
		"-backend-config=key=a -backend-config=secret_key=b=c": "-backend-config=key=a -backend-config=secret_key=***",
		"--backend-config token=a -backend-config file.hcl":    "--backend-config token=*** -backend-config file.hcl",
		`-backend-config=role={web_identity_token="a"}`:        "-backend-config=role=***",
		`-backend-config=role={token="a`:                       "-backend-config=role=***",
		`-backend-config=role={name="a"}`:                      `-backend-config=role={name="a"}`,
		"-backend-config=address=https://u:p@ss@host:1/a@b":    "-backend-config=address=https://***@host:1/a@b",
		"-var a=b -var=c=d -var-file=e=f var g=h":              "-var a=*** -var=c=*** -var-file=e=f var g=h",
	} {
		assert.Equal(t, strings.Fields(want), secret.Words(strings.Fields(line)))
	}
}

func TestCredentialsOfARequest(t *testing.T) {
	for line, want := range map[string]string{
		`curl -s -u ci:hunter2 https://h`:             `curl -s -u ci:(sensitive) https://h`,
		`curl --user "ci:hunter2" https://h`:          `curl --user "ci:(sensitive)" https://h`,
		`curl -u ci:$PASS https://h`:                  `curl -u ci:$PASS https://h`,
		`docker run -u 1000:1000 image`:               `docker run -u 1000:1000 image`,
		`wget --header 'Authorization: Bearer abc' h`: `wget --header 'Authorization: Bearer (sensitive)' h`,
		`authorization: basic $LOGIN`:                 `authorization: basic $LOGIN`,
	} {
		assert.Equal(t, want, secret.Settings(line))
	}
	assert.Equal(t, []string{"curl", "-u", "***", "h"}, secret.Words([]string{"curl", "-u", "ci:hunter2", "h"}))
	assert.Equal(t, "https://h/f?code=***&zipcode=1", secret.URL("https://h/f?code=abc&zipcode=1"))
}

func TestSecretWithAQuoteInFormattedCode(t *testing.T) {
	line := hclwrite.Format([]byte(`pass = "Xk3-9+first"zw=88/q"`))
	assert.NotRegexp(t, "first|zw|88", knowing(`Xk3-9+first"zw=88/q`).Text(string(line)))
}

func TestSecretInJSONInAnAddress(t *testing.T) {
	assert.Equal(t, "%22***%22", knowing("hunter2&more").Text("%22hunter2%5Cu0026more%22"))
}

func TestPasswordAfterAnotherSetting(t *testing.T) {
	for text, want := range map[string]string{
		"jdbc:sqlserver://db:1433;user=app;password=hunter2":     "jdbc:sqlserver://db:1433;user=app;password=***",
		"Server=db;Pwd=hunter2;Database=orders":                  "Server=db;Pwd=***;Database=orders",
		"app:hunter2@tcp(db:3306)/orders":                        "app:***@tcp(db:3306)/orders",
		"jdbc:oracle:thin:app/hunter2@db:1521:orders":            "jdbc:oracle:thin:app/***@db:1521:orders",
		"user=app,db.password=hunter2":                           "user=app,db.password=***",
		"jdbc:sqlserver://db;authentication=MSI;database=orders": "jdbc:sqlserver://db;authentication=MSI;database=orders",
		"a=1,existingSecret=db":                                  "a=1,existingSecret=db",
	} {
		assert.Equal(t, want, secret.URL(text))
	}
}

func TestCredentialsInAValue(t *testing.T) {
	for text, want := range map[string]string{
		"Server=db; Uid=sa; Pwd=hunter2;":             "Server=db; Uid=sa; Pwd=(sensitive);",
		"host=db user=app password=hunter2":           "host=db user=app password=(sensitive)",
		"Password='hunter 2';Server=db":               "Password='(sensitive)';Server=db",
		`password = "hunter2" token: "a" user = "me"`: `password = "(sensitive)" token: "(sensitive)" user = "me"`,
		"JWT_SECRET='$a' --client-secret=b,c":         "JWT_SECRET='(sensitive)' --client-secret=(sensitive)",
		"db:\n  password: a1\npassword = b2\n":        "db:\n  password: (sensitive)\npassword = (sensitive)\n",
		"agent --token a1;AccountKey=b2":              "agent --token (sensitive)",
		"proxy_pass=a secret: arn:aws:b:secret:c":     "proxy_pass=a secret: arn:aws:b:secret:c",
		"mountToken=false,api_key=abc,port=80":        "mountToken=false,api_key=(sensitive),port=80",
		"export DB_PASSWORD=a1\nagent --token=b2":     "export DB_PASSWORD=(sensitive)\nagent --token=(sensitive)",
		"curl -H 'Authorization: Bearer abc' host":    "curl -H 'Authorization: Bearer (sensitive)' host",
		"PASSWORD=$1 existingSecret=db PWD=/srv":      "PASSWORD=$1 existingSecret=db PWD=/srv",
	} {
		assert.Equal(t, want, knowing().Value(text))
	}
}

func TestSecretWithAnEmojiInYAML(t *testing.T) {
	assert.Equal(t, `"x": "(sensitive)"`, knowing("hunter2é😀").Value(`"x": "hunter2é\U0001F600"`))
}

func TestSecretFoldedBetweenTwoSpaces(t *testing.T) {
	var r secret.Redactor
	r.Add("correcthorse  batterystaple")
	assert.Equal(t, `"key": "***"`, r.Text("\"key\": \"correcthorse\n  \\ batterystaple\""))
}
