package backend

import (
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/secret"
)

// Kind is what Terragrunt knows of one type of backend. A nested key is written with dots.
type Kind struct {
	// Bootstraps says that Terragrunt can create the storage.
	Bootstraps bool
	// OptIn says that Terragrunt used to leave the storage alone, so a run does no more to it than it is asked to.
	OptIn bool
	// BucketKey is the key that names that storage.
	BucketKey string
	// OneWorkspace says that the backend has no workspace but the default.
	OneWorkspace bool

	// noCreationKey is the key that keeps a bootstrap from creating the bucket.
	noCreationKey string
	// ownKeys are for Terragrunt alone, and Terraform would reject them.
	ownKeys []string
	// renamedKeys has the present name of each deprecated key.
	renamedKeys map[string]string
	// boolKeys reach Terraform as booleans even when they are written as strings.
	boolKeys []string
	// listKeys hold lists. Every other sequence in a backend is a set.
	listKeys []string
	// locationKeys lead to another state, or to one that cannot be read, when they change.
	// Nil stands for every key that is no secret.
	locationKeys []string
	// secretLocationKeys are location keys too, although their names are those of secrets.
	secretLocationKeys []string
	// stateVariables choose the state in place of location keys. Those that only lead to the server are not among them,
	// since each job may have its own way there.
	stateVariables []string
	// defaults has what Terraform uses for a location key that is not set.
	defaults map[string]string
	// locate, if set, names the state for Config.Location.
	locate func(*locator) string

	// directKeys are the keys that a direct read honours or can do without, each with all that is nested in it.
	// Nil means that only Terraform reads the state.
	directKeys []string
	// terraformVariables are the prefixes of the variables that only Terraform honours.
	terraformVariables []string
	// directObstacle, if set, returns any further reason to leave a read to Terraform.
	directObstacle func(settings map[string]string) string
}

// KindOf returns the row of a type of backend. An unknown type has the zero row, which leaves all to Terraform.
func KindOf(name string) Kind { return kinds[name] }

// Default returns what Terraform uses for a location key that is not set, or "".
func (k Kind) Default(key string) string { return k.defaults[key] }

// StateVariables returns the part of an environment that chooses the state.
func (k Kind) StateVariables(env map[string]string) map[string]string {
	chosen := map[string]string{}
	for _, name := range k.stateVariables {
		if env[name] != "" {
			chosen[name] = env[name]
		}
	}
	return chosen
}

// LocatesState reports whether a change to a key leads to another state.
func (k Kind) LocatesState(key string) bool {
	if k.locationKeys == nil {
		return !secret.IsName(key) || slices.Contains(k.secretLocationKeys, key)
	}
	return slices.Contains(k.locationKeys, key)
}

