package log

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/terragrunt/terragrunt/internal/base/ansi"

	"github.com/sirupsen/logrus"
)

// record is one message of ours or one line of Terraform's.
type record struct {
	time    time.Time
	level   logrus.Level
	message string
	// dir is the unit's absolute folder and prefix is how it is shown by default.
	dir, prefix string
	// tfPath and tfArgs are set for Terraform's lines only.
	tfPath string
	tfArgs []string
	color  bool
}

// format turns records into text.
type format struct {
	paths paths
	// append adds a record to a buffer, without a final newline.
	append func([]byte, *record) []byte
	// wraps says that Terraform's output can be put into records of this format.
	wraps bool
	json  bool
	// byLine says that programs drop our output by the shape of its lines, so each line has to be a record.
	byLine bool
}

const (
	prettyTemplate = `%time(color=light-black) %level(case=upper,width=6,color=preset) ` +
		`%prefix(prefix=[,suffix='] ',color=gradient)%tf-path(path=filename,suffix=': ',color=cyan)%msg`
	keyValueTemplate = `time=%time(format=rfc3339) level=%level%prefix(prefix=' prefix=')` +
		`%tf-path(path=filename,prefix=' tf-path=')%msg(prefix=' msg=',color=disable)`
	bareTemplate = `%level(case=upper,width=4,color=preset)[%interval] %msg` +
		`%prefix(prefix='` + "\t" + ` prefix=[',suffix=])`
)

func newFormat(s Settings) (*format, error) {
	name := cmp.Or(strings.ToLower(s.Format), "pretty")
	presets := map[string]string{"pretty": prettyTemplate, "key-value": keyValueTemplate, "bare": bareTemplate, "json": ""}
	preset, known := presets[name]
	if !known {
		return nil, fmt.Errorf("unknown log format %q; use pretty, key-value, json or bare", s.Format)
	}
	custom := s.CustomFormat != ""
	if name == "json" && !custom {
		return jsonFormat(s), nil
	}
	paths := newPaths(s)
	parsed, err := parseTemplate(cmp.Or(s.CustomFormat, preset), paths, time.Now())
	if err != nil {
		return nil, fmt.Errorf("invalid custom log format %q: %w", s.CustomFormat, err)
	}
	f := &format{paths: paths, append: parsed.append, wraps: custom || name != "bare"}
	if f.byLine = name == "key-value" && !custom; f.byLine {
		f.append = eachLine(parsed.append)
	}
	if name == "pretty" && !custom {
		f.append = func(buffer []byte, r *record) []byte {
			// An error keeps its paths whole: it is often read far from the working folder.
			if r.tfPath == "" && r.level != logrus.ErrorLevel {
				r.message = paths.shorten(r.message)
			}
			return parsed.append(buffer, r)
		}
	}
	return f, nil
}

// eachLine makes a record of each line of a message that shows something.
func eachLine(appendOne func([]byte, *record) []byte) func([]byte, *record) []byte {
	return func(buffer []byte, r *record) []byte {
		start, one := len(buffer), *r
		for line := range strings.SplitSeq(r.message, "\n") {
			one.message = line
			if strings.TrimSpace(ansi.Strip(line)) == "" {
				continue
			}
			if len(buffer) > start {
				buffer = append(buffer, '\n')
			}
			buffer = appendOne(buffer, &one)
		}
		if len(buffer) == start {
			return appendOne(buffer, r)
		}
		return buffer
	}
}

func (f *format) newRecord(level logrus.Level, dir string, color bool) *record {
	return &record{level: level, dir: dir, prefix: f.paths.prefix(dir), color: color}
}

func jsonFormat(s Settings) *format {
	return &format{paths: newPaths(s), append: appendJSON, wraps: true, json: true}
}

func appendJSON(buffer []byte, r *record) []byte {
	// Strings and lists of them always encode.
	encoded, _ := json.Marshal(struct {
		Time       string   `json:"time"`
		Level      string   `json:"level"`
		WorkingDir string   `json:"working-dir,omitempty"`
		Path       string   `json:"tf-path,omitempty"`
		Args       []string `json:"tf-command-args,omitempty"`
		Message    string   `json:"msg"`
	}{r.time.Format(time.RFC3339), levelStyles[r.level].name, r.prefix, fileName(r.tfPath), r.tfArgs, r.message})
	return append(buffer, encoded...)
}

// Terraform's streams are the two quietest levels, in the places of logrus's
// panic and fatal. Their records are never handed to logrus.
const (
	stderrLevel = logrus.PanicLevel
	stdoutLevel = logrus.FatalLevel
)

// levelStyle says how a level is shown.
type levelStyle struct {
	name, short string
	color       ansi.Style
}

var levelStyles = [...]levelStyle{
	stderrLevel:       {"stderr", "std", ansi.Red},
	stdoutLevel:       {"stdout", "std", ansi.White},
	logrus.ErrorLevel: {"error", "err", ansi.Red},
	logrus.WarnLevel:  {"warn", "wrn", ansi.Yellow},
	logrus.InfoLevel:  {"info", "inf", ansi.Green},
	logrus.DebugLevel: {"debug", "deb", ansi.LightBlue},
	logrus.TraceLevel: {"trace", "trc", ansi.White},
}

func parseLevel(name string) (logrus.Level, error) {
	switch {
	case strings.EqualFold(name, "stderr"):
		return stderrLevel, nil
	case strings.EqualFold(name, "stdout"), disablesLogs(name):
		return stdoutLevel, nil
	}
	level, err := logrus.ParseLevel(cmp.Or(name, "info"))
	if err != nil {
		return 0, fmt.Errorf("unknown log level %q; use stderr, stdout, error, warn, info, debug or trace", name)
	}
	return level, nil
}

// disablesLogs reports whether a level is one of the legacy names for no logs at all.
func disablesLogs(name string) bool {
	return strings.EqualFold(name, "fatal") || strings.EqualFold(name, "panic")
}
