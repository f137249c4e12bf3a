# Every unit includes this file.
locals {
  env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals
}

# One local state file a unit, outside the caches.
remote_state {
  backend = "local"
  generate = {
    path      = "backend.tf"
    if_exists = "overwrite_terragrunt"
  }
  config = {
    path = "${get_parent_terragrunt_dir()}/.state/${path_relative_to_include()}/terraform.tfstate"
  }
}

inputs = {
  environment = local.env.name
}
