package auth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/cloud/environ"
)

// SplitCommand splits a command line into words as a shell would, without expanding anything. On Windows a
// backslash separates folders and escapes nothing.
func SplitCommand(line string) ([]string, error) {
	words, err := environ.Words(filepath.ToSlash(line))
	if err == nil && len(words) == 0 {
		return nil, errors.New("the command is empty")
	}
	return words, err
}

// authAnswer is what an auth provider prints.
type authAnswer struct {
	Envs        map[string]*string `json:"envs"`
	Credentials *struct {
		AccessKeyID     string `json:"ACCESS_KEY_ID"`
		SecretAccessKey string `json:"SECRET_ACCESS_KEY"`
		SessionToken    string `json:"SESSION_TOKEN"`
	} `json:"awsCredentials"`
	Role *Role `json:"awsRole"`
}

// ApplyAuthAnswer returns env with what an auth provider, run in dir, has printed. A role in the answer
// is assumed. secrets are the values to mask in logs: the credentials, and variables whose names suggest a secret.
// No error quotes the output.
func (s *Session) ApplyAuthAnswer(ctx context.Context, env map[string]string, dir string,
	stdout []byte) (newEnv map[string]string, secrets []string, err error) {
	answer, err := parseAuthAnswer(stdout)
	if err != nil {
		return nil, nil, fmt.Errorf("the auth provider's answer %w", err)
	}
	variables := map[string]string{}
	for name, value := range answer.Envs {
		variables[name] = *value
		if secret.IsVariable(name) {
			secrets = append(secrets, *value)
		}
	}
	newEnv = envlist.With(env, variables)
	if keys := answer.Credentials; keys != nil {
		newEnv = withKeys(newEnv, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken)
	} else if answer.Role != nil {
		if newEnv, err = s.Assume(ctx, newEnv, dir, *answer.Role); err != nil {
			return nil, nil, err
		}
		secrets = append(secrets, answer.Role.WebIdentityToken)
	}
	if answer.Credentials != nil || answer.Role != nil {
		secrets = append(secrets, newEnv["AWS_SECRET_ACCESS_KEY"], newEnv["AWS_SESSION_TOKEN"])
	}
	slices.Sort(secrets)
	return newEnv, slices.DeleteFunc(secrets, func(value string) bool { return value == "" }), nil
}

// parseAuthAnswer checks an answer. Its errors complete the sentence "the auth provider's answer ...".
func parseAuthAnswer(stdout []byte) (authAnswer, error) {
	var answer authAnswer
	stdout = bytes.TrimSpace(bytes.TrimPrefix(stdout, []byte("\ufeff")))
	if len(stdout) == 0 {
		return answer, errors.New("is empty: it must be JSON, at least {}")
	}
	if err := json.Unmarshal(stdout, &answer); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
			return answer, fmt.Errorf("has the wrong JSON type in %s", mismatch.Field)
		}
		return answer, errors.New("is not a valid JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(answer.Envs)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return answer, errors.New("has a JSON key in envs that is no variable name")
		}
		if answer.Envs[name] == nil {
			return answer, fmt.Errorf("has a JSON null in envs.%s, which must be a string", name)
		}
	}
	switch keys := answer.Credentials; {
	case keys != nil && keys.AccessKeyID == "":
		return answer, errors.New("lacks awsCredentials.ACCESS_KEY_ID")
	case keys != nil && keys.SecretAccessKey == "":
		return answer, errors.New("lacks awsCredentials.SECRET_ACCESS_KEY")
	case keys == nil && answer.Role != nil && answer.Role.ARN == "":
		return answer, errors.New("lacks awsRole.roleARN")
	}
	return answer, nil
}
