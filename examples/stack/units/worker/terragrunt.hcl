include "root" {
  path = find_in_parent_folders("root.hcl")
}

dependency "queue" {
  config_path = values.queue_path
}

inputs = {
  name      = values.name
  replicas  = try(values.replicas, 1)
  queue_url = dependency.queue.outputs.url
}