var kinds = map[string]Kind{
	"local": {
		locate:     locateLocal,
		defaults:   map[string]string{"path": "terraform.tfstate", "workspace_dir": "terraform.tfstate.d"},
		directKeys: []string{"path", "workspace_dir"},
	},
	"s3": {
		Bootstraps: true,
		BucketKey:  "bucket",
		locate:     locateS3,
		ownKeys: []string{"s3_bucket_tags", "dynamodb_table_tags", "accesslogging_bucket_tags", "skip_bucket_versioning",
			"skip_bucket_ssencryption", "skip_bucket_accesslogging", "skip_bucket_root_access", "skip_bucket_enforced_tls",
			"skip_bucket_public_access_blocking", "skip_accesslogging_bucket_acl", "skip_accesslogging_bucket_enforced_tls",
			"skip_accesslogging_bucket_public_access_blocking", "skip_accesslogging_bucket_ssencryption",
			"accesslogging_bucket_name", "accesslogging_target_prefix", "accesslogging_target_object_partition_date_source",
			"bucket_sse_algorithm", "bucket_sse_kms_key_id", "enable_lock_table_ssencryption", "disable_bucket_update",
			"disable_aws_client_checksums", "enable_bucket_root_access"},
		renamedKeys: map[string]string{"lock_table": "dynamodb_table"},
		boolKeys:    []string{"encrypt", "force_path_style", "use_lockfile", "skip_credentials_validation"},
		locationKeys: []string{"bucket", "key", "region", "workspace_key_prefix", "endpoint", "endpoints.s3",
			"sse_customer_key"},
		defaults: map[string]string{"workspace_key_prefix": "env:"},
		directKeys: []string{"bucket", "key", "region", "workspace_key_prefix", "access_key", "secret_key", "token",
			"profile", "shared_credentials_file", "shared_credentials_files", "shared_config_files", "role_arn",
			"external_id", "session_name", "endpoint", "sts_endpoint", "dynamodb_endpoint", "iam_endpoint", "endpoints.s3",
			"endpoints.sts", "endpoints.dynamodb", "endpoints.iam", "use_path_style", "force_path_style", "acl", "encrypt",
			"kms_key_id", "dynamodb_table", "use_lockfile", "state_tags", "lock_tags", "max_retries", "retry_mode",
			"skip_credentials_validation", "skip_region_validation", "skip_requesting_account_id", "skip_s3_checksum",
			"skip_metadata_api_check", "assume_role.role_arn", "assume_role.session_name", "assume_role.duration",
			"assume_role.policy", "assume_role.policy_arns", "assume_role.external_id", "assume_role.source_identity",
			"assume_role.tags", "assume_role.transitive_tag_keys", webIdentity + "role_arn", webIdentity + "session_name",
			webIdentity + "duration", webIdentity + "policy", webIdentity + "policy_arns",
			webIdentity + "web_identity_token", webIdentity + "web_identity_token_file", "custom_ca_bundle",
			"use_legacy_workflow"},
		terraformVariables: []string{"AWS_SSE_", "AWS_S3_ENDPOINT", "AWS_STS_ENDPOINT", "AWS_DYNAMODB_ENDPOINT",
			"AWS_IAM_ENDPOINT", "AWS_USE_", "AWS_METADATA_", "AWS_S3_USE_", "AWS_AUTH_SCHEME_"},
		directObstacle: s3Obstacle,
	},
	"gcs": {
		Bootstraps:    true,
		BucketKey:     "bucket",
		locate:        locateGCS,
		noCreationKey: "skip_bucket_creation",
		ownKeys: []string{"project", "location", "gcs_bucket_labels", "enable_bucket_policy_only",
			"skip_bucket_versioning", "skip_bucket_creation"},
		listKeys:     []string{"impersonate_service_account_delegates"},
		locationKeys: []string{"bucket", "prefix", "storage_custom_endpoint", "encryption_key", "kms_encryption_key"},
		directKeys: []string{"bucket", "prefix", "credentials", "access_token", "storage_custom_endpoint",
			"impersonate_service_account", "impersonate_service_account_delegates", "kms_encryption_key"},
		terraformVariables: []string{"GOOGLE_ENCRYPTION_KEY", "GOOGLE_BACKEND_", "GOOGLE_API_",
			"GOOGLE_CLOUD_UNIVERSE_DOMAIN", "GOOGLE_EXTERNAL_ACCOUNT_"},
	},
	"azurerm": {
		Bootstraps:    true,
		OptIn:         true,
		BucketKey:     "container_name",
		locate:        locateAzure,
		noCreationKey: "skip_container_creation",
		ownKeys: []string{"location", "account_kind", "account_tier", "account_replication_type", "access_tier", "tags",
			"skip_resource_group_creation", "skip_storage_account_creation", "skip_container_creation", "skip_versioning",
			"enable_soft_delete", "soft_delete_retention_days", "allow_blob_public_access", "msi_resource_id",
			"minimum_tls_version", "assign_blob_data_role", "principal_id"},
		locationKeys: []string{"storage_account_name", "container_name", "key", "environment", "metadata_host",
			"customer_provided_key"},
		defaults: map[string]string{"environment": "public"},
		directKeys: []string{"storage_account_name", "container_name", "key", "environment", "metadata_host",
			"resource_group_name", "subscription_id", "tenant_id", "access_key", "sas_token", "use_azuread_auth",
			"lookup_blob_endpoint", "client_id", "client_id_file_path", "client_secret", "client_secret_file_path",
			"client_certificate", "client_certificate_path", "client_certificate_password", "use_msi", "msi_endpoint",
			"use_oidc", "oidc_token", "oidc_token_file_path", "oidc_request_url", "oidc_request_token",
			"ado_pipeline_service_connection_id", "use_aks_workload_identity", "use_cli", "use_microsoft_graph", "snapshot",
			"timeout_seconds", "encryption_scope"},
		// Only some versions read each of these.
		terraformVariables: []string{"ARM_ENDPOINT", "ARM_METADATA_HOSTNAME", "ARM_CUSTOMER_PROVIDED_KEY"},
		directObstacle:     azureObstacle,
	},
	"http": {
		OneWorkspace: true, locate: locateHTTP, locationKeys: []string{"address"},
		stateVariables: []string{"TF_HTTP_ADDRESS"},
	},
	"kubernetes": {
		locate: locateKubernetes, listKeys: []string{"config_paths", "exec.args"},
		secretLocationKeys: []string{"secret_suffix"}, stateVariables: []string{"KUBE_NAMESPACE"},
	},
	"consul": {locate: locateConsul},
	"pg": {
		locate: locatePostgres, secretLocationKeys: []string{"conn_str"},
		stateVariables: []string{"PGDATABASE", "PG_SCHEMA_NAME", "PG_TABLE_NAME"},
	},
	"oss":    {locate: locateOSS, defaults: map[string]string{"prefix": "env:", "key": "terraform.tfstate"}},
	"cos":    {locate: locateCOS, defaults: map[string]string{"key": "terraform.tfstate"}},
	"remote": {locate: locateRemote},
}

const webIdentity = "assume_role_with_web_identity."
