include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../modules/app"
}

feature "port" {
  default = 80
}

dependency "network" {
  config_path = "../network"

  mock_outputs                            = { id = "mock" }
  mock_outputs_allowed_terraform_commands = ["plan"]
}

inputs = {
  network = dependency.network.outputs.id
  ports   = [feature.port.value]
}
