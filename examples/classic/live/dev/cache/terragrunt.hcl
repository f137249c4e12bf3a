include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../../modules//service"
}

dependency "network" {
  config_path = "../network"
}

inputs = {
  name   = "cache"
  subnet = dependency.network.outputs.subnets.private
  host   = 11
  port   = 6379
}
