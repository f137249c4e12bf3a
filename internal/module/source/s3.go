package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/terragrunt/terragrunt/internal/cloud/awsconf"
)

// amazonHostPattern finds the bucket and the region in [BUCKET.]s3[-REGION|.REGION].amazonaws.com and its kin.
var amazonHostPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(.+)\.)?s3(?:\.dualstack)?(?:[.-]([a-z0-9-]+))?\.amazonaws\.(?:com|com\.cn|eu)$`)
})

// s3Address is a parsed s3:: URL. Only a store other than Amazon's has an endpoint.
type s3Address struct {
	endpoint, region, bucket, key string
}

func parseS3(u *url.URL) (s3Address, error) {
	var a s3Address
	if match := amazonHostPattern().FindStringSubmatch(u.Host); match != nil {
		a.bucket, a.region = match[1], match[2]
	} else {
		a.endpoint = cmp.Or(strings.TrimPrefix(u.Scheme, "s3"), "https") + "://" + u.Host
	}
	a.region = cmp.Or(a.region, u.Query().Get("region"), "us-east-1")
	a.key = strings.TrimPrefix(u.Path, "/")
	if a.bucket == "" {
		a.bucket, a.key, _ = strings.Cut(a.key, "/")
	}
	if a.bucket == "" {
		return a, errors.New("expected s3::https://HOST/BUCKET/KEY")
	}
	return a, nil
}

type s3Bucket struct {
	ctx           context.Context
	client        *s3.Client
	name, version string
}

func (d *download) openS3(u *url.URL) (bucket, string, error) {
	address, err := parseS3(u)
	if err != nil {
		return nil, "", err
	}
	query := u.Query()
	settings, err := awsconf.Load(d.ctx, d.env, awsconf.Options{
		Region:    address.region,
		Endpoints: map[string]string{"s3": address.endpoint},
		Profile:   query.Get("aws_profile"),
		Keys: aws.Credentials{
			AccessKeyID:     query.Get("aws_access_key_id"),
			SecretAccessKey: query.Get("aws_access_key_secret"),
			SessionToken:    query.Get("aws_access_token"),
		},
	})
	if err != nil {
		return nil, "", err
	}
	client := s3.NewFromConfig(settings.SDK, func(options *s3.Options) {
		options.BaseEndpoint = settings.Endpoint("s3")
		options.UsePathStyle = options.BaseEndpoint != nil
		options.DisableLogOutputChecksumValidationSkipped = true
	})
	return s3Bucket{ctx: d.ctx, client: client, name: address.bucket, version: query.Get("version")}, address.key, nil
}

func (b s3Bucket) list(prefix string) ([]string, error) {
	var keys []string
	pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(b.ctx)
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			keys = append(keys, aws.ToString(object.Key))
		}
	}
	return keys, nil
}

func (b s3Bucket) read(key string, isNamed bool) (io.ReadCloser, error) {
	input := &s3.GetObjectInput{Bucket: &b.name, Key: &key}
	if isNamed && b.version != "" {
		input.VersionId = &b.version
	}
	object, err := b.client.GetObject(b.ctx, input)
	if err != nil {
		return nil, err
	}
	return object.Body, nil
}
