package remote

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"github.com/terragrunt/terragrunt/internal/cloud/gcpconf"
)

// gcsConnection is everything that a client is built from.
type gcsConnection struct {
	options  gcpconf.Options
	endpoint string
	emulated bool
}

func readGCSConnection(config reader) gcsConnection {
	env := config.env
	credentials, token := config.text("credentials"), cmp.Or(config.text("access_token"), env["GOOGLE_OAUTH_ACCESS_TOKEN"])
	if token == "" {
		credentials = cmp.Or(credentials, env["GOOGLE_BACKEND_CREDENTIALS"], env["GOOGLE_CREDENTIALS"])
	}
	emulator := env["STORAGE_EMULATOR_HOST"]
	if emulator != "" {
		if !strings.Contains(emulator, "://") {
			emulator = "http://" + emulator
		}
		emulator = strings.TrimSuffix(strings.TrimSuffix(emulator, "/"), "/storage/v1") + "/storage/v1/"
	}
	return gcsConnection{
		emulated: emulator != "",
		endpoint: cmp.Or(config.text("storage_custom_endpoint"), env["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT"],
			env["GOOGLE_STORAGE_CUSTOM_ENDPOINT"], emulator, "https://storage.googleapis.com/storage/v1/"),
		options: gcpconf.Options{
			Credentials: config.fileOrText("credentials", credentials),
			AccessToken: token,
			Impersonate: cmp.Or(config.text("impersonate_service_account"),
				env["GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT"], env["GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"]),
			Delegates: config.list("impersonate_service_account_delegates"),
		},
	}
}

// connect returns a client of the plain JSON API, as the higher-level one takes endpoint and credentials from the process.
func (b *gcsBackend) connect(ctx context.Context) (*storage.Service, error) {
	return b.pool.gcs.Do(identity(b.env, b.connection), func() (*storage.Service, error) {
		retrying := retryablehttp.NewClient()
		retrying.HTTPClient.Transport, retrying.Logger = gcpconf.Transport(b.env), nil
		retrying.RetryWaitMin, retrying.ErrorHandler = 200*time.Millisecond, retryablehttp.PassthroughErrorHandler
		client := retrying.StandardClient()
		if !b.connection.emulated {
			tokens, err := gcpconf.TokenSource(ctx, b.env, b.connection.options)
			if err != nil {
				return nil, err
			}
			client.Transport = &oauth2.Transport{Source: tokens, Base: client.Transport}
		}
		return storage.NewService(ctx, option.WithHTTPClient(client), option.WithEndpoint(b.connection.endpoint))
	})
}

// hasStatus reports whether err is the answer of Cloud Storage with this HTTP status.
func hasStatus(err error, status int) bool {
	answer, ok := errors.AsType[*googleapi.Error](err)
	return ok && answer.Code == status
}

// isNotFound leaves out the page of a web server, which a wrong endpoint or a proxy answers with.
func isNotFound(err error) bool {
	answer, ok := errors.AsType[*googleapi.Error](err)
	return ok && answer.Code == http.StatusNotFound && !strings.Contains(strings.ToLower(answer.Body), "<html")
}
