# State lives outside .terragrunt-stack, so that the generated units can be deleted at any time.
remote_state {
  backend = "local"
  generate = {
    path      = "backend.tf"
    if_exists = "overwrite_terragrunt"
  }
  config = {
    path = "${get_parent_terragrunt_dir()}/.state/${basename(get_terragrunt_dir())}.tfstate"
  }
}
