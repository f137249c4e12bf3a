# One bucket and one lock table for all units, with a key for each.
remote_state {
  backend = "s3"
  generate = {
    path      = "backend.tf"
    if_exists = "overwrite_terragrunt"
  }
  config = {
    bucket         = "terragrunt-example-${get_aws_account_id()}"
    key            = "${path_relative_to_include()}/terraform.tfstate"
    region         = get_env("AWS_REGION", "us-east-1")
    encrypt        = true
    dynamodb_table = "terragrunt-example-locks"

    # An emulator speaks plain HTTP, which the bucket's policy would refuse, and has no host name for each bucket.
    skip_bucket_enforced_tls = local.emulated
    use_path_style           = local.emulated
  }
}

locals {
  emulated = startswith(get_env("AWS_ENDPOINT_URL", ""), "http://")
}
