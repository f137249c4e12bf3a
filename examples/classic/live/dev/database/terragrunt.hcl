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
  name   = "database"
  subnet = dependency.network.outputs.subnets.private
  port   = 5432
}
