package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/internal/base/telemetry"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/shell"
	"github.com/terragrunt/terragrunt/util"
)

// probe is a set of questions. Answering get_working_dir or a get_aws_ function takes a second evaluation of the unit,
// which must not ask the same question again.
type probe int

const (
	roleProbe probe = 1 << iota
	workingDirProbe
	// stackProbe is for a stack file, which has neither a role nor a working folder.
	stackProbe = roleProbe | workingDirProbe
)

// host is the eval.Host of one unit: it does what evaluation cannot do by reading files.
type host struct {
	ctx  context.Context
	unit *Unit
	// probing has the questions that this evaluation was started to answer.
	probing probe

	workingDir func() (string, error)
	awsEnv     func() (map[string]string, error)
}

func newHost(ctx context.Context, u *Unit, probing probe) *host {
	h := &host{ctx: ctx, unit: u, probing: probing}
	h.workingDir, h.awsEnv = sync.OnceValues(h.findWorkingDir), sync.OnceValues(h.identityEnv)
	return h
}

// programKey identifies the calls of run_cmd that share one result.
type programKey struct {
	dir, words string
	inCheckout bool
	// credentials is the unit whose own credentials the program ran with, if any.
	credentials string
}

func (h *host) Run(program eval.Program) (string, error) {
	s, key := h.unit.Session, programKey{words: strings.Join(program.Words, "\x00")}
	checkout := ""
	if program.Global {
		// A git range must not see uncommitted work. Its ends share an answer, or one like the date would tell them apart.
		checkout = s.Copies.checkoutOf(program.Dir)
		key.inCheckout = checkout != ""
	} else {
		key.dir = program.Dir
		if h.unit.hasOwnCredentials() {
			key.credentials = h.unit.Dir
		}
	}
	if survey := h.unit.Purpose.survey; survey != nil {
		if _, started := s.started.Load(key); program.Uncached || !started {
			survey.lacksProgram.Store(true)
			return "", errSurvey
		}
	}
	if program.Uncached {
		return h.run(program)
	}
	answer, err := s.programs.Do(key, func() (string, error) {
		s.started.Store(key, checkout)
		return h.run(program)
	})
	if first, _ := s.started.Load(key); key.inCheckout && first != checkout {
		answer = h.forCheckout(answer, first.(string), checkout)
	}
	return answer, err
}

// forCheckout returns a program's answer in one checkout as another would have got it. The path of a file or folder
// that git does not track stays, since the program has made that in the first alone.
func (h *host) forCheckout(answer, first, own string) string {
	path := strings.TrimSpace(answer)
	if util.Within(first, path) && util.IsFile(path) && !h.unit.Session.Tracked(h.ctx, first)[path] {
		return answer
	}
	moved := strings.ReplaceAll(answer, first, own)
	if util.IsDir(path) && !util.IsDir(strings.TrimSpace(moved)) && len(h.unit.Session.Tracked(h.ctx, path)) == 0 {
		return answer
	}
	return moved
}

func (h *host) run(program eval.Program) (string, error) {
	u := h.unit
	_, shown := u.Log.Terraform(log.Call{Hook: true, Many: u.Purpose.Many})
	var stdout bytes.Buffer
	var stderr steps.Tail
	err := u.Session.start(telemetry.HidingArgs(h.ctx, program.Quiet), shell.Command{
		Path: program.Words[0], Args: program.Words[1:], Dir: program.Dir, Env: u.BaseEnv,
		Stdin: u.Session.Stdin, Stdout: &stdout, WholeStdout: true, Stderr: io.MultiWriter(shown, &stderr),
	})
	if program.Quiet {
		u.Log.Secrets().AddPrinted(stdout.String())
	} else if stdout.Len() > 0 {
		_, shownErr := fmt.Fprintln(shown, strings.TrimSuffix(stdout.String(), "\n"))
		err = errors.Join(err, shownErr)
	}
	err = errors.Join(err, shown.Close())
	if err != nil && stderr.String() != "" {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), err
}

func (h *host) Decrypt(path string) (string, error) {
	text, err := h.unit.Session.cloud.Decrypt(h.ctx, path, h.unit.BaseEnv)
	h.unit.Log.Secrets().AddDecrypted(path, text)
	return text, err
}

func (h *host) Sibling(file string) (eval.Request, error) {
	other, err := h.unit.Session.newUnit(h.ctx, RefOf(file), h.unit.Purpose)
	other.Log = h.unit.Log
	return other.request(h.ctx, h.probing), err
}

func (h *host) Outputs(label, file string) (_ eval.Outputs, err error) {
	for dir, actual := range h.unit.Session.Copies.standIns.Range {
		if util.Within(dir.(string), file) {
			file = actual.(func(string) string)(file)
		}
	}
	// Whatever has to read a state turns cache_hit off.
	ctx, span := telemetry.Start(h.ctx, "dependency_output_fetch",
		telemetry.Text("dependency_name", label), telemetry.Text("target", file), telemetry.Bool("cache_hit", true))
	defer span.End(&err)
	return h.unit.Session.dependencies.OutputsFor(ctx, h.unit, file)
}

// evaluateAgain evaluates some parts of the unit afresh, to answer a question.
func (h *host) evaluateAgain(question probe, parts eval.Parts) (*Unit, error) {
	u := *h.unit
	u.Env, u.place, u.IsFilled = u.BaseEnv, nil, false
	u.Evaluation = u.Session.Loader.Open(u.request(h.ctx, h.probing|question))
	return &u, u.Evaluate(parts)
}

func (h *host) WorkingDir() (string, error) { return h.workingDir() }

func (h *host) findWorkingDir() (string, error) {
	if h.probing&workingDirProbe != 0 {
		return "", nil
	}
	u, err := h.evaluateAgain(workingDirProbe, PlaceParts)
	if err == nil && !u.Knows(eval.Source|eval.DownloadDir) {
		err = errors.Join(u.Resolve(), u.Evaluate(PlaceParts))
	}
	if err != nil {
		return "", err
	}
	u.evaluateInputsForPlace()
	place, err := u.Place()
	if err != nil {
		return "", err
	}
	return place.Run, nil
}

func (h *host) AWS(fact eval.AWSFact) (string, error) {
	env, err := h.awsEnv()
	if err != nil {
		return "", err
	}
	if fact == eval.AWSAccountAlias {
		return h.unit.Session.cloud.AccountAlias(h.ctx, env)
	}
	identity, err := h.unit.Session.cloud.Identity(h.ctx, env)
	switch fact {
	case eval.AWSCallerARN:
		return identity.ARN, err
	case eval.AWSCallerUserID:
		return identity.UserID, err
	default:
		return identity.Account, err
	}
}

// identityEnv returns the environment of the identity that the get_aws_ functions describe.
func (h *host) identityEnv() (map[string]string, error) {
	env := h.unit.BaseEnv
	hasKeys := env["AWS_ACCESS_KEY_ID"] != "" && env["AWS_SECRET_ACCESS_KEY"] != ""
	if h.probing&roleProbe != 0 || hasKeys && !h.unit.Session.Settings.Legacy.IdentityIsTheRole {
		return env, nil
	}
	u, err := h.evaluateAgain(roleProbe, eval.Role|eval.RoleSession)
	if err == nil {
		err = u.AssumeRole(h.ctx)
	}
	return u.Env, err
}
