package remote

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/sync/errgroup"

	"github.com/terragrunt/terragrunt/internal/cloud/awsconf"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
)

type s3Backend struct {
	s3Settings
	pool    *Pool
	env     map[string]string
	log     Logger
	version binaryVersion
}

func (b *s3Backend) Bucket() string { return b.bucket.name }
func (b *s3Backend) String() string { return "s3://" + b.lockID() }

// lockID is the name of the default workspace's lock in the table.
func (b *s3Backend) lockID() string { return b.bucket.name + "/" + b.key }

func (b *s3Backend) keyOf(workspace string) string {
	if isDefault(workspace) {
		return b.key
	}
	return path.Join(b.workspacePrefix, workspace, b.key)
}

func (b *s3Backend) Read(ctx context.Context, workspace string) ([]byte, error) {
	clients, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := b.requireTerraformsEndpoints(ctx, clients.config); err != nil {
		return nil, err
	}
	key := b.keyOf(workspace)
	name := b.bucket.name + "/" + key
	var recorded string
	var lookUp errgroup.Group
	lookUp.Go(func() (err error) {
		recorded, err = lockTable{clients, b.table}.digest(ctx, name)
		return err
	})
	state, err := b.Download(ctx, key)
	tableErr := lookUp.Wait()

	found := err == nil
	switch {
	case errors.Is(err, ErrNoBucket) || !found && !errors.Is(err, ErrNoState):
		return nil, err
	case found && hasCode(tableErr, "AccessDeniedException"):
		// An identity that only reads often has no right to the table, and Terraform takes the state all the same.
	case tableErr != nil:
		return nil, tableErr
	case recorded != "" && !found:
		return nil, fmt.Errorf("s3://%s is gone, but DynamoDB table %s has its digest", name, b.table.name)
	case recorded != "" && !strings.EqualFold(recorded, fmt.Sprintf("%x", md5.Sum(state))):
		return nil, fmt.Errorf("s3://%s does not match its digest in DynamoDB table %s", name, b.table.name)
	}
	return state, err
}

func (b *s3Backend) Download(ctx context.Context, key string) ([]byte, error) {
	clients, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	input := &s3.GetObjectInput{Bucket: &b.bucket.name, Key: &key}
	input.SSECustomerAlgorithm, input.SSECustomerKey, input.SSECustomerKeyMD5 = b.object.customerHeaders()
	object, err := clients.s3.GetObject(ctx, input)
	// A 404 without one of these codes may come from anything on the way.
	if hasCode(err, "NoSuchKey") {
		return nil, fmt.Errorf("%w at s3://%s/%s", ErrNoState, b.bucket.name, key)
	}
	if hasCode(err, "NoSuchBucket") {
		return nil, fmt.Errorf("%w s3://%s", ErrNoBucket, b.bucket.name)
	}
	if answer, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && answer.HTTPStatusCode() == http.StatusNotFound {
		return nil, fmt.Errorf("read s3://%s/%s: %w", b.bucket.name, key, backend.ErrForeignNotFound)
	}
	var content []byte
	if err == nil {
		content, err = readAndClose(object.Body)
	}
	if err != nil {
		return nil, fmt.Errorf("read s3://%s/%s: %w", b.bucket.name, key, err)
	}
	return content, nil
}

func readAndClose(body io.ReadCloser) ([]byte, error) {
	content, err := io.ReadAll(body)
	return content, errors.Join(err, body.Close())
}

func (o objectSettings) customerHeaders() (algorithm, key, digest *string) {
	if len(o.customerKey) == 0 {
		return nil, nil, nil
	}
	sum := md5.Sum(o.customerKey)
	encode := base64.StdEncoding.EncodeToString
	return new("AES256"), new(encode(o.customerKey)), new(encode(sum[:]))
}

func (b *s3Backend) Versioned(ctx context.Context) (bool, error) {
	clients, err := b.connect(ctx)
	if err != nil {
		return false, err
	}
	versioned, err := s3Bucket{clients, b.bucket, b.log}.isVersioned(ctx)
	if err != nil {
		return false, fmt.Errorf("check the versioning of S3 bucket %s: %w", b.bucket.name, err)
	}
	return versioned, nil
}

func (b *s3Backend) Delete(ctx context.Context) error {
	if backend.IsUntidyKey(b.key) {
		return fmt.Errorf("the state may be at %s or at its tidied key %s, so delete it by hand", b, path.Clean(b.key))
	}
	return deleteState(ctx, b)
}

func (b *s3Backend) MoveTo(ctx context.Context, destination Backend) error {
	other, ok := destination.(*s3Backend)
	if !ok || backend.IsUntidyKey(b.key) || backend.IsUntidyKey(other.key) {
		return ErrUnsupported
	}
	return move(ctx, b, other)
}

// upload returns the headers that Terraform would write the state with.
func (o objectSettings) upload() *s3.PutObjectInput {
	tags := url.Values{}
	for name, value := range o.tags {
		tags.Set(name, value)
	}
	input := &s3.PutObjectInput{ContentType: new("application/json"), ACL: types.ObjectCannedACL(o.acl)}
	input.Tagging = awsconf.Optional(tags.Encode())
	switch {
	case len(o.customerKey) > 0:
		input.SSECustomerAlgorithm, input.SSECustomerKey, input.SSECustomerKeyMD5 = o.customerHeaders()
	case o.encrypt && o.kmsKey != "":
		input.ServerSideEncryption, input.SSEKMSKeyId = types.ServerSideEncryptionAwsKms, &o.kmsKey
	case o.encrypt:
		input.ServerSideEncryption = types.ServerSideEncryptionAes256
	}
	return input
}
