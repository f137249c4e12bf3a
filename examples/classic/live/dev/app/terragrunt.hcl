include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../../modules//app"
}

dependency "database" {
  config_path = "../database"
}

dependency "cache" {
  config_path = "../cache"
}

inputs = {
  replicas = 2
  settings = {
    DATABASE = dependency.database.outputs.address
    CACHE    = dependency.cache.outputs.address
  }
}
