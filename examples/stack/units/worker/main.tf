variable "name" {
  type = string
}

variable "replicas" {
  type = number
}

variable "queue_url" {
  type = string
}

resource "terraform_data" "replica" {
  count = var.replicas
  input = "${var.name}-${count.index} reads ${var.queue_url}"
}

output "replicas" {
  value = terraform_data.replica[*].output
}
