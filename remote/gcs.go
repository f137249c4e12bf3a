package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/storage/v1"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
)

// gcsSettings is the config of a gcs backend.
type gcsSettings struct {
	bucket, prefix string
	kmsKey         string
	customerKey    []byte
	connection     gcsConnection
	plan           gcsPlan
}

type gcsBackend struct {
	gcsSettings
	pool *Pool
	env  map[string]string
	log  Logger
}

func readGCS(config reader) gcsSettings {
	customerKey := cmp.Or(config.text("encryption_key"), config.env["GOOGLE_ENCRYPTION_KEY"])
	return gcsSettings{
		bucket:      config.required("bucket"),
		prefix:      strings.TrimLeft(config.text("prefix"), "/"),
		kmsKey:      cmp.Or(config.text("kms_encryption_key"), config.env["GOOGLE_KMS_ENCRYPTION_KEY"]),
		customerKey: config.customerKey("encryption_key", config.fileOrText("encryption_key", customerKey)),
		connection:  readGCSConnection(config),
		plan:        readGCSPlan(config),
	}
}

func (b *gcsBackend) Bucket() string { return b.bucket }
func (b *gcsBackend) String() string { return "gs://" + b.bucket + "/" + b.object("") }

func (b *gcsBackend) object(workspace string) string {
	return path.Join(b.prefix, cmp.Or(workspace, "default")+".tfstate")
}

// asTerraform returns the backend with Terraform's identity, which prefers a token to credentials. Terragrunt's other
// work does the opposite.
func (b *gcsBackend) asTerraform() *gcsBackend {
	same := *b
	if same.connection.options.AccessToken != "" {
		same.connection.options.Credentials = ""
	}
	return &same
}

func (b *gcsBackend) Read(ctx context.Context, workspace string) ([]byte, error) {
	return b.asTerraform().Download(ctx, b.object(workspace))
}

func (b *gcsBackend) Download(ctx context.Context, name string) ([]byte, error) {
	client, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	call := client.Objects.Get(b.bucket, name).Context(ctx)
	b.addCustomerKey(call.Header())
	response, err := call.Download() //nolint:bodyclose // readAndClose does.
	if err = b.explain(ctx, client, name, err); errors.Is(err, ErrNoState) {
		return nil, err
	}
	var state []byte
	if err == nil {
		state, err = readAndClose(response.Body)
	}
	if err != nil {
		return nil, fmt.Errorf("read gs://%s/%s: %w", b.bucket, name, err)
	}
	return state, nil
}

// explain takes the error of a request about an object. It turns a 404 into ErrNoState or ErrNoBucket if a listing
// confirms that, since a wrong endpoint or a proxy answers with 404 too.
func (b *gcsBackend) explain(ctx context.Context, client *storage.Service, name string, err error) error {
	if !hasStatus(err, http.StatusNotFound) {
		return err
	}
	// Names are listed in order, so the object itself would come first.
	list, err := client.Objects.List(b.bucket).Prefix(name).MaxResults(1).Context(ctx).Do()
	switch {
	case isNotFound(err):
		return fmt.Errorf("%w gs://%s", ErrNoBucket, b.bucket)
	case err != nil:
		return fmt.Errorf("the object was not found, but listing the bucket to confirm that failed: %w", err)
	case list.Kind != "storage#objects":
		return errors.New("the endpoint does not answer as Cloud Storage does")
	case len(list.Items) > 0 && list.Items[0].Name == name:
		return fmt.Errorf("the object is listed, but %w", backend.ErrForeignNotFound)
	}
	return fmt.Errorf("%w at gs://%s/%s", ErrNoState, b.bucket, name)
}

func (b *gcsBackend) addCustomerKey(header http.Header) {
	if len(b.customerKey) == 0 {
		return
	}
	sum := sha256.Sum256(b.customerKey)
	header.Set("X-Goog-Encryption-Algorithm", "AES256")
	header.Set("X-Goog-Encryption-Key", base64.StdEncoding.EncodeToString(b.customerKey))
	header.Set("X-Goog-Encryption-Key-Sha256", base64.StdEncoding.EncodeToString(sum[:]))
}

func (b *gcsBackend) Delete(ctx context.Context) error { return deleteState(ctx, b) }

func (b *gcsBackend) remove(ctx context.Context, name string) error {
	client, err := b.connect(ctx)
	if err != nil {
		return err
	}
	err = client.Objects.Delete(b.bucket, name).Context(ctx).Do()
	if err = b.explain(ctx, client, name, err); err != nil && !errors.Is(err, ErrNoState) {
		return fmt.Errorf("delete gs://%s/%s: %w", b.bucket, name, err)
	}
	return nil
}

func (b *gcsBackend) MoveTo(ctx context.Context, destination Backend) error {
	other, ok := destination.(*gcsBackend)
	if !ok {
		return ErrUnsupported
	}
	return move(ctx, b, other)
}

// upload returns the request that writes an object as Terraform writes a state.
func (b *gcsBackend) upload(ctx context.Context, name string, content []byte) (*storage.ObjectsInsertCall, error) {
	client, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	call := client.Objects.Insert(b.bucket, &storage.Object{Name: name}).Context(ctx).
		Media(bytes.NewReader(content), googleapi.ContentType("application/json"), googleapi.ChunkSize(0))
	if b.kmsKey != "" {
		call.KmsKeyName(b.kmsKey)
	}
	b.addCustomerKey(call.Header())
	return call, nil
}
