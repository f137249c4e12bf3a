package programs

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// s3Call addresses BUCKET, BUCKET/KEY or BUCKET?SETTING.
func s3Call(method, target string, body []byte) ([]byte, error) {
	object, setting, _ := strings.Cut(target, "?")
	address := url.URL{Path: "/" + object, RawQuery: setting}
	return awsCall("s3", method, address.RequestURI(), body, http.Header{"Content-Type": {"application/octet-stream"}})
}

func s3Get(target string, unmarshal func([]byte, any) error, into any) error {
	body, err := s3Call(http.MethodGet, target, nil)
	if err != nil || len(body) == 0 {
		return err
	}
	return unmarshal(body, into)
}

func s3List(bucket string) ([]string, error) {
	var listing struct {
		Buckets []string `xml:"Buckets>Bucket>Name"`
		Keys    []string `xml:"Contents>Key"`
	}
	err := s3Get(bucket, xml.Unmarshal, &listing)
	return append(listing.Buckets, listing.Keys...), err
}

// bucketSettings gathers the XML documents of a bucket's settings, whose elements have distinct names.
type bucketSettings struct {
	Status     string
	Encryption struct {
		SSEAlgorithm, KMSMasterKeyID string
	} `xml:"Rule>ApplyServerSideEncryptionByDefault"`
	BlockPublicAcls, IgnorePublicAcls, BlockPublicPolicy, RestrictPublicBuckets string

	LoggingEnabled struct{ TargetBucket, TargetPrefix string }
	Tags           []struct{ Key, Value string } `xml:"TagSet>Tag"`
	Grants         []struct {
		Group      string `xml:"Grantee>URI"`
		Permission string
	} `xml:"AccessControlList>Grant"`
}

func s3Describe(bucket string) ([]string, error) {
	var region string
	if err := s3Get(bucket+"?location", xml.Unmarshal, &region); err != nil {
		return nil, err
	}
	var settings bucketSettings
	for _, name := range []string{"versioning", "encryption", "publicAccessBlock", "logging", "tagging", "acl"} {
		if err := s3Get(bucket+"?"+name, xml.Unmarshal, &settings); err != nil && !errors.Is(err, errNotFound) {
			return nil, err
		}
	}
	var policy struct{ Statement []map[string]any }
	if err := s3Get(bucket+"?policy", json.Unmarshal, &policy); err != nil && !errors.Is(err, errNotFound) {
		return nil, err
	}
	lines := append([]string{"region=" + cmp.Or(region, "us-east-1")}, settings.lines()...)
	for _, statement := range policy.Statement {
		var fields []string
		for _, name := range []string{"Sid", "Effect", "Action", "NotAction", "Resource", "Principal", "Condition"} {
			if value, ok := statement[name]; ok {
				fields = append(fields, name+"="+flatten(value))
			}
		}
		lines = append(lines, "statement="+strings.Join(fields, " "))
	}
	return lines, nil
}

func (s bucketSettings) lines() []string {
	blocks := []string{s.BlockPublicAcls, s.IgnorePublicAcls, s.BlockPublicPolicy, s.RestrictPublicBuckets}
	lines := []string{
		"versioning=" + cmp.Or(s.Status, "none"),
		"encryption=" + cmp.Or(s.Encryption.SSEAlgorithm, "none"),
		"kms_key=" + cmp.Or(s.Encryption.KMSMasterKeyID, "none"),
		fmt.Sprint("public_access_blocks=", strings.Count(strings.Join(blocks, " "), "true")),
		"logging_bucket=" + cmp.Or(s.LoggingEnabled.TargetBucket, "none"),
		"logging_prefix=" + cmp.Or(s.LoggingEnabled.TargetPrefix, "none"),
	}
	for _, tag := range s.Tags {
		lines = append(lines, "tag="+tag.Key+":"+tag.Value)
	}
	for _, grant := range s.Grants {
		if grant.Group != "" {
			lines = append(lines, "grant="+path.Base(grant.Group)+":"+grant.Permission)
		}
	}
	return lines
}

// flatten writes any of the JSON spellings of a policy field as one sorted list.
func flatten(value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, key+":"+flatten(value[key]))
		}
	case []any:
		for _, item := range value {
			parts = append(parts, flatten(item))
		}
		slices.Sort(parts)
	default:
		return fmt.Sprint(value)
	}
	return strings.Join(parts, ",")
}
