locals {
  environment = "dev"
}

unit "queue" {
  source = "../units/queue"
  path   = "queue"
  values = {
    name = "${local.environment}-orders"
  }
}

# Two units from one source, told apart by their values.
unit "billing" {
  source = "../units/worker"
  path   = "billing"
  values = {
    name       = "${local.environment}-billing"
    queue_path = "../queue"
  }
}

unit "shipping" {
  source = "../units/worker"
  path   = "shipping"
  values = {
    name       = "${local.environment}-shipping"
    queue_path = "../queue"
    replicas   = 3
  }
}
