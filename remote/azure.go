package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"

	"github.com/terragrunt/terragrunt/internal/cloud/azconf"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
)

type azureBackend struct {
	azureSettings
	pool    *Pool
	env     map[string]string
	log     Logger
	version binaryVersion
}

func (b *azureBackend) Bucket() string { return b.connection.account + "/" + b.container }
func (b *azureBackend) String() string { return b.url(b.key) }

func (b *azureBackend) url(name string) string { return "azurerm://" + b.Bucket() + "/" + name }

// inWorkspace returns what a blob of the default workspace is called in another.
func inWorkspace(name, workspace string) string {
	if isDefault(workspace) {
		return name
	}
	return name + "env:" + workspace
}

func (b *azureBackend) Read(ctx context.Context, workspace string) ([]byte, error) {
	if b.terraforms.options.MetadataHost != "" {
		const problem = "before 1.11, the binary may let environment win over metadata_host"
		if old, err := b.version.isOlderThan(ctx, "1.11"); old || err != nil {
			return nil, errors.Join(fmt.Errorf("read %s: %s", b, problem), err)
		}
	}
	name := inWorkspace(b.key, workspace)
	state, err := b.asTerraform().Download(ctx, name)
	if err == nil && len(state) == 0 {
		// Terraform makes an empty blob in order to lock it, and takes that for no state.
		return nil, fmt.Errorf("%w at %s", ErrNoState, b.url(name))
	}
	return state, err
}

func (b *azureBackend) Download(ctx context.Context, name string) (content []byte, err error) {
	err = b.withBlob(ctx, "read", name, func(client *blockblob.Client) error {
		response, err := client.DownloadStream(ctx, &blob.DownloadStreamOptions{CPKInfo: b.customerKeyInfo()})
		if err == nil {
			content, err = readAndClose(response.Body)
		}
		return err
	})
	return content, err
}

// withBlob makes a request about a blob. The error is ErrNoState or ErrNoBucket if Azure says so, and otherwise
// starts with the verb.
func (b *azureBackend) withBlob(ctx context.Context, verb, name string, request func(*blockblob.Client) error) error {
	client, err := b.connect(ctx)
	if err == nil {
		err = request(client.NewBlockBlobClient(name))
	}
	// A 404 without one of these codes may come from anything on the way.
	switch {
	case err == nil:
		return nil
	case azconf.HasCode(err, "BlobNotFound"):
		return fmt.Errorf("%w at %s", ErrNoState, b.url(name))
	case azconf.HasCode(err, "ContainerNotFound"), (azconf.Status(err) == 0 || isNoAccount(err)) && b.lacksAccount(ctx):
		return fmt.Errorf("%w azurerm://%s", ErrNoBucket, b.Bucket())
	case azconf.Status(err) == http.StatusNotFound && azconf.HasCode(err, ""):
		err = backend.ErrForeignNotFound
	}
	return fmt.Errorf("%s %s: %w", verb, b.url(name), azconf.Brief(err))
}

func (b *azureBackend) customerKeyInfo() *blob.CPKInfo {
	if len(b.customerKey) == 0 {
		return nil
	}
	sum, encode := sha256.Sum256(b.customerKey), base64.StdEncoding.EncodeToString
	return &blob.CPKInfo{
		EncryptionAlgorithm: new(blob.EncryptionAlgorithmTypeAES256),
		EncryptionKey:       new(encode(b.customerKey)), EncryptionKeySHA256: new(encode(sum[:])),
	}
}

func (b *azureBackend) Delete(ctx context.Context) error {
	if backend.IsUntidyBlob(b.key) {
		return fmt.Errorf("versions of Terraform differ on which blob %s names, so delete it by hand", b)
	}
	return deleteState(ctx, b)
}

// remove deletes a blob if there is one. Azure refuses unless its snapshots go too, and while it has a lease that
// held, which may be nil, does not name.
func (b *azureBackend) remove(ctx context.Context, name string, held *blob.LeaseAccessConditions) error {
	err := b.withBlob(ctx, "delete", name, func(client *blockblob.Client) error {
		_, err := client.Delete(ctx, &blob.DeleteOptions{
			DeleteSnapshots:  new(blob.DeleteSnapshotsOptionTypeInclude),
			AccessConditions: &blob.AccessConditions{LeaseAccessConditions: held},
		})
		return err
	})
	if errors.Is(err, ErrNoState) {
		return nil
	}
	return err
}

func (b *azureBackend) MoveTo(ctx context.Context, destination Backend) error {
	other, ok := destination.(*azureBackend)
	if !ok || backend.IsUntidyBlob(b.key) || backend.IsUntidyBlob(other.key) {
		return ErrUnsupported
	}
	return move(ctx, b, other)
}

// upload writes a blob as Terraform writes a state. condition may be nil.
func (b *azureBackend) upload(ctx context.Context, name string, content []byte,
	condition *blob.ModifiedAccessConditions) error {
	options := &blockblob.UploadOptions{
		HTTPHeaders:      &blob.HTTPHeaders{BlobContentType: new("application/json")},
		AccessConditions: &blob.AccessConditions{ModifiedAccessConditions: condition},
		CPKInfo:          b.customerKeyInfo(),
	}
	if b.encryptionScope != "" {
		options.CPKScopeInfo = &blob.CPKScopeInfo{EncryptionScope: &b.encryptionScope}
	}
	return b.withBlob(ctx, "upload", name, func(client *blockblob.Client) error {
		_, err := client.Upload(ctx, streaming.NopCloser(bytes.NewReader(content)), options)
		return err
	})
}

// valueOf returns what a field of Azure's answer points to, or the zero value if it was left out.
func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}
